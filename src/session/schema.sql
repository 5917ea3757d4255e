-- What it takes to adopt a session from the keeper or, once it is retired, to resume it.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    retired INTEGER NOT NULL DEFAULT 0
) STRICT;

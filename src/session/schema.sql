-- What a new daemon needs to take over a session from the keeper.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL
) STRICT;

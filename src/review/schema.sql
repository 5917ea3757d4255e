-- Comments on diffs that have not been sent yet.
CREATE TABLE comments (
    id TEXT PRIMARY KEY,
    subject TEXT NOT NULL,
    comment TEXT NOT NULL
) STRICT;

-- Prompts that wait for a later time. The others live only as long as whoever asked.
CREATE TABLE timed_prompts (
    id TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    text TEXT NOT NULL,
    due TEXT NOT NULL,
    after_limit INTEGER NOT NULL
) STRICT;

-- Agents that are listed no more, for their conversations.
CREATE TABLE ended_sessions (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL
) STRICT;

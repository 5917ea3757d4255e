CREATE TABLE rag_folders (path TEXT PRIMARY KEY) STRICT;

CREATE TABLE rag_notes (
    id TEXT PRIMARY KEY,
    project TEXT,
    author TEXT NOT NULL,
    text TEXT NOT NULL,
    created_at TEXT NOT NULL
) STRICT;

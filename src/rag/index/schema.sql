CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    -- Its size and times when it was read.
    stamp TEXT NOT NULL,
    -- Why it has no passages.
    fault TEXT
) STRICT;

-- Ids only grow, so the passages that lack a vector are those after the last that has one.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    page INTEGER,
    line INTEGER NOT NULL,
    heading TEXT NOT NULL,
    -- Its text, where that is not as it was indexed.
    written TEXT
) STRICT;
CREATE INDEX passages_of_file ON passages (file);

-- A row has its passage's id. Its title is the file's name and the headings.
CREATE VIRTUAL TABLE words USING fts5 (title, body, tokenize = 'unicode61 remove_diacritics 2');

CREATE TABLE vectors (
    passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    vector BLOB NOT NULL
) STRICT;

-- The one that made the vectors.
CREATE TABLE model (fingerprint TEXT NOT NULL) STRICT;

-- The tabs of agents' panels, in the order of their opening.
CREATE TABLE panel_tabs (
    author TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    kind TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (author, id)
) STRICT;

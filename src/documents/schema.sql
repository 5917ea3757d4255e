-- The graph that a file made in a folder, and updates when it is run there again.
CREATE TABLE graph_files (
    path TEXT NOT NULL,
    workdir TEXT NOT NULL,
    graph_id TEXT NOT NULL REFERENCES graphs (id) ON DELETE CASCADE,
    PRIMARY KEY (path, workdir)
) STRICT;

CREATE TABLE graphs (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    workdir TEXT NOT NULL,
    -- Where its nodes run. It is leased to the graph while that is running.
    folder TEXT NOT NULL,
    queue_id TEXT NOT NULL REFERENCES queues (id),
    status TEXT NOT NULL DEFAULT 'draft',
    blocker TEXT,
    prepared INTEGER NOT NULL DEFAULT 0,
    parked_in_a_row INTEGER NOT NULL DEFAULT 0,
    current_spec_id TEXT,
    current_node TEXT,
    node_statuses TEXT NOT NULL DEFAULT '{}',
    waiting TEXT,
    pause_pending INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0,
    autorun_at TEXT,
    course TEXT NOT NULL DEFAULT '{}',
    updated_at TEXT NOT NULL
) STRICT;

-- Apart from the graph's row, which each step of a run rewrites.
CREATE TABLE definitions (
    id TEXT PRIMARY KEY REFERENCES graphs (id),
    definition TEXT NOT NULL
) STRICT;

CREATE VIEW graph_records AS SELECT * FROM graphs JOIN definitions USING (id);

-- A machine with its pending effects.
CREATE TABLE flights (
    graph_id TEXT PRIMARY KEY REFERENCES graphs (id),
    state TEXT NOT NULL
) STRICT;

CREATE TABLE node_runs (
    sequence INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    -- NULL for the runs that prepare the workspace.
    spec_id TEXT,
    lane INTEGER NOT NULL DEFAULT 1,
    node TEXT NOT NULL,
    member INTEGER,
    iteration INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'running',
    platform TEXT,
    model TEXT,
    conversation TEXT,
    summary TEXT,
    started_at TEXT NOT NULL,
    ended_at TEXT,
    input_tokens INTEGER,
    output_tokens INTEGER,
    output TEXT,
    input TEXT
) STRICT;

CREATE INDEX node_runs_of_graph ON node_runs (graph_id);
CREATE INDEX node_runs_of_spec ON node_runs (spec_id, graph_id);

CREATE TABLE graph_events (
    id INTEGER PRIMARY KEY,
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    created_at TEXT NOT NULL,
    kind TEXT NOT NULL,
    spec_id TEXT,
    node TEXT,
    run_id TEXT,
    message TEXT NOT NULL,
    payload TEXT
) STRICT;

CREATE INDEX graph_events_of_graph ON graph_events (graph_id);
CREATE INDEX graph_events_of_kind ON graph_events (graph_id, kind);

-- How many specs each round robin has been given.
CREATE TABLE turns (
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    ensemble TEXT NOT NULL,
    taken INTEGER NOT NULL,
    PRIMARY KEY (graph_id, ensemble)
) STRICT;

CREATE TABLE intakes (
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    spec_id TEXT NOT NULL,
    node TEXT NOT NULL,
    source_id TEXT NOT NULL,
    PRIMARY KEY (graph_id, spec_id)
) STRICT;

CREATE TABLE left_dirty (
    spec_id TEXT PRIMARY KEY,
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    folder TEXT NOT NULL,
    paths TEXT NOT NULL
) STRICT;

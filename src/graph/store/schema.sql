CREATE TABLE graphs (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    workdir TEXT NOT NULL,
    -- Where its nodes run. It is leased to the graph while that is running.
    folder TEXT NOT NULL,
    queue_id TEXT NOT NULL REFERENCES queues (id),
    status TEXT NOT NULL DEFAULT 'draft',
    blocker TEXT,
    parked_in_a_row INTEGER NOT NULL DEFAULT 0,
    -- The stop that it has come to, or will once no lane is at work.
    stopping TEXT,
    pause_pending INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0,
    autorun_at TEXT,
    autorun_launches INTEGER NOT NULL DEFAULT 0,
    course TEXT NOT NULL DEFAULT '{}',
    updated_at TEXT NOT NULL
) STRICT;

-- Apart from the graph's row, which each step of a run rewrites.
CREATE TABLE definitions (
    id TEXT PRIMARY KEY REFERENCES graphs (id),
    definition TEXT NOT NULL
) STRICT;

CREATE VIEW graph_records AS SELECT * FROM graphs JOIN definitions USING (id);

CREATE TABLE lanes (
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    number INTEGER NOT NULL,
    prepared INTEGER NOT NULL DEFAULT 0,
    port INTEGER,
    -- These are copied from the flight, so that a listing need not read it.
    stage TEXT NOT NULL DEFAULT 'idle',
    spec_id TEXT,
    node TEXT,
    node_statuses TEXT NOT NULL DEFAULT '{}',
    waiting TEXT,
    session_id TEXT,
    -- A machine with its pending effects.
    flight TEXT,
    PRIMARY KEY (graph_id, number)
) STRICT;

-- Specs that are parked, or on their way back to a lane.
CREATE TABLE set_aside (
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    spec_id TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (graph_id, spec_id)
) STRICT;

-- The commits of each landing are `base..head`.
CREATE TABLE landings (
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    spec_id TEXT NOT NULL,
    base TEXT NOT NULL,
    head TEXT NOT NULL,
    branch TEXT,
    sequence INTEGER PRIMARY KEY
) STRICT;
CREATE INDEX landings_by_spec ON landings (graph_id, spec_id);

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

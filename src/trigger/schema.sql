-- The triggers that are in force.
CREATE TABLE armed_triggers (
    graph_id TEXT PRIMARY KEY REFERENCES graphs (id) ON DELETE CASCADE,
    -- The schedule or the path. When that changes, the trigger starts afresh.
    source TEXT NOT NULL,
    -- A schedule's next slot, or the time up to which a watch has seen what was written.
    mark TEXT NOT NULL,
    -- Why its watch could not start, or has ended.
    fault TEXT
) STRICT;

-- What has set a trigger off, and waits for its run.
CREATE TABLE firings (
    id INTEGER PRIMARY KEY,
    graph_id TEXT NOT NULL REFERENCES armed_triggers (graph_id) ON DELETE CASCADE,
    event TEXT NOT NULL,
    -- Empty for a schedule.
    path TEXT NOT NULL,
    -- How many runs in a row led to it, each set off during the one before.
    round INTEGER NOT NULL,
    -- It is passed over until a change comes while the graph is idle.
    held INTEGER NOT NULL,
    logged INTEGER NOT NULL DEFAULT 0,
    -- Set while its graph is being launched, so that the next daemon can tell whether it was.
    tried_at TEXT,
    UNIQUE (graph_id, path)
) STRICT;

CREATE TABLE appointments (
    graph_id TEXT NOT NULL REFERENCES graphs (id) ON DELETE CASCADE,
    purpose TEXT NOT NULL,
    appointment TEXT NOT NULL,
    PRIMARY KEY (graph_id, purpose)
) STRICT;

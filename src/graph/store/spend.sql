ALTER TABLE node_runs ADD COLUMN halt TEXT;
ALTER TABLE node_runs ADD COLUMN at_landing INTEGER NOT NULL DEFAULT 0;
-- In millionths of a dollar, so that sums are exact.
ALTER TABLE node_runs ADD COLUMN cost INTEGER;
ALTER TABLE node_runs ADD COLUMN unpriced INTEGER NOT NULL DEFAULT 0;
ALTER TABLE node_runs ADD COLUMN seconds REAL NOT NULL DEFAULT 0;

-- Running totals. An account is a spec's id, `graph`, or `launch` for the latest launch.
CREATE TABLE spending (
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    account TEXT NOT NULL,
    seconds REAL NOT NULL,
    input_tokens INTEGER,
    output_tokens INTEGER,
    cost INTEGER,
    unpriced INTEGER NOT NULL,
    PRIMARY KEY (graph_id, account)
) STRICT, WITHOUT ROWID;

CREATE INDEX spending_of_account ON spending (account);

-- What a harness last said of a whole conversation, which its next run starts from.
CREATE TABLE conversation_totals (
    platform TEXT NOT NULL,
    id TEXT NOT NULL,
    input_tokens INTEGER,
    output_tokens INTEGER,
    cost INTEGER,
    PRIMARY KEY (platform, id)
) STRICT, WITHOUT ROWID;

-- Each start or continue of a graph. It lasts until its last run has ended.
CREATE TABLE launches (
    id INTEGER PRIMARY KEY,
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    started_at TEXT NOT NULL,
    ended_at TEXT NOT NULL
) STRICT;

CREATE INDEX launches_of_graph ON launches (graph_id);

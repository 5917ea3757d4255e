CREATE TABLE threads (
    id TEXT PRIMARY KEY,
    -- Null until a person gives one, or sends the first message.
    title TEXT,
    harness TEXT NOT NULL,
    model TEXT,
    project TEXT,
    -- The harness's own id for it.
    conversation TEXT,
    -- Set at tier_b.
    session_id TEXT,
    created_at TEXT NOT NULL,
    -- In microseconds.
    active_at INTEGER NOT NULL,
    -- JSON.
    spend TEXT NOT NULL
) STRICT;

CREATE TABLE thread_rows (
    thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (thread_id, seq)
) STRICT;

-- What the agent has yet to be told, or is answering. A turn that is reopened has a second.
CREATE TABLE thread_prompts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
    turn_id TEXT NOT NULL,
    text TEXT NOT NULL,
    is_users INTEGER NOT NULL,
    -- waiting, running, stopped (and still ending), or passed (to the full session).
    state TEXT NOT NULL DEFAULT 'waiting',
    -- How many rows its output has given, so that a new daemon writes none twice.
    rows_taken INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX thread_prompts_by_thread ON thread_prompts (thread_id);

-- Which turn made each item of the inbox.
CREATE TABLE thread_asks (
    request_id TEXT PRIMARY KEY,
    thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
    turn_id TEXT NOT NULL,
    -- open, resolved, or told (by a prompt).
    state TEXT NOT NULL
) STRICT;

-- These outlive their threads, so that a key stays spent.
CREATE TABLE escalations (
    idempotency_key TEXT PRIMARY KEY,
    attempt TEXT NOT NULL,
    is_done INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE roster (
    -- Tells which of two entries is the later word.
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    platform TEXT NOT NULL,
    -- Empty for the whole platform.
    model_pattern TEXT NOT NULL,
    set_by TEXT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    until TEXT,
    -- Of the engine's marks: how many came in a row, and whether the harness gave the time.
    strikes INTEGER NOT NULL DEFAULT 0,
    is_stated INTEGER NOT NULL DEFAULT 0,
    UNIQUE (platform, model_pattern, set_by)
) STRICT;

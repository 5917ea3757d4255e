CREATE TABLE specs (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    workdir TEXT NOT NULL,
    origin TEXT,
    spec_type TEXT,
    spec_scope TEXT,
    code TEXT,
    status TEXT NOT NULL DEFAULT 'pending',
    attempts INTEGER NOT NULL DEFAULT 0,
    committed_head TEXT,
    blocker TEXT,
    -- Last, so that reading the other columns never walks a long body.
    description TEXT NOT NULL
) STRICT;

-- The last number given to a code, kept apart so that none is ever reused.
CREATE TABLE spec_codes (
    workdir TEXT NOT NULL,
    spec_type TEXT NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (workdir, spec_type)
) STRICT;

-- `total`, `done` and `runnable` are kept by the triggers below, so that neither a progress
-- figure nor picking the next spec costs more in a longer queue.
CREATE TABLE queues (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    total INTEGER NOT NULL DEFAULT 0,
    done INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE queue_members (
    queue_id TEXT NOT NULL REFERENCES queues (id),
    position INTEGER NOT NULL,
    spec_id TEXT NOT NULL REFERENCES specs (id),
    runnable INTEGER NOT NULL,
    PRIMARY KEY (queue_id, position),
    UNIQUE (spec_id, queue_id)
) STRICT;

CREATE INDEX queue_members_runnable ON queue_members (queue_id, runnable, position);

CREATE TRIGGER queue_member_added AFTER INSERT ON queue_members BEGIN
    UPDATE queues SET
        total = total + 1,
        done = done + (SELECT status IN ('completed', 'skipped') FROM specs WHERE id = new.spec_id)
    WHERE id = new.queue_id;
END;

CREATE TRIGGER spec_status_changed AFTER UPDATE OF status ON specs BEGIN
    UPDATE queue_members SET runnable = new.status IN ('pending', 'interrupted')
    WHERE spec_id = new.id;
    UPDATE queues SET
        done = done + (new.status IN ('completed', 'skipped'))
                    - (old.status IN ('completed', 'skipped'))
    WHERE id IN (SELECT queue_id FROM queue_members WHERE spec_id = new.id);
END;

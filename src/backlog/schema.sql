CREATE TABLE specs (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    workdir TEXT NOT NULL,
    origin TEXT,
    spec_type TEXT,
    spec_scope TEXT,
    code TEXT COLLATE NOCASE,
    status TEXT NOT NULL DEFAULT 'pending',
    -- How many of the specs that it comes after are neither completed nor skipped.
    unmet INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    committed_head TEXT,
    blocker TEXT,
    -- Why its status was set by hand. The next change of status clears it.
    reason TEXT,
    -- Last, so that reading the other columns never walks a long body.
    description TEXT NOT NULL
) STRICT;

CREATE INDEX specs_by_name ON specs (name);
CREATE INDEX specs_by_code ON specs (code);
CREATE INDEX skipped_specs ON specs (id) WHERE status = 'skipped';
CREATE INDEX specs_by_origin ON specs (workdir, origin);

-- The last number given to a code, kept apart so that none is ever reused.
CREATE TABLE spec_codes (
    workdir TEXT NOT NULL,
    spec_type TEXT NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (workdir, spec_type)
) STRICT;

CREATE TABLE spec_after (
    spec_id TEXT NOT NULL REFERENCES specs (id),
    after_id TEXT NOT NULL REFERENCES specs (id),
    PRIMARY KEY (spec_id, after_id)
) STRICT;

CREATE INDEX spec_followers ON spec_after (after_id);

-- A rewritten note is a new row, so the highest `sequence` is the newest.
CREATE TABLE spec_notes (
    sequence INTEGER PRIMARY KEY,
    spec_id TEXT NOT NULL REFERENCES specs (id),
    owner TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (spec_id, owner)
) STRICT;

-- `total`, `done`, `runnable` and `unmet` are kept by the triggers below, so that neither a
-- progress figure nor picking the next spec costs more in a longer queue.
CREATE TABLE queues (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    listed INTEGER NOT NULL,
    total INTEGER NOT NULL DEFAULT 0,
    done INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE queue_members (
    queue_id TEXT NOT NULL REFERENCES queues (id),
    spec_id TEXT NOT NULL REFERENCES specs (id),
    position INTEGER NOT NULL,
    group_name TEXT,
    runnable INTEGER NOT NULL,
    PRIMARY KEY (spec_id, queue_id)
) STRICT;

CREATE INDEX queue_members_in_order ON queue_members (queue_id, position);
CREATE INDEX queue_members_runnable ON queue_members (queue_id, runnable, position);
CREATE INDEX queue_members_grouped ON queue_members (queue_id, group_name, position)
WHERE group_name IS NOT NULL;

CREATE TRIGGER queue_member_added AFTER INSERT ON queue_members BEGIN
    UPDATE queues SET
        total = total + 1,
        done = done + (SELECT status IN ('completed', 'skipped') FROM specs WHERE id = new.spec_id)
    WHERE id = new.queue_id;
END;

CREATE TRIGGER queue_member_removed AFTER DELETE ON queue_members BEGIN
    UPDATE queues SET
        total = total - 1,
        done = done - (SELECT status IN ('completed', 'skipped') FROM specs WHERE id = old.spec_id)
    WHERE id = old.queue_id;
END;

CREATE TRIGGER spec_readiness_changed AFTER UPDATE OF status, unmet ON specs BEGIN
    UPDATE queue_members SET runnable = new.status IN ('pending', 'interrupted') AND new.unmet = 0
    WHERE spec_id = new.id;
END;

CREATE TRIGGER spec_done_or_undone AFTER UPDATE OF status ON specs
WHEN (new.status IN ('completed', 'skipped')) != (old.status IN ('completed', 'skipped')) BEGIN
    UPDATE queues SET done = done + iif(new.status IN ('completed', 'skipped'), 1, -1)
    WHERE id IN (SELECT queue_id FROM queue_members WHERE spec_id = new.id);
    UPDATE specs SET unmet = unmet - iif(new.status IN ('completed', 'skipped'), 1, -1)
    WHERE id IN (SELECT spec_id FROM spec_after WHERE after_id = new.id);
END;

CREATE TRIGGER spec_after_added AFTER INSERT ON spec_after
WHEN (SELECT status NOT IN ('completed', 'skipped') FROM specs WHERE id = new.after_id) BEGIN
    UPDATE specs SET unmet = unmet + 1 WHERE id = new.spec_id;
END;

CREATE TRIGGER spec_after_removed AFTER DELETE ON spec_after
WHEN (SELECT status NOT IN ('completed', 'skipped') FROM specs WHERE id = old.after_id) BEGIN
    UPDATE specs SET unmet = unmet - 1 WHERE id = old.spec_id;
END;

CREATE TRIGGER spec_deleted BEFORE DELETE ON specs BEGIN
    DELETE FROM queue_members WHERE spec_id = old.id;
    DELETE FROM spec_after WHERE spec_id = old.id OR after_id = old.id;
    DELETE FROM spec_notes WHERE spec_id = old.id;
END;

-- What agents have asked a person. `ticket` is the asker's name for it, and outlasts the item's id.
CREATE TABLE asks (
    ticket TEXT PRIMARY KEY,
    asker TEXT NOT NULL,
    -- Equal for a call that is sent again.
    likeness TEXT NOT NULL,
    item TEXT NOT NULL,
    payload TEXT NOT NULL,
    -- open, taken (answered, and being acted on), settled, or delivered (the asker knows).
    state TEXT NOT NULL,
    settlement TEXT,
    changed_at INTEGER NOT NULL
) STRICT;
CREATE INDEX asks_by_asker ON asks (asker, state);
CREATE INDEX asks_by_state ON asks (state, changed_at);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    request_id TEXT,
    entry TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_request ON audit (request_id) WHERE request_id IS NOT NULL;

CREATE TABLE grants (
    capability TEXT PRIMARY KEY,
    terms TEXT NOT NULL
) STRICT;

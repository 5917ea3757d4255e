-- Landings whose specs a restore has forgotten. Each waits for its task to be run again.
CREATE TABLE forgotten_landings (
    head TEXT PRIMARY KEY,
    landing TEXT NOT NULL
) STRICT;

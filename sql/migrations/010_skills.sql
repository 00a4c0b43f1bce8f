-- See store/skills.h.
CREATE TABLE skills (
    name       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    definition TEXT NOT NULL,                   -- JSON
    PRIMARY KEY (name, kind)
) STRICT;

-- See store/proposals.h.
CREATE TABLE proposals (
    number      INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    type        TEXT NOT NULL,
    name        TEXT NOT NULL,
    status      TEXT NOT NULL DEFAULT 'pending',
    mission_id  TEXT NOT NULL,
    agent_id    TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    decided_at  INTEGER,
    description TEXT NOT NULL,
    payload     TEXT NOT NULL                   -- JSON
) STRICT;
CREATE INDEX proposals_by_name ON proposals (type, name);
CREATE INDEX proposals_by_status ON proposals (status, type);

-- See store/people.h. `clusters` is a JSON array of ids, or NULL for all of them.
CREATE TABLE people (
    name         TEXT PRIMARY KEY,
    role         TEXT NOT NULL CHECK (role IN ('admin', 'operator', 'approver', 'viewer')),
    clusters     TEXT,
    password     TEXT, -- its hash; NULL until one is chosen
    disabled     INTEGER NOT NULL DEFAULT 0,
    created_at   INTEGER NOT NULL,
    signed_in_at INTEGER
) STRICT;

-- See store/tokens.h.
CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    person     TEXT REFERENCES people ON DELETE CASCADE,
    role       TEXT NOT NULL CHECK (role IN ('admin', 'operator', 'approver', 'viewer')),
    clusters   TEXT,
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    used_at    INTEGER
) STRICT;
CREATE INDEX tokens_by_person ON tokens (person);

ALTER TABLE sessions ADD COLUMN person TEXT REFERENCES people ON DELETE CASCADE;

-- See acting.h.
ALTER TABLE missions ADD COLUMN started_by TEXT;
ALTER TABLE missions ADD COLUMN reach TEXT;
ALTER TABLE errands ADD COLUMN asked_by TEXT;

CREATE INDEX standing_by_id ON standing (id);

-- See store/forks.h.
CREATE TABLE forks (
    mission INTEGER PRIMARY KEY REFERENCES missions ON DELETE CASCADE,
    source  INTEGER NOT NULL,                   -- a mission's number
    about   TEXT NOT NULL                       -- JSON
) STRICT;
CREATE INDEX forks_by_source ON forks (source);

ALTER TABLE runs ADD COLUMN inherited INTEGER NOT NULL DEFAULT 0; -- a fork copied all of it

-- See store/agent_versions.h.
CREATE TABLE agent_versions (
    agent_id      TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
    number        INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    restored_from INTEGER,
    configuration TEXT NOT NULL,                -- JSON
    PRIMARY KEY (agent_id, number)
) STRICT;

ALTER TABLE agents ADD COLUMN config_version INTEGER NOT NULL DEFAULT 0; -- its latest

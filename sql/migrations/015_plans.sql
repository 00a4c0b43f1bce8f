-- See store/plans.h.
CREATE TABLE plans (
    id      INTEGER PRIMARY KEY,
    mission INTEGER NOT NULL REFERENCES missions,
    run     INTEGER NOT NULL REFERENCES runs,   -- its owner
    call    INTEGER,                            -- the owner's call to `plan`; NULL if it was given
    kind    TEXT NOT NULL,
    name    TEXT,
    width   INTEGER NOT NULL,                   -- steps at once; 0 for any number
    edited  INTEGER NOT NULL,                   -- by the operator, before it ran
    ended   INTEGER NOT NULL DEFAULT 0,
    context TEXT,
    extra   TEXT                                -- JSON: kept for whoever made it
) STRICT;
CREATE INDEX plans_by_mission ON plans (mission);

CREATE TABLE steps (
    id       INTEGER PRIMARY KEY,
    plan     INTEGER NOT NULL REFERENCES plans,
    position INTEGER NOT NULL,
    name     TEXT NOT NULL,
    title    TEXT,
    agent_id TEXT NOT NULL,
    status   TEXT NOT NULL,
    waits    INTEGER NOT NULL,                  -- dependencies that have not completed
    retries  INTEGER NOT NULL,
    tries    INTEGER NOT NULL DEFAULT 0,
    run      INTEGER REFERENCES runs,           -- its latest
    carried  INTEGER NOT NULL,                  -- that run was another plan's
    note     TEXT,                              -- why it did not run
    needs    TEXT NOT NULL,                     -- JSON: names
    feeds    TEXT NOT NULL,                     -- JSON: the positions of those that need it
    task     TEXT NOT NULL,
    UNIQUE (plan, position),
    UNIQUE (plan, name)
) STRICT;
CREATE INDEX steps_by_status ON steps (plan, status, waits, position);

-- The operator's version of a plan that waits for approval.
CREATE TABLE plan_edits (
    approval TEXT PRIMARY KEY,
    steps    TEXT NOT NULL                      -- JSON
) STRICT;

ALTER TABLE live ADD COLUMN plan INTEGER;       -- the unfinished one that it owns
ALTER TABLE live ADD COLUMN step INTEGER;       -- the one that it carries out
ALTER TABLE missions ADD COLUMN mode TEXT NOT NULL DEFAULT 'direct'; -- see store/modes.h

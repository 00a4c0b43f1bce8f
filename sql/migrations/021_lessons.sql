-- See store/debriefs.h.
CREATE TABLE debriefs (
    mission   INTEGER PRIMARY KEY REFERENCES missions ON DELETE CASCADE,
    status    TEXT NOT NULL,
    reason    TEXT,
    writer    INTEGER REFERENCES missions ON DELETE SET NULL,
    untrusted INTEGER,                          -- NULL until the mission has ended
    private   INTEGER NOT NULL
) STRICT;
CREATE INDEX debriefs_by_writer ON debriefs (writer) WHERE writer IS NOT NULL;
CREATE INDEX debriefs_by_status ON debriefs (status);

-- See store/lessons.h.
CREATE TABLE lessons (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    cluster    TEXT NOT NULL,                   -- the private one that it stays in, or ''
    status     TEXT NOT NULL,
    text       TEXT NOT NULL,
    original   TEXT,                            -- agent 99's words, once a person has changed them
    filed      TEXT,                            -- its line's words when the file was last in step
    untrusted  INTEGER NOT NULL,
    mission    TEXT NOT NULL,
    times      INTEGER NOT NULL DEFAULT 0,
    covered_by INTEGER,                         -- a lesson for everyone that says the same
    created_at INTEGER NOT NULL,
    learned_at INTEGER NOT NULL
) STRICT;
CREATE INDEX lessons_by_cluster ON lessons (cluster, status);
CREATE INDEX lessons_unfiled ON lessons (number)
    WHERE cluster = '' AND filed IS NOT CASE status WHEN 'active' THEN text END;

CREATE TABLE lesson_sources (
    mission TEXT NOT NULL,
    lesson  INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    UNIQUE (mission, lesson)
) STRICT;
CREATE INDEX lesson_sources_by_lesson ON lesson_sources (lesson);

-- Another cluster may take the id.
CREATE TRIGGER cluster_unlearns BEFORE DELETE ON clusters BEGIN
    DELETE FROM lessons WHERE cluster = old.id;
END;

-- See store/agent_drift.h.
CREATE INDEX runs_ended_by_payer ON runs (payer_account, mission) WHERE outcome IS NOT NULL;

-- See store/erasures.h.
CREATE TABLE erasures (
    mission  INTEGER PRIMARY KEY REFERENCES missions,
    at       INTEGER NOT NULL,
    actor    TEXT NOT NULL,
    cause    TEXT NOT NULL CHECK (cause IN ('request', 'retention')),
    entry    INTEGER NOT NULL,                  -- of the audit log
    scrubbed INTEGER NOT NULL DEFAULT 0         -- from the word index and the write-ahead log too
) STRICT;
CREATE INDEX erasures_to_scrub ON erasures (cause, entry) WHERE NOT scrubbed;

-- These find what belongs to one mission. A turn writes to none of them.
CREATE INDEX approvals_by_run ON approvals (run);
CREATE INDEX passages_by_mission ON passages (mission) WHERE mission IS NOT NULL;
CREATE INDEX job_runs_by_mission ON job_runs (mission) WHERE mission IS NOT NULL;
CREATE INDEX audit_changes ON audit (subject) WHERE kind = 'change' AND subject NOT GLOB '*/tasks';
CREATE INDEX audit_decisions ON audit (iif(json_valid(content), content ->> 'approval', NULL))
    WHERE kind = 'decision';

-- An erased lesson is kept, without its words or its mission, until its line has left the file.
CREATE TRIGGER erased_lesson_unfiled AFTER UPDATE OF filed ON lessons
WHEN new.mission = '' AND new.filed IS NULL BEGIN
    DELETE FROM lessons WHERE number = new.number;
END;

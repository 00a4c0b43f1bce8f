-- See store/benchmarks.h.
CREATE TABLE benchmarks (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    test_id    TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    result     TEXT NOT NULL                    -- JSON: its other members
) STRICT;
CREATE INDEX benchmarks_by_test ON benchmarks (test_id);

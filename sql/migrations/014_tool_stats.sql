-- See store/tool_stats.h.
CREATE TABLE tool_stats (
    name     TEXT PRIMARY KEY,
    calls    INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    total_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- See store/mcp_servers.h.
CREATE TABLE mcp_servers (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    config     TEXT NOT NULL,                   -- JSON, with env and headers sealed
    disabled   INTEGER NOT NULL,
    revision   TEXT NOT NULL DEFAULT '',        -- a new one ends its processes and sessions
    listing    TEXT,                            -- the errand that is listing its tools
    failing    INTEGER NOT NULL DEFAULT 0,
    last_error TEXT,
    failed_at  INTEGER,
    listed_at  INTEGER,
    protocol   TEXT
) STRICT;

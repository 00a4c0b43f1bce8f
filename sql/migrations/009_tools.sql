-- See store/toolbox.h.
CREATE TABLE added_tools (
    name   TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    owner  TEXT NOT NULL,                       -- the skill or the server that it comes from
    row    TEXT NOT NULL                        -- JSON; see tool_from_row
) STRICT;

-- See store/secrets.h.
CREATE TABLE secrets (
    name          TEXT NOT NULL,
    from_settings INTEGER NOT NULL,
    sealed        TEXT NOT NULL,
    updated_at    INTEGER NOT NULL,
    PRIMARY KEY (name, from_settings)
) STRICT;

-- See store/expectations.h.
ALTER TABLE steps ADD COLUMN expect TEXT;       -- JSON
ALTER TABLE steps ADD COLUMN closes INTEGER NOT NULL DEFAULT 0;

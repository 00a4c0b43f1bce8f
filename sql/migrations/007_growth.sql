-- A list's total must not cost more as history grows, so what has ended is counted as it ends.
CREATE TABLE mission_counts (
    agent_id   TEXT NOT NULL,
    cluster_id TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    missions   INTEGER NOT NULL,
    PRIMARY KEY (agent_id, cluster_id, outcome)
) STRICT, WITHOUT ROWID;
INSERT INTO mission_counts
SELECT agent_id, cluster_id, outcome, count(*) FROM missions WHERE outcome IS NOT NULL GROUP BY 1, 2, 3;

CREATE TRIGGER mission_ended AFTER UPDATE OF outcome ON missions WHEN old.outcome IS NULL BEGIN
    INSERT INTO mission_counts VALUES (new.agent_id, new.cluster_id, new.outcome, 1)
    ON CONFLICT DO UPDATE SET missions = missions + 1;
END;
CREATE TRIGGER mission_deleted AFTER DELETE ON missions BEGIN
    UPDATE mission_counts SET missions = missions - 1
    WHERE (agent_id, cluster_id, outcome) = (old.agent_id, old.cluster_id, old.outcome);
END;

CREATE INDEX missions_by_conversation ON missions (conversation) WHERE conversation IS NOT NULL;

-- The audit log is too busy for that. It is counted a block at a time; see store/audit.c.
CREATE TABLE audit_counts (
    kind    TEXT PRIMARY KEY,
    entries INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO audit_counts SELECT kind, count(*) FROM audit GROUP BY kind;

-- A turn adds none of these, so it does not pay for the index.
CREATE INDEX audit_rare ON audit (seq) WHERE kind <> 'run' AND kind <> 'tool' AND kind <> 'egress';

CREATE INDEX approvals_decided ON approvals (decided_at) WHERE decision IS NOT NULL;

-- As before, but stopping at the first run that settles it.
DROP VIEW agent_status;
CREATE VIEW agent_status (id, status) AS
SELECT a.id, CASE
    WHEN a.suspended THEN 'suspended'
    WHEN NOT EXISTS (SELECT 1 FROM live l JOIN runs r ON r.id = l.run
                     WHERE l.payer_id = a.id AND NOT ephemeral) THEN 'idle'
    WHEN EXISTS (SELECT 1 FROM live l CROSS JOIN holds h ON h.run = l.run CROSS JOIN runs r ON r.id = l.run
                 WHERE l.payer_id = a.id AND h.state = 'spending' AND NOT ephemeral) THEN 'thinking'
    WHEN EXISTS (SELECT 1 FROM live l CROSS JOIN runs r ON r.id = l.run
                 WHERE l.payer_id = a.id AND l.state = 'running' AND NOT ephemeral) THEN 'working'
    ELSE 'active' END
FROM agents a;

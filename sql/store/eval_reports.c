#include "sql/store/eval_reports.h"

#define WITH_MISSIONS                                                                              \
    " LEFT JOIN missions m ON m.number = t.mission LEFT JOIN runs r ON r.id = root"                \
    " LEFT JOIN accounts a ON a.id = m.account"
#define SPENT(sum)                                                                                 \
    " coalesce(" sum "(cost), 0) AS \"cost_usd:usd\","                                             \
    " coalesce(" sum "(input_tokens + output_tokens), 0) AS tokens,"                               \
    " " sum "(finished_at - m.created_at) / 1e3 AS seconds"
#define SUMMARY                                                                                    \
    "SELECT e.id, suite, e.status, settings AS \"settings:json\", count(*) AS total,"              \
    " sum(t.status = 'passed') AS passed, sum(t.status = 'failed') AS failed,"                     \
    " sum(t.status = 'passed' AND hand_backs = 0) AS passed_at_once,"                              \
    " 1.0 * sum(t.status = 'passed') / sum(t.status IN ('passed', 'failed')) AS pass_rate,"        \
    " (SELECT json_group_array(DISTINCT value) FROM attempts, json_each(models)"                   \
    "  WHERE eval = e.number) AS \"models:json\", e.created_at AS \"created_at:time\","            \
    " ended_at AS \"ended_at:time\"," SPENT(                                                       \
        "sum") " FROM evals e"                                                                     \
               " CROSS JOIN attempts t ON eval = e.number" WITH_MISSIONS

json_t *eval_summary(struct db *db, const char *id)
{
    return db_row(db, SUMMARY " WHERE e.id = ? GROUP BY e.number", id);
}

json_t *evals_of(struct db *db, const char *suite)
{
    return db_rows(db, SUMMARY " WHERE suite = ? GROUP BY e.number ORDER BY e.number DESC", suite);
}

json_t *eval_report(struct db *db, const char *id)
{
    json_t *report = eval_summary(db, id);
    const json_t *before = db_row(db,
                                  "SELECT p.number, p.id FROM evals e JOIN evals p USING (suite)"
                                  " WHERE e.id = ? AND p.number < e.number"
                                  " AND p.status = 'completed' ORDER BY p.number DESC",
                                  id);

    if (!report)
        return NULL;
    PUT(report, "previous", eval_summary(db, json_str(before, "id")));
    PUT(report, "attempts",
        db_rows(db,
                "SELECT case_id, t.name, round, t.agent_id, m.id AS mission_id, t.cluster_id,"
                " iif(t.status = 'running' AND EXISTS (SELECT 1 FROM live WHERE mission = m.number"
                "  AND waiting_for = 'approval'), 'waiting', t.status) AS status,"
                " coalesce(note, error) AS error, hand_backs, models AS \"models:json\","
                " (SELECT avg(status = 'passed') FROM attempts WHERE eval = ?2"
                "  AND case_id = t.case_id AND status <> 'cancelled') AS pass_rate_before," SPENT(
                    "") " FROM evals e CROSS JOIN attempts t ON eval = e.number" WITH_MISSIONS
                        " WHERE e.id = ?1 ORDER BY t.number",
                id, json_int(before, "number")));
    return report;
}

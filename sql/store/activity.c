#include "sql/store/activity.h"

#include "lib/clock.h"
#include "lib/money.h"

void activity_note(struct db *db, struct activity activity)
{
    /* Counting the runs is the dear part, and a call's cost does not change their number. */
    if (activity.tokens > 0 &&
        db_exec(db, "UPDATE activity SET cost = cost + ?, tokens = tokens + ? WHERE minute = ?",
                activity.cost, activity.tokens, clock_now() / MINUTE))
        return;

    int64_t live = db_int(db, "SELECT count(*) FROM live");

    db_exec(db,
            "INSERT INTO activity VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET"
            " cost = cost + ?2, tokens = tokens + ?3, recruits = recruits + ?4,"
            " most_live = max(most_live, ?5), last_live = ?6",
            clock_now() / MINUTE, activity.cost, activity.tokens, (int)activity.recruited,
            live + activity.ended, live);
}

/* In a step with no rows nothing started or ended, so the runs are those left from before it. */
static json_t *step_totals(struct db *db, int64_t from, int64_t to)
{
    return db_row(db,
                  "SELECT sum(cost) AS cost, sum(tokens) AS tokens, sum(recruits) AS recruits,"
                  " coalesce(max(most_live), (SELECT last_live FROM activity WHERE minute < ?1"
                  "  ORDER BY minute DESC LIMIT 1)) AS live"
                  " FROM activity WHERE minute >= ?1 AND minute < ?2",
                  from, to);
}

json_t *activity_series(struct db *db, int64_t minutes, int64_t step)
{
    json_t *series = OBJECT(KV("times", json_array()), KV("cost_usd", json_array()),
                            KV("tokens_per_minute", json_array()),
                            KV("recruits_per_minute", json_array()), KV("live_runs", json_array()));
    int64_t now = clock_now() / MINUTE;

    for (int64_t from = (now / step - (minutes - 1) / step) * step; from <= now; from += step) {
        const json_t *totals = step_totals(db, from, from + step);
        double length = (double)min64(step, now - from + 1);

        PUSH(json_get(series, "times"), from * (MINUTE / SECOND));
        PUSH(json_get(series, "cost_usd"), money_to_usd(json_int(totals, "cost")));
        PUSH(json_get(series, "tokens_per_minute"), (double)json_int(totals, "tokens") / length);
        PUSH(json_get(series, "recruits_per_minute"),
             (double)json_int(totals, "recruits") / length);
        PUSH(json_get(series, "live_runs"), json_int(totals, "live"));
    }
    return series;
}

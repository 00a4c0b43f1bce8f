/* activity.h - what the engine did in each minute, for charts.
 *
 * A minute's row is added to in the transaction that spends, starts or ends something, so the
 * figures agree with the accounts, and reading a week costs the same whatever the history. */
#ifndef TP_ACTIVITY_H
#define TP_ACTIVITY_H

#include "sql/db.h"

struct activity {
    int64_t cost, tokens;
    bool recruited; /* a run was started by another */
    bool ended;     /* a run has just left `live` */
};

/* Call it after each change to the number of unfinished runs, and each charge. */
void activity_note(struct db *db, struct activity activity);

/* The last `minutes`, in steps of `step` minutes, of which the last is still going on:
 * {times[], cost_usd[], tokens_per_minute[], recruits_per_minute[], live_runs[]}. */
json_t *activity_series(struct db *db, int64_t minutes, int64_t step);

#endif

/* budgets.h - set the worst case aside before a model call, and settle it afterwards.
 *
 *   1. A call is held only if spent + held + its worst case fits every cap above its run: the
 *      mission's, the paying agent's and the cluster's, in dollars and in tokens.
 *   2. The output limit is lowered only to fit cap - spent, never because of other calls' holds.
 *      A call that would fit but for those waits its turn, holding nothing.
 *   3. A run has at most one hold. It is a row, so it outlives a crashed worker.
 *
 *        budget_hold        budget_wake         budget_hold           budget_settle
 *      -------------> waiting ---------> reserved ---------> spending ------------->
 *      `---------------------- budget_hold ------------------^
 *
 * A price is as money_price takes it. NULL is an unknown price. */
#ifndef TP_BUDGETS_H
#define TP_BUDGETS_H

#include "lib/money.h"
#include "sql/store/runs.h"

enum hold_verdict { HOLD_GRANTED, HOLD_WAITS, HOLD_REFUSED };

struct call_size {
    const json_t *price;
    int64_t input_bound, wanted_output;
    bool cloud;           /* remembered for privacy_enforce */
    int64_t extra_output; /* that the provider may bill beyond the output limit */
};

/* When granted, sets *max_output. When refused, err says which cap and by how much (ERR_BUDGET),
 * or that a dollar cap meets an unknown price (ERR_INVALID), and nothing is held. */
MUST_USE enum hold_verdict budget_hold(struct db *db, const struct run *run, struct call_size call,
                                       int64_t *max_output, struct error *err);

/* Whether budget_hold would refuse, however long the call waited. */
bool budget_refuses(struct db *db, const struct run *run, struct call_size call);

/* Who, above a run, has a cap in dollars ("The mission"), or NULL. */
const char *budget_dollar_cap(struct db *db, const struct run *run);

/* Replaces the run's hold with what `usage` (see records.h) cost, and returns that. With no usage
 * the outcome is unknown, and a call that was sent costs its whole hold. Repeating it charges once.
 */
micro_usd budget_settle(struct db *db, const struct run *run, const json_t *usage);

/* Wakes, in order, the waiting calls that now fit or now never will. */
void budget_wake(struct db *db);

#endif

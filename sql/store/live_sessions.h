/* live_sessions.h - the money of the live sessions that are open (see lib/live.h).
 *
 * A session has one hold, on its agent's and its cluster's budgets, which moves forward as the talk
 * goes on. Its tokens count from its start, so a report that comes twice is charged once. Each
 * function takes the id of its errand, whose progress shows {cost_usd, input_tokens,
 * output_tokens}. */
#ifndef TP_LIVE_SESSIONS_H
#define TP_LIVE_SESSIONS_H

#include "lib/live.h"
#include "sql/store/budgets.h"

/* Whether the model's `gate` (see rates.h), which may be NULL, has room for one more session. */
MUST_USE bool live_session_admit(struct db *db, const json_t *gate, struct live_tokens least,
                                 struct error *err);

/* `price` is NULL if unknown. Its tokens will count at `gate`. Nothing is held yet. */
void live_session_open(struct db *db, const char *id, const char *agent_id, const char *cluster_id,
                       const json_t *price, const json_t *gate);

/* Charges what is new in `used`, out of the hold. Returns the progress; NULL if it is not open. */
json_t *live_session_charge(struct db *db, const char *id, struct live_tokens used);

/* Holds what is not yet charged of `wanted`, in place of the last hold. HOLD_WAITS if only other
 * calls' holds, or this minute's tokens, are in the way. When refused, err says which cap and by
 * how much (ERR_BUDGET), which rate limit (ERR_RATE_LIMIT), or that a dollar cap meets an unknown
 * price (ERR_INVALID). Unless granted, the last hold stands. */
MUST_USE enum hold_verdict live_session_hold(struct db *db, const char *id,
                                             struct live_tokens wanted, struct error *err);

/* Charges `used`, or the whole hold if that is NULL, and audits the total. Repeating it does
 * nothing. */
void live_session_close(struct db *db, const char *id, const json_t *used);

/* Ends every session with this failure. */
void live_sessions_end(struct db *db, const json_t *failure);

/* Ends those that began without the privacy that now applies to them. */
void live_sessions_make_private(struct db *db);

#endif

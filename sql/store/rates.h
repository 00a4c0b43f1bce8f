/* rates.h - requests, tokens and calls at once, limited across all workers.
 *
 * A call must pass its route's gates, each {name, label, rpm, tpm, rpd, tpd, concurrency}.
 *
 *   1. It takes its place at all of them or at none. Until it ends, it counts at its worst case.
 *   2. Once it has ended it counts for a whole minute, and a whole day, from the last moment at
 *      which it can have reached the provider. So no window that the provider could choose holds
 *      more than the limit, however late a worker was in sending.
 *   3. Calls that do not fit stand in line at a gate, and pass it in order.
 *   4. A place is taken before the budget is held, and kept while the call waits for that. Always
 *      in this order, so that two calls cannot wait for each other.
 *
 *        rates_take            rates_wake, then rates_take           rates_settle
 *      -------------> queued -----------------------------> taken ---------------> used
 *      `-------------------- rates_take --------------------^ */
#ifndef TP_RATES_H
#define TP_RATES_H

#include "sql/db.h"

/* The limits that are set among an object's members, or NULL if none is. */
json_t *rates_in(const json_t *given);

/* The gates of a model at a provider: the model's own, the slot's (shared by every slot that states
 * the same limits), and, if `provider_concurrency` is not 0, the provider's. */
json_t *rates_gates(const char *provider, const char *model, const json_t *model_limits,
                    const json_t *slot_limits, int64_t provider_concurrency);

/* The model's own among the gates of a route with no slot, or NULL. */
const json_t *rates_model_gate(const json_t *gates);

/* The most tokens that one call could ever be allowed; 0 for any number. */
int64_t rates_largest_call(const json_t *gates);

/* Why a daily limit stops a call now, or NULL. */
const char *rates_spent_for_today(struct db *db, int64_t run, const json_t *gates, int64_t tokens);

/* NULL if the run has its place. Otherwise it stands in line, and this is why; *is_news says
 * whether that differs from the last time. */
const char *rates_take(struct db *db, int64_t run, const json_t *gates, int64_t tokens,
                       bool *is_news);

/* The run's call was sent, and had reached the provider by this time. With tokens below 0 it used
 * all that it took. Repeating it counts once. */
void rates_settle(struct db *db, int64_t run, int64_t tokens, int64_t arrived_by);

/* For a call that is no run's, and stands in no line. Its caller keeps count of what is `taken` by
 * those in flight, as {requests, tokens}. Why the minute or the day has no room for it, or NULL. */
const char *rates_window_is_full(struct db *db, const json_t *gate, const json_t *taken,
                                 int64_t tokens);

/* The same, with the gate's concurrency too. */
const char *rates_gate_is_full(struct db *db, const json_t *gate, const json_t *taken,
                               int64_t tokens);

/* Why the day has no room for it even if nothing else is in flight, or NULL. */
const char *rates_day_is_full(struct db *db, const json_t *gate, int64_t tokens);

/* Counts what such calls have used. */
void rates_count(struct db *db, const char *gate, int64_t requests, int64_t tokens,
                 int64_t arrived_by);

/* Wakes, in order, the calls that now fit. A line whose day has run out is woken too, once, so that
 * its calls can choose another model. */
void rates_wake(struct db *db);

/* The ids of the agents that pay for a call which stands in line. */
json_t *rates_throttled_agents(struct db *db);

/* After a change of limits: has every call in line ask again. Each keeps its place. */
void rates_reconsider(struct db *db);

#endif

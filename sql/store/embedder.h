/* embedder.h - the one model that turns memory's text into vectors.
 *
 * It reads as {provider, model, price, rates, account, space, dimensions, baseline, failures,
 * retry_at, error, held_back}; with no `provider` there is none. `space` is as in passages.h.
 * `dimensions` is 0 until it has been tried in that space, which also measures its `baseline`: the
 * cosine that it gives to unrelated texts, in thousandths. `account` pays when nobody else does. */
#ifndef TP_EMBEDDER_H
#define TP_EMBEDDER_H

#include "sql/db.h"

json_t *embedder_get(struct db *db);

/* `provider` and `model` are NULL for none. `price`, in micro-dollars for a million tokens, may be
 * NULL. A model other than the last begins a new space. Its failures are forgotten. */
void embedder_choose(struct db *db, const char *provider, const char *model, const json_t *price);

/* Replaces its rate limits with those among an object's members. */
void embedder_set_rates(struct db *db, const json_t *rates);

/* Begins a new space, so that everything is embedded again. */
void embedder_start_over(struct db *db);

/* At start: applies those of its settings that have been edited since the last. */
void embedder_refresh(struct db *db);

/* Its route (see routes.h), whatever privacy allows. Its only gate is that of its own limits, if
 * it has any: a provider's concurrency is left to missions. On failure: NULL, and err says what to
 * do. */
json_t *embedder_route(struct db *db, const json_t *embedder, struct error *err);

/* A failure sets when to try again, later each time, and no sooner than `wait_ms`. */
void embedder_note_failure(struct db *db, const char *error, int64_t wait_ms);
void embedder_note_success(struct db *db);
void embedder_note_trial(struct db *db, int64_t dimensions, int64_t baseline);

/* Why some passages are not being embedded, though it works; or NULL. */
void embedder_note_held_back(struct db *db, const char *why);

/* Leaves a passage that it will not take to keyword search. */
void embedder_skip(struct db *db, int64_t passage, int64_t space, const char *why);

/* {skipped, why}: how many of those there are, and the latest reason. */
json_t *embedder_skipped(struct db *db, int64_t space);

/* What its account has: {budget_usd, used_usd}. */
json_t *embedder_spending(struct db *db);

/* What the keeper looks at in every turn: {newest, space, sweep, holds, lookups}. These are the
 * highest passage's id, 0 for the space if there is no embedder, and whether there are any retired
 * scopes, embedding holds and lookups with something left to do. */
json_t *embedder_pulse(struct db *db);

#endif

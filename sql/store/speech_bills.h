/* speech_bills.h - whether a speech errand (lib/speech.h) may use its engine, and what that costs.
 *
 * As in budgets.h, money is held before a request is sent. The errand's agent and cluster pay. A
 * price is the `input` of the model's, for a million seconds heard or characters spoken. A speech
 * never queues for money, and counts no tokens. Each hold is one request under its model's rate
 * limits. */
#ifndef TP_SPEECH_BILLS_H
#define TP_SPEECH_BILLS_H

#include "lib/money.h"
#include "lib/speech.h"
#include "sql/db.h"

/* Why an engine cannot be used for a cluster, as a failure; or NULL. cluster_id may be NULL. */
json_t *speech_obstacle(struct db *db, const struct speech_engine *engine, const char *cluster_id);

/* The route for an errand's input (see routes.h), or a failure. It leaves privacy to the caller. */
json_t *speech_route(struct db *db, const struct speech_engine *table, const json_t *input);

/* What is billed for a recording, and for a text. */
int64_t speech_seconds(const json_t *input, int64_t ms);
int64_t speech_characters(const char *text);

/* Those of a speak errand's sentences that are not cached. The rest count as used, so they stay. */
int64_t speech_characters_owed(struct db *db, const json_t *input);

micro_usd speech_cost(const json_t *route, int64_t units);

/* The failure if so many units would pass a cap, or meet one with no known price; or NULL. */
json_t *speech_unaffordable(struct db *db, const json_t *input, const json_t *route, int64_t units);

/* The failure if the model's requests for the day are used up; or NULL. */
json_t *speech_spent_for_today(struct db *db, const json_t *route);

/* Whether the model's limits leave no room for a request now. */
bool speech_must_wait(struct db *db, const json_t *route);

/* Sets money aside for one piece of an errand's work. The errand must have no hold. */
void speech_hold(struct db *db, const json_t *errand, const json_t *route, int64_t piece,
                 int64_t units);

/* The piece that an errand holds money for, or NULL. */
json_t *speech_held_piece(struct db *db, const char *errand);

/* Replaces an errand's hold, if it has one, with its cost, which may be more. Returns that. */
#define SPEECH_IN_FULL INT64_MAX
micro_usd speech_settle(struct db *db, const char *errand, micro_usd cost);

/* Charges in full the holds of errands that are no longer running. Returns whether any remain. */
bool speech_settle_lost(struct db *db);

/* Takes back the errands that have a request under way for a private cluster. */
void speech_make_private(struct db *db);

#endif

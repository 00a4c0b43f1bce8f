/* slots.h - the models that a run may use.
 *
 * They are numbered: 1 to 3 are its agent's slots, as its profile has them, and from 4 come the
 * engine's fallback models. A slot's first call pins its provider and model for the rest of the
 * run, so that a change of the engine's default moves no run. What the model's refusals then teach
 * is kept beside the pin. */
#ifndef TP_STORE_SLOTS_H
#define TP_STORE_SLOTS_H

#include "sql/db.h"

#define MOST_FALLBACKS 16

/* The run's slots, in order. Each is as in agents.h, with {number, pinned, latest, learned}.
 */
json_t *slots_of_run(struct db *db, int64_t run);

/* One of those, or NULL. */
json_t *slot_of_run(struct db *db, int64_t run, int64_t number);

/* Notes that the run is calling this slot by this route. */
void slot_note_call(struct db *db, int64_t run, const json_t *slot, const json_t *route);

/* Notes, for this run alone, what a refusal of its latest call has taught. */
void slot_learn(struct db *db, int64_t run, const json_t *learned);

/* The changed request was answered. What is true of the model, and not only of this slot's address,
 * key or parameters, is now remembered for every run. */
void slot_confirm(struct db *db, int64_t run);

/* Tried in order once an agent's own slots have failed: [{provider, model_id}]. */
json_t *fallbacks_get(struct db *db);
void fallbacks_set(struct db *db, const json_t *fallbacks);

#endif

/* turns.h - a mission as its turns, read off the journal. Nothing is asked of any model.
 *
 * A turn is one reply, with the tries that led to it and the calls that it made; or the tries that
 * led to none. It reads as
 *
 *   {run_id, agent_id, agent_name, step_label, depth, turn, at, provider, model, inherited,
 * system?, task?, instruction, failures[], text, reasoning, calls[], check?, usage, cost_usd}
 *
 * A call is {name, arguments, result, failed, decisions[], children[], files?}. Its result is null
 * if it had none, and for a delegation is the children's reports. A run's first turn has `task` and
 * `system`. An inherited turn has the time and the cost that it had in its own mission. */
#ifndef TP_TURNS_H
#define TP_TURNS_H

#include "sql/db.h"

/* Of a result. A call whose result is cut has `result_bytes`, and the journal has all. */
#define MOST_TURN_RESULT_BYTES (16 * KIB)

/* In the order that they began; those of one run if `run` is not 0. Each adds its `position`. */
json_t *turns_list(struct db *db, int64_t mission, int64_t run, int64_t offset, int64_t most);
int64_t turns_count(struct db *db, int64_t mission, int64_t run);

#endif

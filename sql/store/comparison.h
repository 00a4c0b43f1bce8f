/* comparison.h - two missions, side by side.
 *
 *   left, right   each {turns, inherited_turns, models[], tools{name: calls}, failed_calls}. All
 * but the first two count only the mission's own work runs          [{name, depth, left, right,
 * same_turns}]. A side is {id, status, turns}, or null. Runs are paired if their parents are, and
 * they have one step or else one agent. `same_turns` counts those at the start with the same words
 * and calls files         [{path, left, right, same}] for what either left written. A side is
 * {sha256, bytes, inherited}, or null. `same` is null if a hash is missing */
#ifndef TP_COMPARISON_H
#define TP_COMPARISON_H

#include "sql/db.h"

/* By their numbers. In scope. It takes time in proportion to their journals. */
json_t *comparison_of(struct db *db, int64_t left, int64_t right);

#endif

/* compact.h - makes a run's prompt fit its model. Pure, and with no model call.
 *
 * In this order, and only as far as is needed: long outputs are cut, the earlier conversation is
 * dropped, and old turns are dropped, each whole with its results. The system prompt, the task and
 * the last turn always stay. Nothing leaves the journal, so read_output can page through any of it.
 *
 * The record is {limit, room, before, after, cut: [{turn, call, name, bytes, shown}],
 * history_dropped, turns_dropped, note?}. The counts are totals, and `note` is what the model reads
 * in place of the dropped turns. */
#ifndef TP_COMPACT_H
#define TP_COMPACT_H

#include "engine-worker/run/state.h"

/* The tokens that the next prompt must fit; 0 if that is not known of the model that will get it.
 */
int64_t compact_room(const struct run_state *state);

/* The `compacted` record, if the prompt is larger than that and can be made smaller. */
json_t *compact_plan(const struct run_state *state);
void compact_apply(struct run_state *state, const json_t *record);

/* What stands for a call's output in the prompt, in scope or borrowed. */
const char *compact_output(const struct turn *turn, const struct call *call);

/* Carries out read_output. On failure: NULL, and err tells the model why. */
const char *compact_read(const struct run_state *state, const json_t *arguments, struct error *err);

#endif

/* forked.h - where a run's inherited records end, and its own begin. Pure.
 *
 * The record is {mission, run, turn, slot?, options?, prompt?, prompt_at?, instruction?,
 * max_turns?, withdrawn?}. The first three say where it came from, and the rest what changes from
 * here on:
 *
 *   slot, options   the slot that it goes on with, and that slot's options
 *   prompt          in place of the bytes `prompt_at` of the first record's `system`, in every slot
 *   instruction     the operator's words, which follow the latest turn's results
 *   withdrawn       the names of tools that it is no longer offered
 *
 * Whatever the earlier mission left in flight is treated as after a crash. Its questions and
 * searches were that mission's, so they are asked again. */
#ifndef TP_RUN_FORKED_H
#define TP_RUN_FORKED_H

#include "engine-worker/run/state.h"

/* Call it after the run has been interrupted. */
void forked_apply(struct run_state *state, const json_t *record);

/* The instructions that follow no turn on show, to go with the task. In scope; perhaps empty. */
const char *forked_early_instructions(const struct run_state *state);

#endif

/* sequence.h - the calls of a turn that follow others: a script's steps, and a final report. Pure.
 *
 * Before a reply is recorded, each script_builder in it is followed by its steps, as calls of their
 * own with a `step` number. So the gate, hooks, recovery and receipts treat them as any call. A
 * step starts once the call before it has succeeded. The model is shown only the script, with the
 * steps' outputs as its result.
 *
 *     calls:  read_file   script_builder   write_file   execute_shell   complete_mission
 *     step:                                1            2
 *
 * complete_mission must be the last call, and starts once all the others have succeeded. If it too
 * succeeds, its report is the turn's answer, unless a fork has since added an instruction. */
#ifndef TP_SEQUENCE_H
#define TP_SEQUENCE_H

#include "engine-worker/run/state.h"

/* Adds the steps to a model_reply that is yet to be applied. */
void sequence_spell_out(const struct run_state *state, json_t *reply);

/* For a READY call of the latest turn: whether it must wait for earlier ones. */
bool sequence_holds_back(const struct run_state *state, const struct call *call);

/* For one that need not: why it may not run, in scope; or NULL. */
const char *sequence_refusal(const struct run_state *state, const struct call *call);

/* How many steps follow a call. */
size_t sequence_steps(const struct turn *turn, const struct call *call);

/* The report that the latest turn has handed in, in scope; or NULL. */
const char *sequence_report(const struct run_state *state);

#endif

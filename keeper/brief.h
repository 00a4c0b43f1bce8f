/* brief.h - what a new run is told. The worker makes the prompt from it, and journals that. */
#ifndef TP_BRIEF_H
#define TP_BRIEF_H

#include "sql/store/runs.h"

/* {id, name, role, description, ephemeral, skills[], added[], slots[], first_slot, task, max_turns,
 * now, identity, memory, notes, colleagues[], at_depth_limit, findings, safe_mode, cite, context,
 * history[], attached, images, instructions, only_call}, and perhaps {mode, figures, background,
 * expect, draft}. No slot has its key. Only a mission's first run, and a step of a plan that came
 * with it, gets the task's `context` and the conversation's `history`. */
json_t *brief_for(struct db *db, const struct run *run);

#endif

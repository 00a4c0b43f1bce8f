/* code.h - code_execute and execute_shell, and what other performers that run code share. */
#ifndef TP_CODE_H
#define TP_CODE_H

#include "engine-worker/sandbox/child.h"
#include "engine-worker/tools/act.h"

/* What is kept of each of the code's streams. */
#define CODE_MOST_OUTPUT (128 * KIB)

extern const struct performer code_performer;

/* Ends an act as its code ended: a success only for status 0, and a refusal if it never ran.
 * Whatever code with the network printed is untrusted. */
void code_end_act(struct act *act, const struct child_end *end);

#endif

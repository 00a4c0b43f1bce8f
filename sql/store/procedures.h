/* procedures.h - turns the workflow files that a mission is to follow into its plan. */
#ifndef TP_PROCEDURES_H
#define TP_PROCEDURES_H

#include "lib/json.h"

/* A task's `workflow`, to follow none. */
#define NO_PROCEDURE "none"

/* A workflow file, as procedure_parse reads it. The name may have its folder and ".md". */
json_t *procedure_named(const char *name, struct error *err);

/* The spec (see plans.h) that runs, in order, the task's own `workflow` or else those assigned to
 * the agent and its active slot; NULL if there is none. Adds to `notices` a sentence for each that
 * is missing or cannot be read. */
json_t *procedures_for(const json_t *agent, const json_t *options, const char *message,
                       json_t *notices);

#endif

/* plan.h - a plan's steps as a graph. Pure. A step is as plan_given_step_fields has it. */
#ifndef TP_PLAN_H
#define TP_PLAN_H

#include "lib/fields.h"

#define MOST_PLAN_STEPS 5000

/* As an agent may write a step, and as the operator may. An expectation runs its command unasked.
 */
extern const struct field plan_step_fields[], plan_given_step_fields[];

/* For a request's "steps". A misspelt "depends_on" would run them out of order, so an unknown
 * member is refused, unless it is one that steps are shown with: those can be sent back as they
 * came. */
extern const char *const plan_shown_members[];
#define PLAN_STEPS_RULES                                                                           \
    .fields = plan_given_step_fields, .closed_but = plan_shown_members,                            \
    .most_items = MOST_PLAN_STEPS

/* Refuses, by name, no steps or too many, an id used twice, a dependency that is no step, a cycle,
 * and a task that quotes a step on which it does not depend. */
MUST_USE bool plan_check(const json_t *steps, struct error *err);

/* For checked steps: an array that gives, for each, the positions of those that depend on it. */
json_t *plan_feeds(const json_t *steps);

/* A step's dependencies, each once. */
json_t *plan_needs(const json_t *step);

/* The ids among the keys of `known` that a task quotes as {{id}}. */
json_t *plan_quoted(const char *task, const json_t *known);

/* The first {{quote}} in checked steps that names no step, as a sentence; or NULL. */
const char *plan_stray_quote(const json_t *steps);

/* What a step's agent is told, in scope. {{id}} becomes that member of `outputs`, and {{input}}
 * becomes `input`; the outputs that are not quoted follow the task. What is put in is never read
 * for quotes itself, and is cut, with a notice, if there is too much. */
const char *plan_fill(const char *task, const json_t *outputs, const char *input);

/* At most `most` bytes of an output, and a notice if that is not all. In scope. */
const char *plan_excerpt(const char *text, size_t most);

#endif

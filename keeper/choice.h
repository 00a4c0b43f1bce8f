/* choice.h - which of a run's models takes its next call.
 *
 * The worker says which slot it would like and which have failed this turn. The others follow in
 * order: the agent's own, then the engine's fallbacks. A slot is passed over if no call can be made
 * with it now (no key, privacy, no price under a dollar cap). One that cannot see the prompt's
 * images, or has used up its day, is taken only if no other will do. */
#ifndef TP_CHOICE_H
#define TP_CHOICE_H

#include "sql/store/budgets.h"

struct choice {
    const json_t *slot; /* see the store's slots.h */
    const json_t *route;
    struct call_size size; /* before the reply is made to fit the model */
    json_t *notices;       /* what the operator has not yet been told about this run's models */
};

/* For a model_call intent. If no model is left: false, and *why says what became of each. */
MUST_USE bool choice_make(struct db *db, const struct run *run, const json_t *intent,
                          struct choice *choice, const char **why);

#endif

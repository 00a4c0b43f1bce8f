/* remedy.h - how to change a request that a provider has refused, going by its words. Pure.
 *
 * A change is offered only if it would make the request different, so none is offered twice. */
#ifndef TP_REMEDY_H
#define TP_REMEDY_H

#include "engine-worker/providers/ask.h"

struct refusal {
    long status;
    const char *message; /* the provider's sentence */
    const char *body;    /* all that it sent, with its codes */
    const json_t *error; /* the object in that, or NULL */
    const json_t *sent;  /* from remedy_note */
};

struct remedy {
    json_t *change;     /* {learn}, {overflow} or {forget_reasoning}; NULL if none is left */
    const char *advice; /* a sentence for the user. NULL if the refusal is not a known one */
};

/* What there is to know of a request later on, without its bulk or its secrets. */
json_t *remedy_note(const struct ask *ask, const json_t *route, const json_t *body);

struct remedy remedy_for(const struct refusal *refusal);

#endif

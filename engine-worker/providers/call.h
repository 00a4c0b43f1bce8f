/* call.h - one attempt at a model call, from request to record. */
#ifndef TP_MODEL_CALL_H
#define TP_MODEL_CALL_H

#include "engine-worker/providers/ask.h"

struct model_call;

struct model_listener {
    void (*on_text)(void *context, const char *delta);

    /* Gets the model_reply or model_error. The call is freed afterwards. */
    void (*on_record)(void *context, json_t *record);
    void *context;

    /* As in egress.h. */
    bool (*may_send)(void);
};

/* Makes the call, copying what it needs.
 * If it cannot start: NULL, and *failed is the model_error. */
struct model_call *model_call_start(const struct ask *ask, const json_t *route,
                                    struct model_listener listener, json_t **failed);

/* Hangs up and frees the call. Not from its own callbacks. */
void model_call_cancel(struct model_call *call);

#endif

#include "engine-worker/providers/call.h"

#include <stdlib.h>
#include <string.h>

#include "engine-worker/providers/failure.h"
#include "engine-worker/providers/forwarding.h"
#include "engine-worker/providers/reading.h"
#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"

/* After the end marker only the usage and the connection's own ending are still to come. */
#define LINGER_MS (5 * SECOND)

struct model_call {
    struct model_listener listener;
    struct egress *egress;
    struct reading reading;
    char *route, *body; /* JSON, while the model is being looked up first */
};

static void release(struct model_call *call)
{
    reading_free(&call->reading);
    free(call->route);
    free(call->body);
    free(call);
}

static int64_t patience_ms(void)
{
    return setting_int(SET_MODEL_TIMEOUT) * SECOND;
}

/* A model may queue and think for long before it writes, but seldom stops once it has begun. Some
 * servers do hold a long tool call back until it is whole, so each further try waits longer. */
static int64_t stall_ms(int64_t failures)
{
    return max64(patience_ms() >> max64(2 - failures, 0), SECOND);
}

/* Only what the model writes is a sign of life: a stalled stream may still send keep-alives. */
static bool on_data(void *context, const char *bytes, size_t len)
{
    struct model_call *call = context;
    const struct reply *reply = &call->reading.reply;
    size_t had = reply->bytes;
    bool was_complete = reply->complete;
    bool goes_on = reading_feed(&call->reading, bytes, len);

    if (reply->complete && !was_complete)
        egress_extend(call->egress, LINGER_MS);
    else if (!reply->complete && reply->bytes != had)
        egress_extend(call->egress, stall_ms(call->reading.failures));
    return goes_on;
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct model_call *call = context;

    call->listener.on_record(call->listener.context, reading_record(&call->reading, outcome));
    release(call);
}

/* NULL once the request is under way; else the model_error. */
static json_t *send_request(struct model_call *call, const struct egress_request *request)
{
    struct error err;

    call->egress = egress_start(request, &err);
    return call->egress ? NULL
                        : reading_unsent(&call->reading, err.detail, err.kind == ERR_FORBIDDEN);
}

static json_t *send_chat(struct model_call *call, const json_t *route, const json_t *body)
{
    return send_request(call, &(struct egress_request){route, call->reading.protocol->path(route),
                                                       body, patience_ms(), on_data, on_done, call,
                                                       call->listener.may_send});
}

static void on_looked_up(void *context, const struct egress_outcome *outcome)
{
    struct model_call *call = context;
    const json_t *route = json_read(call->route);
    enum forwarding forwarding = forwarding_answer(route, outcome);
    json_t *failed = NULL;

    if (forwarding == FORWARDING_UNKNOWN)
        failed = reading_prevented(&call->reading, outcome);
    else if (forwarding == FORWARDING_TO_CLOUD)
        failed = reading_unsent(
            &call->reading,
            "privacy mode blocked the call, since Ollama runs this model in its cloud", true);
    else
        failed = send_chat(call, route, json_read_own(call->body));
    if (failed) {
        call->listener.on_record(call->listener.context, failed);
        release(call);
    }
}

static json_t *look_up_first(struct model_call *call, const json_t *route, const json_t *body)
{
    struct egress_request question = forwarding_question(route);

    question.silence_ms = patience_ms();
    question.on_done = on_looked_up;
    question.context = call;
    call->route = xstrdup(json_text(route));
    call->body = xstrdup(json_text(body));
    return send_request(call, &question);
}

struct model_call *model_call_start(const struct ask *ask, const json_t *route,
                                    struct model_listener listener, json_t **failed)
{
    /* The keeper's next answer will say what became of the provider. */
    if (!route) {
        *failed = failure_record((struct failure){"its provider has changed", true, .wait_ms = 1},
                                 "The model call", ask->failures,
                                 OBJECT(KV("input", 0), KV("output", 0)));
        return NULL;
    }
    const json_t *body = protocol_of(route)->build(ask, route);
    struct model_call *call = xalloc(sizeof *call);

    call->listener = listener;
    reading_init(&call->reading, ask, route, body, listener.on_text, listener.context);
    *failed = json_bool(route, "private") ? look_up_first(call, route, body)
                                          : send_chat(call, route, body);
    if (!*failed)
        return call;
    release(call);
    return NULL;
}

void model_call_cancel(struct model_call *call)
{
    egress_cancel(call->egress);
    release(call);
}

#include "engine-worker/providers/call.h"

#include <stdlib.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/failure.h"
#include "engine-worker/providers/protocol.h"
#include "lib/clock.h"
#include "lib/lines.h"
#include "lib/settings.h"
#include "lib/text.h"

/* After the end marker only the usage and the connection's own ending are still to come. */
#define LINGER_MS (5 * SECOND)

struct model_call {
    const struct run_state *state;
    const struct protocol *protocol;
    struct model_listener listener;
    struct egress *egress;
    struct lines lines;
    struct reply reply;
    bool constrained;
    char *who;
};

static json_t *nothing_used(void)
{
    return OBJECT(KV("input", 0), KV("output", 0));
}

static void release(struct model_call *call)
{
    lines_free(&call->lines);
    reply_free(&call->reply);
    free(call->who);
    free(call);
}

static void on_piece(void *context, const char *bytes, size_t len)
{
    struct model_call *call = context;
    size_t had = call->reply.text.len;

    protocol_decode(call->protocol, &call->reply, bytes, len);
    if (call->reply.text.len > had && !call->constrained)
        call->listener.on_text(call->listener.context, call->reply.text.data + had);

    /* Only real pieces count as signs of life: a stalled stream may still send keep-alives. */
    egress_extend(call->egress,
                  call->reply.complete ? LINGER_MS : setting_int(SET_MODEL_TIMEOUT) * SECOND);
}

static bool on_data(void *context, const char *bytes, size_t len)
{
    struct model_call *call = context;

    if (!lines_feed(&call->lines, bytes, len))
        reply_fail(&call->reply, "a line of its reply is too long");
    return call->reply.failure.len == 0;
}

/* Why a 2xx reply is of no use, if it is not. */
static struct failure judge(const struct model_call *call, const struct egress_outcome *outcome,
                            json_t *record)
{
    const struct reply *reply = &call->reply;

    if (reply->failure.len > 0)
        return (struct failure){egress_redact(call->egress, reply->failure.data), true};
    if (!reply->complete)
        return (struct failure){text_or(outcome->failure, "its reply broke off before the end"),
                                true};
    if (reply->refused)
        return (struct failure){"its content filter stopped the reply"};

    bool readable = !call->constrained || constrained_read(record);
    if (readable && (json_array_size(json_get(record, "calls")) > 0 || *json_str(record, "text")))
        return (struct failure){0};
    if (reply->cut_off)
        return (struct failure){"it reached the output limit with no answer. Raise the agent's "
                                "max_tokens or its budget.",
                                call->constrained};
    return (struct failure){
        readable ? "its reply was empty" : "its reply was not in the form asked", true};
}

static json_t *record_of(struct model_call *call, const struct egress_outcome *outcome)
{
    const struct run_state *state = call->state;

    if (outcome->status == 0)
        return failure_record((struct failure){text_or(outcome->failure, "no reply"), true},
                              call->who, state->failures, outcome->sent ? NULL : nothing_used());
    if (outcome->status / 100 != 2)
        return failure_record(failure_of_status(outcome), call->who, state->failures,
                              nothing_used());
    if (!outcome->failure)
        lines_finish(&call->lines);

    json_t *record = reply_record(&call->reply);
    json_t *usage = reply_usage(&call->reply, run_input_bound(state), state->max_output);
    struct failure failure = judge(call, outcome, record);
    if (failure.reason)
        return failure_record(failure, call->who, state->failures,
                              call->reply.complete || call->reply.has_usage ? usage : NULL);
    PUT(record, "usage", usage);
    return record;
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct model_call *call = context;

    call->listener.on_record(call->listener.context, record_of(call, outcome));
    release(call);
}

struct model_call *model_call_start(const struct run_state *state, const json_t *route,
                                    struct model_listener listener, json_t **failed)
{
    struct error err;

    /* The keeper's next answer will say what became of the provider. */
    if (!route) {
        *failed = failure_record((struct failure){"its provider has changed", true, .wait_ms = 1},
                                 "The model call", state->failures, nothing_used());
        return NULL;
    }
    struct model_call *call = xalloc(sizeof *call);
    *call = (struct model_call){state, protocol_of(route), listener};
    call->constrained = constrained_applies(state, route);
    call->who = xstrdup(strf("%s at %s", json_str(route, "model"), json_str(route, "provider")));
    lines_init(&call->lines, call->protocol->events, on_piece, call);
    reply_init(&call->reply);

    struct egress_request request = {route,
                                     call->protocol->path,
                                     call->protocol->build(state, route),
                                     setting_int(SET_MODEL_TIMEOUT) * SECOND,
                                     on_data,
                                     on_done,
                                     call};
    call->egress = egress_start(&request, &err);
    if (call->egress)
        return call;
    *failed =
        failure_record((struct failure){err.detail}, call->who, state->failures, nothing_used());
    release(call);
    return NULL;
}

void model_call_cancel(struct model_call *call)
{
    egress_cancel(call->egress);
    release(call);
}

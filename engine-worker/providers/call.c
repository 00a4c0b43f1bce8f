#include "engine-worker/providers/call.h"

#include <stdlib.h>
#include <string.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/failure.h"
#include "engine-worker/providers/protocol.h"
#include "lib/address.h"
#include "lib/clock.h"
#include "lib/lines.h"
#include "lib/records.h"
#include "lib/settings.h"
#include "lib/text.h"

/* After the end marker only the usage and the connection's own ending are still to come. */
#define LINGER_MS (5 * SECOND)

struct model_call {
    const struct protocol *protocol;
    struct model_listener listener;
    struct egress *egress;
    struct lines lines;
    struct reply reply;
    bool constrained;
    char *who, *host;
    int64_t failures, input_bound, max_output; /* the ask's */
    char *route, *body;                        /* JSON, while the model is being looked up first */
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
    free(call->host);
    free(call->route);
    free(call->body);
    free(call);
}

static void on_piece(void *context, const char *bytes, size_t len)
{
    struct model_call *call = context;
    size_t had = call->reply.text.len;

    protocol_decode(call->protocol, &call->reply, "", bytes, len);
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
        return (struct failure){
            egress_redact(call->egress, text_or(failure_message(json_read(reply->failure.data)),
                                                reply->failure.data)),
            true};
    if (!reply->complete)
        return (struct failure){text_or(outcome->failure, "its reply broke off before the end"),
                                true};
    if (reply->stop == STOP_FAULT)
        return (struct failure){strf("it stopped with the reason \"%s\"", reply->stop_reason.data),
                                true};
    if (reply->stop == STOP_REFUSED)
        return (struct failure){"its content filter stopped the reply"};

    bool readable = !call->constrained || constrained_read(record);
    if (readable && (json_array_size(json_get(record, "calls")) > 0 || *json_str(record, "text")))
        return (struct failure){0};
    if (json_bool(record, "cut_off"))
        return (struct failure){"it reached the output limit with no answer. Raise the agent's "
                                "max_tokens or its budget.",
                                call->constrained};
    return (struct failure){
        readable ? "its reply was empty" : "its reply was not in the form asked", true};
}

static json_t *blocked_record(const struct model_call *call, const char *reason)
{
    json_t *record = failure_record((struct failure){reason}, call->who, 0, nothing_used());

    PUT(record, "host", call->host);
    return record;
}

/* For a request that got no 2xx. `usage` is what to charge if it may have been served anyway. */
static json_t *refusal_record(const struct model_call *call, const struct egress_outcome *outcome,
                              const json_t *usage)
{
    int64_t earlier = call->failures;
    bool gateway_gave_up = outcome->status == 504 || outcome->status == 524;

    if (outcome->blocked)
        return blocked_record(call, outcome->failure);
    if (outcome->status != 0)
        return failure_record(failure_of_status(outcome), call->who, earlier,
                              gateway_gave_up ? usage : nothing_used());
    return failure_record((struct failure){text_or(outcome->failure, "no reply"), true}, call->who,
                          earlier, outcome->sent ? usage : nothing_used());
}

static json_t *record_of(struct model_call *call, const struct egress_outcome *outcome)
{
    if (outcome->status / 100 != 2)
        return refusal_record(call, outcome, NULL);
    if (!outcome->failure)
        lines_finish(&call->lines);

    json_t *record = reply_record(&call->reply, call->protocol->wire);
    json_t *usage = reply_usage(&call->reply, call->input_bound, call->max_output);
    struct failure failure = judge(call, outcome, record);
    if (failure.reason)
        return failure_record(failure, call->who, call->failures,
                              call->reply.complete || call->reply.abandoned ? usage : NULL);
    PUT(record, "usage", usage);
    return record;
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct model_call *call = context;

    call->listener.on_record(call->listener.context, record_of(call, outcome));
    release(call);
}

/* NULL once the request is under way; else the model_error. */
static json_t *send_request(struct model_call *call, const struct egress_request *request)
{
    struct error err;

    call->egress = egress_start(request, &err);
    if (call->egress)
        return NULL;
    if (err.kind == ERR_FORBIDDEN)
        return blocked_record(call, err.detail);
    return failure_record((struct failure){err.detail}, call->who, call->failures, nothing_used());
}

static json_t *send_chat(struct model_call *call, const json_t *route, const json_t *body)
{
    return send_request(call,
                        &(struct egress_request){route, call->protocol->path(route), body,
                                                 setting_int(SET_MODEL_TIMEOUT) * SECOND, on_data,
                                                 on_done, call, call->listener.may_send});
}

/* A server that is not Ollama refuses the question (4xx or 501), and so has no such models. */
static void on_looked_up(void *context, const struct egress_outcome *outcome)
{
    struct model_call *call = context;
    bool is_ollama = call->protocol == &ollama_protocol;
    json_t *failed = NULL;

    if (outcome->failure || outcome->status == 500 || outcome->status > 501 ||
        (is_ollama && outcome->status != 200))
        failed = refusal_record(call, outcome, nothing_used());
    else if (!text_blank(json_str(json_read(outcome->body), "remote_host")))
        failed = blocked_record(
            call, "privacy mode blocked the call, since Ollama runs this model in its cloud");
    else
        failed = send_chat(call, json_read(call->route), json_read(call->body));
    if (failed) {
        call->listener.on_record(call->listener.context, failed);
        release(call);
    }
}

/* A local Ollama forwards some models to its cloud, under any name, and that can change at any
 * time. So a private call first asks it, by whichever protocol the model is then reached. */
static json_t *look_up_first(struct model_call *call, const json_t *route, const json_t *body)
{
    const char *url = text_or(json_str(route, "base_url"), "");
    json_t *root = json_merge(json_object(), route);

    if (text_ends(url, "/v1"))
        PUT(root, "base_url", text_copy(url, strlen(url) - strlen("/v1")));
    call->route = xstrdup(json_text(route));
    call->body = xstrdup(json_text(body));
    return send_request(call,
                        &(struct egress_request){
                            root, "/api/show", OBJECT(KV("model", json_get(route, "model"))),
                            setting_int(SET_MODEL_TIMEOUT) * SECOND, NULL, on_looked_up, call});
}

struct model_call *model_call_start(const struct ask *ask, const json_t *route,
                                    struct model_listener listener, json_t **failed)
{
    /* The keeper's next answer will say what became of the provider. */
    if (!route) {
        *failed = failure_record((struct failure){"its provider has changed", true, .wait_ms = 1},
                                 "The model call", ask->failures, nothing_used());
        return NULL;
    }
    struct model_call *call = xalloc(sizeof *call);
    *call = (struct model_call){protocol_of(route), listener, .failures = ask->failures,
                                .input_bound = ask->input_bound, .max_output = ask->max_output};
    call->constrained = constrained_applies(ask, route);
    call->who = xstrdup(strf("%s at %s", json_str(route, "model"), json_str(route, "provider")));
    call->host = xstrdup(address_host(json_str(route, "base_url")));
    lines_init(&call->lines, call->protocol->events, on_piece, call);
    reply_init(&call->reply);

    const json_t *body = call->protocol->build(ask, route);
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

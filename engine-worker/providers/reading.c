#include "engine-worker/providers/reading.h"

#include <stdlib.h>
#include <string.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/dialogue.h"
#include "engine-worker/providers/failure.h"
#include "engine-worker/providers/quirks.h"
#include "engine-worker/providers/remedy.h"
#include "engine-worker/providers/written.h"
#include "lib/address.h"
#include "lib/text.h"

#define CHECK_PROVIDER " If this goes on, check the provider or give the agent another slot."
#define TRY_ANOTHER " If this goes on, use another model."

static json_t *nothing_used(void)
{
    return OBJECT(KV("input", 0), KV("output", 0));
}

static void show(const struct reading *reading, const char *text)
{
    if (*text)
        reading->on_text(reading->context, text);
}

static void on_piece(void *context, const char *bytes, size_t len)
{
    struct reading *reading = context;
    struct reply *reply = &reading->reply;
    size_t had = reply->text.len;

    if (reply->failure.len > 0)
        return;
    protocol_decode(reading->protocol, reply, buf_text(&reading->lines.event), bytes, len);

    /* A server that sends the thinking apart has taken it out of the text. */
    if (reply->reasoning.len > 0)
        reading->prose.starts_thinking = false;
    if (reply->text.len > had && !reading->constrained)
        show(reading, prose_news(&reading->prose, reply->text.data));
}

static bool any_is_renamed(const json_t *tools)
{
    EACH (tool, tools)
        if (!text_is(dialogue_tool_name(json_str(tool, "name")), json_str(tool, "name")))
            return true;
    return false;
}

void reading_init(struct reading *reading, const struct ask *ask, const json_t *route,
                  const json_t *body, reading_text_fn *on_text, void *context)
{
    *reading = (struct reading){
        .protocol = protocol_of(route),
        .prose = {quirk_on(route, "starts_thinking"), json_array_size(ask->tools) > 0},
        .on_text = on_text,
        .context = context,
        .constrained = constrained_applies(ask, route),
        .has_renamed = any_is_renamed(ask->tools),
        .failures = ask->failures,
        .input_bound = ask->input_bound,
        .max_output = ask->max_output,
        .who = xstrdup(strf("%s at %s", json_str(route, "model"), json_str(route, "provider"))),
        .host = xstrdup(address_host(json_str(route, "base_url"))),
        .tools = xstrdup(json_text(ask->tools)),
        .sent = xstrdup(json_text(remedy_note(ask, route, body))),
        .results = xstrdup(written_in_results(ask)),
    };
    lines_init(&reading->lines, reading->protocol->events, on_piece, reading);
    reply_init(&reading->reply);
}

void reading_free(struct reading *reading)
{
    lines_free(&reading->lines);
    reply_free(&reading->reply);
    free(reading->who);
    free(reading->host);
    free(reading->tools);
    free(reading->sent);
    free(reading->results);
}

bool reading_feed(struct reading *reading, const char *bytes, size_t len)
{
    if (!lines_feed(&reading->lines, bytes, len))
        reply_fail(&reading->reply, "a line of its reply is too long." CHECK_PROVIDER);
    return reading->reply.failure.len == 0;
}

/* Why nothing in a 2xx reply may be acted on, if that is so. */
static struct failure judge_stream(const struct reading *reading,
                                   const struct egress_outcome *outcome)
{
    const struct reply *reply = &reading->reply;
    const char *failure = egress_redact(outcome->request, buf_text(&reply->failure));
    const char *stop = egress_redact(outcome->request, buf_text(&reply->stop_reason));

    if (reply->abandoned)
        return failure_in_stream(outcome, failure, json_read(reading->sent));
    if (*failure)
        return (struct failure){failure, true};
    if (!reply->complete)
        return (struct failure){
            strf("%s." CHECK_PROVIDER,
                 text_or(outcome->failure, "its reply broke off before the end")),
            true};
    if (reply->stop == STOP_FAULT)
        return (struct failure){strf("it stopped with the reason \"%s\"." TRY_ANOTHER, stop), true};
    if (reply->stop == STOP_REFUSED)
        return (struct failure){strf("it refused, or its content filter stopped the reply (%s). "
                                     "Reword the task, or use another model.",
                                     stop)};
    if (reply->stop == STOP_WINDOW_FULL && (reply->calls || text_blank(reply->text.data)))
        return (struct failure){"its context window filled up before it could answer.",
                                .remedy = OBJECT(KV("overflow", json_true()))};
    return (struct failure){0};
}

static bool has_calls(const json_t *record)
{
    return json_array_size(json_get(record, "calls")) > 0;
}

/* A tool may have been declared under another name. */
static void restore_names(const json_t *calls, const json_t *tools)
{
    EACH (tool, tools) {
        const char *declared = dialogue_tool_name(json_str(tool, "name"));
        EACH (call, calls)
            if (text_is(json_str(call, "name"), declared))
                PUT(call, "name", json_get(tool, "name"));
    }
}

/* Finds the answer and the calls in the record's text. False if it is garbled. */
static bool interpret(const struct reading *reading, json_t *record)
{
    prose_split(&reading->prose, record);

    const char *text = json_str(record, "text");
    if (reading->constrained) {
        (void)json_object_del(record, "raw"); /* its turns go back as plain text */
        if (!constrained_read(record))
            return false;
    }
    /* An answer that came out of the constrained form is only an answer, whatever it holds. */
    bool may_hold_calls = reading->prose.has_tools && !has_calls(record) &&
                          !json_bool(record, "cut_off") &&
                          text_is(json_str(record, "text"), text) && strpbrk(text, "{<");
    const json_t *tools = may_hold_calls || (reading->has_renamed && has_calls(record))
                              ? json_read_own(reading->tools)
                              : NULL;

    if (may_hold_calls && !written_recover(record, tools, reading->results))
        return false;
    restore_names(json_get(record, "calls"), tools);
    return true;
}

static struct failure judge_answer(const struct reading *reading, json_t *record)
{
    bool readable = interpret(reading, record);

    if (readable && (has_calls(record) || *json_str(record, "text")))
        return (struct failure){0};
    if (json_bool(record, "cut_off"))
        return (struct failure){"it reached the output limit with no answer. Raise the agent's "
                                "max_tokens or its budget.",
                                reading->constrained};
    return (struct failure){readable ? "its reply was empty." TRY_ANOTHER
                                     : "its reply was not in the form asked." TRY_ANOTHER,
                            true};
}

static json_t *streamed_record(struct reading *reading, const struct egress_outcome *outcome)
{
    const struct reply *reply = &reading->reply;

    if (!outcome->failure)
        lines_finish(&reading->lines);
    reply_weigh(&reading->reply);

    json_t *record = reply_record(reply, reading->protocol->wire);
    json_t *usage = reply_usage(reply, reading->input_bound, reading->max_output);
    struct failure failure = judge_stream(reading, outcome);

    if (!failure.reason)
        failure = judge_answer(reading, record);
    if (failure.reason) {
        json_t *failed = failure_record(failure, reading->who, reading->failures,
                                        reply->complete || reply->abandoned ? usage : NULL);
        if (json_bool(record, "cut_off"))
            PUT(failed, "cut_off", json_true());
        return failed;
    }

    bool recovered = has_calls(record) && !reply->calls;
    if (!reading->constrained && !(recovered && reading->prose.shown))
        show(reading,
             prose_rest(&reading->prose, buf_text(&reply->text), json_str(record, "text")));
    PUT(record, "usage", usage);
    return record;
}

json_t *reading_unsent(const struct reading *reading, const char *reason, bool blocked)
{
    json_t *record = failure_record((struct failure){reason}, reading->who,
                                    blocked ? 0 : reading->failures, nothing_used());

    if (blocked)
        PUT(record, "host", reading->host);
    return record;
}

/* For a request that got no 2xx. `usage` is what to charge if it may have been served anyway. */
static json_t *refused_record(const struct reading *reading, const struct egress_outcome *outcome,
                              const json_t *usage)
{
    bool gateway_gave_up = outcome->status == 504 || outcome->status == 524;
    const char *why = strf("%s. Check the provider's address, and that it is running.",
                           text_or(outcome->failure, "no reply"));

    if (outcome->blocked)
        return reading_unsent(reading, outcome->failure, true);
    if (outcome->status == 0)
        return failure_record((struct failure){why, true}, reading->who, reading->failures,
                              outcome->sent ? usage : nothing_used());

    json_t *record =
        failure_record(failure_of_status(outcome, json_read(reading->sent)), reading->who,
                       reading->failures, gateway_gave_up ? usage : nothing_used());
    PUT(record, "status", outcome->status);
    return record;
}

json_t *reading_prevented(const struct reading *reading, const struct egress_outcome *other)
{
    return refused_record(reading, other, nothing_used());
}

json_t *reading_record(struct reading *reading, const struct egress_outcome *outcome)
{
    json_t *record = outcome->status / 100 == 2 ? streamed_record(reading, outcome)
                                                : refused_record(reading, outcome, NULL);

    if (outcome->status != 0 && json_get(record, "error"))
        PUT(record, "status", outcome->status);
    if (outcome->sent) {
        PUT(record, "ms", outcome->ms);
        PUT(record, "first_ms", outcome->first_ms);
    }
    return record;
}

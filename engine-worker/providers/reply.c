#include "engine-worker/providers/reply.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "lib/json_bounds.h"
#include "lib/records.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MOST_BYTES (4 * MIB)
#define MOST_CALLS 1024
#define MOST_PARTS 4096
#define MOST_TOKENS 0x1p40 /* whatever a server says, sums must not overflow */
#define MOST_FAILURE_BYTES (4 * KIB)
#define CALL_FRAMING 16

void reply_init(struct reply *reply)
{
    *reply = (struct reply){BUF(MOST_BYTES), BUF(MOST_BYTES), BUF(MOST_BYTES), BUF(KIB)};
}

void reply_free(struct reply *reply)
{
    while (reply->calls) {
        struct reply_call *call = reply->calls;
        reply->calls = call->next;
        buf_free(&call->id);
        buf_free(&call->name);
        buf_free(&call->arguments);
        buf_free(&call->extra);
        free(call);
    }
    while (reply->parts) {
        struct reply_part *part = reply->parts;
        reply->parts = part->next;
        buf_free(&part->head);
        buf_free(&part->text);
        buf_free(&part->signature);
        free(part);
    }
    buf_free(&reply->stop_reason);
    buf_free(&reply->text);
    buf_free(&reply->reasoning);
    buf_free(&reply->failure);
}

void reply_fail(struct reply *reply, const char *reason)
{
    if (reply->failure.len == 0)
        buf_puts(&reply->failure, text_clip(text_or(reason, "it failed"), MOST_FAILURE_BYTES));
}

void reply_abandon(struct reply *reply, const json_t *error)
{
    if (reply->failure.len > 0)
        return;
    reply->abandoned = true;
    buf_puts(&reply->failure, text_clip(json_text(error), MIB));
}

void reply_stop(struct reply *reply, enum reply_stop stop, const char *reason)
{
    /* A later chunk that ends in the usual way does not undo an earlier one's trouble. */
    if (reply->stop != STOP_DONE)
        return;
    reply->stop = stop;
    buf_clear(&reply->stop_reason);
    buf_puts(&reply->stop_reason, text_clip(text_or(reason, ""), KIB / 2));
}

static void add(struct reply *reply, size_t *total, struct buf *to, const json_t *string)
{
    if (!json_is_string(string))
        return;
    *total += json_string_length(string);
    if (*total > MOST_BYTES)
        reply_fail(reply, "its reply is larger than 4 MiB. Lower the agent's max_tokens.");
    else
        buf_puts(to, json_string_value(string));
}

void reply_add(struct reply *reply, struct buf *to, const json_t *string)
{
    add(reply, &reply->bytes, to, string);
}

void reply_keep(struct reply *reply, struct buf *to, const json_t *string)
{
    add(reply, &reply->kept_bytes, to, string);
}

void reply_add_arguments(struct reply *reply, struct reply_call *call, const json_t *arguments)
{
    reply_add(reply, &call->arguments,
              !arguments || json_is_string(arguments) ? arguments : JSON(json_text(arguments)));
}

struct reply_call *reply_add_call(struct reply *reply, int64_t index)
{
    if (reply->call_count == MOST_CALLS) {
        reply_fail(reply, strf("its reply has more than %d tool calls", MOST_CALLS));
        return NULL;
    }
    struct reply_call *call = xalloc(sizeof *call);
    *call = (struct reply_call){index, BUF(MOST_BYTES), BUF(MOST_BYTES), BUF(MOST_BYTES),
                                BUF(MOST_BYTES)};
    DL_APPEND(reply->calls, call);
    reply->call_count++;
    return call;
}

struct reply_part *reply_add_part(struct reply *reply, int64_t index, const json_t *head,
                                  const char *text_key)
{
    if (reply->part_count == MOST_PARTS) {
        reply_fail(reply, strf("its reply has more than %d parts", MOST_PARTS));
        return NULL;
    }
    struct reply_part *part = xalloc(sizeof *part);
    *part = (struct reply_part){index, BUF(MOST_BYTES), text_key, BUF(MOST_BYTES), BUF(MOST_BYTES)};
    DL_APPEND(reply->parts, part);
    reply->part_count++;
    if (head)
        reply_keep(reply, &part->head, JSON(json_text(head)));
    return part;
}

struct reply_call *reply_find_call(const struct reply *reply, int64_t index)
{
    struct reply_call *call = reply->calls ? reply->calls->prev : NULL;

    while (call && call->index != index)
        call = call == reply->calls ? NULL : call->prev;
    return call;
}

struct reply_part *reply_find_part(const struct reply *reply, int64_t index)
{
    struct reply_part *part = reply->parts ? reply->parts->prev : NULL;

    while (part && part->index != index)
        part = part == reply->parts ? NULL : part->prev;
    return part;
}

int64_t reply_count(struct reply *reply, const json_t *usage, const char *key)
{
    const json_t *given = json_get(usage, key);
    double count = json_number_value(given);

    if (!given || (json_is_number(given) && count >= 0 && count <= MOST_TOKENS))
        return (int64_t)count;
    reply->miscounted = true;
    return 0;
}

static void put_some(json_t *usage, const char *key, int64_t count)
{
    if (count > 0)
        PUT(usage, key, count);
}

json_t *reply_usage(const struct reply *reply, int64_t input_bound, int64_t max_output)
{
    struct tokens tokens = reply->miscounted ? (struct tokens){0} : reply->tokens;
    bool estimated = !reply->has_usage || reply->miscounted;

    if (estimated) {
        int64_t written = (int64_t)(reply->bytes + CALL_FRAMING * reply->call_count);
        tokens.input = tokens.input ? tokens.input : input_bound;
        tokens.output = max64(tokens.output, min64(max_output, written));
    }
    json_t *usage = OBJECT(KV("input", tokens.input), KV("output", tokens.output));
    int64_t cached = min64(tokens.cached, tokens.input);

    put_some(usage, "cached", cached);
    put_some(usage, "cache_write", min64(tokens.cache_write, tokens.input - cached));
    put_some(usage, "reasoning", min64(tokens.reasoning, tokens.output));
    if (estimated)
        PUT(usage, "estimated", json_true());
    return usage;
}

const char *reply_new_call_id(void)
{
    return strf("c%s", secret_random_hex(4)); /* Mistral takes exactly nine letters and digits */
}

static json_t *calls_of(const struct reply *reply)
{
    json_t *calls = json_array();
    json_t *ids = json_object();
    const struct reply_call *call;

    DL_FOREACH (reply->calls, call) {
        const char *id = buf_text(&call->id);
        if (!*id || json_get(ids, id))
            id = reply_new_call_id();
        PUT(ids, id, json_true());

        json_t *item =
            OBJECT(KV("id", id), KV("name", buf_text(&call->name)),
                   KV("arguments", text_blank(call->arguments.data) ? "{}" : call->arguments.data));
        if (call->extra.len > 0)
            PUT(item, "extra", json_read(call->extra.data));
        PUSH(calls, item);
    }
    return calls;
}

static void extend(json_t *head, const char *key, const struct buf *more)
{
    if (more->len > 0)
        PUT(head, key, strf("%s%s", text_or(json_str(head, key), ""), more->data));
}

static json_t *parts_of(const struct reply *reply)
{
    json_t *parts = json_array();
    const struct reply_part *part;

    DL_FOREACH (reply->parts, part) {
        json_t *head = json_read(part->head.data);

        if (!json_is_object(head)) {
            PUSH(parts, "call");
            continue;
        }
        extend(head, part->text_key, &part->text);
        extend(head, "signature", &part->signature);

        /* Providers send blank text, but refuse to have it back. */
        if (!text_is(part->text_key, "text") || !text_blank(json_str(head, "text")))
            PUSH(parts, head);
    }
    return parts;
}

void reply_weigh(struct reply *reply)
{
    const struct reply_call *call;
    const struct reply_part *part;
    struct json_tally tally = {0};
    struct error err;
    bool fits = true;

    DL_FOREACH (reply->calls, call)
        fits = fits && json_tally_add(&tally, call->arguments.data, call->arguments.len, &err) &&
               json_tally_add(&tally, call->extra.data, call->extra.len, &err);
    DL_FOREACH (reply->parts, part)
        fits = fits && json_tally_add(&tally, part->head.data, part->head.len, &err);
    if (!fits)
        reply_fail(reply, strf("its calls are too large. %s", err.detail));
}

json_t *reply_record(const struct reply *reply, const char *wire)
{
    bool failed = reply->failure.len > 0;
    json_t *record = record_new(RECORD_MODEL_REPLY,
                                OBJECT(KV("text", text_trim(buf_text(&reply->text))),
                                       KV("calls", failed ? json_array() : calls_of(reply))));

    if (reply->reasoning.len > 0)
        PUT(record, "reasoning", reply->reasoning.data);
    if (reply->is_signed && reply->calls && !failed)
        PUT(record, "raw", OBJECT(KV(wire, parts_of(reply))));
    if (reply->stop == STOP_OUTPUT_LIMIT || reply->stop == STOP_WINDOW_FULL)
        PUT(record, "cut_off", json_true());
    return record;
}

#include "engine-worker/providers/reply.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "lib/records.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MOST_BYTES (4 * MIB)
#define MOST_CALLS 1024
#define MOST_FAILURE_BYTES (4 * KIB)
#define CALL_FRAMING 16

void reply_init(struct reply *reply)
{
    *reply = (struct reply){BUF(MOST_BYTES), BUF(MOST_BYTES), BUF(MOST_BYTES)};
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
    buf_free(&reply->text);
    buf_free(&reply->reasoning);
    buf_free(&reply->failure);
}

void reply_fail(struct reply *reply, const char *reason)
{
    if (reply->failure.len == 0)
        buf_puts(&reply->failure, text_clip(text_or(reason, "it failed"), MOST_FAILURE_BYTES));
}

void reply_add(struct reply *reply, struct buf *to, const json_t *string)
{
    if (!json_is_string(string))
        return;

    const char *text = text_repair(json_string_value(string), json_string_length(string));
    reply->bytes += strlen(text);
    if (reply->bytes > MOST_BYTES)
        reply_fail(reply, "its reply is larger than 4 MiB");
    else
        buf_puts(to, text);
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

json_t *reply_usage(const struct reply *reply, int64_t input_bound, int64_t max_output)
{
    const int64_t most = (int64_t)1 << 40; /* whatever a server says, sums must not overflow */

    if (reply->has_usage)
        return OBJECT(KV("input", max64(0, min64(reply->input_tokens, most))),
                      KV("output", max64(0, min64(reply->output_tokens, most))));
    return OBJECT(
        KV("input", input_bound),
        KV("output", min64(max_output, (int64_t)(reply->bytes + CALL_FRAMING * reply->call_count))),
        KV("estimated", json_true()));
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

json_t *reply_record(const struct reply *reply)
{
    const char *text = text_trim(buf_text(&reply->text));
    const char *reasoning = buf_text(&reply->reasoning);

    /* Some local servers leave the model's thinking in its answer. */
    if (text_starts(text, "<think>")) {
        const char *start = text + strlen("<think>");
        const char *end = strstr(start, "</think>");
        reasoning = end ? text_copy(start, (size_t)(end - start)) : start;
        text = end ? text_trim(end + strlen("</think>")) : "";
    }
    json_t *record =
        record_new(RECORD_MODEL_REPLY, OBJECT(KV("text", text), KV("calls", calls_of(reply))));
    if (*reasoning)
        PUT(record, "reasoning", reasoning);
    if (reply->cut_off)
        PUT(record, "cut_off", json_true());
    return record;
}

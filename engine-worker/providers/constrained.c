#include "engine-worker/providers/constrained.h"

#include <string.h>

#include "engine-worker/providers/dialogue.h"
#include "engine-worker/providers/loose.h"
#include "engine-worker/providers/quirks.h"
#include "engine-worker/providers/reply.h"
#include "lib/text.h"

#define MOST_BYTES (64 * MIB)
#define MOST_CALLS_AT_ONCE 8
#define STUCK_TURNS 3
#define ANSWER_HINT "<your reply, in plain words>"
#define ANSWER_FORM "{\"answer\": \"" ANSWER_HINT "\"}"

bool constrained_applies(const struct ask *ask, const json_t *route)
{
    return !json_bool(route, "native_tools") && json_array_size(ask->tools) > 0;
}

/* An object with exactly these members. */
static json_t *exactly(json_t *properties)
{
    return OBJECT(KV("type", "object"), KV("properties", properties),
                  KV("required", json_keys(properties)), KV("additionalProperties", json_false()));
}

static bool failed_alike(const struct ask_turn *one, const struct ask_turn *other)
{
    if (one->call_count == 0 || one->call_count != other->call_count || one->instruction)
        return false;
    for (size_t i = 0; i < one->call_count; i++)
        if (!one->calls[i].failed || !text_is(one->calls[i].name, other->calls[i].name) ||
            !text_is(one->calls[i].arguments, other->calls[i].arguments))
            return false;
    return true;
}

/* At temperature 0 a small model repeats a failed call until its turns run out. Denied only that
 * tool, it gives the same words to another. */
static bool is_stuck(const struct ask *ask)
{
    if (ask->turn_count < STUCK_TURNS)
        return false;
    for (size_t i = ask->turn_count - STUCK_TURNS; i < ask->turn_count; i++)
        if (!failed_alike(&ask->turns[i], &ask->turns[ask->turn_count - 1]))
            return false;
    return true;
}

json_t *constrained_schema(const struct ask *ask, const json_t *route)
{
    if (!constrained_applies(ask, route) || quirk_on(route, "no_schema"))
        return NULL;

    json_t *answer = exactly(OBJECT(KV("answer", OBJECT(KV("type", "string")))));
    json_t *calls = json_array();

    if (is_stuck(ask))
        return answer;
    EACH (tool, ask->tools) {
        json_t *arguments = json_copy(json_get(tool, "parameters"));
        PUT(arguments, "additionalProperties", json_false());
        PUSH(calls, exactly(OBJECT(KV("name", OBJECT(KV("const", json_get(tool, "name")))),
                                   KV("arguments", arguments))));
    }
    json_t *several = OBJECT(KV("type", "array"), KV("items", OBJECT(KV("anyOf", calls))),
                             KV("minItems", 1), KV("maxItems", MOST_CALLS_AT_ONCE));
    json_t *forms = json_copy(calls);
    PUSH(forms, exactly(OBJECT(KV("tool_calls", several))));
    PUSH(forms, answer);
    return OBJECT(KV("anyOf", forms));
}

/* With spaces after colons and commas, as models saw JSON in training. */
static const char *spaced(const json_t *value)
{
    return must(json_dumps(value, JSON_REAL_PRECISION(15)));
}

/* Small models follow a literal example far better than a signature. */
static void describe(struct buf *text, const json_t *tool)
{
    const json_t *schema = json_get(tool, "parameters");
    json_t *example = json_object();
    json_t *optional = json_array();
    const char *name;
    json_t *param;

    json_object_foreach (json_get(schema, "properties"), name, param) {
        if (json_holds(json_get(schema, "required"), name))
            PUT(example, name, strf("<%s>", text_or(json_str(param, "description"), name)));
        else
            PUSH(optional, name);
    }
    buf_printf(text, "\n\n%s", json_str(tool, "description"));
    if (json_array_size(optional) > 0)
        buf_printf(text, " Optional: %s.", json_join(optional, ", "));
    buf_printf(text, "\n%s",
               spaced(OBJECT(KV("name", json_get(tool, "name")), KV("arguments", example))));
}

const char *constrained_system(const struct ask *ask)
{
    struct buf text = BUF(MOST_BYTES);

    buf_printf(&text, "%s\n\nReply with one JSON object, in one of these forms.", ask->system);
    EACH (tool, ask->tools)
        describe(&text, tool);
    buf_puts(&text, "\n\nUse several tools at once.\n{\"tool_calls\": [<call>, <call>]}\n\n"
                    "Reply to the user, when the task is done or needs no tool.\n" ANSWER_FORM);
    return buf_finish(&text);
}

const char *constrained_answer(const char *answer)
{
    return spaced(OBJECT(KV("answer", answer)));
}

const char *constrained_calls(const struct ask_turn *turn)
{
    json_t *calls = json_array();

    for (const struct ask_call *call = turn->calls; call < turn->calls + turn->call_count; call++)
        PUSH(calls, OBJECT(KV("name", call->name), KV("arguments", dialogue_arguments(call))));
    return spaced(turn->call_count == 1 ? json_array_get(calls, 0)
                                        : OBJECT(KV("tool_calls", calls)));
}

const char *constrained_results(const struct ask_turn *turn)
{
    struct buf results = BUF(MOST_BYTES);

    for (const struct ask_call *call = turn->calls; call < turn->calls + turn->call_count; call++)
        buf_printf(&results, "Result of %s:\n%s\n\n", call->name, call->result);

    /* Without this reminder small models make the same call again and again. */
    buf_puts(&results,
             "If that completes the task, reply with an \"answer\" that says what was done.");
    return buf_finish(&results);
}

/* With no schema to hold it, a model may put its answer in a code block. */
static const char *unfenced(const char *text)
{
    const char *start =
        text_starts(text, "```") && text_ends(text, "```") ? strchr(text, '{') : NULL;
    const char *inner = start ? text_copy(start, strlen(start) - strlen("```")) : NULL;
    const json_t *value = json_read(inner);

    return json_object_size(value) == 1 && json_str(value, "answer") ? inner : text;
}

bool constrained_read(json_t *record)
{
    const char *text = unfenced(json_str(record, "text"));
    if (!text_starts(text, "{"))
        return true;

    json_t *written = loose_read(text);
    json_t *listed = json_get(written, "tool_calls");
    json_t *calls = json_array();

    if (json_get(written, "name")) {
        listed = json_array();
        PUSH(listed, written);
    }
    EACH (call, listed)
        PUSH(calls, OBJECT(KV("id", reply_new_call_id()), KV("name", json_str(call, "name")),
                           KV("arguments", json_get(call, "arguments")
                                               ? json_text(json_get(call, "arguments"))
                                               : "{}")));
    const char *answer = json_str(written, "answer");
    if (json_array_size(calls) == 0 && (!answer || strcasestr(answer, ANSWER_HINT)))
        return false;
    PUT(record, "text", text_trim(text_or(answer, "")));
    PUT(record, "calls", calls);
    return true;
}

/* Only a retry samples, since the same reply would fail the same way. */
double constrained_temperature(const struct ask *ask)
{
    return ask->failures > 0 ? 0.3 : 0.0;
}

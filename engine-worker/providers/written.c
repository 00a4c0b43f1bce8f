#include "engine-worker/providers/written.h"

#include <string.h>

#include "engine-worker/providers/dialogue.h"
#include "engine-worker/providers/reply.h"
#include "lib/json_bounds.h"
#include "lib/text.h"

#define SPACE " \t\r\n"
#define FENCE "```"
#define CALL_TAG "<tool_call>"
#define FUNCTION_TAG "<function="
#define PARAMETER_TAG "<parameter="
#define MOST_CALLS 64
#define MOST_RESULT_BYTES (64 * MIB)

struct parser {
    const char *at;
    const json_t *tools;
    const char *results;
    json_t *calls;
    bool tagged;
    bool disowned; /* it is well formed, but is not a call that this model may be making */
    struct json_tally tally;
};

static bool take(struct parser *parser, const char *mark)
{
    parser->at += strspn(parser->at, SPACE);
    if (!text_starts(parser->at, mark))
        return false;
    parser->at += strlen(mark);
    return true;
}

/* The text up to a mark, which is passed; or NULL. */
static char *take_until(struct parser *parser, const char *mark)
{
    const char *start = parser->at;
    const char *end = strstr(start, mark);

    if (!end)
        return NULL;
    parser->at = end + strlen(mark);
    return text_copy(start, (size_t)(end - start));
}

/* All that one answer has parsed is held at once. */
static bool has_room_for(struct parser *parser, const char *json)
{
    struct error ignored;

    return json_tally_add(&parser->tally, json, strlen(json), &ignored);
}

static json_t *take_json(struct parser *parser)
{
    json_error_t progress;
    json_t *value = has_room_for(parser, parser->at)
                        ? json_loads(parser->at, JSON_DISABLE_EOF_CHECK, &progress)
                        : NULL;

    if (value)
        parser->at += progress.position;
    return value;
}

static const json_t *offered(const struct parser *parser, const char *name)
{
    EACH (tool, parser->tools)
        if (text_is(name, json_str(tool, "name")) ||
            text_is(name, dialogue_tool_name(json_str(tool, "name"))))
            return tool;
    return NULL;
}

static void add_call(struct parser *parser, const char *name, const json_t *arguments)
{
    const char *text = json_is_string(arguments) ? json_string_value(arguments)
                       : arguments               ? json_text(arguments)
                                                 : "{}";

    if (!offered(parser, name) || json_array_size(parser->calls) == MOST_CALLS)
        parser->disowned = true;
    else
        PUSH(parser->calls,
             OBJECT(KV("id", reply_new_call_id()), KV("name", name), KV("arguments", text)));
}

/* With a description it is a tool's declaration, not a call. */
static void add_json(struct parser *parser, const json_t *value)
{
    const json_t *inner = json_get(value, json_get(value, "function") ? "function" : "tool_calls");
    const json_t *arguments =
        json_get(value, json_get(value, "arguments") ? "arguments" : "parameters");

    if (json_array_size(value) > 0)
        EACH (item, value)
            add_json(parser, item);
    else if (inner)
        add_json(parser, inner);
    else if ((arguments || parser->tagged) && !json_get(value, "description"))
        add_call(parser, json_str(value, "name"), arguments);
    else
        parser->disowned = true;
}

/* Every value is written as text, on lines of its own. The schema says which are not strings. */
static json_t *parameter_value(struct parser *parser, char *text, const json_t *schema)
{
    size_t len = strlen(text);
    bool is_text = !schema || text_is(json_str(schema, "type"), "string");
    json_t *value = is_text || !has_room_for(parser, text) ? NULL : json_read(text);

    if (len > 0 && text[len - 1] == '\n')
        text[len - 1] = '\0';
    return value ? value : JSON(text + (*text == '\n'));
}

static bool take_function(struct parser *parser)
{
    const char *name = take_until(parser, ">");
    const json_t *schemas = json_get(json_get(offered(parser, name), "parameters"), "properties");
    json_t *arguments = name && *parser->at == '{' ? take_json(parser) : json_object();

    parser->disowned = name && !offered(parser, name);
    if (parser->disowned)
        return true;
    while (name && arguments && take(parser, PARAMETER_TAG)) {
        const char *key = take_until(parser, ">");
        char *value = key ? take_until(parser, "</parameter>") : NULL;
        if (!value)
            return false;
        PUT(arguments, key, parameter_value(parser, value, json_get(schemas, key)));
    }
    if (!name || !arguments || !take(parser, "</function>"))
        return false;
    add_call(parser, name, arguments);
    return true;
}

/* Reads to the end of the answer. False if a call is garbled. */
static bool take_calls(struct parser *parser)
{
    while (!parser->disowned && *(parser->at += strspn(parser->at, SPACE ";"))) {
        const char *start = parser->at;

        if (take(parser, CALL_TAG) || take(parser, "[TOOL_CALLS]") ||
            take(parser, "<|python_tag|>")) {
            parser->tagged = true;
            continue;
        }
        if (take(parser, "</tool_call>") || take(parser, FENCE "json") || take(parser, FENCE))
            continue;
        if (take(parser, FUNCTION_TAG)) {
            parser->tagged = true;
            if (!take_function(parser))
                return false;
        } else if (strchr("{[", *start)) {
            const json_t *value = take_json(parser);
            if (!value && parser->tagged)
                return false;
            add_json(parser, value);
        } else {
            parser->disowned = true;
        }
        if (!parser->disowned &&
            strstr(parser->results, text_copy(start, (size_t)(parser->at - start))))
            parser->disowned = true;
    }
    return true;
}

bool written_in_fence(const char *text, const char *at)
{
    bool inside = false;

    for (const char *fence = text; (fence = memmem(fence, (size_t)(at - fence), FENCE, 3));
         fence += 3)
        inside = !inside;
    return inside;
}

/* The first tag, if it stands where a model would begin a call. */
static const char *first_tag(const char *text)
{
    const char *tag = text;

    while ((tag = strchr(tag, '<')) && written_opens_tag(tag) != MAYBE_SO)
        tag++;
    if (!tag || written_in_fence(text, tag))
        return NULL;

    const char *before = tag;
    while (before > text && before[-1] == ' ')
        before--;
    return before == text || strchr("\n.!", before[-1]) ? tag : NULL;
}

bool written_recover(json_t *record, const json_t *tools, const char *results)
{
    const char *text = json_str(record, "text");
    const char *start = written_opens_answer(text) == MAYBE_SO ? text : first_tag(text);
    struct parser parser = {start, tools, results, json_array()};

    if (!start)
        return true;
    if (!take_calls(&parser))
        return false;
    if (!parser.disowned && json_array_size(parser.calls) > 0) {
        PUT(record, "calls", parser.calls);
        PUT(record, "text", text_trim(text_copy(text, (size_t)(start - text))));
    }
    return true;
}

const char *written_in_results(const struct ask *ask)
{
    struct buf results = BUF(MOST_RESULT_BYTES);

    for (const struct ask_turn *turn = ask->turns; turn < ask->turns + ask->turn_count; turn++)
        for (size_t i = 0; i < turn->call_count; i++)
            if (strstr(turn->calls[i].result, "\"name\"") ||
                strstr(turn->calls[i].result, FUNCTION_TAG))
                buf_puts(&results, turn->calls[i].result);
    return buf_finish(&results);
}

enum maybe written_mark(const char *at, const char *mark)
{
    size_t len = strnlen(at, strlen(mark));

    return strncmp(at, mark, len) != 0 ? MAYBE_NOT : mark[len] ? MAYBE_LATER : MAYBE_SO;
}

static enum maybe either(enum maybe one, enum maybe other)
{
    return one > other ? one : other;
}

enum maybe written_opens_tag(const char *at)
{
    return either(written_mark(at, CALL_TAG), written_mark(at, FUNCTION_TAG));
}

enum maybe written_opens_answer(const char *text)
{
    if (written_mark(text, FENCE "json") == MAYBE_LATER)
        return MAYBE_LATER;
    if (text_starts(text, FENCE))
        text += strlen(text_starts(text, FENCE "json") ? FENCE "json" : FENCE);
    text += strspn(text, SPACE);

    const char *item = *text == '[' ? text + 1 + strspn(text + 1, SPACE) : text;
    return either(either(written_mark(item, "{"), written_mark(text, "[TOOL_CALLS]")),
                  written_mark(text, "<|python_tag|>"));
}

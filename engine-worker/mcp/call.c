#include "engine-worker/mcp/call.h"

#include <string.h>

#include "engine-worker/mcp/catalog.h"
#include "engine-worker/mcp/hidden.h"
#include "engine-worker/mcp/link.h"
#include "lib/image.h"
#include "lib/text.h"
#include "lib/tools.h"

#define REPLACEMENT "\xEF\xBF\xBD"

/* As for code's output. Each later turn pays for it again, so one result could spend a budget. */
#define MOST_RESULT_BYTES (128 * KIB)

/* A call's record holds one picture, which goes into `more`. */
static const char *take_binary(const json_t *part, const char *member, json_t *more)
{
    const char *type = text_clip(text_or(json_str(part, "mimeType"), "binary data"), 100);
    const char *data = text_or(json_str(part, member), "");
    struct error err;

    if (!text_starts(type, "image/"))
        return strf("[Left out: about %zu bytes of %s.]", strlen(data) / 4 * 3, type);
    if (json_get(more, "image"))
        return "[Left out: another image. Only the first is shown.]";

    const json_t *image = image_from_base64(data, &err);
    if (!image)
        return strf("[Left out: an image that cannot be shown. %s]", err.detail);
    PUT(more, "image", image);
    return "[An image is attached.]";
}

static const char *text_of(const json_t *part, json_t *more)
{
    const char *type = text_or(json_str(part, "type"), "unknown");
    const json_t *resource = json_get(part, "resource");

    if (text_is(type, "text"))
        return text_or(json_str(part, "text"), "");
    if (text_is(type, "resource_link"))
        return text_trim(
            strf("[Link: %s] %s", text_or(json_str(part, "uri"), ""),
                 text_or(json_str(part, "description"), text_or(json_str(part, "name"), ""))));
    if (resource)
        return strf("[Resource: %s]\n%s", text_or(json_str(resource, "uri"), ""),
                    json_str(resource, "text") ? json_str(resource, "text")
                                               : take_binary(resource, "blob", more));
    return json_get(part, "data") ? take_binary(part, "data", more)
                                  : strf("[Left out: content of type %s.]", text_clip(type, 100));
}

/* Servers are meant to repeat their structured content as text, and most do. */
static bool is_repeated(const json_t *structured, const json_t *content)
{
    const json_t *only = json_object_size(structured) == 1
                             ? json_array_get(json_values((json_t *)structured), 0)
                             : structured;

    EACH (part, content) {
        const json_t *read = json_read(json_str(part, "text"));

        if (json_equal(only, json_get(part, "text")) || json_equal(only, read) ||
            json_equal(structured, read))
            return true;
    }
    return json_equal(only, content);
}

static void take_result(struct act *act, const json_t *result, json_t *more)
{
    const json_t *content = json_get(result, "content");
    const json_t *structured = json_get(result, "structuredContent");
    json_t *texts = json_array();

    if (text_is(json_str(result, "resultType"), "input_required")) {
        act_fail(act, "The MCP server asked for more input, which this engine cannot give.");
        return;
    }
    EACH (part, content)
        PUSH(texts, text_of(part, more));
    if (structured && !is_repeated(structured, content))
        PUSH(texts, json_text(structured));

    const char *text = text_or(json_join(texts, "\n"), "[The tool returned nothing.]");
    if (strlen(text) > MOST_RESULT_BYTES)
        text = strf("%s\n[Cut here: the result was %zu bytes long. Ask for less at a time.]",
                    text_clip(text, MOST_RESULT_BYTES), strlen(text));
    if (strstr(text, REPLACEMENT))
        text = strf("[" REPLACEMENT " stands for bytes that were not text.]\n%s", text);
    act_end(act, text, json_bool(result, "isError"), more);
}

static void on_answer(void *context, const struct mcp_answer *answer)
{
    struct act *act = context;
    const json_t *warrant = act->order.warrant;
    json_t *more = OBJECT(KV("untrusted", json_true()));

    *(struct mcp_request **)act->state = NULL;
    if (answer->blocked)
        json_merge(more, OBJECT(KV("host", json_get(warrant, "host")), KV("refused", json_true())));
    if (answer->result)
        take_result(act, hidden_in_result(json_get(warrant, "server"), answer->result), more);
    else if (answer->refusal)
        act_end(act, answer->refusal, true, more);
    else
        act_end(act,
                strf("%s %s",
                     answer->sent ? "The call may or may not have run, and was not repeated."
                                  : "The call did not run.",
                     answer->failure),
                true, more);
}

static void begin(struct act *act)
{
    const json_t *definition = json_get(act->order.warrant, "definition");

    *(struct mcp_request **)act->state = mcp_ask(
        &(struct mcp_question){.server = json_get(act->order.warrant, "server"),
                               .cluster = text_or(act->order.cluster, ""),
                               .method = "tools/call",
                               .params = OBJECT(KV("name", json_get(definition, "tool")),
                                                KV("arguments", act->order.arguments)),
                               .mirrored = catalog_mirrored(definition, act->order.arguments),
                               .on_answer = on_answer,
                               .context = act});
}

static void release(struct act *act)
{
    mcp_cancel(*(struct mcp_request **)act->state);
}

const struct performer mcp_performer = {TOOL_MCP, sizeof(struct mcp_request *), begin, release};

#include "engine-worker/providers/dialogue.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/quirks.h"
#include "lib/text.h"

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define MOST_NAME_BYTES 64
#define MOST_ID_BYTES 40 /* OpenAI's limit, the lowest */
#define SHORT_ID_BYTES 9

/* Nine letters and digits that depend only on the text. */
static const char *digest(const char *text)
{
    unsigned char hash[crypto_hash_sha256_BYTES];
    char letters[SHORT_ID_BYTES];

    (void)crypto_hash_sha256(hash, (const unsigned char *)text, strlen(text));
    for (size_t i = 0; i < SHORT_ID_BYTES; i++)
        letters[i] = ALPHANUMERIC[hash[i] % strlen(ALPHANUMERIC)];
    return text_copy(letters, SHORT_ID_BYTES);
}

const char *dialogue_tool_name(const char *name)
{
    const char *given = text_or(name, "unnamed");
    char *portable = text_copy(given, strnlen(given, MOST_NAME_BYTES));

    for (char *c = portable; *c; c++)
        if (!isalpha((unsigned char)*c) && (c == portable || !strchr("0123456789-", *c)))
            *c = '_';
    if (text_blank(name) || text_is(portable, name))
        return portable;
    return strf("%.*s_%s", MOST_NAME_BYTES - SHORT_ID_BYTES - 1, portable, digest(name));
}

static bool id_suits(const char *id, const json_t *route, const struct dialect *dialect)
{
    size_t len = strlen(id);

    if (quirk_on(route, "short_call_ids"))
        return len == SHORT_ID_BYTES && strspn(id, ALPHANUMERIC) == len;
    return len > 0 && len <= MOST_ID_BYTES &&
           strspn(id, dialect->plain_ids ? ALPHANUMERIC "_-" : ALPHANUMERIC "_-.:") == len;
}

/* Some servers number each turn's calls from 0, so an id may have been used before. */
static struct ask_turn portable_turn(struct ask_turn turn, json_t *used, const json_t *route,
                                     const struct dialect *dialect)
{
    struct ask_call *calls = scope_alloc(turn.call_count * sizeof *calls);

    for (size_t i = 0; i < turn.call_count; i++) {
        const char *id = turn.calls[i].id;

        while (!id_suits(id, route, dialect) || json_get(used, id))
            id = digest(strf("%zu %s", json_object_size(used), id));
        PUT(used, id, json_true());
        calls[i] = turn.calls[i];
        calls[i].id = id;
        calls[i].name = dialogue_tool_name(calls[i].name);
    }
    turn.calls = calls;
    return turn;
}

static const char *whole_system(const struct ask *ask, const json_t *route)
{
    const char *system = constrained_applies(ask, route) ? constrained_system(ask) : ask->system;

    return text_blank(system) ? NULL : system;
}

const char *dialogue_system(const struct ask *ask, const json_t *route)
{
    return quirk_on(route, "no_system") ? NULL : whole_system(ask, route);
}

static const char *never_blank(const char *text)
{
    return text_blank(text) ? "(nothing)" : text;
}

/* With no system prompt, its words open the first message. */
static const char *user_text(const char *text, const json_t *messages, const struct ask *ask,
                             const json_t *route)
{
    const char *system = json_array_size(messages) == 0 && quirk_on(route, "no_system")
                             ? whole_system(ask, route)
                             : NULL;

    return system ? strf("%s\n\n%s", system, never_blank(text)) : never_blank(text);
}

static json_t *with_images_of(const struct ask_turn *turn, const char *text,
                              const struct dialect *dialect)
{
    struct image *images = scope_alloc(turn->call_count * sizeof *images);
    size_t count = 0;

    for (size_t i = 0; i < turn->call_count; i++)
        if (turn->calls[i].image)
            images[count++] = *turn->calls[i].image;
    return dialect->user(text, images, count);
}

json_t *dialogue_result_images(const struct ask_turn *turn, const struct dialect *dialect)
{
    for (size_t i = 0; i < turn->call_count; i++)
        if (turn->calls[i].image)
            return with_images_of(turn, "The images from those tool results, in order.", dialect);
    return NULL;
}

/* A chat template may insist that roles alternate, so this joins a user's plain message. */
static void add_instruction(json_t *messages, const char *instruction, const json_t *route,
                            const struct dialect *dialect)
{
    json_t *last = json_array_get(messages, json_array_size(messages) - 1);

    if (text_is(json_str(last, "role"), "user") && json_str(last, "content")) {
        PUT(last, "content", strf("%s\n\n%s", json_str(last, "content"), instruction));
        return;
    }
    if (text_is(json_str(last, "role"), "tool") && quirk_on(route, "no_user_after_tool"))
        PUSH(messages, dialect->answer("I have the results.", route));
    PUSH(messages, dialect->user(instruction, NULL, 0));
}

static json_t *answer_of(const char *text, bool constrained, const json_t *route,
                         const struct dialect *dialect)
{
    return dialect->answer(constrained ? constrained_answer(text) : never_blank(text), route);
}

json_t *dialogue_messages(const struct ask *ask, const json_t *route, const struct dialect *dialect)
{
    bool constrained = constrained_applies(ask, route);
    const char *system = dialect->system_is_message ? dialogue_system(ask, route) : NULL;
    json_t *messages = json_array();
    json_t *used = json_object();

    if (system)
        PUSH(messages, dialogue_message("system", system));
    EACH (exchange, ask->history) {
        PUSH(messages, dialect->user(user_text(json_str(exchange, "message"), messages, ask, route),
                                     NULL, 0));
        PUSH(messages, answer_of(json_str(exchange, "answer"), constrained, route, dialect));
    }
    PUSH(messages,
         dialect->user(user_text(ask->task, messages, ask, route), ask->images, ask->image_count));
    for (const struct ask_turn *turn = ask->turns; turn < ask->turns + ask->turn_count; turn++) {
        if (turn->hand_back) {
            PUSH(messages, answer_of(turn->text, constrained, route, dialect));
            PUSH(messages, dialect->user(turn->hand_back, NULL, 0));
        } else if (constrained) {
            PUSH(messages, dialect->answer(constrained_calls(turn), route));
            PUSH(messages, with_images_of(turn, constrained_results(turn), dialect));
        } else {
            struct ask_turn portable = portable_turn(*turn, used, route, dialect);
            dialect->turn(messages, &portable, route);
        }
        if (turn->instruction)
            add_instruction(messages, turn->instruction, route, dialect);
    }
    return messages;
}

json_t *dialogue_message(const char *role, const char *content)
{
    return OBJECT(KV("role", role), KV("content", content));
}

json_t *dialogue_tools(const struct ask *ask, const json_t *route)
{
    json_t *declared = json_array();

    EACH (tool, constrained_applies(ask, route) ? NULL : ask->tools)
        PUSH(declared, OBJECT(KV("name", dialogue_tool_name(json_str(tool, "name"))),
                              KV("description", json_get(tool, "description")),
                              KV("parameters", json_get(tool, "parameters"))));
    return json_array_size(declared) > 0 ? declared : NULL;
}

json_t *dialogue_arguments(const struct ask_call *call)
{
    json_t *arguments = json_read(call->arguments);
    return json_is_object(arguments) ? arguments : json_object();
}

const char *dialogue_image_url(const struct image *image)
{
    return strf("data:%s;base64,%s", image->media_type, image->data);
}

json_t *dialogue_parts(const struct ask_turn *turn, const char *wire, json_t *text,
                       const json_t *calls)
{
    const json_t *kept = json_get(json_read_own(turn->raw), wire);
    json_t *parts = json_array();
    size_t placed = 0;

    if (!kept && text)
        PUSH(parts, text);
    EACH (part, kept) {
        if (json_is_object(part))
            PUSH(parts, part);
        else if (placed < json_array_size(calls))
            PUSH(parts, json_array_get(calls, placed++));
    }
    while (placed < json_array_size(calls))
        PUSH(parts, json_array_get(calls, placed++));
    return parts;
}

#include "engine-worker/providers/remedy.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <ctype.h>
#include <pcre2.h>
#include <string.h>

#include "engine-worker/providers/constrained.h"
#include "engine-worker/providers/quirks.h"
#include "lib/text.h"

#define AGAIN "The request is sent again, changed to suit."
#define LIMIT_NAMES "max_?(completion_?|output_?|new_)?tokens"
#define REFUSING                                                                                   \
    "unsupported|not (be )?support|n't support|no longer support|unknown|unrecogni[sz]ed|"         \
    "unexpected|not (permitted|allowed|enabled|available)|unavailable|deprecated|extra "           \
    "(input|field)"

/* Smaller limits are taken for a misreading, since they would be remembered for good. */
#define LEAST_LIMIT 16

static void note_parameters(json_t *parameters, const json_t *body)
{
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)body, name, value) {
        if (text_is(name, "generationConfig") || text_is(name, "options"))
            note_parameters(parameters, value);
        else if (!quirks_reserved(name))
            PUSH(parameters, name);
    }
}

json_t *remedy_note(const struct ask *ask, const json_t *route, const json_t *body)
{
    json_t *parameters = json_array();
    bool images = ask->image_count > 0, is_signed = false;

    note_parameters(parameters, body);
    for (const struct ask_turn *turn = ask->turns; turn < ask->turns + ask->turn_count; turn++)
        for (size_t i = 0; i < turn->call_count; i++) {
            images = images || turn->calls[i].image;
            is_signed = is_signed || turn->raw || turn->calls[i].extra;
        }
    return OBJECT(
        KV("quirks", json_get(route, "quirks")), KV("parameters", parameters),
        KV("context_window", json_get(route, "context_window")),
        KV("max_request_tokens", json_get(route, "max_request_tokens")),
        KV("max_output", ask->max_output), KV("images", images), KV("signed", is_signed),
        KV("tools", json_boolean(json_get(body, "tools"))),
        KV("schema",
           json_boolean(constrained_applies(ask, route) && !quirk_on(route, "no_schema"))),
        KV("chat", json_boolean(json_get(body, "messages") && !json_get(body, "options") &&
                                !text_is(json_str(route, "wire"), "anthropic"))));
}

/* What follows the first match, or NULL. Case is ignored. */
static const char *after(const char *text, const char *pattern)
{
    int problem = 0;
    PCRE2_SIZE where = 0;
    pcre2_code *compiled =
        must(pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                           PCRE2_CASELESS | PCRE2_DOTALL, &problem, &where, NULL));
    pcre2_match_data *match = must(pcre2_match_data_create_from_pattern(compiled, NULL));
    bool found = pcre2_match(compiled, (PCRE2_SPTR)text, strlen(text), 0, 0, match, NULL) > 0;
    const char *rest = found ? text + pcre2_get_ovector_pointer(match)[1] : NULL;

    pcre2_match_data_free(match);
    pcre2_code_free(compiled);
    return rest;
}

static bool says(const struct refusal *refusal, const char *pattern)
{
    return after(refusal->message, pattern) != NULL;
}

/* The limit that follows these words, or 0. It may have commas. */
static int64_t limit_after(const struct refusal *refusal, const char *words)
{
    const char *second = after(refusal->message, strf("(%s)[ :`'\"]*[0-9]", words));
    int64_t limit = 0;

    if (!second)
        return 0;
    for (const char *at = second - 1; limit < INT32_MAX; at++) {
        if (isdigit((unsigned char)*at))
            limit = limit * 10 + (*at - '0');
        else if (*at != ',' || strspn(at + 1, "0123456789") != 3)
            break;
    }
    return limit >= LEAST_LIMIT && limit < INT32_MAX ? limit : 0;
}

static struct remedy learn(bool is_new, const char *fact, json_t *value, const char *otherwise)
{
    return is_new ? (struct remedy){OBJECT(KV("learn", OBJECT(KV(fact, value)))), AGAIN}
                  : (struct remedy){NULL, otherwise};
}

static struct remedy learn_quirk(const struct refusal *refusal, const char *name, json_t *value)
{
    json_t *had = json_merge(json_object(), json_get(refusal->sent, "quirks"));
    json_t *patch = OBJECT(KV(name, value));

    return learn(!json_equal(had, json_overlay(json_merge(json_object(), had), patch)), "quirks",
                 patch, "The usual fix did not help: check the agent's model and its parameters.");
}

static bool is_lower(const struct refusal *refusal, int64_t limit, const char *than)
{
    return limit > 0 &&
           (json_int(refusal->sent, than) <= 0 || limit < json_int(refusal->sent, than));
}

/* One request is more than a minute's quota. Its words are much like an overflow's. */
static struct remedy for_minute_quota(const struct refusal *refusal)
{
    if (!strcasestr(refusal->message, "too large") || !says(refusal, "TPM|tokens per min"))
        return (struct remedy){0};

    int64_t limit = limit_after(refusal, "limit");
    return learn(is_lower(refusal, limit, "max_request_tokens"), "max_request_tokens", JSON(limit),
                 "One request is more than the account may use in a minute. Shorten the task, "
                 "raise that limit at the provider, or use another model.");
}

static struct remedy for_overflow(const struct refusal *refusal)
{
    if (!after(refusal->body, "context_length_exceeded|exceed_context_size_error") &&
        !says(refusal, "maximum (context|prompt) length|prompt is too long|reduce the length|"
                       "exceeds? (the )?(available )?context (window|limit|size|length)|"
                       "input token count.*exceeds|than the context length|"
                       "inputs. tokens \\+ .max_new_tokens"))
        return (struct remedy){0};

    /* If the room asked for the reply is to blame, the prompt may need no cutting. */
    int64_t window = limit_after(refusal, "maximum context length is|max_new_tokens. must be <=");
    if (is_lower(refusal, window, "context_window") &&
        json_int(refusal->sent, "max_output") > window / 4 &&
        says(refusal, LIMIT_NAMES "|in the completion|output tokens"))
        return learn(true, "context_window", JSON(window), NULL);
    return (struct remedy){OBJECT(KV("overflow", json_true())), "The prompt has to be shorter."};
}

static struct remedy for_output_limit(const struct refusal *refusal)
{
    if (!says(refusal, LIMIT_NAMES))
        return (struct remedy){0};

    int64_t beyond = limit_after(refusal, "\\(inclusive\\) to");
    int64_t most =
        beyond ? beyond - 1 : limit_after(refusal, "at most|less than or equal to|<=| >|\\[1,");
    if (most)
        return learn(is_lower(refusal, most, "max_output"), "max_output_tokens", JSON(most),
                     "Lower the agent's max_tokens.");
    if (!json_bool(refusal->sent, "chat") || !says(refusal, REFUSING))
        return (struct remedy){0};

    /* Of the two names, the refused one comes first. */
    bool old_refused = text_starts(strcasestr(refusal->message, "max_"), "max_tokens");
    bool old_sent = !text_is(json_string_value(quirk(refusal->sent, "max_tokens_field")),
                             "max_completion_tokens");
    if (old_refused != old_sent)
        return (struct remedy){NULL, "Check the model's quirk max_tokens_field."};
    return learn_quirk(refusal, "max_tokens_field",
                       JSON(old_sent ? "max_completion_tokens" : "max_tokens"));
}

static struct remedy for_tools(const struct refusal *refusal)
{
    if (says(refusal, "tools with reasoning_effort")) {
        bool was_sent = json_holds(json_get(refusal->sent, "parameters"), "reasoning_effort");
        return was_sent && !says(refusal, "['\"`]none")
                   ? learn_quirk(refusal, "omit_with_tools",
                                 OBJECT(KV("reasoning_effort", json_true())))
                   : learn_quirk(refusal, "body_with_tools",
                                 OBJECT(KV("reasoning_effort", "none")));
    }
    if (!says(refusal,
              "not support (tools|tool (use|call)|function call)|that support tool use|"
              "--enable-auto-tool-choice|--jinja|unsupported param(eter)?: '?tools|"
              "(tools|tool use|(tool|function) calling)`? (is|are) not (supported|enabled)"))
        return (struct remedy){0};
    return learn(json_bool(refusal->sent, "tools"), "supports_tools", json_false(),
                 "Use a model that takes tools.");
}

/* Not for a fault in one image, such as its size or format. */
static struct remedy for_images(const struct refusal *refusal)
{
    if (!says(refusal,
              "(not|n't) support (image|vision|multi-?modal)|that support image|"
              "(images?|image.(inputs?|url|content)|vision|modality)[`']? (is|are) "
              "(not (supported|enabled)|only supported|unsupported)|not a multi-?modal|"
              "unknown variant .image_url|content must be a string|required for image input"))
        return (struct remedy){0};
    return learn(json_bool(refusal->sent, "images"), "supports_vision", json_false(),
                 "Use a model that sees images.");
}

static struct remedy for_reasoning(const struct refusal *refusal)
{
    if (says(refusal, "reasoning_content"))
        return learn_quirk(refusal, "replay_reasoning",
                           json_boolean(says(refusal, "passed back|missing|required")));
    if (says(refusal, "missing.*thought.?signature") && json_bool(refusal->sent, "chat") &&
        !quirk_on(refusal->sent, "thought_signatures"))
        return learn_quirk(refusal, "thought_signatures", json_true());
    if (!says(refusal, "signature.*thinking|(thinking|thought).*signature|invalid .?signature|"
                       "thinking.? blocks?.*modified|encrypted.content.*(verif|decrypt)"))
        return (struct remedy){0};
    if (!json_bool(refusal->sent, "signed"))
        return (struct remedy){NULL, "Start the task again, or use another model."};
    return (struct remedy){OBJECT(KV("forget_reasoning", json_true())),
                           "Its earlier reasoning has to be left out."};
}

static struct remedy for_habits(const struct refusal *refusal)
{
    static const char *const habits[][2] = {
        {"call id.*length of 9", "short_call_ids"},
        {"role .user. after role .tool", "no_user_after_tool"},
        {"(thinking.type.enabled|budget_tokens).*adaptive|adaptive.*not budget_tokens",
         "adaptive_thinking"},
        {"(developer instruction|system (role|message|prompt)s?) (is |are )?not "
         "(enabled|supported)|"
         "role.*not support .system",
         "no_system"},
    };

    for (size_t i = 0; i < COUNT(habits); i++)
        if (says(refusal, habits[i][0]))
            return learn_quirk(refusal, habits[i][1], json_true());
    if (json_bool(refusal->sent, "schema") &&
        says(refusal, "response_?(format|mime|json)|json.(schema|mode)|text.format|field .format"))
        return learn_quirk(refusal, "no_schema", json_true());
    return (struct remedy){0};
}

/* A parameter may be an everyday word, such as "stop" or "user". Then it counts only where it is
 * set off as a name. */
static bool stands_as_name(const char *text, const char *word, size_t len)
{
    static const char *const leads[] = {"parameter ", "argument ", "field ", "support ", ": "};

    for (size_t i = 0; i < COUNT(leads); i++) {
        size_t lead = strlen(leads[i]);
        if ((size_t)(word - text) >= lead && strncasecmp(word - lead, leads[i], lead) == 0)
            return true;
    }
    return word == text || len > 8 || memchr(word, '_', len) || strchr("'\"`.", word[-1]);
}

/* The sent parameters that a text names, in its order. */
static json_t *named_in(const char *text, const json_t *parameters)
{
    json_t *named = json_array();

    for (const char *at = text; *at;) {
        size_t len = 0;
        while (isalnum((unsigned char)at[len]) || at[len] == '_')
            len++;
        const char *word = len && stands_as_name(text, at, len) ? text_copy(at, len) : NULL;

        EACH (parameter, word ? parameters : NULL) {
            const char *name = json_string_value(parameter);
            if (quirks_same_name(word, name) ||
                (text_is(word, "thinking") && text_is(name, "think")))
                PUSH(named, parameter);
        }
        at += len ? len : 1;
    }
    return named;
}

/* A value that is out of range is one agent's mistake, and says nothing about the model. */
static struct remedy for_parameter(const struct refusal *refusal)
{
    const char *param = text_or(json_str(refusal->error, "param"), "");
    json_t *named =
        named_in(strf("%s; : %s", param, refusal->message), json_get(refusal->sent, "parameters"));
    bool clash = says(refusal, "cannot both");
    const char *name =
        json_string_value(json_array_get(named, clash ? json_array_size(named) - 1 : 0));

    if (!name || (refusal->status != 400 && refusal->status != 422))
        return (struct remedy){0};
    if (!clash && (!says(refusal, REFUSING) || says(refusal, "supported values")))
        return (struct remedy){NULL, strf("Correct %s in the agent's model settings.", name)};
    return learn_quirk(refusal, "omit", OBJECT(KV(name, json_true())));
}

struct remedy remedy_for(const struct refusal *refusal)
{
    /* The first that knows the refusal decides. */
    static struct remedy (*const finders[])(const struct refusal *) = {
        for_overflow,  for_output_limit, for_tools,    for_images,
        for_reasoning, for_habits,       for_parameter};
    long status = refusal->status;
    struct remedy remedy = for_minute_quota(refusal);

    /* Local servers answer a bad request with 500, and OpenRouter with 404. A complaint about a
     * call that the model wrote quotes it, and its words must not be taken for the provider's. */
    bool about_request =
        (status == 400 || status == 404 || status == 413 || status == 422 || status == 500 ||
         status == 501) &&
        !after(refusal->body,
               "tool_use_failed|error parsing tool call|failed to parse (input|tool call)");
    for (size_t i = 0; about_request && !remedy.advice && i < COUNT(finders); i++)
        remedy = finders[i](refusal);
    return remedy;
}

#include "engine-worker/providers/quirks.h"

#include <ctype.h>

#include "engine-worker/providers/effort.h"
#include "lib/text.h"

static const char *const reserved[] = {
    "model", "messages", "contents", "input", "system", "system_instruction", "instructions",
    "tools", "functions", "stream", "background",
    /* The length and number of replies. */
    "max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens", "n_predict",
    "num_predict", "n", "n_cmpl", "best_of", "candidate_count"};

/* These choose a dearer rate or model, bring in more input, or start work that has its own fee.
 * An operator may set them in a quirk, beside the price that goes with them. An agent may not. */
static const char *const costly[] = {"service_tier",
                                     "speed",
                                     "inference_geo",
                                     "cache_control",
                                     "prompt_cache_retention",
                                     "models",
                                     "fallbacks",
                                     "route",
                                     "preset",
                                     "modalities",
                                     "response_modalities",
                                     "audio",
                                     "prediction",
                                     "prompt",
                                     "previous_response_id",
                                     "conversation",
                                     "cached_content",
                                     "documents",
                                     "data_sources",
                                     "web_search_options",
                                     "search_parameters",
                                     "plugins",
                                     "mcp_servers",
                                     "container",
                                     "context_management",
                                     "max_steps"};

const json_t *quirk(const json_t *route, const char *name)
{
    return json_get(json_get(route, "quirks"), name);
}

bool quirk_on(const json_t *route, const char *name)
{
    return json_is_true(quirk(route, name));
}

bool quirks_same_name(const char *name, const char *other)
{
    for (;; name++, other++) {
        while (*name == '_')
            name++;
        while (*other == '_')
            other++;
        if (!*name || tolower((unsigned char)*name) != tolower((unsigned char)*other))
            return !*name && !*other;
    }
}

static bool listed(const char *name, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (quirks_same_name(name, list[i]))
            return true;
    return false;
}

bool quirks_reserved(const char *name)
{
    return listed(name, reserved, COUNT(reserved));
}

json_t *quirks_take(json_t *parameters, const char *name)
{
    json_t *all = json_copy(parameters);
    json_t *taken = NULL;
    const char *key;
    json_t *value;

    json_object_foreach (all, key, value)
        if (quirks_same_name(key, name)) {
            taken = value;
            (void)json_object_del(parameters, key);
        }
    return taken;
}

bool quirks_omit(const json_t *route, const char *name)
{
    return json_is_true(quirks_take(json_copy((json_t *)quirk(route, "omit")), name));
}

static void omit(json_t *parameters, const json_t *names)
{
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)names, name, value)
        if (json_is_true(value))
            (void)quirks_take(parameters, name);
}

/* Gemini's generationConfig is opened up, so that what is in it is checked like the rest. */
static void add(json_t *parameters, const json_t *given, bool trusted)
{
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)given, name, value) {
        if (quirks_same_name(name, "generation_config"))
            add(parameters, value, trusted);
        else if (!quirks_reserved(name) && (trusted || !listed(name, costly, COUNT(costly)))) {
            (void)quirks_take(parameters, name);
            PUT(parameters, name, value);
        }
    }
}

static void add_options(json_t *parameters, const json_t *options, const char *const *sampling)
{
    add(parameters, json_get(options, "extra_parameters"), false);
    for (; *sampling; sampling++)
        if (json_get(options, *sampling))
            add(parameters, OBJECT(KV(*sampling, json_get(options, *sampling))), false);
}

json_t *quirks_parameters(const struct ask *ask, const json_t *route, const json_t *usual,
                          const char *const *sampling)
{
    json_t *parameters = json_merge(json_object(), usual);
    const char *name;
    json_t *value;

    add(parameters, quirk(route, "body"), true);
    add_options(parameters, json_get(route, "defaults"), sampling);
    add(parameters, effort_parameters(route, ask->max_output), false);
    add_options(parameters, ask->options, sampling);

    if (json_bool(route, "native_tools") && json_array_size(ask->tools) > 0) {
        omit(parameters, quirk(route, "omit_with_tools"));
        add(parameters, quirk(route, "body_with_tools"), true);
    } else {
        (void)quirks_take(parameters, "tool_choice");
        (void)quirks_take(parameters, "parallel_tool_calls");
    }
    json_object_foreach ((json_t *)quirk(route, "rename"), name, value) {
        json_t *moved = json_is_string(value) ? quirks_take(parameters, name) : NULL;
        if (moved)
            add(parameters, OBJECT(KV(json_string_value(value), moved)), true);
    }
    omit(parameters, quirk(route, "omit"));
    return parameters;
}

#include "engine-worker/errands/lists.h"

#include <string.h>

#include "lib/fields.h"
#include "lib/text.h"

#define GEMINI_PREFIX "models/"

/* Most lists give only names. These parts of one mark a model that does something else. */
static bool is_named_for_other_work(const char *name)
{
    static const char *const marks[] = {
        "embed",
        "rerank",
        "whisper",
        "tts",
        "transcribe",
        "realtime",
        "-audio",
        "dall-e",
        "-image",
        "imagen",
        "sora-",
        "moderation",
        "orpheus",
        "davinci-002",
        "babbage-002",
        "prompt-guard",
        "3.5-turbo-instruct",
    };

    for (size_t i = 0; i < COUNT(marks); i++)
        if (strcasestr(name, marks[i]))
            return true;
    return false;
}

/* The first that is given stands. */
static void note_size(json_t *model, const char *name, const json_t *from, const char *member)
{
    if (!json_get(model, name) && json_int(from, member) > 0)
        PUT(model, name, json_int(from, member));
}

static void note_flag(json_t *model, const char *name, const json_t *from, const char *member)
{
    if (json_is_boolean(json_get(from, member)))
        PUT(model, name, json_bool(from, member));
}

static void note_held(json_t *model, const char *name, const json_t *list, const char *word)
{
    if (json_is_array(list))
        PUT(model, name, json_holds(list, word));
}

static json_t *openai_model(const json_t *entry, const json_t *props)
{
    /* OpenRouter and Together, Groq, vLLM, Mistral. */
    static const char *const windows[] = {"context_length", "context_window", "max_model_len",
                                          "max_context_length"};
    const char *type = json_str(entry, "type");
    const json_t *able = json_get(entry, "capabilities");
    const json_t *shape = json_get(entry, "architecture");
    const json_t *gives = json_get(shape, "output_modalities");
    json_t *model = OBJECT(KV("name", json_str(entry, "id")));

    if (is_named_for_other_work(text_or(json_str(entry, "id"), "")) ||
        (gives && !json_holds(gives, "text")) || json_is_false(json_get(entry, "active")) ||
        json_is_false(json_get(able, "completion_chat")) ||
        json_is_false(json_get(able, "chat_completion")) ||
        json_is_false(json_get(entry, "supports_chat")) ||
        (type && strstr(" embedding rerank image audio video moderation ", strf(" %s ", type))))
        return NULL;
    for (size_t i = 0; i < COUNT(windows); i++)
        note_size(model, "context_window", entry, windows[i]);

    /* llama.cpp's n_ctx_train is what the model could take, and not what the server will. */
    note_size(model, "context_window", json_get(props, "default_generation_settings"), "n_ctx");
    note_size(model, "context_window", json_get(entry, "meta"), "n_ctx");
    note_size(model, "max_output_tokens", entry, "max_completion_tokens");
    note_size(model, "max_output_tokens", json_get(entry, "top_provider"), "max_completion_tokens");
    note_held(model, "supports_tools", json_get(entry, "supported_parameters"), "tools");
    note_held(model, "supports_vision", json_get(shape, "input_modalities"), "image");
    note_flag(model, "supports_tools", able, "function_calling");
    note_flag(model, "supports_vision", able, "vision");
    note_flag(model, "supports_vision", json_get(props, "modalities"), "vision");

    /* With a template that has no place for tools, it drops them and says nothing. */
    note_flag(model, "supports_tools", json_get(props, "chat_template_caps"), "supports_tools");
    return model;
}

static json_t *anthropic_model(const json_t *entry, UNUSED const json_t *details)
{
    json_t *model = OBJECT(KV("name", json_str(entry, "id")));

    note_size(model, "context_window", entry, "max_input_tokens");
    note_size(model, "max_output_tokens", entry, "max_tokens");
    note_flag(model, "supports_vision", json_get(json_get(entry, "capabilities"), "image_input"),
              "supported");
    return model;
}

static json_t *gemini_model(const json_t *entry, UNUSED const json_t *details)
{
    const char *name = text_or(json_str(entry, "name"), "");
    const json_t *methods = json_get(entry, "supportedGenerationMethods");
    json_t *model =
        OBJECT(KV("name", name + (text_starts(name, GEMINI_PREFIX) ? strlen(GEMINI_PREFIX) : 0)));

    if (is_named_for_other_work(name) || (methods && !json_holds(methods, "generateContent")))
        return NULL;
    note_size(model, "context_window", entry, "inputTokenLimit");
    note_size(model, "max_output_tokens", entry, "outputTokenLimit");
    return model;
}

/* Old servers list no capabilities. The first call with tools then shows whether it has them. */
static json_t *ollama_model(const json_t *entry, const json_t *shown)
{
    const json_t *able = json_get(shown, "capabilities");
    const json_t *info = json_get(shown, "model_info");
    const char *family = text_or(json_str(info, "general.architecture"), "");
    json_t *model = OBJECT(KV("name", json_str(entry, "name")), KV("size", json_int(entry, "size")),
                           KV("remote", json_boolean(!text_blank(json_str(entry, "remote_host")) ||
                                                     !text_blank(json_str(shown, "remote_host")))));

    if (able && !json_holds(able, "completion"))
        return NULL;
    note_size(model, "context_window", info, strf("%s.context_length", family));
    note_held(model, "supports_tools", able, "tools");
    note_held(model, "supports_vision", able, "vision");
    return model;
}

static const struct form {
    const char *wire, *path, *entries;
    json_t *(*read)(const json_t *entry, const json_t *details);
    const char *cursor, *parameter; /* where a page says how to ask for the next */
} forms[] = {
    {"openai", "/models", "data", openai_model},
    {"anthropic", "/models?limit=1000", "data", anthropic_model, "last_id", "after_id"},
    {"gemini", "/models?pageSize=1000", "models", gemini_model, "nextPageToken", "pageToken"},
    {"ollama", "/api/tags", "models", ollama_model},
};

static const struct form *form_of(const char *wire)
{
    for (size_t i = 0; i < COUNT(forms); i++)
        if (text_is(forms[i].wire, wire))
            return &forms[i];
    return &forms[0];
}

const char *list_path(const char *wire, const json_t *page)
{
    const struct form *form = form_of(wire);
    const char *cursor = form->cursor ? json_str(page, form->cursor) : NULL;

    if (!page)
        return form->path;
    if (text_blank(cursor) || json_is_false(json_get(page, "has_more")))
        return NULL;
    return strf("%s&%s=%s", form->path, form->parameter, text_url_encode(cursor, ""));
}

const json_t *list_entries(const char *wire, const json_t *page)
{
    const struct form *form = form_of(wire);
    const json_t *entries = json_object_get(page, form->entries);

    /* Together sends the bare array, and an Ollama with no models may send null. */
    if (form == &forms[0] && json_is_array(page))
        return page;
    return json_is_array(entries) ? entries : json_is_null(entries) ? json_array() : NULL;
}

json_t *list_model(const char *wire, const json_t *entry, const json_t *details)
{
    json_t *model = form_of(wire)->read(entry, details);
    const char *name = json_str(model, "name");

    return !text_blank(name) && field_is_line(name) ? model : NULL;
}

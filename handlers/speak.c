/* speak.c - POST /v1/engine/speak, and the socket that its audio comes on. The text is kept out of
 * the audit log, which could not erase it with its mission. */
#include <inttypes.h>
#include <strings.h>

#include "handlers/errands.h"
#include "handlers/resources.h"
#include "handlers/speech.h"
#include "lib/sentences.h"
#include "lib/text.h"
#include "sql/store/agents.h"
#include "sql/store/errands.h"
#include "sql/store/speech_bills.h"
#include "sql/store/speech_cache.h"

#define SPEAK_PATH "/v1/engine/speak"

/* NULL for the browser. An agent's may be one that does not read texts, such as Gemini Live. */
static const struct speech_engine *engine_for(struct request *req, const json_t *config)
{
    const char *name = text_or(json_str(req->body, "engine"), json_str(config, "voice_engine"));
    const struct speech_engine *engine = speech_engine_in(speaking_engines, name);

    if (engine || text_is(name, SPEECH_BY_BROWSER))
        return engine;
    return speech_installation() ? speaking_engines : NULL;
}

/* An agent with no voice of this engine's gets one by its number, so that agents sound apart. */
static const char *voice_for(struct request *req, const struct speech_engine *engine,
                             const json_t *agent)
{
    const json_t *voices = speech_voices(engine);
    const json_t *config = json_get(agent, "config");
    const char *own = json_str(config, "voice_id");
    size_t count = json_array_size(voices);

    if (json_str(req->body, "voice"))
        return json_str(req->body, "voice");
    if (json_holds(voices, own) ||
        (engine->model && text_is(json_str(config, "voice_engine"), engine->id) &&
         !text_blank(own)))
        return own;
    return json_string_value(
        json_array_get(voices, count ? (size_t)json_int(agent, "account") % count : 0));
}

static bool check_voice(struct request *req, const struct speech_engine *engine, const char *voice)
{
    const json_t *voices = speech_voices(engine);

    return engine->model || json_holds(voices, voice) ||
           fail_field(&req->err, "/voice",
                      "That voice is not installed. Piper has: %s. To add one, run: " SPEECH_INSTALL
                      " --voice NAME",
                      text_clip(text_or(json_join(voices, ", "), "none"), 400));
}

static const json_t *sentences_for(struct request *req)
{
    const char *text = json_str(req->body, "text");

    if (speech_characters(text) > MOST_SPOKEN_CHARACTERS) {
        fail_field(&req->err, "/text",
                   "The text has %" PRId64 " characters, and the limit is %d. Send it in parts.",
                   speech_characters(text), MOST_SPOKEN_CHARACTERS);
        return NULL;
    }
    const json_t *sentences = sentences_of(text);
    if (json_array_size(sentences) > 0)
        return sentences;
    fail_field(&req->err, "/text", "The text has no words to speak.");
    return NULL;
}

/* The defaults for `to`, and the MP3, are 1.x's. */
static void describe(struct request *req, const struct speech_engine *engine, const json_t *agent,
                     const json_t *texts, json_t *input)
{
    const char *to =
        text_or(json_str(req->body, "to"), engine->model ? SPEAK_TO_REPLY : SPEAK_TO_EVENTS);
    bool is_mp3 = engine->model && text_is(to, SPEAK_TO_REPLY);
    json_t *sentences = json_array();

    json_merge(input, OBJECT(KV("engine", engine->id), KV("voice", voice_for(req, engine, agent)),
                             KV("model", text_or(json_str(req->body, "model"), engine->model)),
                             KV("format", is_mp3 ? SPEECH_MP3 : SPEECH_PCM), KV("to", to),
                             KV("owner", speech_owner(req)), KV("sentences", sentences)));
    EACH (text, texts)
        PUSH(sentences,
             OBJECT(KV("text", text), KV("key", speech_cache_key(input, json_string_value(text)))));
}

static bool speak(struct request *req)
{
    json_t *input = speech_payers(req, req->body);
    if (!input)
        return false;

    const json_t *agent = agent_get(req->db, json_str(input, "agent_id"));
    const struct speech_engine *engine = engine_for(req, json_get(agent, "config"));
    if (!engine)
        return reply_json(req, OBJECT(KV("status", "browser_fallback"),
                                      KV("message", "Speak the text with the browser's voice.")));

    const json_t *texts = sentences_for(req);
    if (!texts)
        return false;
    describe(req, engine, agent, texts, input);

    int64_t owed = speech_characters_owed(req->db, input);
    const json_t *failure = speech_refusal(req, speaking_engines, input, owed);
    if (failure)
        return speech_refuse(req, failure);

    const char *to = json_str(input, "to");
    const char *id = check_voice(req, engine, json_str(input, "voice"))
                         ? errand_send(req, ERRAND_SPEAK, input, NULL)
                         : NULL;
    if (!id || text_is(to, SPEAK_TO_REPLY))
        return id && reply_later(req, strf(TOPIC_ERRAND "%s", id));
    return reply_json(
        req,
        OBJECT(KV("status", owed ? "streaming" : "cached"), KV("id", id), KV("engine", engine->id),
               KV("voice", json_get(input, "voice")), KV("sentences", json_array_size(texts)),
               KV("socket", text_is(to, SPEAK_TO_SOCKET) ? strf(SPEAK_PATH "/%s", id) : NULL)));
}

static bool listen_to(struct request *req)
{
    const char *id = request_param(req, "id");
    const json_t *input = json_get(errand_get(req->db, id), "input");
    const json_t *offers = request_protocols(req);

    if (!request_check_upgrade(req))
        return false;
    if (!text_is(json_str(input, "owner"), speech_owner(req)) ||
        !text_is(json_str(input, "to"), SPEAK_TO_SOCKET))
        return fail(&req->err, ERR_NOT_FOUND, "You have no speech \"%s\". Ask for it again.",
                    text_clip(id, 100));
    reply_header(req, "X-Tadpole-After", "0");
    return reply_socket(req, strf(TOPIC_ERRAND "%s", id),
                        json_string_value(json_array_get(offers, 0)));
}

static const struct field speak_fields[] = {
    {"text", FIELD_TEXT, "Markdown's marks are not read out.", .required = true},
    {"engine", FIELD_LINE, "Otherwise the agent's, or Piper if it is installed.",
     .choices = CHOICES("piper", "openai", SPEECH_BY_BROWSER)},
    {"voice", FIELD_ID, "Otherwise the agent's."},
    {"model", FIELD_LINE, "For a cloud, in place of its usual one."},
    {"to", FIELD_LINE, "Where the audio goes. Otherwise events for Piper, and reply for OpenAI.",
     .choices = CHOICES(SPEAK_TO_SOCKET, SPEAK_TO_EVENTS, SPEAK_TO_REPLY)},
    SPEECH_PAYER_FIELDS,
    {NULL},
};

static const struct field reply_fields[] = {
    {"status", FIELD_LINE, .choices = CHOICES("streaming", "cached", "browser_fallback"),
     .required = true},
    {"message", FIELD_TEXT},
    {"id", FIELD_LINE},
    {"engine", FIELD_LINE},
    {"voice", FIELD_LINE},
    {"sentences", FIELD_INT},
    {"socket", FIELD_LINE, "The path to open, if `to` is socket.", .nullable = true},
    {NULL},
};

const struct route speak_routes[] = {
    {"POST", SPEAK_PATH, "speak", "Speak a text. If `to` is reply, the reply is the audio.",
     .role = ROLE_OPERATOR, .about = ABOUT_SOME, .only_reads = true, .audits_itself = true,
     .body = speak_fields, .reply = reply_fields, .media_type = "audio/*", .handle = speak},
    {"GET", SPEAK_PATH "/{id}", "hear_speech", "Get a speech's audio over a WebSocket.",
     .role = ROLE_OPERATOR, .about = ABOUT_SOME, .gives = GIVES_SOCKET, .status = HTTP_SWITCHING,
     .handle = listen_to},
    {NULL},
};

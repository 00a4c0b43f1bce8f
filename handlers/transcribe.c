/* transcribe.c - POST /v1/engine/transcribe. */
#include <ctype.h>
#include <string.h>

#include "fcgi/upload.h"
#include "handlers/errands.h"
#include "handlers/resources.h"
#include "handlers/speech.h"
#include "lib/audio.h"
#include "lib/text.h"
#include "sql/store/providers.h"
#include "sql/store/recordings.h"
#include "sql/store/speech_bills.h"

static json_t *fault_of(const struct upload *upload, struct audio audio)
{
    if (upload->len == 0)
        return speech_unreadable("is empty");
    if (!audio.ending)
        return speech_unreadable("is not audio in a known format");
    if (audio.is_damaged)
        return speech_unreadable("is damaged or cut short, or has no sound track");
    if (audio.ms > MOST_RECORDING_MS + RECORDING_SLACK_MS)
        return speech_too_long(audio.ms);
    return audio.is_silent ? speech_silent() : NULL;
}

/* Engines take only the language of a tag such as en-GB. */
static bool add_language(struct request *req, json_t *input)
{
    char *code = strf("%s", text_or(json_str(req->query, "language"), "auto"));
    size_t len = 0;

    for (; isalpha((unsigned char)code[len]); len++)
        code[len] = (char)tolower((unsigned char)code[len]);
    if (text_is(code, "auto"))
        return true;
    PUT(input, "language", text_copy(code, len));
    return (len >= 2 && len <= 3 && strchr("-_", code[len])) ||
           fail_field(&req->err, "/language", "\"language\" must be a code such as en or de.");
}

/* With none ready, the local one's refusal says what to install. */
static const struct speech_engine *engine_for(struct request *req, const json_t *input)
{
    const char *named = json_str(req->query, "engine");
    const struct speech_engine *engine =
        named ? speech_engine_in(hearing_engines, named)
              : speech_usual_hearing(req->db, json_str(input, "cluster_id"));

    return engine ? engine : hearing_engines;
}

/* A header is believed only if a decoder will check it before a cloud is paid. */
static void add_bound(json_t *input, const struct speech_engine *engine, struct audio audio)
{
    int64_t most_ms = engine->model ? audio.most_ms : MOST_RECORDING_MS;
    int64_t stated = audio.ms ? audio.ms : MOST_RECORDING_MS;
    bool must_decode =
        engine->model && most_ms > stated + RECORDING_SLACK_MS && speech_installation();

    PUT(input, "most_ms", (must_decode ? stated : most_ms) + RECORDING_SLACK_MS);
    PUT(input, "must_decode", json_boolean(must_decode));
}

static json_t *refusal_of(struct request *req, const json_t *input)
{
    int64_t most_ms = json_int(input, "most_ms");
    json_t *failure = speech_refusal(req, hearing_engines, input, speech_seconds(input, most_ms));

    if (!errand_failed_with(failure, FAULT_BUDGET) ||
        most_ms <= json_int(input, "ms") + 2 * RECORDING_SLACK_MS)
        return failure;
    return errand_failure(FAULT_BUDGET,
                          strf("%s That goes by the file's size. To have its length measured "
                               "first, send a WAV file, or run: " SPEECH_INSTALL,
                               json_str(failure, "error")));
}

static const char *model_for(const struct request *req, const struct speech_engine *engine)
{
    const json_t *provider = engine->model ? provider_get(req->db, engine->id) : NULL;

    return text_or(json_str(req->query, "model"),
                   text_or(json_str(json_get(provider, "config"), "audio_model"), engine->model));
}

static bool transcribe(struct request *req)
{
    json_t *input = speech_payers(req, req->query);
    struct upload upload;

    if (!input || !add_language(req, input) ||
        !upload_read(req, "file", MOST_RECORDING_BYTES, &upload))
        return false;

    const struct speech_engine *engine = engine_for(req, input);
    struct audio audio = audio_probe(upload.bytes, upload.len);
    json_merge(input, OBJECT(KV("engine", engine->id), KV("ending", audio.ending),
                             KV("ms", audio.ms), KV("model", model_for(req, engine)),
                             KV("parts", recording_parts(upload.len))));
    add_bound(input, engine, audio);

    const json_t *failure = fault_of(&upload, audio);
    if (!failure)
        failure = refusal_of(req, input);
    if (failure)
        return speech_refuse(req, failure);

    const char *id = errand_send(req, ERRAND_TRANSCRIBE, input, NULL);
    if (!id)
        return false;
    recording_save(req->db, id, upload.bytes, upload.len);
    return reply_later(req, strf(TOPIC_ERRAND "%s", id));
}

static const struct field query_fields[] = {
    {"engine", FIELD_LINE, "Otherwise the first that is ready.",
     .choices = CHOICES("whisper", "groq", "openai")},
    {"model", FIELD_LINE, "For a cloud, in place of its usual one."},
    {"language", FIELD_LINE, "Such as en. Otherwise the engine tells it from the speech."},
    SPEECH_PAYER_FIELDS,
    {NULL},
};

static const struct field reply_fields[] = {
    {"status", FIELD_LINE, .required = true},
    {"text", FIELD_TEXT, .required = true},
    {"engine", FIELD_LINE},
    {"seconds", FIELD_NUMBER, "The recording's length."},
    {"cost_usd", FIELD_USD},
    {NULL},
};

const struct route transcribe_routes[] = {
    {"POST", "/v1/engine/transcribe", "transcribe", "Turn the recording in `file` into text.",
     .role = ROLE_OPERATOR, .about = ABOUT_SOME, .only_reads = true, .audits_itself = true,
     .takes = TAKES_FORM, .query = query_fields, .reply = reply_fields, .handle = transcribe},
    {NULL},
};

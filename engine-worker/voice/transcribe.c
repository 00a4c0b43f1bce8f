/* transcribe.c - fetches a recording from the keeper, and has Whisper or a provider hear it.
 *
 * Where the local engines are installed, they check a provider's recording first. Silence and
 * damage then cost nothing, and a file cannot be longer than what was held for it. Otherwise the
 * provider says how long it was. */
#include <inttypes.h>
#include <string.h>

#include "engine-worker/providers/protocol.h"
#include "engine-worker/voice/voice.h"
#include "lib/buf.h"
#include "lib/encoding.h"
#include "lib/fields.h"
#include "lib/secret.h"
#include "lib/text.h"

#define LOCAL_PATIENCE_MS (10 * MINUTE)
#define CLOUD_PATIENCE_MS (3 * MINUTE)
#define MOST_REPORTED_SECONDS 1e7
#define SURELY_SILENT 0.8

struct hearing {
    struct question question;
    struct buf recording;
    struct child *child;
    int64_t parts;
    int64_t ms; /* as decoded, or 0 */
};

static void end_unbilled(struct errand *errand, json_t *failure)
{
    errand_end(errand, json_merge(failure, OBJECT(KV("unbilled", json_true()))));
}

/* Whisper makes up words for silence, but its own doubt gives them away. */
static bool is_made_up(const json_t *reply)
{
    const json_t *segments = json_get(reply, "segments");

    EACH (segment, segments)
        if (json_number_value(json_get(segment, "no_speech_prob")) < SURELY_SILENT)
            return false;
    return json_array_size(segments) > 0;
}

static json_t *transcript_in(const json_t *reply, int64_t decoded_ms)
{
    const json_t *usage = json_get(json_get(reply, "usage"), "seconds");
    double seconds = json_number_value(usage ? usage : json_get(reply, "duration"));
    bool is_reported = seconds > 0 && seconds < MOST_REPORTED_SECONDS;

    return OBJECT(KV("text", !decoded_ms && is_made_up(reply) ? "" : json_str(reply, "text")),
                  KV("ms", is_reported ? (int64_t)(seconds * SECOND) : decoded_ms));
}

static void on_reply(void *context, const struct egress_outcome *outcome)
{
    struct errand *errand = context;
    const struct hearing *hearing = errand->state;
    const json_t *reply = json_read(outcome->body);
    const char *said = json_str(json_get(reply, "error"), "message");

    errand->egress = NULL;
    if (!outcome->failure && outcome->status / 100 == 2 && json_str(reply, "text"))
        errand_end(errand, transcript_in(reply, hearing->ms));
    else if (outcome->status == 400 && said && strcasestr(said, "file"))
        end_unbilled(errand, speech_unreadable(strf("was refused by %s (%s)",
                                                    json_str(errand->route, "provider"),
                                                    text_clip(said, 200))));
    else
        errand_end(errand, voice_request_failure(errand->route, outcome));
}

/* Providers tell the format by the name's ending. */
static void ask_provider(struct errand *errand)
{
    struct hearing *hearing = errand->state;
    const char *boundary = secret_random_hex(16);
    const char *part = strf("--%s\r\nContent-Disposition: form-data; name=", boundary);
    struct buf form = BUF(MOST_RECORDING_BYTES + MIB);

    for (const char *const *name = CHOICES("model", "language"); *name; name++)
        if (json_str(errand->input, *name))
            buf_printf(&form, "%s\"%s\"\r\n\r\n%s\r\n", part, *name,
                       json_str(errand->input, *name));
    /* The reply then has the length. Other models refuse this format. */
    if (strstr(text_or(json_str(errand->input, "model"), ""), "whisper"))
        buf_printf(&form, "%s\"response_format\"\r\n\r\nverbose_json\r\n", part);
    buf_printf(&form,
               "%s\"file\"; filename=\"speech.%s\"\r\n"
               "Content-Type: application/octet-stream\r\n\r\n",
               part, json_str(errand->input, "ending"));
    buf_add(&form, buf_text(&hearing->recording), hearing->recording.len);
    buf_printf(&form, "\r\n--%s--\r\n", boundary);
    buf_free(&hearing->recording);
    errand_request(errand,
                   (struct egress_request){
                       .path = protocol_path(errand->route, "/audio/transcriptions"),
                       .headers = OBJECT(
                           KV("Content-Type", strf("multipart/form-data; boundary=%s", boundary))),
                       .text = buf_text(&form),
                       .text_len = form.len,
                       .silence_ms = CLOUD_PATIENCE_MS,
                       .on_done = on_reply});
    buf_free(&form);
}

static json_t *failure_for(const json_t *input, const char *fault)
{
    if (text_is(fault, "silent"))
        return speech_silent();
    if (text_is(fault, "language"))
        return errand_failure(FAULT_INVALID,
                              strf("Whisper does not know the language \"%s\". Give a code such "
                                   "as en, or leave it out.",
                                   json_str(input, "language")));
    if (!text_is(fault, "long"))
        return speech_unreadable("is damaged, and cannot be decoded");
    return json_int(input, "most_ms") < MOST_RECORDING_MS
               ? speech_unreadable("is longer than its header says")
               : speech_too_long(0);
}

static void do_without_decoder(struct errand *errand, json_t *failure)
{
    if (json_get(errand->route, "provider") && !json_bool(errand->input, "must_decode"))
        ask_provider(errand);
    else
        end_unbilled(errand, failure);
}

static void on_heard(void *context, const struct child_end *end)
{
    struct errand *errand = context;
    struct hearing *hearing = errand->state;
    const json_t *heard = end->status == 0 ? json_read(end->out) : NULL;
    bool is_cloud = json_get(errand->route, "provider") != NULL;

    hearing->ms = json_int(heard, "ms");
    if (json_get(heard, "fault"))
        end_unbilled(errand, failure_for(errand->input, json_str(heard, "fault")));
    else if (!heard)
        do_without_decoder(errand, voice_script_failure(is_cloud ? "Decoding" : "Whisper", end));
    else if (is_cloud)
        ask_provider(errand);
    else
        errand_end(errand, OBJECT(KV("text", json_get(heard, "text")), KV("ms", hearing->ms)));
}

static void listen_to(struct errand *errand)
{
    struct hearing *hearing = errand->state;
    bool is_cloud = json_get(errand->route, "provider") != NULL;
    json_t *arguments = json_array();
    json_t *failure = NULL;

    PUSH(arguments, voice_folder());
    PUSH(arguments, strf("%" PRId64, min64(json_int(errand->input, "most_ms"),
                                           MOST_RECORDING_MS + RECORDING_SLACK_MS)));
    if (!is_cloud)
        PUSH(arguments, text_or(json_str(errand->input, "language"), "auto"));
    hearing->child = voice_script_start("listen.py",
                                        (struct child_plan){.argv = arguments,
                                                            .input = buf_text(&hearing->recording),
                                                            .input_len = hearing->recording.len,
                                                            .most_ms = LOCAL_PATIENCE_MS,
                                                            .on_end = on_heard,
                                                            .context = errand},
                                        &failure);
    if (!hearing->child)
        do_without_decoder(errand, failure);
}

static void fetch(struct errand *errand)
{
    struct hearing *hearing = errand->state;

    if (hearing->parts < json_int(errand->input, "parts"))
        question_ask(&hearing->question, errand, OBJECT(KV("part", hearing->parts)),
                     VOICE_AGAIN_MS);
    else
        listen_to(errand);
}

static void answer(struct errand *errand, const json_t *message)
{
    struct hearing *hearing = errand->state;
    size_t len = 0;

    if (!question_is_answered(&hearing->question, message))
        return;

    const char *bytes = base64_decode(json_str(message, "data"), &len);
    if (!bytes) {
        end_unbilled(errand, errand_failure(FAULT_GONE, "The recording is no longer kept."));
        return;
    }
    buf_add(&hearing->recording, bytes, len);
    hearing->parts++;
    fetch(errand);
}

static void begin(struct errand *errand)
{
    struct hearing *hearing = errand->state;

    hearing->recording = BUF(MOST_RECORDING_BYTES + MIB);
    fetch(errand);
}

static void release(struct errand *errand)
{
    struct hearing *hearing = errand->state;

    question_withdraw(&hearing->question);
    child_free(hearing->child);
    buf_free(&hearing->recording);
}

const struct errand_kind transcribe_errand = {ERRAND_TRANSCRIBE, sizeof(struct hearing), begin,
                                              release, answer};

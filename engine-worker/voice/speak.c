/* speak.c - synthesises each sentence that the keeper orders, with Piper or a provider. */
#include <string.h>

#include "engine-worker/providers/protocol.h"
#include "engine-worker/voice/piper.h"
#include "engine-worker/voice/voice.h"
#include "lib/buf.h"
#include "lib/encoding.h"
#include "lib/text.h"

#define OPENAI_RATE 24000
#define PATIENCE_MS MINUTE

struct speaking {
    struct question question;
    struct piper *piper;
    struct buf audio;
    int64_t index;
};

static void on_said(void *context, json_t *result)
{
    struct errand *errand = context;
    struct speaking *speaking = errand->state;

    if (json_get(result, "error"))
        errand_end(errand, result);
    else
        question_ask(&speaking->question, errand,
                     json_merge(result, OBJECT(KV("index", speaking->index))), VOICE_AGAIN_MS);
}

static bool on_data(void *context, const char *bytes, size_t len)
{
    struct speaking *speaking = ((struct errand *)context)->state;

    buf_add(&speaking->audio, bytes, len);
    return !speaking->audio.full;
}

/* PCM has no mark of its own, but a page or an error in its place is all text. */
static bool is_audio(const struct buf *reply)
{
    const char *bytes = buf_text(reply);

    return reply->len > 1 &&
           !(strchr("{<", *bytes) && text_valid_prefix(bytes, reply->len) == reply->len);
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct errand *errand = context;
    struct buf *audio = &((struct speaking *)errand->state)->audio;
    bool is_pcm = text_is(json_str(errand->input, "format"), SPEECH_PCM);

    errand->egress = NULL;
    if (outcome->failure || outcome->status / 100 != 2 || !is_audio(audio))
        on_said(errand, voice_request_failure(errand->route, outcome));
    else
        on_said(errand,
                OBJECT(KV("rate", OPENAI_RATE),
                       KV("audio", base64_encode(buf_text(audio),
                                                 audio->len - (is_pcm ? audio->len % 2 : 0)))));
    buf_free(audio);
}

static void ask_provider(struct errand *errand, const char *text)
{
    errand_request(
        errand, (struct egress_request){
                    .path = protocol_path(errand->route, "/audio/speech"),
                    .body = OBJECT(KV("model", json_get(errand->input, "model")), KV("input", text),
                                   KV("voice", json_get(errand->input, "voice")),
                                   KV("response_format", json_get(errand->input, "format"))),
                    .silence_ms = PATIENCE_MS,
                    .on_data = on_data,
                    .on_done = on_done});
}

static void ask_piper(struct errand *errand, const char *text)
{
    struct speaking *speaking = errand->state;
    json_t *failure = NULL;

    if (!speaking->piper)
        speaking->piper = piper_take(json_str(errand->input, "voice"), on_said, errand, &failure);
    if (speaking->piper)
        piper_say(speaking->piper, text);
    else
        errand_end(errand, failure);
}

static void answer(struct errand *errand, const json_t *message)
{
    struct speaking *speaking = errand->state;
    const char *text = json_str(message, "text");

    if (!question_is_answered(&speaking->question, message))
        return;
    speaking->index = json_int(message, "index");
    if (json_bool(message, "wait")) {
        question_ask_later(&speaking->question, errand, OBJECT(KV("index", speaking->index)),
                           VOICE_AGAIN_MS);
    } else if (!text) {
        piper_release(speaking->piper);
        speaking->piper = NULL;
        errand_end(errand, json_merge(json_object(), json_get(message, "failure")));
    } else if (json_get(errand->route, "provider")) {
        ask_provider(errand, text);
    } else {
        ask_piper(errand, text);
    }
}

static void begin(struct errand *errand)
{
    struct speaking *speaking = errand->state;

    speaking->audio = BUF(MOST_SENTENCE_AUDIO);
    question_ask(&speaking->question, errand, json_object(), VOICE_AGAIN_MS);
}

static void release(struct errand *errand)
{
    struct speaking *speaking = errand->state;

    question_withdraw(&speaking->question);
    piper_release(speaking->piper);
    buf_free(&speaking->audio);
}

const struct errand_kind speak_errand = {ERRAND_SPEAK, sizeof(struct speaking), begin, release,
                                         answer};

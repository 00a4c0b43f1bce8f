/* exchange.c - turns the client's frames into Gemini's messages, and back. The client chooses
 * nothing of the setup, and sees only what is listed in docs/voice.md. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "engine-worker/live/gemini_live.h"
#include "engine-worker/live/session.h"
#include "lib/encoding.h"
#include "lib/fields.h"
#include "lib/text.h"
#include "lib/untrusted.h"

#define AUDIO_TAG 0x01
#define SAMPLE_BYTES 2
#define MOST_TEXT_BYTES (8 * KIB)
#define MOST_FRAME_BYTES (32 * KIB)

/* Of 24 kHz audio, at 32 tokens a second. */
#define OUTPUT_TOKEN_BYTES 1500

/* NULL if it is not base64. The result has one byte to spare before it, for a tag. */
static unsigned char *decode(const char *base64, size_t *len)
{
    size_t most = strlen(base64);
    unsigned char *bytes = (unsigned char *)scope_alloc_raw(most + 2) + 1;
    int variant = strpbrk(base64, "-_") ? sodium_base64_VARIANT_URLSAFE_NO_PADDING
                                        : sodium_base64_VARIANT_ORIGINAL_NO_PADDING;

    return sodium_base642bin(bytes, most + 1, base64, strcspn(base64, "="), NULL, len, NULL,
                             variant) == 0
               ? bytes
               : NULL;
}

static void complain(const struct session *session, const char *why)
{
    session_tell(session, OBJECT(KV("type", "ignored"), KV("error", why)));
}

static void send_words(struct session *session, const json_t *message)
{
    session_send(session, message, (int64_t)strlen(json_text(message)) * TOKEN_WEIGHT, true);
}

static void note_person(struct session *session)
{
    session->spoken_to_at = clock_steady();
    session->after_result = false;
}

static void take_audio(struct session *session, const char *base64)
{
    size_t len = 0;
    const unsigned char *frame = decode(base64, &len);

    if (!frame || len < 1 + SAMPLE_BYTES || frame[0] != AUDIO_TAG || (len - 1) % SAMPLE_BYTES) {
        complain(session, "A binary frame is the byte 0x01, and then whole 16-bit samples.");
        return;
    }

    const char *samples = base64_encode(frame + 1, len - 1);
    session_send(session, gemini_live_audio(samples), (int64_t)len - 1, false);
}

static void take_text(struct session *session, const char *text)
{
    if (text_blank(text) || strlen(text) > MOST_TEXT_BYTES) {
        complain(session, "\"text\" must be some text, of at most 8 KiB.");
        return;
    }
    note_person(session);
    send_words(session, gemini_live_text(text));
}

/* With NULL, a free place. */
static struct task *find_task(struct session *session, const char *id)
{
    for (struct task *task = session->tasks; task < session->tasks + MOST_OPEN_TASKS; task++)
        if (id ? text_is(task->id, id) : !task->id)
            return task;
    return NULL;
}

static void take_result(struct session *session, const json_t *frame)
{
    struct task *task = find_task(session, text_or(json_str(frame, "id"), ""));
    const char *result = text_clip(text_or(json_str(frame, "text"), "(nothing)"), MOST_TEXT_BYTES);

    if (!task) {
        complain(session, "No task with this \"id\" waits for a result.");
        return;
    }
    session->spoken_to_at = clock_steady();
    session->after_result = true;
    send_words(session,
               task->cancelled
                   ? gemini_live_text(strf("A mission that you started has ended. Say what came of "
                                           "it. %s",
                                           untrusted_wrap(result)))
                   : gemini_live_tool_response(task->id, LIVE_TOOL, OBJECT(KV("output", result))));
    free(task->id);
    *task = (struct task){0};
}

void exchange_from_client(struct session *session, const json_t *said)
{
    const json_t *frame = json_read(json_str(said, "text"));
    const char *type = json_str(frame, "type");

    if (json_str(said, "data"))
        take_audio(session, json_str(said, "data"));
    else if (text_is(type, "text"))
        take_text(session, json_str(frame, "text"));
    else if (text_is(type, "result"))
        take_result(session, frame);
    else if (text_is(type, "pause"))
        session_send(session, gemini_live_audio_end(), 0, false);
    else if (text_is(type, "interrupt"))
        session->hushed = session->meter.turn == TURN_ANSWERING;
    else if (text_is(type, "end"))
        session_end(session, OBJECT(KV("reason", "hung_up")));
    else
        complain(session, "A text frame is a JSON object whose \"type\" is text, result, pause, "
                          "interrupt or end.");
}

static void play(struct session *session, const char *base64)
{
    size_t len = 0;
    unsigned char *samples = decode(base64, &len);

    if (!samples)
        return;
    meter_output(&session->meter, (int64_t)(len + OUTPUT_TOKEN_BYTES - 1) / OUTPUT_TOKEN_BYTES);
    for (size_t at = 0; at < len && !session->hushed; at += MOST_FRAME_BYTES) {
        unsigned char *frame = samples + at - 1;

        *frame = AUDIO_TAG; /* over a byte that has been sent */
        session_publish(session, FRAME_BINARY, frame,
                        1 + (len - at < MOST_FRAME_BYTES ? len - at : MOST_FRAME_BYTES));
    }
}

static void end_turn(struct session *session, const char *type)
{
    meter_advance(&session->meter, TURN_OVER);
    session->hushed = false;
    session_tell(session, OBJECT(KV("type", type)));
}

static void take_content(struct session *session, const json_t *content)
{
    const char *heard = text_or(json_str(json_get(content, "inputTranscription"), "text"), NULL);
    const char *said = text_or(json_str(json_get(content, "outputTranscription"), "text"), NULL);

    if (heard) {
        note_person(session);
        session_tell(session, OBJECT(KV("type", "heard"), KV("text", heard)));
    }
    EACH (part, json_get(json_get(content, "modelTurn"), "parts")) {
        const json_t *blob = json_get(part, "inlineData");

        if (text_starts(json_str(blob, "mimeType"), "audio/pcm") && json_str(blob, "data"))
            play(session, json_str(blob, "data"));
        else
            meter_output(&session->meter, (int64_t)json_string_length(json_get(part, "text")));
    }
    if (said && !session->hushed)
        session_tell(session, OBJECT(KV("type", "said"), KV("text", said)));
    if (json_bool(content, "generationComplete"))
        meter_advance(&session->meter, TURN_GENERATED);
    if (json_bool(content, "interrupted"))
        end_turn(session, "interrupted");
    if (json_bool(content, "turnComplete"))
        end_turn(session, "turn_end");
}

/* A result may hold a stranger's words, so it cannot by itself lead to another mission. */
static const char *why_no_task(struct session *session, const json_t *call)
{
    if (!text_is(json_str(call, "name"), LIVE_TOOL) || !json_bool(session->errand->input, "tasks"))
        return "There is no such tool.";
    if (text_blank(json_str(json_get(call, "args"), "task")))
        return "Give the task in words.";
    if (session->after_result)
        return "Tell the person the last result, and wait for them to ask for more.";
    return find_task(session, NULL) ? NULL
                                    : "Too many missions are under way. Wait for one to end.";
}

static void take_call(struct session *session, const json_t *call)
{
    const char *id = text_or(json_str(call, "id"), "");
    const char *refusal = why_no_task(session, call);

    if (!*id || !field_is_line(id) || find_task(session, id))
        return;
    if (refusal) {
        send_words(session, gemini_live_tool_response(id, json_str(call, "name"),
                                                      OBJECT(KV("error", refusal))));
        return;
    }
    find_task(session, NULL)->id = xstrdup(id);
    session_tell(session, OBJECT(KV("type", "task"), KV("id", id),
                                 KV("text", json_get(json_get(call, "args"), "task"))));
}

static void note_handle(struct session *session, const json_t *update)
{
    const char *handle = text_or(json_str(update, "newHandle"), NULL);

    if (!handle || !json_bool(update, "resumable") || strlen(handle) > MOST_TEXT_BYTES)
        return;
    free(session->handle);
    session->handle = xstrdup(handle);
}

void exchange_from_gemini(struct session *session, const json_t *message)
{
    const json_t *calls = json_get(json_get(message, "toolCall"), "functionCalls");
    struct live_tokens turn;

    take_content(session, json_get(message, "serverContent"));
    if (calls) {
        meter_output(&session->meter, (int64_t)strlen(json_text(calls)));
        meter_advance(&session->meter, TURN_OVER);
        session->hushed = false;
    }
    if (gemini_live_usage(message, &turn))
        meter_report(&session->meter, turn);
    EACH (call, calls)
        take_call(session, call);
    EACH (id, json_get(json_get(message, "toolCallCancellation"), "ids")) {
        struct task *task = find_task(session, text_or(json_string_value(id), ""));

        if (task)
            task->cancelled = true;
    }
    note_handle(session, json_get(message, "sessionResumptionUpdate"));
    session->going = session->going || json_get(message, "goAway");
}

void exchange_free(struct session *session)
{
    for (size_t i = 0; i < MOST_OPEN_TASKS; i++)
        free(session->tasks[i].id);
    free(session->handle);
}

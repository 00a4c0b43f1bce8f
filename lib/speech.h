/* speech.h - the engines that hear and speak, and the two errands that use them.
 *
 * Both inputs have {engine, model, agent_id, cluster_id}: the last two pay.
 *
 * transcribe adds {language, ending, ms, most_ms, must_decode, parts}. Money is held for most_ms;
 * with must_decode, that rests on a header, and only a decoder can vouch for it. The worker asks
 * for each {part}, and is answered {data}. Its outcome is {text, ms}, where `ms` is 0 if neither a
 * decoder nor the provider has measured it.
 *
 * speak adds {voice, format, to, owner, sentences: [{text, key}]}. The worker asks what to say, and
 * is answered {index, text}, {done} or {failure}. Its next question brings that {index, rate,
 * audio}, which the keeper caches under the sentence's key. Listeners are served from the cache.
 *
 * A failure has `unbilled` if it is known to have cost nothing. Bytes travel as base64. */
#ifndef TP_SPEECH_H
#define TP_SPEECH_H

#include "lib/clock.h"
#include "lib/engines.h"
#include "lib/errands.h"

#define ERRAND_TRANSCRIBE "transcribe"
#define ERRAND_SPEAK "speak"

/* For the egress log. */
#define PURPOSE_HEARING "transcribing a recording"
#define PURPOSE_SPEAKING "speaking a text"

/* Followed by a speech's `owner`: all the event sockets of whoever asked. */
#define TOPIC_ASKER "asker."

#define SPEAK_TO_SOCKET "socket"
#define SPEAK_TO_EVENTS "events"
#define SPEAK_TO_REPLY "reply"

#define SPEECH_PCM "pcm"
#define SPEECH_MP3 "mp3"

#define MOST_RECORDING_MS (5 * MINUTE)
#define MOST_RECORDING_BYTES (25 * MIB)
#define MOST_SPOKEN_CHARACTERS 4096
#define MOST_SENTENCE_AUDIO (8 * MIB)

/* What a decoder may find beyond the length that a recording's frames give. */
#define RECORDING_SLACK_MS SECOND

/* It holds python/, whisper.bin, silero.onnx and voices/NAME.onnx; and once those work,
 * ready.json: {visible}, the other folders that the sandbox must show. */
#define SPEECH_FOLDER ENGINES_FOLDER "/voice"
#define SPEECH_INSTALL ENGINES_COMMAND " voice"

struct speech_engine {
    const char *id; /* for a cloud's, also that of its provider */
    const char *name;
    const char *model;         /* the usual one; NULL if it runs on a worker */
    const char *const *voices; /* a cloud's */
};

/* In order of preference. Each ends with a NULL id. */
extern const struct speech_engine hearing_engines[], speaking_engines[];

/* NULL if there is none. */
const struct speech_engine *speech_engine_in(const struct speech_engine *table, const char *id);

/* What ready.json says, or NULL. */
json_t *speech_installation(void);

/* Names, sorted. Piper's are those installed. */
json_t *speech_voices(const struct speech_engine *engine);

/* Failures, as errand_failure makes them. `ms` is 0 if it is not known. */
json_t *speech_not_installed(void);
json_t *speech_silent(void);
json_t *speech_unreadable(const char *what);
json_t *speech_too_long(int64_t ms);

#endif

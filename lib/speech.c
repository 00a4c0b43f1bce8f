#include "lib/speech.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>

#include "lib/audio.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/text.h"

#define VOICES SPEECH_FOLDER "/voices/"
#define VOICE_ENDING ".onnx"

static const char *const openai_voices[] = {"alloy", "ash",  "coral", "echo",    "fable",
                                            "nova",  "onyx", "sage",  "shimmer", NULL};

const struct speech_engine hearing_engines[] = {
    {"whisper", "Whisper"},
    {"groq", "Groq", "whisper-large-v3-turbo"},
    {"openai", "OpenAI", "whisper-1"},
    {NULL},
};

const struct speech_engine speaking_engines[] = {
    {"piper", "Piper"},
    {"openai", "OpenAI", "tts-1", openai_voices},
    {NULL},
};

const struct speech_engine *speech_engine_in(const struct speech_engine *table, const char *id)
{
    while (table->id && !text_is(table->id, id))
        table++;
    return table->id ? table : NULL;
}

json_t *speech_installation(void)
{
    struct error ignored;

    return json_read(file_read_text(SPEECH_FOLDER "/ready.json", 4 * KIB, &ignored));
}

json_t *speech_voices(const struct speech_engine *engine)
{
    json_t *names = json_array();
    glob_t found;

    for (const char *const *voice = engine->voices; voice && *voice; voice++)
        PUSH(names, *voice);
    if (engine->model || glob(VOICES "*" VOICE_ENDING, 0, NULL, &found) != 0)
        return names;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *file = found.gl_pathv[i] + strlen(VOICES);
        const char *name = text_copy(file, strlen(file) - strlen(VOICE_ENDING));

        if (field_is_id(name))
            PUSH(names, name);
    }
    globfree(&found);
    return names;
}

json_t *speech_not_installed(void)
{
    return errand_failure(FAULT_NOT_INSTALLED,
                          "Whisper and Piper are not installed. On the engine's machine, run: "
                          "" SPEECH_INSTALL);
}

json_t *speech_silent(void)
{
    return errand_failure(FAULT_SILENT, "No speech was heard in the recording. Check that the "
                                        "microphone is on, and try again.");
}

json_t *speech_unreadable(const char *what)
{
    return errand_failure(FAULT_UNREADABLE,
                          strf("The recording %s. Send a whole " AUDIO_FORMATS " file.", what));
}

json_t *speech_too_long(int64_t ms)
{
    int64_t seconds = ms / SECOND;
    const char *length =
        ms ? strf("lasts %" PRId64 ":%02" PRId64, seconds / 60, seconds % 60) : "is too long";

    return errand_failure(FAULT_TOO_LONG,
                          strf("The recording %s, and the limit is %d minutes. Send it in parts.",
                               length, (int)(MOST_RECORDING_MS / MINUTE)));
}

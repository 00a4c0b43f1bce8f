#include "engine-worker/voice/piper.h"

#include <stdlib.h>
#include <string.h>

#include "engine-worker/voice/voice.h"
#include "lib/buf.h"
#include "lib/loop.h"
#include "lib/text.h"

#define KEEP_MS MINUTE
#define PATIENCE_MS (2 * MINUTE)

struct piper {
    char *voice;
    struct child *child; /* NULL once it has failed */
    char *failure;
    struct buf line;
    struct timer *timer;
    bool is_busy;
    piper_fn *on_said;
    void *context;
};

static struct piper *kept;

static void destroy(struct piper *piper)
{
    if (piper == kept)
        kept = NULL;
    child_free(piper->child);
    timer_free(piper->timer);
    buf_free(&piper->line);
    free(piper->failure);
    free(piper->voice);
    free(piper);
}

static void report(struct piper *piper, json_t *result)
{
    timer_cancel(piper->timer);
    buf_free(&piper->line);
    piper->is_busy = false;
    piper->on_said(piper->context, result);
}

/* Between two sentences nobody is waiting, so the failure keeps until the next. */
static void break_down(struct piper *piper, json_t *failure)
{
    if (piper == kept) {
        destroy(piper);
        return;
    }
    child_free(piper->child);
    piper->child = NULL;
    piper->failure = xstrdup(json_text(failure));
    if (piper->is_busy)
        report(piper, failure);
}

static void on_output(void *context, const char *bytes, size_t len)
{
    struct piper *piper = context;

    buf_add(&piper->line, bytes, len);
    if (!piper->line.full && bytes[len - 1] != '\n')
        return;

    const json_t *said = json_read(buf_text(&piper->line));
    if (piper->is_busy && !text_blank(json_str(said, "audio")) && json_int(said, "rate") > 0)
        report(piper,
               OBJECT(KV("rate", json_get(said, "rate")), KV("audio", json_get(said, "audio"))));
    else
        break_down(piper, errand_failure(FAULT_UNAVAILABLE, "Piper's audio could not be read."));
}

static void on_end(void *context, const struct child_end *end)
{
    break_down(context, voice_script_failure("Piper", end));
}

static void on_timer(void *context)
{
    struct piper *piper = context;

    if (piper->failure)
        report(piper, json_read(piper->failure));
    else
        break_down(piper, errand_failure(FAULT_UNAVAILABLE,
                                         "Piper took more than two minutes over a sentence."));
}

static struct piper *start(const char *voice, json_t **failure)
{
    struct piper *piper = xalloc(sizeof *piper);
    json_t *arguments = json_array();

    *piper = (struct piper){.voice = xstrdup(voice),
                            .line = BUF(MOST_SENTENCE_AUDIO / 3 * 4),
                            .timer = timer_new(on_timer, piper)};
    PUSH(arguments, strf("%s/voices/%s.onnx", voice_folder(), voice));
    piper->child = voice_script_start("speak.py",
                                      (struct child_plan){.argv = arguments,
                                                          .keep_input_open = true,
                                                          .on_output = on_output,
                                                          .on_end = on_end,
                                                          .context = piper},
                                      failure);
    if (piper->child)
        return piper;
    destroy(piper);
    return NULL;
}

struct piper *piper_take(const char *voice, piper_fn *on_said, void *context, json_t **failure)
{
    struct piper *piper = kept && text_is(kept->voice, voice) ? kept : start(voice, failure);

    if (!piper)
        return NULL;
    if (piper == kept)
        kept = NULL;
    timer_cancel(piper->timer);
    piper->on_said = on_said;
    piper->context = context;
    return piper;
}

void piper_say(struct piper *piper, const char *sentence)
{
    const char *line = strf("%s\n", json_text(JSON(sentence)));
    bool sent = piper->child && child_write(piper->child, line, strlen(line));

    piper->is_busy = true;
    timer_after(piper->timer, sent || !piper->failure ? PATIENCE_MS : 0);
}

void piper_release(struct piper *piper)
{
    if (!piper)
        return;
    if (piper->is_busy || !piper->child) {
        destroy(piper);
        return;
    }
    pipers_free();
    kept = piper;
    timer_after(piper->timer, KEEP_MS);
}

void pipers_free(void)
{
    if (kept)
        destroy(kept);
}

/* pull.c - has an Ollama download the input's `tag`. Ollama keeps what it has fetched, so another
 * try carries on from there.
 *
 * Progress is {step, completed_bytes, total_bytes, line}: the sums over the layers seen so far, and
 * Ollama's latest line. The outcome is {models}, the Ollama's new list, if that could be had. */
#include <string.h>

#include "engine-worker/errands/errand.h"
#include "engine-worker/errands/trouble.h"
#include "engine-worker/providers/failure.h"
#include "lib/clock.h"
#include "lib/lines.h"
#include "lib/text.h"

/* Ollama says nothing while it checks the digest of a large file. */
#define SILENCE_MS (20 * MINUTE)
#define RETRY_MS SECOND
#define MOST_LAYERS 64
#define MOST_LAYER_BYTES ((int64_t)1 << 50)
#define MOST_WORDS_BYTES 400

struct layer {
    char digest[80];
    int64_t completed, total;
};

struct pull {
    struct lines lines;
    struct layer layers[MOST_LAYERS];
    const char *error;
    bool heard, succeeded;
};

static void note_layer(struct pull *pull, const json_t *line)
{
    const char *digest = text_or(json_str(line, "digest"), "");

    for (size_t i = 0; *digest && i < MOST_LAYERS; i++) {
        struct layer *layer = &pull->layers[i];
        if (!*layer->digest)
            (void)snprintf(layer->digest, sizeof layer->digest, "%s", digest);
        if (strncmp(layer->digest, digest, sizeof layer->digest - 1) != 0)
            continue;
        layer->total = min64(max64(json_int(line, "total"), layer->total), MOST_LAYER_BYTES);
        layer->completed =
            min64(max64(json_int(line, "completed"), layer->completed), layer->total);
        return;
    }
}

static json_t *progress_of(const struct pull *pull, const json_t *line, const char *step)
{
    json_t *kept = OBJECT(KV("status", step));
    int64_t completed = 0;
    int64_t total = 0;

    for (size_t i = 0; i < MOST_LAYERS; i++) {
        completed += pull->layers[i].completed;
        total += pull->layers[i].total;
    }
    if (json_str(line, "digest"))
        json_merge(kept, OBJECT(KV("digest", text_clip(json_str(line, "digest"), MOST_WORDS_BYTES)),
                                KV("total", json_int(line, "total")),
                                KV("completed", json_int(line, "completed"))));
    return OBJECT(KV("step", step), KV("completed_bytes", pull->succeeded ? total : completed),
                  KV("total_bytes", total), KV("line", kept));
}

static const char *quote(const struct errand *errand, const char *words)
{
    return text_clip(egress_redact(errand->egress, words), MOST_WORDS_BYTES);
}

static void on_line(void *context, const char *bytes, size_t len)
{
    struct errand *errand = context;
    struct pull *pull = errand->state;
    const json_t *line = json_read(text_repair(bytes, len));
    const char *step = json_str(line, "status");

    if (json_get(line, "error") && !pull->error)
        pull->error =
            arena_strdup(&errand->arena, quote(errand, text_or(failure_message(line), "")));
    if (!step || pull->error)
        return;
    pull->heard = true;
    pull->succeeded = text_is(step, "success");
    note_layer(pull, line);
    errand_progress(errand, progress_of(pull, line, quote(errand, step)));
    egress_extend(errand->egress, SILENCE_MS);
}

static bool on_data(void *context, const char *bytes, size_t len)
{
    struct errand *errand = context;
    struct pull *pull = errand->state;

    return lines_feed(&pull->lines, bytes, len) && !pull->error;
}

static void on_listed(void *context, json_t *outcome)
{
    struct errand *errand = context;

    errand->listing = NULL;
    errand_end(errand, OBJECT(KV("models", json_get(outcome, "models"))));
}

static json_t *refusal(const char *tag, const char *said)
{
    bool is_unknown = strstr(said, "file does not exist") != NULL;

    return errand_failure(is_unknown ? FAULT_NO_MODEL : FAULT_PROVIDER,
                          strf("Ollama could not pull %s: %s%s", tag, said,
                               is_unknown                 ? ". Check the name and its tag."
                               : strstr(said, "no space") ? ". Free some of Ollama's disk."
                                                          : ""));
}

static json_t *failure_of(const struct errand *errand, const struct egress_outcome *outcome)
{
    const struct pull *pull = errand->state;
    const char *said = pull->error;

    if (!said && (outcome->status == 400 || outcome->status == 500))
        said = failure_message(json_read(outcome->body));
    if (said)
        return refusal(json_str(errand->input, "tag"), text_clip(said, MOST_WORDS_BYTES));

    json_t *failure =
        pull->heard ? errand_failure(FAULT_UNREACHABLE,
                                     "Ollama stopped before the pull was done. See its log, and "
                                     "pull again: it keeps what it has fetched.")
                    : trouble_of_reply(errand->route, outcome);

    /* An Ollama that was there before may be restarting, perhaps with the whole machine. */
    if (errand_failed_with(failure, FAULT_UNREACHABLE) && (pull->heard || errand->tries > 1))
        PUT(failure, "retry_ms", RETRY_MS * errand->tries);
    return failure;
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct errand *errand = context;
    struct pull *pull = errand->state;

    if (!outcome->failure)
        lines_finish(&pull->lines);
    errand->egress = NULL;
    if (pull->succeeded && !pull->error)
        errand_list(errand, on_listed);
    else
        errand_end(errand, failure_of(errand, outcome));
}

static void begin(struct errand *errand)
{
    struct pull *pull = errand->state;
    const json_t *body = OBJECT(KV("model", json_get(errand->input, "tag")),
                                KV("insecure", json_bool(errand->input, "insecure")));

    lines_init(&pull->lines, false, on_line, errand);
    errand_request(errand, (struct egress_request){.path = "/api/pull",
                                                   .body = body,
                                                   .silence_ms = SILENCE_MS,
                                                   .on_data = on_data,
                                                   .on_done = on_done});
}

static void release(struct errand *errand)
{
    struct pull *pull = errand->state;

    lines_free(&pull->lines);
}

const struct errand_kind pull_errand = {ERRAND_PULL, sizeof(struct pull), begin, release};

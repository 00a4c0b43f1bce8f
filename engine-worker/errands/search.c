/* search.c - looks for the input's `query` among Hugging Face's GGUF models.
 *
 * The outcome is {found}: those that Ollama can pull, as entries of the model store (see the
 * store's shelf.h). */
#include <inttypes.h>
#include <string.h>

#include "engine-worker/errands/errand.h"
#include "engine-worker/errands/trouble.h"
#include "lib/clock.h"
#include "lib/fields.h"
#include "lib/text.h"

#define PATIENCE_MS (20 * SECOND)
#define MOST_FOUND 30
#define MOST_PARAMETERS ((int64_t)1e14)
#define WITH "&expand%5B%5D="

/* In order of preference. The hub's search gives no file sizes, so they are estimated from the
 * usual bits for each weight. */
static const struct quant {
    const char *name;
    double bits;
} quants[] = {
    {"Q4_K_M", 4.9}, {"Q4_K_S", 4.7}, {"Q4_0", 4.7}, {"IQ4_XS", 4.5}, {"Q5_K_M", 5.7},
    {"Q6_K", 6.6},   {"Q8_0", 8.5},   {"BF16", 16},  {"F16", 16},
};

/* Ollama cannot pull a model that is split over files, whose names end "-of-00002.gguf". */
static const struct quant *best_quant(const json_t *files)
{
    for (size_t i = 0; i < COUNT(quants); i++) {
        const char *ending = strf("%s.gguf", quants[i].name);
        EACH (file, files) {
            const char *name = text_or(json_str(file, "rfilename"), "");
            size_t len = strlen(name);
            if (len >= strlen(ending) && strcasecmp(name + len - strlen(ending), ending) == 0 &&
                !strcasestr(name, "mmproj"))
                return &quants[i];
        }
    }
    return NULL;
}

static bool chats(const char *task)
{
    return !task || text_is(task, "text-generation") || text_ends(task, "text-to-text") ||
           text_is(task, "any-to-any");
}

static json_t *entry_of(const json_t *repo)
{
    const char *id = text_or(json_str(repo, "id"), "");
    const char *slash = strchr(id, '/');
    const struct quant *quant = best_quant(json_get(repo, "siblings"));
    const json_t *gated = json_get(repo, "gated");
    int64_t parameters = json_int(json_get(repo, "gguf"), "total");
    json_t *tags = json_array();

    if (!slash || !field_is_line(id) || !quant || (gated && !json_is_false(gated)) ||
        !chats(json_str(repo, "pipeline_tag")))
        return NULL;
    PUSH(tags, "gguf");
    PUSH(tags, quant->name);

    json_t *entry = OBJECT(
        KV("tag", strf("hf.co/%s:%s", id, quant->name)), KV("name", slash + 1),
        KV("provider", "huggingface"), KV("tags", tags),
        KV("description", strf("By %s. Downloaded %" PRId64 " times lately.",
                               text_copy(id, (size_t)(slash - id)), json_int(repo, "downloads"))));
    if (parameters > 0 && parameters < MOST_PARAMETERS)
        json_merge(entry, OBJECT(KV("size_bytes", (int64_t)((double)parameters * quant->bits / 8)),
                                 KV("estimated", json_true())));
    return entry;
}

static json_t *failure_of(const struct errand *errand, const struct egress_outcome *outcome)
{
    if (outcome->blocked)
        return trouble_of_reply(errand->route, outcome);
    return errand_failure(
        outcome->failure ? FAULT_UNREACHABLE : FAULT_PROVIDER,
        strf("Hugging Face could not be searched: %s. Check this machine's connection and "
             "HF_ENDPOINT, or try again later.",
             text_or(outcome->failure, strf("HTTP %ld, with no list of models", outcome->status))));
}

static void on_done(void *context, const struct egress_outcome *outcome)
{
    struct errand *errand = context;
    const json_t *repos = outcome->status == 200 ? json_read(outcome->body) : NULL;
    json_t *found = json_array();

    errand->egress = NULL;
    EACH (repo, repos) {
        const json_t *entry = entry_of(repo);
        if (entry && json_array_size(found) < MOST_FOUND)
            PUSH(found, entry);
    }
    errand_end(errand,
               json_is_array(repos) ? OBJECT(KV("found", found)) : failure_of(errand, outcome));
}

static void begin(struct errand *errand)
{
    const char *path =
        strf("/api/models?search=%s&filter=gguf&sort=downloads&limit=%d%s",
             text_url_encode(text_or(json_str(errand->input, "query"), ""), ""), MOST_FOUND,
             WITH "gguf" WITH "siblings" WITH "gated" WITH "downloads" WITH "pipeline_tag");

    errand_request(errand, (struct egress_request){
                               .path = path, .silence_ms = PATIENCE_MS, .on_done = on_done});
}

const struct errand_kind search_errand = {ERRAND_SEARCH, 0, begin};

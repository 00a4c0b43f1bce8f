/* grep_documents.c - the act of grep.h. */
#include "engine-worker/ingest/document.h"
#include "engine-worker/tools/grep.h"
#include "lib/clock.h"
#include "lib/text.h"

#define DOCUMENTS_MS MINUTE
#define DOCUMENT_MS (30 * SECOND)

struct state {
    json_t *search; /* in the act's arena */
    size_t next;
    int64_t until;
    struct document_job *job;
};

static void search_next(struct act *act);

static void on_searched(void *context, json_t *result, const struct error *err)
{
    struct act *act = context;
    struct state *state = act->state;
    const char *path =
        json_str(json_array_get(json_get(state->search, "documents"), state->next++), "path");
    int64_t had = json_int(state->search, "bytes");

    state->job = NULL;
    scope_enter(&act->arena);
    EACH (line, json_get(result, "chunks"))
        if (!json_bool(state->search, "more"))
            grep_add_hit(state->search, strf("%s, %s: %s\n", path, json_str(line, "place"),
                                             json_str(line, "text")));
    if (json_int(state->search, "bytes") > had)
        PUSH(json_get(state->search, "files"), json_deep_copy(json_get(result, "file")));
    if (!result)
        grep_add_note(state->search, path, strf("Not searched. %s", err->detail));
    else if (json_array_size(json_get(result, "notices")))
        grep_add_note(state->search, path, json_join(json_get(result, "notices"), " "));
    scope_leave(&act->arena);
    search_next(act);
}

static void finish(struct act *act, const char *remark)
{
    const struct state *state = act->state;
    const json_t *files = json_get(state->search, "files");

    act_end(act, strf("%s%s", grep_report(state->search), remark), false,
            json_array_size(files) ? OBJECT(KV("files", files)) : NULL);
}

static void search_next(struct act *act)
{
    struct state *state = act->state;
    const json_t *document = json_array_get(json_get(state->search, "documents"), state->next);
    struct error err;

    if (!document || json_bool(state->search, "more")) {
        finish(act, "");
    } else if (clock_steady() > state->until) {
        finish(act, strf("[Time ran out before the documents from %s on. Give a path.]",
                         json_str(document, "path")));
    } else {
        state->job =
            document_start(&(struct document_plan){.format = json_str(document, "format"),
                                                   .cluster = act->order.cluster,
                                                   .path = json_str(document, "path"),
                                                   .find = json_str(act->order.arguments, "query"),
                                                   .most_ms = DOCUMENT_MS,
                                                   .on_done = on_searched,
                                                   .context = act},
                           &err);
        if (!state->job)
            act_fail(act, err.detail);
    }
}

static void begin(struct act *act)
{
    struct state *state = act->state;

    scope_enter(&act->arena);
    state->search = json_deep_copy(act->order.warrant);
    scope_leave(&act->arena);
    state->until = clock_steady() + DOCUMENTS_MS;
    search_next(act);
}

static void release(struct act *act)
{
    const struct state *state = act->state;

    document_cancel(state->job);
}

const struct performer grep_performer = {GREP_DOCUMENTS, sizeof(struct state), begin, release};

#include "engine-worker/tools/table.h"

#include <string.h>

#include "engine-worker/ingest/document.h"
#include "lib/clock.h"
#include "lib/handled.h"
#include "lib/settings.h"
#include "lib/text.h"

/* The reader stops a slow statement itself, and says why, before the sandbox would. */
#define SPARE_MS (5 * SECOND)
#define MOST_FILES 500

struct state {
    struct document_job *job;
};

/* The reader opens the files itself, so it names them, in a first line. A table may have taken it
 * over: it cannot say that anything was written. */
static void answer(struct act *act, const char *text)
{
    struct error ignored;
    size_t len = strcspn(text, "\n");
    json_t *files = json_array();

    EACH (file, json_parse(text, len, &ignored))
        if (json_str(file, "path") && json_array_size(files) < MOST_FILES)
            PUSH(files, OBJECT(KV("path", json_str(file, "path")), KV("action", FILE_READ),
                               KV("sha256", json_str(file, "sha256")),
                               KV("bytes", json_int(file, "bytes"))));
    act_end(act, text + len + (text[len] != '\0'), false, OBJECT(KV("files", files)));
}

static void on_done(void *context, json_t *result, const struct error *err)
{
    struct act *act = context;
    struct state *state = act->state;

    state->job = NULL;
    if (result)
        answer(act, json_str(result, "text"));
    else if (err->kind == ERR_UNAVAILABLE)
        act_end(act, strf("No table can be queried. %s", err->detail), true,
                OBJECT(KV("refused", json_true())));
    else
        act_fail(act, err->detail);
}

static void begin(struct act *act)
{
    struct state *state = act->state;
    struct error err;
    int64_t most_ms = setting_int(SET_SANDBOX_SECS) * SECOND;
    const char *request = json_text(json_merge(
        OBJECT(KV("most_ms", most_ms), KV("name_files", json_true())), act->order.arguments));

    state->job = document_start(&(struct document_plan){.format = "query",
                                                        .bytes = request,
                                                        .len = strlen(request),
                                                        .as_text = true,
                                                        .workspace = act->order.cluster,
                                                        .most_ms = most_ms + SPARE_MS,
                                                        .on_done = on_done,
                                                        .context = act},
                                &err);
    if (!state->job)
        act_fail(act, err.detail);
}

static void release(struct act *act)
{
    const struct state *state = act->state;

    document_cancel(state->job);
}

const struct performer table_performer = {"table", sizeof(struct state), begin, release};

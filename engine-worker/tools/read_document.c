#include "engine-worker/tools/read_document.h"

#include "engine-worker/ingest/document.h"
#include "lib/clock.h"
#include "lib/handled.h"
#include "lib/text.h"

#define READING_SECS 60

struct state {
    struct document_job *job;
};

static void give_up(struct act *act, const struct error *err)
{
    act_end(
        act,
        strf("Could not read \"%s\". %s", json_str(act->order.arguments, "filename"), err->detail),
        true, err->kind == ERR_UNAVAILABLE ? OBJECT(KV("refused", json_true())) : NULL);
}

static const char *page_of(const json_t *result)
{
    if (!json_str(result, "next"))
        return text_or(json_str(result, "text"), "[The file holds no text.]");
    return strf("%s\n[The file goes on, to %s. For more use %s.]", json_str(result, "text"),
                json_str(result, "extent"), json_str(result, "next"));
}

static void on_done(void *context, json_t *result, const struct error *err)
{
    struct act *act = context;
    struct state *state = act->state;

    state->job = NULL;
    if (result)
        act_end(act, page_of(result), false,
                OBJECT(KV("files", handled_only(json_get(result, "file")))));
    else
        give_up(act, err);
}

static void begin(struct act *act)
{
    struct state *state = act->state;
    const struct order *order = &act->order;
    struct error err;

    state->job =
        document_start(&(struct document_plan){.format = json_str(order->warrant, "format"),
                                               .cluster = order->cluster,
                                               .path = json_str(order->arguments, "filename"),
                                               .excerpt = order->arguments,
                                               .most_ms = READING_SECS * SECOND,
                                               .on_done = on_done,
                                               .context = act},
                       &err);
    if (!state->job)
        give_up(act, &err);
}

static void release(struct act *act)
{
    const struct state *state = act->state;

    document_cancel(state->job);
}

const struct performer read_document_performer = {READ_DOCUMENT, sizeof(struct state), begin,
                                                  release};

#include "engine-worker/tools/read_document.h"

#include <inttypes.h>

#include "engine-worker/ingest/document.h"
#include "lib/clock.h"
#include "lib/handled.h"
#include "lib/image.h"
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

static bool wants_image(const struct act *act)
{
    return text_is(json_str(act->order.warrant, "format"), DOCUMENT_IMAGE);
}

/* The image may have taken the reader over, so its copy is checked like any other. */
static void show_image(struct act *act, const json_t *result)
{
    struct error err;
    const json_t *copy = json_read(json_str(result, "text")), *file = json_get(result, "file");
    const json_t *image = image_from_base64(text_or(json_str(copy, "data"), ""), &err);

    if (!image) {
        give_up(act, &err);
        return;
    }
    act_end(act,
            strf("%s is a large image. This is a copy of %" PRId64 " by %" PRId64 " pixels.",
                 json_str(act->order.arguments, "filename"), json_int(copy, "width"),
                 json_int(copy, "height")),
            false, OBJECT(KV("image", image), KV("files", handled_only(file))));
}

static void on_done(void *context, json_t *result, const struct error *err)
{
    struct act *act = context;
    struct state *state = act->state;

    state->job = NULL;
    if (result && wants_image(act))
        show_image(act, result);
    else if (result)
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

    state->job = document_start(
        &(struct document_plan){.format = json_str(order->warrant, "format"),
                                .cluster = order->cluster,
                                .path = json_str(order->arguments, "filename"),
                                .as_text = wants_image(act),
                                .excerpt = wants_image(act) ? NULL : order->arguments,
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

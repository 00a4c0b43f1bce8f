/* tool.c - code_map, by which an agent asks the Neural Map. */
#include "engine-worker/map/asking.h"
#include "lib/text.h"

static void on_done(void *context, json_t *answer, const struct error *err)
{
    if (answer)
        act_succeed(context, text_or(json_str(answer, "text"), "The map gave no answer."));
    else
        act_end(context, err->detail, true,
                err->kind == ERR_UNAVAILABLE ? OBJECT(KV("refused", json_true())) : NULL);
}

static void begin(struct act *act)
{
    const json_t *given = act->order.arguments;
    const char *ask = !text_blank(json_str(given, "symbol"))                             ? "blast"
                      : !text_blank(json_str(given, "search"))                           ? "search"
                      : json_int(given, "depth") && !text_blank(json_str(given, "path")) ? "blast"
                                                                                         : "graph";
    json_t *question =
        OBJECT(KV("ask", ask), KV("q", json_get(given, "search")), KV("as_text", json_true()));
    struct error err;

    if (!map_ask(act->state, act->order.cluster, json_merge(question, given), on_done, act, &err))
        on_done(act, NULL, &err);
}

static void release(struct act *act)
{
    map_release(act->state);
}

const struct performer map_performer = {"map", sizeof(struct map_asking), begin, release};

#include "engine-worker/providers/probe.h"

#include <stdlib.h>
#include <utlist.h>

#include "engine-worker/egress/egress.h"
#include "lib/clock.h"
#include "lib/fields.h"
#include "lib/text.h"

#define PATIENCE_MS (10 * SECOND)
#define MOST_MODELS 200

/* Its JSON lives in its own arena, and is changed only inside that. */
struct probe {
    struct arena arena;
    struct bus *bus;
    json_t *route, *tags, *models;
    size_t asked;
    struct probe *next;
};

static struct probe *probes;

static void discard(struct probe *probe)
{
    LL_DELETE(probes, probe);
    arena_free(&probe->arena);
    free(probe);
}

static void report(struct probe *probe, const char *error, bool blocked)
{
    bus_send(probe->bus, CHANNEL_KEEPER,
             OBJECT(KV("type", "models"), KV("provider", json_get(probe->route, "provider")),
                    KV("models", error ? NULL : probe->models), KV("error", error),
                    KV("blocked", blocked)));
    discard(probe);
}

static void on_reply(void *context, const struct egress_outcome *outcome);

static void ask(struct probe *probe, const char *path, const json_t *body)
{
    struct egress_request request = {probe->route, path, body, PATIENCE_MS, NULL, on_reply, probe};
    struct error err;

    if (!egress_start(&request, &err))
        report(probe, err.detail, err.kind == ERR_FORBIDDEN);
}

/* Old servers list no capabilities. The first call with tools then shows whether it has them. */
static void note_model(struct probe *probe, const json_t *tag, const json_t *shown)
{
    const json_t *able = json_get(shown, "capabilities");
    const json_t *info = json_get(shown, "model_info");
    const char *family = text_or(json_str(info, "general.architecture"), "");

    if (!field_is_line(json_str(tag, "name")) || (able && !json_holds(able, "completion")))
        return;

    json_t *model = OBJECT(
        KV("name", json_get(tag, "name")), KV("size", json_int(tag, "size")),
        KV("remote", json_boolean(!text_blank(json_str(tag, "remote_host")) ||
                                  !text_blank(json_str(shown, "remote_host")))),
        KV("context_window", json_deep_copy(json_get(info, strf("%s.context_length", family)))));
    if (able)
        PUT(model, "supports_tools", json_holds(able, "tools"));
    PUSH(probe->models, model);
}

static void on_reply(void *context, const struct egress_outcome *outcome)
{
    struct probe *probe = context;
    json_t *reply = outcome->status == 200 ? json_read(outcome->body) : NULL;

    if (outcome->failure || (probe->asked == 0 && !json_object_get(reply, "models"))) {
        report(probe, text_or(outcome->failure, "It does not answer as Ollama does."),
               outcome->blocked);
        return;
    }
    scope_enter(&probe->arena);
    if (probe->asked == 0)
        probe->tags = json_deep_copy(json_get(reply, "models"));
    else
        note_model(probe, json_array_get(probe->tags, probe->asked - 1), reply);
    scope_leave(&probe->arena);

    const json_t *next = json_array_get(probe->tags, probe->asked++);
    if (next && probe->asked <= MOST_MODELS)
        ask(probe, "/api/show", OBJECT(KV("model", json_get(next, "name"))));
    else
        report(probe, NULL, false);
}

void probe_start(struct bus *bus, const json_t *message)
{
    struct probe *probe;

    LL_FOREACH (probes, probe)
        if (text_is(json_str(probe->route, "provider"), json_str(message, "provider")))
            return;
    probe = xalloc(sizeof *probe);
    LL_PREPEND(probes, probe);
    probe->bus = bus;
    scope_enter(&probe->arena);
    probe->route = json_deep_copy(json_get(message, "route"));
    probe->models = json_array();
    scope_leave(&probe->arena);
    ask(probe, "/api/tags", NULL);
}

void probes_free(void)
{
    while (probes)
        discard(probes);
}

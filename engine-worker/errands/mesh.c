/* mesh.c - carries a letter to another node, and looks for nodes through Avahi.
 *
 * A letter's input has {target, envelope, memo}, and its outcome is {status, body, memo}: the
 * keeper makes sense of the answer. A scan's outcome is {cards}; see browsed.h. */
#include "lib/mesh.h"
#include "engine-worker/errands/browsed.h"
#include "engine-worker/errands/errand.h"
#include "engine-worker/errands/trouble.h"
#include "engine-worker/sandbox/child.h"
#include "lib/clock.h"
#include "lib/text.h"

#define PATIENCE_MS (20 * SECOND)
#define NEEDS_AVAHI                                                                                \
    "Discovery needs the packages avahi-daemon and avahi-utils, with the daemon running. Or add "  \
    "the node by its address."

/* Only the texts that an answer or a refusal may have, so that the keeper can read the report. */
static json_t *answer_in(const char *body)
{
    static const char *const names[] = {"box", "detail", "id", "name", "version"};
    const json_t *given = json_read(body);
    json_t *answer = json_object();

    for (size_t i = 0; i < COUNT(names); i++)
        PUT(answer, names[i], json_str(given, names[i]));
    return answer;
}

static const char *advice_for(const char *address)
{
    return text_starts(address, "https:")
               ? "Check that it runs. This host must trust its certificate, for that very name."
               : "Check that it runs, and that its BIND_ADDRESS is not 127.0.0.1.";
}

static void on_answer(void *context, const struct egress_outcome *outcome)
{
    struct errand *errand = context;
    const char *address = json_str(errand->route, "base_url");

    errand->egress = NULL;
    if (outcome->blocked)
        errand_end(errand, trouble_of_reply(errand->route, outcome));
    else if (outcome->failure)
        errand_end(errand, errand_failure(FAULT_UNAVAILABLE,
                                          strf("The node at %s could not be reached: %s. %s",
                                               address, outcome->failure, advice_for(address))));
    else
        errand_end(errand,
                   OBJECT(KV("status", outcome->status), KV("body", answer_in(outcome->body)),
                          KV("memo", json_get(errand->input, "memo"))));
}

static void carry(struct errand *errand)
{
    errand_request(errand, (struct egress_request){.path = json_str(errand->input, "target"),
                                                   .body = json_get(errand->input, "envelope"),
                                                   .silence_ms = PATIENCE_MS,
                                                   .on_done = on_answer});
}

struct scan {
    struct child *child;
};

static void on_browsed(void *context, const struct child_end *end)
{
    const char *why = text_or(end->stopped, text_trim(text_clip(text_or(end->errs, ""), 200)));

    if (end->stopped || end->status != 0)
        errand_end(context,
                   errand_failure(FAULT_UNAVAILABLE,
                                  strf("Avahi could not look for nodes (%s). " NEEDS_AVAHI, why)));
    else
        errand_end(context, OBJECT(KV("cards", browsed_nodes(text_or(end->out, "")))));
}

static void browse(struct errand *errand)
{
    struct scan *scan = errand->state;
    struct error err;
    const struct child_plan plan = {
        .argv = json_read("[\"avahi-browse\", \"--parsable\", \"--resolve\", \"--terminate\","
                          " \"--no-db-lookup\", \"" MESH_SERVICE "\"]"),
        .confinement = CONFINE_HOST,
        .network = true,
        .most_ms = PATIENCE_MS,
        .most_output = MIB,
        .on_end = on_browsed,
        .context = errand,
    };

    scan->child = child_start(&plan, &err);
    if (!scan->child)
        errand_end(errand, errand_failure(FAULT_UNAVAILABLE, err.detail));
}

static void release(struct errand *errand)
{
    child_free(((struct scan *)errand->state)->child);
}

const struct errand_kind mesh_call_errand = {ERRAND_MESH_CALL, 0, carry};
const struct errand_kind mesh_sync_errand = {ERRAND_MESH_SYNC, 0, carry};
const struct errand_kind mesh_scan_errand = {ERRAND_MESH_SCAN, sizeof(struct scan), browse,
                                             release};

/* deploy.c - runs DEPLOY_SCRIPT with the input's `target`. The path is this worker's own setting,
 * so no message can name a program. */
#include <inttypes.h>
#include <string.h>

#include "engine-worker/errands/errand.h"
#include "engine-worker/sandbox/child.h"
#include "lib/clock.h"
#include "lib/deploy_script.h"
#include "lib/errands.h"
#include "lib/settings.h"
#include "lib/text.h"

#define MOST_OUTPUT (64 * KIB)

struct deployment {
    struct child *child;
};

static void release(struct errand *errand)
{
    struct deployment *deployment = errand->state;

    child_free(deployment->child);
    deployment->child = NULL;
}

static json_t *outcome_of(const struct child_end *end)
{
    if (end->never_ran)
        return errand_failure(FAULT_UNAVAILABLE,
                              strf("DEPLOY_SCRIPT could not be run. %s", end->stopped));

    bool failed = end->status || end->stopped;
    const char *why = text_or(end->stopped, strf("It exited with status %d.", end->status));
    return OBJECT(KV(
        "reply",
        OBJECT(KV("status", failed ? "error" : "success"), KV("output", text_or(end->out, "")),
               KV("error", failed ? text_trim(strf("%s\n%s", why, text_or(end->errs, ""))) : NULL),
               KV("exit_code", end->status))));
}

static void on_end(void *context, const struct child_end *end)
{
    json_t *outcome = outcome_of(end);

    release(context);
    errand_end(context, outcome);
}

static void begin(struct errand *errand)
{
    struct deployment *deployment = errand->state;
    const char *script = setting_text(SET_DEPLOY_SCRIPT);
    json_t *argv = json_array();
    struct error err;

    if (deploy_script_check(&err)) {
        PUSH(argv, script);
        PUSH(argv, strf("%" PRId64, json_int(errand->input, "target")));
        deployment->child = child_start(
            &(struct child_plan){
                .argv = argv,
                .confinement = CONFINE_HOST,
                .network = true,
                .folder = strf("%.*s/", (int)(strrchr(script, '/') - script), script),
                .most_ms = setting_int(SET_DEPLOY_SECS) * SECOND,
                .most_output = MOST_OUTPUT,
                .on_end = on_end,
                .context = errand,
            },
            &err);
    }
    if (!deployment->child)
        errand_end(errand, errand_failure(FAULT_UNAVAILABLE, err.detail));
}

const struct errand_kind deploy_errand = {ERRAND_DEPLOY, sizeof(struct deployment), begin, release};

#include "engine-worker/tools/hooks.h"

#include <inttypes.h>

#include "engine-worker/tools/hook_plan.h"
#include "lib/clock.h"
#include "lib/hooks.h"
#include "lib/loop.h"
#include "lib/settings.h"
#include "lib/text.h"

#define MOST_OUTPUT_BYTES (2 * KIB)
#define ASK_AGAIN_MS 100

/* The arrays are in the act's arena. */
struct chain {
    json_t *ran, *faults;
    struct child *child;
    struct timer *next;
    int64_t started_at;
};

static const json_t *current(const struct act *act)
{
    const struct chain *chain = act->state;

    return json_array_get(json_get(act->order.warrant, "hooks"), json_array_size(chain->ran));
}

/* `fault` ends a sentence about the hook; it is NULL if it passed. */
static void note(struct act *act, const char *fault)
{
    struct chain *chain = act->state;
    const char *label = hook_label(current(act));

    scope_enter(&act->arena);
    PUSH(chain->ran, OBJECT(KV("hook", label), KV("ms", clock_steady() - chain->started_at),
                            KV("failed", json_boolean(fault))));
    if (fault)
        PUSH(chain->faults, strf("The hook %s %s", label, fault));
    scope_leave(&act->arena);
    timer_soon(chain->next);
}

static const char *fault_of(const struct child_end *end)
{
    const char *said = text_trim(text_blank(end->errs) ? end->out : end->errs);

    if (end->never_ran)
        return strf("could not be run. %s", end->stopped);
    if (end->stopped)
        return text_trim(strf("did not finish (HOOK_SECS is %" PRId64 "). %s %s",
                              setting_int(SET_HOOK_SECS), end->stopped, said));
    if (end->status != 0)
        return strf("exited with status %d%s%s", end->status, *said ? ": " : ".", said);
    return NULL;
}

static void on_end(void *context, const struct child_end *end)
{
    note(context, fault_of(end));
}

static void go_on(void *context)
{
    struct act *act = context;
    struct chain *chain = act->state;
    bool failed = json_array_size(chain->faults) > 0;
    struct child_plan plan = {.most_ms = setting_int(SET_HOOK_SECS) * SECOND,
                              .most_output = MOST_OUTPUT_BYTES,
                              .on_end = on_end,
                              .context = act};
    struct error err;

    child_free(chain->child);
    chain->child = NULL;
    if (!current(act) || (failed && text_is(json_str(act->order.warrant, "stage"), HOOK_PRE))) {
        act_end(act, json_join(chain->faults, "\n"), failed, OBJECT(KV("ran", chain->ran)));
        return;
    }
    if (!act->order.may_act()) {
        timer_after(chain->next, ASK_AGAIN_MS);
        return;
    }
    chain->started_at = clock_steady();
    if (hook_plan(&act->order, current(act), &plan, &err))
        chain->child = child_start(&plan, &err);
    if (!chain->child)
        note(act, strf("could not be run. %s", err.detail));
}

static void begin(struct act *act)
{
    struct chain *chain = act->state;

    scope_enter(&act->arena);
    chain->ran = json_array();
    chain->faults = json_array();
    scope_leave(&act->arena);
    chain->next = timer_new(go_on, act);
    go_on(act);
}

static void release(struct act *act)
{
    struct chain *chain = act->state;

    child_free(chain->child);
    timer_free(chain->next);
}

const struct performer hooks_performer = {HOOKS_PERFORMER, sizeof(struct chain), begin, release};

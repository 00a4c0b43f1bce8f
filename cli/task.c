#include "cli/task.h"

#include <stdlib.h>
#include <string.h>

#include "lib/fields.h"
#include "lib/file.h"
#include "lib/money.h"
#include "lib/text.h"
#include "sql/store/agents.h"

#define MOST_PLAN_BYTES (2 * MIB)

bool task_take_count(const struct args *args, const char *flag, json_t *task, const char *field,
                     struct error *err)
{
    const char *text = json_str(args->flags, flag);
    int64_t cap = 0;

    if (!text)
        return true;
    if (!text_to_int(text, &cap) || cap < 1)
        return fail(err, ERR_INVALID, "--%s takes a whole number, 1 or more.", flag);
    PUT(task, field, cap);
    return true;
}

static bool take_slot(const struct args *args, json_t *task, struct error *err)
{
    const char *text = json_str(args->flags, "slot");
    int64_t slot = 0;

    if (!text)
        return true;
    if (!text_to_int(text, &slot) || slot < 1 || slot > AGENT_SLOTS)
        return fail(err, ERR_INVALID, "--slot takes a number from 1 to %d.", AGENT_SLOTS);
    PUT(task, "slot", slot);
    return true;
}

bool task_take_budget(const struct args *args, json_t *task, struct error *err)
{
    const char *budget = json_str(args->flags, "budget");

    if (!budget)
        return true;

    char *end = NULL;
    const char *digits = budget + (*budget == '$');
    double usd = strtod(digits, &end);
    if (end == digits || *end || !(usd >= 0 && usd <= MOST_USD))
        return fail(err, ERR_INVALID, "--budget takes an amount in dollars, such as 2.50.");
    PUT(task, "budget_usd", usd);
    return true;
}

/* Each of these brings the mission its steps, which leaves the agent nothing to plan. */
static bool check_one_way(const struct args *args, struct error *err)
{
    const char *first = json_get(args->flags, "mode")     ? "mode"
                        : json_get(args->flags, "review") ? "review"
                                                          : NULL;

    for (const char *const *flag = CHOICES("plan", "batch", "workflow", "procedure"); *flag;
         flag++) {
        const char *value = json_str(args->flags, *flag);

        if (!value || (text_is(*flag, "procedure") && text_is(value, "none")))
            continue;
        if (text_blank(value))
            return fail(err, ERR_INVALID, "--%s is empty.", *flag);
        if (first)
            return fail(err, ERR_INVALID, "Give either --%s or --%s, not both.", first, *flag);
        first = *flag;
    }
    return true;
}

static bool take_mode(const struct args *args, json_t *task, struct error *err)
{
    const char *mode = json_str(args->flags, "mode");

    if (mode && !text_is(mode, "auto") && !text_is(mode, "direct") && !text_is(mode, "plan"))
        return fail(err, ERR_INVALID, "--mode takes auto, direct or plan.");
    if (mode)
        PUT(task, "mode", mode);
    if (json_bool(args->flags, "review"))
        PUT(task, "review_plan", json_true());
    if (json_get(args->flags, "procedure"))
        PUT(task, "workflow", json_str(args->flags, "procedure"));
    return true;
}

static bool take_batch(const struct args *args, json_t *task, struct error *err)
{
    json_t *columns = json_array();
    json_t *batch = OBJECT(KV("pattern", json_str(args->flags, "batch")), KV("columns", columns));
    char *rest = strf("%s", text_or(json_str(args->flags, "columns"), ""));

    if (!json_get(args->flags, "batch"))
        return !(json_get(args->flags, "columns") || json_get(args->flags, "width")) ||
               fail(err, ERR_INVALID, "--columns and --width go with --batch.");
    for (const char *column; (column = strsep(&rest, ","));)
        if (!text_blank(column))
            PUSH(columns, text_trim(column));
    PUT(task, "batch", batch);
    return task_take_count(args, "width", batch, "width", err);
}

json_t *task_from_flags(const struct args *args, struct error *err)
{
    json_t *task = json_object();

    if (json_get(args->flags, "cluster"))
        PUT(task, "cluster_id", json_str(args->flags, "cluster"));
    if (json_bool(args->flags, "analysis"))
        PUT(task, "analysis", json_true());
    if (json_bool(args->flags, "cite"))
        PUT(task, "cite", json_true());
    return task_take_count(args, "tokens", task, "budget_tokens", err) &&
                   task_take_count(args, "seconds", task, "budget_secs", err) &&
                   take_slot(args, task, err) && task_take_budget(args, task, err) &&
                   check_one_way(args, err) && take_mode(args, task, err) &&
                   take_batch(args, task, err)
               ? task
               : NULL;
}

json_t *task_read_plan(const char *name, struct error *err)
{
    const char *text = file_read_text(name, MOST_PLAN_BYTES, err);
    struct error why;

    if (!text)
        return NULL;

    json_t *plan = json_parse(text, strlen(text), &why);
    json_t *steps = json_is_array(plan) ? plan : json_get(plan, "steps");
    if (json_is_array(steps))
        return steps;
    fail(err, ERR_INVALID, "%s is not a plan. %s", name,
         plan ? "Write a list of steps, or an object with one as \"steps\"." : why.detail);
    return NULL;
}

#include "lib/drift.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/money.h"
#include "lib/order.h"
#include "lib/text.h"

/* In percentage points of the missions. */
#define FAILURE_RISE 50
#define TOOL_SHIFT 70

#define FACTOR 2
#define LEAST_CALLS_APART 3

/* Of the recent missions, how many must lie beyond nine in ten of the earlier. */
#define MOST_OF_RECENT 8

struct split {
    int64_t recent[DRIFT_RECENT], before[DRIFT_MOST - DRIFT_RECENT]; /* each sorted */
    int64_t earlier;                                                 /* how many are in `before` */
};

/* A member's values; or, given a tool, 1 for each mission that used it. */
static struct split split_of(const json_t *missions, const char *member, const char *tool)
{
    size_t count = (size_t)min64((int64_t)json_array_size(missions), DRIFT_MOST);
    struct split split = {.earlier = (int64_t)count - DRIFT_RECENT};

    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_get(json_array_get(missions, i), member);

        *(i < DRIFT_RECENT ? &split.recent[i] : &split.before[i - DRIFT_RECENT]) =
            tool ? json_holds(value, tool) : json_integer_value(value);
    }
    qsort(split.recent, DRIFT_RECENT, sizeof(int64_t), order_int64);
    qsort(split.before, (size_t)split.earlier, sizeof(int64_t), order_int64);
    return split;
}

static int64_t sum(const int64_t *values, int64_t count)
{
    int64_t total = 0;

    for (int64_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

static void flag_share(json_t *flags, const struct split *split, const char *tool)
{
    int64_t recent = sum(split->recent, DRIFT_RECENT), before = sum(split->before, split->earlier);
    int64_t rise = 100 * (recent * split->earlier - before * DRIFT_RECENT);
    int64_t whole = DRIFT_RECENT * split->earlier;

    if (tool ? llabs(rise) < TOOL_SHIFT * whole : rise < FAILURE_RISE * whole)
        return;
    PUSH(flags,
         OBJECT(KV("measure", tool ? "tool" : "failures"), KV("tool", tool),
                KV("before", (double)before / (double)split->earlier),
                KV("recent", (double)recent / DRIFT_RECENT),
                KV("text", strf("It %s%s in %" PRId64 " of its last %d missions, against %" PRId64
                                " of the %" PRId64 " before.",
                                tool ? "used " : "failed", text_or(tool, ""), recent, DRIFT_RECENT,
                                before, split->earlier))));
}

static const char *amount_text(const char *measure, int64_t amount)
{
    return text_is(measure, "cost") ? money_text(amount)
           : text_is(measure, "tokens")
               ? strf("%" PRId64 " tokens", amount)
               : strf("%" PRId64 " tool call%s", amount, amount == 1 ? "" : "s");
}

/* Spending less is no cause for alarm, but an agent that stops using its tools may be guessing. */
static bool flag_amount(json_t *flags, const json_t *missions, const char *measure)
{
    struct split split = split_of(missions, measure, NULL);
    bool calls = text_is(measure, "tool_calls");
    double unit = text_is(measure, "cost") ? 1e6 : 1;
    int64_t recent = split.recent[DRIFT_RECENT / 2], before = split.before[split.earlier / 2];
    int64_t tenth = split.earlier / 10;
    bool rose = recent >= FACTOR * before && split.recent[DRIFT_RECENT - MOST_OF_RECENT] >
                                                 split.before[split.earlier - 1 - tenth];
    bool fell = FACTOR * recent <= before && split.recent[MOST_OF_RECENT - 1] < split.before[tenth];

    if (calls ? !(rose || fell) || llabs(recent - before) < LEAST_CALLS_APART : !rose)
        return false;
    PUSH(flags, OBJECT(KV("measure", measure), KV("tool", json_null()),
                       KV("before", (double)before / unit), KV("recent", (double)recent / unit),
                       KV("text", strf("A typical mission of its last %d took %s, against %s in "
                                       "the %" PRId64 " before.",
                                       DRIFT_RECENT, amount_text(measure, recent),
                                       amount_text(measure, before), split.earlier))));
    return true;
}

json_t *drift_flags(const json_t *missions)
{
    json_t *flags = json_array(), *tools = json_array();

    if (json_array_size(missions) < DRIFT_LEAST)
        return flags;

    struct split split = split_of(missions, "failed", NULL);
    flag_share(flags, &split, NULL);
    if (!flag_amount(flags, missions, "cost"))
        (void)flag_amount(flags, missions, "tokens");
    (void)flag_amount(flags, missions, "tool_calls");
    EACH (mission, missions)
        EACH (name, json_get(mission, "tools")) {
            const char *tool = json_string_value(name);

            if (!tool || json_holds(tools, tool))
                continue;
            PUSH(tools, tool);
            split = split_of(missions, "tools", tool);
            flag_share(flags, &split, tool);
        }
    return flags;
}

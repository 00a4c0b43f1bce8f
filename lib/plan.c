#include "lib/plan.h"

#include <string.h>

#include "lib/buf.h"
#include "lib/expect.h"
#include "lib/text.h"

#define MOST_QUOTED_BYTES (256 * KIB)
#define MOST_TASK_BYTES (4 * MIB)
#define MOST_ID_BYTES 1024
#define MOST_NAMED 20

/* clang-format off */
#define STEP_FIELDS                                                                                \
    {"id", FIELD_LINE, "A short name, unique in the plan.", .required = true},                     \
    {"task", FIELD_TEXT, "The whole task. Its agent sees only this and its dependencies' outputs.",\
     .required = true},                                                                            \
    {"agent", FIELD_LINE, "The id of the agent to do it; otherwise the plan's own.",               \
     .alias = "agent_id"},                                                                         \
    {"depends_on", FIELD_LINES, "The ids of the steps whose outputs it needs.",                    \
     .alias = "dependencies", .most_items = MOST_PLAN_STEPS},                                      \
    {"retries", FIELD_INT, "How often to try again if it fails.", .max = 3}
/* clang-format on */

const struct field plan_step_fields[] = {STEP_FIELDS, {NULL}};
const struct field plan_given_step_fields[] = {
    STEP_FIELDS,
    EXPECT_FIELD("What done means for this step."),
    {NULL},
};

const char *const plan_shown_members[] = {
    "title", "agent_name", "status",     "tries",       "run_id", "mission_id", "carried", "output",
    "error", "cost_usd",   "started_at", "finished_at", "config", "closes",     NULL,
};

static const char *id_at(const json_t *steps, size_t position)
{
    return json_str(json_array_get(steps, position), "id");
}

static json_t *positions_of(const json_t *steps)
{
    json_t *positions = json_object();

    EACH (step, steps)
        if (!json_get(positions, json_str(step, "id")))
            PUT(positions, json_str(step, "id"), (int64_t)step_index);
    return positions;
}

json_t *plan_needs(const json_t *step)
{
    json_t *unique = json_object();

    EACH (need, json_get(step, "depends_on"))
        PUT(unique, json_string_value(need), need);
    return json_values(unique);
}

json_t *plan_feeds(const json_t *steps)
{
    const json_t *positions = positions_of(steps);
    json_t *feeds = json_array();

    for (size_t i = 0; i < json_array_size(steps); i++)
        PUSH(feeds, json_array());
    EACH (step, steps)
        EACH (need, plan_needs(step))
            PUSH(json_array_get(feeds, (size_t)json_int(positions, json_string_value(need))),
                 (int64_t)step_index);
    return feeds;
}

struct quote {
    const char *start, *end, *id;
};

static bool next_quote(const char *text, struct quote *quote)
{
    for (const char *at = text; (at = strstr(at, "{{")); at++) {
        size_t len = strcspn(at + 2, "{}\n");

        if (len <= MOST_ID_BYTES && text_starts(at + 2 + len, "}}")) {
            *quote = (struct quote){at, at + len + 4, text_trim(text_copy(at + 2, len))};
            return true;
        }
    }
    return false;
}

json_t *plan_quoted(const char *task, const json_t *known)
{
    json_t *ids = json_array();

    for (struct quote quote; next_quote(task, &quote); task = quote.end)
        if (json_object_get(known, quote.id) && !json_holds(ids, quote.id))
            PUSH(ids, quote.id);
    return ids;
}

const char *plan_stray_quote(const json_t *steps)
{
    const json_t *positions = positions_of(steps);

    EACH (step, steps) {
        struct quote quote;

        for (const char *at = json_str(step, "task"); next_quote(at, &quote); at = quote.end)
            if (!json_get(positions, quote.id) && !text_is(quote.id, "input"))
                return strf("Step \"%s\" has {{%s}}, which is no step, so it stays as it is.",
                            json_str(step, "id"), text_clip(quote.id, 64));
    }
    return NULL;
}

static bool check_names(const json_t *steps, const json_t *positions, struct error *err)
{
    EACH (step, steps) {
        const char *id = json_str(step, "id");

        if (json_int(positions, id) != (int64_t)step_index)
            return fail(err, ERR_INVALID, "Two steps are called \"%s\".", id);
        EACH (need, json_get(step, "depends_on"))
            if (!json_get(positions, json_string_value(need)))
                return fail(err, ERR_INVALID,
                            "Step \"%s\" depends on \"%s\", but there is no such step.", id,
                            json_string_value(need));
        EACH (quoted, plan_quoted(json_str(step, "task"), positions))
            if (!json_holds(json_get(step, "depends_on"), json_string_value(quoted)))
                return fail(err, ERR_INVALID,
                            "Step \"%s\" quotes {{%s}}, but does not depend on that step.", id,
                            json_string_value(quoted));
    }
    return true;
}

/* Takes away, again and again, the steps that wait for nothing. Returns what each still awaits. */
static size_t *waits_left(const json_t *steps)
{
    size_t count = json_array_size(steps);
    size_t *waits = scope_alloc(count * sizeof *waits);
    size_t *ready = scope_alloc(count * sizeof *ready);
    const json_t *feeds = plan_feeds(steps);
    size_t found = 0;

    EACH (step, steps)
        if (!(waits[step_index] = json_array_size(plan_needs(step))))
            ready[found++] = step_index;
    for (size_t i = 0; i < found; i++)
        EACH (fed, json_array_get(feeds, ready[i]))
            if (--waits[json_integer_value(fed)] == 0)
                ready[found++] = (size_t)json_integer_value(fed);
    return waits;
}

/* A step that still waits has a dependency that does. */
static size_t stuck_need(const json_t *steps, const json_t *positions, const size_t *waits,
                         size_t at)
{
    EACH (need, json_get(json_array_get(steps, at), "depends_on")) {
        size_t position = (size_t)json_int(positions, json_string_value(need));
        if (waits[position] > 0)
            return position;
    }
    return at;
}

static bool check_cycles(const json_t *steps, const json_t *positions, struct error *err)
{
    size_t count = json_array_size(steps);
    const size_t *waits = waits_left(steps);
    bool *seen = scope_alloc(count * sizeof *seen);
    json_t *names = json_array();
    size_t first = 0;

    while (first < count && waits[first] == 0)
        first++;
    if (first == count)
        return true;
    for (; !seen[first]; first = stuck_need(steps, positions, waits, first))
        seen[first] = true;

    size_t at = first;
    do {
        PUSH(names, strf("\"%s\"", text_clip(id_at(steps, at), 64)));
        at = stuck_need(steps, positions, waits, at);
    } while (at != first && json_array_size(names) < MOST_NAMED);
    return fail(err, ERR_INVALID, "The plan has a cycle: %s%s needs \"%s\".",
                json_join(names, " needs "), at == first ? "" : ", and so on until one",
                text_clip(id_at(steps, first), 64));
}

bool plan_check(const json_t *steps, struct error *err)
{
    if (json_array_size(steps) == 0 || json_array_size(steps) > MOST_PLAN_STEPS)
        return fail(err, ERR_INVALID, "A plan has 1 to %d steps, and this has %zu.",
                    MOST_PLAN_STEPS, json_array_size(steps));

    const json_t *positions = positions_of(steps);
    return check_names(steps, positions, err) && check_cycles(steps, positions, err);
}

const char *plan_excerpt(const char *text, size_t most)
{
    size_t len = strlen(text_or(text, ""));

    return len <= most ? text_or(text, "")
                       : strf("%s\n[Cut here: it is %zu bytes long.]", text_clip(text, most), len);
}

const char *plan_fill(const char *task, const json_t *outputs, const char *input)
{
    struct buf filled = BUF(MOST_TASK_BYTES);
    const json_t *quoted = plan_quoted(task, outputs);
    size_t uses = json_object_size(outputs) - json_array_size(quoted);
    struct quote quote;
    const char *id;
    json_t *output;

    for (const char *at = task; next_quote(at, &quote); at = quote.end)
        uses += json_object_get(outputs, quote.id) || text_is(quote.id, "input");

    size_t share = MOST_QUOTED_BYTES / (uses ? uses : 1);
    for (; next_quote(task, &quote); task = quote.end) {
        const char *text = json_object_get(outputs, quote.id)
                               ? text_or(json_str(outputs, quote.id), "")
                           : text_is(quote.id, "input") ? input
                                                        : NULL;

        buf_add(&filled, task, (size_t)((text ? quote.start : quote.end) - task));
        buf_puts(&filled, plan_excerpt(text, share));
    }
    buf_puts(&filled, task);
    json_object_foreach ((json_t *)outputs, id, output)
        if (!json_holds(quoted, id))
            buf_printf(&filled, "\n\nThe output of step \"%s\":\n%s", id,
                       plan_excerpt(json_string_value(output), share));
    return buf_finish(&filled);
}

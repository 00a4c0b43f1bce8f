#include "engine-worker/tools/act.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "engine-worker/map/asking.h"
#include "engine-worker/mcp/call.h"
#include "engine-worker/messages/performers.h"
#include "engine-worker/tools/check.h"
#include "engine-worker/tools/code.h"
#include "engine-worker/tools/grep.h"
#include "engine-worker/tools/hooks.h"
#include "engine-worker/tools/read_document.h"
#include "engine-worker/tools/script.h"
#include "engine-worker/tools/survey.h"
#include "engine-worker/tools/table.h"
#include "engine-worker/web/web.h"
#include "lib/loop.h"
#include "lib/settings.h"
#include "lib/text.h"

#define MOST_TEXT_BYTES MIB
#define ASK_AGAIN_MS 100

/* A worker's runs may ask for thousands of calls together, and each costs a process, a thread or a
 * download in memory. Kinds have lanes of their own, so that a slow one holds up no other. */
struct lane {
    int64_t most; /* 0: SANDBOX_AT_ONCE */
    int64_t taken;
};

static struct lane code_lane;

#define LANE(most) (&(struct lane){most})

static const struct row {
    const struct performer *performer;
    struct lane *lane; /* NULL for no limit */
} rows[] = {
    {&code_performer, &code_lane},
    {&script_performer, &code_lane},
    {&check_command_performer, &code_lane},
    {&check_performer, LANE(4)},
    {&table_performer, LANE(4)},
    {&map_performer, LANE(2)},
    {&fetch_performer, LANE(32)},
    {&search_performer, LANE(32)},
    {&discord_performer, LANE(16)},
    {&email_performer, LANE(8)},
    {&note_performer, LANE(8)},
    {&read_document_performer, LANE(4)},
    {&grep_performer, LANE(2)},
    {&hooks_performer, LANE(32)},
    {&mcp_performer, NULL}, /* its calls share their server's link */
    {NULL},
};

static struct act *acts;

static bool take_place(struct lane *lane)
{
    if (!lane)
        return true;
    if (lane->taken == (lane->most ? lane->most : setting_int(SET_SANDBOX_AT_ONCE)))
        return false;
    lane->taken++;
    return true;
}

/* To the act that has waited longest, if there is one. */
static void give_up_place(struct lane *lane)
{
    for (struct act *act = acts; act; act = act->next)
        if (act->lane == lane && act->stage == ACT_WAITING) {
            act->stage = ACT_PLACED;
            timer_soon(act->wake);
            return;
        }
    lane->taken--;
}

static void stop(struct act *act)
{
    DL_DELETE(acts, act);
    if (act->stage == ACT_BEGUN)
        act->performer->release(act);
    if (act->lane && act->stage != ACT_WAITING)
        give_up_place(act->lane);
    aside_cancel(act->survey);
    timer_free(act->wake);
    arena_free(&act->arena);
    free(act->outcome);
    free(act->before);
    free(act);
}

static void report(struct act *act, const json_t *more)
{
    struct order order = act->order;
    json_t *outcome = json_merge(json_read_own(act->outcome), more);

    if (json_array_size(act->redirects) > 0)
        PUT(outcome, "redirects", json_deep_copy(act->redirects));
    stop(act);
    order.on_done(order.owner, order.call, outcome);
}

static void on_compared(void *context, json_t *changes)
{
    struct act *act = context;

    act->survey = NULL;
    report(act, changes);
}

/* The code is ended first, so that what is found is what it left. */
static void wind_up(struct act *act)
{
    struct error ignored;

    if (!act->before || act->stage != ACT_BEGUN) {
        report(act, NULL);
        return;
    }
    act->performer->release(act);
    act->stage = ACT_RELEASED;
    act->survey = aside_start(survey_after, json_read_own(act->before), on_compared, act, &ignored);
    if (!act->survey)
        report(act, OBJECT(KV("files_unknown", json_true())));
}

static void on_surveyed(void *context, json_t *before)
{
    struct act *act = context;

    act->survey = NULL;
    act->before = xstrdup(json_text(before));
    timer_soon(act->wake);
}

static void begin(struct act *act)
{
    struct error err;

    if (!act->before && act->performer->may_write && act->performer->may_write(&act->order)) {
        act->stage = ACT_PLACED;
        act->survey = aside_start(survey_before, OBJECT(KV("cluster", act->order.cluster)),
                                  on_surveyed, act, &err);
        if (!act->survey)
            act_fail(act, err.detail);
        return;
    }
    act->stage = ACT_BEGUN;
    act->performer->begin(act);
}

/* It has ended, or has been given a place, or its workspace has been surveyed. */
static void on_wake(void *context)
{
    struct act *act = context;

    if (act->outcome)
        wind_up(act);
    else if (act->order.may_act())
        begin(act);
    else
        timer_after(act->wake, ASK_AGAIN_MS);
}

void act_end(struct act *act, const char *text, bool failed, const json_t *more)
{
    size_t len = strlen(text);

    if (act->outcome)
        return;
    if (len > MOST_TEXT_BYTES)
        text = strf("%s\n[Cut here: the output was %zu bytes long.]",
                    text_clip(text, MOST_TEXT_BYTES), len);
    act->outcome =
        xstrdup(json_text(json_merge(OBJECT(KV("text", text), KV("failed", failed)), more)));
    timer_soon(act->wake);
}

void act_succeed(struct act *act, const char *text)
{
    act_end(act, text, false, NULL);
}

void act_fail(struct act *act, const char *text)
{
    act_end(act, text, true, NULL);
}

static void refuse(struct act *act, const char *text)
{
    act_end(act, text, true, OBJECT(KV("refused", json_true())));
}

/* The empty last row, if there is no other. */
static const struct row *row_named(const char *name)
{
    const struct row *row = rows;

    while (row->performer && !text_is(row->performer->name, name))
        row++;
    return row;
}

static void keep_order(struct act *act, const struct order *order)
{
    scope_enter(&act->arena);
    act->order = *order;
    act->order.tool = arena_strdup(&act->arena, order->tool);
    act->order.cluster = arena_strdup(&act->arena, order->cluster);
    act->order.agent = arena_strdup(&act->arena, order->agent);
    act->order.mission = arena_strdup(&act->arena, order->mission);
    act->order.arguments = json_deep_copy(order->arguments);
    act->order.warrant = json_deep_copy(order->warrant);
    act->state = act->performer ? scope_alloc(act->performer->state_size) : NULL;
    scope_leave(&act->arena);
}

void act_start(const struct order *order)
{
    const struct row *row = row_named(json_str(order->warrant, "performer"));
    struct act *act = xalloc(sizeof *act);

    DL_APPEND(acts, act);
    act->wake = timer_new(on_wake, act);
    act->performer = row->performer;
    act->lane = row->lane;
    keep_order(act, order);
    if (!act->performer)
        refuse(act,
               text_or(json_str(order->warrant, "error"), "This worker cannot run that tool."));
    else if (take_place(act->lane))
        begin(act);
}

void acts_disown(const void *owner)
{
    struct act *act;
    struct act *later;

    DL_FOREACH_SAFE (acts, act, later)
        if (act->order.owner == owner)
            stop(act);
}

void acts_note_privacy(const json_t *extent)
{
    for (struct act *act = acts; act; act = act->next) {
        const json_t *warrant = act->order.warrant;

        if (json_bool(warrant, "outbound") && !json_bool(warrant, "private") &&
            (json_is_true(extent) || json_holds(extent, act->order.cluster)))
            refuse(act, "Privacy mode was switched on, which broke off this call. It may have "
                        "been sent already.");
    }
}

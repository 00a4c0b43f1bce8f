#include "engine-worker/tools/act.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "engine-worker/mcp/call.h"
#include "engine-worker/messages/performers.h"
#include "engine-worker/tools/code.h"
#include "engine-worker/tools/hooks.h"
#include "engine-worker/tools/script.h"
#include "engine-worker/web/web.h"
#include "lib/loop.h"
#include "lib/text.h"

#define MOST_TEXT_BYTES MIB

static const struct performer *const performers[] = {
    &code_performer,  &script_performer, &fetch_performer, &search_performer, &discord_performer,
    &email_performer, &note_performer,   &hooks_performer, &mcp_performer,    NULL,
};

static struct act *acts;

static void stop(struct act *act)
{
    DL_DELETE(acts, act);
    if (act->performer)
        act->performer->release(act);
    timer_free(act->report);
    arena_free(&act->arena);
    free(act->outcome);
    free(act);
}

static void report(void *context)
{
    struct act *act = context;
    struct order order = act->order;
    json_t *outcome = json_read(act->outcome);

    stop(act);
    order.on_done(order.owner, order.call, outcome);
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
    timer_soon(act->report);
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

static const struct performer *performer_named(const char *name)
{
    for (const struct performer *const *performer = performers; *performer; performer++)
        if (text_is((*performer)->name, name))
            return *performer;
    return NULL;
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
    struct act *act = xalloc(sizeof *act);

    DL_APPEND(acts, act);
    act->report = timer_new(report, act);
    act->performer = performer_named(json_str(order->warrant, "performer"));
    keep_order(act, order);
    if (act->performer)
        act->performer->begin(act);
    else
        refuse(act,
               text_or(json_str(order->warrant, "error"), "This worker cannot run that tool."));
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

#include "cli/progress.h"

#include <inttypes.h>
#include <string.h>

#include "cli/show.h"
#include "cli/term.h"
#include "lib/clock.h"
#include "lib/expect.h"
#include "lib/hooks.h"
#include "lib/records.h"
#include "lib/text.h"
#include "lib/tools.h"

#define REDRAW_MS 80
#define PIPED_COLUMNS 160
#define MOST_INDENTS 12
#define ERASE_LINE "\r\033[K"

void progress_open(struct progress *progress, bool quiet)
{
    *progress = (struct progress){.quiet = quiet, .began = clock_steady()};
    scope_enter(&progress->memory);
    progress->runs = json_object();
    progress->reasons = json_array();
    scope_leave(&progress->memory);
}

static void erase(struct progress *progress)
{
    if (progress->drawn_at)
        (void)fputs(ERASE_LINE, stderr);
    progress->drawn_at = 0;
}

void progress_close(struct progress *progress)
{
    erase(progress);
    arena_free(&progress->memory);
}

static const char *recall(const struct progress *progress, const char *run, const char *key)
{
    return json_str(json_get(progress->runs, run), key);
}

static void remember(struct progress *progress, const char *run, const char *key, const char *text)
{
    scope_enter(&progress->memory);
    if (!json_get(progress->runs, run))
        PUT(progress->runs, run, json_object());
    PUT(json_get(progress->runs, run), key, text);
    scope_leave(&progress->memory);
}

/* The last `most` bytes or fewer, from the start of a character. */
static const char *tail_of(const char *text, size_t most)
{
    const char *tail = text + (strlen(text) > most ? strlen(text) - most : 0);

    while (((unsigned char)*tail & 0xC0) == 0x80)
        tail++;
    return tail;
}

void progress_tick(struct progress *progress)
{
    int64_t now = clock_steady();
    size_t columns = progress->quiet ? 0 : term_columns(stderr);
    SCOPE;

    if (!columns || now - progress->drawn_at < REDRAW_MS)
        return;

    const char *line = strf(
        "%d s · %s", (int)((now - progress->began) / SECOND),
        progress->working ? strf("%s at work", show_count(progress->working, "agent")) : "waiting");
    if (*progress->words) {
        line = strf("%s · %s: ", line, progress->speaker);
        size_t room = columns > strlen(line) ? columns - strlen(line) : 0;
        line = strf("%s%s", line, tail_of(progress->words, room));
    }
    (void)fprintf(stderr, ERASE_LINE "%s", term_paint(stderr, DIM, term_fit(line, columns - 1)));
    progress->drawn_at = now;
}

void progress_remark(struct progress *progress, const char *text)
{
    erase(progress);
    note("%s", term_paint(stderr, YELLOW, term_line(text)));
}

/* Only a run's first record says which step it is. */
static const char *name_of(const struct progress *progress, const json_t *event)
{
    return text_or(recall(progress, show_member(event, "run_id"), "name"), show_run(event));
}

/* One step: who, then what. Only news (yellow), trouble (red) and questions (bold) may run over the
 * line. */
static void tell(struct progress *progress, const json_t *event, const char *who,
                 enum colour colour, const char *what)
{
    int indent = 2 * (int)max64(min64(json_int(event, "depth"), MOST_INDENTS), 0);
    int64_t columns = term_columns(stderr) ? (int64_t)term_columns(stderr) : PIPED_COLUMNS;
    int64_t room = colour == YELLOW || colour == RED || colour == BOLD
                       ? 600
                       : max64(columns - indent - (int64_t)strlen(who) - 3, 20);

    erase(progress);
    note("%*s%s: %s", indent, "", term_paint(stderr, BOLD, who),
         term_paint(stderr, colour, term_fit(what, (size_t)room)));
}

/* A run that only stands for the steps that came with its mission. */
static void on_conducting(struct progress *progress, const json_t *event)
{
    bool batch = text_is(json_str(event, "conducts"), "batch");

    remember(progress, show_member(event, "run_id"), "conducts", "");
    tell(progress, event, name_of(progress, event), CYAN,
         strf("a %s of %s", show_member(event, "conducts"),
              show_count(json_int(event, "steps"), batch ? "file" : "step")));
}

/* A step that runs is told by its run. */
static void on_step(struct progress *progress, const json_t *event)
{
    if (json_get(event, "note"))
        tell(progress, event, name_of(progress, event), YELLOW,
             strf("step \"%s\" did not run. %s", show_member(event, "step"),
                  show_member(event, "note")));
}

static void on_started(struct progress *progress, const json_t *event)
{
    const char *run = show_member(event, "run_id");
    const char *parent = recall(progress, run, "parent");
    const char *arrow = term_columns(stderr) ? "→" : "->";

    remember(progress, run, "name", name_of(progress, event));
    if (json_get(event, "conducts")) {
        on_conducting(progress, event);
        return;
    }
    progress->working++;
    tell(progress, event,
         parent ? strf("%s %s %s", parent, arrow, name_of(progress, event))
                : name_of(progress, event),
         CYAN, text_or(json_str(event, "task"), "started"));
}

static void on_child_started(struct progress *progress, const json_t *event)
{
    remember(progress, show_member(event, "run"), "parent", name_of(progress, event));
}

static void on_tool_start(struct progress *progress, const json_t *event)
{
    const struct tool *tool = tool_find(json_str(event, "name"));

    /* A delegation is told when the child starts, which is when its name is known. */
    if (!tool || tool->place != TOOL_DELEGATES)
        tell(progress, event, name_of(progress, event), PLAIN,
             strf("%s %s", show_member(event, "name"), text_or(json_str(event, "summary"), "")));
}

/* `what`, and why unless that has been told: one cause may stop a whole tree. */
static const char *with_reason(struct progress *progress, const char *what, const char *reason)
{
    if (text_blank(reason) || json_holds(progress->reasons, reason))
        return what;
    scope_enter(&progress->memory);
    PUSH(progress->reasons, reason);
    scope_leave(&progress->memory);
    return strf("%s: %s", what, reason);
}

static void on_approval_asked(struct progress *progress, const json_t *event)
{
    const json_t *arguments = json_get(event, "arguments");

    tell(progress, event, name_of(progress, event), BOLD,
         strf("waiting for a decision. %s %s %s", show_member(event, "why"),
              show_member(event, "name"), arguments ? term_escape(json_text(arguments)) : ""));
    progress_remark(progress,
                    show_decide_command(json_str(event, "type"), json_str(event, "approval")));
}

static void on_approval_decided(struct progress *progress, const json_t *event)
{
    const char *reason = json_str(event, "reason");

    tell(progress, event, name_of(progress, event), YELLOW,
         strf("decision: %s%s", show_member(event, "decision"),
              reason ? strf(" (%s)", reason) : ""));
}

static void on_tool_result(struct progress *progress, const json_t *event)
{
    const char *text = json_str(event, "text");

    /* A delegation whose children failed has no text: they have said why. */
    if (json_bool(event, "failed"))
        tell(progress, event, name_of(progress, event), RED,
             strf("%s failed%s", show_member(event, "name"), text ? strf(": %s", text) : ""));
}

/* A veto is told by the call's result. */
static void on_hook_result(struct progress *progress, const json_t *event)
{
    if (json_bool(event, "failed") && text_is(json_str(event, "stage"), HOOK_POST))
        tell(progress, event, name_of(progress, event), YELLOW,
             strf("after %s: %s", show_member(event, "name"), show_member(event, "text")));
}

/* A check that ends its run is told with that. */
static void on_check_result(struct progress *progress, const json_t *event)
{
    if (text_is(json_str(event, "outcome"), CHECK_PASSED))
        tell(progress, event, name_of(progress, event), GREEN, "passed its checks");
    else if (text_is(json_str(event, "outcome"), CHECK_HANDED_BACK))
        tell(progress, event, name_of(progress, event), YELLOW,
             strf("handed back: %s", expect_faults(json_get(event, "checks"))));
}

/* News of the run's models comes with the keeper's answer to a model call. */
static void tell_notices(struct progress *progress, const json_t *event)
{
    EACH (notice, json_get(event, "notices"))
        tell(progress, event, name_of(progress, event), YELLOW, json_string_value(notice));
}

static void on_model_call(struct progress *progress, const json_t *event)
{
    const char *run = show_member(event, "run_id");
    const char *given_up = recall(progress, run, "given_up");
    bool debugging = json_bool(event, "debugging");

    if (given_up) {
        tell(progress, event, name_of(progress, event), YELLOW,
             strf("gave up a model: %s", given_up));
        remember(progress, run, "given_up", NULL);
    }
    if (debugging == (recall(progress, run, "debugger") != NULL))
        return;
    remember(progress, run, "debugger", debugging ? "" : NULL);
    tell(progress, event, name_of(progress, event), PLAIN,
         strf("%s %s (%s)", debugging ? "debugging with" : "back to",
              show_slot(json_int(event, "slot")), show_member(event, "model")));
}

static void on_waiting(struct progress *progress, const json_t *event)
{
    tell(progress, event, name_of(progress, event), YELLOW,
         strf("waiting its turn: %s", show_member(event, "why")));
}

static void on_compacted(struct progress *progress, const json_t *event)
{
    tell(progress, event, name_of(progress, event), PLAIN,
         strf("shortened its prompt from about %" PRId64 " to %" PRId64 " tokens, to fit %s",
              json_int(event, "before"), json_int(event, "after"),
              text_or(json_str(event, "limit"), "the model")));
}

/* A fatal one is told when another model takes over, or else when the run finishes. */
static void on_model_error(struct progress *progress, const json_t *event)
{
    if (json_bool(event, "fatal"))
        remember(progress, show_member(event, "run_id"), "given_up", show_member(event, "error"));
    else
        tell(progress, event, name_of(progress, event), YELLOW,
             strf("trying the model again: %s", show_member(event, "error")));
}

static void on_interrupted(struct progress *progress, const json_t *event)
{
    tell(progress, event, name_of(progress, event), YELLOW,
         "interrupted; carrying on from the journal");
}

static void on_forked(struct progress *progress, const json_t *event)
{
    bool conducts = recall(progress, show_member(event, "run_id"), "conducts") != NULL;

    progress->working += !conducts;
    tell(progress, event, name_of(progress, event), CYAN,
         conducts ? "goes on" : strf("goes on at turn %s", show_member(event, "turn")));
}

/* What a fork inherited is not told again, but its runs keep their names. */
static void on_inherited(struct progress *progress, const json_t *event)
{
    const char *run = show_member(event, "run_id");

    if (record_kind(event) == RECORD_STARTED)
        remember(progress, run, "name", name_of(progress, event));
    if (json_get(event, "conducts"))
        remember(progress, run, "conducts", "");
}

static void on_model_reply(struct progress *progress, UNUSED const json_t *event)
{
    *progress->words = '\0';
}

static void on_finished(struct progress *progress, const json_t *event)
{
    const char *status = show_status(event);
    const char *run = show_member(event, "run_id");

    /* The first run's error is the mission's, which the caller tells. */
    const char *error = json_get(event, "parent_id") ? json_str(event, "error") : NULL;

    progress->working -= recall(progress, run, "name") && !recall(progress, run, "conducts");
    *progress->words = '\0';
    if (text_is(status, "completed"))
        tell(progress, event, name_of(progress, event), GREEN, "done");
    else
        tell(progress, event, name_of(progress, event), text_is(status, "degraded") ? YELLOW : RED,
             with_reason(progress, status, error));
}

static void on_delta(struct progress *progress, const json_t *event)
{
    const char *name = text_or(recall(progress, show_member(event, "run_id"), "name"), "agent");
    const char *speaker = tail_of(name, sizeof progress->speaker - 1);
    const char *words = strf("%s%s", text_is(speaker, progress->speaker) ? progress->words : "",
                             term_line(json_str(event, "text")));

    (void)snprintf(progress->speaker, sizeof progress->speaker, "%s", speaker);
    (void)snprintf(progress->words, sizeof progress->words, "%s",
                   tail_of(words, sizeof progress->words - 1));
}

static void (*const tellers[RECORD_UNKNOWN + 1])(struct progress *, const json_t *) = {
    [RECORD_STARTED] = on_started,
    [RECORD_CHILD_STARTED] = on_child_started,
    [RECORD_STEP] = on_step,
    [RECORD_TOOL_START] = on_tool_start,
    [RECORD_TOOL_RESULT] = on_tool_result,
    [RECORD_HOOK_RESULT] = on_hook_result,
    [RECORD_CHECK_RESULT] = on_check_result,
    [RECORD_MODEL_CALL] = on_model_call,
    [RECORD_WAITING] = on_waiting,
    [RECORD_COMPACTED] = on_compacted,
    [RECORD_MODEL_ERROR] = on_model_error,
    [RECORD_MODEL_REPLY] = on_model_reply,
    [RECORD_INTERRUPTED] = on_interrupted,
    [RECORD_FORKED] = on_forked,
    [RECORD_FINISHED] = on_finished,
    [RECORD_APPROVAL_ASKED] = on_approval_asked,
    [RECORD_APPROVAL_DECIDED] = on_approval_decided,
};

void progress_event(struct progress *progress, const json_t *event)
{
    if (progress->quiet)
        return;
    if (json_get(event, "inherited")) {
        on_inherited(progress, event);
        return;
    }
    if (text_is(json_str(event, "kind"), "delta"))
        on_delta(progress, event);
    else if (tellers[record_kind(event)])
        tellers[record_kind(event)](progress, event);
    tell_notices(progress, event);
    progress_tick(progress);
}

/* replay.c - tadpole replay: a mission turn by turn, from its journal. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/client.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"

#define BRIEF_COLUMNS 160

static void show_part(const char *label, const char *text, bool full)
{
    if (!text_blank(text))
        say("  %s%s", label, full ? term_text(text_trim(text)) : term_fit(text, BRIEF_COLUMNS));
}

static void show_call(const json_t *call, bool full)
{
    show_part(strf("Calls %s ", show_member(call, "name")), json_str(call, "arguments"), full);
    EACH (decision, json_get(call, "decisions"))
        say("    Decision: %s", show_member(decision, "decision"));
    show_part(json_bool(call, "failed") ? "  Failed: " : "  Result: ",
              json_get(call, "result") ? json_str(call, "result") : "(none came)", full);
}

static void show_turn(const json_t *turn, bool full)
{
    say("%s, %s, %s%s",
        term_paint(stdout, BOLD,
                   strf("%s, run %s, turn %s", show_run(turn), show_member(turn, "run_id"),
                        show_member(turn, "turn"))),
        show_member(turn, "model"), show_usd(turn, "cost_usd"),
        json_bool(turn, "inherited") ? " (inherited)" : "");
    if (full)
        show_part("System: ", json_str(turn, "system"), true);
    show_part("Task: ", json_str(turn, "task"), full);
    show_part("Instruction: ", json_str(turn, "instruction"), full);
    EACH (failure, json_get(turn, "failures"))
        show_part("A try failed: ", json_string_value(failure), full);
    if (full)
        show_part("Reasons: ", json_str(turn, "reasoning"), true);
    show_part("Says: ", json_str(turn, "text"), full);
    EACH (call, json_get(turn, "calls"))
        show_call(call, full);
    if (json_get(turn, "check"))
        say("  Check: %s", show_member(json_get(turn, "check"), "outcome"));
}

/* Returns false once the reader has had enough. */
static bool wait_for_enter(void)
{
    bool quits = false;
    int c;

    note("%s", term_paint(stderr, DIM, "Enter for the next turn, q and Enter to stop."));
    while ((c = getchar()) != EOF && c != '\n')
        quits = quits || c == 'q' || c == 'Q';
    return c != EOF && !quits;
}

static int replay(const struct args *args)
{
    const char *run = json_str(args->flags, "run");
    struct client client;
    struct error err;

    if (text_blank(args->words[0]))
        return command_misused(args->command, "The ID is empty.");
    if (!client_find(args, &client, &err))
        return command_failed(&err, EXIT_REFUSED);

    const json_t *turns =
        client_list(&client,
                    strf("/v1/missions/%s/replay%s", text_url_encode(args->words[0], ""),
                         run ? strf("?run_id=%s", text_url_encode(run, "")) : ""),
                    &err);
    if (!turns)
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "json")) {
        term_json(turns);
        return EXIT_SUCCESS;
    }
    if (json_array_size(turns) == 0)
        say("No model was asked.");
    EACH (turn, turns) {
        if (turn_index > 0 && json_bool(args->flags, "pause") && !wait_for_enter())
            break;
        if (turn_index > 0)
            say("%s", "");
        show_turn(turn, json_bool(args->flags, "full"));
    }
    return EXIT_SUCCESS;
}

const struct command command_replay = {
    .name = "replay",
    .words = "ID",
    .summary = "Show a mission turn by turn. No model is called.",
    .flags = FLAGS({"run", "ID", "Only this run's turns."},
                   {"pause", NULL, "Wait for Enter after each turn."},
                   {"full", NULL, "Show prompts and reasoning, and more than a line of each text."},
                   {"json", NULL, "Print the turns as JSON."}),
    .least_words = 1,
    .most_words = 1,
    .calls_engine = true,
    .run = replay,
};

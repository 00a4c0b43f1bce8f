/* state.h - a run is a fold over its journal.
 *
 * run_apply and run_next are pure: no clock, no I/O. Any worker that applies the same records has
 * the same state and takes the same next step, and that is the whole of crash recovery.
 *
 * A run alternates between one model call and the tool calls of its reply. Each of those goes:
 *
 *              tool_start                tool_result
 *     READY -----------------> RUNNING -----------------------------> DONE
 *      | ^ ^    interrupted       |                                    ^
 *      | | `----------------------'                                    |
 *      | | approval_decided: yes                                       |
 *      | `------------------- ASKING ---- no ----.                     |
 *      |---- approval_asked ----^                v       tool_result   |
 *      |---- tool_start --> DELEGATED -------> ANSWERED ---------------|
 *      |                            child_ended, the last              |
 *      |---- tool_start, by_mail --> AWAITED ------- tool_result ------|
 *      `--------------- tool_result: refused, or wrong arguments ------'
 *
 * While there are pre-tool hooks, hook_start takes a READY call to VETTING, and hook_result or an
 * interruption takes it back, to ask again. A DONE call may still owe its post-tool hooks, which
 * the next model call waits for.
 *
 * After an interruption the intent says `again`, and the keeper asks a person unless the tool is
 * repeatable.
 *
 * Every call gets exactly one result before the next model call, so the history is always one that
 * providers accept. */
#ifndef TP_RUN_STATE_H
#define TP_RUN_STATE_H

#include "engine-worker/providers/ask.h"
#include "engine-worker/run/steering.h"
#include "lib/records.h"
#include "lib/tools.h"

enum call_state {
    CALL_READY,
    CALL_ASKING,
    CALL_VETTING,
    CALL_RUNNING,
    CALL_DELEGATED,
    CALL_AWAITED,
    CALL_ANSWERED,
    CALL_DONE,
};

enum post_hooks { POST_NONE, POST_DUE, POST_RUNNING };

/* How the result of a failed call begins. */
#define RESULT_FAILED "Error: "

struct call {
    const char *id, *name;
    const char *arguments; /* as the model wrote them: perhaps not even JSON */
    const char *extra;     /* JSON that the provider wants back with the call, or NULL */
    bool is_step;          /* of the script before it; see sequence.h */
    enum call_state state;
    enum post_hooks post;
    bool launched;        /* the driver's own note that it has acted on the latest start */
    bool again;           /* it was once started, and nobody knows what came of that */
    const char *approval; /* the id of the latest yes */
    const char *refusal;  /* what the model is told of a no */
    const char *warrant;  /* JSON, for the latest start, of it or its hooks; or NULL */
    int64_t children_left;
    struct report *reports;
    const char *findings; /* that came with the last report; or NULL */
    bool any_child_completed;
    bool failed, refused; /* the second if it failed only because it was not allowed */
    const char *result;   /* whole */
    int64_t result_digits;
    int64_t result_bytes, shown; /* how many of those the model is shown */
    const struct image *image;   /* while the model is shown it */
    bool had_image;
    bool untrusted; /* strangers wrote its result */
};

/* One reply of the model. */
struct turn {
    int64_t number;    /* from 1 */
    const char *model; /* who wrote it */
    const char *text, *reasoning, *raw;
    int64_t bytes; /* that it adds to a prompt, results apart */
    int64_t digits, hidden_tokens;
    bool cut_off;
    struct call *calls;
    size_t call_count, done_count;
    const char *instruction; /* the operator's, after its results; or NULL. See forked.h */
    const char *hand_back;   /* why its answer was not taken; or NULL. See checking.h */
    bool passed;             /* its answer has been checked, and was taken */
    bool misshapen;          /* it missed a lenient schema */
    struct turn *next;
};

/* What differs between an agent's slots. */
struct slot {
    const char *prompt;  /* NULL if it is the one in the system prompt */
    const char *options; /* JSON: temperature and the like */
};

struct size {
    int64_t bytes, digits, messages, images, hidden_tokens;
};

/* A prompt as a provider counted it. */
struct count {
    struct size size;
    int64_t tokens;
    int64_t slot; /* 0 once the prompt no longer begins as that one did */
};

/* See checking.h. */
struct check {
    const char *expect, *warrant; /* JSON, or NULL */
    const char *otherwise;        /* JSON: the check_result that would take the latest answer */
    int64_t hand_backs;
    bool running;  /* it is recorded and has no result */
    bool launched; /* the driver's own note that it has acted on that */
};

/* All zeroes is a run with no records. Everything in it lives in its arena. */
struct run_state {
    struct arena arena;
    int64_t length; /* records applied */

    const char *system, *task;
    const char *instruction;       /* as a turn's, but before the first */
    size_t prompt_from, prompt_to; /* the part of `system` that a slot's own prompt replaces */
    struct slot slots[OWN_SLOTS];
    const char *history; /* JSON: the conversation before the task, as [{message, answer}] */
    struct image *images;
    size_t image_count;
    bool offered[TOOL_COUNT];
    struct tool *added; /* only their declarations */
    size_t added_count;
    bool only_call; /* the run is one given tool call */
    int64_t max_turns;

    struct turn *first, *last;
    int64_t turns;
    const char *fatal; /* why the run cannot go on */
    struct check check;

    /* The latest model call. */
    bool calling;     /* it is recorded and has no outcome */
    bool launched;    /* the driver's own note that it has acted on that */
    int64_t attempts; /* at the current turn */
    const char *model;
    int64_t input_bound, max_output;
    bool blind; /* its model cannot see images */
    struct steering steering;
    int64_t reasoning_forgotten; /* up to this turn */

    /* See size.h. */
    struct size opening; /* the system prompt, tools and task */
    int64_t exchanges, pager_bytes;
    struct size *exchange_sizes;
    struct count counted;

    /* See compact.h. */
    int64_t room, room_slot; /* the tokens that a prompt for this slot must fit; 0 if unknown */
    bool room_is_news;       /* it was set at this turn */
    const char *room_limit;  /* what sets that */
    int64_t history_dropped, turns_dropped, page_bytes;
    const char *note;
};

void run_apply(struct run_state *state, const json_t *record);
void run_state_free(struct run_state *state);

/* What to append next; in scope. Facts come alone: apply them and ask again. */
struct step {
    json_t *facts, *intents;
    const char *park; /* with nothing to do or in flight: what it waits for */
};

struct step run_next(const struct run_state *state);

static inline bool call_is_in_hooks(const struct call *call)
{
    return call->state == CALL_VETTING || call->post == POST_RUNNING;
}

/* Whether a model call, a tool, a hook or a check is recorded as going on in the worker. */
bool run_is_busy(const struct run_state *state);

/* NULL unless the run was offered such a tool. */
const struct tool *run_tool(const struct run_state *state, const char *name);

/* A call's tool and its checked arguments. On failure: NULL, and err tells the model why. */
json_t *run_check_call(const struct run_state *state, const struct call *call,
                       const struct tool **tool, struct error *err);

#endif

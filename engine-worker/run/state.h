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
 *      `--------------- tool_result: refused, or wrong arguments ------'
 *
 * After an interruption the intent says `again`, and the keeper asks a person unless the tool is
 * repeatable.
 *
 * Every call gets exactly one result before the next model call, so the history is always one that
 * providers accept. */
#ifndef TP_RUN_STATE_H
#define TP_RUN_STATE_H

#include "lib/records.h"
#include "lib/tools.h"

enum call_state {
    CALL_READY,
    CALL_ASKING,
    CALL_RUNNING,
    CALL_DELEGATED,
    CALL_ANSWERED,
    CALL_DONE,
};

struct call {
    const char *id, *name;
    const char *arguments; /* as the model wrote them: perhaps not even JSON */
    const char *extra;     /* JSON that the provider wants back with the call, or NULL */
    enum call_state state;
    bool launched;        /* the driver's own note that it has acted on RUNNING */
    bool again;           /* it was once started, and nobody knows what came of that */
    const char *approval; /* the id of the latest yes */
    const char *refusal;  /* what the model is told of a no */
    int64_t children_left;
    struct report *reports;
    bool any_child_completed;
    const char *result; /* as the model is to read it */
};

/* One reply of the model. */
struct turn {
    const char *text, *reasoning;
    bool cut_off;
    struct call *calls;
    size_t call_count;
    struct turn *next;
};

/* All zeroes is a run with no records. Everything in it lives in its arena. */
struct run_state {
    struct arena arena;
    int64_t length; /* records applied */

    const char *system, *task;
    const char *options; /* JSON: temperature and the like */
    const char *history; /* JSON: the conversation before the task, as [{message, answer}] */
    bool offered[TOOL_COUNT];
    int64_t max_turns;

    struct turn *first, *last;
    int64_t turns;

    bool calling;     /* a model call is recorded and has no outcome */
    bool launched;    /* the driver's own note that it has acted on that */
    int64_t attempts; /* at the current turn */
    int64_t failures; /* of those, the ones that the provider failed */
    int64_t max_output;
    bool no_native_tools; /* its server has said so */
    const char *fatal;    /* why the run cannot go on */

    /* No prompt is longer than reported_tokens plus one for each byte added since. */
    int64_t reported_tokens, bytes_since, bytes_in_all;
};

void run_apply(struct run_state *state, const json_t *record);
void run_state_free(struct run_state *state);

/* What to append next; in scope. Facts come alone: apply them and ask again. */
struct step {
    json_t *facts, *intents;
    const char *park; /* with nothing to do or in flight: what it waits for */
};

struct step run_next(const struct run_state *state);

/* Whether a model call or a tool is recorded as going on in the worker. */
bool run_is_busy(const struct run_state *state);

/* A call's tool and its checked arguments. On failure: NULL, and err tells the model why. */
json_t *run_check_call(const struct run_state *state, const struct call *call,
                       const struct tool **tool, struct error *err);

int64_t run_input_bound(const struct run_state *state);

#endif

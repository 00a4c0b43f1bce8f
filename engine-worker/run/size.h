/* size.h - how large a run's next prompt is. Pure.
 *
 * There is no tokeniser here, since every model has its own. Money needs a bound that always holds:
 * a token is at least a byte. Fitting a window needs a likely figure, and can afford to be wrong,
 * since a provider that finds a prompt too long says so. Both build on the last count reported. */
#ifndef TP_SIZE_H
#define TP_SIZE_H

#include "engine-worker/run/state.h"

/* What stands in for the rest of an output that was cut. */
#define CUT_NOTE_BYTES 200

/* How much of a run its model is shown. */
struct view {
    int64_t history_dropped, turns_dropped; /* the oldest */
    int64_t note_bytes;                     /* of what stands in for those turns */
    int64_t old_bytes, last_bytes; /* of each output before the last turn, and in it; 0 for all */
    bool pages;                    /* read_output is offered */
};

/* The view that the journal has settled on. */
struct view run_view(const struct run_state *state);

/* How many bytes of a call's output a view shows, and whether with its image. */
struct shown {
    int64_t bytes;
    bool image;
};
struct shown run_shown(const struct run_state *state, struct view view, const struct turn *turn,
                       const struct call *call);

struct size run_size(const struct run_state *state, struct view view);
int64_t run_estimate(const struct run_state *state, struct size size);

/* Adds the bounds and the estimate to a model_call intent. */
void run_declare_size(const struct run_state *state, json_t *intent);

#endif

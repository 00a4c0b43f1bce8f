/* steering.h - which slot a run asks for next. Part of its state, and as pure.
 *
 * A run stays with its home slot. One that fails for good is given up for that turn, and whichever
 * then answers becomes the home. After a failed tool call the secondary slot, if there is one and
 * it has never been given up, takes the turns until a call to that tool succeeds. */
#ifndef TP_STEERING_H
#define TP_STEERING_H

#include "lib/json.h"

#define OWN_SLOTS 3
#define DEBUGGER_SLOT 2

struct steering {
    int64_t home;
    int64_t slot; /* of the latest call */
    bool has_debugger;
    bool debugging;      /* the latest call was the debugger's */
    const char *mending; /* the tool that failed; "" if any success will do; else NULL */
    int64_t failures;    /* of `slot` at this turn */
    int64_t adjustments; /* likewise, of those that changed the request */
    uint32_t given_up;   /* at this turn: a bit for each slot */
    uint32_t ever_given_up;
    const char *errors; /* why, a line for each */
};

void steering_note_call(struct steering *steering, const json_t *model_call);
void steering_note_reply(struct steering *steering);

/* Gives up the slot of the latest call. The text is copied to the arena. */
void steering_give_up(struct steering *steering, struct arena *arena, const char *error);

int64_t steering_wanted(const struct steering *steering);

/* Adds its wishes to a model_call intent. */
void steering_ask(const struct steering *steering, json_t *intent);

#endif

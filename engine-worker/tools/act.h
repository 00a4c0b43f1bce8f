/* act.h - tool calls that wait on a process or the network, and so are carried out on the loop.
 *
 * An act is one such call. Its warrant (the keeper's warrants.h) names a performer: one file, and a
 * row of the table in act.c. An act may be stopped at any moment, by a cancelled mission or a lost
 * lease: `release` then ends whatever it has in flight, and nothing is reported.
 *
 * If an act may change the workspace, that is surveyed before and after (survey.h), and the outcome
 * lists the files that changed.
 *
 * Only so many acts of a kind go at once. The rest wait in order, and their time limits with them.
 */
#ifndef TP_ACT_H
#define TP_ACT_H

#include "lib/json.h"

/* Called from the loop, in a scope, and never from within act_start. `outcome` is {text, failed},
 * with any more members for the call's record. */
typedef void act_done_fn(void *owner, int64_t call, json_t *outcome);

struct order {
    void *owner;
    int64_t call;
    act_done_fn *on_done;
    const char *tool, *cluster, *agent, *mission;
    const json_t *arguments; /* checked */
    const json_t *warrant;
    bool (*may_act)(void); /* ask again just before a step that comes much later than the start */
};

/* Copies the order. */
void act_start(const struct order *order);

/* Stops the owner's acts. */
void acts_disown(const void *owner);

/* Fails the outbound acts that began before privacy came to cover them. `extent` is true, or the
 * private clusters' ids. */
void acts_note_privacy(const json_t *extent);

/* The rest is for the performers. */

struct act {
    struct arena arena; /* holds the order and the state; enter it to keep more */
    struct order order;
    void *state;       /* the performer's own, zeroed */
    json_t *redirects; /* the hosts that it was sent on to, reported however it ends; or NULL */

    /* For act.c alone. */
    const struct performer *performer;
    struct lane *lane;
    enum { ACT_WAITING, ACT_PLACED, ACT_BEGUN, ACT_RELEASED } stage;
    char *outcome;
    char *before; /* JSON: the workspace as it was */
    struct aside *survey;
    struct timer *wake;
    struct act *prev, *next;
};

struct performer {
    const char *name;
    size_t state_size;
    void (*begin)(struct act *act);

    /* Called once for a begun act, ended or not, and never from within its own callbacks. */
    void (*release)(struct act *act);

    /* Whether it runs code that may change the workspace. NULL for never. */
    bool (*may_write)(const struct order *order);
};

/* Each of these ends the act, if it has not ended, and may be called from anywhere on the loop.
 * Text beyond a megabyte is cut, with a notice. */
void act_succeed(struct act *act, const char *text);
void act_fail(struct act *act, const char *text);

/* With more members for the record: `refused` if no other try could do better, `image` (see
 * lib/image.h), `untrusted` if strangers wrote the text, `host` if privacy blocked it, and
 * those of lib/records.h that say what was handled. */
void act_end(struct act *act, const char *text, bool failed, const json_t *more);

#endif

/* session.h - the worker's side of a live session (see lib/live.h).
 *
 *   waits for the client and a hold -> connects -> sets up -> talks -> ends
 *                                         ^--- to resume ------'
 *
 * session.c has that life, and the one path by which anything reaches Gemini: a bounded queue that
 * drains only while the meter covers it. exchange.c turns each side's messages into the other's. */
#ifndef TP_LIVE_SESSION_H
#define TP_LIVE_SESSION_H

#include "engine-worker/errands/errand.h"
#include "engine-worker/live/meter.h"
#include "lib/topics.h"

/* A relay's "said". */
void live_hear(const json_t *message);

/* The rest is for this folder. */

#define MOST_OPEN_TASKS 8

struct task {
    char *id;       /* Gemini's; NULL if the place is free */
    bool cancelled; /* Gemini no longer waits for it */
};

struct session {
    struct errand *errand;
    struct meter meter;
    int64_t spoken_to_at;
    bool ended;

    /* For exchange.c. */
    struct task tasks[MOST_OPEN_TASKS];
    bool hushed;       /* the client wants no more of this answer */
    bool after_result; /* the last thing said to the model is a mission's, not the person's */
    char *handle;      /* to resume with; NULL while Gemini offers none */
    bool going;        /* Gemini will soon close this connection */

    /* For session.c. */
    const char *topic;
    struct egress_socket *socket;
    struct timer *tick;
    struct unsent *queue;
    int64_t queued; /* its weight */
    size_t queued_bytes;
    int64_t step;              /* of the last question to the keeper */
    struct live_tokens wanted; /* in it */
    bool asking, crowded;      /* it is not yet granted; for want of what others hold */
    bool rate_limited;         /* or for want of room in the minute */
    bool set_up, greeted;
    int64_t began_at, connected_at;
    int resumes; /* since the last turn */
    struct session *next;
};

/* To Gemini. `weight` is as in meter.h. */
void session_send(struct session *session, const json_t *message, int64_t weight, bool is_text);

/* To the client. */
void session_tell(const struct session *session, const json_t *event);
void session_publish(const struct session *session, enum frame_kind kind, const void *bytes,
                     size_t len);

/* With {reason} or a failure. The first outcome stands. */
void session_end(struct session *session, json_t *outcome);

void exchange_from_client(struct session *session, const json_t *said);
void exchange_from_gemini(struct session *session, const json_t *message);
void exchange_free(struct session *session);

#endif

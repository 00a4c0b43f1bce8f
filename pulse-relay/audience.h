/* audience.h - who listens to which topic. A topic exists only while it has a listener, and a
 * frame costs one lookup and a call for each of them. */
#ifndef TP_AUDIENCE_H
#define TP_AUDIENCE_H

#include "lib/topics.h"

/* One listener's places in its topics. */
struct seat;

struct frame {
    const char *topic;
    enum frame_kind kind;
    const char *bytes;
    size_t len;
    char *deflated; /* in scope, once a listener has wanted it; see deflate.h */
    size_t deflated_len;
};

/* Borrows the frame. Must neither join nor leave. */
typedef void audience_fn(void *listener, struct frame *frame);

/* Seats a listener in an array of topics, until audience_leave, which accepts NULL. */
struct seat *audience_join(const json_t *names, audience_fn *fn, void *listener);
void audience_leave(struct seat *seats);

void audience_deliver(struct frame *frame);

bool audience_has(const char *topic);

/* The names of the topics that have listeners, in scope. */
json_t *audience_topics(void);

#endif

/* post.h - one message on its way to Discord, a webhook or a mail server, for a tool or an errand.
 *
 * Its way is as in the store's ways.h, with `private` added. The message is
 * {id, subject?, text, payload?, cluster?, attachments?}; the attachments are workspace paths. */
#ifndef TP_POST_H
#define TP_POST_H

#include "engine-worker/egress/egress.h"

/* Called once, in a scope, maybe from within post_start; it must not release the post. The outcome
 * is {sent, files?}, a sentence and what was attached; or {error, blocked?, passing?, wait_ms?},
 * where `passing` says that another try may succeed, and `wait_ms` when. */
typedef void post_done_fn(void *context, const json_t *outcome);

/* The owner keeps it, and fills in the first four with what outlasts it. The rest starts zeroed. */
struct post {
    const json_t *way, *message;
    post_done_fn *on_done;
    void *context;

    /* What is in flight. Its callback sets it to NULL. */
    struct egress *egress;
    struct aside *aside;

    struct timer *pause;
    size_t parts_sent, pauses;
};

void post_start(struct post *post);

/* Stops whatever is in flight, silently. */
void post_release(struct post *post);

/* The rest is for the kinds, each a file here. */

void discord_start(struct post *post);
void webhook_start(struct post *post);
void email_start(struct post *post);

/* One of the way's secrets, opened and in scope. On failure: NULL, and the post has ended. */
const char *post_secret(struct post *post, const char *name);

/* Sends a request, with the post as its context. If it cannot start, the post ends. */
void post_request(struct post *post, struct egress_request request);

/* The outcome for a reply that is not a 2xx, from `who`; NULL for one that is. */
json_t *post_refusal(const char *who, const struct egress_outcome *reply);

void post_end(struct post *post, const json_t *outcome);

#endif

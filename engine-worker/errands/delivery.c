/* delivery.c - one try at sending the input's `message` along the route (see messages/post.h).
 * With `once`, no further try is asked for. */
#include "engine-worker/errands/errand.h"
#include "engine-worker/messages/post.h"
#include "lib/clock.h"
#include "lib/errands.h"

#define FIRST_WAIT_MS (5 * SECOND)
#define LONGEST_WAIT_MS (15 * MINUTE)

static int64_t backoff(int64_t tries)
{
    int64_t wait = FIRST_WAIT_MS;

    while (--tries > 0)
        wait = min64(wait * 3, LONGEST_WAIT_MS);
    return wait;
}

static void on_posted(void *context, const json_t *outcome)
{
    struct errand *errand = context;
    const char *error = json_str(outcome, "error");

    if (!error) {
        errand_end(errand, OBJECT(KV("sent", json_get(outcome, "sent"))));
        return;
    }
    json_t *failure =
        errand_failure(json_bool(outcome, "blocked") ? FAULT_PRIVACY : FAULT_UNDELIVERED, error);
    if (json_bool(outcome, "passing") && !json_bool(errand->input, "once")) {
        int64_t asked = json_int(outcome, "wait_ms");

        PUT(failure, "retry_ms", asked ? asked : backoff(errand->tries));
        errand_progress(errand, OBJECT(KV("error", error), KV("at", clock_now())));
    }
    errand_end(errand, failure);
}

static void begin(struct errand *errand)
{
    struct post *post = errand->state;

    *post = (struct post){errand->route, json_get(errand->input, "message"), on_posted, errand};
    post_start(post);
}

static void release(struct errand *errand)
{
    post_release(errand->state);
}

const struct errand_kind delivery_errand = {ERRAND_DELIVERY, sizeof(struct post), begin, release};

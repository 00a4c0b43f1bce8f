#include "engine-worker/messages/post.h"

#include "engine-worker/egress/sealed.h"
#include "engine-worker/tools/aside.h"
#include "engine-worker/worker.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"

#define PATIENCE_MS (30 * SECOND)
#define LONGEST_WAIT_SECS 3600

void post_start(struct post *post)
{
    const char *kind = json_str(post->way, "kind");

    if (text_is(kind, "discord"))
        discord_start(post);
    else if (text_is(kind, "email"))
        email_start(post);
    else
        webhook_start(post);
}

void post_release(struct post *post)
{
    if (post->egress)
        egress_cancel(post->egress);
    if (post->pause)
        timer_free(post->pause);
    aside_cancel(post->aside);
}

void post_end(struct post *post, const json_t *outcome)
{
    post->on_done(post->context, outcome);
}

const char *post_secret(struct post *post, const char *name)
{
    struct error err = {.detail = "A secret for this message is missing."};
    const json_t *secrets = json_get(post->way, "secrets");
    const char *value =
        json_get(secrets, name) ? sealed_fill(strf("${%s}", name), secrets, &err) : NULL;

    if (!value)
        post_end(post, OBJECT(KV("error", err.detail)));
    return value;
}

void post_request(struct post *post, struct egress_request request)
{
    struct error err;

    request.secrets = json_get(post->way, "secrets");
    request.private = json_bool(post->way, "private");
    request.silence_ms = PATIENCE_MS;
    request.may_send = worker_may_act;
    request.context = post;
    post->egress = egress_start(&request, &err);
    if (!post->egress)
        post_end(post, OBJECT(KV("error", err.detail)));
}

/* Discord gives a fraction of a second in the body. Negative if the server does not say. */
static double wait_secs(const struct egress_outcome *reply)
{
    const json_t *exact = json_get(json_read(reply->body), "retry_after");
    int64_t whole = 0;

    if (json_is_number(exact))
        return json_number_value(exact);
    return text_to_int(text_or(egress_header(reply, "retry-after"), ""), &whole) ? (double)whole
                                                                                 : -1;
}

static const char *meaning(long status, double secs)
{
    if (status == 429)
        return secs < 0 ? "too many messages. Try again later"
                        : strf("too many messages. Try again in %g seconds", secs);
    if (status / 100 == 3)
        return "a redirect, which is not followed. Give the final address";
    if (status == 401 || status == 403 || status == 404 || status == 410)
        return "it does not know or accept this webhook. Check the address";
    return status >= 500 ? "a fault on its side" : "it refused the message";
}

/* A reply's body is never quoted: it may echo the token in the URL. */
json_t *post_refusal(const char *who, const struct egress_outcome *reply)
{
    long status = reply->status;

    if (status / 100 == 2)
        return NULL;
    if (status == 0)
        return OBJECT(KV("error", strf("%s did not answer: %s.%s", who,
                                       egress_redact(reply->request, text_or(reply->failure, "")),
                                       reply->sent ? " The message may have arrived." : "")),
                      KV("blocked", reply->blocked), KV("passing", json_boolean(!reply->blocked)));

    double secs = wait_secs(reply);
    json_t *outcome =
        OBJECT(KV("error", strf("%s answered HTTP %ld: %s.", who, status, meaning(status, secs))),
               KV("passing", json_boolean(status == 408 || status == 429 || status >= 500)));
    if (secs >= 0)
        PUT(outcome, "wait_ms",
            1 + (int64_t)((secs < LONGEST_WAIT_SECS ? secs : LONGEST_WAIT_SECS) * (double)SECOND));
    return outcome;
}

/* webhook.c - posts a message's payload, signed afresh at each try. */
#include <inttypes.h>

#include "engine-worker/messages/post.h"
#include "lib/clock.h"
#include "lib/signature.h"
#include "lib/text.h"

static void on_reply(void *context, const struct egress_outcome *reply)
{
    struct post *post = context;
    const json_t *refusal = post_refusal("The webhook", reply);

    post->egress = NULL;
    post_end(post, refusal ? refusal : OBJECT(KV("sent", "The webhook took it.")));
}

void webhook_start(struct post *post)
{
    const char *id = json_str(post->message, "id");
    const char *body = json_text(json_get(post->message, "payload"));
    const char *timestamp = strf("%" PRId64, clock_now() / SECOND);
    const char *secret = post_secret(post, "SIGNING_KEY");

    if (!secret)
        return;

    const json_t *headers =
        OBJECT(KV("Content-Type", "application/json"), KV("webhook-id", id),
               KV("webhook-timestamp", timestamp),
               KV("webhook-signature", signature_of(secret, id, timestamp, body)));
    post_request(post, (struct egress_request){
                           .url = "${URL}", .headers = headers, .text = body, .on_done = on_reply});
}

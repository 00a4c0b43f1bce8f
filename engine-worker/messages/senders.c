/* senders.c - notify_discord and send_email. The warrant is the way (see post.h). */
#include "engine-worker/messages/performers.h"
#include "engine-worker/messages/post.h"
#include "lib/secret.h"

static void on_posted(void *context, const json_t *outcome)
{
    struct act *act = context;

    if (json_get(outcome, "sent"))
        act_end(act, json_str(outcome, "sent"), false,
                json_array_size(json_get(outcome, "files")) > 0
                    ? OBJECT(KV("files", json_get(outcome, "files")))
                    : NULL);
    else if (json_bool(outcome, "blocked"))
        act_end(
            act, json_str(outcome, "error"), true,
            OBJECT(KV("refused", json_true()), KV("host", json_get(act->order.warrant, "host"))));
    else
        act_fail(act, json_str(outcome, "error"));
}

static void begin(struct act *act)
{
    const json_t *arguments = act->order.arguments;
    const json_t *body = json_get(arguments, "body");
    struct post *post = act->state;

    scope_enter(&act->arena);
    *post = (struct post){
        json_merge(json_deep_copy(act->order.warrant), OBJECT(KV("to", json_get(arguments, "to")))),
        OBJECT(KV("id", secret_uuid()), KV("subject", json_get(arguments, "subject")),
               KV("text", body ? body : json_get(arguments, "message")),
               KV("cluster", act->order.cluster),
               KV("attachments", json_get(arguments, "attachments"))),
        on_posted,
        act,
    };
    scope_leave(&act->arena);
    post_start(post);
}

static void release(struct act *act)
{
    post_release(act->state);
}

const struct performer discord_performer = {"discord", sizeof(struct post), begin, release};
const struct performer email_performer = {"email", sizeof(struct post), begin, release};

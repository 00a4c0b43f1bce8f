/* discord.c - posts text to a Discord webhook, in as many parts as its limit on length needs. */
#include <string.h>

#include "engine-worker/messages/post.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"

#define PART_UNITS 2000 /* of UTF-16, which is the strictest way to count */
#define MOST_PARTS 5
#define MOST_PAUSES 3
#define LONGEST_PAUSE_MS (5 * SECOND)
#define CUT_NOTICE "\n[Cut here: too long for Discord.]"

/* How many bytes fit in so many units: up to a line's end, or else a word's, in the later half. */
static size_t part_length(const char *text, size_t most_units)
{
    size_t len = 0;

    for (size_t units = 0; text[len]; len++) {
        unsigned char byte = (unsigned char)text[len];

        units += byte >= 0xF0 ? 2 : (byte & 0xC0) != 0x80;
        if (units > most_units)
            break;
    }
    for (const char *gap = "\n "; text[len] && *gap; gap++) {
        const char *found = memrchr(text + len / 2, *gap, len - len / 2);
        if (found)
            return (size_t)(found - text) + 1;
    }
    return len;
}

static json_t *parts_of(const json_t *message, bool *cut)
{
    const char *text = text_or(json_str(message, "text"), "");
    json_t *parts = json_array();

    if (!text_blank(json_str(message, "subject")))
        text = strf("**%s**\n%s", json_str(message, "subject"), text);
    *cut = false;
    while (!text_blank(text) && !*cut) {
        size_t len = part_length(text, PART_UNITS);

        *cut = json_array_size(parts) == MOST_PARTS - 1 && !text_blank(text + len);
        if (*cut)
            len = part_length(text, PART_UNITS - strlen(CUT_NOTICE));

        const char *part = strf("%.*s%s", (int)len, text, *cut ? CUT_NOTICE : "");
        if (!text_blank(part)) /* Discord refuses those */
            PUSH(parts, part);
        text += len;
    }
    return parts;
}

static void resume(void *context)
{
    discord_start(context);
}

static void on_reply(void *context, const struct egress_outcome *reply)
{
    struct post *post = context;
    json_t *refusal = post_refusal("Discord", reply);
    int64_t wait = json_int(refusal, "wait_ms");

    post->egress = NULL;
    post->parts_sent += !refusal;
    if (!refusal || (reply->status == 429 && wait && wait <= LONGEST_PAUSE_MS &&
                     post->pauses++ < MOST_PAUSES)) {
        post->pause = post->pause ? post->pause : timer_new(resume, post);
        timer_after(post->pause, wait);
        return;
    }
    if (post->parts_sent)
        PUT(refusal, "error",
            strf("%s Of the message's parts, %zu had been posted.", json_str(refusal, "error"),
                 post->parts_sent));
    post_end(post, refusal);
}

void discord_start(struct post *post)
{
    bool cut = false;
    const json_t *part = json_array_get(parts_of(post->message, &cut), post->parts_sent);

    if (!part) {
        const char *how = post->parts_sent > 1 ? strf(" in %zu parts", post->parts_sent) : "";
        post_end(post,
                 post->parts_sent
                     ? OBJECT(KV("sent", strf("Posted to Discord%s.%s", how,
                                              cut ? " The rest was too long, and was cut." : "")))
                     : OBJECT(KV("error", "The message is empty.")));
        return;
    }

    /* Without wait=true, Discord answers before it knows whether the message was kept. */
    const char *url = post_secret(post, "URL");
    if (url)
        post_request(post,
                     (struct egress_request){
                         .url = strf("%s%cwait=true", url, strchr(url, '?') ? '&' : '?'),
                         .body = OBJECT(KV("content", part),
                                        KV("allowed_mentions", OBJECT(KV("parse", json_array())))),
                         .on_done = on_reply});
}

#include "pulse-relay/talk.h"

#include <stdlib.h>

#include "lib/encoding.h"
#include "lib/text.h"

#define BYTES_A_SECOND ((int64_t)(128 * KIB))
#define BURST_BYTES (4 * BYTES_A_SECOND)

/* What a message counts for at least, since each costs a publication. */
#define LEAST_BYTES ((int64_t)KIB)

struct talk {
    struct bus *bus;
    char *topic;
    char *channel; /* NULL until it is named */
    int64_t credit, credited_at;
};

struct talk *talk_open(struct bus *bus, const char *topic)
{
    struct talk *talk = xalloc(sizeof *talk);

    *talk = (struct talk){bus, xstrdup(topic), .credit = BURST_BYTES, clock_steady()};
    return talk;
}

void talk_aim(struct talk *talk, const struct frame *frame)
{
    if (!talk->channel && text_is(frame->topic, talk->topic))
        talk->channel = xstrdup(strf(CHANNEL_WORKER, text_repair(frame->bytes, frame->len)));
}

static void tell(const struct talk *talk, const char *member, const json_t *value)
{
    if (talk->channel)
        bus_send(talk->bus, talk->channel,
                 OBJECT(KV("type", "said"), KV("topic", talk->topic), KV(member, value)));
}

bool talk_pass(struct talk *talk, bool binary, const char *bytes, size_t len)
{
    int64_t now = clock_steady();
    int64_t earned = (now - talk->credited_at) * BYTES_A_SECOND / SECOND;

    talk->credit = min64(talk->credit + earned, BURST_BYTES) - max64((int64_t)len, LEAST_BYTES);
    talk->credited_at = now;
    if (talk->credit < 0)
        return false;
    if (len > 0)
        tell(talk, binary ? "data" : "text",
             binary ? JSON(base64_encode(bytes, len)) : json_from_bytes(bytes, len));
    return true;
}

void talk_end(struct talk *talk)
{
    SCOPE;

    if (!talk)
        return;
    tell(talk, "gone", json_true());
    free(talk->channel);
    free(talk->topic);
    free(talk);
}

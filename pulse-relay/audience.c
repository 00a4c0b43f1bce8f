#include "pulse-relay/audience.h"

#include <assert.h>
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

struct topic {
    char *name;
    struct seat *seats;
    UT_hash_handle hh;
};

struct seat {
    struct topic *topic;
    audience_fn *fn;
    void *listener;
    struct seat *prev, *next; /* in the same topic */
    struct seat *sibling;     /* of the same listener */
};

static struct topic *topics;

static struct topic *find_topic(const char *name)
{
    struct topic *topic;

    HASH_FIND_STR(topics, name, topic);
    return topic;
}

static struct topic *need_topic(const char *name)
{
    struct topic *topic = find_topic(name);

    if (!topic) {
        topic = xalloc(sizeof *topic);
        topic->name = xstrdup(name);
        HASH_ADD_KEYPTR(hh, topics, topic->name, strlen(topic->name), topic);
    }
    return topic;
}

static void forget_topic(struct topic *topic)
{
    assert(topics);
    HASH_DEL(topics, topic);
    free(topic->name);
    free(topic);
}

struct seat *audience_join(const json_t *names, audience_fn *fn, void *listener)
{
    struct seat *seats = NULL;

    EACH (name, names) {
        struct topic *topic = need_topic(json_string_value(name));
        struct seat *seat = xalloc(sizeof *seat);

        *seat = (struct seat){.topic = topic, .fn = fn, .listener = listener, .sibling = seats};
        DL_APPEND(topic->seats, seat);
        seats = seat;
    }
    return seats;
}

void audience_leave(struct seat *seats)
{
    while (seats) {
        struct seat *seat = seats;

        seats = seat->sibling;
        DL_DELETE(seat->topic->seats, seat);
        if (!seat->topic->seats)
            forget_topic(seat->topic);
        free(seat);
    }
}

void audience_deliver(struct frame *frame)
{
    const struct topic *topic = find_topic(frame->topic);

    for (const struct seat *seat = topic ? topic->seats : NULL; seat; seat = seat->next)
        seat->fn(seat->listener, frame);
}

bool audience_has(const char *topic)
{
    return find_topic(topic) != NULL;
}

json_t *audience_topics(void)
{
    json_t *names = json_array();

    for (const struct topic *topic = topics; topic; topic = topic->hh.next)
        PUSH(names, topic->name);
    return names;
}

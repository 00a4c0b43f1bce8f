#include "lib/topics.h"

#include <stdlib.h>
#include <uthash.h>

#include "lib/text.h"

struct watch {
    char *topic;
    int64_t until;
    UT_hash_handle hh;
};

static struct watch *watches;
static int64_t last_until;

static void forget_before(int64_t time)
{
    struct watch *watch;
    struct watch *next;

    HASH_ITER (hh, watches, watch, next) {
        if (watch->until < time) {
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash's links */
            HASH_DEL(watches, watch);
            free(watch->topic);
            free(watch);
        }
    }
}

void topics_note(const json_t *message)
{
    forget_before(clock_steady());
    last_until = clock_steady() + 3 * WATCH_RENEW_MS;
    EACH (item, json_get(message, "topics")) {
        const char *topic = text_or(json_string_value(item), "");
        struct watch *watch;

        HASH_FIND_STR(watches, topic, watch);
        if (!watch) {
            watch = xalloc(sizeof *watch);
            watch->topic = xstrdup(topic);
            HASH_ADD_KEYPTR(hh, watches, watch->topic, strlen(watch->topic), watch);
        }
        watch->until = last_until;
    }
}

bool topic_watched(const char *topic)
{
    struct watch *watch;

    HASH_FIND_STR(watches, topic, watch);
    return watch && watch->until >= clock_steady();
}

bool topics_any_watched(void)
{
    return last_until >= clock_steady();
}

void topics_free(void)
{
    forget_before(INT64_MAX);
}

void topic_publish(struct bus *bus, const char *topic, enum frame_kind kind, const void *bytes,
                   size_t len)
{
    char *frame = scope_alloc(len + 1);

    frame[0] = (char)kind;
    memcpy(frame + 1, bytes, len);
    bus_publish(bus, strf(TOPIC_PREFIX "%s", topic), frame, len + 1);
}

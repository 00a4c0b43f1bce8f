#include "keeper/callers.h"

#include <stdlib.h>
#include <uthash.h>

#include "lib/settings.h"
#include "lib/text.h"
#include "lib/topics.h"
#include "sql/store/gateway.h"
#include "sql/store/missions.h"

struct grant {
    char *mission_id;
    int64_t renewed_at; /* by clock_steady */
    bool is_open;       /* only while callers_expire sorts them */
    UT_hash_handle hh;
};

static struct grant *grants;
static int64_t last_echo_at;

static int64_t grant_ms(void)
{
    return lease_ms() + 2 * WATCH_RENEW_MS;
}

static struct grant *find_grant(const char *mission_id)
{
    struct grant *grant;

    HASH_FIND_STR(grants, mission_id, grant);
    return grant;
}

static struct grant *need_grant(const char *mission_id)
{
    struct grant *grant = find_grant(mission_id);

    if (!grant) {
        grant = xalloc(sizeof *grant);
        *grant = (struct grant){.mission_id = xstrdup(mission_id), .renewed_at = clock_steady()};
        HASH_ADD_KEYPTR(hh, grants, grant->mission_id, strlen(grant->mission_id), grant);
    }
    return grant;
}

static void forget_closed(void)
{
    struct grant *grant;
    struct grant *next;

    HASH_ITER (hh, grants, grant, next) {
        if (grant->is_open) {
            grant->is_open = false;
            continue;
        }
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash's links */
        HASH_DEL(grants, grant);
        free(grant->mission_id);
        free(grant);
    }
}

static void cancel(struct db *db, const char *mission_id, const char *reason)
{
    (void)mission_cancel(db, mission_number(db, mission_id), reason);
}

void caller_left(struct db *db, const char *mission_id)
{
    cancel(db, mission_id, "The gateway's caller disconnected.");
}

void callers_renew(UNUSED struct keeper *keeper, const json_t *message)
{
    const char *topic = json_str(message, "topic");
    struct grant *grant =
        text_starts(topic, TOPIC_COMPLETION) ? find_grant(topic + strlen(TOPIC_COMPLETION)) : NULL;

    if (grant)
        grant->renewed_at = clock_steady();
}

void callers_expire(struct keeper *keeper, const json_t *message)
{
    bool was_deaf = clock_steady() - last_echo_at > lease_ms() / 2;

    last_echo_at = clock_steady();
    EACH (id, gateway_calls_open(keeper->db)) {
        struct grant *grant = need_grant(json_string_value(id));

        grant->is_open = true;
        if (was_deaf)
            grant->renewed_at = clock_steady();
        else if (json_int(message, "sent") - grant->renewed_at > grant_ms())
            cancel(keeper->db, grant->mission_id,
                   "The connection to the gateway's caller was lost.");
    }
    forget_closed();
}

void callers_free(void)
{
    forget_closed();
}

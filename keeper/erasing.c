#include "keeper/erasing.h"

#include <inttypes.h>

#include "keeper/events.h"
#include "keeper/signer.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "sql/store/erasures.h"
#include "sql/store/governance.h"
#include "sql/upkeep.h"

#define EXPIRE_EVERY_MS (60 * MINUTE)
#define REST_MS 20
#define RETRY_MS (10 * SECOND)

/* A reader of old pages, such as a backup, keeps the log from being emptied. */
#define LOG_PATIENCE_MS 20
#define LOG_RETRY_MS (SECOND / 2)

/* Scrubbing rewrites the whole word index, so retention alone calls for it only this often. */
#define ROUTINE_SCRUB_MS DAY

static struct {
    struct timer *timer;
    bool busy;

    bool expiring;
    int64_t days, expire_at, cursor, erased;

    enum { SCRUB_NONE, SCRUB_WORDS, SCRUB_LOG } scrub;
    int64_t scrub_up_to, routine_scrub_at;
} erasing;

static bool commit(struct db *db)
{
    struct error err;
    bool committed = db_commit(db, &err);

    if (!committed)
        log_error("erasing has to wait: %s", err.detail);
    return committed;
}

static void announce(struct keeper *keeper)
{
    event_send(keeper, "engine:changed",
               OBJECT(KV("method", "DELETE"), KV("path", "/v1/missions")));
}

/* Each of these takes one step, and returns how long to wait before the next. */

static int64_t expire(struct keeper *keeper)
{
    int64_t cursor = erasing.cursor, erased = erasing.erased;

    db_begin(keeper->db);
    int64_t days = governed(keeper->db, SET_RETENTION_DAYS);
    bool more = days && erasures_expire(keeper->db, clock_now() - days * DAY, &cursor, &erased);
    if (!commit(keeper->db))
        return RETRY_MS;
    signer_note_turn();
    erasing.cursor = cursor;
    erasing.erased = erased;
    erasing.expiring = more;
    if (!more && erased) {
        log_info("erased %" PRId64 " missions that had passed the retention period", erased);
        announce(keeper);
    }
    return REST_MS;
}

static int64_t scrub_words(struct db *db)
{
    bool afresh = erasing.scrub == SCRUB_NONE;

    db_begin(db);
    if (afresh)
        erasing.scrub_up_to = erasures_unscrubbed(db, false);

    bool more = erasures_merge_words(db, afresh);
    if (!commit(db))
        return RETRY_MS;
    erasing.scrub = more ? SCRUB_WORDS : SCRUB_LOG;
    return REST_MS;
}

static int64_t scrub_log(struct keeper *keeper)
{
    if (!db_empty_log(keeper->db, LOG_PATIENCE_MS))
        return LOG_RETRY_MS;
    db_begin(keeper->db);
    erasures_note_scrubbed(keeper->db, erasing.scrub_up_to);
    if (!commit(keeper->db))
        return RETRY_MS;
    erasing.scrub = SCRUB_NONE;
    erasing.routine_scrub_at = clock_steady() + ROUTINE_SCRUB_MS;
    announce(keeper);
    return REST_MS;
}

static bool wants_scrub(struct db *db)
{
    bool routine_is_due = !erasing.expiring && clock_steady() >= erasing.routine_scrub_at;

    return erasures_unscrubbed(db, !routine_is_due) > 0;
}

static void step(void *context)
{
    struct keeper *keeper = context;

    if (erasing.scrub == SCRUB_LOG)
        timer_after(erasing.timer, scrub_log(keeper));
    else if (erasing.scrub == SCRUB_WORDS || wants_scrub(keeper->db))
        timer_after(erasing.timer, scrub_words(keeper->db));
    else if (erasing.expiring)
        timer_after(erasing.timer, expire(keeper));
    else
        erasing.busy = false;
}

void erasing_heed(struct keeper *keeper, UNUSED const json_t *message)
{
    int64_t days = governed(keeper->db, SET_RETENTION_DAYS);

    if (days &&
        (days != erasing.days || (!erasing.expiring && clock_steady() >= erasing.expire_at))) {
        erasing.expiring = true;
        erasing.cursor = erasing.erased = 0;
        erasing.expire_at = clock_steady() + EXPIRE_EVERY_MS;
    }
    erasing.days = days;
    if (erasing.busy || !(erasing.expiring || wants_scrub(keeper->db)))
        return;
    if (!erasing.timer)
        erasing.timer = timer_new(step, keeper);
    erasing.busy = true;
    timer_after(erasing.timer, 0);
}

void erasing_stop(void)
{
    if (erasing.timer)
        timer_free(erasing.timer);
}

#include "sql/store/leases.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/records.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/budgets.h"
#include "sql/store/journal.h"

json_t *leases_queued(struct db *db, int64_t most)
{
    return db_rows(db,
                   "SELECT run, strikes FROM live INDEXED BY live_queue WHERE state = 'queued'"
                   " ORDER BY mission, run LIMIT ?",
                   most);
}

int64_t leases_queue_depth(struct db *db)
{
    return db_int(db, "SELECT count(*) FROM live WHERE state = 'queued'");
}

json_t *leases_load(struct db *db, const char *worker)
{
    return db_row(db,
                  "SELECT count(*) AS runs, max(strikes) >= ? AS \"isolated:bool\""
                  " FROM live WHERE worker = ?",
                  STRIKES_TO_ISOLATE, worker);
}

json_t *leases_of(struct db *db, const char *worker)
{
    return db_rows(db,
                   "SELECT run, fence, EXISTS (SELECT 1 FROM mail WHERE mail.run = live.run)"
                   " AS \"has_mail:bool\" FROM live WHERE worker = ? ORDER BY run",
                   worker);
}

json_t *leases_workers(struct db *db)
{
    return db_column(db, "SELECT DISTINCT worker FROM live WHERE worker IS NOT NULL");
}

void lease_grant(struct db *db, int64_t run, const char *worker, int64_t fence)
{
    int64_t now = clock_now();

    db_exec(db,
            "UPDATE live SET state = 'running', worker = ?1, fence = ?2, leased_at = ?3,"
            " due_at = ?3 + ?4 - worked_ms, append_no = 0 WHERE run = ?5",
            worker, fence, now, setting_int(SET_MAX_RUN_SECS) * SECOND, run);
    db_exec(db, "UPDATE runs SET started_at = ? WHERE id = ? AND started_at IS NULL", now, run);
}

void lease_note_append(struct db *db, int64_t run, int64_t number, int64_t answer_from, bool step)
{
    db_exec(db,
            "UPDATE live SET append_no = ?, answer_from = ?, strikes = iif(?, 0, strikes)"
            " WHERE run = ?",
            number, answer_from, (int)step, run);
}

void lease_delay(struct db *db, int64_t run, int64_t not_before)
{
    db_exec(db, "UPDATE live SET not_before = ? WHERE run = ?", not_before, run);
}

/* With waiting_for NULL the run is queued again. */
static void let_go(struct db *db, int64_t run, const char *waiting_for, int64_t wake_at,
                   bool count_time)
{
    db_exec(db,
            "UPDATE live SET state = iif(?1 IS NULL, 'queued', 'waiting'), waiting_for = ?1,"
            " due_at = nullif(?2, 0), worked_ms = worked_ms + iif(?3, max(0, ?4 - leased_at), 0),"
            " worker = NULL WHERE run = ?5",
            waiting_for, wake_at, (int)count_time, clock_now(), run);
}

void lease_park(struct db *db, int64_t run, const char *waiting_for, int64_t wake_at)
{
    let_go(db, run, waiting_for, wake_at, true);
}

void lease_release(struct db *db, int64_t run)
{
    let_go(db, run, NULL, 0, true);
}

void lease_revoke(struct db *db, int64_t id, bool strike)
{
    struct run run;

    if (!run_load(db, id, &run))
        return;
    if (strike && run.strikes + 1 >= STRIKES_TO_FAIL) {
        run_end(db, &run, OUTCOME_FAILED,
                strf("Its worker crashed %d times before it could take a step, the last %d of them "
                     "with no other run on the worker.",
                     STRIKES_TO_FAIL, STRIKES_TO_FAIL - STRIKES_TO_ISOLATE));
        return;
    }
    /* A worker acts only on an append's answer, so with none nothing can have been in flight. */
    if (run.append_no > 0) {
        micro_usd cost = budget_settle(db, &run, NULL);
        journal_append(db, &run, record_new(RECORD_INTERRUPTED, OBJECT(KV("cost", cost))));
    }
    db_exec(db, "UPDATE live SET strikes = strikes + ? WHERE run = ?", (int)strike, id);

    /* Nobody knows how much of a lost lease was work and how much was an outage. */
    let_go(db, id, NULL, 0, false);
}

void lease_wake(struct db *db, int64_t run)
{
    if (!db_exec(db,
                 "UPDATE live SET state = 'queued', waiting_for = NULL, due_at = NULL"
                 " WHERE run = ? AND state = 'waiting'",
                 run))
        db_alert_workers(db);
}

static void restart_clock(struct db *db, int64_t run, int64_t now)
{
    db_exec(db, "UPDATE live SET leased_at = ?1, due_at = ?1 + ?2 - worked_ms WHERE run = ?3", now,
            setting_int(SET_MAX_RUN_SECS) * SECOND, run);
}

void leases_act_on_due(struct db *db)
{
    static int64_t watching_since;
    json_t *overrun = json_array();
    int64_t now = clock_now();

    if (!watching_since)
        watching_since = now;
    EACH (due,
          db_rows(db, "SELECT run, worker, leased_at, due_at FROM live WHERE due_at <= ?", now)) {
        /* The keeper was down or asleep for some of that time, so it may have been an outage. */
        bool unwatched = json_int(due, "leased_at") < watching_since ||
                         json_int(due, "due_at") < now - lease_ms();

        if (!json_get(due, "worker"))
            lease_wake(db, json_int(due, "run"));
        else if (unwatched)
            restart_clock(db, json_int(due, "run"), now);
        else
            PUSH(overrun, json_get(due, "run"));
    }
    if (json_array_size(overrun) > 0)
        (void)runs_end(db, overrun, OUTCOME_FAILED,
                       strf("It was still working after %" PRId64 " seconds (MAX_RUN_SECS).",
                            setting_int(SET_MAX_RUN_SECS)));
}

int64_t leases_next_due(struct db *db)
{
    return db_int(db, "SELECT min(due_at) FROM live WHERE due_at IS NOT NULL");
}

#include "keeper/jobs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "keeper/events.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "lib/workspace.h"
#include "sql/store/job_results.h"
#include "sql/store/job_runs.h"
#include "sql/store/reach.h"

#define FILE_POLL_MS 25

/* A workspace may be on a slow disk, so files are written by a thread, one at a time. It has the
 * members to itself until `done`. */
static struct {
    int64_t run; /* 0 while there is no thread */
    pthread_t thread;
    char *file; /* job_next_file's, as text */
    bool written;
    struct error err;
    atomic_bool done;
} writer;

static struct job_agenda agenda;
static const json_t *ended;
static bool fired;
static struct timer *alarm_clock;

static void *write_file(UNUSED void *context)
{
    SCOPE;
    const json_t *file = json_read(writer.file);
    const char *text = json_str(file, "text");
    struct draft draft;

    text = text_ends(text, "\n") ? text : strf("%s\n", text);
    writer.written = workspace_draft(json_str(file, "cluster_id"), json_str(file, "path"), &draft,
                                     &writer.err) &&
                     draft_finish(&draft, text, strlen(text), &writer.err);
    writer.done = true;
    return NULL;
}

/* If no thread can be had, a later turn tries again. */
static void start_writer(struct db *db)
{
    const json_t *file = job_next_file(db);

    if (!file)
        return;
    writer.file = xstrdup(json_text(file));
    writer.done = false;
    if (pthread_create(&writer.thread, NULL, write_file, NULL) == 0)
        writer.run = json_int(file, "run");
    else
        free(writer.file);
}

static void join_writer(void)
{
    (void)pthread_join(writer.thread, NULL);
    free(writer.file);
    writer.run = 0;
}

void jobs_step(struct keeper *keeper)
{
    struct db *db = keeper->db;

    if (writer.run && writer.done) {
        job_file_ended(db, writer.run, writer.written ? NULL : writer.err.detail);
        join_writer();
    }
    agenda = jobs_agenda(db);
    ended = agenda.has_open_runs ? jobs_settle(db) : NULL;
    fired = agenda.next_due && agenda.next_due <= clock_now();
    if (fired)
        jobs_fire_due(db);
    if (fired || json_array_size(ended) > 0)
        agenda = jobs_agenda(db);
}

static void on_alarm(UNUSED void *context)
{
    turn_soon();
}

void jobs_follow_up(struct keeper *keeper, bool committed)
{
    if (!committed)
        return;
    EACH (run, ended)
        event_send_in(keeper, cluster_of_mission(keeper->db, json_str(run, "mission_id")),
                      "engine:scheduled_job_complete", OBJECT(KV("data", run)));
    if (fired)
        event_send_all(keeper, "engine:scheduled_jobs_due", json_object());
    if (agenda.has_files && !writer.run)
        start_writer(keeper->db);
    if (!writer.run && !agenda.next_due)
        return;

    int64_t wait = agenda.next_due ? agenda.next_due - clock_now() : DAY;
    alarm_clock = alarm_clock ? alarm_clock : timer_new(on_alarm, NULL);
    timer_after(alarm_clock, max64(min64(wait, writer.run ? FILE_POLL_MS : DAY), 1));
}

void jobs_stop(void)
{
    if (writer.run)
        join_writer();
    if (alarm_clock)
        timer_free(alarm_clock);
}

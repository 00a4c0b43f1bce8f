#include "sql/store/job_results.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "lib/zone.h"
#include "sql/store/clusters.h"
#include "sql/store/flags.h"
#include "sql/store/jobs.h"
#include "sql/store/notices.h"

#define BY_FILE "file"

/* Whoever gets it may never see the dashboard, so its flags go with it. */
static json_t *result_of(struct db *db, int64_t run)
{
    json_t *result =
        db_row(db,
               "SELECT j.number AS run, j.mission, m.id, cluster_id, coalesce(result, '') AS text,"
               " due_at FROM job_runs j JOIN missions m ON m.number = j.mission"
               " JOIN runs r ON r.id = root WHERE j.number = ?",
               run);

    if (result)
        PUT(result, "text",
            strf("%s%s", json_str(result, "text"),
                 flags_postscript(db, json_int(result, "mission"))));
    return result;
}

/* The notice leaves out the error, which may quote a server or name a file. */
static void end_delivery(struct db *db, int64_t run, const char *way, const char *error)
{
    db_exec(db, "UPDATE job_deliveries SET ended_at = ?, error = ? WHERE run = ? AND way = ?",
            clock_now(), error, run, way);

    const json_t *about =
        !error ? NULL
               : db_row(db,
                        "SELECT job, config ->> 'name' AS name, m.id, cluster_id FROM job_runs r"
                        " JOIN jobs j ON j.id = job JOIN missions m ON m.number = mission WHERE "
                        "r.number = ?",
                        run);
    if (!about)
        return;

    const char *how = text_is(way, BY_EMAIL)     ? "by email"
                      : text_is(way, BY_DISCORD) ? "to Discord"
                                                 : "as a file";
    const char *text = strf("The job \"%s\" could not deliver its result %s.",
                            text_clip(json_str(about, "name"), 200), how);
    notice_raise(db, &(struct notice){NOTICE_DELIVERY_FAILED, text,
                                      strf(JOB_ID_PAGE, json_str(about, "job")),
                                      json_str(about, "cluster_id"), json_str(about, "id")});
}

/* A deleted cluster can no longer say whether it was private. */
static void deliver(struct db *db, const json_t *result, const char *way, const char *target,
                    const char *subject)
{
    const char *cluster = json_str(result, "cluster_id");
    bool gone = !cluster_get(db, cluster);
    const char *delivery = NULL;

    if (!gone && !text_is(way, BY_FILE)) {
        const char *link = notice_link(strf("/missions/%s", json_str(result, "id")));

        delivery =
            notice_send(db, &(struct outgoing){way, target, cluster, subject,
                                               strf("%s\n\n%s", json_str(result, "text"), link)});
    }
    db_exec(db, "INSERT INTO job_deliveries (run, way, target, delivery) VALUES (?, ?, ?, ?)",
            json_int(result, "run"), way, target, delivery);
    if (gone)
        end_delivery(db, json_int(result, "run"), way, "The mission's cluster was deleted.");
}

void job_deliver(struct db *db, const json_t *job, int64_t run)
{
    struct error ignored;
    const json_t *result = result_of(db, run);
    const struct zone *own = zone_load(json_str(job, "timezone"), &ignored);
    const struct zone *zone = own ? own : zone_load(ZONE_UTC, &ignored);
    int64_t at = json_int(result, "due_at") / SECOND;
    const char *subject =
        strf("%s, %s", json_str(job, "name"), zone_format(zone, at, "%Y-%m-%d %H:%M"));
    const char *folder = json_str(job, "deliver_folder");

    if (json_get(job, "deliver_email"))
        deliver(db, result, BY_EMAIL, json_str(job, "deliver_email"), subject);
    if (json_bool(job, "deliver_discord"))
        deliver(db, result, BY_DISCORD, NULL, subject);
    if (folder)
        deliver(db, result, BY_FILE,
                strf("%s%s%s-run-%" PRId64 ".md", folder, text_ends(folder, "/") ? "" : "/",
                     zone_format(zone, at, "%Y-%m-%d-%H%M"), run),
                NULL);
}

json_t *job_deliveries(struct db *db, int64_t run)
{
    json_t *rows = db_rows(db,
                           "SELECT way AS \"by\", target, delivery, CASE WHEN ended_at IS NULL"
                           " THEN 'pending' WHEN error IS NULL THEN 'delivered' ELSE 'failed' END"
                           " AS status, error, ended_at AS \"ended_at:time\" FROM job_deliveries"
                           " WHERE run = ? ORDER BY rowid",
                           run);

    EACH (row, rows) {
        if (json_get(row, "delivery") && !json_get(row, "ended_at"))
            json_merge(row, notice_outcome(db, json_str(row, "delivery")));
        (void)json_object_del(row, "delivery");
    }
    return rows;
}

json_t *job_next_file(struct db *db)
{
    const json_t *file =
        db_row(db, "SELECT run, target AS path FROM" JOB_FILES_WAITING " ORDER BY run LIMIT 1");
    json_t *result = file ? result_of(db, json_int(file, "run")) : NULL;

    return result ? json_merge(result, file) : NULL;
}

void job_file_ended(struct db *db, int64_t run, const char *error)
{
    end_delivery(db, run, BY_FILE, error);
}

void job_message_ended(struct db *db, const char *delivery, const char *error)
{
    const json_t *row =
        db_row(db, "SELECT run, way FROM job_deliveries WHERE delivery = ? AND ended_at IS NULL",
               delivery);

    if (row)
        end_delivery(db, json_int(row, "run"), json_str(row, "way"), error);
}

#include "sql/store/notices.h"

#include <inttypes.h>

#include "lib/address.h"
#include "lib/clock.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/deliveries.h"
#include "sql/store/privacy.h"

#define MOST_SENTENCE_BYTES 400
#define MOST_SUBJECT_BYTES 300
#define MOST_TEXT_BYTES (256 * KIB)

#define WANTING " FROM channels WHERE enabled AND ?1 IN (SELECT value FROM json_each(events))"

const char *const notice_events[] = {
    NOTICE_APPROVAL_WAITING,
    NOTICE_QUESTION_WAITING,
    NOTICE_MISSION_FAILED,
    NOTICE_BUDGET_SPENT,
    NOTICE_JOB_DISABLED,
    NOTICE_DELIVERY_FAILED,
    NULL,
};

static bool is_wanted(struct db *db, const char *event)
{
    return db_int(db, "SELECT 1" WANTING, event);
}

const char *notice_link(const char *page)
{
    const char *here = strf("http://127.0.0.1:%" PRId64, setting_int(SET_PORT));

    return address_join(text_or(setting_text(SET_PUBLIC_URL), here), strf("/#%s", page));
}

void notice_raise(struct db *db, const struct notice *notice)
{
    db_exec(db,
            "INSERT INTO notices (channel, event, cluster, private, mission, approval, text, link,"
            " at) SELECT id, ?1, ?, ?, ?, ?, ?, ?, ?" WANTING,
            notice->event, notice->cluster_id, (int)privacy_applies(db, notice->cluster_id),
            notice->mission_id, notice->approval_id, text_clip(notice->text, MOST_SENTENCE_BYTES),
            notice_link(text_or(notice->page, "/")), clock_now());
}

/* A temporary helper's name was chosen by a model, so the agent that pays for it is named. */
static const char *name_of(struct db *db, const struct run *run)
{
    return text_or(db_text(db, "SELECT name FROM agents WHERE id = ?", run->payer_id), "An agent");
}

void notice_run_asks(struct db *db, const struct run *run, const char *approval_id,
                     const char *tool)
{
    bool question = text_is(tool, "ask_operator");
    const char *event = question ? NOTICE_QUESTION_WAITING : NOTICE_APPROVAL_WAITING;

    if (!is_wanted(db, event))
        return;

    const char *text = question ? strf("%s has a question for you.", name_of(db, run))
                                : strf("%s waits for your decision on %s.", name_of(db, run), tool);
    notice_raise(db, &(struct notice){event, text, "/oversight", run->cluster_id, run->mission_id,
                                      approval_id});
}

/* The reason is left out: it may quote a model or a tool's arguments. */
void notice_run_ended(struct db *db, const struct run *run, const char *outcome)
{
    bool spent = text_is(outcome, OUTCOME_BUDGET);
    const char *event = spent ? NOTICE_BUDGET_SPENT : NOTICE_MISSION_FAILED;

    if ((!spent && (run->parent || !text_is(outcome, OUTCOME_FAILED))) || !is_wanted(db, event))
        return;
    if (spent && db_int(db, "SELECT 1 FROM runs WHERE mission = ? AND outcome = ? AND id != ?",
                        run->mission, outcome, run->id))
        return; /* once for a mission */

    const char *text = spent ? strf("%s was stopped by a spent budget.", name_of(db, run))
                             : strf("A mission of %s failed.", name_of(db, run));
    notice_raise(db, &(struct notice){event, text, strf("/missions/%s", run->mission_id),
                                      run->cluster_id, run->mission_id});
}

const char *notice_send(struct db *db, const struct outgoing *message)
{
    json_t *clusters = json_array();

    if (message->cluster_id)
        PUSH(clusters, message->cluster_id);
    return delivery_add(
        db, &(struct delivery){
                .kind = message->by,
                .recipients = message->to,
                .clusters = clusters,
                .message = OBJECT(
                    KV("subject", text_clip(text_or(message->subject, ""), MOST_SUBJECT_BYTES)),
                    KV("text", text_clip(text_or(message->text, ""), MOST_TEXT_BYTES))),
            });
}

json_t *notice_outcome(struct db *db, const char *id)
{
    return db_row(db,
                  "SELECT CASE WHEN d.ended_at IS NULL THEN 'pending' WHEN error IS NULL"
                  " THEN 'delivered' ELSE 'failed' END AS status, iif(d.ended_at IS NULL,"
                  " json_extract(progress, '$.error'), error) AS error,"
                  " d.ended_at AS \"ended_at:time\" FROM deliveries d"
                  " LEFT JOIN errands e ON e.id = errand WHERE d.id = ?",
                  id);
}

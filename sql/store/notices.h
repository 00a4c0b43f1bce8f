/* notices.h - telling people things. Call these in the transaction that causes the news: it is then
 * sent at least once, whatever crashes. Nothing here waits on the network.
 *
 *   notice_raise -> a row for each channel that wants it -> gathered -.
 *                                                      notice_send ---+-> a delivery -> an errand
 *
 * Nothing of a private cluster, or in privacy mode, goes to an address that is not local. */
#ifndef TP_NOTICES_H
#define TP_NOTICES_H

#include "sql/store/runs.h"

#define NOTICE_APPROVAL_WAITING "approval_waiting"
#define NOTICE_QUESTION_WAITING "question_waiting"
#define NOTICE_MISSION_FAILED "mission_failed"
#define NOTICE_BUDGET_SPENT "budget_spent"
#define NOTICE_JOB_DISABLED "job_disabled"
#define NOTICE_DELIVERY_FAILED "delivery_failed"

/* All of those; NULL-terminated. */
extern const char *const notice_events[];

#define BY_DISCORD "discord"
#define BY_EMAIL "email"
#define BY_WEBHOOK "webhook"

struct notice {
    const char *event;
    const char *text; /* a sentence, with no tool's arguments, model's words or secret in it */
    const char *page; /* of the dashboard, such as "/oversight" */
    const char *cluster_id, *mission_id; /* each may be NULL */
    const char *approval_id; /* likewise. It is dropped if that is decided before it is sent */
};

/* Tells every channel that wants the event. */
void notice_raise(struct db *db, const struct notice *notice);

/* These raise what follows from a run's question, and from its end. */
void notice_run_asks(struct db *db, const struct run *run, const char *approval_id,
                     const char *tool);
void notice_run_ended(struct db *db, const struct run *run, const char *outcome);

/* The whole address of a page of the dashboard, in scope. */
const char *notice_link(const char *page);

struct outgoing {
    const char *by;         /* BY_DISCORD, which goes to DISCORD_WEBHOOK, or BY_EMAIL */
    const char *to;         /* for email: addresses, as lib/mail.h's mail_addresses reads them */
    const char *cluster_id; /* whose privacy binds it; may be NULL */
    const char *subject, *text;
};

/* Queues one message, outside any channel and its flood guard, and returns its id. Text beyond
 * 256 KiB is cut. Whatever is wrong, such as a missing setting, shows in its outcome. */
const char *notice_send(struct db *db, const struct outgoing *message);

/* {status, error, ended_at}, where status is "pending", "delivered" or "failed". A pending one has
 * the error of its last try, if any. NULL if it is unknown: outcomes are kept for 90 days. */
json_t *notice_outcome(struct db *db, const char *id);

#endif

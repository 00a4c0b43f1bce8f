#include "keeper/deliveries.h"

#include <inttypes.h>

#include "lib/address.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/channels.h"
#include "sql/store/deliveries.h"
#include "sql/store/errands.h"
#include "sql/store/notices.h"
#include "sql/store/ways.h"

#define PURPOSE "sending a message"
#define MOST_GATHERED 100
#define MOST_LINES 8

static const struct {
    const char *event, *one, *many;
} phrases[] = {
    {NOTICE_APPROVAL_WAITING, "approval is waiting", "approvals are waiting"},
    {NOTICE_QUESTION_WAITING, "question is waiting", "questions are waiting"},
    {NOTICE_MISSION_FAILED, "mission failed", "missions failed"},
    {NOTICE_BUDGET_SPENT, "mission ran out of budget", "missions ran out of budget"},
    {NOTICE_JOB_DISABLED, "job was switched off", "jobs were switched off"},
    {NOTICE_DELIVERY_FAILED, "delivery of a result failed", "deliveries of results failed"},
};

static const char *subject_of(const json_t *counts)
{
    json_t *parts = json_array();

    for (size_t i = 0; i < COUNT(phrases); i++)
        EACH (row, counts) {
            int64_t count = json_int(row, "count");
            if (text_is(json_str(row, "event"), phrases[i].event))
                PUSH(parts,
                     strf("%" PRId64 " %s", count, count == 1 ? phrases[i].one : phrases[i].many));
        }
    return strf("Tadpole OS: %s", json_join(parts, ", "));
}

static json_t *message_of(const json_t *gathered)
{
    const json_t *notices = json_get(gathered, "notices");
    int64_t count = json_int(gathered, "count");
    const char *subject = subject_of(json_get(gathered, "counts"));
    json_t *lines = json_array();

    EACH (notice, notices)
        if (notice_index < MOST_LINES)
            PUSH(lines, strf("%s\n%s", json_str(notice, "text"), json_str(notice, "link")));
    if (count > MOST_LINES)
        PUSH(lines, strf("And %" PRId64 " more.\n%s", count - MOST_LINES, notice_link("/")));

    const char *type = count == 1 ? json_str(json_array_get(notices, 0), "event") : "digest";
    return OBJECT(KV("subject", subject), KV("text", json_join(lines, "\n\n")),
                  KV("payload", delivery_payload(type, subject, count, notices)));
}

/* So that what may be told is not blocked along with what may not. */
static void withhold_private(struct db *db, const char *channel)
{
    struct error unset;
    const json_t *way = way_of_channel(db, channel, &unset);
    int64_t count = way && !json_bool(way, "local") ? channel_drop_private(db, channel) : 0;

    if (count == 0)
        return;
    audit_add(db, AUDIT_BLOCKED, ACTOR_ENGINE, text_or(address_host(json_str(way, "base_url")), ""),
              OBJECT(KV("purpose", PURPOSE), KV("channel", channel), KV("notices", count)));
    channel_note_outcome(db, channel,
                         "Privacy mode or a private cluster kept a notice from this channel, "
                         "which is outside your network.");
}

static void gather(struct db *db, const char *channel)
{
    withhold_private(db, channel);

    const json_t *gathered = channel_gather(db, channel, MOST_GATHERED);
    if (gathered)
        (void)delivery_add(db,
                           &(struct delivery){.kind = json_str(channel_get(db, channel), "kind"),
                                              .channel = channel,
                                              .clusters = json_get(gathered, "clusters"),
                                              .private = json_bool(gathered, "private"),
                                              .message = message_of(gathered)});
}

bool deliveries_step(struct db *db)
{
    if (!deliveries_are_waiting(db))
        return false;
    deliveries_collect(db);
    EACH (channel, channels_due(db))
        gather(db, json_string_value(channel));
    deliveries_start(db);
    return true;
}

static json_t *prepare(struct db *db, json_t *errand)
{
    json_t *input = json_get(errand, "input");
    const json_t *delivery = delivery_get(db, json_str(input, "delivery"));
    const char *channel = json_str(delivery, "channel");
    struct error err;

    if (!delivery)
        return errand_failure(FAULT_GONE, "The channel has been deleted.");

    json_t *way = channel ? way_of_channel(db, channel, &err)
                  : text_is(json_str(delivery, "kind"), BY_EMAIL)
                      ? way_by_email(db, json_str(delivery, "recipients"), &err)
                      : way_to_discord(db, &err);
    if (!way)
        return errand_failure(FAULT_UNDELIVERED, err.detail);
    PUT(input, "message",
        json_merge(OBJECT(KV("id", json_get(delivery, "id"))), json_get(delivery, "message")));
    PUT(way, "private", delivery_is_private(db, delivery));
    return way;
}

static json_t *settle(UNUSED struct db *db, UNUSED const json_t *errand, json_t *outcome)
{
    return OBJECT(
        KV("reply", OBJECT(KV("status", "ok"), KV("message", json_get(outcome, "sent")))));
}

const struct errand_rules delivery_rules = {
    .kind = ERRAND_DELIVERY,
    .purpose = PURPOSE,
    .most_tries = 10,
    .most_at_once = 8,
    .most_ms = 30 * DAY, /* its tries bound it; this only drops what a long stop made stale */
    .keep_ms = 5 * MINUTE,
    .patient = true,
    .prepare = prepare,
    .settle = settle,
};

static bool grant_way(json_t *warrant, const json_t *way, struct error *err)
{
    const char *host = address_host(json_str(way, "base_url"));

    if (!way)
        return false;
    json_merge(json_merge(warrant, way), OBJECT(KV("outbound", json_true()), KV("host", host)));
    return !json_bool(warrant, "private") || json_bool(way, "local") ||
           fail(err, ERR_FORBIDDEN,
                "Privacy mode blocked this message, since %s is outside the local network.", host);
}

bool discord_warrant(struct db *db, UNUSED const struct run *run, UNUSED const struct tool *tool,
                     json_t *warrant, struct error *err)
{
    return grant_way(warrant, way_to_discord(db, err), err);
}

bool email_warrant(struct db *db, UNUSED const struct run *run, UNUSED const struct tool *tool,
                   json_t *warrant, struct error *err)
{
    return grant_way(warrant, way_by_email(db, NULL, err), err);
}

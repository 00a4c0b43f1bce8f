/* channels.c - /v1/notifications/channels: where people are told of what needs them. */
#include "sql/store/channels.h"

#include "fcgi/router.h"
#include "handlers/errands.h"
#include "handlers/resources.h"
#include "lib/address.h"
#include "lib/errands.h"
#include "lib/mail.h"
#include "lib/signature.h"
#include "lib/text.h"
#include "sql/store/deliveries.h"
#include "sql/store/notices.h"
#include "sql/store/ways.h"

#define CHANNELS_PATH "/v1/notifications/channels"
#define MOST_CHANNELS 20
#define USUAL_QUIET_SECS 60
#define TEST_SUBJECT "Tadpole OS: a test"

static json_t *found(struct request *req)
{
    return resource_found(req, "channel", channel_get(req->db, request_param(req, "id")));
}

static json_t *all_events(void)
{
    json_t *events = json_array();

    for (const char *const *event = notice_events; *event; event++)
        PUSH(events, *event);
    return events;
}

/* Also tidies it. The error never quotes a URL, which holds a token. */
static bool check_target(struct request *req, const char *kind, json_t *changes)
{
    const char *target = text_trim(json_str(changes, "target"));

    PUT(changes, "target", target);
    if (!text_is(kind, BY_EMAIL))
        return address_host(target) || (!*target && text_is(kind, BY_DISCORD)) ||
               fail_field(&req->err, "/target",
                          "\"target\" must be an http or https address, with no password in it.");

    const json_t *addresses = mail_addresses(target, &req->err);
    if (!addresses)
        return request_blame(req, "/target");
    PUT(changes, "target", json_join(addresses, ", "));
    return true;
}

static bool check(struct request *req, const char *kind, json_t *changes)
{
    const char *secret = json_str(changes, "secret");

    EACH (event, json_get(changes, "events"))
        if (!json_holds(all_events(), json_string_value(event)))
            return fail_field(&req->err, "/events", "\"%s\" is not an event. They are: %s.",
                              text_clip(json_string_value(event), 80),
                              json_join(all_events(), ", "));
    if (secret && !text_is(kind, BY_WEBHOOK))
        return fail_field(&req->err, "/secret", "Only a webhook has a secret.");
    if (secret && !signature_secret_is_valid(secret))
        return fail_field(&req->err, "/secret", "\"secret\" must be " SIGNING_SECRET_RULE ".");
    return !json_get(changes, "target") || check_target(req, kind, changes);
}

/* The audit entry has the channel as it is shown, since the body may hold a URL's token. */
static json_t *save(struct request *req, const char *id, const char *kind, json_t *changes)
{
    struct error unset;
    json_t *warnings = json_array();

    if (!check(req, kind, changes))
        return NULL;
    channel_change(req->db, id, changes);

    json_t *channel = channel_get(req->db, id);
    router_audit(req, channel);
    if (!way_of_channel(req->db, id, &unset))
        PUSH(warnings, unset.detail);
    return channel ? json_merge(channel, OBJECT(KV("warnings", warnings))) : json_object();
}

static bool list(struct request *req)
{
    return reply_json(req, channels_list(req->db));
}

static bool show(struct request *req)
{
    const json_t *channel = found(req);

    return channel && reply_json(req, channel);
}

static bool create(struct request *req)
{
    const char *kind = json_str(req->body, "kind");
    json_t *changes =
        json_merge(OBJECT(KV("target", ""), KV("events", all_events()), KV("enabled", json_true()),
                          KV("quiet_secs", USUAL_QUIET_SECS)),
                   req->body);
    const char *made =
        text_is(kind, BY_WEBHOOK) && !json_get(changes, "secret") ? signature_new_secret() : NULL;

    if (json_array_size(channels_list(req->db)) >= MOST_CHANNELS)
        return fail(&req->err, ERR_CONFLICT, "There are already %d channels. Delete one first.",
                    MOST_CHANNELS);
    if (made)
        PUT(changes, "secret", made);

    const char *id = channel_add(req->db, kind);
    json_t *channel = save(req, id, kind, changes);
    if (!channel)
        return false;
    if (made)
        PUT(channel, "secret", made);
    reply_header(req, "Location", resource_path(CHANNELS_PATH, id));
    return reply_json(req, channel);
}

static bool change(struct request *req)
{
    const json_t *old = found(req);
    json_t *changes = json_merge(json_object(), req->body);

    if (!old)
        return false;

    /* A client that sends back what it read has only the origin, and means no change. */
    if (text_is(json_str(changes, "target"), json_str(old, "target")))
        changes = members_without(changes, NAMES("target"));

    const json_t *channel = save(req, json_str(old, "id"), json_str(old, "kind"), changes);
    return channel && reply_json(req, channel);
}

static bool destroy(struct request *req)
{
    return channel_delete(req->db, request_param(req, "id")) ||
           resource_found(req, "channel", NULL);
}

static bool test(struct request *req)
{
    const json_t *channel = found(req);

    if (!channel || !way_of_channel(req->db, json_str(channel, "id"), &req->err))
        return false;

    const char *text = strf("This channel works.\n%s", notice_link("/settings"));
    const json_t *payload = delivery_payload("test", TEST_SUBJECT, 0, json_array());
    const char *id = delivery_add(
        req->db, &(struct delivery){.kind = json_str(channel, "kind"),
                                    .channel = json_str(channel, "id"),
                                    .clusters = json_array(),
                                    .message = OBJECT(KV("subject", TEST_SUBJECT), KV("text", text),
                                                      KV("payload", payload))});
    const char *errand = errand_send(req, ERRAND_DELIVERY,
                                     OBJECT(KV("delivery", id), KV("once", json_true())), NULL);
    if (!errand)
        return false;
    delivery_set_errand(req->db, id, errand);
    return reply_later(req, strf(TOPIC_ERRAND "%s", errand));
}

/* clang-format off */
#define KIND_FIELD                                                                                 \
    {"kind", FIELD_LINE, .choices = CHOICES(BY_DISCORD, BY_EMAIL, BY_WEBHOOK), .required = true}
#define SETUP_FIELDS                                                                               \
    {"name", FIELD_LINE},                                                                          \
    {"target", FIELD_LINE, "Email addresses, or a URL, of which only the origin is shown again. "  \
                           "Empty for Discord means DISCORD_WEBHOOK."},                            \
    {"events", FIELD_LINES, "What it is told of. At first, everything."},                          \
    {"enabled", FIELD_BOOL},                                                                       \
    {"quiet_secs", FIELD_INT, "The least time between two messages. At first, 60.", .max = 86400}, \
    {"secret", FIELD_LINE, "A webhook's signing secret. If none is given, one is made and shown "  \
                           "once."}
/* clang-format on */

static const struct field create_fields[] = {KIND_FIELD, SETUP_FIELDS, {NULL}};
static const struct field change_fields[] = {SETUP_FIELDS, {NULL}};

static const struct field channel_fields[] = {
    {"id", FIELD_ID, .required = true},
    KIND_FIELD,
    SETUP_FIELDS,
    {"waiting", FIELD_INT, "Notices held for its next message."},
    {"last_delivery_at", FIELD_LINE, .nullable = true},
    {"last_error", FIELD_TEXT, "It stays after a later delivery.", .nullable = true},
    {"last_error_at", FIELD_LINE, .nullable = true},
    WARNINGS_FIELD,
    {NULL},
};

static const struct field tested_fields[] = {
    STATUS_FIELD,
    {"message", FIELD_TEXT, .required = true},
    {NULL},
};

const struct route channel_routes[] = {
    {"GET", CHANNELS_PATH, "list_channels", "List the notification channels.", .gives = GIVES_LIST,
     .reply = channel_fields, .handle = list},
    {"POST", CHANNELS_PATH, "create_channel", "Add a notification channel.", .audits_itself = true,
     .body = create_fields, .reply = channel_fields, .status = HTTP_CREATED, .handle = create},
    {"GET", CHANNELS_PATH "/{id}", "get_channel", "Read a channel.", .reply = channel_fields,
     .handle = show},
    {"PUT", CHANNELS_PATH "/{id}", "update_channel", "Change the given fields of a channel.",
     .audits_itself = true, .body = change_fields, .reply = channel_fields, .handle = change},
    {"DELETE", CHANNELS_PATH "/{id}", "delete_channel", "Delete a channel.",
     .status = HTTP_NO_CONTENT, .handle = destroy},
    {"POST", CHANNELS_PATH "/{id}/test", "test_channel",
     "Send a test message, and wait for the outcome.", .reply = tested_fields, .handle = test},
    {NULL},
};

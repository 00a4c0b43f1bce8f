#include "sql/store/ways.h"

#include "lib/address.h"
#include "lib/mail.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/notices.h"
#include "sql/store/secrets.h"

static json_t *way(const char *kind, const char *origin, const json_t *secrets)
{
    return OBJECT(KV("kind", kind), KV("base_url", origin),
                  KV("local", address_looks_local(origin)), KV("secrets", secrets));
}

static json_t *unset(struct error *err, const char *what, const char *remedy)
{
    fail(err, ERR_CONFLICT, "%s is not set up. The operator must set %s.", what, remedy);
    return NULL;
}

json_t *way_to_discord(struct db *db, struct error *err)
{
    const char *origin = secret_origin(db, "DISCORD_WEBHOOK");

    if (!origin)
        return unset(err, "Discord", "DISCORD_WEBHOOK to a webhook's https address");
    return way(BY_DISCORD, origin, OBJECT(KV("URL", secret_sealed(db, "DISCORD_WEBHOOK"))));
}

json_t *way_by_email(struct db *db, const char *to, struct error *err)
{
    const char *origin = mail_server_origin(setting_text(SET_SMTP_URL));
    const char *user = text_or(setting_text(SET_SMTP_USER), NULL);
    const char *password = secret_sealed(db, "SMTP_PASSWORD");
    const json_t *from = mail_addresses(text_or(setting_text(SET_SMTP_FROM), user), err);

    if (!origin)
        return unset(err, "Email",
                     "SMTP_URL, such as smtp://mail.example.com:587 with no password in it, and "
                     "SMTP_FROM, then restart");
    if (json_array_size(from) != 1)
        return unset(err, "Email", "SMTP_FROM to one email address, then restart");
    if (!user != !password)
        return unset(err, "Email", "both SMTP_USER and SMTP_PASSWORD, or neither");
    return json_merge(way(BY_EMAIL, origin, user ? OBJECT(KV("PASSWORD", password)) : NULL),
                      OBJECT(KV("server", setting_text(SET_SMTP_URL)), KV("user", user),
                             KV("from", json_array_get(from, 0)), KV("to", to)));
}

json_t *way_of_channel(struct db *db, const char *id, struct error *err)
{
    const json_t *row =
        db_row(db, "SELECT kind, target, url, signing_key FROM channels WHERE id = ?", id);

    if (text_is(json_str(row, "kind"), BY_EMAIL))
        return way_by_email(db, json_str(row, "target"), err);
    if (!row) {
        fail(err, ERR_CONFLICT, "The channel has been deleted.");
        return NULL;
    }
    if (!json_get(row, "url"))
        return way_to_discord(db, err);

    json_t *secrets = OBJECT(KV("URL", json_get(row, "url")));
    if (json_get(row, "signing_key"))
        PUT(secrets, "SIGNING_KEY", json_get(row, "signing_key"));
    return way(json_str(row, "kind"), json_str(row, "target"), secrets);
}

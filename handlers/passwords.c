/* passwords.c - signing in with a password, changing one, and choosing one by invitation.
 *
 * Hashing is slow, so it comes first, and the transaction then checks that nothing has changed. */
#include "fcgi/guessing.h"
#include "fcgi/throttle.h"
#include "handlers/people.h"
#include "handlers/resources.h"
#include "lib/log.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/people.h"
#include "sql/store/sessions.h"

static bool turn_away(struct request *req, const char *why)
{
    if (db_is_sound(req->db))
        throttle_note_failed_sign_in(req);
    reply_header(req, "WWW-Authenticate", "Bearer");
    return fail(&req->err, ERR_UNAUTHORIZED, "%s", why);
}

static bool refuse_password(struct request *req)
{
    return turn_away(req, "The name or the password is wrong.");
}

static bool refuse_invitation(struct request *req)
{
    return turn_away(req, "This invitation has been used or replaced, or is over three days old. "
                          "Ask an admin for a new one.");
}

static bool open_session(struct request *req, const char *name)
{
    const json_t *opened = session_open(req->db, SESSION_TOKEN, name);

    person_note_sign_in(req->db, name);
    audit_add(req->db, AUDIT_CHANGE, person_actor(name), strf("POST %s", req->route->path),
              OBJECT(KV("address", req->address)));
    return reply_json(req, OBJECT(KV("token", json_get(opened, "secret")), KV("name", name),
                                  KV("expires_at", json_get(opened, "expires_at"))));
}

static bool store_sign_in(struct request *req)
{
    const char *name = people_name(json_str(req->body, "name"));

    return text_is(person_password(req->db, name), json_str(req->body, "hash"))
               ? open_session(req, name)
               : refuse_password(req);
}

static bool sign_in(struct request *req)
{
    const char *name = people_name(json_str(req->body, "name"));
    const char *hash = person_password(req->db, name);

    if (!db_check(req->db, &req->err))
        return false;

    enum guess guess = guessing_check(req, name, json_str(req->body, "password"), hash);
    if (guess != GUESS_WRONG)
        return guess == GUESS_RIGHT && people_store(req, hash, store_sign_in);

    /* What was typed as an unknown name may well be a password. */
    log_warn("a wrong password for %s came from %s", hash ? name : "no open account", req->address);
    return refuse_password(req);
}

static bool store_chosen(struct request *req)
{
    const char *name = session_invited(req->db, json_str(req->body, "code"));

    if (!name)
        return refuse_invitation(req);
    person_set_password(req->db, name, json_str(req->body, "hash"), NULL);
    guessing_forgive(name);
    return open_session(req, name);
}

static bool accept_invitation(struct request *req)
{
    if (!session_invited(req->db, json_str(req->body, "code")))
        return refuse_invitation(req);

    const char *hash = guessing_hash(req, "new_password");
    return hash && people_store(req, hash, store_chosen);
}

/* Whatever else replaced the password meanwhile has also ended this session. */
static bool store_changed(struct request *req)
{
    if (!credential_get(req->db, req->caller.credential))
        return fail(&req->err, ERR_UNAUTHORIZED, "This session has ended. Sign in again.");
    person_set_password(req->db, req->caller.person, json_str(req->body, "hash"),
                        req->caller.credential);
    audit_change(req->db, strf("PUT %s", req->route->path), NULL);
    return reply_ok(req, NULL);
}

static bool change(struct request *req)
{
    const char *name = req->caller.person;

    if (!name || !req->caller.is_session)
        return fail(&req->err, ERR_CONFLICT,
                    "This request has a token, which has no password. Sign in with your name.");

    enum guess guess =
        guessing_check(req, name, json_str(req->body, "password"), person_password(req->db, name));
    if (guess == GUESS_WRONG)
        return fail_field(&req->err, "/password", "That is not your present password.");

    const char *hash = guess == GUESS_RIGHT ? guessing_hash(req, "new_password") : NULL;
    return hash && people_store(req, hash, store_changed);
}

/* clang-format off */
#define NEW_PASSWORD_FIELD {"new_password", FIELD_TEXT, "10 characters or more.", .required = true}
/* clang-format on */

static const struct field sign_in_fields[] = {
    {"name", FIELD_LINE, .required = true},
    {"password", FIELD_TEXT, .required = true},
    {NULL},
};

static const struct field accept_fields[] = {
    {"code", FIELD_LINE, "From the invitation.", .required = true},
    NEW_PASSWORD_FIELD,
    {NULL},
};

static const struct field change_fields[] = {
    {"password", FIELD_TEXT, "The present one.", .required = true},
    NEW_PASSWORD_FIELD,
    {NULL},
};

static const struct field session_fields[] = {
    {"token", FIELD_LINE, "The session's.", .required = true},
    {"name", FIELD_LINE, .required = true},
    {"expires_at", FIELD_LINE, "In 30 days.", .required = true},
    {NULL},
};

const struct route password_routes[] = {
    {"POST", "/v1/auth/login", "sign_in", "Swap a name and a password for a session's token.",
     .is_public = true, .no_transaction = true, .body = sign_in_fields, .status = HTTP_CREATED,
     .reply = session_fields, .handle = sign_in},
    {"POST", "/v1/auth/accept", "accept_invitation", "Choose a password, and sign in.",
     .is_public = true, .no_transaction = true, .body = accept_fields, .status = HTTP_CREATED,
     .reply = session_fields, .handle = accept_invitation},
    {"PUT", "/v1/auth/password", "change_password", "Change yours, and end your other sessions.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .no_transaction = true, .body = change_fields,
     .reply = outcome_fields, .handle = change},
    {NULL},
};

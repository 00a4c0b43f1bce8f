/* sessions.c - /v1/auth: signing in and out, so that a browser need not keep the access token. */
#include "sql/store/sessions.h"

#include "fcgi/throttle.h"
#include "handlers/people.h"
#include "handlers/resources.h"

#define AUTH_PATH "/v1/auth"

static bool reply_new(struct request *req, enum session_kind kind, const char *name)
{
    const json_t *opened = session_open(req->db, kind, NULL);

    return reply_json(req, OBJECT(KV(name, json_get(opened, "secret")),
                                  KV("expires_at", json_get(opened, "expires_at"))));
}

/* Otherwise a copied session could renew itself for ever. */
static bool has_access_token(struct request *req)
{
    return !req->caller.credential ||
           fail(&req->err, ERR_FORBIDDEN,
                "A session cannot open another, and nor can an API token. Use the access token.");
}

static bool open_session(struct request *req)
{
    return has_access_token(req) && reply_new(req, SESSION_TOKEN, "token");
}

/* Every start makes a link, so what is audited is its use. */
static bool make_link(struct request *req)
{
    return has_access_token(req) && reply_new(req, SESSION_LINK, "code");
}

static bool redeem(struct request *req)
{
    if (session_spend_link(req->db, json_str(req->body, "code"))) {
        req->body = NULL; /* which the router would audit */
        return reply_new(req, SESSION_TOKEN, "token");
    }
    if (db_is_sound(req->db))
        throttle_note_failed_sign_in(req);
    reply_header(req, "WWW-Authenticate", "Bearer");
    return fail(&req->err, ERR_UNAUTHORIZED,
                "This sign-in link has been used, or is over 15 minutes old. Run \"tadpole link\" "
                "for a new one.");
}

static bool end_session(struct request *req)
{
    if (!req->caller.is_session)
        return fail(&req->err, ERR_NOT_FOUND,
                    "This request is not a session's. To end an API token, revoke it; to end the "
                    "access token, change NEURAL_TOKEN.");
    session_end(req->db, req->caller.credential);
    return reply_ok(req, NULL);
}

static bool get_caller(struct request *req)
{
    const struct caller *caller = &req->caller;

    return reply_json(req,
                      OBJECT(KV("actor", caller->name), KV("person", caller->person),
                             KV("role", role_names[caller->role]), KV("clusters", caller->clusters),
                             KV("is_session", caller->is_session)));
}

static const struct field caller_fields[] = {
    {"actor", FIELD_LINE, "As the audit log names you.", .required = true},
    {"person", FIELD_LINE, "Null for a token that is nobody's.", .nullable = true},
    ROLE_FIELD(true),
    CLUSTERS_FIELD,
    {"is_session", FIELD_BOOL, .required = true},
    {NULL},
};

static const struct field session_fields[] = {
    {"token", FIELD_LINE, "Stands in for the access token.", .required = true},
    {"expires_at", FIELD_LINE, "In 30 days.", .required = true},
    {NULL},
};

static const struct field link_fields[] = {
    {"code", FIELD_LINE, "For the address /#/signin?code=CODE. It works once.", .required = true},
    {"expires_at", FIELD_LINE, "In 15 minutes.", .required = true},
    {NULL},
};

static const struct field redeem_fields[] = {
    {"code", FIELD_LINE, "From a sign-in link.", .required = true},
    {NULL},
};

const struct route session_routes[] = {
    {"GET", AUTH_PATH "/me", "get_caller", "Who you are, and what you may do.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = caller_fields, .handle = get_caller},
    {"POST", AUTH_PATH "/sessions", "open_session", "Get a new session's token.",
     .status = HTTP_CREATED, .reply = session_fields, .handle = open_session},
    {"DELETE", AUTH_PATH "/sessions/current", "end_session", "End the session that asks.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .reply = outcome_fields, .handle = end_session},
    {"POST", AUTH_PATH "/links", "make_link", "Get the code for a one-time sign-in link.",
     .audits_itself = true, .status = HTTP_CREATED, .reply = link_fields, .handle = make_link},
    {"POST", AUTH_PATH "/redeem", "redeem_link", "Swap a link's code for a session's token.",
     .is_public = true, .body = redeem_fields, .status = HTTP_CREATED, .reply = session_fields,
     .handle = redeem},
    {NULL},
};

/* tokens.c - /v1/tokens: API tokens. People manage their own, and admins everybody's. */
#include "sql/store/tokens.h"

#include "fcgi/access.h"
#include "handlers/people.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/audit.h"

#define TOKENS_PATH "/v1/tokens"
#define MOST_OF_AN_OWNER 100
#define TEN_YEARS_SECS 315360000

static bool is_admin(const struct request *req)
{
    return req->caller.role == ROLE_ADMIN;
}

static bool same_owner(const char *person, const char *other)
{
    return text_is(text_or(person, ""), text_or(other, ""));
}

/* A token that leaks must not be able to outlive itself, nor to end its owner's others. */
static bool may_manage(const struct request *req)
{
    return is_admin(req) || req->caller.is_session;
}

static json_t *view(json_t *token)
{
    const char *self = resource_path(TOKENS_PATH, json_str(token, "id"));

    return json_merge(token,
                      OBJECT(KV("_links", OBJECT(KV("delete", reply_link("DELETE", self))))));
}

static bool list(struct request *req)
{
    json_t *tokens = may_manage(req)
                         ? tokens_list(req->db, is_admin(req) ? NULL : req->caller.person)
                         : json_array();

    EACH (token, tokens)
        (void)view(token);
    return reply_json(req, tokens);
}

/* The audit log tells tokens apart by their owner and name. */
static bool check_name(struct request *req, const char *name, const char *person)
{
    int count = 0;

    EACH (token, tokens_list(req->db, person)) {
        if (!same_owner(json_str(token, "person"), person))
            continue;
        count++;
        if (text_is(json_str(token, "name"), name)) {
            fail(&req->err, ERR_CONFLICT,
                 "There is already a token \"%s\". Revoke it, or choose another name.", name);
            return request_blame(req, "/name");
        }
    }
    return count < MOST_OF_AN_OWNER ||
           fail(&req->err, ERR_CONFLICT, "There are already %d such tokens. Revoke one first.",
                MOST_OF_AN_OWNER);
}

static bool check_within_own(struct request *req, const json_t *wanted)
{
    if (!access_need(req, (enum role)role_rank(json_str(wanted, "role")), "make such a token"))
        return request_blame(req, "/role");
    EACH (id, json_get(wanted, "clusters"))
        if (!access_check_cluster(req, json_string_value(id), "/clusters"))
            return false;
    return !json_bool(wanted, "shared") ||
           access_need(req, ROLE_ADMIN, "make a token that is nobody's") ||
           request_blame(req, "/shared");
}

static bool create(struct request *req)
{
    const char *person = json_bool(req->body, "shared") ? NULL : req->caller.person;
    json_t *wanted = json_merge(
        OBJECT(KV("role", role_names[req->caller.role]), KV("person", person)), req->body);

    if (!may_manage(req))
        return fail(&req->err, ERR_CONFLICT,
                    "A token cannot make another. Sign in with your name.");
    if (!check_within_own(req, wanted) || !people_check_rights(req, wanted) ||
        !check_name(req, json_str(wanted, "name"), person))
        return false;

    json_t *token = token_create(req->db, wanted);
    audit_change(req->db, "POST " TOKENS_PATH,
                 members_copy(json_object(), token,
                              NAMES("id", "name", "person", "role", "clusters", "expires_at")));
    PUT(token, "warnings", req->warnings);
    return reply_json(req, view(token));
}

static bool revoke_token(struct request *req)
{
    const char *id = request_param(req, "id");
    json_t *token = token_get(req->db, id);
    bool is_own = may_manage(req) && same_owner(json_str(token, "person"), req->caller.person);

    if (!resource_found(req, "token", is_admin(req) || is_own ? token : NULL))
        return false;
    token_delete(req->db, id);
    audit_change(req->db, strf("DELETE %s", req->path),
                 members_copy(json_object(), token, NAMES("name", "person")));
    return reply_json(req, OBJECT(KV("status", "revoked"), KV("id", id)));
}

static const struct field create_fields[] = {
    {"name", FIELD_ID, "What the audit log calls it.", .required = true},
    ROLE_FIELD(false),
    CLUSTERS_FIELD,
    {"expires_in_secs", FIELD_INT, "Otherwise it lasts until it is revoked.", .min = 1,
     .max = TEN_YEARS_SECS},
    {"shared", FIELD_BOOL, "For admins: it is nobody's, so it outlasts its maker."},
    {NULL},
};

static const struct field token_fields[] = {
    {"id", FIELD_LINE, .required = true},
    {"name", FIELD_ID, .required = true},
    {"token", FIELD_LINE, "The secret. Only in the reply that makes it."},
    {"person", FIELD_LINE, "Its owner, whose rights also bound it.", .nullable = true},
    ROLE_FIELD(true),
    CLUSTERS_FIELD,
    {"created_by", FIELD_LINE},
    {"created_at", FIELD_LINE},
    {"expires_at", FIELD_LINE, .nullable = true},
    {"expired", FIELD_BOOL},
    {"last_used_at", FIELD_LINE, "To within a minute.", .nullable = true},
    WARNINGS_FIELD,
    LINKS_FIELD,
    {NULL},
};

const struct route token_routes[] = {
    {"GET", TOKENS_PATH, "list_tokens", "List your API tokens, or for an admin all.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .gives = GIVES_LIST, .reply = token_fields,
     .handle = list},
    {"POST", TOKENS_PATH, "create_token", "Make a token, with your rights or fewer.",
     .role = ROLE_VIEWER, .about = ABOUT_SOME, .audits_itself = true, .body = create_fields,
     .status = HTTP_CREATED, .reply = token_fields, .handle = create},
    {"DELETE", TOKENS_PATH "/{id}", "revoke_token", "Revoke a token, and close its sockets.",
     .role = ROLE_VIEWER, .about = ABOUT_NOTHING, .audits_itself = true, .reply = outcome_fields,
     .handle = revoke_token},
    {NULL},
};

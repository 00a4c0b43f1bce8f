/* people.c - /v1/people: who may sign in, with which role, and to which clusters. */
#include "handlers/people.h"

#include <ctype.h>
#include <string.h>

#include "fcgi/guessing.h"
#include "fcgi/router.h"
#include "handlers/resources.h"
#include "lib/text.h"
#include "sql/store/clusters.h"
#include "sql/store/job_authors.h"
#include "sql/store/people.h"
#include "sql/store/sessions.h"

#define PEOPLE_PATH "/v1/people"
#define MOST_PEOPLE 1000
#define MOST_NAME_BYTES 100

const char *people_name(const char *given)
{
    char *name = text_trim(text_or(given, ""));

    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return name;
}

bool people_check_rights(struct request *req, json_t *holder)
{
    json_t *clusters = json_array();

    if (!json_get(holder, "clusters"))
        return true;
    if (role_rank(json_str(holder, "role")) == ROLE_ADMIN)
        return fail_field(&req->err, "/clusters",
                          "An admin has every cluster. Choose another role, or set \"clusters\" to "
                          "null.");
    EACH (given, json_get(holder, "clusters")) {
        const char *id = json_string_value(given);

        if (!field_is_id(id))
            return fail_field(&req->err, strf("/clusters/%zu", given_index),
                              "A cluster's id has " FIELD_ID_RULE ".");
        if (!cluster_get(req->db, id))
            request_warn(req, "There is no cluster \"%s\" at present.", id);
        if (!json_holds(clusters, id))
            PUSH(clusters, id);
    }
    PUT(holder, "clusters", clusters);
    return json_array_size(clusters) > 0 ||
           fail_field(&req->err, "/clusters",
                      "\"clusters\" must name at least one, or be null for all of them.");
}

bool people_store(struct request *req, const char *hash, bool (*store)(struct request *req))
{
    return router_transact(req, store, json_merge(OBJECT(KV("hash", hash)), req->body));
}

static const char *named(const struct request *req)
{
    return people_name(request_param(req, "id"));
}

static json_t *find(struct request *req)
{
    return resource_found(req, "person", person_get(req->db, named(req)));
}

static json_t *view(json_t *person)
{
    return json_merge(person,
                      OBJECT(KV("_links", resource_links(PEOPLE_PATH, json_str(person, "name")))));
}

static bool list(struct request *req)
{
    json_t *people = people_list(req->db);

    EACH (person, people)
        (void)view(person);
    return reply_json(req, people);
}

static bool get(struct request *req)
{
    json_t *person = find(req);

    return person && reply_json(req, view(person));
}

static json_t *invite(struct db *db, const char *name)
{
    const json_t *opened = session_open(db, SESSION_INVITATION, name);

    return OBJECT(KV("code", json_get(opened, "secret")),
                  KV("expires_at", json_get(opened, "expires_at")));
}

static bool conclude(struct request *req, const char *name, const json_t *invitation)
{
    json_t *shown = json_merge(json_object(), person_get(req->db, name));

    if (invitation)
        PUT(shown, "invitation", invitation);
    PUT(shown, "warnings", req->warnings);
    return reply_json(req, view(shown));
}

/* An e-mail address will do. Nothing that could make one actor read as another is let in. */
static bool check_name(struct request *req, const char *name)
{
    size_t len = strlen(name);

    if (!isalnum((unsigned char)*name) || len > MOST_NAME_BYTES ||
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-+@") != len)
        return fail_field(&req->err, "/name",
                          "\"name\" must start with a letter from a to z or a digit, and have at "
                          "most %d of those and . _ - + @",
                          MOST_NAME_BYTES);
    if (person_get(req->db, name)) {
        fail(&req->err, ERR_CONFLICT, "There is already a person \"%s\".", name);
        return request_blame(req, "/name");
    }
    return people_count(req->db) < MOST_PEOPLE ||
           fail(&req->err, ERR_CONFLICT, "There are already %d people. Remove one first.",
                MOST_PEOPLE);
}

static void review_jobs(struct request *req, const char *name)
{
    EACH (job, jobs_review_author(req->db, name))
        request_warn(req, "The schedule \"%s\" was switched off, since %s worked on it.",
                     text_clip(json_string_value(job), 200), name);
}

/* Stores a person, with the password that came with them, if one did. */
static bool save(struct request *req, json_t *person)
{
    const char *name = json_str(person, "name");
    const char *hash = json_str(req->body, "hash");

    if (!people_check_rights(req, person))
        return false;
    person_save(req->db, person);
    review_jobs(req, name);
    if (hash) {
        person_set_password(req->db, name, hash, req->caller.credential);
        guessing_forgive(name);
    }
    router_audit(req, members_copy(members_copy(json_object(), req->body, NAMES("password")),
                                   person, NAMES("name", "role", "clusters", "disabled")));
    return true;
}

static bool store_new(struct request *req)
{
    const char *name = people_name(json_str(req->body, "name"));
    json_t *person = members_copy(OBJECT(KV("name", name)), req->body, NAMES("role", "clusters"));

    if (!check_name(req, name) || !save(req, person))
        return false;
    reply_header(req, "Location", resource_path(PEOPLE_PATH, name));
    return conclude(req, name, json_get(req->body, "hash") ? NULL : invite(req->db, name));
}

static bool spare_self(struct request *req, const char *deed)
{
    return !text_is(req->caller.person, named(req)) ||
           fail(&req->err, ERR_CONFLICT,
                "You cannot %s. Ask another admin, or use the access token.", deed);
}

static bool store_changes(struct request *req)
{
    json_t *person = find(req);

    if (!person)
        return false;
    members_copy(person, req->body, NAMES("role", "clusters", "disabled"));
    if ((json_bool(person, "disabled") || role_rank(json_str(person, "role")) != ROLE_ADMIN) &&
        !spare_self(req, "take away your own rights"))
        return false;
    if (json_get(req->body, "hash") &&
        !spare_self(req, "set your own password without the old one"))
        return false;
    return save(req, person) && conclude(req, named(req), NULL);
}

static bool hash_then(struct request *req, bool (*store)(struct request *req))
{
    bool given = json_get(req->body, "password") != NULL;
    const char *hash = given ? guessing_hash(req, "password") : NULL;

    return (hash || !given) && people_store(req, hash, store);
}

static bool create(struct request *req)
{
    return hash_then(req, store_new);
}

static bool update(struct request *req)
{
    return hash_then(req, store_changes);
}

static bool reset(struct request *req)
{
    const json_t *person = find(req);

    if (!person || !spare_self(req, "reset your own password"))
        return false;
    if (json_bool(person, "disabled"))
        return fail(&req->err, ERR_CONFLICT, "%s is disabled. Enable them first.", named(req));
    person_set_password(req->db, named(req), NULL, NULL);
    return conclude(req, named(req), invite(req->db, named(req)));
}

static bool destroy(struct request *req)
{
    if (!find(req) || !spare_self(req, "remove yourself") || !person_delete(req->db, named(req)))
        return false;
    review_jobs(req, named(req));
    return reply_json(
        req, OBJECT(KV("status", "deleted"), KV("id", named(req)), KV("warnings", req->warnings)));
}

static const struct field create_fields[] = {
    {"name", FIELD_LINE, "What they sign in with. Case does not count.", .required = true},
    ROLE_FIELD(true),
    CLUSTERS_FIELD,
    {"password", FIELD_TEXT, "Otherwise the reply has an invitation to choose one."},
    {NULL},
};

static const struct field update_fields[] = {
    ROLE_FIELD(false),
    CLUSTERS_FIELD,
    {"password", FIELD_TEXT, "Replaces theirs, and ends their sessions."},
    {"disabled", FIELD_BOOL, "Ends their sessions, and stops their tokens while it lasts."},
    {NULL},
};

static const struct field invitation_fields[] = {
    {"code", FIELD_LINE, "For /#/signin?invitation=CODE. It works once.", .required = true},
    {"expires_at", FIELD_LINE, "In three days.", .required = true},
    {NULL},
};

static const struct field person_fields[] = {
    {"name", FIELD_LINE, .required = true},
    ROLE_FIELD(true),
    CLUSTERS_FIELD,
    {"disabled", FIELD_BOOL},
    {"has_password", FIELD_BOOL},
    {"sessions", FIELD_INT, "How many are open."},
    {"tokens", FIELD_INT, "How many they own."},
    {"created_at", FIELD_LINE},
    {"signed_in_at", FIELD_LINE, "The last time.", .nullable = true},
    {"invitation", FIELD_OBJECT, "Only in the reply that makes one.", .fields = invitation_fields},
    WARNINGS_FIELD,
    LINKS_FIELD,
    {NULL},
};

static const struct field removed_fields[] = {
    STATUS_FIELD,
    {"id", FIELD_LINE, .required = true},
    WARNINGS_FIELD,
    {NULL},
};

const struct route people_routes[] = {
    {"GET", PEOPLE_PATH, "list_people", "List the people, by name.", .gives = GIVES_LIST,
     .reply = person_fields, .handle = list},
    {"POST", PEOPLE_PATH, "create_person", "Add a person.", .no_transaction = true,
     .body = create_fields, .status = HTTP_CREATED, .reply = person_fields, .handle = create},
    {"GET", PEOPLE_PATH "/{id}", "get_person", "Read a person.", .reply = person_fields,
     .handle = get},
    {"PUT", PEOPLE_PATH "/{id}", "update_person", "Change the fields that are given.",
     .no_transaction = true, .body = update_fields, .reply = person_fields, .handle = update},
    {"DELETE", PEOPLE_PATH "/{id}", "delete_person", "Remove a person, with sessions and tokens.",
     .reply = removed_fields, .handle = destroy},
    {"POST", PEOPLE_PATH "/{id}/reset", "reset_person",
     "Erase their password, end their sessions, and invite them to choose another.",
     .reply = person_fields, .handle = reset},
    {NULL},
};

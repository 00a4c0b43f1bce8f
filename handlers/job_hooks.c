/* job_hooks.c - firing a job by a signed webhook.
 *
 * A job's secret is HMAC(the key file, its salt). The store has only the salt, so neither it nor a
 * backup of it gives the secret away, and a new salt revokes the old one. */
#include <sodium.h>
#include <string.h>

#include "handlers/jobs.h"
#include "lib/clock.h"
#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "sql/store/job_authors.h"
#include "sql/store/job_runs.h"
#include "sql/store/jobs.h"

#define HOOKS_PATH "/v1/continuity/hooks"
#define TIMESTAMP "X-Tadpole-Timestamp"
#define SIGNATURE "X-Tadpole-Signature"
#define WINDOW_SECS 300
#define MOST_PAYLOAD_BYTES (256 * KIB)

/* HMAC-SHA256 of a text and then some bytes, as hex. */
static const char *mac(const char *key, const char *text, const char *bytes, size_t len)
{
    crypto_auth_hmacsha256_state state;
    unsigned char sum[crypto_auth_hmacsha256_BYTES];
    size_t size = 2 * sizeof sum + 1;

    (void)crypto_auth_hmacsha256_init(&state, (const unsigned char *)key, strlen(key));
    (void)crypto_auth_hmacsha256_update(&state, (const unsigned char *)text, strlen(text));
    (void)crypto_auth_hmacsha256_update(&state, (const unsigned char *)bytes, len);
    (void)crypto_auth_hmacsha256_final(&state, sum);
    return sodium_bin2hex(scope_alloc(size), size, sum, sizeof sum);
}

/* The write lock keeps two threads from both making the key file. */
static const char *secret_of(const char *salt, bool create, struct error *err)
{
    const char *key = secret_load_seed(LAYOUT_WEBHOOK_KEY, create, err);

    return key ? mac(key, salt, "", 0) : NULL;
}

static bool open_hook(struct request *req)
{
    const char *id = request_param(req, "id");
    const char *salt = secret_random_hex(16);
    const char *secret = job_in_path(req) ? secret_of(salt, true, &req->err) : NULL;

    if (!secret)
        return false;
    job_set_hook_salt(req->db, id, salt);
    job_note_author(req->db, id, req->caller.person);
    reply_header(req, "Cache-Control", "no-store");
    return reply_json(req, OBJECT(KV("path", resource_path(HOOKS_PATH, id)), KV("secret", secret)));
}

static bool close_hook(struct request *req)
{
    job_set_hook_salt(req->db, request_param(req, "id"), NULL);
    return job_in_path(req) != NULL;
}

/* A stranger is not told whether the job exists, or has a webhook. */
static bool check_signature(struct request *req, const char *payload, size_t len)
{
    struct error ignored;
    const char *salt = job_hook_salt(req->db, request_param(req, "id"));
    const char *secret = secret_of(text_or(salt, ""), false, &ignored);
    const char *stamp = text_or(json_str(req->headers, TIMESTAMP), "");
    const char *given = text_or(json_str(req->headers, SIGNATURE), "");
    const char *expected =
        strf("sha256=%s", mac(text_or(secret, ""), strf("%s.", stamp), payload, len));
    int64_t now = clock_now() / SECOND;
    int64_t at;

    if (!secret_equal(given, expected) || !salt || !secret)
        return fail(&req->err, ERR_UNAUTHORIZED,
                    "The signature is wrong, or there is no such webhook. " SIGNATURE
                    " must be \"sha256=\" and the hex HMAC-SHA256 of " TIMESTAMP
                    ", a full stop and the body.");
    if (!text_to_int(stamp, &at) || at < now - WINDOW_SECS || at > now + WINDOW_SECS)
        return fail(&req->err, ERR_UNAUTHORIZED,
                    TIMESTAMP " must be seconds since 1970, within five minutes of the engine's "
                              "clock.");

    /* It is kept a day longer than need be, in case the clock is set back. */
    return job_take_signature(req->db, expected, (at + WINDOW_SECS) * SECOND + DAY) ||
           fail(&req->err, ERR_CONFLICT,
                "This call was taken already. For another run, sign a new timestamp or body.");
}

static bool call_hook(struct request *req)
{
    size_t len = (size_t)request_length(req);

    if (len > MOST_PAYLOAD_BYTES)
        return fail(&req->err, ERR_TOO_LARGE, "The body is larger than the limit of %zu KiB.",
                    MOST_PAYLOAD_BYTES / KIB);

    char *bytes = scope_alloc(len + 1);
    if (!request_read_all(req, bytes))
        return false;
    if (!check_signature(req, bytes, len))
        return false;

    const json_t *job = job_get(req->db, request_param(req, "id"));
    const char *payload = text_decode(bytes, len);
    if (!payload)
        return fail(&req->err, ERR_MEDIA_TYPE, "The body must be text, such as JSON.");
    if (!json_bool(job, "enabled"))
        return fail(&req->err, ERR_CONFLICT, "The job is switched off.");
    return reply_json(req,
                      members_copy(json_object(), job_fire(req->db, job, JOB_BY_WEBHOOK, payload),
                                   NAMES("id", "status", "skip_reason")));
}

static const struct field hook_fields[] = {
    {"path", FIELD_LINE, "Where to POST.", .required = true},
    {"secret", FIELD_LINE, "Shown only this once.", .required = true},
    {NULL},
};

static const struct field call_headers[] = {
    {TIMESTAMP, FIELD_LINE, "Seconds since 1970."},
    {SIGNATURE, FIELD_LINE, "sha256= and the hex HMAC-SHA256 of TIMESTAMP.BODY under the secret."},
    {NULL},
};

static const struct field taken_fields[] = {
    {"id", FIELD_LINE, "The run's.", .required = true},
    STATUS_FIELD,
    {"skip_reason", FIELD_LINE, .nullable = true},
    {NULL},
};

const struct route job_hook_routes[] = {
    {"POST", JOBS_PATH "/{id}/webhook", "open_job_webhook",
     "Give a job a webhook, or its webhook a new secret.", .role = ROLE_OPERATOR,
     .reply = hook_fields, .handle = open_hook},
    {"DELETE", JOBS_PATH "/{id}/webhook", "close_job_webhook", "Remove a job's webhook.",
     .role = ROLE_OPERATOR, .status = HTTP_NO_CONTENT, .handle = close_hook},
    {"POST", HOOKS_PATH "/{id}", "call_job_webhook",
     "Run a job, with a signature in place of the token.", .is_public = true, .audits_itself = true,
     .headers = call_headers, .takes = TAKES_BYTES, .status = HTTP_ACCEPTED, .reply = taken_fields,
     .handle = call_hook},
    {NULL},
};

/* vault.c - /v1/vault: the master password. fcgi/vault.h enforces the lock.
 *
 * Hashing is slow, so the routes that take a password open a transaction of their own afterwards.
 * Only one of them runs at a time, which bounds memory and keeps the stored hash still meanwhile.
 */
#include "fcgi/vault.h"

#include <inttypes.h>
#include <pthread.h>

#include "handlers/resources.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/password.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/keys.h"

#define VAULT_PATH "/v1/vault"
#define CONFIRMATION "erase all keys"
#define SHORTEST_PASSWORD 8
#define FREE_GUESSES 3
#define FIRST_PAUSE_MS (5 * SECOND)
#define LONGEST_PAUSE_MS (5 * MINUTE)

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* These belong to whoever has the turn. */
static struct guesses {
    int64_t wrong, pause, not_before;
} guesses;

static json_t *view(struct db *db)
{
    bool has_password = keys_password(db) != NULL;
    int64_t left = has_password ? vault_time_left() : 0;

    return OBJECT(KV("has_password", has_password),
                  KV("locked", json_boolean(has_password && !left)),
                  KV("locks_at", json_time(left ? clock_now() + left : 0)),
                  KV("lock_secs", setting_int(SET_VAULT_LOCK_SECS)));
}

static bool get(struct request *req)
{
    return reply_json(req, view(req->db));
}

static bool need_password(struct request *req)
{
    return keys_password(req->db) ||
           fail(&req->err, ERR_CONFLICT,
                "There is no master password. Set one with PUT " VAULT_PATH "/password.");
}

static bool check_password(struct request *req, const char *hash)
{
    const char *given = json_str(req->body, "password");
    int64_t wait = guesses.not_before - clock_steady();

    if (!given)
        return fail_field(&req->err, "/password", "\"password\" must be the present password.");
    if (wait > 0)
        return fail(&req->err, ERR_RATE_LIMIT,
                    "Too many wrong passwords. Try again in %" PRId64 " s.",
                    reply_retry_after(req, wait));
    if (password_matches(given, hash)) {
        guesses = (struct guesses){0};
        return true;
    }
    if (++guesses.wrong >= FREE_GUESSES) {
        guesses.pause = min64(max64(guesses.pause * 2, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
        guesses.not_before = clock_steady() + guesses.pause;
    }
    log_warn("request %s gave a wrong master password", req->id);
    fail(&req->err, ERR_FORBIDDEN,
         "The master password is wrong. If it is lost, POST " VAULT_PATH "/reset erases it along "
         "with the stored keys.");
    return request_blame(req, "/password");
}

/* A failed read must not pass for there being no password. */
static bool prove(struct request *req)
{
    const char *hash = keys_password(req->db);

    return db_check(req->db, &req->err) && (!hash || check_password(req, hash));
}

static bool commit(struct request *req)
{
    audit_change(req->db, strf("%s %s", req->method, req->route->path), NULL);
    return db_commit(req->db, &req->err);
}

static bool store_password(struct request *req, const char *hash)
{
    db_begin(req->db);
    keys_set_password(req->db, hash);
    return commit(req);
}

static size_t characters(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += ((unsigned char)*text & 0xC0) != 0x80;
    return count;
}

static bool set_password_now(struct request *req)
{
    const char *wanted = json_str(req->body, "new_password");

    if (characters(wanted) < SHORTEST_PASSWORD)
        return fail_field(&req->err, "/new_password",
                          "\"new_password\" must be at least %d characters long.",
                          SHORTEST_PASSWORD);

    const char *hash = prove(req) ? password_hash(wanted, &req->err) : NULL;
    if (!hash || !store_password(req, hash))
        return false;
    vault_open();
    return get(req);
}

static bool remove_password_now(struct request *req)
{
    return need_password(req) && prove(req) && store_password(req, NULL) && get(req);
}

static bool unlock_now(struct request *req)
{
    if (!need_password(req) || !prove(req))
        return false;
    db_begin(req->db);
    if (!commit(req))
        return false;
    vault_open();
    return get(req);
}

static bool reset_now(struct request *req)
{
    db_begin(req->db);
    keys_set_password(req->db, NULL);

    const json_t *erased = keys_erase(req->db);
    if (!commit(req))
        return false;
    guesses = (struct guesses){0};
    return reply_json(req, json_merge(view(req->db), OBJECT(KV("erased", erased))));
}

/* Waiting for the turn could tie up every thread. */
static bool in_turn(struct request *req, bool (*act)(struct request *req))
{
    if (pthread_mutex_trylock(&turn) != 0)
        return fail(&req->err, ERR_RATE_LIMIT,
                    "Another password is being checked. Try again in %" PRId64 " s.",
                    reply_retry_after(req, SECOND));

    bool ok = act(req);
    (void)pthread_mutex_unlock(&turn);
    return ok;
}

static bool set_password(struct request *req)
{
    return in_turn(req, set_password_now);
}

static bool remove_password(struct request *req)
{
    return in_turn(req, remove_password_now);
}

static bool unlock(struct request *req)
{
    return in_turn(req, unlock_now);
}

static bool reset(struct request *req)
{
    return in_turn(req, reset_now);
}

static bool lock(struct request *req)
{
    if (!need_password(req))
        return false;
    vault_lock();
    return get(req);
}

static const struct field set_fields[] = {
    {"password", FIELD_LINE, "The present one, if there is one."},
    {"new_password", FIELD_LINE, "At least 8 characters.", .required = true},
    {NULL},
};

static const struct field password_fields[] = {
    {"password", FIELD_LINE, .required = true},
    {NULL},
};

static const struct field reset_fields[] = {
    {"confirm", FIELD_LINE, .choices = CHOICES(CONFIRMATION), .required = true},
    {NULL},
};

static const struct field vault_fields[] = {
    {"has_password", FIELD_BOOL, .required = true},
    {"locked", FIELD_BOOL, "Whether edits of stored keys are refused.", .required = true},
    {"locks_at", FIELD_LINE, "When it locks, unless a key is edited first.", .nullable = true},
    {"lock_secs", FIELD_INT, "VAULT_LOCK_SECS."},
    {"erased", FIELD_OBJECT, "After a reset: counts of {providers, agents, mcp_servers, secrets}."},
    {NULL},
};

const struct route vault_routes[] = {
    {"GET", VAULT_PATH, "get_vault", "Whether stored keys can be edited.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = vault_fields, .handle = get},
    {"PUT", VAULT_PATH "/password", "set_vault_password",
     "Set or change the master password. Leaves the vault unlocked.", .no_transaction = true,
     .body = set_fields, .reply = vault_fields, .handle = set_password},
    {"DELETE", VAULT_PATH "/password", "remove_vault_password",
     "Remove the master password. The keys stay.", .no_transaction = true, .body = password_fields,
     .reply = vault_fields, .handle = remove_password},
    {"POST", VAULT_PATH "/unlock", "unlock_vault", "Allow stored keys to be edited for a while.",
     .no_transaction = true, .body = password_fields, .reply = vault_fields, .handle = unlock},
    {"POST", VAULT_PATH "/lock", "lock_vault", "Lock the vault now.", .reply = vault_fields,
     .handle = lock},
    {"POST", VAULT_PATH "/reset", "reset_vault",
     "Erase the master password, and every key, header and secret stored through the API.",
     .no_transaction = true, .body = reset_fields, .reply = vault_fields, .handle = reset},
    {NULL},
};

#include "fcgi/guessing.h"

#include <inttypes.h>
#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <string.h>

#include "fcgi/reply.h"
#include "lib/clock.h"
#include "lib/password.h"
#include "lib/text.h"

#define MOST_IN_LINE 3
#define SLOTS 4096
#define FREE_GUESSES 5
#define FIRST_PAUSE_MS (5 * SECOND)
#define LONGEST_PAUSE_MS (5 * MINUTE)
#define FORGOTTEN_AFTER_MS (60 * MINUTE)
#define SHORTEST_PASSWORD 10
#define LONGEST_PASSWORD_BYTES KIB

struct guesses {
    int64_t wrong, last_at;
};

static atomic_int in_line;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* Names that share a slot share their count, so no crowd of names can push one out. The key is
 * secret, so nobody can choose such a name. All belong to `counting`. */
static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static struct guesses slots[SLOTS];
static unsigned char slot_key[crypto_shorthash_KEYBYTES];
static bool has_slot_key;

static struct guesses *lock_slot(const char *name)
{
    uint64_t hash = 0;

    (void)pthread_mutex_lock(&counting);
    if (!has_slot_key)
        crypto_shorthash_keygen(slot_key);
    has_slot_key = true;
    (void)crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, strlen(name),
                           slot_key);
    return &slots[hash % SLOTS];
}

static int64_t pause_after(int64_t wrong)
{
    int64_t pause = wrong < FREE_GUESSES ? 0 : FIRST_PAUSE_MS;

    for (; wrong > FREE_GUESSES && pause < LONGEST_PAUSE_MS; wrong--)
        pause *= 2;
    return min64(pause, LONGEST_PAUSE_MS);
}

/* A guess counts as wrong until it proves right, so several at once gain nothing. Returns how much
 * too early it is; then it is not counted. */
static int64_t count_guess(const char *name)
{
    struct guesses *guesses = lock_slot(name);
    int64_t now = clock_steady();
    int64_t wait = guesses->last_at + pause_after(guesses->wrong) - now;

    if (wait <= 0)
        *guesses = (struct guesses){
            now - guesses->last_at > FORGOTTEN_AFTER_MS ? 1 : guesses->wrong + 1, now};
    (void)pthread_mutex_unlock(&counting);
    return wait;
}

void guessing_forgive(const char *name)
{
    *lock_slot(name) = (struct guesses){0};
    (void)pthread_mutex_unlock(&counting);
}

static bool take_turn(struct request *req)
{
    if (++in_line <= MOST_IN_LINE) {
        (void)pthread_mutex_lock(&turn);
        return true;
    }
    in_line--;
    return fail(&req->err, ERR_RATE_LIMIT,
                "Other passwords are being checked. Try again in %" PRId64 " s.",
                reply_retry_after(req, SECOND));
}

static void end_turn(void)
{
    (void)pthread_mutex_unlock(&turn);
    in_line--;
}

static enum guess check_in_turn(struct request *req, const char *name, const char *password,
                                const char *hash)
{
    int64_t wait = count_guess(name);

    if (wait > 0) {
        fail(&req->err, ERR_RATE_LIMIT,
             "Too many wrong passwords for this name. Try again in %" PRId64 " s.",
             reply_retry_after(req, wait));
        return GUESS_REFUSED;
    }
    if (!hash)
        return password_hash(password, &req->err) ? GUESS_WRONG : GUESS_REFUSED;
    if (!password_matches(password, hash))
        return GUESS_WRONG;
    guessing_forgive(name);
    return GUESS_RIGHT;
}

enum guess guessing_check(struct request *req, const char *name, const char *password,
                          const char *hash)
{
    if (!take_turn(req))
        return GUESS_REFUSED;

    enum guess guess = check_in_turn(req, name, password, hash);
    end_turn();
    return guess;
}

static bool check_new(struct request *req, const char *field, const char *password)
{
    size_t characters = 0;

    for (const char *at = password; *at; at++)
        characters += ((unsigned char)*at & 0xC0) != 0x80;
    return (characters >= SHORTEST_PASSWORD && strlen(password) <= LONGEST_PASSWORD_BYTES) ||
           fail_field(&req->err, strf("/%s", field),
                      "\"%s\" must have at least %d characters, and at most %zu bytes.", field,
                      SHORTEST_PASSWORD, LONGEST_PASSWORD_BYTES);
}

const char *guessing_hash(struct request *req, const char *field)
{
    const char *password = text_or(json_str(req->body, field), "");

    if (!check_new(req, field, password) || !take_turn(req))
        return NULL;

    const char *hash = password_hash(password, &req->err);
    end_turn();
    return hash;
}

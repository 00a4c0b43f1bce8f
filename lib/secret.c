#include "lib/secret.h"

#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "lib/arena.h"
#include "lib/encoding.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/sha.h"
#include "lib/text.h"

#define MOST_ID_BYTES 16
#define SALT_BYTES 8
#define KEPT 8
#define MOST_KEPT_BYTES KIB

static unsigned char public_half[crypto_box_PUBLICKEYBYTES];
static unsigned char secret_half[crypto_box_SECRETKEYBYTES];

__attribute__((constructor)) static void start_sodium(void)
{
    if (sodium_init() < 0)
        fatal("libsodium cannot start");
}

/* Every request makes three ids, which would be as many system calls. Nothing forks without exec,
 * so no two processes can share what is left in the pool. */
static void draw(unsigned char *out, size_t len)
{
    static _Thread_local unsigned char pool[256];
    static _Thread_local size_t left;

    if (len > MOST_ID_BYTES) {
        randombytes_buf(out, len);
        return;
    }
    if (left < len) {
        randombytes_buf(pool, sizeof pool);
        left = sizeof pool;
    }
    left -= len;
    memcpy(out, pool + left, len);
    sodium_memzero(pool + left, len);
}

char *secret_random_hex(size_t bytes)
{
    unsigned char *random = scope_alloc(bytes);

    draw(random, bytes);
    return hex_encode(random, bytes);
}

char *secret_uuid(void)
{
    const char *hex = secret_random_hex(16);
    unsigned char variant;

    draw(&variant, 1);

    return strf("%.8s-%.4s-4%.3s-%c%.3s-%.12s", hex, hex + 8, hex + 13, "89ab"[variant % 4],
                hex + 17, hex + 20);
}

char *secret_salted(const char *json)
{
    unsigned char salt[SALT_BYTES];
    char *text = scope_alloc_raw(strlen(json) + 4 * sizeof salt + 1);
    char *end = stpcpy(text, json);

    draw(salt, sizeof salt);
    for (size_t bit = 0; bit < 8 * sizeof salt; bit += 2)
        *end++ = " \t\n\r"[salt[bit / 8] >> bit % 8 & 3];
    *end = '\0';
    return text;
}

uint32_t secret_random_below(uint32_t limit)
{
    return randombytes_uniform(limit);
}

char *secret_hash(const void *bytes, size_t len)
{
    unsigned char hash[SHA256_BYTES];

    sha256(hash, bytes, len, "", 0);
    return sha256_text(hash);
}

bool secret_equal(const char *given, const char *expected)
{
    unsigned char hashes[2][SHA256_BYTES];

    /* Comparing hashes hides the length too. */
    sha256(hashes[0], given, strlen(given), "", 0);
    sha256(hashes[1], expected, strlen(expected), "", 0);
    return sodium_memcmp(hashes[0], hashes[1], SHA256_BYTES) == 0;
}

char *secret_load_seed(const char *path, bool create, struct error *err)
{
    unsigned char seed[crypto_box_SEEDBYTES];

    if (create && access(path, F_OK) != 0 && !file_write(path, secret_random_hex(sizeof seed), err))
        return NULL;

    const char *hex = file_read_text(path, KIB, err);
    if (hex && hex_decode(text_trim(hex), seed, sizeof seed))
        return text_trim(hex);
    if (hex)
        fail(err, ERR_INVALID,
             "%s is damaged. Restore it from a backup, or delete it to get a new key.", path);
    return NULL;
}

char *secret_load_key(bool create, struct error *err)
{
    unsigned char seed[crypto_box_SEEDBYTES];

    if (!hex_decode(secret_load_seed(LAYOUT_ENGINE_KEY, create, err), seed, sizeof seed))
        return NULL;
    if (crypto_box_seed_keypair(public_half, secret_half, seed) != 0)
        fatal("cannot derive the engine's key");
    return hex_encode(public_half, sizeof public_half);
}

char *secret_seal(const char *public_key, const char *plain)
{
    unsigned char key[crypto_box_PUBLICKEYBYTES];
    size_t len = strlen(plain);
    unsigned char *sealed = scope_alloc(len + crypto_box_SEALBYTES);

    if (!hex_decode(public_key, key, sizeof key) ||
        crypto_box_seal(sealed, (const unsigned char *)plain, len, key) != 0)
        return NULL;
    return hex_encode(sealed, len + crypto_box_SEALBYTES);
}

static char *unseal(const char *sealed)
{
    size_t len = strlen(sealed) / 2;
    unsigned char *box = scope_alloc(len);
    unsigned char *plain = scope_alloc(len + 1);

    if (!hex_decode(sealed, box, len) ||
        crypto_box_seal_open(plain, box, len, public_half, secret_half) != 0)
        return NULL;
    return (char *)plain;
}

/* Opening costs as much as the rest of a model call. Whoever can read these can read the key that
 * opens them, so keeping the last few gives nothing away. */
char *secret_open(const char *sealed)
{
    static struct {
        char sealed[MOST_KEPT_BYTES], plain[MOST_KEPT_BYTES / 2];
    } kept[KEPT];
    static size_t next;

    for (size_t i = 0; *sealed && i < KEPT; i++)
        if (text_is(kept[i].sealed, sealed))
            return strf("%s", kept[i].plain);

    char *plain = unseal(sealed);
    if (plain && strlen(sealed) < MOST_KEPT_BYTES) {
        next = (next + 1) % KEPT;
        memcpy(kept[next].sealed, sealed, strlen(sealed) + 1);
        memcpy(kept[next].plain, plain, strlen(plain) + 1);
    }
    return plain;
}

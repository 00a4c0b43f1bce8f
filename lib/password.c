#include "lib/password.h"

#include <sodium.h>
#include <string.h>

#include "lib/arena.h"

#define PASSES 3
#define MEMORY (64 * MIB)

char *password_hash(const char *password, struct error *err)
{
    char *hash = scope_alloc(crypto_pwhash_STRBYTES);

    if (crypto_pwhash_str_alg(hash, password, strlen(password), PASSES, MEMORY,
                              crypto_pwhash_ALG_ARGON2ID13) == 0)
        return hash;
    fail(err, ERR_UNAVAILABLE, "Hashing a password needs %zu MiB of memory. Free some.",
         MEMORY / MIB);
    return NULL;
}

bool password_matches(const char *password, const char *hash)
{
    return crypto_pwhash_str_verify(hash, password, strlen(password)) == 0;
}

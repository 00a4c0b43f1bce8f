#include "lib/sha.h"

/* The newer interface would load and keep all of libcrypto's providers, in every program. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>
#include <unistd.h>

#include "lib/arena.h"

void sha256(unsigned char out[SHA256_BYTES], const void *first, size_t first_len,
            const void *second, size_t second_len)
{
    SHA256_CTX state;

    if (!SHA256_Init(&state) || !SHA256_Update(&state, first, first_len) ||
        !SHA256_Update(&state, second, second_len) || !SHA256_Final(out, &state))
        fatal("cannot compute a hash");
}

bool sha256_of_file(unsigned char out[SHA256_BYTES], int fd, size_t most, size_t *len)
{
    char piece[32 * KIB];
    SHA256_CTX state;
    ssize_t got = 0;
    bool ok = SHA256_Init(&state);

    for (*len = 0; ok && (got = pread(fd, piece, sizeof piece, (off_t)*len)) > 0;) {
        *len += (size_t)got;
        ok = *len <= most && SHA256_Update(&state, piece, (size_t)got);
    }
    return ok && got == 0 && SHA256_Final(out, &state);
}

char *sha256_text(const unsigned char hash[SHA256_BYTES])
{
    char *text = scope_alloc((size_t)2 * SHA256_BYTES + 1);

    for (size_t i = 0; i < SHA256_BYTES; i++) {
        text[2 * i] = "0123456789abcdef"[hash[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[hash[i] & 15];
    }
    return text;
}

void sha1(unsigned char out[SHA1_BYTES], const void *bytes, size_t len)
{
    SHA_CTX state;

    if (!SHA1_Init(&state) || !SHA1_Update(&state, bytes, len) || !SHA1_Final(out, &state))
        fatal("cannot compute a hash");
}

/* sha.h - SHA-256 from libcrypto, which uses the processor's own instructions for it. Every
 * journal record is hashed five times, and libsodium's is several times slower. */
#ifndef TP_SHA_H
#define TP_SHA_H

#include "lib/base.h"

#define SHA256_BYTES 32

/* The hash of `first` followed by `second`. Either may be empty. */
void sha256(unsigned char out[SHA256_BYTES], const void *first, size_t first_len,
            const void *second, size_t second_len);

/* The hash and length of a file, from its start. False if it cannot be read, or is longer than
 * `most`. It leaves the descriptor's offset alone. */
MUST_USE bool sha256_of_file(unsigned char out[SHA256_BYTES], int fd, size_t most, size_t *len);

/* In lower case, in scope. It takes no care over timing, so it is not for secrets. */
char *sha256_text(const unsigned char hash[SHA256_BYTES]);

/* Only for the WebSocket handshake. */
#define SHA1_BYTES 20
void sha1(unsigned char out[SHA1_BYTES], const void *bytes, size_t len);

#endif

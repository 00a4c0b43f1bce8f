/* sha.h - SHA-256 from libcrypto, which uses the processor's own instructions for it. Every
 * journal record is hashed five times, and libsodium's is several times slower. */
#ifndef TP_SHA_H
#define TP_SHA_H

#include <stddef.h>

#define SHA256_BYTES 32

/* The hash of `first` followed by `second`. Either may be empty. */
void sha256(unsigned char out[SHA256_BYTES], const void *first, size_t first_len,
            const void *second, size_t second_len);

/* In lower case, in scope. It takes no care over timing, so it is not for secrets. */
char *sha256_text(const unsigned char hash[SHA256_BYTES]);

/* Only for the WebSocket handshake. */
#define SHA1_BYTES 20
void sha1(unsigned char out[SHA1_BYTES], const void *bytes, size_t len);

#endif

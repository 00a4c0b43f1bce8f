#include "lib/signature.h"

#include <sodium.h>
#include <string.h>

#include "lib/encoding.h"
#include "lib/text.h"

#define PREFIX "whsec_"
#define LEAST_KEY_BYTES 24
#define MOST_KEY_BYTES 64
#define VARIANT sodium_base64_VARIANT_ORIGINAL

/* The key's length, or 0. */
static size_t decode(const char *secret, unsigned char key[MOST_KEY_BYTES])
{
    size_t len = 0;

    if (!text_starts(secret, PREFIX))
        return 0;
    secret += strlen(PREFIX);
    if (sodium_base642bin(key, MOST_KEY_BYTES, secret, strlen(secret), NULL, &len, NULL, VARIANT))
        return 0;
    return len >= LEAST_KEY_BYTES ? len : 0;
}

char *signature_new_secret(void)
{
    unsigned char key[crypto_auth_hmacsha256_BYTES];

    randombytes_buf(key, sizeof key);
    return strf(PREFIX "%s", base64_encode(key, sizeof key));
}

bool signature_secret_is_valid(const char *secret)
{
    unsigned char key[MOST_KEY_BYTES];

    return decode(secret, key) > 0;
}

char *signature_of(const char *secret, const char *id, const char *timestamp, const char *body)
{
    unsigned char key[MOST_KEY_BYTES];
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state;
    size_t len = decode(secret, key);
    const char *content = strf("%s.%s.%s", id, timestamp, body);

    if (!len || crypto_auth_hmacsha256_init(&state, key, len) ||
        crypto_auth_hmacsha256_update(&state, (const unsigned char *)content, strlen(content)) ||
        crypto_auth_hmacsha256_final(&state, mac))
        return NULL;
    return strf("v1,%s", base64_encode(mac, sizeof mac));
}

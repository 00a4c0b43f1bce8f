#include "lib/encoding.h"

#include <sodium.h>
#include <string.h>

#include "lib/arena.h"

#define BASE64 sodium_base64_VARIANT_ORIGINAL

char *base64_encode(const void *bytes, size_t len)
{
    size_t room = sodium_base64_encoded_len(len, BASE64);

    return sodium_bin2base64(scope_alloc_raw(room), room, bytes, len, BASE64);
}

void *base64_decode(const char *encoded, size_t *len)
{
    size_t room = encoded ? strlen(encoded) : 0;
    unsigned char *bytes = scope_alloc(room + 1);

    return encoded && sodium_base642bin(bytes, room, encoded, room, NULL, len, NULL, BASE64) == 0
               ? bytes
               : NULL;
}

char *hex_encode(const void *bytes, size_t len)
{
    return sodium_bin2hex(scope_alloc(2 * len + 1), 2 * len + 1, bytes, len);
}

bool hex_decode(const char *hex, void *out, size_t len)
{
    return hex && strlen(hex) == 2 * len &&
           sodium_hex2bin(out, len, hex, 2 * len, NULL, NULL, NULL) == 0;
}

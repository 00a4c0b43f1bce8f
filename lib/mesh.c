#include "lib/mesh.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "lib/address.h"
#include "lib/encoding.h"
#include "lib/fields.h"
#include "lib/secret.h"
#include "lib/text.h"

#define KEY_DIGITS ((size_t)2 * crypto_sign_PUBLICKEYBYTES)
#define ID_DIGITS ((size_t)32)
#define CODE_PREFIX "tadpole-pair-"
#define CODE_BYTES (crypto_sign_PUBLICKEYBYTES + 16)
#define CHECK_DIGITS 4
#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING
#define USUAL_PORT 8000

/* Lower case only, so that a key has one spelling. */
static bool is_hex(const char *text, size_t digits)
{
    return text && strlen(text) == digits && strspn(text, "0123456789abcdef") == digits;
}

static bool from_hex(const char *hex, unsigned char *out, size_t len)
{
    return is_hex(hex, 2 * len) && hex_decode(hex, out, len);
}

static char *to_base64(const unsigned char *bytes, size_t len)
{
    size_t size = sodium_base64_encoded_len(len, BASE64);

    return sodium_bin2base64(scope_alloc(size), size, bytes, len, BASE64);
}

static unsigned char *from_base64(const char *text, size_t *len)
{
    size_t most = strlen(text);
    unsigned char *bytes = scope_alloc(most + 1);

    return sodium_base642bin(bytes, most, text, most, NULL, len, NULL, BASE64) == 0 ? bytes : NULL;
}

const struct mesh_self *mesh_self_from(const char *seed)
{
    struct mesh_self *self = scope_alloc(sizeof *self);
    unsigned char bytes[crypto_sign_SEEDBYTES];
    unsigned char key[crypto_sign_PUBLICKEYBYTES];

    if (!from_hex(seed, bytes, sizeof bytes) ||
        crypto_sign_seed_keypair(key, self->secret, bytes) != 0)
        return NULL;
    self->key = hex_encode(key, sizeof key);
    self->id = mesh_id_of(self->key);
    return self;
}

const struct mesh_self *mesh_self_load(bool create, struct error *err)
{
    const struct mesh_self *self = mesh_self_from(secret_load_seed(MESH_KEY_FILE, create, err));

    if (!self && !create)
        fail(err, ERR_CONFLICT,
             "This node's key, " MESH_KEY_FILE " in the data folder, is missing or damaged. "
             "Restore it from a backup. Or delete it, switch the mesh on again, and pair anew.");
    return self;
}

const char *mesh_id_of(const char *key)
{
    return is_hex(key, KEY_DIGITS) ? text_copy(secret_hash(key, KEY_DIGITS), ID_DIGITS) : NULL;
}

bool mesh_is_id(const char *text)
{
    return is_hex(text, ID_DIGITS);
}

bool mesh_is_name(const char *text)
{
    return !text_blank(text) && strlen(text) <= MOST_NODE_NAME_BYTES && field_is_line(text);
}

const char *mesh_address(const char *given)
{
    const char *text = text_trim(text_or(given, ""));
    bool is_url = strstr(text, "://") != NULL;
    const char *origin = address_origin(is_url ? text : strf("http://%s", text));

    if (!origin || strlen(origin) > MOST_NODE_ADDRESS_BYTES || !field_is_line(origin))
        return NULL;

    const char *host = strstr(origin, "://") + 3;
    bool has_port = strchr(text_or(strchr(host, ']'), host), ':') != NULL;
    return is_url || has_port ? origin : strf("%s:%d", origin, USUAL_PORT);
}

const char *mesh_address_at(const char *host, int64_t port)
{
    bool brackets = strchr(host, ':') != NULL;

    return mesh_address(
        strf("http://%s%s%s:%" PRId64, brackets ? "[" : "", host, brackets ? "]" : "", port));
}

static bool agree(const struct mesh_self *self, const char *other, unsigned char *shared)
{
    unsigned char key[crypto_sign_PUBLICKEYBYTES];
    unsigned char theirs[crypto_box_PUBLICKEYBYTES];
    unsigned char ours[crypto_box_SECRETKEYBYTES];

    return from_hex(other, key, sizeof key) &&
           crypto_sign_ed25519_pk_to_curve25519(theirs, key) == 0 &&
           crypto_sign_ed25519_sk_to_curve25519(ours, self->secret) == 0 &&
           crypto_box_beforenm(shared, theirs, ours) == 0;
}

const char *mesh_seal(const struct mesh_self *self, const char *to, const char *kind,
                      const json_t *content)
{
    unsigned char shared[crypto_box_BEFORENMBYTES];
    const char *plain = json_text(
        OBJECT(KV("from", self->key), KV("to", to), KV("kind", kind), KV("content", content)));
    size_t len = crypto_box_NONCEBYTES + crypto_box_MACBYTES + strlen(plain);
    unsigned char *box = scope_alloc(len);

    randombytes_buf(box, crypto_box_NONCEBYTES);
    if (!agree(self, to, shared) ||
        crypto_box_easy_afternm(box + crypto_box_NONCEBYTES, (const unsigned char *)plain,
                                strlen(plain), box, shared) != 0)
        return NULL;
    return to_base64(box, len);
}

json_t *mesh_open(const struct mesh_self *self, const char *from, const char *kind, const char *box)
{
    unsigned char shared[crypto_box_BEFORENMBYTES];
    size_t len = 0;
    const unsigned char *bytes = from_base64(text_or(box, ""), &len);
    unsigned char *plain = scope_alloc(len + 1);

    if (!bytes || len < crypto_box_NONCEBYTES + crypto_box_MACBYTES || !agree(self, from, shared) ||
        crypto_box_open_easy_afternm(plain, bytes + crypto_box_NONCEBYTES,
                                     len - crypto_box_NONCEBYTES, bytes, shared) != 0)
        return NULL;

    const json_t *letter = json_read((const char *)plain);
    bool is_ours = text_is(json_str(letter, "from"), from) &&
                   text_is(json_str(letter, "to"), self->key) &&
                   text_is(json_str(letter, "kind"), kind);
    json_t *content = json_get(letter, "content");
    return is_ours && json_is_object(content) ? content : NULL;
}

/* Only the last part may hold a line break, so no two notes have one statement. */
static const char *statement(const json_t *note)
{
    const char *origin = text_or(json_str(note, "origin"), "");
    const char *id = text_or(json_str(note, "id"), "");

    if (!json_str(note, "text"))
        return strf("tadpole-note-deleted\n%s\n%s\n", origin, id);
    return strf("tadpole-note\n%s\n%s\n%s\n%" PRId64 "\n%d\n%s", origin, id,
                text_or(json_str(note, "author"), ""), json_int(note, "at"),
                json_bool(note, "untrusted"), json_str(note, "text"));
}

const char *mesh_sign_note(const struct mesh_self *self, const json_t *note)
{
    unsigned char signature[crypto_sign_BYTES];
    const char *text = statement(note);

    (void)crypto_sign_detached(signature, NULL, (const unsigned char *)text, strlen(text),
                               self->secret);
    return hex_encode(signature, sizeof signature);
}

bool mesh_note_is_genuine(const json_t *note)
{
    static const int64_t year_10000 = 253402300800000;
    unsigned char key[crypto_sign_PUBLICKEYBYTES];
    unsigned char signature[crypto_sign_BYTES];
    const char *text = json_str(note, "text");
    const char *said = statement(note);

    if (text && (text_blank(text) || strlen(text) > MOST_SHARED_BYTES ||
                 !mesh_is_name(json_str(note, "author")) || json_int(note, "at") <= 0 ||
                 json_int(note, "at") >= year_10000))
        return false;
    return mesh_is_id(json_str(note, "id")) &&
           from_hex(json_str(note, "origin"), key, sizeof key) &&
           from_hex(json_str(note, "signature"), signature, sizeof signature) &&
           crypto_sign_verify_detached(signature, (const unsigned char *)said, strlen(said), key) ==
               0;
}

/* It ends with a check, so that a slip in copying is not taken for another node's code. */
const char *mesh_code_write(const char *key, const char *secret)
{
    unsigned char bytes[CODE_BYTES];

    if (!from_hex(strf("%s%s", key, secret), bytes, sizeof bytes))
        fatal("a pairing code needs a key and 16 bytes");
    return strf(CODE_PREFIX "%s%.*s", to_base64(bytes, sizeof bytes), CHECK_DIGITS,
                secret_hash(bytes, sizeof bytes));
}

json_t *mesh_code_read(const char *code)
{
    char *bare = scope_alloc(strlen(code) + 1);
    size_t len = 0;

    for (; *code; code++)
        if (!strchr(" \t\r\n", *code))
            bare[len++] = *code;
    if (!text_starts(bare, CODE_PREFIX) || len < strlen(CODE_PREFIX) + CHECK_DIGITS)
        return NULL;

    const unsigned char *bytes = from_base64(
        text_copy(bare + strlen(CODE_PREFIX), len - strlen(CODE_PREFIX) - CHECK_DIGITS), &len);
    if (!bytes || len != CODE_BYTES)
        return NULL;

    const char *hex = hex_encode(bytes, len);
    const char *key = text_copy(hex, KEY_DIGITS);
    return text_is(mesh_code_write(key, hex + KEY_DIGITS), bare)
               ? OBJECT(KV("key", key), KV("secret", hex + KEY_DIGITS))
               : NULL;
}

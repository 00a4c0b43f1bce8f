#include "lib/head.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/encoding.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"

#define SECTOR 512

const char *head_private_key(bool create, struct error *err)
{
    if (setting_is_set(SET_AUDIT_PRIVATE_KEY))
        return setting_text(SET_AUDIT_PRIVATE_KEY);
    return secret_load_seed(LAYOUT_AUDIT_KEY, create, err);
}

static void derive(const char *private_key, unsigned char *public_half, unsigned char *secret_half)
{
    struct hash seed = hash_read(private_key);

    if (crypto_sign_seed_keypair(public_half, secret_half, seed.bytes) != 0)
        fatal("cannot derive the audit key");
}

const char *head_public_key(const char *private_key)
{
    unsigned char secret_half[crypto_sign_SECRETKEYBYTES];
    struct hash public_half;

    derive(private_key, public_half.bytes, secret_half);
    return hash_text(public_half);
}

static const char *statement(const json_t *head)
{
    return strf("tadpole-audit-head\n%" PRId64 "\n%s\n%" PRId64 "\n", json_int(head, "size"),
                text_or(json_str(head, "root"), ""), json_int(head, "at"));
}

json_t *head_sign(const char *private_key, const struct frontier *frontier)
{
    unsigned char secret_half[crypto_sign_SECRETKEYBYTES];
    struct hash public_half;
    struct hash signature[2];
    json_t *head = OBJECT(KV("size", frontier->size),
                          KV("root", hash_text(frontier_root(frontier))), KV("at", clock_now()));
    const char *text = statement(head);

    derive(private_key, public_half.bytes, secret_half);
    if (crypto_sign_detached((unsigned char *)signature, NULL, (const unsigned char *)text,
                             strlen(text), secret_half) != 0)
        fatal("cannot sign the audit head");
    PUT(head, "public_key", hash_text(public_half));
    PUT(head, "signature", strf("%s%s", hash_text(signature[0]), hash_text(signature[1])));
    return head;
}

bool head_is_signed_by(const json_t *head, const char *public_key)
{
    unsigned char signature[crypto_sign_BYTES];
    const char *text = statement(head);
    struct hash key = hash_read(public_key);

    return hex_decode(json_str(head, "signature"), signature, sizeof signature) &&
           crypto_sign_verify_detached(signature, (const unsigned char *)text, strlen(text),
                                       key.bytes) == 0;
}

/* The lock keeps a reader from seeing a write half copied. It is held for one system call. */
json_t *head_read(const char *path, struct error *err)
{
    size_t len = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        fail_errno(err, "Cannot open %s", path);
        return NULL;
    }
    (void)flock(fd, LOCK_SH);
    const char *bytes = file_read_fd(fd, path, 64 * KIB, &len, err);
    (void)close(fd);

    json_t *head = bytes ? json_read(text_decode(bytes, len)) : NULL;
    if (bytes && !json_str(head, "signature")) {
        fail(err, ERR_INVALID, "%s is not a signed head.", path);
        return NULL;
    }
    return head;
}

bool head_write(const json_t *head, bool durable, struct error *err)
{
    const char *line = strf("%-*s\n", SECTOR - 1, json_text(head));
    int fd = open(LAYOUT_AUDIT_HEAD, O_WRONLY | O_CLOEXEC);

    if (fd < 0)
        return file_write(LAYOUT_AUDIT_HEAD, line, err);

    /* A reader that is stuck with the lock must not stall the keeper; the next head will do. */
    bool ok = flock(fd, LOCK_EX | LOCK_NB) == 0 && pwrite(fd, line, SECTOR, 0) == SECTOR &&
              flock(fd, LOCK_UN) == 0 && (!durable || fdatasync(fd) == 0);
    if (!ok)
        fail_errno(err, "Cannot write " LAYOUT_AUDIT_HEAD);
    (void)close(fd);
    return ok;
}

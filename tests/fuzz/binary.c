/* Targets for binary formats. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/audio.h"
#include "lib/image.h"
#include "lib/pack.h"
#include "lib/tar.h"
#include "lib/tarball.h"
#include "lib/zone.h"
#include "tests/fuzz/target.h"

void fuzz_bus(const char *bytes, size_t len)
{
    const json_t *messages = unpack_json(bytes, len);
    struct buf packed = BUF(64 * MIB);

    if (!messages)
        return;
    HOLDS(is_text(json_text(messages)));
    EACH (message, messages)
        pack_json(&packed, message);
    HOLDS(json_equal(unpack_json(buf_text(&packed), packed.len), messages));
    buf_free(&packed);
}

void fuzz_audio(const char *bytes, size_t len)
{
    HOLDS(audio_probe(bytes, len).ms >= 0);
    (void)image_type(bytes, len);
}

/* What is accepted has exactly one spelling. */
void fuzz_tar(const char *bytes, size_t len)
{
    struct error err = {0};
    struct tar tar;
    size_t at = 0;

    if (!tar_read(bytes, len, &tar, &err)) {
        check_refusal(&err);
        return;
    }
    for (const struct tar_member *member = tar.members; member < tar.members + tar.count;
         member++) {
        struct tar_header header = tar_header(tar.folder, member->name, member->len, tar.seconds);

        HOLDS(memcmp(bytes + at, header.bytes, TAR_BLOCK) == 0);
        at += TAR_BLOCK + member->len + tar_padding(member->len);
    }
    HOLDS(at + 2 * TAR_BLOCK == len);
}

/* A header's checksum would stop nearly every change, so each block that says "ustar" gets its own.
 */
static const char *with_checksums(const char *bytes, size_t len)
{
    enum { CHECKSUM = 148, CHECKSUM_BYTES = 8, MAGIC = 257 };
    char *copy = memcpy(scope_alloc_raw(len), bytes, len);

    for (size_t at = 0; at + TAR_BLOCK <= len; at += TAR_BLOCK) {
        unsigned sum = 0;

        if (memcmp(copy + at + MAGIC, "ustar", strlen("ustar")) != 0)
            continue;
        memset(copy + at + CHECKSUM, ' ', CHECKSUM_BYTES);
        for (size_t i = 0; i < TAR_BLOCK; i++)
            sum += (unsigned char)copy[at + i];
        memcpy(copy + at + CHECKSUM, strf("%06o", sum), CHECKSUM_BYTES - 1);
    }
    return copy;
}

/* A backup, which need not be compressed. */
void fuzz_tarball(const char *bytes, size_t len)
{
    struct error err = {0};
    struct member member;
    const char *folder = save_as("backup", with_checksums(bytes, len), len);
    int fd = open(strf("%s/backup", folder), O_RDONLY | O_CLOEXEC);
    struct tarball *ball = tarball_open(fd, "backup", &err);

    HOLDS(ball);
    while (tarball_next(ball, &member, &err) && member.type != MEMBER_END) {
        HOLDS(*member.path && *member.path != '/' && !strstr(strf("/%s/", member.path), "/../"));
        HOLDS(member.size >= 0 && member.mode <= 0777);
        if (member.size % 2 && !tarball_read_text(ball, KIB, &err))
            break;
    }
    tarball_close(ball);
    HOLDS(close(fd) == 0);
}

/* A file of tzdata. */
void fuzz_zone(const char *bytes, size_t len)
{
    struct error err = {0};

    HOLDS(setenv("TZDIR", save_as("Zone", bytes, len), true) == 0);
    const struct zone *zone = zone_load("Zone", &err);
    HOLDS(unsetenv("TZDIR") == 0);

    for (int64_t at = 0, until = 0; zone && at < 40000 * DAY_SECS; at += 4999 * DAY_SECS) {
        (void)zone_offset(zone, at, &until);
        HOLDS(until > at);
        HOLDS(is_text(zone_format(zone, at, "%F %T")));
    }
}

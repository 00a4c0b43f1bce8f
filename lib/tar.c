#include "lib/tar.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"

/* Where each field starts. */
enum { NAME = 0, MODE = 100, OWNER = 108, GROUP = 116, SIZE = 124, TIME = 136, CHECKSUM = 148 };
enum { TYPE = 156, MAGIC = 257, VERSION = 263, FOLDER = 345 };

#define NUMBER_DIGITS 11
#define MOST_FOLDER 155

static void put_text(struct tar_header *header, size_t at, const char *text, size_t most)
{
    memcpy(header->bytes + at, text, strnlen(text, most));
}

static void put_octal(struct tar_header *header, size_t at, int digits, uint64_t number)
{
    (void)snprintf(header->bytes + at, (size_t)digits + 1, "%0*" PRIo64, digits, number);
}

struct tar_header tar_header(const char *folder, const char *name, size_t len, int64_t seconds)
{
    struct tar_header header = {0};
    uint64_t sum = 0;

    put_text(&header, NAME, name, TAR_MOST_NAME);
    put_octal(&header, MODE, 7, 0644);
    put_octal(&header, OWNER, 7, 0);
    put_octal(&header, GROUP, 7, 0);
    put_octal(&header, SIZE, NUMBER_DIGITS, len);
    put_octal(&header, TIME, NUMBER_DIGITS, (uint64_t)seconds);
    memset(header.bytes + CHECKSUM, ' ', 8);
    header.bytes[TYPE] = '0';
    put_text(&header, MAGIC, "ustar", 6);
    put_text(&header, VERSION, "00", 2);
    put_text(&header, FOLDER, folder, MOST_FOLDER);
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += (unsigned char)header.bytes[i];
    put_octal(&header, CHECKSUM, 6, sum);
    return header;
}

static const char *text_at(const char *header, size_t at, size_t most)
{
    return text_copy(header + at, strnlen(header + at, most));
}

/* Whatever it makes of a bad number, the header will not be the one that is made from that. */
static size_t octal_at(const char *header, size_t at)
{
    return strtoull(text_at(header, at, NUMBER_DIGITS), NULL, 8) & TAR_MOST_BYTES;
}

static bool is_zeroes(const char *bytes, size_t len)
{
    return len == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, len - 1) == 0);
}

/* Counts the members, and fills in tar->members if there is room for them. */
static bool walk(const char *bytes, size_t len, struct tar *tar, struct error *err)
{
    size_t at = 0;

    for (tar->count = 0; len - at >= TAR_BLOCK && !is_zeroes(bytes + at, TAR_BLOCK); tar->count++) {
        const char *name = text_at(bytes + at, NAME, TAR_MOST_NAME);
        size_t size = octal_at(bytes + at, SIZE);
        struct tar_header expected = tar_header(tar->folder, name, size, tar->seconds);

        if (memcmp(bytes + at, expected.bytes, TAR_BLOCK) != 0)
            return fail(err, ERR_INVALID,
                        "The archive's header at byte %zu is not as it was written. If the files "
                        "were archived anew, unpack them and check their folder.",
                        at);
        at += TAR_BLOCK;
        if (len - at < size + tar_padding(size))
            return fail(err, ERR_INVALID, "The archive is cut short, in %s.", name);
        if (!is_zeroes(bytes + at + size, tar_padding(size)))
            return fail(err, ERR_INVALID, "The archive's padding after %s has been changed.", name);
        if (tar->members)
            tar->members[tar->count] = (struct tar_member){name, bytes + at, size};
        at += size + tar_padding(size);
    }
    if (len - at < 2 * TAR_BLOCK)
        return fail(err, ERR_INVALID, "The archive is cut short.");
    return (len - at == 2 * TAR_BLOCK && is_zeroes(bytes + at, len - at)) ||
           fail(err, ERR_INVALID, "Something follows the archive's last file.");
}

bool tar_read(const char *bytes, size_t len, struct tar *tar, struct error *err)
{
    if (len < TAR_BLOCK || memcmp(bytes + MAGIC, "ustar", strlen("ustar")) != 0)
        return fail(err, ERR_INVALID, "It is not a tar archive. If it is compressed, unpack it.");
    *tar = (struct tar){.folder = text_at(bytes, FOLDER, MOST_FOLDER),
                        .seconds = (int64_t)octal_at(bytes, TIME)};
    if (!walk(bytes, len, tar, err))
        return false;
    tar->members = scope_alloc(tar->count * sizeof *tar->members);
    return walk(bytes, len, tar, err);
}

#include "lib/tarball.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/arena.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/sha.h"
#include "lib/tar.h"
#include "lib/text.h"

#define SUM_PATH ".tadpole-backup.sum"
#define CHUNK (64 * KIB)
#define MAGIC "ustar  "

/* GNU's members that hold the next one's path or target, if that is too long for its header. */
#define LONG_PATH 'L'
#define LONG_TARGET 'K'

/* A number that octal cannot hold has this first byte, and then its own, the highest first. */
#define BINARY 0x80

struct header {
    char path[100], mode[8], owner[8], group[8], size[12], seconds[12], checksum[8];
    char type, target[100], magic[8], unused[247];
};
_Static_assert(sizeof(struct header) == TAR_BLOCK, "a header is one block");

struct tarball {
    gzFile file;
    const char *name;
    crypto_hash_sha256_state hash;
    int64_t left, padding; /* of the member at hand */
    char chunk[CHUNK];
};

static struct tarball *start(int fd, const char *mode, const char *name, struct error *err)
{
    int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);

    if (own < 0) {
        fail_errno(err, "Cannot use %s", name);
        return NULL;
    }
    struct tarball *ball = xalloc(sizeof *ball);
    ball->file = must(gzdopen(own, mode));
    ball->name = name;
    (void)gzbuffer(ball->file, CHUNK);
    (void)crypto_hash_sha256_init(&ball->hash);
    return ball;
}

/* The fastest level: most of the gain is from JSON and empty pages, which any level shrinks. */
struct tarball *tarball_create(int fd, const char *name, struct error *err)
{
    return start(fd, "wb1", name, err);
}

struct tarball *tarball_open(int fd, const char *name, struct error *err)
{
    return start(fd, "rb", name, err);
}

void tarball_close(struct tarball *ball)
{
    if (ball)
        (void)gzclose(ball->file);
    free(ball);
}

static const char *sum_so_far(const struct tarball *ball)
{
    crypto_hash_sha256_state copy = ball->hash;
    unsigned char hash[SHA256_BYTES];

    (void)crypto_hash_sha256_final(&copy, hash);
    return sha256_text(hash);
}

static int64_t checksum(struct header header)
{
    int64_t sum = 0;

    memset(header.checksum, ' ', sizeof header.checksum);
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const unsigned char *)&header)[i];
    return sum;
}

static void expect(struct tarball *ball, int64_t size)
{
    ball->left = size;
    ball->padding = (int64_t)tar_padding((size_t)size);
}

static size_t a_chunk_of(int64_t len)
{
    return (size_t)min64(len, CHUNK);
}

static bool put(struct tarball *ball, const void *bytes, size_t len, struct error *err)
{
    (void)crypto_hash_sha256_update(&ball->hash, bytes, len);
    return gzfwrite(bytes, 1, len, ball->file) == len ||
           fail_errno(err, "Cannot write %s", ball->name);
}

static bool put_zeroes(struct tarball *ball, int64_t len, struct error *err)
{
    memset(ball->chunk, 0, a_chunk_of(len));
    for (; len > 0; len -= (int64_t)CHUNK)
        if (!put(ball, ball->chunk, a_chunk_of(len), err))
            return false;
    return true;
}

static bool end_member(struct tarball *ball, struct error *err)
{
    int64_t lacking = ball->left + ball->padding;

    expect(ball, 0);
    return put_zeroes(ball, lacking, err);
}

static void put_number(char *field, size_t width, uint64_t number)
{
    if (number >> 3 * (width - 1) == 0) {
        (void)snprintf(field, width, "%0*" PRIo64, (int)width - 1, number);
        return;
    }
    for (size_t at = width - 1; at > 0; at--, number >>= CHAR_BIT)
        field[at] = (char)number;
    field[0] = (char)BINARY;
}

static bool put_header(struct tarball *ball, const struct member *member, char type, int64_t size,
                       struct error *err)
{
    struct header header = {.type = type, .magic = MAGIC, .owner = "0", .group = "0"};

    memcpy(header.path, member->path, strnlen(member->path, sizeof header.path));
    memcpy(header.target, member->target, strnlen(member->target, sizeof header.target));
    put_number(header.mode, sizeof header.mode, member->mode & 0777);
    put_number(header.size, sizeof header.size, (uint64_t)size);
    put_number(header.seconds, sizeof header.seconds, (uint64_t)max64(member->seconds, 0));
    put_number(header.checksum, sizeof header.checksum, (uint64_t)checksum(header));
    if (!end_member(ball, err) || !put(ball, &header, sizeof header, err))
        return false;
    expect(ball, size);
    return true;
}

/* The member must have room. */
static bool add_to_member(struct tarball *ball, const void *bytes, size_t len, struct error *err)
{
    ball->left -= (int64_t)len;
    return put(ball, bytes, len, err);
}

static bool put_if_long(struct tarball *ball, const struct member *member, char type,
                        const char *text, struct error *err)
{
    size_t len = strlen(text) + 1;

    return len <= TAR_MOST_NAME || (put_header(ball, member, type, (int64_t)len, err) &&
                                    add_to_member(ball, text, len, err));
}

bool tarball_add(struct tarball *ball, const struct member *member, struct error *err)
{
    return put_if_long(ball, member, LONG_TARGET, member->target, err) &&
           put_if_long(ball, member, LONG_PATH, member->path, err) &&
           put_header(ball, member, (char)member->type,
                      member->type == MEMBER_FILE ? member->size : 0, err);
}

bool tarball_add_text(struct tarball *ball, const char *path, const char *text, struct error *err)
{
    struct member member = {MEMBER_FILE, .mode = 0600, .seconds = clock_now() / SECOND,
                            .size = (int64_t)strlen(text)};

    (void)snprintf(member.path, sizeof member.path, "%s", path);
    return tarball_add(ball, &member, err) && add_to_member(ball, text, strlen(text), err);
}

bool tarball_copy_from(struct tarball *ball, int fd, bool *whole, struct error *err)
{
    for (off_t at = 0; ball->left > 0;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, ball->chunk, a_chunk_of(ball->left), at));

        if (got < 0)
            return fail_errno(err, "Cannot read a file for %s", ball->name);
        if (got == 0)
            break;
        if (!add_to_member(ball, ball->chunk, (size_t)got, err))
            return false;
        at += got;
    }
    *whole = ball->left == 0;
    return true;
}

bool tarball_finish(struct tarball *ball, struct error *err)
{
    return end_member(ball, err) && tarball_add_text(ball, SUM_PATH, sum_so_far(ball), err) &&
           end_member(ball, err) && put_zeroes(ball, 2 * TAR_BLOCK, err) &&
           (gzflush(ball->file, Z_FINISH) == Z_OK ||
            fail_errno(err, "Cannot write %s", ball->name));
}

static bool damaged(const struct tarball *ball, const char *how, struct error *err)
{
    return fail(err, ERR_INVALID, "%s is damaged: %s.", ball->name, how);
}

static bool get(struct tarball *ball, void *bytes, size_t len, struct error *err)
{
    int cause = Z_OK;

    if (gzfread(bytes, 1, len, ball->file) == len) {
        (void)crypto_hash_sha256_update(&ball->hash, bytes, len);
        return true;
    }
    (void)gzerror(ball->file, &cause);
    return cause == Z_ERRNO
               ? fail_errno(err, "Cannot read %s", ball->name)
               : damaged(ball, cause == Z_DATA_ERROR ? "it cannot be unpacked" : "it is cut short",
                         err);
}

static bool pass_over(struct tarball *ball, struct error *err)
{
    for (int64_t len = ball->left + ball->padding; len > 0; len -= (int64_t)CHUNK)
        if (!get(ball, ball->chunk, a_chunk_of(len), err))
            return false;
    expect(ball, 0);
    return true;
}

/* Never negative, and far from overflowing. A bad one shows in the archive's sum. */
static int64_t get_number(const char *field, size_t width)
{
    uint64_t number = 0;

    if ((unsigned char)field[0] != BINARY)
        number = strtoull(text_copy(field, strnlen(field, width)), NULL, 8);
    else
        for (size_t at = 1; at < width; at++)
            number = number << CHAR_BIT | (unsigned char)field[at];
    return (int64_t)(number & INT64_MAX / 2);
}

#define NUMBER(field) get_number(field, sizeof(field))

char *tarball_read_text(struct tarball *ball, size_t most, struct error *err)
{
    size_t len = (size_t)ball->left;

    if (len > most) {
        damaged(ball, "one of its parts is too long", err);
        return NULL;
    }
    char *text = scope_alloc(len + 1);
    ball->left = 0;
    return get(ball, text, len, err) ? text : NULL;
}

static bool is_clean(const char *path)
{
    const char *whole = strf("/%s/", path);

    return !strstr(whole, "//") && !strstr(whole, "/./") && !strstr(whole, "/../");
}

static bool get_header(struct tarball *ball, struct header *header, struct error *err)
{
    if (!get(ball, header, sizeof *header, err))
        return false;
    if (memcmp(header->magic, MAGIC, sizeof MAGIC) != 0 ||
        NUMBER(header->checksum) != checksum(*header))
        return damaged(ball, "a file's header is not as it was written", err);
    expect(ball, NUMBER(header->size));
    return true;
}

/* Takes the header at hand if it is of this type, and moves to the next. */
static bool get_if_long(struct tarball *ball, struct header *header, char type, char out[PATH_MAX],
                        struct error *err)
{
    if (header->type != type)
        return true;

    const char *text = tarball_read_text(ball, PATH_MAX, err);
    if (!text)
        return false;
    (void)snprintf(out, PATH_MAX, "%s", text);
    return pass_over(ball, err) && get_header(ball, header, err);
}

static bool check_sum(struct tarball *ball, const char *sum, struct error *err)
{
    const char *stated = tarball_read_text(ball, KIB, err);

    return stated && (text_is(stated, sum) || damaged(ball, "its checksum does not match", err));
}

bool tarball_next(struct tarball *ball, struct member *member, struct error *err)
{
    SCOPE;
    struct header header;

    if (!pass_over(ball, err))
        return false;

    const char *sum = sum_so_far(ball);
    *member = (struct member){0};
    if (!get_header(ball, &header, err) ||
        !get_if_long(ball, &header, LONG_TARGET, member->target, err) ||
        !get_if_long(ball, &header, LONG_PATH, member->path, err))
        return false;
    if (!*member->path)
        memcpy(member->path, header.path, sizeof header.path);
    if (!*member->target)
        memcpy(member->target, header.target, sizeof header.target);
    if (text_is(member->path, SUM_PATH))
        return check_sum(ball, sum, err);
    if (header.type != MEMBER_FILE && header.type != MEMBER_LINK && header.type != MEMBER_FOLDER)
        return damaged(ball, "it holds something other than files, folders and links", err);
    if (!is_clean(member->path))
        return damaged(ball, "a path in it leads elsewhere", err);
    member->type = (enum member_type)header.type;
    member->mode = (unsigned)NUMBER(header.mode) & 0777;
    member->seconds = NUMBER(header.seconds);
    member->size = ball->left;
    return true;
}

bool tarball_copy_to(struct tarball *ball, int fd, const char *path, struct error *err)
{
    while (ball->left > 0) {
        size_t len = a_chunk_of(ball->left);

        ball->left -= (int64_t)len;
        if (!get(ball, ball->chunk, len, err) ||
            !draft_write(&(struct draft){.fd = fd, .name = path}, ball->chunk, len, err))
            return false;
    }
    return true;
}

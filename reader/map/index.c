#include "reader/map/index.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/arena.h"
#include "lib/file.h"
#include "lib/sha.h"
#include "lib/text.h"
#include "reader/map/outline.h"
#include "reader/map/table.h"
#include "reader/map/walk.h"

/* Raise the number when the same file would get another outline. */
#define FORMAT "map 2 " TADPOLE_VERSION

#define MOST_INDEX_BYTES (512 * MIB)
#define MOST_OUTLINE_BYTES (32 * MIB)
#define BATCH_FILES 400
#define BATCH_BYTES (2 * MIB)
#define HASH_DIGITS (2 * (size_t)SHA256_BYTES)
#define VERSION_DIGITS 16

/* The files that wait for Ctags. Their text is freed with each batch. */
struct batch {
    struct arena arena;
    struct source sources[BATCH_FILES];
    struct indexed *files[BATCH_FILES];
    size_t count, bytes;
    const char *program;
};

static char *hash_of(const char *bytes, size_t len)
{
    unsigned char hash[SHA256_BYTES];

    sha256(hash, FORMAT, strlen(FORMAT), bytes, len);
    return sha256_text(hash);
}

/* HASH (PATH NUL STAMP NUL HASH NUL OUTLINE NUL)... Returns how many files it had. */
static size_t load(int fd, struct table *known)
{
    struct error ignored;
    size_t len = 0, count = 0;
    char *bytes = lseek(fd, 0, SEEK_SET) == 0
                      ? file_read_fd(fd, "the index", MOST_INDEX_BYTES, &len, &ignored)
                      : NULL;

    if (!bytes || len < HASH_DIGITS ||
        memcmp(bytes, hash_of(bytes + HASH_DIGITS, len - HASH_DIGITS), HASH_DIGITS) != 0)
        return 0;
    for (char *at = bytes + HASH_DIGITS; at < bytes + len; count++) {
        struct indexed *file = scope_alloc(sizeof *file);
        char *fields[4];

        for (size_t i = 0; i < COUNT(fields); i++) {
            fields[i] = at;
            at += at < bytes + len ? strlen(at) + 1 : 0;
            at = at > bytes + len ? bytes + len : at;
        }
        *file = (struct indexed){fields[0], fields[1], fields[2], fields[3]};
        *table_slot(known, file->path, strlen(file->path)) = file;
    }
    return count;
}

static void add_field(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text) + 1);
}

/* With no room on the disk, answers are only slower. */
static void save(int fd, const struct index *index)
{
    struct buf bytes = BUF(MOST_INDEX_BYTES - HASH_DIGITS);

    for (const struct indexed *file = index->files; file < index->files + index->count; file++) {
        add_field(&bytes, file->path);
        add_field(&bytes, file->stamp);
        add_field(&bytes, file->hash);
        add_field(&bytes, file->outline);
    }
    (void)signal(SIGXFSZ, SIG_IGN);

    bool written = !bytes.full &&
                   pwrite(fd, buf_text(&bytes), bytes.len, HASH_DIGITS) == (ssize_t)bytes.len &&
                   pwrite(fd, hash_of(buf_text(&bytes), bytes.len), HASH_DIGITS, 0) == HASH_DIGITS;
    if (ftruncate(fd, written ? (off_t)(HASH_DIGITS + bytes.len) : 0) != 0)
        (void)fputs("The index could not be kept.\n", stderr);
    buf_free(&bytes);
}

static char *left_out(const char *reason)
{
    return strf("X\t%s\n", reason);
}

static bool parse_batch(struct batch *batch, struct error *err)
{
    struct buf outline = BUF(MOST_OUTLINE_BYTES);

    if (!batch->count)
        return true;
    batch->program = batch->program ? batch->program : ctags_find(err);
    scope_enter(&batch->arena);
    bool ok = batch->program && ctags_read(batch->program, batch->sources, batch->count, err);
    scope_leave(&batch->arena);
    for (size_t i = 0; ok && i < batch->count; i++) {
        outline_write(&batch->sources[i], &outline);
        batch->files[i]->outline = batch->sources[i].failed ? left_out("Ctags failed on it.")
                                   : outline.full           ? left_out("It has too many names.")
                                                            : strf("%s", buf_text(&outline));
        buf_free(&outline);
    }
    return ok;
}

/* In the batch's arena. On failure: NULL, and *reason says why. */
static const char *read_source(struct batch *batch, const struct listed *listed,
                               const char **reason)
{
    struct error err;
    size_t len = 0;

    *reason = strf("It is larger than %d MiB.", MOST_SOURCE_MIB);
    if (listed->size > MOST_SOURCE_MIB * MIB)
        return NULL;

    int fd = open(listed->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    scope_enter(&batch->arena);
    const char *bytes = fd < 0 ? NULL : file_read_fd(fd, "it", MOST_SOURCE_MIB * MIB, &len, &err);
    const char *text = bytes ? text_decode(bytes, len) : NULL;
    scope_leave(&batch->arena);
    if (fd >= 0)
        (void)close(fd);
    batch->bytes += len;
    *reason = bytes ? "It is not text." : "It cannot be read.";
    return text;
}

/* Gives the file its outline, or a place in the batch. Returns whether it has to be parsed. */
static bool take_changed(struct batch *batch, const struct listed *listed,
                         const struct indexed *old, struct indexed *file)
{
    const char *reason = NULL;
    const char *text = read_source(batch, listed, &reason);

    *file = (struct indexed){listed->path, text_or(listed->stamp, ""),
                             text ? hash_of(text, strlen(text)) : reason};
    if (!text) {
        file->outline = left_out(reason);
    } else if (old && text_is(old->hash, file->hash)) {
        file->outline = old->outline;
    } else {
        batch->sources[batch->count] = (struct source){listed->path, text};
        batch->files[batch->count++] = file;
    }
    return !file->outline;
}

static const char *version_of(const struct index *index)
{
    struct buf all = BUF(MOST_INDEX_BYTES);

    for (size_t i = 0; i < index->count; i++) {
        add_field(&all, index->files[i].path);
        add_field(&all, index->files[i].hash);
    }

    const char *hash = hash_of(buf_text(&all), all.len);
    buf_free(&all);
    return text_copy(hash, VERSION_DIGITS);
}

bool index_refresh(int fd, struct index *index, struct error *err)
{
    struct stat status;
    bool is_kept = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                   (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR && flock(fd, LOCK_EX) == 0;
    struct table known = {0};
    size_t known_count = is_kept ? load(fd, &known) : 0;
    struct listing listing = walk_code();
    struct batch *batch = scope_alloc(sizeof *batch);
    bool differs = known_count != listing.count;
    bool ok = listing.count > 0 || ctags_find(err);

    *index = (struct index){scope_alloc((listing.count + 1) * sizeof *index->files), listing.count,
                            .is_cut = listing.is_cut};
    for (size_t i = 0; ok && i < listing.count; i++) {
        const struct listed *listed = &listing.files[i];
        const struct indexed *old = table_get(&known, listed->path, strlen(listed->path));

        if (old && listed->stamp && text_is(old->stamp, listed->stamp)) {
            index->files[i] = *old;
            continue;
        }
        index->parsed += take_changed(batch, listed, old, &index->files[i]);
        differs |= !old || listed->stamp || !text_is(old->hash, index->files[i].hash);
        if (batch->count == BATCH_FILES || batch->bytes >= BATCH_BYTES) {
            ok = parse_batch(batch, err);
            arena_free(&batch->arena);
            batch->count = batch->bytes = 0;
        }
    }
    ok = ok && parse_batch(batch, err);
    arena_free(&batch->arena);
    if (ok && differs && is_kept)
        save(fd, index);
    if (is_kept)
        (void)flock(fd, LOCK_UN);
    index->version = ok ? version_of(index) : NULL;
    return ok;
}

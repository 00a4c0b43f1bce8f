#include "lib/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/secret.h"
#include "lib/text.h"

char *file_read_fd(int fd, const char *name, size_t most, size_t *len, struct error *err)
{
    struct buf all = BUF(most);
    char chunk[16 * KIB];
    ssize_t got = 0;

    while (!all.full && (got = read(fd, chunk, sizeof chunk)) != 0) {
        if (got > 0)
            buf_add(&all, chunk, (size_t)got);
        else if (errno != EINTR)
            break;
    }
    if (got == 0) {
        *len = all.len;
        return buf_finish(&all);
    }
    if (all.full)
        fail(err, ERR_TOO_LARGE, "%s is larger than %zu bytes.", name, most);
    else
        fail_errno(err, "Cannot read %s", name);
    buf_free(&all);
    return NULL;
}

char *file_read_text(const char *path, size_t most, struct error *err)
{
    size_t len = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        fail_errno(err, "Cannot open %s", path);
        return NULL;
    }
    char *bytes = file_read_fd(fd, path, most, &len, err);
    (void)close(fd);

    char *text = bytes ? text_decode(bytes, len) : NULL;
    if (bytes && !text)
        fail(err, ERR_INVALID, "%s is not a text file.", path);
    return text;
}

bool file_make_dirs(const char *path, struct error *err)
{
    char *partial = strf("%s/", path);

    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0700) != 0 && errno != EEXIST)
            return fail_errno(err, "Cannot create the folder %s", partial);
        *slash = '/';
    }
    return true;
}

bool draft_open(struct draft *draft, int dir, const char *name, mode_t mode, struct error *err)
{
    *draft = (struct draft){.dir = dir, .name = name, .place = draft_rename};
    (void)snprintf(draft->temp, sizeof draft->temp, DRAFT_PREFIX "%s", secret_random_hex(8));
    draft->fd = openat(dir, draft->temp, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (draft->fd >= 0)
        return true;
    fail_errno(err, "Cannot write %s", name);
    (void)close(dir);
    return false;
}

bool draft_write(struct draft *draft, const void *bytes, size_t len, struct error *err)
{
    for (size_t done = 0; done < len;) {
        ssize_t put = write(draft->fd, (const char *)bytes + done, len - done);
        if (put < 0 && errno != EINTR)
            return fail_errno(err, "Cannot write %s", draft->name);
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

bool draft_copy(struct draft *draft, int fd, struct error *err)
{
    char chunk[16 * KIB];

    for (;;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (got <= 0)
            return got == 0 || fail_errno(err, "Cannot copy to %s", draft->name);
        if (!draft_write(draft, chunk, (size_t)got, err))
            return false;
    }
}

bool draft_rename(struct draft *draft, struct error *err)
{
    return (renameat(draft->dir, draft->temp, draft->dir, draft->name) == 0 &&
            fsync(draft->dir) == 0) ||
           fail_errno(err, "Cannot write %s", draft->name);
}

bool draft_commit(struct draft *draft, struct error *err)
{
    bool ok = fsync(draft->fd) == 0 ? draft->place(draft, err)
                                    : fail_errno(err, "Cannot write %s", draft->name);

    draft_discard(draft);
    return ok;
}

void draft_discard(struct draft *draft)
{
    (void)unlinkat(draft->dir, draft->temp, 0); /* already gone after a commit */
    (void)close(draft->fd);
    (void)close(draft->dir);
}

bool draft_finish(struct draft *draft, const void *bytes, size_t len, struct error *err)
{
    if (draft_write(draft, bytes, len, err))
        return draft_commit(draft, err);
    draft_discard(draft);
    return false;
}

bool file_write(const char *path, const char *text, struct error *err)
{
    struct draft draft;
    int dir = open(dirname(strf("%s", path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (dir < 0)
        return fail_errno(err, "Cannot write %s", path);
    return draft_open(&draft, dir, basename(strf("%s", path)), 0600, err) &&
           draft_finish(&draft, text, strlen(text), err);
}

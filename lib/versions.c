#include "lib/versions.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/fields.h"
#include "lib/layout.h"
#include "lib/order.h"
#include "lib/secret.h"
#include "lib/text.h"

#define LABEL "path"
#define TIME_DIGITS 14
#define HASH_DIGITS 32

static const char *hash_of(const char *path)
{
    return text_copy(secret_hash(path, strlen(path)), HASH_DIGITS);
}

static const char *folder_of(const char *cluster, const char *hash)
{
    return strf(LAYOUT_VERSIONS "/%s/%s", cluster, hash);
}

static bool is_hash(const char *text)
{
    return strspn(text, "0123456789abcdef") == HASH_DIGITS && !text[HASH_DIGITS];
}

static bool is_time(const char *text)
{
    return strspn(text, "0123456789") == TIME_DIGITS && !text[TIME_DIGITS];
}

static int64_t time_of(const char *name)
{
    int64_t at = 0;

    return name && text_to_int(name, &at) ? at : 0;
}

/* The wanted names in a folder, last first. A missing folder has none. */
static json_t *names_in(const char *folder, bool (*wanted)(const char *name))
{
    json_t *names = json_array();
    struct dirent **entries = NULL;

    for (int i = scandir(folder, &entries, NULL, alphasort) - 1; i >= 0; i--) {
        if (wanted(entries[i]->d_name))
            PUSH(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

/* False when in doubt. */
static bool same_bytes(int one, int other)
{
    char ours[16 * KIB], theirs[16 * KIB];
    struct stat our_status, their_status;

    if (other < 0 || fstat(one, &our_status) != 0 || fstat(other, &their_status) != 0 ||
        our_status.st_size != their_status.st_size)
        return false;
    for (off_t at = 0; at < our_status.st_size;) {
        ssize_t got = pread(one, ours, sizeof ours, at);
        if (got <= 0 || pread(other, theirs, (size_t)got, at) != got ||
            memcmp(ours, theirs, (size_t)got) != 0)
            return false;
        at += got;
    }
    return true;
}

static bool same_as_file(int fd, const char *path)
{
    int other = open(path, O_RDONLY | O_CLOEXEC);
    bool same = same_bytes(fd, other);

    if (other >= 0)
        (void)close(other);
    return same;
}

static bool sync_folder(const char *folder, struct error *err)
{
    int dir = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (dir >= 0 && fsync(dir) == 0) || fail_errno(err, "Cannot write %s", folder);

    if (dir >= 0)
        (void)close(dir);
    return ok;
}

/* The label comes last, so a folder that has one is on disk, and so are those above it. */
static bool prepare_folder(const char *cluster, const char *folder, const char *path,
                           struct error *err)
{
    const char *label = strf("%s/" LABEL, folder);

    return access(label, F_OK) == 0 ||
           (file_make_dirs(folder, err) && sync_folder(folder_of(cluster, ""), err) &&
            sync_folder(LAYOUT_VERSIONS, err) && sync_folder(".", err) &&
            file_write(label, json_text(OBJECT(KV("path", path))), err));
}

/* A version is restored with the execute bits that the file had. */
static mode_t mode_for(const struct stat *status)
{
    return (status->st_mode & 0111) | 0600;
}

static bool copy(int fd, const struct stat *status, const char *folder, const char *name,
                 struct error *err)
{
    const struct timespec times[] = {status->st_atim, status->st_mtim};
    struct draft draft;
    int dir = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (dir < 0)
        return fail_errno(err, "Cannot write %s", folder);
    if (!draft_open(&draft, dir, name, mode_for(status), err))
        return false;
    if (!draft_copy(&draft, fd, err)) {
        draft_discard(&draft);
        return false;
    }
    (void)futimens(draft.fd, times);
    return draft_commit(&draft, err);
}

static bool keep(const char *cluster, const char *path, int dir, const char *name, int fd,
                 struct error *err)
{
    const char *folder = folder_of(cluster, hash_of(path));
    const char *newest = json_string_value(json_array_get(names_in(folder, is_time), 0));
    const char *next = strf("%0*" PRId64, TIME_DIGITS, max64(clock_now(), time_of(newest) + 1));
    struct stat status;

    if (!prepare_folder(cluster, folder, path, err))
        return false;
    if (fstat(fd, &status) != 0)
        return fail_errno(err, "Cannot read it");
    if (newest && same_as_file(fd, strf("%s/%s", folder, newest))) {
        if (status.st_mode & S_IXUSR)
            (void)chmod(strf("%s/%s", folder, newest), mode_for(&status));
        return sync_folder(folder, err);
    }

    /* A file that has another name could still be changed through that. */
    if (status.st_nlink == 1 && fsync(fd) == 0 &&
        linkat(dir, name, AT_FDCWD, strf("%s/%s", folder, next), 0) == 0)
        return sync_folder(folder, err);
    return copy(fd, &status, folder, next, err);
}

bool version_is_same(int dir, const char *name, int successor)
{
    struct stat status;
    int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;

    bool same = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && same_bytes(fd, successor);
    (void)close(fd);
    return same;
}

bool version_keep(const char *cluster, const char *path, int dir, const char *name,
                  struct error *err)
{
    struct stat status;

    if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || fail_errno(err, "Cannot open \"%s\"", path);
    if (!S_ISREG(status.st_mode))
        return true;

    int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool ok = fd >= 0 ? keep(cluster, path, dir, name, fd, err) : fail_errno(err, "Cannot read it");
    if (fd >= 0)
        (void)close(fd);
    return ok || fail(err, err->kind == ERR_DISK_FULL ? ERR_DISK_FULL : ERR_INTERNAL,
                      "\"%s\" was left as it is, since its previous version cannot be kept. %s",
                      text_clip(path, 200), err->detail);
}

void versions_prune(const char *cluster, const char *path)
{
    const char *folder = folder_of(cluster, hash_of(path));

    EACH (name, names_in(folder, is_time))
        if (name_index >= VERSIONS_KEPT)
            (void)unlink(strf("%s/%s", folder, json_string_value(name)));
}

static void add_ids(json_t *ids, const char *cluster, const char *hash)
{
    EACH (name, names_in(folder_of(cluster, hash), is_time))
        PUSH(ids, strf("%s-%s", json_string_value(name), hash));
}

json_t *versions_list(const char *cluster, const char *path, size_t most, bool *more)
{
    json_t *ids = json_array();

    *more = false;
    if (!field_is_id(cluster))
        return ids;
    if (path) {
        add_ids(ids, cluster, hash_of(path));
        return ids;
    }
    EACH (hash, names_in(folder_of(cluster, ""), is_hash)) {
        *more = json_array_size(ids) >= most;
        if (*more)
            break;
        add_ids(ids, cluster, json_string_value(hash));
    }
    return json_reversed(order_texts(ids));
}

static int refuse_id(const char *id, struct error *err)
{
    fail(err, ERR_NOT_FOUND, "There is no version \"%s\". The latest %d of each file are kept.",
         text_clip(id, 200), VERSIONS_KEPT);
    return -1;
}

int version_open(const char *cluster, const char *id, json_t **about, struct error *err)
{
    const char *name = text_copy(id, strcspn(id, "-"));
    struct stat status;

    if (!field_is_id(cluster) || !is_time(name) || !id[TIME_DIGITS] ||
        !is_hash(id + TIME_DIGITS + 1))
        return refuse_id(id, err);

    const char *folder = folder_of(cluster, id + TIME_DIGITS + 1);
    const char *label = file_read_text(strf("%s/" LABEL, folder), MIB, err);
    const char *path = label ? json_str(json_read(label), "path") : NULL;
    if (!path)
        return label || err->kind == ERR_NOT_FOUND ? refuse_id(id, err) : -1;

    int fd = open(strf("%s/%s", folder, name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return refuse_id(id, err);
    if (fd < 0 || fstat(fd, &status) != 0) {
        fail_errno(err, "Cannot read version %s", id);
        if (fd >= 0)
            (void)close(fd);
        return -1;
    }
    *about = OBJECT(KV("id", id), KV("path", path), KV("size", status.st_size),
                    KV("modified_at", json_time(status.st_mtime * SECOND)),
                    KV("replaced_at", json_time(time_of(name))));
    return fd;
}

#include "lib/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/fields.h"
#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/versions.h"

#define MOST_TEXT_BYTES (32 * MIB)
#define MOST_NAME_BYTES 255
#define MOST_DEPTH 32
#define TURN_PATIENCE_MS MINUTE
#define TURN_PAUSE_US 2000
#define MOST_MARKED 10000
#define ZFS_MAGIC 0x2fc12fc1

/* Times move in steps, so a file this new could change again and look the same. */
#define SETTLED_MS (2 * SECOND)

static bool refuse_escape(const char *path, struct error *err)
{
    return fail(err, ERR_FORBIDDEN,
                "\"%s\" is outside the workspace. Use a relative path, such as notes/plan.md.",
                text_clip(path, 200));
}

char *workspace_clean_path(const char *path, struct error *err)
{
    json_t *parts = json_array();
    char *rest = NULL;

    if (!field_is_line(path)) {
        fail(err, ERR_BAD_REQUEST,
             "The path is over 1024 bytes long, or holds a control character.");
        return NULL;
    }
    for (char *part = strtok_r(strf("%s", path), "/", &rest); part;
         part = strtok_r(NULL, "/", &rest)) {
        if (*path == '/' || text_is(part, "..") || text_starts(part, DRAFT_PREFIX)) {
            refuse_escape(path, err);
            return NULL;
        }
        if (!text_is(part, "."))
            PUSH(parts, part);
    }
    if (json_array_size(parts) > MOST_DEPTH) {
        fail(err, ERR_BAD_REQUEST, "The path is more than %d folders deep.", MOST_DEPTH);
        return NULL;
    }
    return json_join(parts, "/");
}

static int open_root(const char *cluster, struct error *err)
{
    const char *path = strf(LAYOUT_WORKSPACES "/%s", cluster);

    if (!field_is_id(cluster)) {
        refuse_escape(cluster, err);
        return -1;
    }
    int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0 && errno == ENOENT) {
        if (!file_make_dirs(path, err))
            return -1;
        root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
    if (root < 0)
        fail_errno(err, "Cannot open the workspace of %s", cluster);
    return root;
}

/* O_NONBLOCK keeps a named pipe from holding the thread. */
static int open_beneath(const char *cluster, const char *clean, int flags, struct error *err)
{
    struct open_how how = {.flags = (uint64_t)(flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    int root = open_root(cluster, err);
    if (root < 0)
        return -1;

    int fd = (int)syscall(SYS_openat2, root, text_or(clean, "."), &how, sizeof how);
    if (fd < 0 && errno == EXDEV)
        refuse_escape(clean, err);
    else if (fd < 0 && errno == ENOENT)
        fail(err, ERR_NOT_FOUND, "There is no \"%s\" in the workspace.", clean);
    else if (fd < 0)
        fail_errno(err, "Cannot open \"%s\"", clean);
    (void)close(root);
    return fd;
}

int workspace_open(const char *cluster, const char *path, struct error *err)
{
    struct stat status;
    const char *clean = workspace_clean_path(path, err);
    int fd = clean ? open_beneath(cluster, clean, 0, err) : -1;

    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
        return fd;
    fail(err, ERR_CONFLICT, "\"%s\" is not a file.", path);
    (void)close(fd);
    return -1;
}

char *workspace_read(const char *cluster, const char *path, size_t *len, struct error *err)
{
    int fd = workspace_open(cluster, path, err);
    if (fd < 0)
        return NULL;

    char *bytes = file_read_fd(fd, path, MOST_TEXT_BYTES, len, err);
    (void)close(fd);
    return bytes;
}

/* Opens the folder that holds a clean path, creating it if asked, and points *name past it. */
static int open_parent(const char *cluster, const char *clean, bool create, const char **name,
                       struct error *err)
{
    const char *slash = strrchr(clean, '/');
    const char *parent = text_copy(clean, slash ? (size_t)(slash - clean) : 0);

    *name = slash ? slash + 1 : clean;
    if (!**name) {
        fail(err, ERR_BAD_REQUEST, "The path names no file.");
        return -1;
    }
    int dir = open_beneath(cluster, parent, O_DIRECTORY, err);
    if (dir >= 0 || !create || !slash || err->kind != ERR_NOT_FOUND)
        return dir;

    const char *folder = NULL;
    int above = open_parent(cluster, parent, true, &folder, err);
    if (above < 0)
        return -1;
    bool made = (mkdirat(above, folder, 0755) == 0 || errno == EEXIST) && fsync(above) == 0;
    if (!made)
        fail_errno(err, "Cannot create the folder \"%s\"", parent);
    (void)close(above);
    return made ? open_beneath(cluster, parent, O_DIRECTORY, err) : -1;
}

/* Writers in one folder take turns, each until it closes `dir`. The wait has an end, since the
 * writer ahead may be frozen. */
static bool take_turn(int dir, const char *path, struct error *err)
{
    int64_t deadline = clock_steady() + TURN_PATIENCE_MS;

    while (flock(dir, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return fail_errno(err, "Cannot lock the folder of \"%s\"", path);
        if (clock_steady() > deadline)
            return fail(err, ERR_UNAVAILABLE,
                        "Another writer has held the folder of \"%s\" for a minute. Try again.",
                        path);
        (void)usleep(TURN_PAUSE_US);
    }
    return true;
}

static bool (*guard)(void);

void workspace_guard(bool (*may_change)(void))
{
    guard = may_change;
}

/* Waiting for the folder and keeping a version take time, so the guard comes after both. */
static bool make_way(const char *cluster, const char *path, int dir, const char *name,
                     struct error *err)
{
    return version_keep(cluster, path, dir, name, err) &&
           (!guard || guard() || fail(err, ERR_CONFLICT, "\"%s\" was left as it is.", path));
}

/* Writing the same bytes again, as after a crash, leaves the file alone. */
static bool displace(struct draft *draft, struct error *err)
{
    const char *cluster = json_str(draft->context, "cluster");
    const char *path = json_str(draft->context, "path");

    if (!take_turn(draft->dir, path, err))
        return false;
    if (version_is_same(draft->dir, draft->name, draft->fd))
        return fsync(draft->dir) == 0 || fail_errno(err, "Cannot write %s", draft->name);

    bool ok = make_way(cluster, path, draft->dir, draft->name, err) && draft_rename(draft, err);
    if (ok)
        versions_prune(cluster, path);
    return ok;
}

/* So that a script can still be run once it has been edited. Not every volume has modes. */
static void keep_mode(const struct draft *draft)
{
    struct stat status;

    if (fstatat(draft->dir, draft->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode))
        (void)fchmod(draft->fd, (status.st_mode & 0777) | 0600);
}

/* 0 if there is something other than a folder by this name; else an errno. */
static int why_no_file(int dir, const char *name)
{
    struct stat status;

    if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno;
    return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

static bool is_link(int dir, const char *name)
{
    struct stat status;

    return fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
}

/* Opens the deepest folder that exists on the way to a clean path whose own folder does not. */
static int open_nearest(const char *cluster, const char *clean, struct error *err)
{
    const char *name = NULL;
    int dir = open_parent(cluster, clean, false, &name, err);

    if (dir >= 0 && is_link(dir, name)) {
        (void)close(dir);
        fail(err, ERR_NOT_FOUND, "\"%s\" is a link to nothing.", clean);
        return -1;
    }
    if (dir >= 0 || name == clean || err->kind != ERR_NOT_FOUND)
        return dir;
    return open_nearest(cluster, text_copy(clean, (size_t)(name - 1 - clean)), err);
}

/* For a draft that waits further up, so that discarding it leaves no folder behind. */
static bool make_folders_and_displace(struct draft *draft, struct error *err)
{
    const char *name = NULL;
    int dir = open_parent(json_str(draft->context, "cluster"), json_str(draft->context, "path"),
                          true, &name, err);
    if (dir < 0)
        return false;

    bool moved = renameat(draft->dir, draft->temp, dir, draft->temp) == 0 ||
                 fail_errno(err, "Cannot write %s", name);
    (void)close(moved ? draft->dir : dir);
    if (moved)
        draft->dir = dir;
    return moved && displace(draft, err);
}

static bool names_fit(const char *clean, struct error *err)
{
    for (const char *at = clean; at; at = strchr(at, '/')) {
        at += *at == '/';
        if (strcspn(at, "/") > MOST_NAME_BYTES)
            return fail(err, ERR_BAD_REQUEST,
                        "Cannot write %s: the name of a file or folder holds at most %d bytes.",
                        text_clip(clean, 200), MOST_NAME_BYTES);
    }
    return true;
}

bool workspace_draft(const char *cluster, const char *path, struct draft *draft, struct error *err)
{
    const char *name = NULL;
    const char *clean = workspace_clean_path(path, err);

    /* Models try this to make a folder, and a file of that name would then be in their way. */
    if (clean && *clean && text_ends(path, "/"))
        return fail(err, ERR_BAD_REQUEST,
                    "\"%s\" names a folder. Name a file in it, and the folder is made too.",
                    text_clip(path, 200));

    if (!clean || !names_fit(clean, err))
        return false;

    int dir = open_parent(cluster, clean, false, &name, err);
    bool has_folder = dir >= 0;
    if (!has_folder && err->kind == ERR_NOT_FOUND)
        dir = open_nearest(cluster, clean, err);
    if (has_folder && why_no_file(dir, name) == EISDIR) {
        (void)close(dir);
        errno = EISDIR;
        return fail_errno(err, "Cannot write %s", name);
    }
    if (dir < 0 || !draft_open(draft, dir, name, 0644, err))
        return false;
    if (has_folder)
        keep_mode(draft);
    draft->place = has_folder ? displace : make_folders_and_displace;
    draft->context = OBJECT(KV("cluster", cluster), KV("path", clean));
    return true;
}

bool workspace_can_delete(const char *cluster, const char *path, struct error *err)
{
    const char *name = NULL;
    const char *clean = workspace_clean_path(path, err);
    int dir = clean ? open_parent(cluster, clean, false, &name, err) : -1;
    if (dir < 0)
        return false;

    int problem = why_no_file(dir, name);
    (void)close(dir);
    errno = problem;
    return !problem || fail_errno(err, "Cannot delete \"%s\"", clean);
}

bool workspace_delete(const char *cluster, const char *path, struct error *err)
{
    const char *name = NULL;
    const char *clean = workspace_clean_path(path, err);
    int dir = clean ? open_parent(cluster, clean, false, &name, err) : -1;
    if (dir < 0)
        return false;

    bool ok = take_turn(dir, clean, err) && make_way(cluster, clean, dir, name, err) &&
              ((unlinkat(dir, name, 0) == 0 && fsync(dir) == 0) ||
               fail_errno(err, "Cannot delete \"%s\"", clean));
    if (ok)
        versions_prune(cluster, clean);
    (void)close(dir);
    return ok;
}

json_t *workspace_versions(const char *cluster, const char *path, size_t most, bool *more,
                           struct error *err)
{
    const char *clean = workspace_clean_path(text_or(path, ""), err);

    return clean ? versions_list(cluster, text_or(clean, NULL), most, more) : NULL;
}

static void add_execute_bits(const struct draft *draft, int version)
{
    struct stat now, then;

    if (fstat(draft->fd, &now) == 0 && fstat(version, &then) == 0)
        (void)fchmod(draft->fd, (now.st_mode & 0777) | (then.st_mode & 0111));
}

json_t *workspace_draft_version(const char *cluster, const char *id, struct draft *draft,
                                struct error *err)
{
    json_t *version = NULL;
    int fd = version_open(cluster, id, &version, err);
    if (fd < 0)
        return NULL;

    bool opened = workspace_draft(cluster, json_str(version, "path"), draft, err);
    bool copied = opened && draft_copy(draft, fd, err);
    if (copied)
        add_execute_bits(draft, fd);
    (void)close(fd);
    if (opened && !copied)
        draft_discard(draft);
    return copied ? version : NULL;
}

struct listing {
    void (*note)(struct listing *listing, const char *path, const struct stat *status);
    size_t count, most;
    bool more;
    json_t *files;
    struct buf marks;
    time_t changed_at;
};

static void list_file(struct listing *listing, const char *path, const struct stat *status)
{
    listing->more = ++listing->count > listing->most;
    if (!listing->more)
        listing->note(listing, path, status);
}

/* Links are not followed, so a listing neither loops nor leaves the workspace. */
static void list_folder(struct listing *listing, int dir, const char *prefix, int depth)
{
    struct dirent **entries = NULL;
    int count = scandirat(dir, ".", &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct stat status;
        bool wanted = !listing->more && !text_is(name, ".") && !text_is(name, "..") &&
                      !text_starts(name, DRAFT_PREFIX) &&
                      fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0;

        if (wanted && S_ISREG(status.st_mode)) {
            list_file(listing, strf("%s%s", prefix, name), &status);
        } else if (wanted && S_ISDIR(status.st_mode) && depth < MOST_DEPTH) {
            int below = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
            if (below >= 0) {
                list_folder(listing, below, strf("%s%s/", prefix, name), depth + 1);
                (void)close(below);
            }
        }
        free(entries[i]);
    }
    free(entries);
}

/* Whether a file's times can be trusted at once. A network's client may show old ones. */
static bool is_on_this_host(int fd)
{
    static const long kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                 F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC,
                                 ZFS_MAGIC};
    struct statfs system;

    for (size_t i = fstatfs(fd, &system) == 0 ? 0 : COUNT(kinds); i < COUNT(kinds); i++)
        if (system.f_type == kinds[i])
            return true;
    return false;
}

static bool walk(const char *cluster, const char *path, struct listing *listing, bool here_only,
                 struct error *err)
{
    struct stat status;
    const char *clean = workspace_clean_path(text_or(path, ""), err);
    int fd = clean ? open_beneath(cluster, clean, 0, err) : -1;

    if (fd < 0)
        return false;
    if (here_only && !is_on_this_host(fd))
        listing->more = true;
    else if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        list_file(listing, clean, &status);
    else
        list_folder(listing, fd, *clean ? strf("%s/", clean) : "", 0);
    (void)close(fd);
    return true;
}

static void describe(struct listing *listing, const char *path, const struct stat *status)
{
    PUSH(listing->files, OBJECT(KV("path", path), KV("size", status->st_size),
                                KV("modified_at", json_time(status->st_mtime * SECOND))));
}

json_t *workspace_list(const char *cluster, const char *path, size_t most, bool *more,
                       struct error *err)
{
    struct listing listing = {describe, .most = most, .files = json_array()};

    if (!walk(cluster, path, &listing, false, err))
        return NULL;
    *more = listing.more;
    return listing.files;
}

/* The kernel alone sets ctime, at every change, so restoring a file's date hides nothing. */
static void mark(struct listing *listing, const char *path, const struct stat *status)
{
    buf_printf(&listing->marks, "%s/%ju %ju %jd %jd.%ld/", path, (uintmax_t)status->st_dev,
               (uintmax_t)status->st_ino, (intmax_t)status->st_size, (intmax_t)status->st_ctime,
               status->st_ctim.tv_nsec);
    listing->changed_at = (time_t)max64(listing->changed_at, status->st_ctime);
}

const char *workspace_mark(const char *cluster, const char *path)
{
    struct listing listing = {mark, .most = MOST_MARKED, .marks = BUF(4 * MIB)};
    int64_t now = clock_now();
    struct error ignored;
    bool sure = walk(cluster, path, &listing, true, &ignored) && !listing.more &&
                !listing.marks.full && listing.changed_at * SECOND < now - SETTLED_MS;
    const char *marks = buf_finish(&listing.marks);

    return sure ? secret_hash(marks, strlen(marks)) : NULL;
}

static void stamp(struct listing *listing, const char *path, const struct stat *status)
{
    PUT(listing->files, text_repair(path, strlen(path)),
        strf("%ju %jd %jd.%ld", (uintmax_t)status->st_ino, (intmax_t)status->st_size,
             (intmax_t)status->st_ctime, status->st_ctim.tv_nsec));
    listing->changed_at = (time_t)max64(listing->changed_at, status->st_ctime);
}

json_t *workspace_stamps(const char *cluster, size_t most, bool *more, bool *fresh)
{
    struct listing listing = {stamp, .most = most, .files = json_object()};
    struct error ignored;

    *more = !walk(cluster, NULL, &listing, false, &ignored) || listing.more;
    *fresh = listing.changed_at * SECOND >= clock_now() - SETTLED_MS;
    return listing.files;
}

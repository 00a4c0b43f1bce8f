#include "engine-worker/ingest/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine-worker/ingest/document.h"
#include "lib/clock.h"
#include "lib/layout.h"
#include "lib/path.h"
#include "lib/sha.h"
#include "lib/sources.h"
#include "lib/text.h"

#define MOST_DEPTH 32
#define MOST_NAMES 200000 /* in one folder */
#define MOST_BYTES ((int64_t)(MOST_DOCUMENT_MIB * MIB))
#define BLOCK_BYTES (256 * KIB)

/* Times move in steps, so a file this new could change again and look the same. */
#define SETTLED_MS (2 * SECOND)

/* Every path here has been resolved, so it holds no link. */
struct folder {
    const char *path, *data;
    json_t *workspaces; /* [{cluster, path}] */
    const char *home;   /* the origin of what lies in none of them, or NULL */
    json_t *itself, *entries;
    const atomic_bool *stopped;
};

static const char *join(const char *folder, const char *name)
{
    return strf("%s%s%s", folder, *folder && *name && !text_ends(folder, "/") ? "/" : "", name);
}

/* O_NONBLOCK keeps a named pipe from holding the thread. */
static int open_exactly(const char *path, int flags)
{
    struct open_how how = {.flags = (uint64_t)(flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                           .resolve = RESOLVE_NO_SYMLINKS};

    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

static const char *with_errno(const char *what)
{
    struct error err;

    fail_errno(&err, "%s", what);
    return strf("%s", err.detail);
}

static bool is_left_out(const char *name)
{
    return *name == '.' || text_starts(name, "~$") || strcasecmp(name, "Thumbs.db") == 0 ||
           strcasecmp(name, "desktop.ini") == 0 || text_is(name, "__MACOSX") ||
           text_is(name, "lost+found") || strcasecmp(name, "$RECYCLE.BIN") == 0 ||
           text_is(name, "System Volume Information");
}

struct names {
    const char **all;
    size_t count;
    bool any; /* counting those before `from` */
};

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The names from `from` on, repaired and sorted. On failure errno is set. */
static bool read_names(DIR *dir, const char *from, struct names *names)
{
    json_t *found = json_array();
    size_t count = 0;

    for (const struct dirent *entry; errno = 0, entry = readdir(dir);) {
        if (is_left_out(entry->d_name))
            continue;
        if (++count > MOST_NAMES) {
            errno = EOVERFLOW;
            return false;
        }
        names->any = true;

        const char *name = text_repair(entry->d_name, strlen(entry->d_name));
        if (strcmp(name, from) >= 0)
            PUSH(found, name);
    }
    if (errno)
        return false;
    names->all = scope_alloc((json_array_size(found) + 1) * sizeof *names->all);
    EACH (name, found)
        names->all[names->count++] = json_string_value(name);
    qsort(names->all, names->count, sizeof *names->all, by_bytes);
    return true;
}

static bool find_workspaces(struct folder *folder)
{
    DIR *dir = opendir(LAYOUT_WORKSPACES);
    struct names names = {0};

    folder->workspaces = json_array();
    if (!dir)
        return errno == ENOENT;

    bool listed = read_names(dir, "", &names);
    (void)closedir(dir);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_real(join(LAYOUT_WORKSPACES, names.all[i]));
        if (path)
            PUSH(folder->workspaces, OBJECT(KV("cluster", names.all[i]), KV("path", path)));
    }
    return listed;
}

/* The innermost one that holds a path, or NULL. */
static const json_t *workspace_of(const struct folder *folder, const char *path)
{
    const json_t *best = NULL;

    EACH (workspace, folder->workspaces)
        if (text_or(path_beneath(path, json_str(workspace, "path")), NULL) &&
            (!best || path_beneath(json_str(workspace, "path"), json_str(best, "path"))))
            best = workspace;
    return best;
}

static bool is_the_engines(const struct folder *folder, const char *path)
{
    return path_beneath(path, folder->data) &&
           !path_beneath(path, join(folder->data, LAYOUT_WORKSPACES));
}

/* Returns why it cannot be found, or NULL. */
static const char *find(const json_t *source, struct folder *folder)
{
    struct source_place place;
    struct error err;

    if (!source_locate(json_str(source, "type"), json_str(source, "uri"), &place, &err))
        return strf("%s", err.detail);
    folder->home = json_str(source, "home");
    folder->data = path_real(".");
    if (!folder->data || !find_workspaces(folder))
        return with_errno("The workspaces cannot be listed");
    folder->path = path_real(place.path);
    if (!folder->path && errno == ENOENT)
        return strf("There is no folder %s. Create it, or mount it if it is a share.", place.path);
    if (!folder->path)
        return with_errno(strf("The folder %s cannot be opened", place.path));

    const char *fence = path_real(place.fence);
    if (!fence || !path_beneath(folder->path, fence))
        return strf("%s is a symbolic link that leads out of %s. Use the folder's real path.",
                    place.path, place.fence);
    if (is_the_engines(folder, folder->path))
        return strf("%s leads to the engine's own data, which cannot be a source.", place.path);
    return NULL;
}

static bool is_full(const struct folder *folder)
{
    return json_array_size(folder->entries) >= SOURCE_STEP_ENTRIES || *folder->stopped;
}

/* The kernel alone sets ctime, at every change, so restoring a file's date hides nothing. */
static const char *mark_of(const struct stat *status, const char *origin)
{
    if (llabs(clock_now() - status->st_ctime * SECOND) < SETTLED_MS + SECOND)
        return NULL;
    return strf("%jd %jd.%ld %jd.%ld %s", (intmax_t)status->st_size, (intmax_t)status->st_mtime,
                status->st_mtim.tv_nsec, (intmax_t)status->st_ctime, status->st_ctim.tv_nsec,
                text_or(origin, ""));
}

static const char *too_large(void)
{
    return strf("It is larger than the limit of %d MiB. Split it.", MOST_DOCUMENT_MIB);
}

static const char *reason_to_skip(const char *path, const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return "It is the engine's own data.";
    if (S_ISLNK(status->st_mode))
        return "It is a symbolic link, and those are not followed.";
    if (!S_ISREG(status->st_mode))
        return "It is not an ordinary file.";
    return document_format(path) ? NULL
                                 : "Its format is not read. Save it as PDF, DOCX, XLSX, CSV, HTML, "
                                   "Markdown or text.";
}

static json_t *describe(const struct folder *folder, const char *path, const struct stat *status)
{
    const char *origin =
        text_or(json_str(workspace_of(folder, join(folder->path, path)), "cluster"), folder->home);
    const char *skipped = reason_to_skip(path, status);

    return OBJECT(KV("path", path), KV("size", S_ISREG(status->st_mode) ? status->st_size : 0),
                  KV("device", (int64_t)status->st_dev), KV("inode", (int64_t)status->st_ino),
                  KV("origin", origin), KV("mark", mark_of(status, origin)), KV("skipped", skipped),
                  KV("failed", status->st_size > MOST_BYTES ? too_large() : NULL));
}

static const char *list_beneath(struct folder *folder, const char *path, const char *after,
                                int depth);

/* `after` is NULL, or else where to go on inside this folder. */
static void list_name(struct folder *folder, DIR *dir, const char *path, const char *name,
                      const char *after, int depth)
{
    const char *blocked = NULL;
    struct stat status;

    if (fstatat(dirfd(dir), name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno != ENOENT)
            blocked = with_errno("It cannot be looked at");
        else if (strstr(name, "\xEF\xBF\xBD"))
            PUSH(folder->entries,
                 OBJECT(KV("path", path), KV("failed", "Its name is not in UTF-8. Rename it.")));
    } else if (!S_ISDIR(status.st_mode) || is_the_engines(folder, join(folder->path, path))) {
        PUSH(folder->entries, describe(folder, path, &status));
    } else if (depth >= MOST_DEPTH) {
        blocked = strf("It is more than %d folders deep.", MOST_DEPTH);
    } else {
        blocked = list_beneath(folder, path, text_or(after, ""), depth + 1);
    }
    if (blocked)
        PUSH(folder->entries, OBJECT(KV("path", path), KV("blocked", blocked)));
}

/* Returns why it cannot be listed, or NULL. */
static const char *list_beneath(struct folder *folder, const char *path, const char *after,
                                int depth)
{
    const char *from = text_copy(after, strcspn(after, "/"));
    const char *inside = text_or(path_beneath(after, from), NULL);
    int fd = open_exactly(join(folder->path, path), O_DIRECTORY);
    DIR *dir = fd >= 0 ? fdopendir(fd) : NULL;
    struct names names = {0};
    struct stat status;
    const char *why = NULL;

    if (!dir || fstat(fd, &status) != 0 || !read_names(dir, from, &names))
        why = errno == EOVERFLOW ? strf("The folder holds more than %d names.", MOST_NAMES)
              : errno == ENOTDIR ? "It is not a folder. Name the folder that holds it."
                                 : with_errno("The folder cannot be read");
    else if (!*path)
        folder->itself = OBJECT(
            KV("empty", json_boolean(!names.any)),
            KV("inode", strf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)));
    else if (!names.any)
        PUSH(folder->entries, OBJECT(KV("path", path), KV("device", (int64_t)status.st_dev),
                                     KV("empty", json_true())));

    for (size_t i = 0; i < names.count && !is_full(folder); i++) {
        bool begun = text_is(names.all[i], from);
        if (!begun || inside)
            list_name(folder, dir, join(path, names.all[i]), names.all[i], begun ? inside : NULL,
                      depth);
    }
    if (dir)
        (void)closedir(dir);
    else if (fd >= 0)
        (void)close(fd);
    return why;
}

json_t *folder_list(const json_t *input, const atomic_bool *stopped)
{
    struct folder folder = {.path = "", .data = "", .entries = json_array(), .stopped = stopped};
    const char *why = find(input, &folder);

    if (!why)
        why = list_beneath(&folder, "", text_or(json_str(input, "after"), ""), 0);
    return why ? OBJECT(KV("error", why))
               : OBJECT(KV("folder", folder.itself), KV("entries", folder.entries),
                        KV("more", is_full(&folder)));
}

/* Returns why it cannot be hashed, or NULL. */
static const char *hash_file(int fd, const char *seed, unsigned char hash[SHA256_BYTES],
                             const atomic_bool *stopped)
{
    unsigned char *block = scope_alloc_raw(BLOCK_BYTES);
    crypto_generichash_state state;
    struct stat status;
    int64_t total = 0;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return "It is no longer an ordinary file.";
    (void)crypto_generichash_init(&state, NULL, 0, SHA256_BYTES);
    (void)crypto_generichash_update(&state, (const unsigned char *)seed, strlen(seed) + 1);
    for (ssize_t got; !*stopped && (got = read(fd, block, BLOCK_BYTES)) != 0; total += got) {
        if (got < 0)
            return with_errno("It cannot be read");
        if (total + got > MOST_BYTES)
            return too_large();
        (void)crypto_generichash_update(&state, block, (size_t)got);
    }
    (void)crypto_generichash_final(&state, hash, SHA256_BYTES);
    return NULL;
}

json_t *folder_open_file(const json_t *input, const atomic_bool *stopped)
{
    struct folder folder = {.path = "", .data = ""};
    unsigned char hash[SHA256_BYTES];
    const char *why = find(input, &folder);

    if (why)
        return OBJECT(KV("error", why));

    /* In a workspace, it has the name by which that cluster's agents can read it. */
    const char *path = join(folder.path, json_str(input, "path"));
    const json_t *workspace = workspace_of(&folder, path);
    const char *origin = text_or(json_str(workspace, "cluster"), folder.home);
    const char *name = workspace ? path_beneath(path, json_str(workspace, "path")) : path;

    if (is_the_engines(&folder, path))
        return OBJECT(KV("failed", "It is the engine's own data."));

    int fd = open_exactly(path, 0);
    why = fd < 0 ? with_errno("It cannot be opened")
                 : hash_file(fd, strf("%s/%s", text_or(origin, ""), name), hash, stopped);
    if (!why)
        return OBJECT(KV("fd", fd), KV("hash", sha256_text(hash)), KV("origin", origin),
                      KV("name", name));
    if (fd >= 0)
        (void)close(fd);
    return OBJECT(KV("failed", why));
}

#include "lib/packing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/text.h"

#define MOST_DEPTH 128
#define OPEN_FOLDERS 16
#define SHOWN_PATH 150

/* Leaves room for the folder that it is restored in. */
#define MOST_PATH (PATH_MAX - 2 * NAME_MAX)

struct entry {
    int dir;
    const char *name, *path;
    int depth;
};

static bool pack_children(struct packing *packing, int dir, const struct entry *folder,
                          struct error *err);

static const char *shown(const char *path)
{
    return text_clip(text_repair(path, strlen(path)), SHOWN_PATH);
}

static bool flaw(struct packing *packing, const char *path, const char *what)
{
    if (packing->flawed < (int64_t)COUNT(packing->flaws))
        (void)snprintf(packing->flaws[packing->flawed], sizeof packing->flaws[0], "%s %s.",
                       shown(path), what);
    packing->flawed++;
    return true;
}

static bool unreadable(struct packing *packing, const struct entry *entry, struct error *err)
{
    if (errno == ENOENT)
        return true;
    return entry->depth <= 1 ? fail_errno(err, "Cannot read %s", entry->path)
                             : flaw(packing, entry->path, strf("is left out: %s", strerror(errno)));
}

static struct member *describe(const struct entry *entry, enum member_type type,
                               const struct stat *about)
{
    struct member *member = scope_alloc(sizeof *member);

    member->type = type;
    member->mode = about->st_mode;
    member->seconds = about->st_mtime;
    member->size = about->st_size;
    (void)snprintf(member->path, sizeof member->path, "%s", entry->path);
    return member;
}

static bool pack_link(struct packing *packing, const struct entry *entry, const struct stat *about,
                      struct error *err)
{
    struct member *member = describe(entry, MEMBER_LINK, about);

    return readlinkat(entry->dir, entry->name, member->target, sizeof member->target - 1) < 0
               ? unreadable(packing, entry, err)
               : tarball_add(packing->ball, member, err);
}

/* The engine replaces files whole, so only an agent's code or a person changes one that is open. */
static bool pack_file(struct packing *packing, int fd, const struct entry *entry,
                      const struct stat *before, struct error *err)
{
    struct stat after;
    bool whole;

    if (!tarball_add(packing->ball, describe(entry, MEMBER_FILE, before), err) ||
        !tarball_copy_from(packing->ball, fd, &whole, err))
        return false;
    packing->files++;
    packing->bytes += before->st_size;
    return (whole && fstat(fd, &after) == 0 && after.st_mtime == before->st_mtime &&
            after.st_mtim.tv_nsec == before->st_mtim.tv_nsec) ||
           flaw(packing, entry->path, "changed while it was being copied");
}

static bool pack_entry(struct packing *packing, const struct entry *entry, struct error *err)
{
    struct stat about;
    bool follows =
        entry->depth <= PACKING_OWN_LEVELS && fstatat(entry->dir, entry->name, &about, 0) == 0;

    if (!follows && fstatat(entry->dir, entry->name, &about, AT_SYMLINK_NOFOLLOW) != 0)
        return unreadable(packing, entry, err);
    if (!packing->wanted(packing, entry->name, &about, entry->depth))
        return true;
    if (entry->depth > MOST_DEPTH || strlen(entry->path) > MOST_PATH)
        return flaw(packing, entry->path, "is left out: it lies too deep");
    if (S_ISLNK(about.st_mode))
        return pack_link(packing, entry, &about, err);
    if (!S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode))
        return true; /* a socket or a pipe holds nothing */

    int fd = openat(entry->dir, entry->name,
                    O_RDONLY | O_NONBLOCK | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW));
    if (fd < 0)
        return unreadable(packing, entry, err);

    bool ok = fstat(fd, &about) == 0 || fail_errno(err, "Cannot read %s", shown(entry->path));
    if (ok && S_ISREG(about.st_mode))
        ok = pack_file(packing, fd, entry, &about, err);
    else if (ok && S_ISDIR(about.st_mode))
        ok = tarball_add(packing->ball, describe(entry, MEMBER_FOLDER, &about), err) &&
             pack_children(packing, fd, entry, err);
    (void)close(fd);
    return ok;
}

/* The names are read at once, so a file that is replaced meanwhile is met exactly once. */
static bool pack_children(struct packing *packing, int dir, const struct entry *folder,
                          struct error *err)
{
    struct dirent **names;
    int count = scandirat(dir, ".", &names, NULL, alphasort);
    bool ok = true;

    if (count < 0)
        return unreadable(packing, folder, err);
    for (int i = 0; i < count; i++) {
        SCOPE;
        const char *name = names[i]->d_name;
        const struct entry entry = {
            dir, name, folder->depth ? strf("%s/%s", folder->path, name) : name, folder->depth + 1};
        bool repeated = i > 0 && text_is(name, names[i - 1]->d_name);

        if (ok && !repeated && !text_is(name, ".") && !text_is(name, ".."))
            ok = pack_entry(packing, &entry, err);
    }
    for (int i = 0; i < count; i++)
        free(names[i]);
    free((void *)names);
    return ok;
}

bool packing_run(struct packing *packing, struct error *err)
{
    return pack_children(packing, AT_FDCWD, &(struct entry){.path = "the data folder"}, err);
}

/* The folder that holds `path`, which is moved on to its last part. On failure: -1. */
static int open_parent(int root, const char **path)
{
    int dir = fcntl(root, F_DUPFD_CLOEXEC, 0);

    for (const char *slash; dir >= 0 && (slash = strchr(*path, '/')); *path = slash + 1) {
        int inner = openat(dir, text_copy(*path, (size_t)(slash - *path)),
                           O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        int cause = errno;

        (void)close(dir);
        dir = inner;
        errno = cause;
    }
    return dir;
}

static bool unwritable(const struct member *member, struct error *err)
{
    return fail_errno(err, "Cannot unpack %s", shown(member->path));
}

static bool extract_file(struct tarball *ball, const struct member *member, int dir,
                         const char *name, struct error *err)
{
    const struct timespec times[] = {{member->seconds, 0}, {member->seconds, 0}};
    int fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        return unwritable(member, err);

    bool ok =
        tarball_copy_to(ball, fd, shown(member->path), err) &&
        ((fchmod(fd, member->mode) == 0 && futimens(fd, times) == 0) || unwritable(member, err));
    return (close(fd) == 0 || unwritable(member, err)) && ok;
}

bool packing_extract(struct tarball *ball, const struct member *member, int root, const char *path,
                     struct error *err)
{
    SCOPE;
    int dir = open_parent(root, &path);
    bool ok;

    if (dir < 0)
        return unwritable(member, err);
    if (member->type == MEMBER_FILE)
        ok = extract_file(ball, member, dir, path, err);
    else if (member->type == MEMBER_LINK)
        ok = symlinkat(member->target, dir, path) == 0 || unwritable(member, err);
    else
        ok = mkdirat(dir, path, member->mode | S_IRWXU) == 0 || unwritable(member, err);
    (void)close(dir);
    return ok;
}

static int remove_one(const char *path, UNUSED const struct stat *about, UNUSED int type,
                      UNUSED struct FTW *place)
{
    return remove(path);
}

bool packing_remove(const char *path, struct error *err)
{
    return nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ||
           errno == ENOENT || fail_errno(err, "Cannot remove %s", path);
}

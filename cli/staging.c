#include "cli/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/term.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/packing.h"
#include "lib/path.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "supervisor/folder.h"

struct swap {
    const char *aside; /* the name of the folder, in each home, for what is replaced */
    json_t *used;      /* those that were needed */
    bool everything;
};

struct names {
    const char **items;
    size_t count;
};

/* What a folder holds that is data, in scope. Names may not be text. None if it cannot be read. */
static struct names names_in(const char *folder)
{
    struct dirent **found = NULL;
    size_t count = (size_t)max64(scandir(folder, &found, NULL, alphasort), 0);
    struct names names = {(const char **)scope_alloc((count + 1) * sizeof(char *))};
    bool is_top = text_is(folder, ".") || text_is(folder, "./" STAGING_FOLDER);

    for (size_t i = 0; i < count; i++) {
        const char *name = found[i]->d_name;

        if (!text_is(name, ".") && !text_is(name, "..") && !text_is(name, "lost+found") &&
            !(is_top ? backup_leaves_alone(name) : text_starts(name, BACKUP_OWN)))
            names.items[names.count++] = strf("%s", name);
        free(found[i]);
    }
    free((void *)found);
    return names;
}

static bool exists(const char *path)
{
    struct stat about;

    return lstat(path, &about) == 0;
}

static bool is_home(const char *name)
{
    struct statx own;
    struct stat here, there;

    return statx(AT_FDCWD, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &own) == 0 &&
           stat(name, &there) == 0 && S_ISDIR(there.st_mode) && stat(".", &here) == 0 &&
           (S_ISLNK(own.stx_mode) || own.stx_attributes & STATX_ATTR_MOUNT_ROOT ||
            here.st_dev != there.st_dev);
}

/* The data folder comes first. */
static struct names homes(void)
{
    struct names top = names_in(".");
    struct names all = {(const char **)scope_alloc((top.count + 1) * sizeof(char *)), 1};

    all.items[0] = ".";
    for (size_t i = 0; i < top.count; i++)
        if (is_home(top.items[i]))
            all.items[all.count++] = top.items[i];
    return all;
}

static const char *stage_of(const char *home)
{
    return strf("%s/" STAGING_FOLDER, home);
}

bool staging_finds_engine(void)
{
    return exists(setting_database()) || exists(LAYOUT_RESTORING);
}

void staging_clear(void)
{
    struct names all = homes();
    struct error left;

    for (size_t i = 0; i < all.count; i++)
        if (!packing_remove(stage_of(all.items[i]), &left))
            note("Warning: %s", left.detail);
}

static bool make_stage(const char *home, struct error *err)
{
    return mkdir(stage_of(home), 0700) == 0 ||
           fail_errno(err, "Cannot write to %s", folder_path(home));
}

static bool unpack_member(struct tarball *ball, const struct member *member, bool whole,
                          struct error *err)
{
    SCOPE;
    const char *slash = strchr(member->path, '/');
    const char *top = text_copy(member->path, strcspn(member->path, "/"));
    bool in_folder = slash || member->type == MEMBER_FOLDER;
    bool at_home = in_folder && is_home(top);

    if (backup_leaves_alone(top) || (!whole && (in_folder || member->type != MEMBER_FILE)))
        return true;
    if (at_home && !slash)
        return make_stage(top, err);

    int root = open(stage_of(at_home ? top : "."), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return fail_errno(err, "Cannot unpack %s", top);

    bool ok = packing_extract(ball, member, root, at_home ? slash + 1 : member->path, err);
    (void)close(root);
    return ok;
}

bool staging_unpack(struct tarball *ball, bool whole, struct error *err)
{
    struct member member;
    struct stat database;

    staging_clear();
    if (!make_stage(".", err))
        return false;
    do
        if (!tarball_next(ball, &member, err))
            return false;
    while (member.type != MEMBER_END && unpack_member(ball, &member, whole, err));
    return member.type == MEMBER_END &&
           ((lstat(STAGING_FOLDER "/" LAYOUT_DATABASE, &database) == 0 &&
             S_ISREG(database.st_mode)) ||
            fail(err, ERR_INVALID, "The backup holds no database."));
}

static bool sync_disks(const struct names *all, struct error *err)
{
    for (size_t i = 0; i < all->count; i++) {
        int fd = open(all->items[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        bool ok = fd < 0 ? errno == ENOENT : syncfs(fd) == 0;

        if (!ok)
            fail_errno(err, "Cannot sync %s", folder_path(all->items[i]));
        if (fd >= 0)
            (void)close(fd);
        if (!ok)
            return false;
    }
    return true;
}

static bool move(const char *from, const char *to, struct error *err)
{
    return rename(from, to) == 0 || fail_errno(err, "Cannot move %s to %s", from, to);
}

static bool set_aside(struct swap *swap, const char *home, const char *name, struct error *err)
{
    const char *path = strf("%s/%s", home, name), *folder = strf("%s/%s", home, swap->aside);

    if (!exists(path))
        return true;
    if (!file_make_dirs(folder, err))
        return false;

    const char *real = path_real(folder);
    if (real && !json_holds(swap->used, real))
        PUSH(swap->used, real);
    return move(path, strf("%s/%s", folder, name), err);
}

/* The first of a home's names that the archive has too, or NULL. */
static const char *first_clash(const char *home)
{
    struct names staged = names_in(stage_of(home));

    for (size_t i = 0; i < staged.count; i++)
        if (exists(strf("%s/%s", home, staged.items[i])))
            return staged.items[i];
    return NULL;
}

static bool swap_home(struct swap *swap, const char *home, struct error *err)
{
    struct names old = names_in(home), staged = names_in(stage_of(home));
    bool is_top = text_is(home, ".");

    for (size_t i = 0; swap->everything && i < old.count; i++)
        if (!(is_top && is_home(old.items[i])) && !set_aside(swap, home, old.items[i], err))
            return false;
    for (size_t i = 0; i < staged.count; i++) {
        const char *name = staged.items[i];

        if (!(is_top && text_is(name, LAYOUT_DATABASE)) &&
            (!set_aside(swap, home, name, err) ||
             !move(strf("%s/%s", stage_of(home), name), strf("%s/%s", home, name), err)))
            return false;
    }
    return true;
}

/* Its log goes with it, or SQLite would apply that to the restored one. */
static bool set_database_aside(struct swap *swap, const char *path, struct error *err)
{
    static const char *const endings[] = {"", "-wal", "-shm"};

    for (size_t i = 0; i < COUNT(endings); i++)
        if (!set_aside(swap, dirname(strf("%s", path)), basename(strf("%s%s", path, endings[i])),
                       err))
            return false;
    return true;
}

/* DATABASE_URL may name another disk. */
static bool place_database(const char *path, struct error *err)
{
    const char *staged = STAGING_FOLDER "/" LAYOUT_DATABASE, *folder = dirname(strf("%s", path));
    struct draft draft;

    if (!file_make_dirs(folder, err))
        return false;
    if (rename(staged, path) == 0)
        return true;

    int from = errno == EXDEV ? open(staged, O_RDONLY | O_CLOEXEC) : -1;
    if (from < 0)
        return fail_errno(err, "Cannot write %s", path);

    int dir = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = dir >= 0 ? draft_open(&draft, dir, basename(strf("%s", path)), 0600, err)
                       : fail_errno(err, "Cannot write %s", path);
    if (ok && !(ok = draft_copy(&draft, from, err)))
        draft_discard(&draft);
    (void)close(from);
    return ok && draft_commit(&draft, err);
}

static const char *aside_name(void)
{
    struct tm now;
    char stamp[32];

    (void)strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&(time_t){time(NULL)}, &now));
    return strf(BACKUP_OWN "replaced-%s-%s", stamp, secret_random_hex(2));
}

json_t *staging_swap(bool everything, bool replace, struct error *err)
{
    struct swap swap = {aside_name(), json_array(), everything};
    const struct names all = homes();
    const char *database = text_or(path_real(setting_database()), setting_database());

    for (size_t i = 0; !replace && i < all.count; i++)
        if (first_clash(all.items[i])) {
            fail(err, ERR_CONFLICT,
                 "%s already holds %s. Choose another folder with --data, or give --replace.",
                 i ? folder_path(all.items[i]) : setting_text(SET_DATA), first_clash(all.items[i]));
            return NULL;
        }
    if (!sync_disks(&all, err) || !file_write(LAYOUT_RESTORING, "", err))
        return NULL;

    bool ok =
        set_database_aside(&swap, database, err) && set_aside(&swap, ".", LAYOUT_AUDIT_HEAD, err);
    for (size_t i = all.count; ok && i-- > 0;)
        ok = swap_home(&swap, all.items[i], err);
    if (ok && place_database(database, err) && sync_disks(&all, err) &&
        packing_remove(LAYOUT_RESTORING, err))
        return swap.used;
    fail(err, err->kind, "%s Mend that, and restore again. What was replaced so far is in %s.",
         err->detail, swap.aside);
    return NULL;
}

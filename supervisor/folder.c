#include "supervisor/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/layout.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"

#define TOKEN_BYTES 32
#define OPEN_FOLDERS 8
#define RESERVE_BYTES (16 * KIB)

/* Paths are clipped in messages, so that the advice after them always fits. */
#define SHOWN_PATH 400

static bool unusable(struct error *err)
{
    const char *cause = strerror(errno);

    return fail(err, ERR_FORBIDDEN,
                "Cannot write to the data folder %s: %s. Make it writable, or choose another with "
                "--data.",
                text_clip(setting_text(SET_DATA), SHOWN_PATH), cause);
}

static int lock_fd = -1;

char *folder_path(const char *name)
{
    return strf("%s/%s", setting_text(SET_DATA), name);
}

bool folder_enter(struct error *err)
{
    const char *folder = setting_text(SET_DATA);

    if (!file_make_dirs(folder, err) || chdir(folder) != 0 || access(".", W_OK) != 0 ||
        !file_make_dirs(LAYOUT_RUN, err))
        return unusable(err);
    return true;
}

/* The descriptor stays open, and so the lock held, for the life of the process. */
bool folder_lock(bool alone, struct error *err)
{
    if (lock_fd < 0)
        lock_fd = open(LAYOUT_UP_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock_fd >= 0 && flock(lock_fd, (alone ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return unusable(err);
    return fail(err, ERR_CONFLICT,
                "Tadpole OS is already running in %s. Stop it first, or choose another folder with "
                "--data.",
                text_clip(setting_text(SET_DATA), SHOWN_PATH));
}

void folder_unlock(void)
{
    if (lock_fd >= 0)
        (void)close(lock_fd);
    lock_fd = -1;
}

int folder_pass_lock(bool passed)
{
    return lock_fd >= 0 && fcntl(lock_fd, F_SETFD, passed ? 0 : FD_CLOEXEC) == 0 ? lock_fd : -1;
}

static int remove_leftover(const char *path, UNUSED const struct stat *info, UNUSED int type,
                           struct FTW *place)
{
    return place->level == 0 || text_is(path, LAYOUT_UP_LOCK) ? 0 : remove(path);
}

bool folder_make_database_room(struct error *err)
{
    return file_make_dirs(dirname(strf("%s", setting_database())), err) ||
           fail(err, err->kind, "%s Change DATABASE_URL.", err->detail);
}

bool folder_claim(struct error *err)
{
    if (!folder_enter(err) || !folder_lock(true, err))
        return false;
    if (nftw(LAYOUT_RUN, remove_leftover, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0)
        return unusable(err);
    return folder_make_database_room(err);
}

const char *folder_token(struct error *err)
{
    if (setting_token())
        return strf("%s", setting_token());
    if (access(LAYOUT_TOKEN, F_OK) != 0 &&
        !file_write(LAYOUT_TOKEN, strf("%s\n", secret_random_hex(TOKEN_BYTES)), err)) {
        fail(err, err->kind, "%s Check the data folder's disk.", err->detail);
        return NULL;
    }

    const char *text = file_read_text(LAYOUT_TOKEN, 4 * KIB, err);
    const char *token = text_trim(text_or(text, ""));
    bool usable = *token;
    for (const char *c = token; *c; c++)
        usable = usable && *c > ' ' && *c <= '~';
    if (usable)
        return token;
    fail(err, ERR_INVALID, "%s is unreadable or holds no token. Delete it to get a new one.",
         text_clip(folder_path(LAYOUT_TOKEN), SHOWN_PATH));
    return NULL;
}

bool folder_publish(const char *path, const char *text, struct error *err)
{
    const char *temp = strf("%s.new", path);
    int fd = open(temp, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool written = fd >= 0 && dprintf(fd, "%s\n", text) >= 0 && rename(temp, path) == 0;

    if (!written) {
        unusable(err);
        (void)unlink(temp);
    }
    if (fd >= 0)
        (void)close(fd);
    return written;
}

void folder_reserve_room(void)
{
    int fd = open(LAYOUT_RESERVE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0)
        return;
    (void)posix_fallocate(fd, 0, RESERVE_BYTES);
    (void)close(fd);
}

#include "warden/usage.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/arena.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/warden.h"

/* What a file in memory costs the kernel, however small it is. */
#define INODE_KIB 1

/* The database needs the rest. Code that writes little may still run, to clear up. */
#define DISK_RESERVE_MB 256
#define DISK_ALLOWANCE_MB 16

struct usage {
    int64_t tasks, kib;
};

static int64_t figure(const char *text, const char *label)
{
    const char *at = strstr(text, label);

    return at ? strtoll(at + strlen(label), NULL, 10) : 0;
}

/* Empty if the process has gone. */
static const char *read_small(const char *folder, const char *name)
{
    char text[8 * KIB];
    int fd = open(strf("%s/%s", folder, name), O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return "";
    ssize_t len = read(fd, text, sizeof text);
    (void)close(fd);
    return text_copy(text, (size_t)max64(len, 0));
}

/* Pages shared after a fork count once only if `exact`, which takes far longer. */
static int64_t memory_kib(const char *task, const char *status, bool exact)
{
    const char *shares = exact ? read_small(task, "smaps_rollup") : "";

    if (strstr(shares, "\nPss_Anon:"))
        return figure(shares, "\nPss_Anon:") + figure(shares, "\nPss_Shmem:") +
               figure(shares, "\nSwapPss:");
    return figure(status, "\nRssAnon:") + figure(status, "\nRssShmem:") +
           figure(status, "\nVmSwap:");
}

/* A process whose first thread has ended shows its memory only under the others. */
static int64_t threads_kib(const char *process, bool exact)
{
    DIR *tasks = opendir(strf("%s/task", process));
    int64_t kib = 0;

    if (!tasks)
        return 0;
    for (const struct dirent *entry; !kib && (entry = readdir(tasks));) {
        const char *task = strf("%s/task/%s", process, entry->d_name);
        kib = memory_kib(task, read_small(task, "status"), exact);
    }
    (void)closedir(tasks);
    return kib;
}

static int64_t files_kib(const char *folder)
{
    struct statvfs room;

    if (statvfs(folder, &room) != 0)
        return 0;
    return (int64_t)((room.f_blocks - room.f_bfree) * room.f_frsize / KIB +
                     (room.f_files - room.f_ffree) * INODE_KIB);
}

static struct usage measure(const char *root, int64_t most_tasks, bool exact)
{
    struct usage usage = {.kib = files_kib(strf("%s/tmp", root)) +
                                 files_kib(strf("%s/dev/shm", root))};
    DIR *all = opendir(strf("%s/proc", root));

    if (!all)
        return usage;
    for (const struct dirent *entry; usage.tasks <= most_tasks && (entry = readdir(all));) {
        if (!isdigit((unsigned char)*entry->d_name) || text_is(entry->d_name, "1"))
            continue;

        const char *process = strf("%s/proc/%s", root, entry->d_name);
        const char *status = read_small(process, "status");
        usage.tasks += figure(status, "\nThreads:");
        usage.kib += strstr(status, "\nRssAnon:") ? memory_kib(process, status, exact)
                                                  : threads_kib(process, exact);
    }
    (void)closedir(all);
    return usage;
}

/* Until the sandbox is built, its root is still the host's. */
static bool is_built(const char *root)
{
    struct stat ours;
    struct stat theirs;

    return stat("/proc/self", &ours) == 0 && stat(strf("%s/proc/1", root), &theirs) == 0 &&
           ours.st_dev != theirs.st_dev;
}

static bool fills_disk(struct usage_watch *watch, const char *root)
{
    struct statvfs disk;

    if (statvfs(strf("%s" WARDEN_WORKSPACE, root), &disk) != 0 || (disk.f_flag & ST_RDONLY) ||
        !disk.f_blocks)
        return false;

    int64_t room = (int64_t)(disk.f_bavail * disk.f_frsize / MIB);
    watch->most_free = max64(watch->most_free, room);
    return room < DISK_RESERVE_MB && room < watch->most_free - DISK_ALLOWANCE_MB;
}

bool usage_passes_limit(struct usage_watch *watch, struct error *err)
{
    SCOPE;
    const char *root = strf("/proc/%d/root", (int)watch->init);
    int64_t most_tasks = setting_int(SET_SANDBOX_PROCESSES);
    int64_t most_mb = setting_int(SET_SANDBOX_MEMORY_MB);
    int64_t most_kib = most_mb * (int64_t)KIB;

    if (!is_built(root))
        return false;
    if (fills_disk(watch, root))
        return !fail(err, ERR_DISK_FULL, "It was stopped because the disk is nearly full.");

    struct usage usage = measure(root, most_tasks, false);
    if (usage.tasks > most_tasks)
        return !fail(err, ERR_TOO_LARGE,
                     "It was stopped for having more than %d processes and threads "
                     "(SANDBOX_PROCESSES).",
                     (int)most_tasks);
    if (usage.kib > most_kib && measure(root, most_tasks, true).kib > most_kib)
        return !fail(err, ERR_TOO_LARGE,
                     "It was stopped for using more than %d MB of memory (SANDBOX_MEMORY_MB).",
                     (int)most_mb);
    return false;
}

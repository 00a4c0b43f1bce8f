#include "warden/tidy.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/layout.h"
#include "lib/path.h"
#include "lib/text.h"

/* Deeper than the file tools go. */
#define MOST_DEPTH 40

/* Other code may be changing the workspace meanwhile, so no link is ever followed. */
static void tidy(int parent, const char *name, time_t since, int depth)
{
    struct stat info;

    if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return;

    mode_t needed = S_ISDIR(info.st_mode) ? S_IRWXU : S_IRUSR;
    if (info.st_ctime >= since && (info.st_mode & needed) != needed &&
        fchmodat(parent, name, (info.st_mode & ACCESSPERMS) | needed, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    if (!S_ISDIR(info.st_mode) || depth == MOST_DEPTH)
        return;

    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    DIR *folder = must(fdopendir(fd));
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_is(entry->d_name, ".") && !text_is(entry->d_name, ".."))
            tidy(fd, entry->d_name, since, depth + 1);
    (void)closedir(folder);
}

void tidy_workspace(const char *cluster, int64_t since)
{
    const char *real = path_real(strf(LAYOUT_WORKSPACES "/%s", cluster));

    /* Files' times come from a coarser clock. */
    if (real)
        tidy(AT_FDCWD, real, (time_t)(since / SECOND) - 1, 0);
}

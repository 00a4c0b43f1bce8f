#include "cli/offline.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/layout.h"
#include "lib/settings.h"
#include "lib/text.h"

bool offline_act_as_owner(struct error *err)
{
    struct stat folder;

    return geteuid() != 0 || stat(setting_text(SET_DATA), &folder) != 0 || folder.st_uid == 0 ||
           (setegid(folder.st_gid) == 0 && seteuid(folder.st_uid) == 0) ||
           fail_errno(err, "Cannot act as the data folder's owner");
}

bool offline_act_as_self(struct error *err)
{
    return geteuid() == getuid() || (seteuid(getuid()) == 0 && setegid(getgid()) == 0) ||
           fail_errno(err, "Cannot stop acting as the data folder's owner");
}

struct db *offline_open(struct error *err)
{
    const char *folder = text_clip(setting_text(SET_DATA), 400);

    if (access(setting_text(SET_DATA), F_OK) == 0 && chdir(setting_text(SET_DATA)) != 0)
        fail_errno(err, "Cannot enter %s", folder);
    else if (access(setting_text(SET_DATA), F_OK) != 0 || access(setting_database(), F_OK) != 0)
        fail(err, ERR_NOT_FOUND, "There is no database in %s. Give the data folder with --data.",
             folder);
    else if (access(LAYOUT_RESTORING, F_OK) == 0)
        fail(err, ERR_CONFLICT, "A restore of %s has not finished.", folder);
    else if (offline_act_as_owner(err))
        return db_open(false, err);
    return NULL;
}

const char *offline_size(int64_t bytes)
{
    double amount = (double)bytes;

    return amount >= 1e9   ? strf("%.1f GB", amount / 1e9)
           : amount >= 1e6 ? strf("%.1f MB", amount / 1e6)
                           : strf("%.0f kB", amount / 1e3);
}

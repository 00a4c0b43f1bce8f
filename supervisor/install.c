#include "supervisor/install.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/own_folder.h"
#include "lib/text.h"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define PACKAGE_PROGRAMS "/usr/bin"
#define PACKAGE_SETTINGS "/etc/tadpole/tadpole.env"
#define REINSTALL "Run \"make\", or \"make install\", again."

char *install_shared(const char *name, struct error *err)
{
    char *folder = own_folder(err);
    if (!folder)
        return NULL;

    char *path = strf("%s/share/tadpole/%s", dirname(folder), name);
    if (access(path, R_OK) == 0)
        return path;
    fail(err, ERR_NOT_FOUND, "%s is missing or unreadable. " REINSTALL, path);
    return NULL;
}

char *install_settings(void)
{
    struct error ignored;
    const char *folder = own_folder(&ignored);

    if (!text_ends(folder, PACKAGE_PROGRAMS))
        return NULL;

    char *path =
        strf("%.*s" PACKAGE_SETTINGS, (int)(strlen(folder) - strlen(PACKAGE_PROGRAMS)), folder);
    return access(path, R_OK) == 0 ? path : NULL;
}

static bool is_program(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

static char *own_program(const char *name, struct error *err)
{
    const char *folder = own_folder(err);
    if (!folder)
        return NULL;

    char *path = strf("%s/%s", folder, name);
    if (is_program(path))
        return path;
    fail(err, ERR_NOT_FOUND, "%s is missing from %s. " REINSTALL, name, folder);
    return NULL;
}

static char *system_program(const char *name, struct error *err)
{
    char *folders = strf("%s:" SYSTEM_PATH, text_or(getenv("PATH"), ""));

    while (folders) {
        /* A relative folder would mean the data folder to the servers. */
        char *path = strf("%s/%s", strsep(&folders, ":"), name);
        if (*path == '/' && is_program(path))
            return path;
    }
    fail(err, ERR_NOT_FOUND,
         "%s is not installed. Run \"sudo apt install %s\", or add its folder to PATH.", name,
         name);
    return NULL;
}

char *install_program(const char *name, struct error *err)
{
    return text_starts(name, "tadpole") ? own_program(name, err) : system_program(name, err);
}

json_t *install_providers(struct error *err)
{
    const char *path = install_shared("defaults/providers.json", err);
    const char *text = path ? file_read_text(path, MIB, err) : NULL;
    json_t *rows = json_get(json_read(text), "providers");

    if (text && !rows)
        fail(err, ERR_INVALID, "%s is damaged. Restore it from the source.", path);
    return rows;
}

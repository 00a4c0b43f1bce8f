#include "warden/programs.h"

#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

static const struct runtime {
    const char *program;
    const char *mark; /* what tells its installation from any other folder that has a bin */
} runtimes[] = {
    {"python3", "lib/python3*/os.py"},
    {"node", "include/node"},
};

static char *parent(const char *path)
{
    return dirname(strf("%s", path));
}

const char *programs_host_path(void)
{
    const char *path = getenv("PATH");

    return text_blank(path) ? SYSTEM_PATH : strf("%s:" SYSTEM_PATH, path);
}

const char *program_find(const char *name, const char *path)
{
    struct stat info;
    char *rest = NULL;

    for (char *folder = strtok_r(strf("%s", path), ":", &rest); folder;
         folder = strtok_r(NULL, ":", &rest)) {
        const char *file = strf("%s/%s", folder, name);
        if (*file == '/' && stat(file, &info) == 0 && S_ISREG(info.st_mode) &&
            access(file, X_OK) == 0)
            return file;
    }
    return NULL;
}

/* A shim of pyenv or nodenv stands for the version that the file beside its folder names. */
static const char *behind_shim(const char *file, const char *name)
{
    struct error err;
    const char *root = parent(parent(file));
    char *version = file_read_text(strf("%s/version", root), KIB, &err);

    if (!version || !text_ends(parent(file), "/shims"))
        return file;
    version[strcspn(version, " \n")] = '\0';
    return strf("%s/versions/%s/bin/%s", root, version, name);
}

static bool matches_any(const char *pattern)
{
    glob_t found = {0};
    bool any = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;

    globfree(&found);
    return any;
}

static const char *installation(const struct runtime *runtime)
{
    const char *home = path_real(getenv("HOME"));
    char *rest = NULL;

    for (char *folder = strtok_r(strf("%s", programs_host_path()), ":", &rest); folder;
         folder = strtok_r(NULL, ":", &rest)) {
        const char *file = program_find(runtime->program, folder);
        const char *real = file ? path_real(behind_shim(file, runtime->program)) : NULL;
        const char *prefix = real ? parent(parent(real)) : NULL;

        if (prefix && !(home && path_beneath(home, prefix)) && !text_ends(prefix, "/.local") &&
            matches_any(strf("%s/%s", prefix, runtime->mark)))
            return prefix;
    }
    return NULL;
}

const char *programs_sandbox_path(json_t *folders)
{
    const char *path = SYSTEM_PATH;

    for (size_t i = 0; i < COUNT(runtimes); i++) {
        const char *system = path_real(program_find(runtimes[i].program, SYSTEM_PATH));
        const char *prefix = text_starts(system, "/usr/") ? NULL : installation(&runtimes[i]);

        if (!prefix)
            continue;
        PUSH(folders, strf("%s/bin", prefix));
        PUSH(folders, strf("%s/lib", prefix));
        path = strf("%s:%s/bin", path, prefix);
    }
    return path;
}

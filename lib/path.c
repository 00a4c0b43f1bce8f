#include "lib/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text.h"

char *path_real(const char *path)
{
    char real[PATH_MAX];

    return path && realpath(path, real) ? strf("%s", real) : NULL;
}

const char *path_beneath(const char *path, const char *folder)
{
    size_t len = text_is(folder, "/") ? 0 : strlen(folder);

    if (strncmp(path, folder, len) != 0 || (path[len] && path[len] != '/'))
        return NULL;
    return path + len + (path[len] == '/');
}

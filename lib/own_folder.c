#include "lib/own_folder.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "lib/text.h"

char *own_folder(struct error *err)
{
    char path[PATH_MAX];
    ssize_t len = readlink("/proc/self/exe", path, sizeof path);

    if (len > 0)
        return dirname(text_copy(path, (size_t)len));
    fail_errno(err, "Mount /proc, which tells this program where it is installed");
    return NULL;
}

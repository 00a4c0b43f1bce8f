#include "lib/deploy_script.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/layout.h"
#include "lib/path.h"
#include "lib/settings.h"
#include "lib/text.h"

/* `name` is under the data folder, and may be a link to somewhere else. */
static bool is_under(const char *path, const char *name)
{
    const char *folder = path_real(strf("%s/%s", text_or(setting_text(SET_DATA), "."), name));

    return folder && path_beneath(path, folder);
}

static bool is_in_data(const char *path)
{
    return is_under(path, ".") || is_under(path, LAYOUT_WORKSPACES);
}

bool deploy_script_check(struct error *err)
{
    const char *script = setting_text(SET_DEPLOY_SCRIPT);
    struct stat info;

    if (!script)
        return fail(err, ERR_INVALID, "This worker has no DEPLOY_SCRIPT. Set it on every worker.");

    const char *shown = text_clip(script, 300);
    const char *real = path_real(script);
    if (!real || stat(real, &info) != 0 || access(real, X_OK) != 0)
        return fail_errno(err, "Make DEPLOY_SCRIPT an executable file. Cannot run %s", shown);
    if (!S_ISREG(info.st_mode))
        return fail(err, ERR_INVALID, "DEPLOY_SCRIPT is %s, which is not a file. Name one.", shown);
    if (is_in_data(script) || is_in_data(real))
        return fail(err, ERR_FORBIDDEN,
                    "DEPLOY_SCRIPT is in the data folder, where agents write. Move %s out.", shown);
    return !(info.st_mode & S_IWOTH) ||
           fail(err, ERR_FORBIDDEN, "Any user may change DEPLOY_SCRIPT. Run: chmod o-w %s", shown);
}

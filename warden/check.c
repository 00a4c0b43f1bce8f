#include "warden/check.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/text.h"
#include "warden/programs.h"
#include "warden/tree.h"

#define PATIENCE_MS (20 * SECOND)
#define MOST_COMPLAINT 200

static bool kernel_has(const char *setting, const char *value)
{
    struct error err;
    const char *text = file_read_text(strf("/proc/sys/%s", setting), KIB, &err);

    return text && text_is(text_trim(text), value);
}

static const char *remedy(void)
{
    if (access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0)
        return "This container may not make namespaces. Start it with --security-opt "
               "seccomp=unconfined --security-opt apparmor=unconfined --security-opt "
               "systempaths=unconfined.";
    if (kernel_has("kernel/apparmor_restrict_unprivileged_userns", "1"))
        return "AppArmor keeps bubblewrap from making user namespaces. Allow it by running "
               "scripts/allow-sandbox.sh, from the source folder.";
    if (kernel_has("kernel/unprivileged_userns_clone", "0"))
        return "Allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1";
    if (kernel_has("user/max_user_namespaces", "0"))
        return "Allow user namespaces: sudo sysctl user.max_user_namespaces=10000";
    return "It needs bubblewrap 0.6 or later, and a kernel that lets this user make namespaces.";
}

bool sandbox_check(const char *confinement, bool network, struct error *err)
{
    char complaint[MOST_COMPLAINT];
    json_t *plan = OBJECT(KV("argv", json_read("[\"true\"]")), KV("confinement", confinement),
                          KV("network", network), KV("most_ms", PATIENCE_MS));

    if (!program_find("bwrap", programs_host_path()))
        return fail(err, ERR_UNAVAILABLE,
                    "bubblewrap is not installed. Install it: sudo apt-get install bubblewrap");

    int errs = memfd_create("errors", MFD_CLOEXEC);
    if (errs < 0)
        return fail_errno(err, "Cannot try the sandbox");
    struct fate fate = tree_run(plan, true, -1, errs);
    ssize_t len = pread(errs, complaint, sizeof complaint, 0);
    (void)close(errs);

    return fate.status == 0 ||
           fail(err, ERR_UNAVAILABLE, "bubblewrap fails (%s). %s",
                text_or(text_trim(text_repair(complaint, (size_t)max64(len, 0))),
                        text_or(fate.why.detail, "it gives no reason")),
                remedy());
}

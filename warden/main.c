/* tadpole-warden [--check]: see lib/warden.h. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/text.h"
#include "lib/warden.h"
#include "warden/check.h"
#include "warden/tree.h"

#define MOST_PLAN_BYTES (64 * MIB)

static json_t *read_plan(struct error *err)
{
    size_t len = 0;
    const char *text = file_read_fd(WARDEN_PLAN_FD, "the plan", MOST_PLAN_BYTES, &len, err);

    (void)close(WARDEN_PLAN_FD);
    return text && fcntl(WARDEN_LINE_FD, F_SETFD, FD_CLOEXEC) == 0 ? json_parse(text, len, err)
                                                                   : NULL;
}

static bool needs_walls(const json_t *plan)
{
    const char *confinement = json_str(plan, "confinement");
    struct error ignored;

    if (text_is(confinement, WARDEN_SANDBOX) || !json_bool(plan, "network"))
        return true;
    return text_is(confinement, WARDEN_HIDE) && sandbox_check(WARDEN_HIDE, true, &ignored);
}

static int run(void)
{
    struct error err = {0};
    const json_t *plan = read_plan(&err);

    if (!plan) {
        (void)fprintf(stderr, WARDEN_PROGRAM " is started by a worker. %s\n", err.detail);
        return WARDEN_NEVER_RAN;
    }

    bool walled = needs_walls(plan);
    struct fate fate = tree_run(plan, walled, WARDEN_LINE_FD, STDERR_FILENO);
    const char *why = fate.why.detail;
    if (!fate.ran && walled &&
        !sandbox_check(json_str(plan, "confinement"), json_bool(plan, "network"), &err))
        why = strf("It was not run, as this machine has no working sandbox: %s", err.detail);
    else if (!fate.ran)
        why = text_or(why, "It could not be started.");
    (void)send(WARDEN_LINE_FD, why, strlen(why), MSG_NOSIGNAL);
    return fate.ran ? fate.status : WARDEN_NEVER_RAN;
}

static int check(void)
{
    struct error err;

    if (sandbox_check(WARDEN_SANDBOX, false, &err))
        return EXIT_SUCCESS;
    (void)puts(err.detail);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    SCOPE;

    if (argc > 1 && !text_is(argv[1], "--check")) {
        (void)puts(WARDEN_PROGRAM " " TADPOLE_VERSION ", started by \"tadpole up\"");
        return EXIT_SUCCESS;
    }
    int status = argc > 1 ? check() : run();
    (void)fflush(stdout);
    _exit(status);
}

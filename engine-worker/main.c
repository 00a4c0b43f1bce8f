/* tadpole-worker [--id NAME] [--replaces NAME] [--as guest]: see worker.h. */
#include <signal.h>
#include <stdlib.h>
#include <sysexits.h>

#include "engine-worker/driver.h"
#include "engine-worker/egress/egress.h"
#include "engine-worker/errands/errand.h"
#include "engine-worker/errands/probe.h"
#include "engine-worker/guest.h"
#include "engine-worker/mcp/link.h"
#include "engine-worker/tools/aside.h"
#include "engine-worker/tools/pool.h"
#include "engine-worker/voice/piper.h"
#include "engine-worker/worker.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/redis_address.h"
#include "lib/secret.h"
#include "lib/server.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "lib/warden.h"

static const char *flag(int argc, char **argv, const char *name)
{
    for (int i = 1; i + 1 < argc; i++)
        if (text_is(argv[i], name))
            return argv[i + 1];
    return NULL;
}

static void on_stop(UNUSED void *context)
{
    worker_drain();
}

int main(int argc, char **argv)
{
    struct error err;

    server_start("worker", argc, argv);
    server_keep_free(4 * MIB);
    SCOPE;
    const char *id = text_or(flag(argc, argv, "--id"), secret_random_hex(8));
    const char *public_key = secret_load_key(false, &err);

    /* Once read, the password is kept from the programs that a worker starts. */
    (void)redis_address();
    (void)unsetenv(settings[SET_REDIS_URL].name);
    if (setenv(WARDEN_REDIS_SOCKET, redis_address()->socket, true) != 0)
        fatal("out of memory");
    if (public_key && text_is(flag(argc, argv, "--as"), "guest") && !guest_arrive(id, &err)) {
        log_error("%s", err.detail);
        return EX_CONFIG;
    }
    if (!public_key || !egress_init(&err) || !pool_init(worker_may_act, job_tool_done, &err))
        server_give_up(&err);

    worker_start(id, flag(argc, argv, "--replaces"), public_key);
    loop_on_signal(SIGTERM, on_stop, NULL);
    loop_on_signal(SIGINT, on_stop, NULL);
    loop_run();

    pool_free();
    errands_drop_all();
    pipers_free();
    probes_free();
    asides_free();
    mcp_links_free();
    egress_free();
    int status = worker_free();
    loop_free();
    return status;
}

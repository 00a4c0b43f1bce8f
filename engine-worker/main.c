/* tadpole-worker [--id NAME] [--replaces NAME]: see worker.h. */
#include <signal.h>
#include <stdlib.h>

#include "engine-worker/driver.h"
#include "engine-worker/egress/egress.h"
#include "engine-worker/errands/errand.h"
#include "engine-worker/errands/probe.h"
#include "engine-worker/mcp/link.h"
#include "engine-worker/tools/aside.h"
#include "engine-worker/tools/pool.h"
#include "engine-worker/worker.h"
#include "lib/loop.h"
#include "lib/secret.h"
#include "lib/server.h"
#include "lib/text.h"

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
    SCOPE;
    if (!secret_load_key(false, &err) || !egress_init(&err) ||
        !pool_init(worker_may_act, job_tool_done, &err))
        server_give_up(&err);

    worker_start(text_or(flag(argc, argv, "--id"), secret_random_hex(8)),
                 flag(argc, argv, "--replaces"));
    loop_on_signal(SIGTERM, on_stop, NULL);
    loop_on_signal(SIGINT, on_stop, NULL);
    loop_run();

    pool_free();
    errands_drop_all();
    probes_free();
    asides_free();
    mcp_links_free();
    egress_free();
    worker_free();
    loop_free();
    return EXIT_SUCCESS;
}

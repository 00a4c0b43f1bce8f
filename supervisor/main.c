/* tadpole-supervisor - what "tadpole up" turns into once the engine runs. See supervisor.h. */
#include <stdlib.h>

#include "lib/arena.h"
#include "lib/log.h"
#include "lib/server.h"
#include "supervisor/supervisor.h"

int main(int argc, char **argv)
{
    SCOPE;
    struct error err;

    server_start("supervisor", argc, argv);
    log_name("up");
    if (!supervisor_take_over(&err))
        server_give_up(&err);
    supervisor_run();
    supervisor_stop();
    return EXIT_SUCCESS;
}

/* serve.c - tadpole serve: becomes one service, for systemd or a container to look after. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/nginx.h"
#include "cli/prepared.h"
#include "cli/probe.h"
#include "cli/term.h"
#include "cli/tls.h"
#include "lib/log.h"
#include "lib/text.h"
#include "supervisor/child.h"
#include "supervisor/folder.h"
#include "supervisor/net.h"

#define SERVICE_NAMES "keeper|fcgi|relay|worker|nginx|redis"

static bool get_ready(const struct service *service, struct error *err)
{
    if (setenv(SETTINGS_GIVEN, services_settings_given(), true) != 0)
        return fail_errno(err, "Cannot set the server's environment");
    if (!folder_enter(err))
        return false;
    if (service == &services[SERVICE_WORKER])
        return prepared_await(false, err);

    /* Under "tadpole up" this would take a socket from the one that is there. */
    if (access(LAYOUT_PIDS, F_OK) == 0 && !folder_lock(false, err))
        return false;
    folder_unlock();
    if (!prepared_claim(service->name, err))
        return false;
    if (service == &services[SERVICE_KEEPER])
        return prepared_make(err);
    if (service == &services[SERVICE_FCGI])
        return prepared_await(true, err);
    if (service == &services[SERVICE_NGINX])
        return tls_check(err) && net_check_port(err) && nginx_configure(err);
    return true;
}

static int serve(const struct args *args)
{
    struct child child = {service_named(args->words[0])};
    struct error err;

    if (!child.service || !child.service->program)
        return command_misused(args->command, "Name one of " SERVICE_NAMES ".");
    if (json_bool(args->flags, "check"))
        return probe_service(child.service, &err) ? EXIT_SUCCESS
                                                  : command_failed(&err, EXIT_FAILURE);

    log_name(child.service->name);
    services_raise_descriptor_limit();

    const char *path = service_path(child.service, &err);
    if (!path || !get_ready(child.service, &err))
        return command_failed(&err, EXIT_FAILURE);
    (void)snprintf(child.name, sizeof child.name, "%s", probe_worker_name());
    (void)execve(path, (char *const *)child_command_line(&child, path),
                 service_environment(child.service));
    fail_errno(&err, "Cannot run %s", path);
    return command_failed(&err, EXIT_FAILURE);
}

const struct command command_serve = {
    .name = "serve",
    .words = SERVICE_NAMES,
    .summary = "Run one service on its own, as under systemd or in a container.",
    .flags = FLAGS({"data", "DIR", "As for \"tadpole up\"."},
                   {"check", NULL, "Start nothing, and exit 0 only if the service is healthy."}),
    .notes = "The keeper prepares the data folder and migrates it. The others wait for that, so\n"
             "they may start in any order. Run any number of workers, and one of each other.",
    .least_words = 1,
    .most_words = 1,
    .run = serve,
};

static int print_site(UNUSED const struct args *args)
{
    struct error err;
    const char *site = tls_check(&err) ? nginx_site(&err) : NULL;

    if (!site)
        return command_failed(&err, EXIT_FAILURE);
    say("# Made from the settings by \"tadpole site\". Change those, and not this.\n%s", site);
    return EXIT_SUCCESS;
}

const struct command command_site = {
    .name = "site",
    .summary = "Print the site for this machine's own nginx.",
    .notes =
        "It follows BIND_ADDRESS, PORT, PUBLIC_URL, TRUSTED_PROXIES, TADPOLE_SOCKET_DIR and the\n"
        "TLS settings.",
    .run = print_site,
};

#include "supervisor/services.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/address.h"
#include "lib/clock.h"
#include "lib/layout.h"
#include "lib/server.h"
#include "lib/text.h"
#include "supervisor/install.h"
#include "supervisor/net.h"

#define MOST_DESCRIPTORS 65536
#define GRACE_MS (5 * SECOND)
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Redis and nginx log to files because both warn at every start about things that do not matter
 * here, such as memory overcommit for snapshots that are never taken. */
const struct service services[SERVICE_COUNT] = {
    [SERVICE_REDIS] =
        {
            .name = "redis",
            .program = "redis-server",
            .arguments =
                LIST("--port", "0", "--unixsocket", (LAYOUT_REDIS_SOCKET), "--unixsocketperm",
                     "600", "--save", "", "--appendonly", "no", "--loglevel", "warning",
                     "--databases", "1", "--maxclients", "1024", "--hz", "2",
                     "--client-output-buffer-limit", "pubsub", "256mb", "0", "0"),

            .log = LAYOUT_RUN "/redis.log",
            .ready_file = LAYOUT_REDIS_SOCKET,
            .starts = START_FOUNDATIONS,
            .stops = STOP_REDIS,
            .stateless = true,
        },
    [SERVICE_OLLAMA] =
        {
            .name = "ollama",
            .arguments = LIST("serve"),
            .extra = LIST("OLLAMA_NO_CLOUD=1"),
            .log = LAYOUT_RUN "/ollama.log",
            .starts = START_FOUNDATIONS,
            .stops = STOP_OLLAMA,
        },
    [SERVICE_KEEPER] =
        {
            .name = "keeper",
            .program = "tadpole-keeper",
            .secret = &settings[SET_AUDIT_PRIVATE_KEY],
            .starts = START_SERVERS,
            .stops = STOP_KEEPER,
        },
    [SERVICE_FCGI] =
        {
            .name = "fcgi",
            .program = "tadpole-fcgi",
            .secret = &settings[SET_NEURAL_TOKEN],
            .ready_file = LAYOUT_FCGI_SOCKET,
            .starts = START_SERVERS,
            .stops = STOP_HANDLERS,
        },
    [SERVICE_RELAY] =
        {
            .name = "relay",
            .program = "tadpole-relay",
            .ready_file = LAYOUT_RELAY_SOCKET,
            .starts = START_SERVERS,
            .stops = STOP_KEEPER,
        },
    [SERVICE_WORKER] =
        {
            .name = "worker",
            .program = "tadpole-worker",
            .extra = LIST("GNUTLS_NO_IMPLICIT_INIT=1"), /* libcurl starts it, if it uses it */
            .starts = START_SERVERS,
            .stops = STOP_WORKERS,
        },
    [SERVICE_NGINX] =
        {
            .name = "nginx",
            .program = "nginx",
            .arguments = LIST("-p", "./", "-c", (NGINX_CONFIG)),
            /* Or the large tables that it frees after reading each map would stay on its heap. */
            .extra = LIST("MALLOC_MMAP_THRESHOLD_=131072"),
            .log = LAYOUT_RUN "/nginx.log",
            .ready_file = NGINX_PID,
            /* On a full disk, the keeper would take the room for that file. */
            .starts = START_FOUNDATIONS,
            .stops = STOP_NGINX,
        },
};

const char *services_ollama_url(void)
{
    return address_of_ollama(setting_text(SET_OLLAMA_HOST));
}

const struct service *service_named(const char *name)
{
    for (size_t i = 0; i < SERVICE_COUNT; i++)
        if (text_is(services[i].name, name))
            return &services[i];
    return NULL;
}

bool services_check(struct error *err)
{
    for (size_t i = 0; i < SERVICE_COUNT; i++)
        if (!service_path(&services[i], err))
            return false;
    return true;
}

void services_raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= MOST_DESCRIPTORS)
        return;
    limit.rlim_cur = limit.rlim_max < MOST_DESCRIPTORS ? limit.rlim_max : MOST_DESCRIPTORS;
    (void)setrlimit(RLIMIT_NOFILE, &limit); /* the engine only serves fewer clients */
}

const char *services_settings_given(void)
{
    json_t *names = json_array();

    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (setting_is_set(id))
            PUSH(names, settings[id].name);
    return json_join(names, ",");
}

int service_copies(const struct service *service)
{
    if (service == &services[SERVICE_WORKER])
        return (int)setting_int(SET_WORKERS);
    if (service == &services[SERVICE_REDIS])
        return !setting_is_set(SET_REDIS_URL);
    if (service == &services[SERVICE_OLLAMA])
        return access(LAYOUT_OLLAMA, X_OK) == 0 && net_is_vacant(services_ollama_url());
    return 1;
}

const char *service_path(const struct service *service, struct error *err)
{
    return service->program ? install_program(service->program, err) : LAYOUT_OLLAMA;
}

static bool withheld(const struct service *service, const char *entry)
{
    const char *name = text_copy(entry, strcspn(entry, "="));

    for (const char *const *extra = service->extra; extra && *extra; extra++)
        if (text_starts(*extra, strf("%s=", name)))
            return true;
    if (text_is(name, settings[SET_REDIS_URL].name))
        return !text_starts(service->program, "tadpole-");
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++)
        if (text_is(name, setting->name))
            return setting->sensitive && setting != service->secret;

    /* nginx would read a variable of its own name as a list of sockets to inherit. */
    return text_ends(name, "_API_KEY") || text_is(name, "NGINX");
}

static size_t length_of(const char *const *list)
{
    size_t count = 0;

    while (list && list[count])
        count++;
    return count;
}

char **service_environment(const struct service *service)
{
    size_t most = length_of((const char *const *)environ) + length_of(service->extra);
    char **entries = scope_alloc((most + 1) * sizeof *entries);
    size_t count = 0;

    for (char **entry = environ; *entry; entry++)
        if (!withheld(service, *entry))
            entries[count++] = *entry;
    for (const char *const *extra = service->extra; extra && *extra; extra++)
        entries[count++] = (char *)*extra;
    return entries;
}

bool service_is_up(const struct service *service)
{
    if (service == &services[SERVICE_OLLAMA])
        return net_answers(services_ollama_url());
    if (service == &services[SERVICE_FCGI] || service == &services[SERVICE_RELAY])
        return access(server_socket(service->ready_file), F_OK) == 0;
    return !service->ready_file || access(service->ready_file, F_OK) == 0;
}

int64_t service_grace_ms(const struct service *service)
{
    bool drains = service == &services[SERVICE_WORKER];
    return GRACE_MS + (drains ? setting_int(SET_DRAIN_SECS) * SECOND : 0);
}

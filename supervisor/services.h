/* services.h - the programs that make up an engine, and how each is started and stopped. */
#ifndef TP_SERVICES_H
#define TP_SERVICES_H

#include "lib/error.h"
#include "lib/layout.h"
#include "lib/settings.h"

#define NGINX_CONFIG LAYOUT_RUN "/nginx.conf"

/* Appears once nginx holds the port. */
#define NGINX_PID LAYOUT_RUN "/nginx.pid"

/* Each stage is up before the next starts. */
enum start_stage { START_FOUNDATIONS, START_SERVERS, START_STAGES };

/* Each stage has gone before the next is asked to. nginx follows fcgi so that the last replies get
 * out, and the keeper follows the workers because they drain through it. */
enum stop_stage {
    STOP_HANDLERS,
    STOP_NGINX,
    STOP_WORKERS,
    STOP_KEEPER,
    STOP_OLLAMA,
    STOP_REDIS,
    STOP_STAGES
};

enum service_id {
    SERVICE_REDIS,
    SERVICE_OLLAMA,
    SERVICE_KEEPER,
    SERVICE_FCGI,
    SERVICE_RELAY,
    SERVICE_WORKER,
    SERVICE_NGINX,
    SERVICE_COUNT
};

struct service {
    const char *name;
    const char *program;          /* for install_program; NULL for Ollama, which is optional */
    const char *const *arguments; /* NULL-terminated, like `extra` */
    const char *const *extra;     /* NAME=value, added to its environment */
    const struct setting *secret; /* the one sensitive setting it may see */
    const char *log;              /* takes its output; NULL for our standard error */
    const char *ready_file;       /* exists once it is up */
    enum start_stage starts;
    enum stop_stage stops;
    bool stateless; /* has nothing to finish, so it is killed rather than asked to stop */
};

extern const struct service services[SERVICE_COUNT];

/* NULL if there is none. */
const struct service *service_named(const char *name);

/* Whether every program that the engine needs is installed. */
MUST_USE bool services_check(struct error *err);

/* For this process and those that it starts. */
void services_raise_descriptor_limit(void);

/* The value for SETTINGS_GIVEN, in scope. */
const char *services_settings_given(void);

/* Where Ollama is looked for, in scope. */
const char *services_ollama_url(void);

/* How many processes of a service this engine runs. Call in the data folder. */
int service_copies(const struct service *service);

/* The program to run, in scope. On failure: NULL. */
const char *service_path(const struct service *service, struct error *err);

/* This process's environment less the secrets that are not the service's own, in scope. */
char **service_environment(const struct service *service);

bool service_is_up(const struct service *service);

/* How long it may take to stop. */
int64_t service_grace_ms(const struct service *service);

#endif

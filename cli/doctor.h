/* doctor.h - what the checks of "tadpole doctor" share. */
#ifndef TP_DOCTOR_H
#define TP_DOCTOR_H

#include "cli/client.h"
#include "lib/clock.h"
#include "lib/text.h"

#define DOCTOR_PATIENCE_MS (3 * SECOND)

enum grade { OK, WARN, FAIL };

struct finding {
    enum grade grade;
    const char *text; /* in scope; NULL if the check does not apply */
};

#define FOUND(grade, ...) ((struct finding){grade, strf(__VA_ARGS__)})
#define NOT_APPLICABLE ((struct finding){OK, NULL})

/* The engine that runs in the data folder. health is NULL if there is none. */
struct engine {
    struct client client;
    const json_t *health;
    bool is_served;    /* by "tadpole serve", and not "tadpole up" */
    bool tries_public; /* PUBLIC_URL may be called */
};

/* Those for a deployment, in doctor_deployment.c. */
struct finding check_services(const struct engine *engine);
struct finding check_secrets(const struct engine *engine);
struct finding check_exposure(const struct engine *engine);
struct finding check_tls(const struct engine *engine);
struct finding check_proxies(const struct engine *engine);
struct finding check_public_url(const struct engine *engine);
struct finding check_deploy_script(const struct engine *engine);

#endif

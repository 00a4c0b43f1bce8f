/* doctor_deployment.c - the checks that matter once an engine serves other people. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor.h"
#include "cli/probe.h"
#include "cli/tls.h"
#include "lib/address.h"
#include "lib/deploy_script.h"
#include "lib/layout.h"
#include "lib/mesh.h"
#include "lib/warden.h"
#include "supervisor/folder.h"

#define SECONDS_IN_DAY 86400
#define RENEWAL_DAYS 14
#define LEAST_TOKEN 16

/* Workers may be on other hosts, so the Engine check counts those. */
struct finding check_services(const struct engine *engine)
{
    static const enum service_id asked[] = {SERVICE_REDIS, SERVICE_KEEPER, SERVICE_FCGI,
                                            SERVICE_RELAY, SERVICE_NGINX};
    struct error err;

    if (!engine->is_served && !engine->health)
        return NOT_APPLICABLE;
    for (size_t i = 0; i < COUNT(asked); i++)
        if (!probe_service(&services[asked[i]], &err))
            return FOUND(FAIL, "%s", err.detail);
    return FOUND(OK, "Redis, the keeper, the FastCGI server, the relay and nginx all answer.");
}

struct finding check_secrets(const struct engine *engine)
{
    static const char *const names[] = {LAYOUT_TOKEN,       LAYOUT_ENGINE_KEY, LAYOUT_AUDIT_KEY,
                                        LAYOUT_WEBHOOK_KEY, MESH_KEY_FILE,     LAYOUT_DATABASE};
    const char *file = getenv(WARDEN_DOTENV);
    struct stat folder;
    struct stat info;

    if (setting_token() && strlen(setting_token()) < LEAST_TOKEN)
        return FOUND(WARN, "The access token is short enough to guess. Make a new one with "
                           "\"openssl rand -hex 32\".");
    if (file && stat(file, &info) == 0 && (info.st_mode & S_IRWXO))
        return FOUND(WARN, "Other users may be able to read the settings. Run: chmod o= %s", file);
    if (stat(setting_text(SET_DATA), &folder) != 0)
        return NOT_APPLICABLE;
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *path = folder_path(names[i]);

        if (stat(path, &info) != 0)
            continue;
        if (info.st_uid == 0 && folder.st_uid != 0 && engine->is_served)
            return FOUND(FAIL, "%s is root's, so the engine cannot use it. Run: chown -R %d %s",
                         path, (int)folder.st_uid, setting_text(SET_DATA));
        if ((folder.st_mode & S_IXOTH) && (info.st_mode & S_IRWXO))
            return FOUND(WARN, "Other users may be able to read %s. Run: chmod o= %s", path,
                         setting_text(SET_DATA));
    }
    return FOUND(OK, "The keys and the database are closed to other users.");
}

struct finding check_exposure(UNUSED const struct engine *engine)
{
    const char *host = setting_text(SET_BIND_ADDRESS);
    bool is_local = text_starts(host, "127.") || text_is(host, "localhost") || text_is(host, "::1");

    if (is_local || setting_is_set(SET_TLS_CERT))
        return NOT_APPLICABLE;
    if (setting_is_set(SET_TRUSTED_PROXIES))
        return FOUND(OK, "Plain HTTP is served on %s. Let only the proxy reach it.", host);
    return FOUND(
        WARN,
        "Tokens and passwords cross the network in clear, on %s. Set TLS_CERT and TLS_KEY, "
        "or put a proxy in front and list it in TRUSTED_PROXIES.",
        host);
}

struct finding check_tls(const struct engine *engine)
{
    const char *host = address_host(text_or(setting_text(SET_PUBLIC_URL), ""));
    struct certificate found;
    struct error err;

    if (!setting_is_set(SET_TLS_CERT))
        return NOT_APPLICABLE;

    /* The machine's nginx reads them as root. */
    if (!tls_check(&err) && !(engine->is_served && err.kind == ERR_FORBIDDEN))
        return FOUND(FAIL, "%s", err.detail);
    if (!tls_examine(host, &found, &err))
        return FOUND(WARN, "This user may not read TLS_CERT. To check it, run this as root.");

    int days = (int)(found.seconds_left / SECONDS_IN_DAY);
    if (found.seconds_left <= 0)
        return FOUND(FAIL, "The certificate has expired. Renew it, and restart the engine.");
    if (!found.names_host)
        return FOUND(FAIL, "The certificate is not for %s. Get one that is, or mend PUBLIC_URL.",
                     host);
    if (days < RENEWAL_DAYS)
        return FOUND(WARN, "The certificate expires within %d days. Renew it.", RENEWAL_DAYS);
    return FOUND(OK, "The certificate is good for %d more days.", days);
}

struct finding check_proxies(UNUSED const struct engine *engine)
{
    const char *list = setting_text(SET_TRUSTED_PROXIES);

    if (!list && text_starts(setting_text(SET_PUBLIC_URL), "https:") &&
        !setting_is_set(SET_TLS_CERT))
        return FOUND(WARN, "PUBLIC_URL implies a proxy, and none is trusted, so all clients count "
                           "as one. List it in TRUSTED_PROXIES.");
    if (!list)
        return NOT_APPLICABLE;
    if (strstr(list, "/0"))
        return FOUND(WARN, "Every address is trusted, so a client can claim to be any other. List "
                           "only the proxies in TRUSTED_PROXIES.");
    return FOUND(OK, "Forwarded headers are believed from %s.", list);
}

struct finding check_public_url(const struct engine *engine)
{
    const struct client client = {setting_text(SET_PUBLIC_URL), .timeout_ms = DOCTOR_PATIENCE_MS};
    struct error err;

    if (!engine->tries_public)
        return NOT_APPLICABLE;
    if (!client.url || !address_host(client.url))
        return FOUND(FAIL, "Set PUBLIC_URL to the dashboard's address, as people reach it.");
    if (!client_get(&client, HEALTH_PATH, &err))
        return FOUND(FAIL, "%s", err.detail);
    return FOUND(OK, "An engine answers at %s.", client.url);
}

struct finding check_deploy_script(UNUSED const struct engine *engine)
{
    struct error err;

    if (!setting_is_set(SET_DEPLOY_SCRIPT))
        return NOT_APPLICABLE;
    if (!deploy_script_check(&err))
        return FOUND(FAIL, "%s", err.detail);
    return FOUND(OK, "%s can be run.", setting_text(SET_DEPLOY_SCRIPT));
}

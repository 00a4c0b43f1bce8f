/* doctor.c - tadpole doctor: checks what the engine needs, and says how to mend what is wrong.
 *
 * It changes nothing, and calls only the engine and Ollama: a provider's key is never tried. */
#include "cli/doctor.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/config.h"
#include "cli/nginx.h"
#include "cli/prepared.h"
#include "cli/sandbox.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/clock.h"
#include "lib/layout.h"
#include "lib/text.h"
#include "sql/store/prepare.h"
#include "supervisor/folder.h"
#include "supervisor/install.h"
#include "supervisor/net.h"
#include "supervisor/services.h"

#define LEAST_MIB 16
#define AMPLE_MIB 1024

/* An embedder is no model for an agent. An Ollama that does not say what one can do is believed. */
static bool ollama_has_model(void)
{
    const struct client ollama = {.url = services_ollama_url(), .timeout_ms = DOCTOR_PATIENCE_MS};
    struct error ignored;
    const json_t *listed = json_get(client_get(&ollama, "/api/tags", &ignored), "models");

    EACH (model, listed) {
        const json_t *question = OBJECT(KV("model", json_get(model, "name")));
        const json_t *able =
            json_get(client_post(&ollama, "/api/show", question, NULL, &ignored), "capabilities");

        if (!able || json_holds(able, "completion"))
            return true;
    }
    return false;
}

/* Where a model would come from, or NULL. Moves into the data folder, if there is one. */
static const char *model_source(void)
{
    struct error ignored;

    EACH (provider, install_providers(&ignored)) {
        const char *key = json_str(provider, "key");
        if (key && !text_blank(getenv(key)))
            return strf("%s is set", key);
    }
    if (chdir(setting_text(SET_DATA)) == 0 && store_has_own_provider())
        return "A provider was set up through the API";
    if (access(folder_path(LAYOUT_OLLAMA), X_OK) == 0)
        return "The data folder has its own Ollama";
    return ollama_has_model() ? strf("Ollama at %s has a model", services_ollama_url()) : NULL;
}

static struct finding check_programs(UNUSED const struct engine *engine)
{
    struct error err;

    if (services_check(&err) && install_providers(&err) && install_shared("nginx", &err) &&
        nginx_pages(&err))
        return FOUND(OK, "nginx, Redis, the four servers and their files are installed.");
    return FOUND(FAIL, "%s", err.detail);
}

static struct finding check_openat2(UNUSED const struct engine *engine)
{
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, "/", &how, sizeof how);

    if (fd < 0)
        return FOUND(FAIL,
                     "It keeps agents inside their workspaces, and is refused here (%s). Use Linux "
                     "5.6 or later, and allow it in the container's seccomp profile.",
                     strerror(errno));
    (void)close(fd);
    return FOUND(OK, "The kernel can keep agents inside their workspaces.");
}

static struct finding check_sandbox(UNUSED const struct engine *engine)
{
    struct error err;

    if (!sandbox_works(&err))
        return FOUND(WARN, "Agents cannot run code: %s", err.detail);
    return FOUND(OK, "Agents' code can be run in bubblewrap.");
}

/* Only the system's own folders are in the sandbox. */
static bool sandbox_has(const char *program)
{
    return access(strf("/usr/bin/%s", program), X_OK) == 0 ||
           access(strf("/usr/local/bin/%s", program), X_OK) == 0;
}

static struct finding check_documents(UNUSED const struct engine *engine)
{
    struct error err;

    if (!install_program("tadpole-reader", &err))
        return FOUND(WARN, "None can be read. %s", err.detail);
    if (!sandbox_has("pdftotext"))
        return FOUND(WARN, "PDFs cannot be read. Run \"sudo apt-get install poppler-utils\".");
    if (!sandbox_has("tesseract"))
        return FOUND(WARN, "Scanned pages will be reported as unread. To read them, run \"sudo "
                           "apt-get install tesseract-ocr\".");
    return FOUND(OK, "The reader, poppler and Tesseract are installed.");
}

/* The data folder, or the nearest folder above it that exists. */
static const char *nearest_folder(void)
{
    char *path = strf("%s", setting_text(SET_DATA));

    while (access(path, F_OK) != 0 && strlen(path) > 1)
        path = dirname(path);
    return path;
}

static struct finding check_folder(UNUSED const struct engine *engine)
{
    const char *folder = setting_text(SET_DATA);

    if (access(strf("%s/.", nearest_folder()), W_OK | X_OK) != 0)
        return FOUND(FAIL,
                     "Cannot write to %s: %s. Make it writable, or choose another with --data.",
                     folder, strerror(errno));
    return FOUND(OK, "%s %s.", folder,
                 access(folder, F_OK) == 0 ? "is writable" : "will be made at the first start");
}

static struct finding check_space(UNUSED const struct engine *engine)
{
    struct statvfs disk;

    if (statvfs(nearest_folder(), &disk) != 0)
        return FOUND(WARN, "Cannot tell how much is free: %s. Check the disk.", strerror(errno));

    unsigned long long mib = (unsigned long long)disk.f_bavail * disk.f_frsize / MIB;
    if (mib >= AMPLE_MIB)
        return FOUND(OK, "%llu GiB are free.", mib / KIB);
    return FOUND(mib < LEAST_MIB ? FAIL : WARN,
                 "Only %llu MiB are free. Free some, or choose another disk with --data.", mib);
}

static struct finding check_port(const struct engine *engine)
{
    struct error err;

    if (engine->health)
        return FOUND(OK, "The engine holds its port.");
    if (engine->is_served)
        return NOT_APPLICABLE;
    if (net_check_port(&err))
        return FOUND(OK, "%d is free.", (int)setting_int(SET_PORT));
    return FOUND(FAIL, "%s", err.detail);
}

static struct finding check_engine(const struct engine *engine)
{
    struct error err;

    if (!engine->health && engine->is_served)
        return FOUND(FAIL, "It does not answer at %s. Start its services.", net_engine_url());
    if (!engine->health)
        return FOUND(WARN, "It is not running in this data folder. Start it with \"tadpole up\".");
    if (!json_bool(engine->health, "ready"))
        return FOUND(FAIL, "It answers at %s but is not ready. See its log.", engine->client.url);
    if (!client_get(&engine->client, "/v1/agents?per_page=1", &err))
        return FOUND(FAIL, "%s", err.detail);
    if (json_int(engine->health, "workers") == 0)
        return FOUND(WARN, "It has no workers, so missions wait. Start it with --workers 1.");
    return FOUND(OK, "It is running at %s, and takes the token.", engine->client.url);
}

/* A running engine knows best: its settings may not be this shell's. */
static struct finding check_model(const struct engine *engine)
{
    const json_t *model = json_get(engine->health, "default_model");

    if (json_bool(engine->health, "degraded"))
        return FOUND(FAIL, "%s", show_member(engine->health, "degraded_reason"));
    if (model)
        return FOUND(OK, "The engine uses %s (%s).", show_member(model, "model"),
                     show_member(model, "provider"));

    const char *source = model_source();
    if (source)
        return FOUND(OK, "%s.", source);
    return FOUND(
        FAIL,
        "There is none. Put a provider key in .env (\"tadpole settings\" lists them), pull "
        "a model into Ollama at %s, or run \"LOCAL_MODEL=1 make run\".",
        services_ollama_url());
}

static const struct {
    const char *name;
    struct finding (*run)(const struct engine *engine);
} checks[] = {
    {"Programs", check_programs},
    {"openat2", check_openat2},
    {"Sandbox", check_sandbox},
    {"Documents", check_documents},
    {"Data folder", check_folder},
    {"Disk space", check_space},
    {"Port", check_port},
    {"Engine", check_engine},
    {"Model", check_model},
    {"Services", check_services},
    {"Secrets", check_secrets},
    {"Exposure", check_exposure},
    {"TLS", check_tls},
    {"Proxies", check_proxies},
    {"Public address", check_public_url},
    {"Deploy script", check_deploy_script},
};

/* Prints a finding. Returns false if it is a failure. */
static bool report(const char *name, struct finding finding)
{
    static const struct {
        const char *label;
        enum colour colour;
    } grades[] = {[OK] = {"[OK]", GREEN}, [WARN] = {"[WARN]", YELLOW}, [FAIL] = {"[FAIL]", RED}};

    if (!finding.text)
        return true;
    say("%s %s: %s", term_paint(stdout, grades[finding.grade].colour, grades[finding.grade].label),
        name, term_line(finding.text));
    return finding.grade != FAIL;
}

static int examine(const struct args *args)
{
    struct engine engine = {.tries_public = json_bool(args->flags, "public")};
    struct error err;

    /* Every other check reads the settings. */
    bool well = config_load(args, &err);
    if (!report("Settings", well ? FOUND(OK, "All are valid.") : FOUND(FAIL, "%s", err.detail)))
        return EXIT_FAILURE;
    engine.is_served = setting_is_set(SET_SOCKET_DIR) ||
                       (chdir(setting_text(SET_DATA)) == 0 && prepared_is_live());
    if (access(folder_path(LAYOUT_URL), F_OK) == 0 && client_find(args, &engine.client, &err)) {
        engine.client.timeout_ms = DOCTOR_PATIENCE_MS;
        engine.health = client_get(&engine.client, HEALTH_PATH, &err);
    }
    for (size_t i = 0; i < COUNT(checks); i++)
        well = report(checks[i].name, checks[i].run(&engine)) && well;
    return well ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int doctor(const struct args *args)
{
    bool wants_folder = json_bool(args->flags, "data-dir");
    struct error err;

    if (json_bool(args->flags, "model"))
        return config_load(args, &err) && model_source() ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!wants_folder && !json_bool(args->flags, "ollama-url"))
        return examine(args);
    if (!config_load(args, &err))
        return command_failed(&err, EX_CONFIG);
    say("%s", wants_folder ? setting_text(SET_DATA) : services_ollama_url());
    return EXIT_SUCCESS;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "Check the set-up, and say how to mend what is wrong.",
    .flags = FLAGS({"data", "DIR", "As for \"tadpole up\"."},
                   {"port", "N", "As for \"tadpole up\".", "PORT"},
                   {"workers", "N", "As for \"tadpole up\".", "TADPOLE_WORKERS"},
                   {"public", NULL, "Also call PUBLIC_URL, as a browser would."},
                   {"model", NULL, "Print nothing, and exit 0 only if a model is available."},
                   {"data-dir", NULL, "Only print the data folder's path."},
                   {"ollama-url", NULL, "Only print where Ollama is looked for."}),
    .own_config = true,
    .run = doctor,
};

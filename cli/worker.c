/* worker.c - tadpole worker: checks this host's folder, then becomes a worker of a running engine.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/command.h"
#include "lib/joining.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "supervisor/folder.h"
#include "supervisor/services.h"

#define ID_BYTES 4
#define MOST_NAME 48
#define SHOWN_PATH 300

static const char *shown(const char *name)
{
    return text_clip(folder_path(name), SHOWN_PATH);
}

static bool enter_folder(struct error *err)
{
    struct stat info;

    if (chdir(setting_text(SET_DATA)) != 0)
        return fail_errno(err, "Name this worker's folder with --data. Cannot enter %s",
                          text_clip(setting_text(SET_DATA), SHOWN_PATH));
    if (!setting_is_set(SET_REDIS_URL) && access(LAYOUT_REDIS_SOCKET, F_OK) != 0)
        return fail(err, ERR_INVALID,
                    "Say where the engine's Redis is: set REDIS_URL, like "
                    "redis://worker:PASSWORD@host:6379.");
    if (access(LAYOUT_ENGINE_KEY, R_OK) != 0)
        return fail_errno(
            err, "Copy " LAYOUT_ENGINE_KEY " from the engine's data folder. Cannot read %s",
            shown(LAYOUT_ENGINE_KEY));
    for (size_t i = 0; i < SHARED_FOLDER_COUNT; i++)
        if (stat(SHARED_FOLDERS[i], &info) != 0 || !S_ISDIR(info.st_mode))
            return fail(err, ERR_INVALID, "There is no folder %s. Mount the engine's \"%s\" there.",
                        shown(SHARED_FOLDERS[i]), SHARED_FOLDERS[i]);
    return true;
}

static const char *host_as_name(void)
{
    char host[256] = "";

    (void)gethostname(host, sizeof host - 1);
    return text_or(
        text_copy(host, (size_t)min64((int64_t)strspn(host, WORKER_ID_CHARACTERS), MOST_NAME)),
        "worker");
}

static int join(const struct args *args)
{
    const struct service *service = &services[SERVICE_WORKER];
    const char *name = text_or(json_str(args->flags, "name"), host_as_name());
    struct error err;

    if (strlen(name) > MOST_NAME || name[strspn(name, WORKER_ID_CHARACTERS)])
        return command_misused(
            args->command, "--name takes up to %d letters, digits, dots and dashes.", MOST_NAME);

    const char *path = service_path(service, &err);
    if (!path || !enter_folder(&err))
        return command_failed(&err, EX_CONFIG);

    const char *id = strf("%s-%s", name, secret_random_hex(ID_BYTES));
    const char *argv[] = {path, "--id", id, "--as", "guest", NULL};
    (void)execve(path, (char *const *)argv, service_environment(service));
    fail_errno(&err, "Cannot run %s", path);
    return command_failed(&err, EXIT_FAILURE);
}

const struct command command_worker = {
    .name = "worker",
    .summary = "Join a running engine as one more worker, from this host or another.",
    .flags =
        FLAGS({"data", "DIR", "A folder with engine.key and the shared folders. Otherwise ./data."},
              {"name", "NAME", "What to call it. Otherwise this host's name."},
              {"slots", "N", "Runs to carry at once.", "TADPOLE_WORKER_SLOTS"}),
    .notes =
        "REDIS_URL says where the engine's Redis is. Ctrl-C lets calls in flight finish and hands\n"
        "their runs back; a second stops at once. It exits with 78 if it is refused.",
    .run = join,
};

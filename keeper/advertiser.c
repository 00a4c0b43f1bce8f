#include "keeper/advertiser.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/mesh.h"
#include "lib/settings.h"
#include "lib/text.h"

#define PROGRAM "avahi-publish-service"
#define NOT_FOUND 127
#define RETRY_MS (5 * SECOND)
#define SETTLED_MS SECOND
#define MOST_FILES_CLOSED 1024

static pid_t child;
static char *advertised; /* the card, as text */
static int64_t started_at;
static const char *trouble;

/* The keeper has threads, so this allocates nothing. */
static _Noreturn void become(char *const *argv, pid_t parent)
{
    static char *const no_variables[] = {NULL};
    int null = open("/dev/null", O_RDWR);

    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || null < 0)
        _exit(EXIT_FAILURE);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        (void)dup2(null, fd);
    for (int fd = STDERR_FILENO + 1; fd < MOST_FILES_CLOSED; fd++)
        (void)close(fd);
    (void)execve("/usr/bin/" PROGRAM, argv, no_variables);
    (void)execve("/usr/local/bin/" PROGRAM, argv, no_variables);
    _exit(NOT_FOUND);
}

static void start(const json_t *card)
{
    const char *address = json_str(card, "address");
    char *const argv[] = {
        PROGRAM,
        "--",
        strf("%s (%.8s)", json_str(card, "name"), json_str(card, "id")),
        MESH_SERVICE,
        strf("%s", setting_text(SET_PORT)),
        strf("id=%s", json_str(card, "id")),
        strf("name=%s", json_str(card, "name")),
        strf("version=%s", TADPOLE_VERSION),
        address ? strf("url=%s", address) : NULL,
        NULL,
    };
    pid_t parent = getpid();

    started_at = clock_steady();
    child = fork();
    if (child == 0)
        become(argv, parent);
    if (child < 0) {
        child = 0;
        trouble = "No process could be started to advertise this node. Check ulimit -u.";
    }
}

static void look_at_child(void)
{
    int status = 0;

    if (waitpid(child, &status, WNOHANG) == 0) {
        if (clock_steady() - started_at >= SETTLED_MS)
            trouble = NULL;
        return;
    }
    child = 0;
    trouble = WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND
                  ? "This node is not advertised, since Avahi is missing. Install the packages "
                    "avahi-daemon and avahi-utils."
                  : "This node is not advertised, since Avahi does not answer. Start avahi-daemon.";
}

const char *advertiser_keep(const json_t *card)
{
    const char *wanted = card ? json_text(card) : NULL;

    if (!text_is(wanted, advertised)) {
        if (child && kill(child, SIGKILL) == 0)
            (void)waitpid(child, NULL, 0);
        free(advertised);
        advertised = xstrdup(wanted);
        child = 0;
        started_at = 0;
        trouble = NULL;
    }
    if (child)
        look_at_child();
    else if (card && (!started_at || clock_steady() - started_at >= RETRY_MS))
        start(card);
    return trouble;
}

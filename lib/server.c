#include "lib/server.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/arena.h"
#include "lib/log.h"
#include "lib/settings.h"
#include "lib/text.h"

void server_start(const char *name, int argc, char **argv)
{
    struct error err;
    SCOPE;

    log_name(name);
    if (argc > 1 && (text_is(argv[1], "--version") || text_is(argv[1], "--help"))) {
        (void)printf("tadpole-%s " TADPOLE_VERSION ", started by \"tadpole up\"\n", name);
        exit(EXIT_SUCCESS);
    }
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    if (!settings_check(&err))
        server_give_up(&err);
}

void server_keep_free(int bytes)
{
    (void)mallopt(M_MMAP_THRESHOLD, MIB);
    (void)mallopt(M_TRIM_THRESHOLD, bytes);
}

void server_give_up(const struct error *err)
{
    log_error("%s", err->detail);
    _exit(EXIT_FAILURE);
}

const char *server_socket(const char *path)
{
    const char *folder = setting_text(SET_SOCKET_DIR);

    return folder ? strf("%s/%s", folder, basename(path)) : path;
}

int server_listen(const char *usual_path, bool blocking)
{
    SCOPE;
    const char *path = server_socket(usual_path);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (blocking ? 0 : SOCK_NONBLOCK), 0);
    struct error err;

    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    (void)unlink(path);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        (setting_is_set(SET_SOCKET_DIR) && chmod(path, 0660) != 0) || listen(fd, SOMAXCONN) != 0) {
        fail_errno(&err, "Cannot listen on %s", path);
        server_give_up(&err);
    }
    return fd;
}

#include "cli/sandbox.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/text.h"
#include "lib/warden.h"
#include "supervisor/install.h"

bool sandbox_works(struct error *err)
{
    const char *warden = install_program(WARDEN_PROGRAM, err);
    int ends[2];
    int status = -1;
    size_t len = 0;

    if (!warden)
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(err, "Cannot try it");

    pid_t pid = fork();
    if (pid == 0) {
        if (dup2(ends[1], STDOUT_FILENO) >= 0)
            (void)execl(warden, warden, "--check", NULL);
        _exit(WARDEN_NEVER_RAN);
    }
    (void)close(ends[1]);
    const char *said = file_read_fd(ends[0], WARDEN_PROGRAM, sizeof err->detail, &len, err);
    (void)close(ends[0]);
    return (pid > 0 && waitpid(pid, &status, 0) == pid && status == 0) ||
           fail(err, ERR_UNAVAILABLE, "%s",
                text_blank(said) ? WARDEN_PROGRAM " did not run." : text_trim(said));
}

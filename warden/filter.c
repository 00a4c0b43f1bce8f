#include "warden/filter.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The same on every architecture, and newer than some libseccomp in use. */
#define FCHMODAT2 452

/* These seem not to exist, so that programs fall back on other ways. */
static const int absent[] = {
    /* They would hold memory or disk where no limit sees it. */
    SCMP_SYS(memfd_create),
    SCMP_SYS(memfd_secret),
    SCMP_SYS(shmget),
    SCMP_SYS(msgget),
    SCMP_SYS(semget),
    SCMP_SYS(ipc),
    /* Their arguments cannot be checked here. */
    SCMP_SYS(clone3),
    SCMP_SYS(openat2),
    SCMP_SYS(io_uring_setup),
    /* They reach past namespaces, or deep into the kernel. */
    SCMP_SYS(keyctl),
    SCMP_SYS(add_key),
    SCMP_SYS(request_key),
    SCMP_SYS(syslog),
    SCMP_SYS(bpf),
    SCMP_SYS(perf_event_open),
    SCMP_SYS(userfaultfd),
    SCMP_SYS(ptrace),
    SCMP_SYS(process_vm_writev),
};

/* A file that ran as the engine's user would be a way out for whoever came upon it. */
static const struct {
    int call;
    unsigned argument;
} with_modes[] = {
    {SCMP_SYS(chmod), 1},  {SCMP_SYS(fchmod), 1}, {SCMP_SYS(fchmodat), 2},
    {FCHMODAT2, 2},        {SCMP_SYS(creat), 1},  {SCMP_SYS(open), 2},
    {SCMP_SYS(openat), 3}, {SCMP_SYS(mknod), 1},  {SCMP_SYS(mknodat), 2},
};

static bool refuse_flag(scmp_filter_ctx filter, int call, unsigned argument, unsigned flag)
{
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), call, 1,
                            SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, flag, flag)) == 0;
}

/* Only the families that a network namespace confines: a virtual machine's sockets, for one, reach
 * its host from anywhere. */
static bool refuse_other_sockets(scmp_filter_ctx filter)
{
    bool ok = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), 1,
                               SCMP_A0(SCMP_CMP_GT, AF_NETLINK)) == 0;

    for (unsigned family = AF_INET + 1; ok && family < AF_NETLINK; family++)
        ok = family == AF_INET6 ||
             seccomp_rule_add(filter, SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), 1,
                              SCMP_A0(SCMP_CMP_EQ, family)) == 0;
    return ok;
}

bool filter_write(int fd, struct error *err)
{
    scmp_filter_ctx filter = must(seccomp_init(SCMP_ACT_ALLOW));
    bool ok = refuse_flag(filter, SCMP_SYS(unshare), 0, CLONE_NEWUSER) &&
              refuse_flag(filter, SCMP_SYS(clone), 0, CLONE_NEWUSER) &&
              refuse_other_sockets(filter) &&
              seccomp_rule_add(filter, SCMP_ACT_ERRNO(EOPNOTSUPP), SCMP_SYS(fallocate), 0) == 0;

    for (size_t i = 0; ok && i < COUNT(absent); i++)
        ok = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), absent[i], 0) == 0;
    for (size_t i = 0; ok && i < COUNT(with_modes); i++)
        ok = refuse_flag(filter, with_modes[i].call, with_modes[i].argument, S_ISUID) &&
             refuse_flag(filter, with_modes[i].call, with_modes[i].argument, S_ISGID);
    ok = ok && seccomp_export_bpf(filter, fd) == 0 && lseek(fd, 0, SEEK_SET) == 0;
    seccomp_release(filter);
    return ok || fail(err, ERR_INTERNAL, "Cannot build the sandbox's filter of system calls.");
}

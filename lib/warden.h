/* warden.h - how to talk to tadpole-warden, which runs one program and answers for its whole
 * process tree. It is a process of its own so that limits hold whatever becomes of its caller.
 *
 * It is started in the data folder, with the standard streams that the program is to have, and:
 *
 *   WARDEN_PLAN_FD  a file: {argv, env, confinement, network, cluster, read_only, folder, files,
 *                   visible, most_ms}, as the worker's sandbox/child.h describes them
 *   WARDEN_LINE_FD  a socket. When its other end closes, the tree is ended. If a limit ended the
 *                   program, or it never ran, the warden writes a sentence here
 *
 * It exits once no process is left, with the program's status. "tadpole-warden --check" only tries
 * the sandbox: it prints what is wrong and exits 1, or exits 0. */
#ifndef TP_WARDEN_H
#define TP_WARDEN_H

#define WARDEN_PROGRAM "tadpole-warden"
#define WARDEN_PLAN_FD 3
#define WARDEN_LINE_FD 4
#define WARDEN_FILES "/task"
#define WARDEN_WORKSPACE "/workspace"
#define WARDEN_NEVER_RAN 127

/* A variable: the path of the .env that the engine read, which is to stay hidden. */
#define WARDEN_DOTENV "TADPOLE_DOTENV"

/* Another: the socket of REDIS_URL, if it names one. */
#define WARDEN_REDIS_SOCKET "TADPOLE_REDIS_SOCKET"

#define WARDEN_SANDBOX "sandbox"
#define WARDEN_HIDE "hide"
#define WARDEN_HOST "host"

#endif

/* server.h - how each of the four servers starts. */
#ifndef TP_SERVER_H
#define TP_SERVER_H

#include "lib/error.h"

/* Names the program, answers --version and --help, checks the settings and ignores the signals
 * that would otherwise stand in for a write error. Exits if the program should not go on. */
void server_start(const char *name, int argc, char **argv);

/* Lets each heap keep this many free bytes at its end, so that a busy server does not hand pages
 * back and fault them in again. Left alone, glibc keeps too few at first, and later up to 64 MiB.
 */
void server_keep_free(int bytes);

/* Logs why the server cannot run, and exits. */
_Noreturn void server_give_up(const struct error *err);

/* Where a socket of the layout's that nginx uses really is: see TADPOLE_SOCKET_DIR. In scope. */
const char *server_socket(const char *path);

/* A listening Unix socket at server_socket(usual_path), replacing any that is there. Exits on
 * failure. */
int server_listen(const char *usual_path, bool blocking);

#endif

/* files.h - what the commands that move files share. Results are in scope. */
#ifndef TP_CLI_FILES_H
#define TP_CLI_FILES_H

#include "lib/error.h"

/* The API's path for a file in a cluster's workspace. */
const char *files_address(const char *cluster, const char *path);

/* The bytes of a file on this machine, or of standard input for "-". On failure: NULL. */
const char *files_read(const char *name, size_t *len, struct error *err);

#endif

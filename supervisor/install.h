/* install.h - where the rest of Tadpole OS is, whether installed or still in build/.
 *
 * Everything returned is in scope. On failure: NULL, and err says how to get what is missing. */
#ifndef TP_INSTALL_H
#define TP_INSTALL_H

#include "lib/json.h"

/* A file or folder under ../share/tadpole. */
char *install_shared(const char *name, struct error *err);

/* The absolute path of a program. Ours, named tadpole*, are beside this one; others are on PATH
 * or in the folders that an ordinary user's PATH leaves out. */
char *install_program(const char *name, struct error *err);

/* The Debian package's settings file, if this is its program and the user may read that. */
char *install_settings(void);

/* The rows of defaults/providers.json. */
json_t *install_providers(struct error *err);

#endif

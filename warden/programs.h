/* programs.h - where programs are installed. Results are in scope. */
#ifndef TP_PROGRAMS_H
#define TP_PROGRAMS_H

#include "lib/json.h"

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

/* The engine's PATH, then the system's. */
const char *programs_host_path(void);

/* The first program of that name in a PATH's absolute folders; NULL if there is none. */
const char *program_find(const char *name, const char *path);

/* The sandbox's PATH. Where Python or Node is installed only outside the system's folders, as by
 * pyenv, nvm or conda, this adds that installation's bin and lib to `folders`. */
const char *programs_sandbox_path(json_t *folders);

#endif

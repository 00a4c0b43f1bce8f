/* joining.h - what a worker and the keeper agree on before the worker gets any work.
 *
 * Every worker must have the keeper's version and the engine's key. A guest, which "tadpole worker"
 * started from a folder of its own, must also share the engine's files. It proves that by leaving a
 * file in each shared folder, which neither a copy nor a read-only mount can do. This catches
 * mistakes; it is Redis's password that keeps strangers out. */
#ifndef TP_JOINING_H
#define TP_JOINING_H

#include "lib/layout.h"

/* All that workers write to. The last holds archive_to_vault's notes. */
#define SHARED_FOLDERS ((const char *const[]){LAYOUT_WORKSPACES, LAYOUT_VERSIONS, "vault"})
#define SHARED_FOLDER_COUNT 3

/* Of a shared folder and a worker's id. */
#define JOINING_PROOF "%s/.joining-%s"

#define WORKER_ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define MOST_WORKER_ID 80

#endif

/* own_folder.h - where the running program is installed. The others stand beside it. */
#ifndef TP_OWN_FOLDER_H
#define TP_OWN_FOLDER_H

#include "lib/error.h"

/* In scope. On failure: NULL. */
char *own_folder(struct error *err);

#endif

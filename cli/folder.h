/* folder.h - takes a data folder for one engine. See lib/layout.h for what is in it. */
#ifndef TP_FOLDER_H
#define TP_FOLDER_H

#include "lib/error.h"

/* Creates the data folder, makes it the working directory, locks it until this process ends, and
 * empties its run/. If another engine has it, nothing is changed. */
MUST_USE bool folder_claim(struct error *err);

/* The access token from the settings, else from the folder, where the first start puts one.
 * In scope. On failure: NULL. */
const char *folder_token(struct error *err);

/* Replaces a file under run/ atomically. It is not synced, since no later start reads it. */
MUST_USE bool folder_publish(const char *path, const char *text, struct error *err);

/* Sets a little of the disk aside, if there is any. The next folder_claim frees it, so that the
 * engine can start on a disk that has filled up meanwhile. */
void folder_reserve_room(void);

#endif

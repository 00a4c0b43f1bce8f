/* folder.h - takes a data folder for one engine. See lib/layout.h for what is in it. */
#ifndef TP_FOLDER_H
#define TP_FOLDER_H

#include "lib/error.h"

/* A path inside the data folder, in scope. */
char *folder_path(const char *name);

/* Creates the data folder, makes it the working directory, locks it until this process ends, and
 * empties its run/. If another engine has it, nothing is changed. */
MUST_USE bool folder_claim(struct error *err);

/* Its steps, for servers that run on their own and so share the folder. Whoever has the lock
 * `alone` may migrate or replace the database. Finding it taken is ERR_CONFLICT, and a failed
 * change from one kind to the other leaves none. */
MUST_USE bool folder_enter(struct error *err);
MUST_USE bool folder_lock(bool alone, struct error *err);
void folder_unlock(void);
MUST_USE bool folder_make_database_room(struct error *err);

/* Says whether the lock is to outlast an exec. Returns its descriptor, or -1. */
int folder_pass_lock(bool passed);

/* The access token from the settings, else from the folder, where the first start puts one.
 * In scope. On failure: NULL. */
const char *folder_token(struct error *err);

/* Replaces a file under run/ atomically. It is not synced, since no later start reads it. */
MUST_USE bool folder_publish(const char *path, const char *text, struct error *err);

/* Sets a little of the disk aside, if there is any. The next folder_claim frees it, so that the
 * engine can start on a disk that has filled up meanwhile. */
void folder_reserve_room(void);

#endif

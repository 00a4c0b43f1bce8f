/* tidy.h - keeps code from locking the engine out of a workspace. */
#ifndef TP_TIDY_H
#define TP_TIDY_H

#include "lib/base.h"

/* Lets the owner read every file, and use every folder, that has changed since that time. */
void tidy_workspace(const char *cluster, int64_t since);

#endif

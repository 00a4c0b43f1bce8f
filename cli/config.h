/* config.h - gathers the settings into the environment: flags, then what is there, then .env. */
#ifndef TP_CONFIG_H
#define TP_CONFIG_H

#include "cli/command.h"

/* Afterwards the settings are checked and every path among them is absolute, so the caller may
 * change directory. setting_text(SET_DATA) is then the data folder, which may not exist yet. */
MUST_USE bool config_load(const struct args *args, struct error *err);

/* After that: the token for an engine other than the data folder's, or NULL. It is the
 * environment's. That of .env counts only if the data folder has no engine for it to belong to. */
const char *config_token_for_others(void);

#endif

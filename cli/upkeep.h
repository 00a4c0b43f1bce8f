/* upkeep.h - the commands that look after an engine's data. */
#ifndef TP_CLI_UPKEEP_H
#define TP_CLI_UPKEEP_H

#include "cli/command.h"

extern const struct command command_backup, command_restore, command_compact, command_erase,
    command_engines;

#endif

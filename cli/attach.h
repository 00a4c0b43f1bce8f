/* attach.h - send's --attach: files on this machine become a task's context_files.
 *
 * They go to attachments/ in the mission's workspace. None replaces a file that is there, which
 * another mission may be reading: ledger.csv then becomes ledger-2.csv, unless it is the same. */
#ifndef TP_CLI_ATTACH_H
#define TP_CLI_ATTACH_H

#include "cli/client.h"

/* `names` may be NULL. Returns an exit code, having said why if it is not 0. */
int attach_files(const struct client *client, const char *agent_id, const json_t *names,
                 json_t *task);

#endif

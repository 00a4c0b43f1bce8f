/* receipt.h - tadpole receipt, and the warnings that other commands print with a result. */
#ifndef TP_CLI_RECEIPT_H
#define TP_CLI_RECEIPT_H

#include "cli/client.h"

/* A mission's flags, if it has completed. On failure: NULL, and a warning has been printed. */
const json_t *receipt_flags(const struct client *client, const json_t *mission);

#endif

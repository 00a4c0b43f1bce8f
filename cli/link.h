/* link.h - one-time links that sign a browser in to the dashboard. */
#ifndef TP_LINK_H
#define TP_LINK_H

#include "cli/client.h"

#define LINK_TERMS "It works once, within 15 minutes"

extern const struct command command_link;

/* A new link, in scope. On failure: NULL. */
const char *link_make(const struct client *client, struct error *err);

#endif

/* link.h - one-time links that sign a browser in to the dashboard. */
#ifndef TP_LINK_H
#define TP_LINK_H

#include "cli/client.h"

#define LINK_TERMS "It works once, within 15 minutes"

/* Where people reach the dashboard, which is PUBLIC_URL if that is set. In scope. */
const char *link_address(const struct client *client);

/* A new link, in scope. On failure: NULL. */
const char *link_make(const struct client *client, struct error *err);

#endif

/* advertiser.h - has Avahi advertise this node, for as long as a child of the keeper lives.
 *
 * The child is avahi-publish-service. So no program here links Avahi or D-Bus, and a keeper that
 * dies takes its advertisement with it. */
#ifndef TP_ADVERTISER_H
#define TP_ADVERTISER_H

#include "lib/json.h"

/* Call often, with the node's {id, name, address}, or with NULL to stop. Never waits for Avahi.
 * Returns why the node is not advertised, or NULL. The text is static. */
const char *advertiser_keep(const json_t *card);

#endif

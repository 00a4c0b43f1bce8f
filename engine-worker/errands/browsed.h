/* browsed.h - reads what "avahi-browse --parsable --resolve" printed. Anyone on the network may
 * have written it. */
#ifndef TP_BROWSED_H
#define TP_BROWSED_H

#include "lib/json.h"

/* One card for each node: [{id, name, version, address, heard}]. `address` is the one that the node
 * names, or else where it answered, by IPv4 if it can. `heard` is the latter, if it is local. */
json_t *browsed_nodes(const char *output);

#endif

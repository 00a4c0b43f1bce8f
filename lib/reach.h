/* reach.h - the rule for addresses that a model or a web page chose. Nothing here touches the
 * network. A list is addresses and ranges with commas between, as FETCH_ALLOW has them, or NULL. */
#ifndef TP_REACH_H
#define TP_REACH_H

#include <sys/socket.h>

#include "lib/base.h"

bool reach_list_is_valid(const char *list);

/* NULL if the address may be reached: it is public, or listed. Otherwise what it is, such as
 * "a loopback address". With `private` it must be both local and listed. */
const char *reach_refusal(const struct sockaddr *address, const char *list, bool private);

#endif

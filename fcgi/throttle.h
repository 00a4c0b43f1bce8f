/* throttle.h - limits on clients that are not on this machine: ENGINE_RATE_LIMIT requests a minute,
 * and ten minutes' refusal after five failed sign-ins.
 *
 * A client is an IPv4 address or an IPv6 /64. Clients are kept in a table of fixed size, so a crowd
 * can make it forget one, the barred last, but cannot make it grow. Safe from any thread. */
#ifndef TP_THROTTLE_H
#define TP_THROTTLE_H

#include "fcgi/request.h"

/* Counts the request, unless it is only a precheck, and adds the X-RateLimit headers. */
MUST_USE bool throttle_check(struct request *req);

void throttle_note_failed_sign_in(const struct request *req);

#endif

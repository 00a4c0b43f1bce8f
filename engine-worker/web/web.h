/* web.h - the performers of fetch_url and web_search. Their warrants are in the keeper's
 * web_warrants.h. */
#ifndef TP_WEB_H
#define TP_WEB_H

#include "engine-worker/tools/act.h"

extern const struct performer fetch_performer, search_performer;

#endif

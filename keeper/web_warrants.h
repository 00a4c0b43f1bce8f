/* web_warrants.h - the warrants of fetch_url and web_search; see warrants.h. */
#ifndef TP_WEB_WARRANTS_H
#define TP_WEB_WARRANTS_H

#include "keeper/warrants.h"

/* {allowed}: the list in FETCH_ALLOW. */
warrant_fn fetch_warrant;

/* {engine, base, key?}: the service's name and address, and the reference to its secret. */
warrant_fn search_warrant;

#endif

/* missions.h - where a mission is found, for the handlers that make one. */
#ifndef TP_HANDLERS_MISSIONS_H
#define TP_HANDLERS_MISSIONS_H

#include "lib/json.h"

#define MISSIONS_PATH "/v1/missions"

json_t *mission_links(const char *id);

#endif

/* map.h - the rules for the API's questions to the Neural Map (lib/code_map.h). */
#ifndef TP_KEEPER_MAP_H
#define TP_KEEPER_MAP_H

#include "keeper/errands.h"

extern const struct errand_rules map_rules;

#endif

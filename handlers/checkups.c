#include "handlers/resources.h"

const struct route checkup_routes[] = {{NULL}};

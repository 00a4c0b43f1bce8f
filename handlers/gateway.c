#include "handlers/resources.h"

const struct route gateway_routes[] = {{NULL}};

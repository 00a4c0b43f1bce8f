#include "handlers/resources.h"

const struct route store_routes[] = {{NULL}};

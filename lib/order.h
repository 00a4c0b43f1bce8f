/* order.h - sorting. */
#ifndef TP_ORDER_H
#define TP_ORDER_H

#include "lib/json.h"

/* For qsort and bsearch, over int64_t or structs that begin with one. */
int order_int64(const void *one, const void *other);

/* A new array with the same strings, in the order of their bytes. In scope. */
json_t *order_texts(const json_t *texts);

#endif

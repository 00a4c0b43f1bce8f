/* pack.h - JSON values as MessagePack. */
#ifndef TP_PACK_H
#define TP_PACK_H

#include "lib/buf.h"
#include "lib/json.h"

/* Appends one value. Check out->full afterwards. */
void pack_json(struct buf *out, const json_t *value);

/* Decodes values laid end to end, and returns them as an array in scope. NULL if any is broken. */
json_t *unpack_json(const char *bytes, size_t len);

#endif

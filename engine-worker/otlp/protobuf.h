/* protobuf.h - OTLP's binary form, for the few fields that request.h uses.
 *
 * Field numbers are those of opentelemetry-proto, which are stable. A table does for this what
 * protobuf-c would need a code generator and a library for. */
#ifndef TP_OTLP_PROTOBUF_H
#define TP_OTLP_PROTOBUF_H

#include "lib/buf.h"
#include "lib/json.h"

/* Appends a request that is in the JSON form. */
void otlp_encode(struct buf *out, const json_t *request);

/* How many spans an ExportTraceServiceResponse says were rejected; 0 if it cannot be read. */
int64_t otlp_rejected(const char *bytes, size_t len);

#endif

/* request.h - spans as OTLP has them, named by OpenTelemetry's conventions for GenAI. */
#ifndef TP_OTLP_REQUEST_H
#define TP_OTLP_REQUEST_H

#include "lib/json.h"

/* An ExportTraceServiceRequest in OTLP's JSON form, from the store's ended_spans. */
json_t *otlp_request(const char *service, const json_t *spans);

#endif

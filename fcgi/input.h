/* input.h - checks a request's headers, query and body against the tables of its route. */
#ifndef TP_INPUT_H
#define TP_INPUT_H

#include "fcgi/request.h"

/* Sets req->headers, req->query and req->body. On failure req->err names the cause. */
MUST_USE bool input_read(struct request *req);

/* Reads any JSON into req->body, for a handler that words its own refusals. */
MUST_USE bool input_json(struct request *req);

#endif

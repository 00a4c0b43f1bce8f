/* reply.h - a reply is filled in first and sent later, once its transaction is on disk.
 *
 * The functions that give it a body return true, so that a handler can end with one. */
#ifndef TP_REPLY_H
#define TP_REPLY_H

#include "fcgi/request.h"

/* Sets a header, replacing any of that name. A NULL value sets nothing. */
void reply_header(struct request *req, const char *name, const char *value);

/* Sets Retry-After, and returns its seconds. */
int64_t reply_retry_after(struct request *req, int64_t ms);

bool reply_json(struct request *req, const json_t *body);

/* {status: "ok"} and the members of `more`, which may be NULL. */
bool reply_ok(struct request *req, const json_t *more);

/* A download. Takes ownership of fd. */
bool reply_file(struct request *req, int fd, int64_t size, const char *name);

/* Has nginx hand the connection to the relay, which copies these topics to it for as long as the
 * caller's pass holds. */
bool reply_socket(struct request *req, const char *topics, const char *protocol);
bool reply_talk(struct request *req, const char *topic, const char *protocol); /* both ways */
bool reply_events(struct request *req, const char *topic, int64_t after);

/* The same for a slow reply. The keeper writes all of it, status included, from a stored topic: see
 * keeper/replays.h. Of the headers set here, only those that nginx's @relay names are kept. */
bool reply_later(struct request *req, const char *topic);

/* One member of `_links`. */
json_t *reply_link(const char *method, const char *href);

/* Replaces the reply with req->err, as RFC 9457 problem details or in OpenAI's shape, whichever
 * the route speaks. Headers stay. */
void reply_problem(struct request *req);
extern const struct field problem_fields[], openai_error_fields[];

void reply_send(struct request *req);

#endif

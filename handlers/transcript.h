/* transcript.h - reads OpenAI's `messages` as a task and what goes with it.
 *
 * System and developer messages become the instructions, wherever they stand. Messages of one role
 * in a row are joined. What the user said after the assistant's last words is the task. */
#ifndef TP_TRANSCRIPT_H
#define TP_TRANSCRIPT_H

#include "fcgi/request.h"

extern const struct field transcript_message_fields[];

/* In scope. */
struct transcript {
    const char *task;
    json_t *enclosed; /* see the store's missions.h */
};

/* Takes messages that were checked against the table above. On failure req->err is set. */
MUST_USE bool transcript_read(struct request *req, const json_t *messages, struct transcript *out);

#endif

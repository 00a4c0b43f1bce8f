/* reply.h - a model's reply while it streams in, in no provider's format. */
#ifndef TP_REPLY_H
#define TP_REPLY_H

#include "lib/buf.h"
#include "lib/json.h"

struct reply_call {
    int64_t index; /* the provider's, or -1 */
    struct buf id, name, arguments, extra;
    struct reply_call *prev, *next;
};

/* On the heap, since it outlives scopes: call reply_init and reply_free. */
struct reply {
    struct buf text, reasoning, failure;
    struct reply_call *calls;
    size_t call_count, bytes;
    int64_t input_tokens, output_tokens;
    bool has_usage;
    bool complete;  /* the stream's end marker came; without it nothing in the reply is acted on */
    bool abandoned; /* the provider said that it had stopped, so no more can be billed */
    bool cut_off;   /* by the output limit */
    bool refused;   /* by the provider's content filter */
};

void reply_init(struct reply *reply);
void reply_free(struct reply *reply);

/* Adds a JSON string to one of the reply's buffers; anything else is ignored. */
void reply_add(struct reply *reply, struct buf *to, const json_t *string);

/* A new call at the end. NULL, and the reply fails, if it has too many. */
struct reply_call *reply_add_call(struct reply *reply, int64_t index);

/* Only the first reason is kept. */
void reply_fail(struct reply *reply, const char *reason);

/* The usage as reported; else the most that it can have been, marked as estimated. */
json_t *reply_usage(const struct reply *reply, int64_t input_bound, int64_t max_output);

/* The model_reply record, without usage. Every call in it has an id of its own. */
json_t *reply_record(const struct reply *reply);

/* An id that every provider accepts, in scope. */
const char *reply_new_call_id(void);

#endif

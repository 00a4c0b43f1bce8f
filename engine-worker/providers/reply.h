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

/* A piece of the reply in the provider's own format, kept because signed reasoning must go back
 * as it came. A record's `raw` is {WIRE: [part, ...]}, with "call" wherever a call stood. */
struct reply_part {
    int64_t index;
    struct buf head;            /* JSON: the part as it began. Empty for a call's place */
    const char *text_key;       /* the member of the head that `text` adds to; a literal */
    struct buf text, signature; /* what came later */
    struct reply_part *prev, *next;
};

/* As in a record's usage: see lib/records.h. */
struct tokens {
    int64_t input, output, cached, cache_write, reasoning;
};

enum reply_stop {
    STOP_DONE,
    STOP_OUTPUT_LIMIT,
    STOP_WINDOW_FULL,
    STOP_REFUSED, /* by the model or a content filter; asking again will not help */
    STOP_FAULT,   /* the model slipped or paused; it may do better if asked again */
};

/* On the heap, since it outlives scopes: call reply_init and reply_free. */
struct reply {
    struct buf text, reasoning;
    struct buf failure;     /* a sentence; or, if abandoned, the provider's error as JSON */
    struct buf stop_reason; /* the provider's word */
    struct reply_call *calls;
    struct reply_part *parts;
    size_t call_count, part_count;
    size_t bytes, kept_bytes; /* that the model wrote; and that are in parts */
    struct tokens tokens;
    enum reply_stop stop;
    bool has_usage;  /* the tokens are the final count */
    bool miscounted; /* a count was not a believable number */
    bool is_signed;  /* the parts are worth keeping */
    bool complete;   /* the stream's end marker came; without it nothing in the reply is acted on */
    bool abandoned;  /* the provider said that it had stopped, so no more can be billed */
};

void reply_init(struct reply *reply);
void reply_free(struct reply *reply);

/* Adds a JSON string to one of the reply's buffers; anything else is ignored. */
void reply_add(struct reply *reply, struct buf *to, const json_t *string);

/* The same for a part's buffers. What they hold is a copy, or is not billed by its length. */
void reply_keep(struct reply *reply, struct buf *to, const json_t *string);

/* A new call or part at the end. NULL, and the reply fails, if it has too many. A part with no
 * head is a call's place. */
struct reply_call *reply_add_call(struct reply *reply, int64_t index);
struct reply_part *reply_add_part(struct reply *reply, int64_t index, const json_t *head,
                                  const char *text_key);

/* Adds to a call's arguments, which a provider may give as text or as a value. */
void reply_add_arguments(struct reply *reply, struct reply_call *call, const json_t *arguments);

/* The latest with this index, or NULL. */
struct reply_call *reply_find_call(const struct reply *reply, int64_t index);
struct reply_part *reply_find_part(const struct reply *reply, int64_t index);

/* A count of tokens in a provider's usage; 0 if it is absent or not believable. */
int64_t reply_count(struct reply *reply, const json_t *usage, const char *key);

void reply_stop(struct reply *reply, enum reply_stop stop, const char *reason);

/* For a reply that cannot be read, and for an error that the provider sends in its stream. Only
 * the first is kept. */
void reply_fail(struct reply *reply, const char *reason);
void reply_abandon(struct reply *reply, const json_t *error);

/* The usage as reported; else the most that it can have been, marked as estimated. */
json_t *reply_usage(const struct reply *reply, int64_t input_bound, int64_t max_output);

/* Fails a whole reply whose calls together hold more than json_bounds.h allows. */
void reply_weigh(struct reply *reply);

/* The model_reply record, without usage. Each call has an id of its own. A failed reply has none.
 */
json_t *reply_record(const struct reply *reply, const char *wire);

/* An id that every provider accepts, in scope. */
const char *reply_new_call_id(void);

#endif

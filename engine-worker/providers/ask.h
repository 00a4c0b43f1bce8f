/* ask.h - what one model call is to say, in no provider's format.
 *
 * It already fits the model: nothing in it is too long, and nothing in it is another model's
 * private state. It borrows all that it points to, and lasts only as long as its scope. */
#ifndef TP_ASK_H
#define TP_ASK_H

#include "lib/json.h"

struct image {
    const char *media_type; /* image/png, image/jpeg, image/gif or image/webp */
    const char *data;       /* base64 */
};

struct ask_call {
    const char *id;   /* unique in its turn, but perhaps in another provider's style */
    const char *name; /* as the model wrote it, as are the arguments: perhaps not even JSON */
    const char *arguments;
    const char *extra;  /* JSON that this model gave with the call and wants back, or NULL */
    const char *result; /* may be empty */
    bool failed;
    const struct image *image; /* that came with the result, or NULL */
};

/* A past reply. Either it made calls, and each has its result, or it has a hand_back. */
struct ask_turn {
    const char *text;      /* may be empty */
    const char *reasoning; /* NULL unless this model wrote the turn, as is the next */
    const char *raw;       /* JSON that the protocol kept to replay, such as signed thinking */
    const struct ask_call *calls;
    size_t call_count;
    const char *hand_back;   /* why it was not taken as the answer, or NULL */
    const char *instruction; /* what the user says after it, or NULL */
};

struct ask {
    const char *system;
    const json_t *history; /* the conversation before the task: [{message, answer}] */
    const char *task;
    const struct image *images; /* that came with the task */
    size_t image_count;
    const struct ask_turn *turns;
    size_t turn_count;

    const json_t *tools;   /* [{name, description, parameters}] */
    const json_t *options; /* temperature, top_p, top_k, extra_parameters */
    int64_t max_output;    /* no request may allow more: it is what was held */
    int64_t input_bound;   /* what to charge if the provider reports no usage */
    int64_t failures;      /* earlier tries at this turn that this model failed */
};

#endif

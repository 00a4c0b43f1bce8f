/* question.h - an errand's question to the keeper, repeated until it is answered. */
#ifndef TP_ERRANDS_QUESTION_H
#define TP_ERRANDS_QUESTION_H

#include "engine-worker/errands/errand.h"

/* All zeroes is none. It must not move while it is open. */
struct question {
    struct errand *errand;
    struct timer *again;
    char *text;
    int64_t step;
};

/* Copies what is asked, and withdraws any earlier question. */
void question_ask(struct question *question, struct errand *errand, const json_t *asked,
                  int64_t again_ms);

/* The same, but it is first asked when it would be repeated. */
void question_ask_later(struct question *question, struct errand *errand, const json_t *asked,
                        int64_t again_ms);

/* Whether a message is the awaited answer. If so, nothing is awaited any more. */
bool question_is_answered(struct question *question, const json_t *message);
void question_withdraw(struct question *question);

#endif

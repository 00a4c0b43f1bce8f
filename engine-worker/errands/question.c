#include "engine-worker/errands/question.h"

#include <stdlib.h>

#include "lib/loop.h"

static void ask_again(void *context)
{
    const struct question *question = context;

    errand_step(question->errand, question->step, json_read_own(question->text));
}

void question_ask_later(struct question *question, struct errand *errand, const json_t *asked,
                        int64_t again_ms)
{
    question_withdraw(question);
    *question = (struct question){errand, timer_new(ask_again, question), xstrdup(json_text(asked)),
                                  question->step + 1};
    timer_every(question->again, again_ms);
}

void question_ask(struct question *question, struct errand *errand, const json_t *asked,
                  int64_t again_ms)
{
    question_ask_later(question, errand, asked, again_ms);
    errand_step(errand, question->step, asked);
}

bool question_is_answered(struct question *question, const json_t *message)
{
    if (!question->text || json_int(message, "step") != question->step)
        return false;
    question_withdraw(question);
    return true;
}

void question_withdraw(struct question *question)
{
    if (question->again)
        timer_free(question->again);
    free(question->text);
    *question = (struct question){.step = question->step};
}

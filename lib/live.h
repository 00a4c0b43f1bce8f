/* live.h - a live session: a two-way talk between a person and an agent's Gemini Live voice.
 *
 *   client ◄─► relay ──── "said" ────► worker ◄─► egress socket ◄─► Gemini
 *                ▲  ◄─ errand's topic ──┘ │ questions: {used, wanted}
 *                └─── the last frame ── keeper ── holds on the budgets
 *
 * It is an errand that is never begun twice. Nothing that is said is stored. docs/voice.md
 * has the frames. In messages, tokens are {input, output}, counted from the session's start. */
#ifndef TP_LIVE_H
#define TP_LIVE_H

#include "lib/clock.h"
#include "lib/json.h"

#define ERRAND_LIVE "live_voice"

#define LIVE_MOST_MS (60 * MINUTE)

/* Of one answer: about a minute of speech. */
#define LIVE_MOST_OUTPUT ((int64_t)2048)

struct live_tokens {
    int64_t input, output;
};

static inline struct live_tokens live_tokens_of(const json_t *tokens)
{
    return (struct live_tokens){json_int(tokens, "input"), json_int(tokens, "output")};
}

static inline json_t *live_tokens_json(struct live_tokens tokens)
{
    return OBJECT(KV("input", tokens.input), KV("output", tokens.output));
}

#endif

#include "engine-worker/providers/effort.h"

#include "lib/text.h"

/* Of Gemini's models, the one that allows least. */
#define GEMINI_THINKING_TOKENS 24576

json_t *effort_parameters(const json_t *route, int64_t max_output)
{
    static const char *const efforts[] = {"low", "medium", "high"};
    int64_t depth = min64(json_int(route, "reasoning_depth"), COUNT(efforts));

    if (depth < 1)
        return NULL;

    const char *wire = json_str(route, "wire");
    int64_t budget = max_output * depth / 4; /* at least a quarter is left for the answer */
    if (text_is(wire, "ollama"))
        return OBJECT(KV("think", json_true()));
    if (text_is(wire, "anthropic"))
        return OBJECT(KV("thinking", OBJECT(KV("type", "enabled"), KV("budget_tokens", budget))));
    if (text_is(wire, "gemini"))
        return OBJECT(KV("thinkingConfig",
                         OBJECT(KV("thinkingBudget", min64(budget, GEMINI_THINKING_TOKENS)))));
    if (text_is(wire, "responses"))
        return OBJECT(KV("reasoning", OBJECT(KV("effort", efforts[depth - 1]))));
    return OBJECT(KV("reasoning_effort", efforts[depth - 1]));
}

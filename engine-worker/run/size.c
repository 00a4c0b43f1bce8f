#include "engine-worker/run/size.h"

#include <string.h>

/* Tokens that a provider's template may add round one message or tool, and round a request. They
 * also cover the extra wording for models without native tool calls. */
#define MESSAGE_FRAMING 48
#define REQUEST_FRAMING 512

/* For the likely figure. Prose is nearer four bytes a token, and code and tables three. */
#define TOKENS_PER_10_BYTES 3
#define DIGIT_BYTES 4 /* many models take a token for each */
#define USUAL_MESSAGE_BYTES 24
#define USUAL_IMAGE_TOKENS 1500

struct view run_view(const struct run_state *state)
{
    return (struct view){state->history_dropped, state->turns_dropped,
                         state->note ? (int64_t)strlen(state->note) : 0,
                         .pages = state->offered[TOOL_READ_OUTPUT]};
}

struct shown run_shown(const struct run_state *state, struct view view, const struct turn *turn,
                       const struct call *call)
{
    bool is_last = turn == state->last;
    int64_t most = is_last ? view.last_bytes : view.old_bytes;
    bool worth_cutting = most > 0 && call->shown > most + CUT_NOTE_BYTES;

    return (struct shown){worth_cutting ? most : call->shown, call->image && (is_last || !most)};
}

static void add_turn(const struct run_state *state, struct view view, const struct turn *turn,
                     struct size *size)
{
    size->bytes += turn->bytes;
    size->digits += turn->digits;
    size->hidden_tokens += turn->hidden_tokens;
    size->messages += 1 + 3 * (int64_t)turn->call_count;
    for (const struct call *call = turn->calls; call < turn->calls + turn->call_count; call++) {
        struct shown shown = run_shown(state, view, turn, call);

        size->bytes += shown.bytes;
        size->digits += call->result_digits * shown.bytes / max64(call->result_bytes, 1);
        if (shown.bytes < call->result_bytes || call->had_image)
            size->bytes += CUT_NOTE_BYTES;
        size->images += shown.image;
    }
}

struct size run_size(const struct run_state *state, struct view view)
{
    struct size size = state->opening;

    size.bytes += view.note_bytes + (view.pages ? state->pager_bytes : 0);
    for (int64_t i = view.history_dropped; i < state->exchanges; i++) {
        size.bytes += state->exchange_sizes[i].bytes;
        size.digits += state->exchange_sizes[i].digits;
        size.messages += 2;
    }
    for (const struct turn *turn = state->first; turn; turn = turn->next)
        if (turn->number > view.turns_dropped)
            add_turn(state, view, turn, &size);
    return size;
}

static int64_t weight(struct size size)
{
    return size.bytes + size.digits * (DIGIT_BYTES - 1) + size.messages * USUAL_MESSAGE_BYTES;
}

int64_t run_estimate(const struct run_state *state, struct size size)
{
    const struct count *last = &state->counted;
    int64_t known = last->size.images == 0 ? weight(last->size) : 0;
    int64_t tokens = known ? last->tokens : 0;
    int64_t now = weight(size);

    tokens = now >= known ? tokens + (now - known) * TOKENS_PER_10_BYTES / 10
                          : (int64_t)((double)tokens * (double)now / (double)known);
    return tokens + size.images * USUAL_IMAGE_TOKENS;
}

static int64_t bound(struct size size)
{
    return REQUEST_FRAMING + size.bytes + size.messages * MESSAGE_FRAMING + size.hidden_tokens;
}

void run_declare_size(const struct run_state *state, json_t *intent)
{
    const struct count *last = &state->counted;
    struct size size = run_size(state, run_view(state));

    PUT(intent, "input_bound", bound(size));
    PUT(intent, "estimate", run_estimate(state, size));
    if (size.images)
        PUT(intent, "images", size.images);
    if (last->slot)
        PUT(intent, "known",
            OBJECT(KV("slot", last->slot),
                   KV("input_bound", last->tokens + bound(size) - bound(last->size)),
                   KV("images", size.images - last->size.images)));
}

#include "engine-worker/live/meter.h"

/* Half a minute of speech. */
#define SPARE_WEIGHT (960 * TOKEN_WEIGHT)

static int64_t tokens_in(int64_t weight)
{
    return (weight + TOKEN_WEIGHT - 1) / TOKEN_WEIGHT;
}

static bool has_begun(const struct meter *meter)
{
    return meter->turn >= TURN_ANSWERING;
}

static void charge_estimate(struct meter *meter)
{
    int64_t output =
        meter->turn >= TURN_GENERATED ? min64(meter->output, LIVE_MOST_OUTPUT) : LIVE_MOST_OUTPUT;

    meter_report(meter, (struct live_tokens){meter->context, output});
}

/* The second turn reads the first one's answer too. */
static struct live_tokens worst(const struct meter *meter, int64_t weight)
{
    struct meter then = *meter;

    if (then.turn == TURN_OVER)
        charge_estimate(&then);

    int64_t prompt = then.context + tokens_in(then.fresh + weight);
    return (struct live_tokens){then.used.input + 2 * prompt + LIVE_MOST_OUTPUT,
                                then.used.output + 2 * LIVE_MOST_OUTPUT};
}

bool meter_covers(const struct meter *meter, int64_t weight)
{
    struct live_tokens most = worst(meter, weight);

    return most.input <= meter->allowed.input && most.output <= meter->allowed.output;
}

struct live_tokens meter_wanted(const struct meter *meter, int64_t weight)
{
    return worst(meter, weight + SPARE_WEIGHT);
}

bool meter_is_low(const struct meter *meter)
{
    return !meter_covers(meter, SPARE_WEIGHT / 2);
}

void meter_sent(struct meter *meter, int64_t weight, bool is_text)
{
    meter->fresh += weight;
    if (is_text && meter->turn == TURN_OVER)
        charge_estimate(meter);
    if (is_text && meter->turn == TURN_NONE)
        meter->turn = TURN_ASKED;
}

static void begin_turn(struct meter *meter)
{
    meter->context += tokens_in(meter->fresh);
    meter->fresh = 0;
    meter->output = 0;
    meter->turn = TURN_ANSWERING;
}

void meter_output(struct meter *meter, int64_t tokens)
{
    if (meter->turn == TURN_OVER)
        charge_estimate(meter);
    if (!has_begun(meter))
        begin_turn(meter);
    meter->output += tokens;
}

void meter_advance(struct meter *meter, enum meter_turn to)
{
    if (has_begun(meter) && to > meter->turn)
        meter->turn = to;
}

void meter_report(struct meter *meter, struct live_tokens turn)
{
    if (!has_begun(meter))
        begin_turn(meter);
    meter->used.input += turn.input;
    meter->used.output += turn.output;
    meter->context = turn.input + turn.output;
    meter->turn = TURN_NONE;
}

struct live_tokens meter_total(const struct meter *meter)
{
    struct meter last = *meter;

    if (last.turn == TURN_ASKED)
        begin_turn(&last);
    if (has_begun(&last))
        charge_estimate(&last);
    last.used.input += tokens_in(last.fresh);
    return last.used;
}

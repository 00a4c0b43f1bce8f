/* money.h - money is a whole number of micro-dollars. Dollars exist only at the API's edge. */
#ifndef TP_MONEY_H
#define TP_MONEY_H

#include "lib/json.h"

typedef int64_t micro_usd;

#define MOST_USD 1e9

/* Micro-dollars for a million tokens. Some models cost more once the input passes long_after, and
 * their cache prices then rise as their input's does. */
struct price {
    micro_usd input, output, long_input, long_output;
    int64_t long_after; /* 0 for never */
    micro_usd cached, cache_write;
};

/* From a JSON array of those members, in order. A cache price that is absent is the input's. */
struct price money_price(const json_t *parts);

/* `input` includes the next two. */
struct usage {
    int64_t input, cached, cache_write, output;
};

/* To the nearest micro-dollar. usd is between 0 and MOST_USD. */
micro_usd money_from_usd(double usd);
double money_to_usd(micro_usd amount);

/* "$1.50" or "$0.000213", in scope. */
char *money_text(micro_usd amount);

/* What a call cost, and the most that one of this size can; rounded up. */
micro_usd money_charge(struct price price, struct usage usage);
micro_usd money_cost(struct price price, int64_t input_tokens, int64_t output_tokens);

/* The most output tokens, up to `wanted`, for which a call costs no more than `room`.
 * Negative if the input alone costs more. */
int64_t money_affordable(struct price price, int64_t input_tokens, int64_t wanted, micro_usd room);

#endif

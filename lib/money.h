/* money.h - money is a whole number of micro-dollars. Dollars exist only at the API's edge. */
#ifndef TP_MONEY_H
#define TP_MONEY_H

#include "lib/base.h"

typedef int64_t micro_usd;

#define MOST_USD 1e9

/* Micro-dollars for a million tokens. Some models cost more once the input passes long_after. */
struct price {
    micro_usd input, output, long_input, long_output;
    int64_t long_after; /* 0 for never */
};

/* To the nearest micro-dollar. usd is between 0 and MOST_USD. */
micro_usd money_from_usd(double usd);
double money_to_usd(micro_usd amount);

/* "$1.50" or "$0.000213", in scope. */
char *money_text(micro_usd amount);

/* What a call costs, rounded up. */
micro_usd money_cost(struct price price, int64_t input_tokens, int64_t output_tokens);

/* The most output tokens, up to `wanted`, for which a call costs no more than `room`.
 * Negative if the input alone costs more. */
int64_t money_affordable(struct price price, int64_t input_tokens, int64_t wanted, micro_usd room);

#endif

#include "lib/money.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lib/text.h"

#define MILLION 1000000

/* Far above any cap, and low enough that sums of such costs cannot overflow. */
#define MOST_COST ((micro_usd)1 << 52)

micro_usd money_from_usd(double usd)
{
    return llround(usd * MILLION);
}

double money_to_usd(micro_usd amount)
{
    return (double)amount / MILLION;
}

char *money_text(micro_usd amount)
{
    char *text = strf("%s$%" PRIdMAX ".%06" PRIdMAX, amount < 0 ? "-" : "",
                      imaxabs(amount / MILLION), imaxabs(amount % MILLION));
    char *cents = strchr(text, '.') + 2;

    for (char *last = text + strlen(text) - 1; last > cents && *last == '0'; last--)
        *last = '\0';
    return text;
}

static struct price price_at(struct price price, int64_t input_tokens)
{
    if (price.long_after > 0 && input_tokens > price.long_after)
        return (struct price){price.long_input, price.long_output};
    return price;
}

micro_usd money_cost(struct price price, int64_t input_tokens, int64_t output_tokens)
{
    price = price_at(price, input_tokens);
    __int128 scaled = (__int128)price.input * input_tokens + (__int128)price.output * output_tokens;
    __int128 cost = (scaled + MILLION - 1) / MILLION;

    return cost > MOST_COST ? MOST_COST : (micro_usd)cost;
}

int64_t money_affordable(struct price price, int64_t input_tokens, int64_t wanted, micro_usd room)
{
    price = price_at(price, input_tokens);
    __int128 left = (__int128)room * MILLION - (__int128)price.input * input_tokens;

    if (left < 0)
        return -1;
    if (price.output == 0 || left / price.output >= wanted)
        return wanted;
    return (int64_t)(left / price.output);
}

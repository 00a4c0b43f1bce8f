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

struct price money_price(const json_t *parts)
{
    int64_t part[7];

    for (size_t i = 0; i < COUNT(part); i++) {
        const json_t *given = json_array_get(parts, i);
        part[i] = json_is_integer(given) || i < 5 ? json_integer_value(given) : part[0];
    }
    return (struct price){part[0], part[1], part[2], part[3], part[4], part[5], part[6]};
}

static micro_usd raised(micro_usd amount, struct price price)
{
    if (price.input == 0)
        return max64(amount, price.long_input);

    __int128 scaled = ((__int128)amount * price.long_input + price.input - 1) / price.input;
    return scaled > MOST_COST ? MOST_COST : (micro_usd)scaled;
}

static struct price price_at(struct price price, int64_t input_tokens)
{
    if (price.long_after > 0 && input_tokens > price.long_after)
        return (struct price){price.long_input, price.long_output,
                              .cached = raised(price.cached, price),
                              .cache_write = raised(price.cache_write, price)};
    return price;
}

static struct price worst_at(struct price price, int64_t input_tokens)
{
    price = price_at(price, input_tokens);
    return (struct price){max64(price.input, max64(price.cached, price.cache_write)), price.output};
}

micro_usd money_charge(struct price price, struct usage usage)
{
    int64_t written = max64(0, min64(usage.cache_write, usage.input));
    int64_t cached = max64(0, min64(usage.cached, usage.input - written));

    price = price_at(price, usage.input);
    __int128 scaled = (__int128)price.input * (usage.input - written - cached) +
                      (__int128)price.cache_write * written + (__int128)price.cached * cached +
                      (__int128)price.output * usage.output;
    __int128 cost = (scaled + MILLION - 1) / MILLION;

    return cost > MOST_COST ? MOST_COST : (micro_usd)cost;
}

micro_usd money_cost(struct price price, int64_t input_tokens, int64_t output_tokens)
{
    return money_charge(worst_at(price, input_tokens),
                        (struct usage){input_tokens, .output = output_tokens});
}

int64_t money_affordable(struct price price, int64_t input_tokens, int64_t wanted, micro_usd room)
{
    price = worst_at(price, input_tokens);
    __int128 left = (__int128)room * MILLION - (__int128)price.input * input_tokens;

    if (left < 0)
        return -1;
    if (price.output == 0 || left / price.output >= wanted)
        return wanted;
    return (int64_t)(left / price.output);
}

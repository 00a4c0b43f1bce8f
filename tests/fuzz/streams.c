/* The target for what providers send. The first line is "WIRE STATUS" and perhaps "text", for a
 * model that writes its calls out. However the rest is cut into reads, it must come to the same. */
#include <stdlib.h>
#include <string.h>

#include "engine-worker/providers/reading.h"
#include "tests/fuzz/target.h"

#define TOOLS                                                                                      \
    "[{\"name\":\"read\",\"description\":\"Reads.\",\"parameters\":{\"type\":\"object\","          \
    "\"properties\":{\"path\":{\"type\":\"string\"},\"lines\":{\"type\":\"integer\"}}}}]"

struct exchange {
    struct ask ask;
    const json_t *route, *body;
    struct egress_outcome outcome;
};

static void show(UNUSED void *context, const char *delta)
{
    HOLDS(is_text(delta));
}

static const json_t *read_reply(const struct exchange *exchange, const char *bytes, size_t len,
                                size_t step)
{
    struct egress_outcome outcome = exchange->outcome;
    struct reading reading;

    reading_init(&reading, &exchange->ask, exchange->route, exchange->body, show, NULL);
    for (size_t at = 0; at < len && !outcome.failure; at += step)
        if (!reading_feed(&reading, bytes + at, (size_t)min64((int64_t)step, (int64_t)(len - at))))
            outcome.failure = "its reply could not be read";

    const json_t *record = reading_record(&reading, &outcome);
    reading_free(&reading);
    HOLDS(is_text(json_text(record)));
    HOLDS(!json_get(record, "error") || !json_get(record, "calls"));
    HOLDS(json_int(record, "retry_ms") >= 0);
    HOLDS(json_int(json_get(record, "usage"), "input") >= 0);
    HOLDS(json_int(json_get(record, "usage"), "output") >= 0);
    return record;
}

static const char *wire_in(const char *line)
{
    static const char *const wires[] = {"anthropic", "gemini", "ollama", "responses"};

    for (size_t i = 0; i < COUNT(wires); i++)
        if (text_starts(line, wires[i]))
            return wires[i];
    return "openai";
}

void fuzz_stream(const char *bytes, size_t len)
{
    const char *line = take_line(&bytes, &len);
    long status = strtol(line + strcspn(line, " "), NULL, 10);
    struct exchange exchange = {
        .ask = {.system = "S",
                .task = "T",
                .images = scope_alloc(0),
                .turns = scope_alloc(0),
                .tools = json_read(TOOLS),
                .max_output = 4096,
                .input_bound = 1000},
        .route = OBJECT(KV("provider", "p"), KV("model", "m"), KV("wire", wire_in(line)),
                        KV("base_url", "https://p.example/v1"),
                        KV("native_tools", json_boolean(!strstr(line, "text")))),
        .outcome = {.status = 200, .sent = true, .body = "", .headers = ""},
    };

    exchange.body = protocol_of(exchange.route)->build(&exchange.ask, exchange.route);
    if (status >= 300 && status < 600) {
        /* A refusal has one header, then a body. */
        exchange.outcome.status = status;
        exchange.outcome.headers = strf("%s\r\n", take_line(&bytes, &len));
        exchange.outcome.body = text_copy(bytes, len);
        len = 0;
    }

    const json_t *whole = read_reply(&exchange, bytes, len, len);
    const json_t *cut = read_reply(&exchange, bytes, len, 1 + len % 7);
    HOLDS(!json_get(whole, "error") == !json_get(cut, "error"));
    if (json_get(whole, "error"))
        return;
    HOLDS(text_is(text_or(json_str(whole, "text"), ""), text_or(json_str(cut, "text"), "")));
    HOLDS(json_array_size(json_get(whole, "calls")) == json_array_size(json_get(cut, "calls")));
}

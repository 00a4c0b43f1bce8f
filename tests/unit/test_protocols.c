/* Runs the cases in tests/unit/wire/, whose README gives their form. */
#include "tests/unit/unit.h"

#include <glob.h>
#include <time.h>

#include "engine-worker/providers/reading.h"
#include "lib/address.h"
#include "lib/clock.h"

#define FOLDER "tests/unit/wire/"
#define ABSENT "(absent)"

static json_t *load(const char *path)
{
    json_error_t problem;
    json_t *value = json_load_file(path, JSON_REJECT_DUPLICATES, &problem);

    if (!value)
        fail_test("%s:%d: %s", path, problem.line, problem.text);
    return value;
}

static const struct image *image_of(const json_t *data, struct image *image)
{
    *image = (struct image){"image/png", json_string_value(data)};
    return data ? image : NULL;
}

static const char *text_of(const json_t *value)
{
    return !value || json_is_string(value) ? json_string_value(value) : json_text(value);
}

static struct ask_turn turn_of(const json_t *turn)
{
    size_t count = json_array_size(json_get(turn, "calls"));
    struct ask_call *calls = scope_alloc(count * sizeof *calls);

    EACH (call, json_get(turn, "calls"))
        calls[call_index] =
            (struct ask_call){text_or(json_str(call, "id"), ""),
                              text_or(json_str(call, "name"), "read"),
                              text_or(text_of(json_get(call, "arguments")), "{}"),
                              text_of(json_get(call, "extra")),
                              json_get(call, "result") ? json_str(call, "result") : "R",
                              json_bool(call, "failed"),
                              image_of(json_get(call, "image"), scope_alloc(sizeof(struct image)))};
    return (struct ask_turn){text_or(json_str(turn, "text"), ""), json_str(turn, "reasoning"),
                             text_of(json_get(turn, "raw")), calls, count};
}

static struct ask ask_of(const json_t *given)
{
    size_t turn_count = json_array_size(json_get(given, "turns"));
    size_t image_count = json_array_size(json_get(given, "images"));
    struct ask_turn *turns = scope_alloc(turn_count * sizeof *turns);
    struct image *images = scope_alloc(image_count * sizeof *images);

    EACH (turn, json_get(given, "turns"))
        turns[turn_index] = turn_of(turn);
    EACH (image, json_get(given, "images"))
        (void)image_of(image, &images[image_index]);
    return (struct ask){json_str(given, "system"),
                        json_get(given, "history"),
                        json_str(given, "task"),
                        images,
                        image_count,
                        turns,
                        turn_count,
                        json_get(given, "tools"),
                        json_get(given, "options"),
                        json_int(given, "max_output"),
                        json_int(given, "input_bound"),
                        json_int(given, "failures")};
}

/* {"in_seconds": N, "as": FORMAT} stands for a time to come. */
static const char *headers_of(const json_t *given)
{
    const char *headers = "";
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)given, name, value) {
        time_t when = clock_now() / SECOND + json_int(value, "in_seconds");
        const char *format = text_or(json_str(value, "as"), "%Y");
        char stamp[64];
        struct tm parts;

        assert_true(strftime(stamp, sizeof stamp, format, gmtime_r(&when, &parts)) > 0);
        headers = strf("%s%s: %s\r\n", headers, name, text_or(json_string_value(value), stamp));
    }
    return headers;
}

static const char *stream_of(const json_t *pieces, const struct protocol *protocol)
{
    const char *stream = "";

    EACH (piece, pieces) {
        const char *type = protocol == &anthropic_protocol ? json_str(piece, "type") : NULL;

        if (json_is_string(piece))
            stream = strf("%s%s", stream, json_string_value(piece));
        else if (json_is_integer(piece))
            stream = strf("%s%c", stream, (int)json_integer_value(piece));
        else if (protocol->events)
            stream = strf("%s%sdata: %s\r\n\r\n", stream, type ? strf("event: %s\n", type) : "",
                          json_text(piece));
        else
            stream = strf("%s%s\n", stream, json_text(piece));
    }
    return stream;
}

/* `says` is the model's text, as the deltas of an OpenAI stream. */
static json_t *pieces_saying(const json_t *deltas, const char *finish)
{
    json_t *pieces = json_array();

    EACH (delta, deltas)
        PUSH(pieces,
             json_read(strf("{\"choices\":[{\"delta\":{\"content\":%s}}]}", json_text(delta))));
    PUSH(pieces, unit_json(strf("{'choices':[{'finish_reason':'%s'}]}", text_or(finish, "stop"))));
    return pieces;
}

struct exchange {
    const json_t *spec, *route, *body;
    struct ask ask;
};

static void collect(void *shown, const char *delta)
{
    assert_int_equal(text_valid_prefix(delta, strlen(delta)), strlen(delta));
    buf_puts(shown, delta);
}

/* {record, shown} for a stream whose first read has `first` bytes, and the others `step`. */
static json_t *read_reply(const struct exchange *exchange, const char *stream, size_t first,
                          size_t step)
{
    const json_t *spec = exchange->spec;
    struct egress_outcome outcome = {.status =
                                         json_get(spec, "status") ? json_int(spec, "status") : 200,
                                     .failure = json_str(spec, "broken"),
                                     .sent = !json_bool(spec, "unsent"),
                                     .body = text_or(text_of(json_get(spec, "refusal")), ""),
                                     .headers = headers_of(json_get(spec, "headers")),
                                     .ms = 30,
                                     .first_ms = 10};
    struct buf shown = BUF(MIB);
    struct reading reading;

    reading_init(&reading, &exchange->ask, exchange->route, exchange->body, collect, &shown);
    for (size_t len = strnlen(stream, first); *stream; len = strnlen(stream += len, step))
        if (!reading_feed(&reading, stream, len)) {
            outcome.failure = "its reply could not be read";
            break;
        }
    json_t *record = reading_record(&reading, &outcome);
    reading_free(&reading);
    return OBJECT(KV("record", record), KV("shown", buf_finish(&shown)));
}

/* Without what is random: made-up ids and jitter. */
static const char *comparable(const json_t *result, const char *stream)
{
    json_t *copy = json_deep_copy(result);
    json_t *record = json_get(copy, "record");

    EACH (call, json_get(record, "calls"))
        if (!strstr(stream, json_str(call, "id")))
            PUT(call, "id", "made up");
    if (json_get(record, "retry_ms"))
        PUT(record, "retry_ms", "some");
    return json_text(copy);
}

static void assert_splits_agree(const struct exchange *exchange, const char *stream,
                                const json_t *whole)
{
    const char *expected = comparable(whole, stream);

    assert_text(comparable(read_reply(exchange, stream, 1, 1), stream), expected);
    for (size_t first = 1; first < strlen(stream); first++) {
        SCOPE;
        const char *actual = comparable(read_reply(exchange, stream, first, MIB), stream);

        if (!text_is(actual, expected)) {
            print_error("Split at byte %zu: %s\n", first, actual);
            break;
        }
        if (!stream[first + 1])
            return;
    }
    assert_true(strlen(stream) < 2);
}

static const json_t *at_path(const json_t *value, const char *path)
{
    for (char *rest = strf("%s", path), *step; value && (step = strsep(&rest, "/"));) {
        int64_t index = 0;

        if (text_is(step, "#"))
            value = json_is_array(value) ? JSON(json_array_size(value)) : NULL;
        else if (json_is_array(value) && text_to_int(step, &index))
            value = json_array_get(value, (size_t)index);
        else
            value = json_object_get(value, step);
    }
    return value;
}

static bool meets(const json_t *result, const json_t *actual, const json_t *expected)
{
    const json_t *range = json_get(expected, "$between");
    const char *same = json_str(expected, "$same_as"), *other = json_str(expected, "$unlike");
    const char *text = text_of(actual);

    if (!actual)
        return text_is(json_string_value(expected), ABSENT);
    if (range)
        return json_integer_value(actual) >= json_integer_value(json_array_get(range, 0)) &&
               json_integer_value(actual) <= json_integer_value(json_array_get(range, 1));
    if (same || other)
        return at_path(result, same ? same : other) &&
               json_equal(actual, at_path(result, same ? same : other)) == (same != NULL);
    if (json_get(expected, "$holds"))
        return strstr(text, json_str(expected, "$holds")) != NULL;
    if (json_get(expected, "$lacks"))
        return !strstr(text, json_str(expected, "$lacks"));
    return json_equal(actual, expected);
}

/* A model_error says exactly one thing about what comes next. */
static void assert_well_formed(const json_t *record)
{
    static const char *const next[] = {"retry_ms", "learn", "overflow", "forget_reasoning",
                                       "fatal"};
    int said = 0;

    for (size_t i = 0; i < COUNT(next); i++)
        said += json_get(record, next[i]) != NULL;
    assert_int_equal(said, json_get(record, "error") != NULL);
    assert_true(!json_get(record, "error") || !json_get(record, "calls"));
}

static json_t *request_of(const struct ask *ask, const json_t *route)
{
    const struct protocol *protocol = protocol_of(route);
    json_t *body = protocol->build(ask, route);

    /* The same ask gives the same bytes, so building must also leave the ask alone. */
    assert_text(json_text(protocol->build(ask, route)), json_text(body));
    return OBJECT(KV("body", body), KV("bytes", json_text(body)),
                  KV("url", address_join(json_str(route, "base_url"), protocol->path(route))));
}

/* The request that follows: with the reply as a turn, or with what was learned. */
static json_t *next_request(const json_t *ask, const json_t *route, const json_t *record)
{
    json_t *given = json_deep_copy(ask);
    json_t *turns = json_array();

    if (json_array_size(json_get(record, "calls")) > 0) {
        PUSH(turns, json_read(json_text(record)));
        PUT(given, "turns", turns);
    }
    struct ask next = ask_of(given);
    return request_of(&next, json_overlay(json_deep_copy(route), json_get(record, "learn")));
}

/* An error that teaches a quirk must not teach it again. */
static void assert_learned_once(struct exchange exchange, const char *stream, const json_t *record)
{
    if (!json_get(json_get(record, "learn"), "quirks"))
        return;
    exchange.route = json_overlay(json_deep_copy(exchange.route), json_get(record, "learn"));
    exchange.body = protocol_of(exchange.route)->build(&exchange.ask, exchange.route);

    const json_t *again = json_get(read_reply(&exchange, stream, MIB, MIB), "record");
    assert_false(json_equal(json_get(again, "learn"), json_get(record, "learn")));
}

static void run_case(void **state)
{
    const json_t *spec = *state;
    const json_t *given = json_get(spec, "ask");
    struct exchange exchange = {spec, json_get(spec, "route"), .ask = ask_of(given)};
    json_t *result = request_of(&exchange.ask, exchange.route);
    const json_t *pieces = json_get(spec, "says")
                               ? pieces_saying(json_get(spec, "says"), json_str(spec, "finish"))
                               : json_get(spec, "stream");
    const char *path;
    json_t *expected;

    exchange.body = json_get(result, "body");
    if (pieces || json_get(spec, "status")) {
        const char *stream = stream_of(pieces, protocol_of(exchange.route));
        json_t *whole = read_reply(&exchange, stream, MIB, MIB);
        const json_t *record = json_get(whole, "record");

        assert_well_formed(record);
        assert_learned_once(exchange, stream, record);
        if (pieces)
            assert_splits_agree(&exchange, stream, whole);
        json_merge(result, whole);
        PUT(result, "next", json_get(next_request(given, exchange.route, record), "body"));
    }
    assert_true(json_object_size(json_get(spec, "expect")) > 0);
    json_object_foreach (json_get(spec, "expect"), path, expected) {
        const json_t *actual = at_path(result, path);
        if (!meets(result, actual, expected))
            fail_test("%s is %s, not %s\nThe record: %s", path, actual ? json_text(actual) : ABSENT,
                      json_text(expected), json_text(json_get(result, "record")));
    }
}

/* Each case lies over its file's `usual`, which lies over usual.json. */
static json_t *load_cases(void)
{
    const json_t *usual = load(FOLDER "usual.json");
    json_t *cases = json_array();
    glob_t files;

    if (glob(FOLDER "*.json", 0, NULL, &files) != 0)
        return cases;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const json_t *file = load(files.gl_pathv[i]);

        EACH (one, json_get(file, "cases")) {
            json_t *spec = json_overlay(json_deep_copy(usual), json_get(file, "usual"));
            PUT(spec, "name",
                strf("%s: %s", files.gl_pathv[i] + strlen(FOLDER), json_str(one, "trap")));
            PUSH(cases, json_overlay(spec, one));
        }
    }
    globfree(&files);
    return cases;
}

int main(void)
{
    SCOPE;
    const json_t *cases = load_cases();
    size_t count = json_array_size(cases);
    struct CMUnitTest *tests = scope_alloc(count * sizeof *tests);

    EACH (spec, cases)
        tests[spec_index] =
            (struct CMUnitTest){json_str(spec, "name"), run_case, unit_begin, unit_end, spec};
    return count == 0 || _cmocka_run_group_tests("protocols", tests, count, NULL, NULL) != 0;
}

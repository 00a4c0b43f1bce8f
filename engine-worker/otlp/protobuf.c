#include "engine-worker/otlp/protobuf.h"

#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text.h"

enum wire { WIRE_VARINT = 0, WIRE_64 = 1, WIRE_BYTES = 2 };
enum form { AS_MESSAGE, AS_TEXT, AS_HEX, AS_INT, AS_FIXED, AS_DOUBLE };

#define MOST_ID_BYTES 16

/* A table ends with a row whose name is NULL. An array repeats its field. */
struct member {
    const char *name;
    unsigned number;
    enum form form;
    const struct member *members;
};

#define MESSAGE(...)                                                                               \
    AS_MESSAGE, (const struct member[])                                                            \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            NULL                                                                                   \
        }                                                                                          \
    }

static const struct member key_value[] = {
    {"key", 1, AS_TEXT},
    {"value", 2,
     MESSAGE({"stringValue", 1, AS_TEXT}, {"intValue", 3, AS_INT}, {"doubleValue", 4, AS_DOUBLE})},
    {NULL},
};

static const struct member span[] = {
    {"traceId", 1, AS_HEX},
    {"spanId", 2, AS_HEX},
    {"parentSpanId", 4, AS_HEX},
    {"name", 5, AS_TEXT},
    {"kind", 6, AS_INT},
    {"startTimeUnixNano", 7, AS_FIXED},
    {"endTimeUnixNano", 8, AS_FIXED},
    {"attributes", 9, AS_MESSAGE, key_value},
    {"status", 15, MESSAGE({"message", 2, AS_TEXT}, {"code", 3, AS_INT})},
    {NULL},
};

static const struct member scope_spans[] = {
    {"scope", 1, MESSAGE({"name", 1, AS_TEXT}, {"version", 2, AS_TEXT})},
    {"spans", 2, AS_MESSAGE, span},
    {NULL},
};

static const struct member resource_spans[] = {
    {"resource", 1, MESSAGE({"attributes", 1, AS_MESSAGE, key_value})},
    {"scopeSpans", 2, AS_MESSAGE, scope_spans},
    {NULL},
};

static const struct member export_request[] = {
    {"resourceSpans", 1, AS_MESSAGE, resource_spans},
    {NULL},
};

static void add_varint(struct buf *out, uint64_t value)
{
    do {
        unsigned char byte = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);
        buf_add(out, &byte, 1);
        value >>= 7;
    } while (value);
}

static void add_bytes(struct buf *out, unsigned number, const void *bytes, size_t len)
{
    add_varint(out, number << 3 | WIRE_BYTES);
    add_varint(out, len);
    buf_add(out, bytes, len);
}

static void add_64(struct buf *out, unsigned number, const void *value)
{
    uint64_t bits;

    memcpy(&bits, value, sizeof bits);
    bits = htole64(bits);
    add_varint(out, number << 3 | WIRE_64);
    buf_add(out, &bits, sizeof bits);
}

/* The JSON form has 64-bit numbers as text. */
static int64_t whole(const json_t *value)
{
    return json_is_string(value) ? strtoll(json_string_value(value), NULL, 10)
                                 : json_integer_value(value);
}

static void add_message(struct buf *out, const struct member *members, const json_t *object);

static void add_field(struct buf *out, const struct member *member, const json_t *value)
{
    const char *text = text_or(json_string_value(value), "");
    struct buf inner = BUF(out->ceiling);
    unsigned char id[MOST_ID_BYTES];
    size_t len = 0;

    switch (member->form) {
    case AS_MESSAGE:
        add_message(&inner, member->members, value);
        add_bytes(out, member->number, buf_text(&inner), inner.len);
        out->full = out->full || inner.full;
        buf_free(&inner);
        break;
    case AS_TEXT:
        add_bytes(out, member->number, text, strlen(text));
        break;
    case AS_HEX:
        if (sodium_hex2bin(id, sizeof id, text, strlen(text), NULL, &len, NULL) == 0)
            add_bytes(out, member->number, id, len);
        break;
    case AS_INT:
        add_varint(out, member->number << 3 | WIRE_VARINT);
        add_varint(out, (uint64_t)whole(value));
        break;
    case AS_FIXED:
        add_64(out, member->number, &(int64_t){whole(value)});
        break;
    case AS_DOUBLE:
        add_64(out, member->number, &(double){json_real_value(value)});
        break;
    }
}

static void add_message(struct buf *out, const struct member *members, const json_t *object)
{
    for (const struct member *member = members; member->name; member++) {
        const json_t *value = json_get(object, member->name);

        EACH (item, value)
            add_field(out, member, item);
        if (value && !json_is_array(value))
            add_field(out, member, value);
    }
}

void otlp_encode(struct buf *out, const json_t *request)
{
    add_message(out, export_request, request);
}

static uint64_t take_varint(const char **at, const char *end)
{
    uint64_t value = 0;

    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        unsigned char byte = (unsigned char)*(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* partial_success is field 1, and rejected_spans its field 1. Writers put fields in order. */
int64_t otlp_rejected(const char *bytes, size_t len)
{
    const char *end = bytes + len;
    bool has_count = take_varint(&bytes, end) == (1 << 3 | WIRE_BYTES) &&
                     take_varint(&bytes, end) > 0 &&
                     take_varint(&bytes, end) == (1 << 3 | WIRE_VARINT);

    return has_count ? (int64_t)(take_varint(&bytes, end) & INT64_MAX) : 0;
}

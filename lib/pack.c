#include "lib/pack.h"

#include <msgpack.h>
#include <string.h>

#include "lib/text.h"

/* msgpack-c cannot read more than 32 levels, so what lies deeper travels as JSON text in an
 * extension value. */
#define MOST_LEVELS 30
#define EXTENSION_JSON 1

static int write_to_buf(void *buf, const char *bytes, size_t len)
{
    buf_add(buf, bytes, len);
    return 0; /* the buffer remembers a failure, so the packer's results need no checks */
}

static void pack_text(msgpack_packer *packer, const char *text, size_t len)
{
    (void)msgpack_pack_str(packer, len);
    (void)msgpack_pack_str_body(packer, text, len);
}

static void pack_as_json_text(msgpack_packer *packer, const json_t *value)
{
    const char *text = must(json_dumps(value, JSON_COMPACT));

    (void)msgpack_pack_ext(packer, strlen(text), EXTENSION_JSON);
    (void)msgpack_pack_ext_body(packer, text, strlen(text));
}

static void pack_value(msgpack_packer *packer, const json_t *value, int level)
{
    const char *key;
    json_t *member;

    if (level == MOST_LEVELS && (json_is_object(value) || json_is_array(value))) {
        pack_as_json_text(packer, value);
        return;
    }
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        (void)msgpack_pack_map(packer, json_object_size(value));
        json_object_foreach ((json_t *)value, key, member) {
            pack_text(packer, key, strlen(key));
            pack_value(packer, member, level + 1);
        }
        break;
    case JSON_ARRAY:
        (void)msgpack_pack_array(packer, json_array_size(value));
        EACH (item, value)
            pack_value(packer, item, level + 1);
        break;
    case JSON_STRING:
        pack_text(packer, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        (void)msgpack_pack_int64(packer, json_integer_value(value));
        break;
    case JSON_REAL:
        (void)msgpack_pack_double(packer, json_real_value(value));
        break;
    case JSON_TRUE:
        (void)msgpack_pack_true(packer);
        break;
    case JSON_FALSE:
        (void)msgpack_pack_false(packer);
        break;
    default:
        (void)msgpack_pack_nil(packer);
    }
}

void pack_json(struct buf *out, const json_t *value)
{
    msgpack_packer packer;

    msgpack_packer_init(&packer, out, write_to_buf);
    pack_value(&packer, value, 0);
}

static json_t *to_json(const msgpack_object *value)
{
    json_t *made = NULL;

    switch (value->type) {
    case MSGPACK_OBJECT_MAP:
        made = json_object();
        for (uint32_t i = 0; i < value->via.map.size; i++) {
            const msgpack_object_kv *pair = &value->via.map.ptr[i];
            if (pair->key.type == MSGPACK_OBJECT_STR)
                PUT(made, text_repair(pair->key.via.str.ptr, pair->key.via.str.size),
                    to_json(&pair->val));
        }
        return made;
    case MSGPACK_OBJECT_ARRAY:
        made = json_array();
        for (uint32_t i = 0; i < value->via.array.size; i++)
            PUSH(made, to_json(&value->via.array.ptr[i]));
        return made;
    case MSGPACK_OBJECT_STR:
        return json_from_bytes(value->via.str.ptr, value->via.str.size);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_integer(value->via.i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return json_real(value->via.f64);
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(value->via.boolean);
    case MSGPACK_OBJECT_EXT:
        if (value->via.ext.type == EXTENSION_JSON)
            made = json_loadb(value->via.ext.ptr, value->via.ext.size, 0, NULL);
        return json_from_json(made);
    default:
        return json_null();
    }
}

/* By a value's first byte, from 0xC0: the width of the count that follows, and its other bytes. */
static const uint8_t count_bytes[0x20] = {[0x04] = 1, 2, 4, 1, 2, 4, [0x19] = 1, 2, 4, 2, 4, 2, 4};
static const uint8_t fixed_bytes[0x20] = {[0x07] = 1, 1, 1, 4, 8, 1, 2, 4, 8,
                                          1,          2, 4, 8, 2, 3, 5, 9, 17};

/* msgpack-c makes room for as many items as an array or a map claims, before it has seen one. So
 * five bytes could ask for 200 GB. Each item takes at least a byte, which bounds an honest claim.
 */
static bool claims_fit(const unsigned char *bytes, size_t len)
{
    enum { SHORT_STRING = 0xA0, FIRST_FORM = 0xC0, ARRAY = 0xDC, NEGATIVE = 0xE0 };

    for (size_t at = 0; at < len;) {
        unsigned first = bytes[at++];
        size_t count = 0;

        if (first >= SHORT_STRING && first < FIRST_FORM)
            at += first - SHORT_STRING;
        if (first < FIRST_FORM || first >= NEGATIVE)
            continue;
        for (int left = count_bytes[first - FIRST_FORM]; left > 0 && at < len; left--)
            count = count << 8 | bytes[at++];
        if (count > len - at)
            return false;
        at += fixed_bytes[first - FIRST_FORM] + (first < ARRAY ? count : 0);
    }
    return true;
}

json_t *unpack_json(const char *bytes, size_t len)
{
    json_t *values = claims_fit((const unsigned char *)bytes, len) ? json_array() : NULL;
    msgpack_unpacked unpacked;

    msgpack_unpacked_init(&unpacked);
    for (size_t at = 0; values && at < len;) {
        if (msgpack_unpack_next(&unpacked, bytes, len, &at) == MSGPACK_UNPACK_SUCCESS)
            PUSH(values, to_json(&unpacked.data));
        else
            values = NULL;
    }
    msgpack_unpacked_destroy(&unpacked);
    return values;
}

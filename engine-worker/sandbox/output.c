#include "engine-worker/sandbox/output.h"

#include <string.h>

#include "lib/text.h"

#define MOST_CHARACTER_BYTES 4

struct output output_new(size_t most)
{
    /* The tail has twice the room that it shows, so that it is seldom moved. */
    return (struct output){.head = BUF(most / 2), .tail = BUF(most)};
}

void output_free(struct output *output)
{
    buf_free(&output->head);
    buf_free(&output->tail);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

void output_add(struct output *output, const char *bytes, size_t len)
{
    struct buf *tail = &output->tail;
    size_t half = output->head.ceiling;
    size_t for_head = least(len, half - output->head.len);
    size_t for_tail = least(len - for_head, half);

    output->total += len;
    buf_add(&output->head, bytes, for_head);
    if (tail->len + for_tail > tail->ceiling) {
        memmove(tail->data, tail->data + tail->len - half, half);
        tail->len = half;
    }
    buf_add(tail, bytes + len - for_tail, for_tail);
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0U) == 0x80;
}

/* The length without a last character that a cut may have split. */
static size_t whole_characters(const char *bytes, size_t len)
{
    size_t valid = text_valid_prefix(bytes, len);

    return len - valid < MOST_CHARACTER_BYTES ? valid : len;
}

const char *output_text(const struct output *output)
{
    struct buf kept = BUF(output->tail.ceiling + KIB);
    const char *head = buf_text(&output->head);
    const char *end = buf_text(&output->tail) + output->tail.len;
    const char *tail = end - least(output->tail.len, output->head.ceiling);
    size_t head_len = output->head.len;
    bool cut = head_len + (size_t)(end - tail) < output->total;

    if (cut) {
        head_len = whole_characters(head, head_len);
        for (int i = 1; i < MOST_CHARACTER_BYTES && continues_character(*tail); i++)
            tail++;
    }
    buf_add(&kept, head, head_len);
    if (cut)
        buf_printf(&kept, "\n[Cut here: %zu of %zu bytes are left out.]\n",
                   output->total - head_len - (size_t)(end - tail), output->total);
    buf_add(&kept, tail, (size_t)(end - tail));

    size_t len = kept.len;
    const char *bytes = buf_finish(&kept);
    if (text_valid_prefix(bytes, len) == len)
        return bytes;
    return strf("%s\n[This output was binary or not UTF-8. Bytes that are not text were replaced.]",
                text_repair(bytes, len));
}

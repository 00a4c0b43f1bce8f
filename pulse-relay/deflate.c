#include "pulse-relay/deflate.h"

#include <limits.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "lib/arena.h"
#include "lib/text.h"

#define EXTENSION "permessage-deflate"
#define LEAST_BYTES (2 * KIB)
#define FLUSH_BYTES 4 /* that end every flush, and which the protocol leaves out */
#define MEMORY_LEVEL 8

const char *deflate_answer(const char *offers)
{
    for (char *rest = strf("%s", offers); rest;) {
        char *offer = strsep(&rest, ",");

        /* A smaller window would need a copy of its own. */
        if (text_is(text_trim(strsep(&offer, ";")), EXTENSION) &&
            !(offer && strstr(offer, "server_max_window_bits")))
            return EXTENSION "; server_no_context_takeover";
    }
    return NULL;
}

bool deflate_frame(struct frame *frame)
{
    z_stream stream = {.next_in = (const Bytef *)frame->bytes, .avail_in = (uInt)frame->len};

    if (frame->len < LEAST_BYTES || frame->len > INT_MAX)
        return false;
    if (frame->deflated)
        return frame->deflated_len > 0;
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        fatal("out of memory");

    /* What does not fit in the frame's own size has gained nothing. */
    frame->deflated = scope_alloc_raw(frame->len);
    stream.next_out = (Bytef *)frame->deflated;
    stream.avail_out = (uInt)frame->len;
    if (deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0)
        frame->deflated_len = stream.total_out - FLUSH_BYTES;
    (void)deflateEnd(&stream);
    return frame->deflated_len > 0;
}

/* audio.h - what can be told of a recording without decoding it. */
#ifndef TP_AUDIO_H
#define TP_AUDIO_H

#include "lib/base.h"

#define AUDIO_FORMATS "WAV, WebM, MP3, M4A, Ogg or FLAC"
#define WAV_HEAD_BYTES 44

struct audio {
    const char *ending; /* its format's usual one, such as "m4a"; NULL if it is in none of them */
    int64_t ms;         /* 0 if the file does not say */
    int64_t most_ms;    /* going by its size, since a header can be wrong */
    bool is_damaged;
    bool is_silent; /* known only of uncompressed WAV */
};

/* Goes by the bytes alone. Where it can it counts frames, since recorders often leave the length
 * out of a header. Any bytes are safe, and take time in proportion. */
struct audio audio_probe(const void *bytes, size_t len);

/* What goes before `len` bytes of mono 16-bit PCM to make a WAV file. */
void audio_wav_head(unsigned char out[WAV_HEAD_BYTES], uint32_t rate, uint32_t len);

#endif

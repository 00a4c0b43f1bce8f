#include "lib/audio.h"

#include <stdlib.h>
#include <string.h>

#define QUIET_SPAN 64 /* of 65,536: 60 dB below full scale */
#define LONGEST_MS 1e12
#define OPEN_WAV_SIZE 0x7FFF0000 /* from here up, a size stands for "to the end" */
#define LEAST_BIT_RATE 6000      /* Opus's, the lowest that these formats offer for speech */

struct file {
    const unsigned char *bytes;
    size_t len;
};

/* All reading goes through this, so past the end there are only zeroes. */
static unsigned byte_at(struct file file, size_t at)
{
    return at < file.len ? file.bytes[at] : 0;
}

static uint64_t big(struct file file, size_t at, size_t count)
{
    uint64_t value = 0;

    for (size_t i = 0; i < count && i < sizeof value; i++)
        value = value << 8 | byte_at(file, at + i);
    return value;
}

static uint64_t little(struct file file, size_t at, size_t count)
{
    uint64_t value = 0;

    while (count > 0)
        value = value << 8 | byte_at(file, at + --count);
    return value;
}

static bool has(struct file file, size_t at, const char *mark)
{
    while (*mark && byte_at(file, at++) == (unsigned char)*mark)
        mark++;
    return !*mark;
}

static struct audio lasting(const char *ending, double count, double per_second)
{
    double ms = per_second > 0 ? count * 1000 / per_second : 0;

    return (struct audio){ending, (int64_t)(ms < LONGEST_MS ? ms : LONGEST_MS)};
}

static struct audio damaged(const char *ending)
{
    return (struct audio){ending, .is_damaged = true};
}

enum { WAV_PCM = 1, WAV_FLOAT = 3, WAV_ALAW = 6, WAV_ULAW = 7, WAV_EXTENDED = 0xFFFE };

/* On the scale of 16 bits. Of the two telephone codings, it is right only near zero. */
static double level_at(struct file file, size_t at, uint64_t coding, size_t width)
{
    uint64_t bits = little(file, at, width);
    uint32_t half = (uint32_t)bits;
    float narrow = 0;
    double wide = 0;

    if (coding == WAV_ALAW || coding == WAV_ULAW)
        return (double)((bits ^ (coding == WAV_ALAW ? 0x55 : 0x7F)) & 0x7F) * 16;
    if (coding == WAV_PCM)
        return width < 2 ? (double)bits * 256 : (int16_t)(bits >> 8 * (width - 2));
    memcpy(&narrow, &half, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return (width == sizeof narrow ? narrow : wide) * -INT16_MIN;
}

static bool is_quiet(struct file file, size_t at, size_t end, uint64_t coding, size_t width)
{
    double low = level_at(file, at, coding, width);
    double high = low;

    for (; at + width <= end && high - low <= QUIET_SPAN; at += width) {
        double level = level_at(file, at, coding, width);

        low = level < low ? level : low;
        high = level > high ? level : high;
    }
    return high - low <= QUIET_SPAN;
}

/* The bytes in a sample, or 0 if the coding does not fix that. */
static size_t sample_width(uint64_t coding, uint64_t bits)
{
    if (coding == WAV_ALAW || coding == WAV_ULAW)
        return 1;
    if (coding == WAV_FLOAT)
        return bits == 32 || bits == 64 ? bits / 8 : 0;
    return coding == WAV_PCM && bits <= 64 ? (bits + 7) / 8 : 0;
}

/* A program that writes to a pipe cannot go back to fill in the size. Decoders go by the sample
 * rate, whatever the header gives as the bytes in a second. */
static struct audio probe_wav(struct file file)
{
    size_t format = 0;
    size_t formats = 0;
    size_t at = 12;

    for (; at < file.len && !has(file, at, "data"); at += 8 + (little(file, at + 4, 4) + 1) / 2 * 2)
        if (has(file, at, "fmt ") && ++formats)
            format = at + 8;

    uint64_t coding = little(file, format + (little(file, format, 2) == WAV_EXTENDED ? 24 : 0), 2);
    size_t width = sample_width(coding, little(file, format + 14, 2));
    uint64_t samples = little(file, format + 2, 2) * little(file, format + 4, 4);
    double per_second = (double)(width ? samples * width : little(file, format + 8, 4));
    if (formats != 1 || at + 8 > file.len || !samples || per_second == 0)
        return damaged("wav");

    size_t size = little(file, at + 4, 4);
    size_t rest = file.len - at - 8;
    if (size > rest + 1 && size < OPEN_WAV_SIZE)
        return damaged("wav");
    size = size && size < rest ? size : rest;

    struct audio audio = lasting("wav", (double)size, per_second);
    audio.most_ms = width ? lasting("wav", (double)rest, per_second).ms : 0;
    audio.is_silent = size == 0 || (width && is_quiet(file, at + 8, at + 8 + size, coding, width));
    return audio;
}

/* The length of the Layer III frame here, or 0. */
static size_t mp3_frame(struct file file, size_t at, double *seconds)
{
    static const size_t kbits[2][16] = {
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}};
    static const size_t rates[4][4] = {
        {11025, 12000, 8000}, {0}, {22050, 24000, 16000}, {44100, 48000, 32000}};

    if (byte_at(file, at) != 0xFF || (byte_at(file, at + 1) & 0xE6) != 0xE2)
        return 0;

    unsigned version = byte_at(file, at + 1) >> 3 & 3;
    unsigned flags = byte_at(file, at + 2);
    size_t rate = rates[version][flags >> 2 & 3];
    size_t speed = kbits[version == 3][flags >> 4];
    size_t samples = version == 3 ? 1152 : 576;
    if (!rate || !speed)
        return 0;
    *seconds = (double)samples / (double)rate;
    return samples * 125 * speed / rate + (flags >> 1 & 1);
}

static size_t tag_length(struct file file, size_t at)
{
    size_t size = 0;

    for (size_t i = 6; i < 10; i++)
        size = size << 7 | (byte_at(file, at + i) & 0x7F);
    return has(file, at, "ID3") ? size + 10 : 0;
}

/* Most encoders give the bytes in all in the first frame, though some count the tags too. */
static bool is_mp3_cut(struct file file)
{
    static const size_t places[] = {13, 21, 36};

    for (size_t i = 0; i < COUNT(places); i++) {
        size_t at = tag_length(file, 0) + places[i];

        if ((has(file, at, "Xing") || has(file, at, "Info")) && (byte_at(file, at + 7) & 3) == 3)
            return big(file, at + 12, 4) > file.len + file.len / 20;
    }
    return false;
}

/* Any bytes may look like one frame, so only those that another follows count. */
static struct audio probe_mp3(struct file file)
{
    double total = 0;
    size_t known = 0;

    for (size_t at = 0; at < file.len;) {
        double seconds = 0;
        double next = 0;
        size_t len = mp3_frame(file, at, &seconds);

        if (len && (at + len >= file.len || mp3_frame(file, at + len, &next)))
            total += seconds;
        else
            len = byte_at(file, at) == 'I' ? tag_length(file, at) : 0;
        known += len;
        at += len ? len : 1;
    }
    if (total > 0 && known > file.len / 2 && !is_mp3_cut(file))
        return lasting("mp3", total, 1);
    return has(file, 0, "ID3") || mp3_frame(file, 0, &total) ? damaged("mp3") : (struct audio){0};
}

/* The width of an EBML number; over 8 if there is none. */
static size_t ebml_width(struct file file, size_t at)
{
    size_t width = 1;

    while (width <= 8 && !(byte_at(file, at) & 0x100U >> width))
        width++;
    return width;
}

/* Browsers leave the sizes of the segment and its clusters open, so those are simply entered.
 * A recorder that was stopped may leave its last block unfinished. */
static struct audio probe_webm(struct file file)
{
    enum {
        SEGMENT = 0x18538067,
        INFO = 0x1549A966,
        SCALE = 0x2AD7B1,
        CLUSTER = 0x1F43B675,
        TIME = 0xE7,
        GROUP = 0xA0,
        BLOCK = 0xA1,
        SIMPLE_BLOCK = 0xA3,
        MOST_HEAD_BYTES = 12,
        MOST_BLOCK_BYTES = 65536,
    };
    double tick_ns = 1e6;
    double cluster = 0;
    double first = 0;
    double last = 0;
    size_t blocks = 0;

    for (size_t at = 0; at + MOST_HEAD_BYTES < file.len;) {
        size_t id_width = ebml_width(file, at);
        size_t width = ebml_width(file, at + id_width);
        if (id_width > 4 || width > 8)
            return damaged("webm");

        uint64_t id = big(file, at, id_width);
        uint64_t open = (UINT64_C(1) << 7 * width) - 1;
        uint64_t size = big(file, at + id_width, width) & open;
        bool may_be_unfinished =
            id == CLUSTER || (id == SEGMENT && size == open) ||
            ((id == GROUP || id == BLOCK || id == SIMPLE_BLOCK) && size < MOST_BLOCK_BYTES);
        at += id_width + width;
        if (size > file.len - at && !may_be_unfinished)
            return damaged("webm");
        if (id == SCALE)
            tick_ns = (double)big(file, at, size);
        if (id == TIME)
            cluster = (double)big(file, at, size);
        if (id == BLOCK || id == SIMPLE_BLOCK) {
            double time = cluster + (int16_t)big(file, at + ebml_width(file, at), 2);

            first = !blocks || time < first ? time : first;
            last = !blocks || time > last ? time : last;
            blocks++;
        }
        at += id == SEGMENT || id == INFO || id == CLUSTER || id == GROUP ? 0 : size;
    }
    return blocks ? lasting("webm", (last - first) * tick_ns, 1e9) : damaged("webm");
}

static bool holds_boxes(struct file file, size_t at)
{
    static const char *const kinds[] = {"moov", "trak", "mdia", "mvex", "moof", "traf"};

    for (size_t i = 0; i < COUNT(kinds); i++)
        if (has(file, at + 4, kinds[i]))
            return true;
    return false;
}

/* The length of the "trun" box here, whose samples last `usual` unless it gives each one's own. */
static double run_ticks(struct file file, size_t at, size_t end, uint64_t usual)
{
    enum { HAS_OFFSET = 0x1, HAS_FIRST_FLAGS = 0x4, HAS_LENGTHS = 0x100, COLUMNS = 0xF00 };
    unsigned flags = (unsigned)big(file, at + 9, 3);
    uint64_t count = big(file, at + 12, 4);
    size_t row = 4 * (size_t)__builtin_popcount(flags & COLUMNS);
    double ticks = 0;

    if (!(flags & HAS_LENGTHS))
        return (double)count * (double)usual;
    at += 16 + (flags & HAS_OFFSET ? 4 : 0) + (flags & HAS_FIRST_FLAGS ? 4 : 0);
    for (; count > 0 && at + row <= end; count--, at += row)
        ticks += (double)big(file, at, 4);
    return ticks;
}

/* What the box here gives as the usual length of a sample, or 0. */
static uint64_t usual_ticks(struct file file, size_t at)
{
    enum { HAS_OFFSET = 0x1, HAS_INDEX = 0x2, HAS_LENGTH = 0x8 };
    unsigned flags = byte_at(file, at + 11);

    if (has(file, at + 4, "trex"))
        return big(file, at + 20, 4);
    if (!has(file, at + 4, "tfhd") || !(flags & HAS_LENGTH))
        return 0;
    return big(file, at + 16 + (flags & HAS_OFFSET ? 8 : 0) + (flags & HAS_INDEX ? 4 : 0), 4);
}

/* Browsers record in fragments, which add to the length in the header. */
static struct audio probe_m4a(struct file file)
{
    enum { AAC_FRAME = 1024 };
    double scale = 0;
    double ticks = 0;
    uint64_t usual = AAC_FRAME;
    size_t timing = 0;

    for (size_t at = 0; at + 8 <= file.len;) {
        uint64_t size = big(file, at, 4) == 1 ? big(file, at + 8, 8) : big(file, at, 4);

        if (has(file, at + 4, "mdhd"))
            timing = at + 8;
        if (has(file, at + 4, "hdlr") && has(file, at + 16, "soun") && timing && scale == 0) {
            size_t width = byte_at(file, timing) == 1 ? 8 : 4;
            uint64_t stated = big(file, timing + 8 + 2 * width, width);

            scale = (double)big(file, timing + 4 + 2 * width, 4);
            ticks += stated < UINT32_MAX ? (double)stated : 0;
        }
        if (size < 8 || size > file.len - at)
            break;
        if (usual_ticks(file, at))
            usual = usual_ticks(file, at);
        if (has(file, at + 4, "trun"))
            ticks += run_ticks(file, at, at + size, usual);
        at += holds_boxes(file, at) ? 8 : size;
    }
    return scale > 0 && ticks > 0 ? lasting("m4a", ticks, scale) : damaged("m4a");
}

static struct audio probe_ogg(struct file file)
{
    enum { PAGE_HEAD = 27, OPUS_RATE = 48000 };
    size_t packet = PAGE_HEAD + byte_at(file, PAGE_HEAD - 1);
    double rate = has(file, packet, "OpusHead")     ? OPUS_RATE
                  : has(file, packet + 1, "vorbis") ? (double)little(file, packet + 12, 4)
                                                    : 0;
    int64_t samples = 0;

    for (size_t at = 0; has(file, at, "OggS");) {
        size_t parts = byte_at(file, at + PAGE_HEAD - 1);
        size_t size = PAGE_HEAD + parts;

        samples = max64(samples, (int64_t)little(file, at + 6, 8));
        for (size_t i = 0; i < parts; i++)
            size += byte_at(file, at + PAGE_HEAD + i);
        at += size;
    }
    return samples ? lasting("ogg", (double)samples, rate) : damaged("ogg");
}

static struct audio probe_flac(struct file file, size_t at)
{
    uint64_t facts = big(file, at + 18, 8);

    return facts >> 44
               ? lasting("flac", (double)(facts & ((UINT64_C(1) << 36) - 1)), (double)(facts >> 44))
               : damaged("flac");
}

static struct audio probe(struct file file)
{
    if (has(file, 0, "RIFF") && has(file, 8, "WAVE"))
        return probe_wav(file);
    if (has(file, 0, "\x1A\x45\xDF\xA3"))
        return probe_webm(file);
    if (has(file, 4, "ftyp"))
        return probe_m4a(file);
    if (has(file, 0, "OggS"))
        return probe_ogg(file);
    if (has(file, tag_length(file, 0), "fLaC"))
        return probe_flac(file, tag_length(file, 0));
    return probe_mp3(file);
}

struct audio audio_probe(const void *bytes, size_t len)
{
    struct audio audio = probe((struct file){bytes, len});

    if (!audio.most_ms)
        audio.most_ms = max64(audio.ms, lasting(NULL, (double)len * 8, LEAST_BIT_RATE).ms);
    return audio;
}

static void put(unsigned char *out, uint32_t value)
{
    for (size_t i = 0; i < sizeof value; i++)
        out[i] = (unsigned char)(value >> 8 * i);
}

void audio_wav_head(unsigned char out[WAV_HEAD_BYTES], uint32_t rate, uint32_t len)
{
    static const unsigned char blank[] =
        "RIFF....WAVEfmt \20\0\0\0\1\0\1\0........\2\0\20\0data....";

    memcpy(out, blank, sizeof blank - 1);
    put(out + 4, len + WAV_HEAD_BYTES - 8);
    put(out + 24, rate);
    put(out + 28, 2 * rate);
    put(out + 40, len);
}

/* speech_replay.c - serves a speech from the cache, at its listener's pace.
 *
 * The cursor is the sentence's index, above the offset in its audio. */
#include <inttypes.h>
#include <string.h>

#include "keeper/speech.h"
#include "lib/audio.h"
#include "lib/encoding.h"
#include "lib/speech.h"
#include "lib/text.h"
#include "sql/store/speech_cache.h"

#define AUDIO_TAG 0x01
#define PAGE_BYTES ((int64_t)(96 * KIB))
#define OFFSET_BITS 32

static int64_t index_at(const struct replay_page *page)
{
    return page->after >> OFFSET_BITS;
}

static int64_t offset_at(const struct replay_page *page)
{
    return page->after & UINT32_MAX;
}

static const json_t *sentences_in(const json_t *errand)
{
    return json_get(json_get(errand, "input"), "sentences");
}

/* An erasure leaves one empty sentence, which a listener may be past already. */
static bool is_erased(const json_t *errand)
{
    return !json_get(json_array_get(sentences_in(errand), 0), "key");
}

static json_t *dropped(void)
{
    return errand_failure(FAULT_GONE, "Its audio is no longer kept. Ask for it again.");
}

static void refuse(const json_t *errand, const json_t *failure, struct replay_page *page)
{
    replay_details(page, errand_problem(failure, json_str(json_get(errand, "input"), "path")));
}

void transcript_replay(const json_t *errand, struct replay_page *page)
{
    const json_t *outcome = json_get(errand, "outcome");

    if (json_get(outcome, "error"))
        refuse(errand, outcome, page);
    else if (outcome)
        replay_json(page, json_get(outcome, "reply"));
}

/* Gives the page the entry's next bytes, after `lead`, and moves the cursor past them. */
static void add_audio(struct db *db, const json_t *entry, const void *lead, size_t lead_len,
                      struct replay_page *page)
{
    int64_t left = max64(0, json_int(entry, "size") - offset_at(page));
    size_t len = (size_t)min64(left, PAGE_BYTES);
    char *bytes = memcpy(scope_alloc(lead_len + len + 1), lead, lead_len);

    if (len && speech_cache_read(db, entry, offset_at(page), bytes + lead_len, len))
        page->data = base64_encode(bytes, lead_len + len);
    page->after =
        left > PAGE_BYTES ? page->after + PAGE_BYTES : (index_at(page) + 1) << OFFSET_BITS;
    page->more = true;
}

static void add_event(const json_t *errand, const char *type, const json_t *members,
                      struct replay_page *page)
{
    page->bytes =
        json_text(json_merge(OBJECT(KV("type", type), KV("id", json_get(errand, "id"))), members));
}

static void replay_frames(struct db *db, const json_t *errand, struct replay_page *page)
{
    const json_t *outcome = json_get(errand, "outcome");
    const json_t *sentence = json_array_get(sentences_in(errand), (size_t)index_at(page));
    const json_t *entry = speech_cache_find(db, json_str(sentence, "key"));

    if (entry) {
        if (offset_at(page) == 0)
            add_event(errand, "speech:sentence",
                      OBJECT(KV("index", index_at(page)), KV("text", json_get(sentence, "text")),
                             KV("sample_rate", json_get(entry, "rate"))),
                      page);
        add_audio(db, entry, &(char){AUDIO_TAG}, 1, page);
        return;
    }
    if (sentence && !outcome)
        return;

    const json_t *failure = json_get(outcome, "error") ? outcome : dropped();
    if (sentence || is_erased(errand))
        add_event(errand, "speech:error",
                  OBJECT(KV("error_code", json_get(failure, "code")),
                         KV("detail", json_get(failure, "error"))),
                  page);
    else
        add_event(errand, "speech:end", NULL, page);
    page->after++;
    page->end = true;
}

/* The length of all the audio, or 0 if some is missing. */
static int64_t whole_size(struct db *db, const json_t *errand)
{
    int64_t size = 0;

    EACH (sentence, sentences_in(errand)) {
        const json_t *entry = speech_cache_find(db, json_str(sentence, "key"));

        if (!entry)
            return 0;
        size += json_int(entry, "size");
    }
    return size;
}

/* It waits for the last sentence, so that a failure can still have its status. */
static void replay_file(struct db *db, const json_t *errand, struct replay_page *page)
{
    const json_t *outcome = json_get(errand, "outcome");
    const json_t *sentence = json_array_get(sentences_in(errand), (size_t)index_at(page));
    const json_t *entry = outcome ? speech_cache_find(db, json_str(sentence, "key")) : NULL;
    unsigned char head[WAV_HEAD_BYTES];
    size_t head_len = 0;

    if (outcome && page->after == 0) {
        bool is_wav = text_is(json_str(json_get(errand, "input"), "format"), SPEECH_PCM);
        int64_t size = whole_size(db, errand);

        if (!size) {
            refuse(errand, json_get(outcome, "error") ? outcome : dropped(), page);
            return;
        }
        audio_wav_head(head, (uint32_t)json_int(entry, "rate"), (uint32_t)size);
        head_len = is_wav ? sizeof head : 0;
        page->bytes = strf("HTTP/1.1 200 OK\r\n"
                           "Content-Type: %s\r\n"
                           "Content-Length: %" PRId64 "\r\n"
                           "Connection: close\r\n\r\n",
                           is_wav ? "audio/wav" : "audio/mpeg", size + (int64_t)head_len);
    }
    if (entry)
        add_audio(db, entry, head, head_len, page);
    page->end = outcome && !entry;
}

void speech_replay(struct db *db, const json_t *errand, struct replay_page *page)
{
    if (text_is(json_str(json_get(errand, "input"), "to"), SPEAK_TO_REPLY))
        replay_file(db, errand, page);
    else
        replay_frames(db, errand, page);
}

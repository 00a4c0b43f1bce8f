#include <fcntl.h>
#include <glob.h>

#include "lib/audio.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/sentences.h"
#include "sql/store/speech_cache.h"
#include "tests/unit/store.h"
#include "tests/unit/unit.h"

static void sentences_end_where_a_reader_would_pause(UNUSED void **state)
{
    assert_json(sentences_of("Dr. Ng paid $4.20, e.g. by card. Why? No. 7 is late!\r\nNo. Done"),
                "['Dr. Ng paid $4.20, e.g. by card.','Why?','No. 7 is late!','No.','Done']");
    assert_json(sentences_of("1. Call J. Doe (twice.) Then wait."),
                "['1. Call J. Doe (twice.)','Then wait.']");
    assert_json(sentences_of("好。再见！"), "['好。','再见！']");
}

static void markdown_is_not_read_out(UNUSED void **state)
{
    assert_json(sentences_of("## Totals\n- **Net** is in [the file](http://a.b/c), `my_notes`\n"
                             "---\n```sh\n-5 is 2 * 3\n```\n| Name | Sum |\n|-|-|\n✅ 🎉"),
                "['Totals','Net is in the file, my notes','-5 is 2 * 3','Name, Sum']");
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;

    while ((text = strstr(text, part)) && ++text)
        count++;
    return count;
}

static void pieces_are_bounded_text_and_lose_no_word(UNUSED void **state)
{
    static const char *const pieces[] = {"é",  "é",   "éééééééééééééééééééééééééééééé",
                                         " ",  ". ",  ", ",
                                         "|",  "*",   "[",
                                         "。", "No.", "\"",
                                         "!",  "\t",  "1"};

    for (int round = 0; round < ROUNDS / 10; round++) {
        SCOPE;
        const char *text = unit_jumble(pieces, round % 2 ? COUNT(pieces) : 3, 80);
        const json_t *sentences = sentences_of(text);

        EACH (sentence, sentences)
            assert_in_range(json_string_length(sentence), 1, MOST_SENTENCE_BYTES);
        assert_int_equal(count_of(json_join(sentences, ""), "é"), count_of(text, "é"));
    }
}

/* On the heap, at its exact size, so that the sanitiser sees a read past the end. */
static void probe_damaged(const char *bytes, size_t whole)
{
    size_t len = unit_below(2) ? whole : 1 + unit_below(whole);
    unsigned char *copy = memcpy(xalloc(len), bytes, len);

    for (size_t left = unit_below(12); left > 0; left--)
        copy[unit_below(unit_below(2) && len > 700 ? 700 : len)] =
            (unsigned char)(unit_below(2) ? unit_random() : 0xFF * unit_below(2));
    assert_true(audio_probe(copy, len).ms >= 0);
    free(copy);
}

static void recordings_are_measured_and_any_damage_is_safe(UNUSED void **state)
{
    glob_t found;
    struct error err;

    assert_int_equal(glob("tests/harness/recordings/[!R]*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        size_t len = 0;
        const char *bytes = file_read_fd(fd, "it", MIB, &len, &err);
        struct audio audio = audio_probe(bytes, len);

        assert_int_equal(close(fd), 0);
        assert_text(audio.ending, strrchr(found.gl_pathv[i], '.') + 1);
        assert_in_range(audio.ms, 1850, 2200);
        assert_true(audio.most_ms >= audio.ms);
        assert_false(audio.is_damaged || audio.is_silent);
        for (int round = 0; round < ROUNDS / 4; round++)
            probe_damaged(bytes, len);
    }
    globfree(&found);
}

static void a_piped_wav_has_the_length_of_its_data(UNUSED void **state)
{
    unsigned char *file = scope_alloc(WAV_HEAD_BYTES + 16000);

    for (size_t i = 0; i < 2; i++) {
        audio_wav_head(file, 8000, i ? UINT32_MAX : 0);
        assert_int_equal(audio_probe(file, WAV_HEAD_BYTES + 16000).ms, 1000);
    }
    assert_true(audio_probe(file, WAV_HEAD_BYTES + 16000).is_silent);
    assert_true(audio_probe(file, 30).is_damaged);
}

/* Chromium puts Opus in them, whose frames are not AAC's 1,024 samples. */
static void fragments_last_as_long_as_their_samples_say(UNUSED void **state)
{
    static const char file[] = "\0\0\0\10ftyp"
                               "\0\0\0\34mdhd\0\0\0\0........\0\0\3\350\0\0\0\0"
                               "\0\0\0\24hdlr........soun"
                               "\0\0\0\24tfhd\0\0\0\10....\0\0\0\74"
                               "\0\0\0\20trun\0\0\0\0\0\0\0\5"
                               "\0\0\0\44trun\0\0\3\1\0\0\0\2....\0\0\0\7....\0\0\0\2....";

    assert_int_equal(audio_probe(file, sizeof file - 1).ms, 5 * 60 + 7 + 2);
}

static void silence_is_noticed_in_every_plain_coding(UNUSED void **state)
{
    static const struct {
        unsigned char coding, bits, quiet, loud;
    } kinds[] = {{1, 8, 0x80, 0x90}, {1, 24, 0, 0x10},   {1, 32, 0, 0x10},  {3, 32, 0, 0x3F},
                 {3, 64, 0, 0x40},   {6, 8, 0xD5, 0xE5}, {7, 8, 0xFF, 0xC0}};
    unsigned char file[WAV_HEAD_BYTES + 2400];

    for (size_t i = 0; i < COUNT(kinds); i++) {
        memset(file, kinds[i].quiet, sizeof file);
        audio_wav_head(file, 1000, 2400);
        file[20] = kinds[i].coding;
        file[34] = kinds[i].bits;
        assert_int_equal(audio_probe(file, sizeof file).most_ms, 2400 * 8 / kinds[i].bits);
        assert_true(audio_probe(file, sizeof file).is_silent);
        file[sizeof file - 1] = kinds[i].loud;
        assert_false(audio_probe(file, sizeof file).is_silent);
    }
}

static const char *cached(struct db *db)
{
    return json_join(db_column(db, "SELECT CAST(bytes AS TEXT) FROM speech_audio ORDER BY 1"), ",");
}

static void the_cache_drops_what_was_used_longest_ago(UNUSED void **state)
{
    struct db *db = unit_store_open();
    char part[3] = "";

    speech_cache_put(db, "a", 8000, BYTES("abcd"), 10);
    speech_cache_put(db, "b", 8000, BYTES("bbbb"), 10);
    db_exec(db, "UPDATE speech_cache SET used_at = 1");
    speech_cache_put(db, "a", 8000, BYTES("other"), 10);
    speech_cache_put(db, "c", 8000, BYTES("cccc"), 10);
    speech_cache_put(db, "d", 8000, BYTES("more than all"), 10);
    assert_text(cached(db), "abcd,cccc");
    assert_true(speech_cache_read(db, speech_cache_find(db, "a"), 1, part, 2));
    assert_text(part, "bc");
    assert_false(speech_cache_read(db, speech_cache_find(db, "a"), 3, part, 2));

    speech_cache_expire(db, clock_now() + 60 * MINUTE);
    assert_text(cached(db), "abcd,cccc");
    speech_cache_expire(db, clock_now() + MINUTE * 60 * 24);
    assert_text(cached(db), "");
    assert_true(unit_store_close(db));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sentences_end_where_a_reader_would_pause),
        TEST(markdown_is_not_read_out),
        TEST(pieces_are_bounded_text_and_lose_no_word),
        TEST(recordings_are_measured_and_any_damage_is_safe),
        TEST(a_piped_wav_has_the_length_of_its_data),
        TEST(fragments_last_as_long_as_their_samples_say),
        TEST(silence_is_noticed_in_every_plain_coding),
        TEST(the_cache_drops_what_was_used_longest_ago), /* last: it changes the folder */
    };

    return cmocka_run_group_tests_name("speech", tests, NULL, NULL);
}

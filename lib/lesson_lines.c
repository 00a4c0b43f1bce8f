#include "lib/lesson_lines.h"

#include <string.h>

#include "lib/buf.h"
#include "lib/lesson_text.h"
#include "lib/text.h"

#define MARK_START "<!-- lesson "
#define MARK_END " -->"
#define ID_DIGITS ((size_t)2 * LESSON_ID_BYTES)
#define HEADING "## Lessons from missions"
#define MOST_TEXT_BYTES (4 * MIB)

struct line {
    const char *whole, *unmarked;
    const char *id; /* or NULL */
};

/* Takes the next line off *rest. */
static bool next_line(const char **rest, struct line *line)
{
    size_t len = strcspn(*rest, "\n");

    if (!**rest)
        return false;

    const char *whole = text_copy(*rest, len);
    const char *mark = strstr(whole, MARK_START);
    const char *id = mark ? mark + strlen(MARK_START) : "";
    *rest += len + ((*rest)[len] == '\n');
    *line = (struct line){whole, whole};
    if (mark && strspn(id, "0123456789abcdef") == ID_DIGITS &&
        text_starts(id + ID_DIGITS, MARK_END)) {
        int before = (int)(mark - whole) - (mark > whole && mark[-1] == ' ');

        line->id = text_copy(id, ID_DIGITS);
        line->unmarked = strf("%.*s%s", before, whole, id + ID_DIGITS + strlen(MARK_END));
    }
    return true;
}

static const char *words_of(const struct line *line)
{
    const char *text = lesson_tidy(line->unmarked);

    return *text && strchr("-*+", *text) && (!text[1] || text[1] == ' ') ? text_trim(text + 1)
                                                                         : text;
}

json_t *lesson_lines_ids(const char *text)
{
    json_t *ids = json_array();

    for (struct line line; next_line(&text, &line);)
        if (line.id)
            PUSH(ids, line.id);
    return ids;
}

static void write_lesson(struct buf *out, const json_t *lesson)
{
    buf_printf(out, "- %s " MARK_START "%s" MARK_END "\n", json_str(lesson, "text"),
               json_str(lesson, "id"));
}

static void merge_line(struct buf *out, const struct line *line, json_t *lesson)
{
    const char *words = words_of(line);
    const char *filed = json_str(lesson, "filed");
    bool active = json_bool(lesson, "active");
    bool reworded = !text_is(words, filed) && !text_is(words, json_str(lesson, "text"));

    if (!active && filed && (!reworded || json_bool(lesson, "reverted")))
        return;
    if (reworded)
        PUT(lesson, "text", words);
    if (reworded || !active)
        PUT(lesson, "by_hand", reworded ? "reworded" : "restored");
    PUT(lesson, "active", json_true());
    if (text_is(words, json_str(lesson, "text")))
        buf_printf(out, "%s\n", line->whole);
    else
        write_lesson(out, lesson);
}

const char *lesson_lines_merge(const char *text, json_t *lessons)
{
    struct buf out = BUF(MOST_TEXT_BYTES), added = BUF(MOST_TEXT_BYTES);
    json_t *by_id = json_object(), *seen = json_object();
    size_t place = 0; /* for new lines: after the last lesson, or else their heading */

    EACH (lesson, lessons)
        PUT(by_id, json_str(lesson, "id"), lesson);
    for (struct line line; next_line(&text, &line);) {
        json_t *lesson = line.id ? json_get(by_id, line.id) : NULL;

        if (!lesson) {
            buf_printf(&out, "%s\n", line.whole);
        } else if (json_get(seen, line.id) || !*words_of(&line)) {
            buf_printf(&out, "%s\n", line.unmarked); /* a copy, which is the person's own */
        } else {
            PUT(seen, line.id, json_true());
            merge_line(&out, &line, lesson);
        }
        if (line.id || (!place && text_is(line.whole, HEADING)))
            place = out.len;
    }
    EACH (lesson, lessons) {
        if (json_get(seen, json_str(lesson, "id")) || !json_bool(lesson, "active"))
            continue;
        if (json_get(lesson, "filed"))
            json_merge(lesson, OBJECT(KV("active", json_false()), KV("by_hand", "removed")));
        else
            write_lesson(&added, lesson);
    }
    if (added.len > 0 && !place) {
        buf_printf(&out, "%s" HEADING "\n", out.len > 0 ? "\n" : "");
        place = out.len;
    }

    const char *kept = buf_finish(&out);
    return strf("%.*s%s%s", (int)place, kept, buf_finish(&added), kept + place);
}

const char *lesson_lines_unmarked(const char *text)
{
    struct buf out = BUF(MOST_TEXT_BYTES);

    if (!strstr(text, MARK_START))
        return text_is(text_trim(text), HEADING) ? "" : text;
    for (struct line line; next_line(&text, &line);)
        buf_printf(&out, "%s\n", line.unmarked);
    return buf_finish(&out);
}

json_t *lesson_lines_others(const char *text, const json_t *ids)
{
    json_t *others = json_array();

    for (struct line line; next_line(&text, &line);)
        if (!(line.id && json_holds(ids, line.id)) && *words_of(&line))
            PUSH(others, words_of(&line));
    return others;
}

#include "lib/lesson_text.h"

#include <ctype.h>
#include <string.h>

#include "lib/fields.h"
#include "lib/text.h"

#define LEAST_LESSON_BYTES 12
#define MOST_HEADING_BYTES 48
#define MOST_READ_BYTES (32 * KIB)
#define CUT_OFF_NOTE "\n\n[The answer was cut off"
#define DIGITS "0123456789"

static size_t noise_at(const char *at)
{
    for (const char *const *noise = CHOICES("**", "<!--", "-->"); *noise; noise++)
        if (text_starts(at, *noise))
            return strlen(*noise);
    return 0;
}

const char *lesson_tidy(const char *text)
{
    char *tidy = scope_alloc(strlen(text) + 1);
    size_t len = 0;

    /* Noise is taken off the end of what is kept, so dropping some cannot make more. */
    for (const char *at = text; *at; at++) {
        bool gap = (unsigned char)*at <= ' ' || *at == '\x7F';

        if (!gap || (len > 0 && tidy[len - 1] != ' '))
            tidy[len++] = (char)(gap ? ' ' : *at);
        for (size_t back = 2; back <= 4 && back <= len; back++)
            if (noise_at(tidy + len - back) == back)
                memset(tidy + (len -= back), 0, back);
    }
    return text_trim(tidy);
}

static bool starts_with_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++)
        if (strncasecmp(text, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

static bool says_nothing(const char *text)
{
    return strlen(text) < LEAST_LESSON_BYTES || text_ends(text, ":") ||
           strcasestr(text, LESSON_PLACEHOLDER) ||
           starts_with_any(text + strspn(text, "(_*"),
                           CHOICES("none", "n/a", "nothing", "not applicable", "no lesson",
                                   "no new ", "no specific", "no further", "no additional",
                                   "no significant", "there are no ", "there is no lesson",
                                   "there were no ", "there is nothing"));
}

/* One that is too long keeps the sentences that fit. Half a sentence could mean anything. */
static void take(json_t *lessons, const char *written)
{
    char *text = strf("%s", lesson_tidy(written));
    size_t len = strlen(text);

    if (len > 2 && *text == '"' && strchr(text + 1, '"') == text + len - 1)
        text = text_copy(text + 1, len -= 2);
    if (len > MOST_LESSON_BYTES) {
        for (len = MOST_LESSON_BYTES; len > 0 && !text_starts(text + len - 1, ". ");)
            len--;
        text[len] = '\0';
    }
    if (!says_nothing(text) && !json_holds(lessons, text) &&
        json_array_size(lessons) < MOST_DEBRIEF_LESSONS)
        PUSH(lessons, text);
}

static void take_json(json_t *lessons, const json_t *value)
{
    const char *text = json_is_string(value)
                           ? json_string_value(value)
                           : text_or(json_str(value, "lesson"), json_str(value, "text"));

    if (text)
        take(lessons, text + (strncasecmp(text, "lesson:", 7) == 0 ? 7 : 0));
}

static bool read_json(json_t *lessons, const char *text)
{
    const char *first = strchr(text, '{'), *last = strrchr(text, '}');
    json_t *object =
        first && last > first ? json_read(text_copy(first, (size_t)(last - first) + 1)) : NULL;
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value) {
        if (!strcasestr(key, "lesson"))
            continue;
        take_json(lessons, value);
        EACH (item, value)
            take_json(lessons, item);
    }
    return json_array_size(lessons) > 0;
}

/* What follows a list's bullet or number. NULL if the line is no item. */
static const char *item_of(const char *line)
{
    size_t digits = strspn(line, DIGITS);

    if (digits > 0 && line[digits] && strchr(".)", line[digits]) && line[digits + 1] == ' ')
        return line + digits + 2;
    for (const char *const *bullet = CHOICES("- ", "* ", "+ ", "• ", "– "); *bullet; bullet++)
        if (text_starts(line, *bullet))
            return line + strlen(*bullet);
    return NULL;
}

/* What follows "Lesson:", "Lesson 2 -" or "Key lessons learned:" at the start of a sentence. */
static const char *after_label(const char *line)
{
    for (const char *at = line; (at = strcasestr(at, "lesson")); at++) {
        const char *rest = at + strlen("lesson");
        bool begins = at == line || (at - line >= 2 && strchr(".!", at[-2])) ||
                      (at - line == 4 && strncasecmp(line, "key ", 4) == 0);

        rest += tolower((unsigned char)*rest) == 's';
        rest += starts_with_any(rest, CHOICES(" learned")) ? strlen(" learned") : 0;
        rest += strspn(rest, " #" DIGITS);
        for (const char *const *mark = CHOICES(":", "- ", "–", "—", "："); begins && *mark; mark++)
            if (text_starts(rest, *mark))
                return rest + strlen(*mark);
    }
    return NULL;
}

static bool names_lessons(const char *heading)
{
    return strcasestr(heading, "lesson") || strcasestr(heading, "takeaway") ||
           strcasestr(heading, "recommendation");
}

static bool is_heading(const char *written, const char *line)
{
    const char *bare = text_trim(written);

    return *bare == '#' || text_ends(line, ":") ||
           (strlen(line) <= MOST_HEADING_BYTES && !item_of(line) && !text_ends(line, ".") &&
            (text_ends(bare, "**") || names_lessons(line)));
}

static void read_lines(json_t *lessons, char *rest)
{
    enum { OUTSIDE, UNDER_HEADING, IN_LIST } place = OUTSIDE;

    for (const char *written; (written = strsep(&rest, "\n"));) {
        const char *line = lesson_tidy(written);
        const char *item = item_of(line += strspn(line, "#> "));
        const char *labelled = after_label(item ? item : line);

        if (!*line || text_starts(line, "```"))
            continue;
        if (!text_blank(labelled)) {
            take(lessons, labelled);
            place = place ? IN_LIST : OUTSIDE;
        } else if (is_heading(written, line)) {
            place = names_lessons(line) || (item && place) ? UNDER_HEADING : OUTSIDE;
        } else if (place == UNDER_HEADING || (place == IN_LIST && item)) {
            take(lessons, item ? item : line);
            place = IN_LIST;
        } else {
            place = OUTSIDE;
        }
    }
}

json_t *lessons_in(const char *debrief)
{
    json_t *lessons = json_array();
    const char *thought = strstr(debrief, "</think>");
    const char *answer = thought ? thought + strlen("</think>") : debrief;
    char *text = text_copy(answer, text_boundary(answer, MOST_READ_BYTES));
    char *cut = strstr(text, CUT_OFF_NOTE);

    if (strstr(text, "<think>"))
        return lessons;
    if (cut || strlen(text) < strlen(answer)) {
        char *last_line = memrchr(text, '\n', cut ? (size_t)(cut - text) : strlen(text));
        *(last_line ? last_line : text) = '\0';
    }
    if (!read_json(lessons, text))
        read_lines(lessons, text);
    return lessons;
}

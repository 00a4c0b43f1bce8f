#include "lib/citing.h"

#include <ctype.h>
#include <string.h>

#include "lib/fields.h"
#include "lib/prose.h"
#include "lib/text.h"

#define MOST_QUOTE_BYTES 4000
#define MOST_SOURCE_BYTES 600
#define MOST_LEAD_BYTES 300
#define MOST_NAMES 8
#define MOST_DEPTH 16
#define MOST_UNCLOSED 2000
/* Of a quote whose source is only words, lest it be a term with its gloss. */
#define LEAST_WORDS 4
#define DASHES CHOICES("—", "–", "--", "- ")

static const char reporting[] =
    " says said states stated notes noted reads writes reports according per quotes explains warns"
    " claims describes mentions specifies confirms concludes adds ";
static const char titling[] = " titled entitled called named title created saved heading section ";
static const char domains[] = " com org net gov edu io dev info eu uk de fr ";

/* Each opening mark, then what closes it. */
static const char *const marks[][3] = {
    {"\"", "\"", "”"}, {"“", "”", "\""}, {"„", "“", "”"}, {"«", "»"},
    {"「", "」"},      {"‘", "’"},       {"'", "'"},
};

struct search {
    json_t *found;
    int unclosed;  /* opening marks, each of which costs a search */
    json_t *notes; /* {label: text}, of the footnotes */
};

static bool is_address(const char *word)
{
    const char *host = text_copy(word, strcspn(word, "/"));
    const char *dot = strrchr(host, '.');

    return strstr(word, "://") || (dot && dot > host && prose_among(dot + 1, domains));
}

static bool is_unbalanced(const char *word, size_t len)
{
    return len > 0 && word[len - 1] == ')' && !memchr(word, '(', len);
}

/* A word without the punctuation round it, or a line number or a fragment after it. */
static const char *name_in(const char *word)
{
    word += strspn(word, "('_");

    size_t len = strstr(word, "://") ? strcspn(word, "#") : strcspn(word, ":#)");
    while (len > 0 && (strchr(".,;:!?'_", word[len - 1]) || is_unbalanced(word, len)))
        len--;
    if (len > 2 && word[len - 1] == ')' && word[len - 2] == ')')
        len--;

    const char *name =
        text_copy(word, len - (len > 2 && text_ends(text_copy(word, len), "'s") ? 2 : 0));
    return prose_is_file(name) || is_address(name) ? name : NULL;
}

static json_t *names_in(const char *source)
{
    json_t *names = json_array();
    char *rest = NULL;

    for (char *word = strtok_r(strf("%s", source), " \t[]<>`*\"", &rest);
         word && json_array_size(names) < MOST_NAMES; word = strtok_r(NULL, " \t[]<>`*\"", &rest)) {
        const char *name = name_in(word);

        if (name && !json_holds(names, name))
            PUSH(names, name);
    }
    return names;
}

static size_t words_in(const char *text)
{
    size_t words = 0;

    for (; *(text += strspn(text, " \n")); text += strcspn(text, " \n"))
        words++;
    return words;
}

/* As a title or an author is, and a sentence is not. */
static bool is_capitalised(const char *source)
{
    size_t capitals = 0;

    for (const char *word = source; *(word += strspn(word, " *_[")); word += strcspn(word, " "))
        capitals += !islower((unsigned char)*word);
    return isupper((unsigned char)source[strspn(source, "*_[")]) &&
           3 * capitals >= words_in(source);
}

static bool has_words(const char *text)
{
    while (*text && !isalnum((unsigned char)*text) && (unsigned char)*text < 0x80)
        text++;
    return *text;
}

static const char *without_label(const char *source)
{
    const char *start = source + strspn(source, " *_");
    size_t len = strcspn(start, ": ");

    return start[len] == ':' && prose_among(text_copy(start, len), " source sources src cite ref ")
               ? start + len + strspn(start + len, ":*_ ")
               : source;
}

/* With `surely`, anything will do as the source. Returns whether it was a citation. */
static bool add(struct search *search, const char *quote, const char *given, bool surely)
{
    const char *source = text_trim(text_clip(without_label(given), MOST_SOURCE_BYTES));
    const json_t *names = names_in(source);
    bool is_title = words_in(quote) >= LEAST_WORDS &&
                    (is_capitalised(source) || prose_among(source, " task memory ") ||
                     text_is(source, "the task"));

    if (!has_words(quote) || !*source ||
        !(surely || is_title || json_array_size(names) > 0 || without_label(given) != given))
        return false;

    json_t *citation = OBJECT(KV("quote", text_trim(text_clip(quote, MOST_QUOTE_BYTES))),
                              KV("source", source), KV("names", names));
    EACH (earlier, search->found)
        if (json_equal(earlier, citation))
            return true;
    if (json_array_size(search->found) <= MOST_CITATIONS)
        PUSH(search->found, citation);
    return true;
}

/* The length of what a bracket encloses, with the brackets; 0 if it is not closed soon. */
static size_t bracketed(const char *text)
{
    char close = *text == '(' ? ')' : ']';
    int depth = 0;

    for (size_t len = 0; text[len] && len < MOST_SOURCE_BYTES; len++) {
        depth += (text[len] == *text) - (text[len] == close);
        if (depth == 0)
            return len + 1;
    }
    return 0;
}

/* To the end of its sentence, or of its table's cell. */
static const char *phrase_at(const char *text)
{
    size_t len = 0;

    while (text[len] && len < MOST_SOURCE_BYTES && !strchr("|\"", text[len]) &&
           !text_starts(text + len, "“") &&
           !(strchr(".;", text[len]) && (!text[len + 1] || text[len + 1] == ' ') &&
             !(len > 1 && text[len - 2] == ' ')))
        len++;
    return text_copy(text, text_boundary(text, len));
}

static const char *if_it_names(const char *text)
{
    return json_array_size(names_in(text)) > 0 ? text : NULL;
}

/* The source that comes straight after a quote, or NULL. */
static const char *source_after(const struct search *search, const char *at)
{
    at += strspn(at, ".,*_ ");

    size_t len = *at == '(' || *at == '[' ? bracketed(at) : 0;
    if (len > 0 && *at == '[' && at[len] == '(' && bracketed(at + len))
        return text_copy(at, len + bracketed(at + len));
    if (len > 0) {
        const char *inside = text_copy(at + 1, len - 2);

        return *at == '[' ? text_or(json_str(search->notes, inside + (*inside == '^')), inside)
                          : inside;
    }
    len = prose_starts(at, DASHES);
    if (len > 0)
        return phrase_at(at + len);
    len = prose_starts(at, CHOICES("|", "from ", "per ", "according to "));
    if (len > 0)
        return if_it_names(phrase_at(at + len));
    return without_label(at) != at ? phrase_at(at) : NULL;
}

/* The file or address that the words before a quote say it is from, or NULL. */
static const char *source_before(const char *line, size_t len, bool needs_verb)
{
    size_t from = len;

    while (from > 0 && len - from < MOST_LEAD_BYTES &&
           !(from > 1 && line[from - 1] == ' ' && strchr(".!?", line[from - 2])))
        from--;

    char *lead = text_repair(line + from, len - from);
    const json_t *names = names_in(lead);
    bool reports = !needs_verb;
    for (char *word; !reports && (word = strsep(&lead, " ,:*"));)
        reports = prose_among(word, reporting);
    return reports && json_array_size(names) > 0 ? json_join(names, ", ") : NULL;
}

static bool is_letter(char c)
{
    return isalnum((unsigned char)c);
}

/* If a quote opens here: where it ends, and *inside. Else NULL. Quotes inside it are passed over,
 * since a mark that closes never comes before a letter. */
static const char *quote_at(struct search *search, const char *line, const char *at,
                            const char **inside)
{
    size_t kind = 0;

    while (kind < COUNT(marks) && (*at != *marks[kind][0] || !text_starts(at, marks[kind][0])))
        kind++;
    if (kind == COUNT(marks) || (at > line && is_letter(at[-1])) ||
        search->unclosed == MOST_UNCLOSED)
        return NULL;

    const char *start = at + strlen(marks[kind][0]);
    const char *const closers[] = {marks[kind][1], marks[kind][2], NULL};
    int depth = 0;
    for (const char *end = start; *end && end - start < MOST_QUOTE_BYTES; end++) {
        size_t len = prose_starts(end, closers);

        if (len > 0 && is_letter(end[len])) {
            depth += end[-1] == ' ';
        } else if (len > 0 && depth-- == 0) {
            *inside = text_copy(start, (size_t)(end - start));
            return end + len;
        }
    }
    search->unclosed++;
    return NULL;
}

static bool follows_a_title(const char *line, const char *at)
{
    const char *end = at;

    while (end > line && strchr(" :*", end[-1]))
        end--;
    for (at = end; at > line && is_letter(at[-1]);)
        at--;
    return prose_among(text_copy(at, (size_t)(end - at)), titling);
}

/* Returns whether it found any. */
static bool search_line(struct search *search, const char *line)
{
    bool any = false;

    for (const char *at = line, *lead = line;
         *at && json_array_size(search->found) <= MOST_CITATIONS;) {
        const char *quote = NULL;
        const char *end = quote_at(search, line, at, &quote);

        if (!end) {
            at++;
            continue;
        }
        const char *after = source_after(search, end);
        const char *before = source_before(lead, (size_t)(at - lead), true);
        if (!prose_is_file(quote) && !follows_a_title(line, at))
            any |= (after && (!before || if_it_names(after)) && add(search, quote, after, false)) ||
                   (before && add(search, quote, before, false));
        lead = at = end;
    }
    return any;
}

static const char *line_at(const json_t *lines, size_t at)
{
    const char *line = text_or(json_string_value(json_array_get(lines, at)), "");

    return line + strspn(line, " \t");
}

/* The source on a line of its own, under a quote; or NULL. */
static const char *attribution(const struct search *search, const char *line)
{
    const char *start = line + strspn(line, "> *_");
    size_t dash = prose_starts(start, DASHES);

    if (dash > 0)
        return *start == '-' && start[1] == ' ' && words_in(start) > 2 ? NULL : start + dash;
    return without_label(start) != start       ? start
           : *start == '(' && bracketed(start) ? source_after(search, start)
                                               : NULL;
}

/* Whether the rest of a block is set off from its words, as a link inside a sentence is not. */
static bool is_set_off(const char *at)
{
    size_t len = *at == '(' || *at == '[' ? bracketed(at) : 0;

    if (at[-1] != ' ')
        return false;
    if (len == 0)
        return prose_starts(at, DASHES) && *at != '-' && words_in(at) <= LEAST_WORDS + 2;
    if (*at == '[' && at[len] == '(' && strchr(".!?\"", at[-2]))
        len += bracketed(at + len);
    return !at[len + strspn(at + len, ".*_")];
}

/* A source that ends the block's last line. It is cut off. */
static const char *take_trailing_source(const struct search *search, char *body)
{
    for (size_t len = strlen(body), at = len; at-- > 2 && len - at < MOST_SOURCE_BYTES;) {
        const char *source = is_set_off(body + at) ? source_after(search, body + at) : NULL;

        if (source && if_it_names(source)) {
            body[at] = '\0';
            return source;
        }
    }
    return NULL;
}

static const char *unquoted(struct search *search, const char *body)
{
    const char *start = text_trim(body + strspn(body, " *_"));
    const char *inside = NULL;
    const char *end = quote_at(search, start, start, &inside);

    return end && !has_words(end) ? inside : body;
}

/* Reads the block quote that starts at this line, and returns the line after it. */
static size_t search_block(struct search *search, const json_t *lines, size_t first)
{
    json_t *parts = json_array();
    const char *source = NULL;
    size_t at = first;

    for (; !source && *line_at(lines, at) == '>'; at++) {
        const char *line = line_at(lines, at);

        source = at > first ? attribution(search, line) : NULL;
        if (!source)
            PUSH(parts, line + strspn(line, "> "));
    }
    char *body = text_trim(json_join(parts, " "));
    if (!source && (search_line(search, body) || prose_starts(body, CHOICES("[!", "**Note"))))
        return at;

    const char *lead =
        first ? line_at(lines, first - 1 - (first > 1 && !*line_at(lines, first - 1))) : "";
    if (!source)
        source = take_trailing_source(search, body);
    if (!source)
        source = attribution(search, line_at(lines, at + !*line_at(lines, at)));
    if (!source && text_ends(lead, ":") && !strcasestr(lead, "saved") && !strcasestr(lead, "wrote"))
        source = source_before(lead, strlen(lead), false);
    if (source)
        (void)add(search, unquoted(search, body), source, false);
    return at;
}

/* "[1]: source", "[^a]: source", "[1] source"; or "1. source", if that names a file or a page. */
static json_t *footnotes(const json_t *lines)
{
    json_t *notes = json_object();

    for (size_t at = 0; at < json_array_size(lines); at++) {
        const char *line = line_at(lines, at) + prose_starts(line_at(lines, at), CHOICES("- "));
        const char *label = line + strspn(line, "[^");
        size_t len = *line == '[' ? strcspn(label, "] ") : strspn(label, "0123456789");
        const char *text = label + len + strspn(label + len, "]:. ");

        if (len > 0 && (*line == '[' ? label[len] == ']' : label[len] == '.' && if_it_names(text)))
            PUT(notes, text_copy(label, len), text);
    }
    return notes;
}

static void search_prose(struct search *search, const char *text)
{
    const json_t *lines = prose_lines(text);

    search->notes = footnotes(lines);
    for (size_t at = 0; at < json_array_size(lines);) {
        if (*line_at(lines, at) == '>')
            at = search_block(search, lines, at);
        else
            (void)search_line(search, line_at(lines, at++));
    }
}

/* A value may have very many strings, so one that cites nothing must leave no memory behind. */
static bool cites_any(struct search *search, const char *text)
{
    SCOPE;
    struct search trial = *search;

    trial.found = json_array();
    search_prose(&trial, text);
    if (json_array_size(trial.found) > 0)
        return true;
    trial.found = search->found;
    trial.notes = NULL;
    *search = trial;
    return false;
}

static void search_value(struct search *search, json_t *value, int depth)
{
    const char *source = text_or(json_str(value, "source"),
                                 text_or(json_str(value, "url"), json_str(value, "file")));

    if (json_array_size(search->found) > MOST_CITATIONS)
        return;
    if (json_is_string(value) && cites_any(search, json_string_value(value)))
        search_prose(search, json_string_value(value));
    else if (json_str(value, "quote") && source)
        (void)add(search, json_str(value, "quote"), source, true);
    else if (depth < MOST_DEPTH)
        EACH (part, json_object_size(value) > 0 ? json_values(value) : value)
            search_value(search, part, depth + 1);
}

json_t *citations_in(const char *text)
{
    struct search search = {json_array()};
    char *bare = text_trim(text);

    if (text_starts(bare, "```json") && text_ends(bare, "\n```")) {
        bare[strlen(bare) - strlen("```")] = '\0';
        bare = text_trim(bare + strlen("```json"));
    }
    json_t *value = *bare == '{' || *bare == '[' ? json_read(bare) : NULL;
    if (value)
        search_value(&search, value, 0);
    else
        search_prose(&search, text);
    return search.found;
}

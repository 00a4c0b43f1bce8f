#include "lib/claims.h"

#include <ctype.h>
#include <string.h>

#include "lib/fields.h"
#include "lib/prose.h"
#include "lib/text.h"

#define MOST_TOKENS 120 /* of a sentence */
#define MOST_NAME_WORDS 5
#define MOST_NAME_BYTES 300
#define GAPS " \t*|[]"

static const char saving[] = " saved wrote written created generated exported stored produced ";
static const char changing[] = " updated appended edited modified rewrote rewritten revised added ";
/* These speak of a file only when the writer is their subject. */
static const char making[] = " put placed drafted compiled prepared archived recorded made built ";
static const char speakers[] = " i i've we we've ";
static const char openers[] = " successfully done also then and finally just now ok , : ";
static const char helpers[] =
    " has have had been was were is are now also just successfully all both ";
static const char determiners[] = " the a an your this that its their any each previously newly ";
static const char hedges[] =
    " not no never nothing none neither nor cannot unable failed will would could should can may "
    "might"
    " must shall be if when whenever once unless until whether i'll we'll i'd you you've suppose ";
static const char bygones[] = " earlier previously already ";
static const char breaks[] = " but however although though because so while which that whereas ; ";
static const char leading_to[] = " to as into in at under inside called named titled ";
static const char leading_away[] =
    " from of on for about using with by against per via than like see after before without not"
    " except instead ";
static const char fillers[] =
    " a an the your our new file files folder workspace markdown text "
    "csv json html pdf excel single"
    " separate following both local output document note current working directory name here : ( ";
static const char works[] =
    " report reports summary result results draft analysis output brief memo comparison findings"
    " deliverable deliverables write-up writeup document table file files answer it everything ";
static const char predicates[] = " is was has shows contains remains were are had ";

struct token {
    const char *text;
    bool is_file;
};

struct sentence {
    struct token tokens[MOST_TOKENS];
    int count;
    bool has_file;
};

/* How firmly some words say that a file was saved. */
enum force { NO_CLAIM, UNSURE, SURE, CHANGED };

struct reading {
    json_t *claims;
    enum force heralded; /* by a line such as "Files created:", for the list below it */
};

static bool is(const struct sentence *sentence, int at, const char *list)
{
    return at >= 0 && at < sentence->count && prose_among(sentence->tokens[at].text, list);
}

static bool is_file(const struct sentence *sentence, int at)
{
    return at >= 0 && at < sentence->count && sentence->tokens[at].is_file;
}

static void claim(struct reading *reading, const char *path, enum force force)
{
    json_t *found = NULL;

    EACH (earlier, reading->claims)
        if (text_is(json_str(earlier, "path"), path))
            found = earlier;
    if (force == NO_CLAIM || (!found && json_array_size(reading->claims) == MOST_CLAIMS))
        return;
    if (!found) {
        found = OBJECT(KV("path", path), KV("unsure", json_true()));
        PUSH(reading->claims, found);
    }
    if (force != UNSURE)
        (void)json_object_del(found, "unsure");
    if (force == CHANGED)
        PUT(found, "changed", json_true());
}

static bool clause_has(const struct sentence *sentence, int before, const char *list)
{
    for (int at = before - 1; at >= 0 && !is(sentence, at, breaks); at--)
        if (is(sentence, at, list))
            return true;
    return false;
}

static int skip_back(const struct sentence *sentence, int at, const char *list)
{
    while (is(sentence, at, list))
        at--;
    return at;
}

/* "As you asked, I saved it" is no hedge: only what follows the writer's own "I" counts. */
static bool is_hedged(const struct sentence *sentence, int verb)
{
    if (is(sentence, verb - 1, " and ") && clause_has(sentence, verb, speakers))
        return clause_has(sentence, verb, " if would could should might be haven't not ") &&
               (is(sentence, verb - 2, saving) || !clause_has(sentence, verb, " did "));
    for (int at = verb - 1; at >= 0 && !is(sentence, at, breaks); at--) {
        if (is(sentence, at, hedges) || text_ends(sentence->tokens[at].text, "n't"))
            return true;
        if (is(sentence, at, speakers) ||
            (is(sentence, at, " , ") && !is(sentence, 0, " if when once ")))
            return is(sentence, at - 1, " if when once whether until unless ");
    }
    return false;
}

/* "The report is in ...", "you can find the results in ...", or "see a.md for the full text". */
static bool points_at_work(const struct sentence *sentence, int at)
{
    if (is(sentence, at, " see "))
        return is_file(sentence, at + 1) && is(sentence, at + 4, " full complete ");
    if (is(sentence, at, " output deliverable "))
        return at == 0 && is(sentence, 1, " : ");
    if (is(sentence, at, " find "))
        return is(sentence, at + 1, works) || is(sentence, at + 2, works) ||
               is(sentence, at + 3, works);
    if (!is(sentence, at, " is are ") || is_hedged(sentence, at) ||
        !clause_has(sentence, at, works))
        return false;
    while (is(sentence, at + 1, " now available ready located attached "))
        at++;
    return is(sentence, at + 1, " in at as : ");
}

static enum force force_of(const struct sentence *sentence, int verb)
{
    bool changes = is(sentence, verb, changing);
    int subject = skip_back(sentence, verb - 1, helpers);

    if (!changes && !is(sentence, verb, saving) && !is(sentence, verb, making))
        return points_at_work(sentence, verb) ? UNSURE : NO_CLAIM;
    if (is_hedged(sentence, verb) || is(sentence, verb - 1, determiners) ||
        is(sentence, verb + 1, " by nothing no "))
        return NO_CLAIM;

    enum force firm = changes ? CHANGED : SURE;
    if (clause_has(sentence, verb, bygones) || is(sentence, verb, " added "))
        firm = UNSURE;
    if (is(sentence, subject, speakers) || skip_back(sentence, verb - 1, openers) < 0 ||
        (is(sentence, verb - 1, openers) &&
         (clause_has(sentence, verb, speakers) || is(sentence, 0, saving))))
        return is(sentence, verb, making) ? UNSURE : firm;
    if (is(sentence, verb, making) && !clause_has(sentence, verb, " been "))
        return NO_CLAIM;
    if (clause_has(sentence, verb, " been now successfully "))
        return firm;
    if (is(sentence, verb - 1, " is are "))
        return clause_has(sentence, verb, works) || is_file(sentence, subject) ? UNSURE : NO_CLAIM;

    bool is_headline = is(sentence, verb, " saved ") || is(sentence, verb - 1, works);
    return is_headline && subject == verb - 1 ? firm : UNSURE;
}

/* "a.md and b.md have been saved", but not "the summary of a.md has been saved". */
static void claim_subjects(struct reading *reading, const struct sentence *sentence, int verb,
                           enum force force)
{
    int last = skip_back(sentence, skip_back(sentence, verb - 1, helpers), " file files ) ");
    int first = last;

    while (is_file(sentence, first) || is(sentence, first, " and , "))
        first--;
    if (is(sentence, verb, " wrote is are find see ") || clause_has(sentence, verb, speakers) ||
        is(sentence, skip_back(sentence, first, determiners), leading_away) ||
        is(sentence, skip_back(sentence, first, determiners), " in to "))
        return;
    for (int at = first + 1; at <= last && is_file(sentence, last); at++)
        if (is_file(sentence, at))
            claim(reading, sentence->tokens[at].text,
                  is(sentence, verb + 1, " to as into ") ? UNSURE : force);
}

static bool may_be_in_a_name(const char *word)
{
    return isupper((unsigned char)*word) || isdigit((unsigned char)*word);
}

/* The files after a verb. Returns where its reach ends. */
static int claim_objects(struct reading *reading, const struct sentence *sentence, int verb,
                         enum force force)
{
    enum force here = is(sentence, verb, " is are find ") ? NO_CLAIM : force;
    bool direct = here != NO_CLAIM, strayed = false;
    int at = verb + 1;

    for (; at < sentence->count && !is(sentence, at, breaks) && !force_of(sentence, at); at++) {
        const char *word = sentence->tokens[at].text;

        if (is_file(sentence, at)) {
            if (!is(sentence, at - 1, " and , ") || !is(sentence, at + 1, predicates))
                claim(reading, word, here);
            direct = false;
        } else if (is(sentence, at, leading_to)) {
            /* In "a summary of the figures in a.csv", that file may be where the figures are. */
            here = strayed && is(sentence, at, " in at inside under to ") ? UNSURE : force;
            direct = false;
        } else if (is(sentence, at, leading_away) ||
                   (text_ends(word, "ing") && !is(sentence, at, fillers))) {
            here = NO_CLAIM;
            strayed = true;
        } else if (is(sentence, at, " : ") && !is(sentence, at - 1, leading_away) &&
                   (strayed || is(sentence, verb, " is are "))) {
            here = UNSURE;
        } else if (is(sentence, at, " and , ")) {
            direct = false;
        } else if (!direct && !is(sentence, at, fillers) && !is(sentence, at, works) &&
                   !may_be_in_a_name(word)) {
            here = NO_CLAIM;
        }
    }
    return at;
}

static void read_sentence(struct reading *reading, const struct sentence *sentence, bool may_herald)
{
    for (int at = 0; (may_herald || sentence->has_file) && at < sentence->count;) {
        enum force force = force_of(sentence, at);

        if (force == NO_CLAIM) {
            at++;
            continue;
        }
        claim_subjects(reading, sentence, at, force);

        int end = claim_objects(reading, sentence, at, force);
        bool strays = false;
        for (; at < end; at++)
            strays = strays || is(sentence, at, leading_away) || is_file(sentence, at);
        if (may_herald && end == sentence->count)
            reading->heralded = strays ? UNSURE : force;
    }
    if (may_herald && sentence->count <= 3 && is(sentence, 0, " deliverables deliverable output "))
        reading->heralded = UNSURE;
}

static void add_token(struct sentence *sentence, const char *text, bool file)
{
    if (*text && sentence->count < MOST_TOKENS)
        sentence->tokens[sentence->count++] = (struct token){text, file};
    sentence->has_file = sentence->has_file || file;
}

#define QUOTES CHOICES("`", "\"", "“", "”")

/* A name with spaces shows only by the quotes round it. Returns how much it took. */
static size_t take_quoted_name(struct sentence *sentence, const char *text)
{
    const char *start = text + prose_starts(text, QUOTES);
    size_t len = 0, words = 1;

    if (start == text)
        return 0;
    while (start[len] && len < MOST_NAME_BYTES && !prose_starts(start + len, QUOTES))
        words += start[len++] == ' ';

    const char *name = text_copy(start, len);
    if (*name == ' ' || !prose_starts(start + len, QUOTES) || words > MOST_NAME_WORDS ||
        !prose_is_file(name) || (words > 1 && strchr(name, '.') < strrchr(name, ' ')) ||
        prose_among(text_copy(name, strcspn(name, " ")), saving))
        return 0;
    add_token(sentence, name, true);
    return (size_t)(start - text) + len + prose_starts(start + len, QUOTES);
}

static size_t word_length(const char *text)
{
    size_t len = 0;

    while (text[len] && !strchr(GAPS "(),;", text[len]) && !prose_starts(text + len, QUOTES) &&
           !prose_starts(text + len, CHOICES("—", "–", "\u00a0")))
        len++;
    return len;
}

/* Returns the punctuation that came after it. */
static const char *take_word(struct sentence *sentence, const char *text, size_t len)
{
    char *word = text_copy(text, len);
    char *apostrophe = strstr(word, "’");

    if (apostrophe)
        word = strf("%.*s'%s", (int)(apostrophe - word), word, apostrophe + strlen("’"));
    word += prose_starts(word, CHOICES("'", "‘", "sandbox:", "file:/"));

    size_t end = strlen(word);
    while (end > 0 && strchr(".:!?'_", word[end - 1]))
        end--;

    const char *bare = text_copy(word, end);
    bool file = prose_is_file(bare);
    if (file || isalnum((unsigned char)*bare))
        add_token(sentence, bare, file);
    if (strchr(word + end, ':'))
        add_token(sentence, ":", false);
    return word + end;
}

/* Reads one sentence, and returns what follows it. A question has no tokens. */
static const char *take_sentence(struct sentence *sentence, const char *at)
{
    sentence->count = 0;
    sentence->has_file = false;
    while (*at) {
        size_t len = take_quoted_name(sentence, at);

        if (len == 0 && (len = word_length(at)) > 0) {
            const char *after = take_word(sentence, at, len);

            if (strchr(after, '?'))
                sentence->count = 0;
            if (strpbrk(after, ".!?") && !is(sentence, sentence->count - 1, " e.g i.e vs "))
                return at + len;
        } else if (len == 0 && strchr("(,;", *at)) {
            add_token(sentence, text_copy(at, 1), false);
        } else if (len == 0) {
            len = prose_starts(at, CHOICES("—", "–", "\u00a0", "“", "”"));
        }
        at += len ? len : 1;
    }
    return at;
}

/* Past a list's bullet or number, or a table's edge; NULL if the line has none. */
static const char *item_in(const char *line)
{
    size_t digits = strspn(line, "0123456789");

    if (digits && prose_starts(line + digits, CHOICES(". ", ") ")))
        return line + digits + 2;

    size_t bullet = prose_starts(line, CHOICES("- ", "* ", "+ ", "• ", "|"));
    return bullet ? line + bullet : NULL;
}

/* An item names its file first, or after a short label. */
static void claim_item(struct reading *reading, const struct sentence *sentence)
{
    int at = 0;

    while (at < MOST_NAME_WORDS && at < sentence->count && !is_file(sentence, at))
        at++;
    if (is_file(sentence, at) && (at == 0 || is(sentence, at - 1, " : ( ")))
        claim(reading, sentence->tokens[at].text,
              clause_has(sentence, sentence->count, " not failed couldn't wasn't rejected ")
                  ? NO_CLAIM
              : at == 0 ? reading->heralded
                        : UNSURE);
}

static void read_line(struct reading *reading, const char *line)
{
    const char *item = item_in(line);
    const char *rest = item ? item : line;
    struct sentence sentence;

    for (bool first = true; *rest; first = false) {
        rest = take_sentence(&sentence, rest);
        if (first && reading->heralded && (item || (is_file(&sentence, 0) && sentence.count == 1)))
            claim_item(reading, &sentence);
        else if (!item)
            reading->heralded = NO_CLAIM;
        read_sentence(reading, &sentence,
                      !item && !*rest &&
                          (*line == '#' || text_starts(line, "**") ||
                           is(&sentence, sentence.count - 1, " : ")));
    }
}

json_t *claims_of_saving(const char *text)
{
    struct reading reading = {json_array()};

    EACH (each, prose_may_name_a_file(text) ? prose_lines(text) : NULL) {
        const char *line = text_trim(json_string_value(each));

        if (*line != '>')
            read_line(&reading, line);
    }
    return reading.claims;
}

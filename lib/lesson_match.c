#include "lib/lesson_match.h"

#include <ctype.h>
#include <string.h>

#include "lib/arena.h"
#include "lib/text.h"

#define MOST_WORDS 64
#define MOST_WORD_BYTES 60

/* Each list has a space on both sides of every word. */
static const char fillers[] =
    " a always an and any are as at be been being by can could did do does each every for from has"
    " have i in is it its just make must need needs of on or please remember s should so sure that"
    " the their them there these they this those was we were when whenever which will with would"
    " you your ensure important best better good agent agents try prefer use uses using used if"
    " rather ever ";
static const char denials[] =
    " not never no nor cannot dont avoid avoiding without skip skipping stop forget refrain instead"
    " than over nicht nie niemals kein keine pas jamais nunca non niet geen inte ikke ";
static const char decisive[] =
    " only all except unless up down more less fewer most least last oldest newest ascending"
    " descending under above below off out rarely seldom bad wrong useless pointless harmful risky"
    " waste wastes wasteful unnecessary optional worse fails ignore omit exclude disable ";

/* The first word of a row stands for the rest. They are stems. */
static const char *const synonyms[] = {
    " check verify confirm validat doublecheck ",
    " writ sav written wrot ",
    " delet remov eras ",
    " folder directory ",
    " error failur ",
    " larg big hug ",
    " short brief concis ",
    " total sum ",
    " answer reply respons respond ",
    " split divid ",
    " fetch download retriev ",
    " run execut ",
    " creat generat produc ",
    " cit referenc ",
    " guess assum ",
    " start begin ",
};

enum order { IN_TIME, IN_DIRECTION, ORDERS };

/* Bits, since a word may be used on both sides. */
enum { FORMER = 1, LATTER = 2 };
enum { AFFIRMED = 1, DENIED = 2 };

struct word {
    const char *stem;
    unsigned sense, side[ORDERS];
    bool decides;
};

struct gist {
    const char *text;
    struct word words[MOST_WORDS];
    size_t count;
    bool denies, overflows;
};

/* How far the reading of a text has come. */
struct reading {
    struct gist *gist;
    bool denied;
    unsigned side[ORDERS];
    bool leads[ORDERS]; /* the clause began with its pivot, as in "Before B, A" */
};

static bool is_in(const char *list, const char *word)
{
    size_t len = strlen(word);

    for (const char *at = list; len && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[len] == ' ')
            return true;
    return false;
}

static bool drop_ending(char *word, const char *ending, size_t least_left)
{
    bool drops = strlen(word) >= strlen(ending) + least_left && text_ends(word, ending);

    if (drops)
        word[strlen(word) - strlen(ending)] = '\0';
    return drops;
}

static const char *stem_of(char *word)
{
    if (drop_ending(word, "ies", 2) || drop_ending(word, "ied", 2))
        word = strf("%sy", word);
    else if (!text_ends(word, "ss"))
        (void)drop_ending(word, "s", 3);
    (void)(drop_ending(word, "ing", 3) || drop_ending(word, "ed", 3) ||
           drop_ending(word, "ly", 4) || drop_ending(word, "e", 3));

    size_t len = strlen(word);
    if (len > 3 && word[len - 1] == word[len - 2] && word[len - 1] != 's')
        word[len - 1] = '\0';
    for (size_t i = 0; i < COUNT(synonyms); i++)
        if (is_in(synonyms[i], word))
            return text_copy(synonyms[i] + 1, strcspn(synonyms[i] + 1, " "));
    return word;
}

static const struct word *find(const struct gist *gist, const char *stem)
{
    for (size_t i = 0; i < gist->count; i++)
        if (strcmp(gist->words[i].stem, stem) == 0)
            return &gist->words[i];
    return NULL;
}

static void add_word(struct reading *reading, char *written)
{
    struct gist *gist = reading->gist;
    bool plain = strspn(written, "abcdefghijklmnopqrstuvwxyz") == strlen(written);
    bool decides = !plain || is_in(decisive, written) || text_starts(written, "un");
    const char *stem = plain ? stem_of(written) : written;
    const struct word *known = find(gist, stem);

    if (!known && gist->count == MOST_WORDS) {
        gist->overflows = true;
        return;
    }

    struct word *word = &gist->words[known ? (size_t)(known - gist->words) : gist->count++];
    word->stem = stem;
    word->decides = word->decides || decides;
    word->sense |= reading->denied ? DENIED : AFFIRMED;
    for (size_t order = 0; order < ORDERS; order++)
        word->side[order] |= reading->side[order];
    gist->denies = gist->denies || reading->denied;
}

/* The words to come are on one side, so those that have gone were on the other. */
static void pivot(struct reading *reading, enum order order, unsigned side)
{
    struct gist *gist = reading->gist;

    for (size_t i = 0; i < gist->count; i++)
        if (!gist->words[i].side[order])
            gist->words[i].side[order] = side ^ (FORMER | LATTER);
    reading->side[order] = side;
    reading->leads[order] = gist->count == 0;
    reading->denied = reading->denied && (order != IN_TIME || gist->count == 0);
}

static void end_clause(struct reading *reading)
{
    reading->denied = false;
    for (size_t order = 0; order < ORDERS; order++) {
        if (reading->leads[order])
            reading->side[order] ^= FORMER | LATTER;
        reading->leads[order] = false;
    }
}

static void read_word(struct reading *reading, char *word)
{
    (void)drop_ending(word, "'s", 1);
    if (is_in(denials, word) || text_ends(word, "n't"))
        reading->denied = !reading->denied;
    else if (is_in(" before prior then ", word))
        pivot(reading, IN_TIME, LATTER);
    else if (text_is(word, "after"))
        pivot(reading, IN_TIME, FORMER);
    else if (is_in(" to into ", word))
        pivot(reading, IN_DIRECTION, LATTER);
    else if (text_is(word, "but"))
        end_clause(reading);
    else if (text_is(word, "from"))
        pivot(reading, IN_DIRECTION, FORMER);
    else if (!is_in(fillers, word))
        add_word(reading, word);
}

/* In lower case, with typographers' quotes and dashes (U+2000 to U+203F) made plain. */
static char *levelled(const char *text)
{
    char *plain = scope_alloc(strlen(text) + 1), *out = plain;

    for (const char *at = text; *at; at++) {
        if (text_starts(at, "\xE2\x80") && at[2]) {
            *out++ = (char)(text_starts(at, "’") ? '\'' : text_starts(at, "—") ? ',' : ' ');
            at += 2;
        } else if (strncasecmp(at, "double-check", strlen("double-check")) == 0) {
            at += strlen("double");
        } else {
            *out++ = (char)tolower((unsigned char)*at);
        }
    }
    return plain;
}

static bool is_letter(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80 || (c && strchr("<>=%$+", c));
}

const struct gist *gist_of(const char *text)
{
    struct gist *gist = scope_alloc(sizeof *gist);
    struct reading reading = {gist};

    gist->text = levelled(text);
    for (const char *at = gist->text; *at;) {
        size_t len = *at == '-' && isdigit((unsigned char)at[1]);

        while (is_letter(at[len]) ||
               (len > 0 && at[len] && strchr("_./'", at[len]) && is_letter(at[len + 1])))
            len++;
        if (len > MOST_WORD_BYTES)
            gist->overflows = true;
        else if (len > 0)
            read_word(&reading, text_copy(at, len));
        else if (strchr(",;:.!?", *at))
            end_clause(&reading);
        at += len ? len : 1;
    }
    return gist;
}

/* The nearest word in that direction which the other has too; "" at the text's end. */
static const char *neighbour(const struct gist *gist, size_t at, int step, const struct gist *other)
{
    for (at += (size_t)step; at < gist->count; at += (size_t)step)
        if (find(other, gist->words[at].stem))
            return gist->words[at].stem;
    return "";
}

static bool swaps_a_word(const struct gist *one, const struct gist *other)
{
    for (size_t i = 0; i < one->count; i++)
        for (size_t j = 0; !find(other, one->words[i].stem) && j < other->count; j++)
            for (int step = -1; step <= 1 && !find(one, other->words[j].stem); step += 2)
                if (text_is(neighbour(one, i, step, other), neighbour(other, j, step, one)))
                    return true;
    return false;
}

static bool adds_what_decides(const struct gist *gist, const struct gist *other)
{
    for (size_t i = 0; i < gist->count; i++)
        if (gist->words[i].decides && !find(other, gist->words[i].stem))
            return true;
    return false;
}

static bool contradicts(const struct gist *one, const struct gist *other)
{
    unsigned moved_to[ORDERS] = {0};
    const struct word *last_number = NULL;

    for (const struct word *word = one->words; word < one->words + one->count; word++) {
        const struct word *twin = find(other, word->stem);

        if (!twin)
            continue;
        if (!(word->sense & twin->sense))
            return true;
        for (size_t order = 0; order < ORDERS; order++)
            if (word->side[order] && !(word->side[order] & twin->side[order]))
                moved_to[order] |= twin->side[order];
        if (!isdigit((unsigned char)*word->stem))
            continue;
        if (last_number && twin < last_number)
            return true;
        last_number = twin;
    }
    return moved_to[IN_TIME] == (FORMER | LATTER) || moved_to[IN_DIRECTION] == (FORMER | LATTER);
}

bool gists_agree(const struct gist *one, const struct gist *other)
{
    size_t shared = 0;

    if (text_is(one->text, other->text))
        return true;
    for (size_t i = 0; i < one->count; i++)
        shared += find(other, one->words[i].stem) != NULL;

    /* Three quarters of all their words, counting both texts. */
    return shared > 0 && 8 * shared >= 3 * (one->count + other->count) && !one->overflows &&
           !other->overflows && one->denies == other->denies && !contradicts(one, other) &&
           !adds_what_decides(one, other) && !adds_what_decides(other, one) &&
           !swaps_a_word(one, other);
}

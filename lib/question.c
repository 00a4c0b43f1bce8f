#include "lib/question.h"

#include <ctype.h>
#include <string.h>

#include "lib/json.h"
#include "lib/text.h"

#define MOST_QUESTION_BYTES 160

/* Each list has a space on both sides of every word. */
#define OPENERS " what whats who whos when where which why how is are does do has have any "
#define ENGINE_WORDS                                                                               \
    " budget budgets spend spent spending cost costs tokens agent agents mission missions"         \
    " approval approvals cluster clusters privacy engine swarm queue "
#define WORDS_AROUND_THE_ENGINE                                                                    \
    " s a an the of in on off for to at so far now right there it we i you our my your us me"      \
    " many much most each all total overall been being got current currently status state left"    \
    " remaining remains used use usage running working active idle busy paused waiting pending"    \
    " queued failed completed finished mode money over out limit cap doing team "

/* These ask for work, or point at something that must be looked up. */
#define WORK_WORDS                                                                                 \
    " and then also each every all best should could would please this these those that it they"   \
    " we us our ours my mine i me did was were been last next latest current currently recent"     \
    " today todays tomorrow yesterday now news price prices status file files folder document"     \
    " documents doc report reports workspace attached attachment contract contracts invoice"       \
    " invoices ledger order orders customer customers client clients supplier suppliers policy"    \
    " sales revenue profit stock email emails meeting project code say says owe owes due web"      \
    " online research write draft compare analyse analyze review summarise summarize summary find" \
    " search plan create build make fix check send run save list ask delegate "

static bool is_among(const char *list, const json_t *word)
{
    return strstr(list, strf(" %s ", json_string_value(word))) != NULL;
}

/* A second sentence, a list, a path or a file's name. */
static bool has_more_than_a_question(const char *text)
{
    for (const char *at = text; *at; at++)
        if (strchr("\n;:/\\`@_", *at) || (strchr("?!", *at) && at[strspn(at, "?!")]) ||
            (*at == '.' && at[1] && !isdigit((unsigned char)at[1])))
            return true;
    return false;
}

/* Its words in lower case, without numbers; NULL unless it is one short question. */
static json_t *words_of(const char *given)
{
    if (strlen(given) > MOST_QUESTION_BYTES)
        return NULL;

    char *text = text_trim(given);
    json_t *words = json_array();

    if (has_more_than_a_question(text))
        return NULL;
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (const char *at = text; *at;) {
        size_t len = strspn(at, "abcdefghijklmnopqrstuvwxyz");

        if (len > 0)
            PUSH(words, text_copy(at, len));
        at += len ? len : 1;
    }

    /* "Do the accounts" and "When it comes, file it" open like questions too. */
    const char *openers = text_ends(text, "?") ? OPENERS : " what whats how ";
    return json_array_size(words) > 0 && is_among(openers, json_array_get(words, 0)) ? words : NULL;
}

static bool any_among(const char *list, const json_t *words)
{
    EACH (word, words)
        if (is_among(list, word))
            return true;
    return false;
}

bool question_is_about_engine(const char *text)
{
    return any_among(ENGINE_WORDS, words_of(text));
}

bool question_is_simple(const char *text)
{
    const json_t *words = words_of(text);

    /* "What is the marketing budget?" is about the firm, not the engine. */
    if (!any_among(ENGINE_WORDS, words))
        return words && !any_among(WORK_WORDS, words);
    EACH (word, words)
        if (!is_among(OPENERS ENGINE_WORDS WORDS_AROUND_THE_ENGINE, word))
            return false;
    return true;
}

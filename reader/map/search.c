/* search.c - finds symbols and files by their names. */
#include <stdlib.h>
#include <string.h>

#include "lib/code_map.h"
#include "lib/text.h"
#include "reader/map/graph.h"
#include "reader/map/map.h"

#define USUAL_LIMIT 30

enum fit { FIT_EXACT, FIT_CASE, FIT_START, FIT_WORDS, FIT_NONE };

struct hit {
    const struct symbol *symbol;
    enum fit fit;
    size_t order;
};

static enum fit fit_of(const struct symbol *symbol, const char *wanted, const json_t *words)
{
    const char *label = symbol_is_real(symbol) ? symbol_label(symbol) : symbol->file->path;

    EACH (word, words)
        if (!strcasestr(label, json_string_value(word)))
            return FIT_NONE;
    if (text_is(symbol->name, wanted) || text_is(label, wanted))
        return FIT_EXACT;
    if (strcasecmp(symbol->name, wanted) == 0)
        return FIT_CASE;
    return strncasecmp(symbol->name, wanted, strlen(wanted)) == 0 ? FIT_START : FIT_WORDS;
}

static int best_first(const void *a, const void *b)
{
    const struct hit *one = a, *other = b;

    if (one->fit != other->fit)
        return one->fit < other->fit ? -1 : 1;
    if (one->symbol->user_count != other->symbol->user_count)
        return one->symbol->user_count > other->symbol->user_count ? -1 : 1;
    return one->order < other->order ? -1 : 1;
}

json_t *answer_search(struct graph *graph, const json_t *question, const char *path,
                      struct error *err)
{
    const char *wanted = text_trim(text_or(json_str(question, "q"), ""));
    int64_t limit = json_int(question, "limit") > 0 ? json_int(question, "limit") : USUAL_LIMIT;
    json_t *words = json_array(), *results = json_array();
    struct hit *hits = NULL;
    size_t count = 0;
    char *rest = NULL;

    for (const char *word = strtok_r(strf("%s", wanted), " :()", &rest); word;
         word = strtok_r(NULL, " :()", &rest))
        PUSH(words, word);
    if (!json_array_size(words)) {
        fail(err, ERR_INVALID, "Give some of a name to search for.");
        return NULL;
    }
    for (const struct file *file = graph->files; file < graph->files + graph->file_count; file++)
        for (size_t i = 0; i < file->symbol_count && path_is_within(file->path, path); i++) {
            struct hit hit = {&file->symbols[i], fit_of(&file->symbols[i], wanted, words), count};

            if (hit.fit != FIT_NONE && !(hit.symbol->flags & IS_PROTOTYPE))
                APPEND(hits, count) = hit;
        }
    if (hits)
        qsort(hits, count, sizeof *hits, best_first);
    for (size_t i = 0; i < count && i < (size_t)min64(limit, MAP_MOST_LISTED); i++)
        PUSH(results, symbol_view(hits[i].symbol));
    return OBJECT(KV("results", results), KV("total", (int64_t)count));
}

/* map.h - the Neural Map's questions and answers (see lib/code_map.h).
 *
 *   walk -> index: for each changed file, ctags and tokens -> outline
 *        -> graph: symbols, then link: edges -> an answer */
#ifndef TP_MAP_H
#define TP_MAP_H

#include "lib/json.h"

/* Answers for the working folder, on standard output. Returns the exit status. */
int map_main(const char *question);

/* The rest is for the answers. */

struct graph;
struct symbol;

/* `path` is clean, and empty for the whole workspace. On failure: NULL. */
typedef json_t *answer_fn(struct graph *graph, const json_t *question, const char *path,
                          struct error *err);

answer_fn answer_graph, answer_search, answer_blast;

/* An answer, with the map's totals, as an agent is told it. */
const char *answer_text(const char *ask, const json_t *answer);

/* {id, name, kind, path, line, end_line, language, used_by} */
json_t *symbol_view(const struct symbol *symbol);
const char *symbol_id(const struct symbol *symbol);

/* Whether `path` is `top`, or in that folder. */
bool path_is_within(const char *path, const char *top);

#endif

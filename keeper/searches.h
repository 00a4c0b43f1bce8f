/* searches.h - searches memory (see the store's search.h) on a thread with its own connection, so
 * that no turn waits for one. The thread starts with the first search, and lets go of its vectors
 * when there has been none for a while. A search sees what was committed before it began. */
#ifndef TP_SEARCHES_H
#define TP_SEARCHES_H

#include "sql/store/search.h"

#define SEARCH_TOO_SLOW "Memory took too long to search."

/* Called on the loop, in a scope, outside any turn. `outcome` is {hits} or {error}. */
typedef void searched_fn(void *context, const json_t *ticket, json_t *outcome);

/* Copies the search, and the ticket, which is the caller's own. One that has not begun by the time
 * `until` fails unsearched. On failure, when too many are
 * waiting or there can be no thread, nothing is called back. */
MUST_USE bool searches_ask(const struct search *search, int64_t until, const json_t *ticket,
                           searched_fn *on_done, void *context, struct error *err);

/* Waits for the search in hand, and drops the rest. */
void searches_stop(void);

#endif

/* logline.h - the line that a journal entry adds to the system log. The keeper sends these as they
 * happen, and the API gives the latest again, with the same ids. */
#ifndef TP_LOGLINE_H
#define TP_LOGLINE_H

#include "lib/json.h"

#define MOST_LOG_BYTES 300

/* The members of a `log` event, or NULL if the entry makes none. See journal_tail for entries. */
json_t *logline_of(const json_t *entry);

#endif

#include "keeper/lessons.h"

#include <stdio.h>

#include "keeper/events.h"
#include "lib/clock.h"
#include "lib/directive.h"
#include "lib/layout.h"
#include "lib/log.h"
#include "lib/text.h"
#include "sql/store/debriefs.h"
#include "sql/store/lesson_file.h"

#define LOOK_EVERY_MS SECOND

static char synced_stamp[96] = "never";
static int64_t next_look;
static bool failing;
static bool advanced, synced; /* in this transaction */

static void sync_file(struct db *db, const char *stamp)
{
    struct error err;
    bool failed_before = failing;

    failing = !lesson_file_sync(db, &err);
    synced = !failing || !failed_before;
    if (failing && !failed_before)
        log_warn("lessons are not being filed: %s", err.detail);
    (void)snprintf(synced_stamp, sizeof synced_stamp, "%s", stamp);
}

/* The file comes first: it may be given only what is committed, and a new lesson must be compared
 * with a person's latest edits. */
void lessons_step(struct keeper *keeper)
{
    struct debrief_agenda agenda = debriefs_agenda(keeper->db);

    synced = false;
    advanced = agenda.has_due;
    if (agenda.has_due || (agenda.has_unfiled && !failing) || clock_steady() >= next_look) {
        const char *stamp = directive_stamp(LAYOUT_MEMORY);

        next_look = clock_steady() + LOOK_EVERY_MS;
        if (agenda.has_unfiled || !text_is(stamp, synced_stamp))
            sync_file(keeper->db, stamp);
    }
    if (agenda.has_due)
        debriefs_advance(keeper->db);
}

void lessons_follow_up(struct keeper *keeper, bool committed)
{
    static bool started;

    if (!committed) {
        (void)snprintf(synced_stamp, sizeof synced_stamp, "never");
        return;
    }
    if (advanced || (synced && started))
        event_send_all(keeper, "lessons:changed", json_object());
    if (advanced)
        turn_soon();
    started = true;
}

/* compact.c - tadpole compact: writes the database afresh. */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/offline.h"
#include "cli/term.h"
#include "sql/upkeep.h"

static int compact(UNUSED const struct args *args)
{
    struct error err;
    struct db *db = offline_open(&err);

    if (!db)
        return command_failed(&err, EXIT_FAILURE);

    int64_t before = db_bytes(db);
    bool rewritten = false;
    bool done = db_compact(db, &rewritten, &err);
    if (done)
        say("The database went from %s to %s.", offline_size(before), offline_size(db_bytes(db)));
    db_close(db);
    return done && offline_act_as_self(&err) ? EXIT_SUCCESS : command_failed(&err, EXIT_FAILURE);
}

const struct command command_compact = {
    .name = "compact",
    .summary = "Rewrite the database, freeing the space of erased missions.",
    .flags = FLAGS({"data", "DIR", "The data folder."}),
    .notes = "A running engine pauses meanwhile. It needs free space of twice the database's size.",
    .run = compact,
};

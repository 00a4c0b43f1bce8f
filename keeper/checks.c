#include "keeper/checks.h"

#include "lib/expect.h"
#include "lib/workspace.h"
#include "sql/store/expectations.h"

/* One that is still there is enough, and a warrant must fit a message. */
#define MOST_FOR_A_PATTERN 50

static json_t *those_wanted(const json_t *wanted, const json_t *written)
{
    json_t *paths = json_array();
    struct error ignored;

    EACH (file, wanted) {
        const char *plain = workspace_clean_path(json_string_value(file), &ignored);
        int found = 0;

        EACH (path, plain ? written : NULL)
            if (expect_covers(plain, json_string_value(path)) && found++ < MOST_FOR_A_PATTERN)
                PUSH(paths, path);
    }
    return paths;
}

json_t *check_warrant(struct db *db, const struct run *run)
{
    const json_t *expect = expectation_as_started(db, run->id);
    const json_t *files = json_get(expect, "files");
    bool has_command = json_get(expect, "command") != NULL;
    json_t *warrant =
        OBJECT(KV("performer", has_command ? EXPECT_COMMAND_PERFORMER : EXPECT_PERFORMER));

    if (has_command)
        PUT(warrant, "no_shell", expectation_shell_obstacle(db));
    if (json_array_size(files) > 0) {
        const json_t *work = expectation_work(db, run);

        PUT(warrant, "written", those_wanted(files, json_get(work, "written")));
        PUT(warrant, "since", json_get(work, "since"));
    }
    return warrant;
}

#include "engine-worker/tools/survey.h"

#include <unistd.h>

#include "lib/handled.h"
#include "lib/text.h"
#include "lib/workspace.h"

#define MOST_SURVEYED 50000
#define MOST_CHANGES 500
#define MOST_HASHED_BYTES (4096 * MIB)

/* Files' times move in steps of up to this long. Without the pause, a file that had only just been
 * written could change again and look the same. */
#define TICK_US 10000

/* The stamps travel as text, so that the loop need not parse them. */
json_t *survey_before(const json_t *input, UNUSED const atomic_bool *stopped)
{
    const char *cluster = json_str(input, "cluster");
    bool more = false, fresh = false;
    const json_t *stamps = workspace_stamps(cluster, MOST_SURVEYED, &more, &fresh);

    if (fresh)
        (void)usleep(TICK_US);
    return OBJECT(KV("cluster", cluster), KV("stamps", json_text(stamps)), KV("more", more));
}

static json_t *changes(json_t *before, bool before_is_whole, json_t *after, bool after_is_whole)
{
    json_t *files = json_array();
    const char *path;
    json_t *stamp;

    json_object_foreach (after, path, stamp)
        if (json_get(before, path) ? !json_equal(stamp, json_get(before, path)) : before_is_whole)
            PUSH(files, handled_bytes(path, FILE_WRITTEN, NULL, 0));
    json_object_foreach (before, path, stamp)
        if (after_is_whole && !json_get(after, path))
            PUSH(files, handled_bytes(path, FILE_DELETED, NULL, 0));
    return files;
}

json_t *survey_after(const json_t *input, const atomic_bool *stopped)
{
    const char *cluster = json_str(input, "cluster");
    bool more = false, fresh = false;
    json_t *after = workspace_stamps(cluster, MOST_SURVEYED, &more, &fresh);
    const json_t *changed =
        changes(json_read_own(json_str(input, "stamps")), !json_bool(input, "more"), after, !more);
    json_t *files = json_array();
    json_t *found = OBJECT(KV("files", files));
    size_t hashed = 0;

    EACH (file, changed) {
        if (file_index == MOST_CHANGES || *stopped)
            break;
        if (text_is(json_str(file, "action"), FILE_WRITTEN) && hashed < MOST_HASHED_BYTES)
            json_merge(file, handled_now(cluster, json_str(file, "path"), FILE_WRITTEN));
        hashed += (size_t)json_int(file, "bytes");
        PUT(file, "observed", json_true());
        PUSH(files, file);
    }
    if (more || json_bool(input, "more") || json_array_size(changed) > MOST_CHANGES)
        PUT(found, "files_unknown", json_true());
    return found;
}

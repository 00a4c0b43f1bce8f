/* files.c - a pack's deliverables; see making.h.
 *
 * The workspace is shared, so the file at a path may be a later mission's by now. The journal's
 * hash decides: the bytes may come from the workspace, a previous version or the call itself. */
#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "handlers/evidence/making.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/tools.h"
#include "lib/versions.h"
#include "lib/workspace.h"
#include "sql/store/call_records.h"
#include "sql/store/evidence.h"

#define MOST_FILES 10000
#define MOST_BYTES (1024 * MIB)
#define MOST_RENAMED_BYTES 60

struct packing {
    struct making *making;
    const char *cluster;
    json_t *taken;        /* {name in lower case: as it is spelt, with a "/" for a folder} */
    const json_t *others; /* what missions that ran meanwhile wrote; found when first needed */
    int64_t files, bytes;
};

static bool is_plain(char c)
{
    return isalnum((unsigned char)c) || c == '-' || c == '_' || c == '.' || c == ' ';
}

static bool is_plain_part(const char *part, size_t len)
{
    for (size_t i = 0; i < len; i++)
        if (!is_plain(part[i]))
            return false;
    return len > 0 && !strchr(". ", part[0]) && !strchr(". ", part[len - 1]);
}

static const char *lower_case(const char *name, size_t len)
{
    char *lower = text_copy(name, len);

    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

/* Takes a name that unpacks alike on any system, even one that ignores case. */
static bool take_name(json_t *taken, const char *name)
{
    if (strlen(name) > TAR_MOST_NAME)
        return false;
    for (size_t start = 0, end = 0; name[end]; start = end + 1) {
        end = start + strcspn(name + start, "/");

        const char *key = lower_case(name, end);
        const char *spelling = text_copy(name, end + (name[end] ? 1 : 0));
        if (!is_plain_part(name + start, end - start) ||
            (json_get(taken, key) && !(name[end] && text_is(json_str(taken, key), spelling))))
            return false;
        PUT(taken, key, spelling);
    }
    return true;
}

static const char *name_for(struct packing *packing, const char *path)
{
    const char *name = strf("files/%s", path);
    if (take_name(packing->taken, name))
        return name;

    const char *own = basename(path);
    char *end = strf("%s", own + max64((int64_t)strlen(own) - MOST_RENAMED_BYTES, 0));
    for (char *c = end; *c; c++)
        if (!is_plain(*c) || (!c[1] && strchr(". ", *c)))
            *c = '_';
    return strf("renamed/%zu-%s", json_array_size(packing->making->deliverables) + 1, end);
}

/* Closes fd, which may be -1. */
static bool add_from(struct archive *archive, int fd, const json_t *file, const char *name)
{
    struct stat status;
    if (fd < 0)
        return false;

    bool fits = fstat(fd, &status) == 0 && status.st_size == json_int(file, "bytes");
    if (fits)
        archive_copy(archive, fd, (size_t)status.st_size);
    (void)close(fd);
    return fits && archive_end_member(archive, name, json_str(file, "sha256"));
}

static bool add_from_disk(const struct packing *packing, const json_t *file, const char *name)
{
    struct archive *archive = &packing->making->archive;
    const char *path = json_str(file, "path");
    struct error ignored;
    json_t *about = NULL;
    bool more = false;

    if (add_from(archive, workspace_open(packing->cluster, path, &ignored), file, name))
        return true;
    EACH (id, workspace_versions(packing->cluster, path, VERSIONS_KEPT, &more, &ignored))
        if (add_from(archive,
                     version_open(packing->cluster, json_string_value(id), &about, &ignored), file,
                     name))
            return true;
    return false;
}

/* write_file stores its argument as it is. A file that has no hash gains that text's. */
static bool add_from_call(struct making *making, json_t *file, const char *name)
{
    const struct tool *tool = &tools[TOOL_WRITE_FILE];
    struct arena passing = {0};
    struct error ignored;

    if (!text_is(json_str(file, "tool"), tool->name))
        return false;
    scope_enter(&passing);
    const json_t *given = call_arguments(making->db, json_int(file, "run"), json_int(file, "seq"),
                                         json_int(file, "call"));
    const char *content = json_str(given ? tool_check(tool, given, &ignored) : NULL, "content");
    scope_leave(&passing);

    if (content && !json_bool(file, "recorded")) {
        PUT(file, "sha256", secret_hash(content, strlen(content)));
        PUT(file, "bytes", (int64_t)strlen(content));
    }
    bool found = content && json_str(file, "sha256");
    if (found)
        archive_write(&making->archive, content, strlen(content));
    arena_free(&passing);
    return found && archive_end_member(&making->archive, name, json_str(file, "sha256"));
}

/* Code's changes are found by looking, which also finds those of anyone else at work there. */
static bool may_be_anothers(struct packing *packing, const json_t *file)
{
    struct making *making = packing->making;

    if (making->whole || !json_bool(file, "observed"))
        return false;
    if (!packing->others)
        packing->others = evidence_written_meanwhile(making->db, making->number);
    return json_holds(json_get(packing->others, json_str(file, "path")), json_str(file, "sha256"));
}

/* Returns why it could not, or NULL. */
static const char *add(struct packing *packing, json_t *file, const char *name)
{
    if (packing->files == MOST_FILES ||
        json_int(file, "bytes") > (int64_t)MOST_BYTES - packing->bytes)
        return "A pack encloses at most 10,000 files and 1 GiB.";
    if (may_be_anothers(packing, file))
        return "Another mission wrote these bytes to this path while this one ran.";
    if (!(json_str(file, "sha256") && add_from_disk(packing, file, name)) &&
        !add_from_call(packing->making, file, name))
        return json_str(file, "sha256")
                   ? "It has been changed or deleted since, and this version was not kept."
                   : "Its hash was not recorded, so its bytes cannot be told from later ones.";
    packing->files++;
    packing->bytes += json_int(file, "bytes");
    return NULL;
}

void making_add_files(struct making *making)
{
    struct packing packing = {making, json_str(making->mission, "cluster_id"), json_object()};

    making->deliverables = json_array();
    EACH (file, json_values(making->written)) {
        const char *name = name_for(&packing, json_str(file, "path"));
        const char *missing = add(&packing, file, name);

        PUSH(making->deliverables,
             OBJECT(KV("path", json_get(file, "path")), KV("sha256", json_get(file, "sha256")),
                    KV("bytes", json_get(file, "bytes")), KV("member", missing ? NULL : name),
                    KV("missing", missing), KV("recorded", json_bool(file, "recorded")),
                    KV("observed", json_bool(file, "observed")),
                    KV("inherited", json_bool(file, "inherited"))));
    }
}

#include "lib/snapshot.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/code_map.h"
#include "lib/expect.h"
#include "lib/layout.h"
#include "lib/text.h"
#include "lib/versions.h"
#include "lib/workspace.h"

#define MOST_SEARCHED 50000
#define OPEN_FOLDERS 16

static bool is_wanted(const struct snapshot_order *order, const char *path)
{
    EACH (pattern, order->patterns)
        if (expect_covers(json_string_value(pattern), path))
            return true;
    return !order->patterns;
}

/* Closes fd, which may be -1. */
static bool look_at(int fd, struct stat *status)
{
    bool seen = fd >= 0 && fstat(fd, status) == 0;

    if (fd >= 0)
        (void)close(fd);
    return seen;
}

static bool is_from_before(const struct stat *status, int64_t at)
{
    return !at || status->st_mtime * SECOND + status->st_mtim.tv_nsec / 1000000 <= at;
}

static void add(json_t *snapshot, const char *path, const char *version, const struct stat *status)
{
    PUSH(json_get(snapshot, "files"), OBJECT(KV("path", path), KV("version", version)));
    PUT(snapshot, "bytes", json_int(snapshot, "bytes") + status->st_size);
}

/* Of each path, only the first version to be displaced can be what it held then. Returns the paths
 * that have one, each with whether it was taken. */
static json_t *add_versions(json_t *snapshot, const struct snapshot_order *order)
{
    json_t *displaced = json_object();
    struct error ignored;
    bool more;

    EACH (item, json_reversed(versions_list(order->cluster, NULL, MOST_SEARCHED, &more))) {
        const char *id = json_string_value(item);
        json_t *about = NULL;
        struct stat status;

        if (strtoll(id, NULL, 10) < order->at ||
            !look_at(version_open(order->cluster, id, &about, &ignored), &status))
            continue;

        const char *path = json_str(about, "path");
        if (json_get(displaced, path) || !is_wanted(order, path))
            continue;
        PUT(displaced, path, is_from_before(&status, order->at));
        if (json_bool(displaced, path))
            add(snapshot, path, id, &status);
    }
    return displaced;
}

json_t *snapshot_take(const struct snapshot_order *order, struct error *err)
{
    json_t *snapshot = OBJECT(KV("cluster", order->cluster), KV("files", json_array()),
                              KV("bytes", 0), KV("left_out", json_array()));
    bool more = false;
    const json_t *all = workspace_list(order->cluster, NULL, MOST_SEARCHED, &more, err);

    if (more)
        fail(err, ERR_TOO_LARGE, "The workspace has over %d files, too many to search.",
             MOST_SEARCHED);
    if (!all || more)
        return NULL;

    const json_t *displaced = order->at ? add_versions(snapshot, order) : NULL;
    EACH (file, all) {
        const char *path = json_str(file, "path");
        struct error ignored;
        struct stat status;

        if (!is_wanted(order, path) || json_bool(displaced, path))
            continue;
        if (look_at(workspace_open(order->cluster, path, &ignored), &status) &&
            (order->patterns || is_from_before(&status, order->at)) &&
            !json_holds(order->changed, path))
            add(snapshot, path, NULL, &status);
        else
            PUSH(json_get(snapshot, "left_out"), path);
    }
    return snapshot;
}

/* The times are kept too, since a build goes by them. */
static bool copy_to(int from, const char *path, struct error *err)
{
    struct stat status;
    ssize_t sent = 1;

    if (!file_make_dirs(dirname(strf("%s", path)), err))
        return false;

    int to = fstat(from, &status) == 0 ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                              (status.st_mode & 0755) | 0600)
                                       : -1;
    for (off_t done = 0; to >= 0 && sent > 0 && done < status.st_size;)
        sent = sendfile(to, from, &done, (size_t)(status.st_size - done));

    bool ok = (to >= 0 && sent >= 0 &&
               futimens(to, (const struct timespec[]){status.st_atim, status.st_mtim}) == 0) ||
              fail_errno(err, "Cannot make %s", path);
    if (to >= 0)
        (void)close(to);
    return ok;
}

bool snapshot_copy(const json_t *snapshot, const char *to, struct error *err)
{
    const char *cluster = json_str(snapshot, "cluster");

    EACH (file, json_get(snapshot, "files")) {
        SCOPE;
        const char *path = json_str(file, "path"), *version = json_str(file, "version");
        json_t *about = NULL;
        int from = version ? version_open(cluster, version, &about, err)
                           : workspace_open(cluster, path, err);
        bool ok = from >= 0 && copy_to(from, strf(LAYOUT_WORKSPACES "/%s/%s", to, path), err);

        if (from >= 0)
            (void)close(from);
        if (!ok)
            return false;
    }
    return true;
}

bool snapshots_sync(struct error *err)
{
    int folder = open(LAYOUT_WORKSPACES, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (folder >= 0 && syncfs(folder) == 0) || fail_errno(err, "Cannot store the copies");

    if (folder >= 0)
        (void)close(folder);
    return ok;
}

json_t *snapshot_folders(void)
{
    json_t *names = json_object();

    for (const char *const *top = CHOICES(LAYOUT_WORKSPACES, LAYOUT_VERSIONS); *top; top++) {
        DIR *folder = opendir(*top);

        for (const struct dirent *entry; folder && (entry = readdir(folder));)
            if (field_is_id(entry->d_name))
                PUT(names, entry->d_name, entry->d_name);
        if (folder)
            (void)closedir(folder);
    }
    return json_values(names);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *place)
{
    (void)remove(path);
    return 0;
}

void snapshot_discard(const char *cluster)
{
    for (const char *const *top = CHOICES(LAYOUT_WORKSPACES, LAYOUT_VERSIONS, MAP_INDEXES);
         *top && field_is_id(cluster); top++)
        (void)nftw(strf("%s/%s", *top, cluster), remove_entry, OPEN_FOLDERS,
                   FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

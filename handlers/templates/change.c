#include "handlers/templates/change.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "fcgi/router.h"
#include "handlers/resources.h"
#include "handlers/templates/plan.h"
#include "lib/bundle.h"
#include "lib/layout.h"
#include "lib/log.h"
#include "lib/secret.h"
#include "lib/snapshot.h"
#include "lib/text.h"
#include "lib/versions.h"
#include "lib/workspace.h"
#include "sql/store/approvals.h"
#include "sql/store/clusters.h"
#include "sql/store/meta.h"
#include "sql/store/workflows.h"

#define NOTE LAYOUT_INSTALLING "/note.json"
#define OPEN_FOLDERS 16
#define MOST_NOTE_BYTES (16 * MOST_BUNDLE_BYTES)

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static const struct part_kind *kind_of(const json_t *step)
{
    return &part_kinds[(size_t)json_int(step, "kind") % PART_COUNT];
}

/* Does nothing unless the file has the mark `from`, which is NULL for no file. */
static bool move(struct db *db, const json_t *note, const json_t *step, const char *from,
                 const json_t *content, struct error *err)
{
    SCOPE;
    const char *cluster = json_str(note, "cluster"), *id = json_str(step, "id");

    return !text_is(text_or(kind_of(step)->mark(db, cluster, id), ""), text_or(from, "")) ||
           kind_of(step)->put(db, cluster, id, content, err);
}

/* Whether the workspace has nothing, and has had nothing, but files that this note removes. */
static bool holds_only_samples(struct db *db, const json_t *note)
{
    const char *cluster = json_str(note, "cluster");
    struct error ignored;
    bool more = false;
    size_t samples = 0;
    const json_t *files = workspace_list(cluster, NULL, MOST_BUNDLE_FILES + 1, &more, &ignored);

    EACH (step, json_get(note, "after"))
        samples +=
            json_int(step, "kind") == PART_SAMPLE &&
            text_is(kind_of(step)->mark(db, cluster, json_str(step, "id")), json_str(step, "was"));
    return files && json_array_size(files) == samples &&
           json_array_size(versions_list(cluster, NULL, 1, &more)) == 0;
}

static bool go_on(struct db *db, const json_t *note, struct error *err)
{
    if (json_bool(note, "removes") && !cluster_get(db, json_str(note, "cluster")) &&
        db_is_sound(db) && holds_only_samples(db, note))
        snapshot_discard(json_str(note, "cluster"));
    EACH (step, json_get(note, "after"))
        if (!move(db, note, step, json_str(step, "was"), json_get(step, "content"), err))
            return false;
    return true;
}

static bool go_back(struct db *db, const json_t *note, struct error *err)
{
    if (json_bool(note, "is_new") && !cluster_get(db, json_str(note, "cluster")) && db_is_sound(db))
        snapshot_discard(json_str(note, "cluster"));
    EACH (step, json_get(note, "first"))
        if (!move(db, note, step, json_str(step, "mark"), NULL, err))
            return false;
    if (json_bool(note, "had_no_workflows"))
        (void)rmdir(WORKFLOWS_FOLDER);
    return true;
}

static bool settle(struct db *db, struct error *err)
{
    if (access(NOTE, F_OK) == 0) {
        const char *text = file_read_text(NOTE, MOST_NOTE_BYTES, err);
        const json_t *note = json_read_own(text);
        bool committed = text_is(meta_text(db, META_TEMPLATE_CHANGE), json_str(note, "id"));

        if (!text || !db_check(db, err) || !(committed ? go_on : go_back)(db, note, err))
            return false;
        if (unlink(NOTE) != 0)
            return fail_errno(err, "Cannot delete " NOTE);
    }
    (void)rmdir(LAYOUT_INSTALLING);
    return true;
}

static void remove_drafts(const char *folder)
{
    glob_t found = {0};
    bool any = glob(strf("%s/" DRAFT_PREFIX "*", folder), 0, NULL, &found) == 0;

    for (size_t i = 0; any && i < found.gl_pathc; i++)
        (void)unlink(found.gl_pathv[i]);
    globfree(&found);
}

/* The kernel grants a read lease only on a file that nobody has open to write. Were one opened
 * during the lease, the signal for that would be one that is ignored. */
static bool is_abandoned(const char *path)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool leased =
        fd >= 0 && fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0;

    if (fd >= 0)
        (void)close(fd);
    return leased;
}

/* An agent may be writing in the workspace just now. */
static int remove_if_stale(const char *path, UNUSED const struct stat *status, int type,
                           struct FTW *place)
{
    if (type == FTW_F && text_starts(path + place->base, DRAFT_PREFIX) && is_abandoned(path))
        (void)unlink(path);
    return 0;
}

void change_recover(struct db *db)
{
    SCOPE;
    struct error err;

    if (access(LAYOUT_INSTALLING, F_OK) != 0)
        return;

    const char *cluster =
        json_str(json_read_own(file_read_text(NOTE, MOST_NOTE_BYTES, &err)), "cluster");
    if (cluster)
        (void)nftw(strf(LAYOUT_WORKSPACES "/%s", cluster), remove_if_stale, OPEN_FOLDERS, FTW_PHYS);
    remove_drafts(LAYOUT_INSTALLING);
    remove_drafts(WORKFLOWS_FOLDER);
    if (!settle(db, &err))
        log_warn("cannot finish or undo a template's install: %s", err.detail);
}

bool change_begin(struct request *req)
{
    (void)pthread_mutex_lock(&turn);
    return settle(req->db, &req->err);
}

void change_end(void)
{
    (void)pthread_mutex_unlock(&turn);
}

bool change_try(struct request *req, const json_t *plan)
{
    struct request trial = {.db = req->db, .warnings = json_array(), .events = json_array()};

    db_begin(req->db);

    bool ok = plan_apply(&trial, json_deep_copy(plan));
    db_rollback(req->db);
    req->err = trial.err;
    return db_check(req->db, &req->err) && ok;
}

static json_t *note_of(const json_t *plan)
{
    json_t *first = json_array(), *after = json_array();

    EACH (step, json_get(plan, "parts"))
        if (kind_of(step)->on_disk && json_get(step, "was"))
            PUSH(after, step);
        else if (kind_of(step)->on_disk)
            PUSH(first, members_copy(OBJECT(KV("mark", part_mark_of(json_get(step, "content")))),
                                     step, NAMES("kind", "id")));
    return members_copy(OBJECT(KV("id", secret_uuid()), KV("cluster", json_get(plan, "id")),
                               KV("had_no_workflows", json_boolean(access(WORKFLOWS_FOLDER, F_OK))),
                               KV("first", first), KV("after", after)),
                        plan, NAMES("is_new", "removes"));
}

static bool create_files(struct request *req, const json_t *plan, const json_t *note)
{
    if (!file_make_dirs(LAYOUT_INSTALLING, &req->err) ||
        !file_write(NOTE, json_text(note), &req->err))
        return false;
    EACH (step, json_get(plan, "parts"))
        if (kind_of(step)->on_disk && !json_get(step, "was") &&
            !move(req->db, note, step, NULL, json_get(step, "content"), &req->err))
            return false;
    return true;
}

static bool commit(struct request *req)
{
    json_t *plan = req->body;
    const json_t *approval = json_get(plan, "approval"), *preview = json_get(plan, "preview");

    if (approval && !approval_decide(req->db, json_str(approval, "id"), "approved",
                                     req->caller.name, json_str(approval, "reason"), &req->err))
        return false;
    meta_set_text(req->db, META_TEMPLATE_CHANGE, json_str(plan, "note"));
    router_audit(req, members_copy(OBJECT(KV("template", json_get(plan, "id")),
                                          KV("approval", json_get(approval, "id")),
                                          KV("changes", json_get(plan, "changes"))),
                                   preview, NAMES("repository_url", "path", "commit", "digest")));
    return plan_apply(req, plan);
}

bool change_make(struct request *req, json_t *plan)
{
    const json_t *note = note_of(plan);
    struct error later;

    PUT(plan, "note", json_get(note, "id"));

    bool ok = create_files(req, plan, note) && router_transact(req, commit, plan);
    if (!settle(req->db, &later)) {
        log_warn("cannot finish or undo a template's install: %s", later.detail);
        request_warn(req, "Some files are yet to be changed, at the next start. %s", later.detail);
    }
    return ok;
}

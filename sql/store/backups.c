#include "sql/store/backups.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/engines.h"
#include "lib/fields.h"
#include "lib/file.h"
#include "lib/head.h"
#include "lib/layout.h"
#include "lib/log.h"
#include "lib/packing.h"
#include "lib/path.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/migrate.h"
#include "sql/upkeep.h"

#define UPGRADE_NAME "before-upgrade-"
#define HEAD_TRIES 5

/* Opening and closing one of the database's own files would drop this process's locks on it. */
struct choice {
    bool whole;
    struct stat avoided[4]; /* those three, and the archive */
};

bool backup_leaves_alone(const char *name)
{
    for (const char *const *own =
             CHOICES(LAYOUT_RUN, LAYOUT_BACKUPS, "ollama", ENGINES_FOLDER, "lost+found");
         *own; own++)
        if (text_is(name, *own))
            return true;
    return text_starts(name, BACKUP_OWN) || text_starts(name, BACKUP_NAME_START);
}

static bool is_wanted(const struct packing *packing, const char *name, const struct stat *about,
                      int depth)
{
    const struct choice *choice = packing->context;

    for (size_t i = 0; i < COUNT(choice->avoided); i++)
        if (about->st_ino == choice->avoided[i].st_ino &&
            about->st_dev == choice->avoided[i].st_dev)
            return false;
    if (depth > PACKING_OWN_LEVELS)
        return !text_starts(name, DRAFT_PREFIX);
    if (depth > 1)
        return !text_starts(name, BACKUP_OWN) && !text_is(name, "lost+found");
    return !backup_leaves_alone(name) && !text_is(name, LAYOUT_AUDIT_HEAD) &&
           !text_starts(name, LAYOUT_DATABASE) && (choice->whole || text_ends(name, ".key"));
}

static struct choice choose(int archive, bool whole)
{
    static const char *const endings[] = {"", "-wal", "-shm"};
    struct choice choice = {whole};
    const char *database = text_or(path_real(setting_database()), setting_database());

    for (size_t i = 0; i < COUNT(endings); i++)
        (void)stat(strf("%s%s", database, endings[i]), &choice.avoided[i]);
    (void)fstat(archive, &choice.avoided[COUNT(endings)]);
    return choice;
}

/* The keeper overwrites it in place, so a read may catch parts of two. NULL if there is none. */
static const json_t *steady_head(void)
{
    const json_t *head = NULL;

    for (int tries = 0; tries < HEAD_TRIES; tries++) {
        struct error ignored;

        head = head_read(LAYOUT_AUDIT_HEAD, &ignored);
        if (head_is_signed_by(head, text_or(json_str(head, "public_key"), "")))
            break;
    }
    return head;
}

static bool add_database(struct packing *packing, struct db *db, struct error *err)
{
    struct member member = {MEMBER_FILE, LAYOUT_DATABASE, .mode = 0600,
                            .seconds = clock_now() / SECOND};
    int copy = db_snapshot(db, err);
    bool whole;

    if (copy < 0)
        return false;
    member.size = lseek(copy, 0, SEEK_END);
    packing->bytes += member.size;

    bool ok = (member.size > 0 || fail(err, ERR_INTERNAL, "The database's copy is empty.")) &&
              tarball_add(packing->ball, &member, err) &&
              tarball_copy_from(packing->ball, copy, &whole, err);
    (void)close(copy);
    return ok;
}

json_t *backup_write(struct db *db, int fd, const char *name, bool whole, struct error *err)
{
    const struct choice choice = choose(fd, whole);
    struct packing packing = {tarball_create(fd, name, err), is_wanted, &choice};
    const json_t *head = steady_head();
    json_t *manifest = OBJECT(KV("format", BACKUP_FORMAT), KV("version", TADPOLE_VERSION),
                              KV("schema", db_schema(db)), KV("whole", whole),
                              KV("created_at", json_time(clock_now())),
                              KV("audit_key", json_get(head, "public_key")));
    bool ok = packing.ball && db_check(db, err) &&
              tarball_add_text(packing.ball, BACKUP_MANIFEST, json_text(manifest), err) &&
              (!head || tarball_add_text(packing.ball, LAYOUT_AUDIT_HEAD,
                                         strf("%s\n", json_text(head)), err)) &&
              add_database(&packing, db, err) && packing_run(&packing, err) &&
              tarball_finish(packing.ball, err);

    tarball_close(packing.ball);
    if (!ok)
        return NULL;

    json_t *flaws = json_array();
    for (int64_t i = 0; i < min64(packing.flawed, COUNT(packing.flaws)); i++)
        PUSH(flaws, (const char *)packing.flaws[i]);
    return json_merge(manifest, OBJECT(KV("files", packing.files), KV("bytes", packing.bytes),
                                       KV("flawed", packing.flawed), KV("flaws", flaws)));
}

/* It is named after its schema. So a start that keeps failing never pushes out the first one. */
static bool keep_before_upgrade(struct db *db, int64_t schema, struct error *err)
{
    const char *name = strf(UPGRADE_NAME "%03" PRId64 ".tar.gz", schema);
    struct draft draft;

    if (!file_make_dirs(LAYOUT_BACKUPS, err))
        return false;

    int dir = open(LAYOUT_BACKUPS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return fail_errno(err, "Cannot open " LAYOUT_BACKUPS);
    if (!draft_open(&draft, dir, name, 0600, err))
        return false;
    if (!backup_write(db, draft.fd, name, false, err)) {
        draft_discard(&draft);
        return false;
    }
    if (!draft_commit(&draft, err))
        return false;
    log_info("upgrading the database, which is kept as it was in " LAYOUT_BACKUPS "/%s", name);
    return true;
}

/* Removes all but the last few names that fit. */
static void prune(const char *pattern, size_t kept)
{
    glob_t found;

    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i + kept < found.gl_pathc; i++)
            (void)unlink(found.gl_pathv[i]);
    globfree(&found);
}

bool backup_and_migrate(struct db *db, struct error *err)
{
    int64_t schema = db_schema(db), kept = setting_int(SET_UPGRADE_BACKUPS);

    if (schema <= 0 || schema == db_latest_schema() || kept == 0)
        return db_migrate(db, err);
    prune(LAYOUT_BACKUPS "/" DRAFT_PREFIX "*", 0);
    if (!keep_before_upgrade(db, schema, err))
        return fail(err, err->kind,
                    "The database was not upgraded, since it could not be backed up first. %s To "
                    "do without, set TADPOLE_UPGRADE_BACKUPS=0.",
                    err->detail);
    if (!db_migrate(db, err))
        return false;
    prune(LAYOUT_BACKUPS "/" UPGRADE_NAME "*.tar.gz", (size_t)kept);
    return true;
}

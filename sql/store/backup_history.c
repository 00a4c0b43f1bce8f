#include "sql/store/backup_history.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/clock.h"
#include "lib/fields.h"
#include "lib/layout.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/backups.h"
#include "sql/store/meta.h"
#include "sql/store/missions.h"

#define META_LATEST "latest_backup"
#define META_RESTORED "restored"

void backup_note(struct db *db, const json_t *made)
{
    json_t *latest = json_object();

    for (const char *const *name = CHOICES("created_at", "files", "bytes", "flawed"); *name; name++)
        PUT(latest, *name, json_get(made, *name));
    meta_set_text(db, META_LATEST, json_text(latest));
    audit_add(db, AUDIT_CHANGE, ACTOR_OPERATOR, "backup made", latest);
}

json_t *backup_latest(struct db *db)
{
    return json_read(text_or(meta_text(db, META_LATEST), ""));
}

json_t *backups_that_may_hold(struct db *db, int64_t mission)
{
    int64_t began = db_int(db, "SELECT created_at FROM missions WHERE number = ?", mission);
    json_t *paths = json_array();
    struct stat about;
    glob_t found;

    if (glob("{" LAYOUT_BACKUPS "/*," BACKUP_OWN "replaced-*," BACKUP_NAME_START "*}", GLOB_BRACE,
             NULL, &found) == 0)
        for (char **path = found.gl_pathv; *path; path++)
            if (stat(*path, &about) == 0 && about.st_mtime >= began / SECOND)
                PUSH(paths, (const char *)text_repair(*path, strlen(*path)));
    globfree(&found);
    return paths;
}

void backup_mark_restored(struct db *db, const json_t *manifest, bool cancel)
{
    meta_set_text(
        db, META_RESTORED,
        json_text(OBJECT(
            KV("backup", manifest), KV("restored_at", json_time(clock_now())),
            KV("cancelled_up_to", cancel ? db_int(db, "SELECT max(number) FROM missions") : 0))));
}

void backup_settle_restored(struct db *db)
{
    const json_t *mark = json_read(text_or(meta_text(db, META_RESTORED), ""));

    if (!mark)
        return;
    audit_add(db, AUDIT_CHANGE, ACTOR_OPERATOR, "backup restored", mark);
    EACH (number, db_column(db, "SELECT number FROM missions WHERE outcome IS NULL AND number <= ?",
                            json_int(mark, "cancelled_up_to")))
        (void)mission_cancel(db, json_integer_value(number),
                             "It was unfinished in a backup that was restored.");
    db_exec(db, "DELETE FROM meta WHERE key = '" META_RESTORED "'");
}

int64_t backup_unfinished(struct db *db)
{
    return db_int(db, "SELECT count(*) FROM missions WHERE outcome IS NULL");
}

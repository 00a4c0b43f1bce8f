#include "sql/store/scratch.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"

#define PREFIX "copy-"
#define ID_BYTES 8

const char *scratch_new_id(void)
{
    return strf(PREFIX "%s", secret_random_hex(ID_BYTES));
}

void scratch_add(struct db *db, const char *id, const char *like, const char *name)
{
    db_exec(db,
            "INSERT INTO clusters (id, name, account, created_at, private, copy_of)"
            " SELECT ?, ?, account, ?, private, coalesce(copy_of, id) FROM clusters WHERE id = ?",
            id, name, clock_now(), like);
}

bool scratch_is(struct db *db, const char *cluster_id)
{
    return text_starts(cluster_id, PREFIX) &&
           db_int(db, "SELECT copy_of IS NOT NULL FROM clusters WHERE id = ?", cluster_id);
}

/* Another cluster may have taken the origin's id, and a copy's own switch may have been moved. */
const char *scratch_origin(struct db *db, const char *cluster_id)
{
    return text_or(text_starts(cluster_id, PREFIX)
                       ? db_text(db,
                                 "SELECT o.id FROM clusters c JOIN clusters o ON o.id = c.copy_of"
                                 " AND o.account = c.account AND o.private = c.private"
                                 " WHERE c.id = ?",
                                 cluster_id)
                       : NULL,
                   cluster_id);
}

void scratch_drop(struct db *db, const json_t *ids, json_t *dropped)
{
    EACH (id, db_column(db,
                        "DELETE FROM clusters WHERE id IN (SELECT value FROM json_each(?))"
                        " AND copy_of IS NOT NULL AND id NOT IN (SELECT cluster_id FROM missions"
                        "  WHERE outcome IS NULL) RETURNING id",
                        ids))
        PUSH(dropped, id);
}

json_t *scratch_strays(struct db *db, const json_t *folders)
{
    json_t *ours = json_array();
    struct error ignored;

    EACH (folder, folders) {
        const char *name = json_string_value(folder);
        const char *hex = text_starts(name, PREFIX) ? name + strlen(PREFIX) : "";

        if (strlen(hex) == (size_t)2 * ID_BYTES && !hex[strspn(hex, "0123456789abcdef")])
            PUSH(ours, folder);
    }
    if (json_array_size(ours) == 0)
        return NULL;

    json_t *strays = db_column(
        db, "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM clusters)", ours);
    return db_check(db, &ignored) ? strays : NULL;
}

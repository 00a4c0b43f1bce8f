#include "sql/store/templates.h"

#include "lib/clock.h"

#define TEMPLATE                                                                                   \
    "SELECT id, preview AS \"preview:json\", made AS \"made:json\","                               \
    " installed_at AS \"installed_at:time\" FROM templates"

json_t *templates_list(struct db *db)
{
    return db_rows(db, TEMPLATE " ORDER BY rowid");
}

json_t *template_get(struct db *db, const char *id)
{
    return db_row(db, TEMPLATE " WHERE id = ?", id);
}

void template_save(struct db *db, const char *id, const json_t *preview, const json_t *made)
{
    db_exec(db,
            "INSERT INTO templates VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT DO UPDATE SET preview = ?2, made = ?3, installed_at = ?4",
            id, preview, made, clock_now());
}

void template_delete(struct db *db, const char *id)
{
    db_exec(db, "DELETE FROM templates WHERE id = ?", id);
}

void template_hold(struct db *db, const char *approval, const json_t *order)
{
    db_exec(db, "INSERT INTO held_templates VALUES (?, ?)", approval, order);
}

json_t *template_held(struct db *db, const char *approval)
{
    return db_value(db, "SELECT wanted AS \"wanted:json\" FROM held_templates WHERE approval = ?",
                    approval);
}

json_t *templates_waiting(struct db *db)
{
    return db_rows(db, "SELECT id, arguments AS \"preview:json\" FROM held_templates"
                       " JOIN approvals ON id = approval ORDER BY number");
}

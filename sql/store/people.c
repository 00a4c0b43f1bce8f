#include "sql/store/people.h"

#include "lib/clock.h"

#define PERSON                                                                                     \
    "SELECT name, role, clusters AS \"clusters:json\", disabled AS \"disabled:bool\","             \
    " password IS NOT NULL AS \"has_password:bool\", (SELECT count(*) FROM sessions"               \
    "  WHERE person = p.name AND kind = 'session' AND expires_at > ?1) AS sessions,"               \
    " (SELECT count(*) FROM tokens WHERE person = p.name) AS tokens,"                              \
    " created_at AS \"created_at:time\", signed_in_at AS \"signed_in_at:time\" FROM people p"

json_t *person_get(struct db *db, const char *name)
{
    return db_row(db, PERSON " WHERE name = ?2", clock_now(), name);
}

json_t *people_list(struct db *db)
{
    return db_rows(db, PERSON " ORDER BY name", clock_now());
}

int64_t people_count(struct db *db)
{
    return db_int(db, "SELECT count(*) FROM people");
}

void person_save(struct db *db, const json_t *person)
{
    const char *name = json_str(person, "name");

    db_exec(db,
            "INSERT INTO people (name, role, clusters, disabled, created_at)"
            " VALUES (?1, ?2, ?3, ?4, ?5)"
            " ON CONFLICT DO UPDATE SET role = ?2, clusters = ?3, disabled = ?4",
            name, json_str(person, "role"), json_get(person, "clusters"),
            (int)json_bool(person, "disabled"), clock_now());
    if (json_bool(person, "disabled"))
        db_exec(db, "DELETE FROM sessions WHERE person = ?", name);
}

bool person_delete(struct db *db, const char *name)
{
    return db_exec(db, "DELETE FROM people WHERE name = ?", name) > 0;
}

const char *person_password(struct db *db, const char *name)
{
    return db_text(db, "SELECT password FROM people WHERE name = ? AND NOT disabled", name);
}

void person_set_password(struct db *db, const char *name, const char *hash, const char *kept)
{
    db_exec(db, "UPDATE people SET password = ? WHERE name = ?", hash, name);
    db_exec(db, "DELETE FROM sessions WHERE person = ? AND hash IS NOT ?", name, kept);
}

void person_note_sign_in(struct db *db, const char *name)
{
    db_exec(db, "UPDATE people SET signed_in_at = ? WHERE name = ?", clock_now(), name);
}

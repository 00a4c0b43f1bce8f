#include "sql/store/job_authors.h"

#include "lib/text.h"
#include "sql/store/credentials.h"
#include "sql/store/jobs.h"
#include "sql/store/people.h"

static json_t *authors_but(const json_t *job, const char *person)
{
    json_t *others = json_array();

    EACH (author, json_get(job, "authors"))
        if (!text_is(json_string_value(author), person))
            PUSH(others, author);
    return others;
}

void job_note_author(struct db *db, const char *id, const char *person)
{
    const json_t *job = person ? job_get(db, id) : NULL;

    if (!job)
        return;

    json_t *authors = authors_but(job, person);
    PUSH(authors, person);
    job_save(db, id, OBJECT(KV("authors", authors)));
}

static bool could_write(const json_t *person, const json_t *job)
{
    const json_t *clusters = json_get(person, "clusters");

    if (!person || json_bool(person, "disabled") ||
        role_rank(json_str(person, "role")) > role_rank("operator"))
        return false;
    if (!clusters)
        return true;
    EACH (id, json_get(job, "reach"))
        if (!json_holds(clusters, json_string_value(id)))
            return false;
    return json_get(job, "reach") != NULL;
}

json_t *jobs_review_author(struct db *db, const char *person)
{
    const json_t *now = person_get(db, person);
    json_t *stopped = json_array();

    EACH (job, jobs_list(db)) {
        if (!json_holds(json_get(job, "authors"), person) || could_write(now, job))
            continue;
        if (json_bool(job, "enabled"))
            PUSH(stopped, json_get(job, "name"));
        job_save(db, json_str(job, "id"),
                 OBJECT(KV("authors", authors_but(job, person)), KV("orphaned", json_true())));
        job_disable(db, job,
                    strf("%s worked on it, and no longer has the rights that it uses. Check its "
                         "recipients and its webhook, then switch it on to take it over.",
                         person));
    }
    return stopped;
}

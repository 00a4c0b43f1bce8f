/* making.h - an evidence pack in the making; lib/evidence.h has the format.
 *
 * The parts below are called in this order, in one read transaction and one scope. */
#ifndef TP_EVIDENCE_MAKING_H
#define TP_EVIDENCE_MAKING_H

#include "handlers/evidence/archive.h"
#include "sql/db.h"

#define MOST_EVENTS 2000

struct making {
    struct db *db;
    int64_t number;
    const json_t *mission; /* as mission_get gives it */
    bool whole;            /* nothing of other missions' is to be withheld */
    int64_t made_at;
    struct archive archive;

    /* From the journal. */
    const char *task;        /* as the first run was told it, if it ever began */
    json_t *written;         /* {path: its last write}; see lib/handled.h and note_files */
    json_t *events;          /* the first MOST_EVENTS records' outlines; see making_event_of */
    json_t *withheld;        /* {reason: how many records} */
    json_t *withheld_ids;    /* {a withheld record's id: true} */
    const char *forked_from; /* a mission's id, or NULL */
    int64_t records;

    json_t *deliverables; /* as the manifest lists them */
    json_t *receipt;
};

/* Adds the journal and the mission's other audit entries. Fails if a record has no entry. */
MUST_USE bool making_add_journal(struct making *making, struct error *err);

/* Adds the files that the mission left, with the bytes that it wrote and no others. */
void making_add_files(struct making *making);

/* As receipt_checked gives it, with the mission's `checks`. */
json_t *making_receipt(const struct making *making);

/* For a reader with only a browser: one page, with no script and nothing to fetch. In scope. */
const char *making_report(const struct making *making);

/* What the report shows of a record: {run_id, at, what, text, bad, withheld, inherited}; or NULL.
 */
json_t *making_event_of(const json_t *row, const json_t *record, const char *withheld);

#endif

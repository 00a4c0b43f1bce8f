/* saved_files.h - whether the journal bears out a claim that a file was saved. */
#ifndef TP_SAVED_FILES_H
#define TP_SAVED_FILES_H

#include "sql/db.h"

/* In scope. */
struct saved_files {
    struct db *db;
    const json_t *missions;
    json_t *by_name; /* {a path's last word: [{path, entry, mission, failure?}]} */
    json_t *servers; /* the calls to MCP servers that succeeded: [{arguments, entry, mission}] */
    bool has_gaps;   /* code may have written files that no record lists */
    int searches;
};

/* `missions` are numbers, and the last is the one whose claims are to be judged. */
struct saved_files saved_files_of(struct db *db, const json_t *missions);

/* For one of lib/claims.h's claims, made at this entry: NULL if it stands, else sentences that end
 * "The result says that X was saved, ...". */
const char *saved_files_doubt(struct saved_files *saved, const json_t *claim, int64_t entry);

#endif

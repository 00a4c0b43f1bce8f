/* memo.h - what one connection remembers, to save asking the store again.
 *
 * It is never stale. It answers only inside a transaction, and forgets everything when another
 * connection has committed or a write was rolled back. What it holds of the setup is also forgotten
 * whenever a statement that could change one of the setup's tables runs. db.c sees to all that. */
#ifndef TP_MEMO_H
#define TP_MEMO_H

#include "lib/merkle.h"
#include "sql/db.h"

struct memo;

/* A value that depends only on the settings and on the tables listed in memo.c; NULL if there is
 * none. It must not be changed, and lasts until the next transaction begins. */
const json_t *memo_get(struct memo *memo, const char *key);

/* Keeps a copy. */
void memo_put(struct memo *memo, const char *key, const json_t *value);

/* The value of a query that reads only those tables, and takes no arguments. */
const json_t *memo_query(struct db *db, const char *sql);

/* Where the two logs end, kept up by journal.c and audit.c as they add to them. */
struct log_ends {
    int64_t run, journal_length; /* of the run last looked at; 0 for none */
    char tail[4 * KIB];          /* the texts of its last records, each ended by a NUL */
    int64_t tail_from;           /* the position of the first of those */
    size_t tail_bytes;
    bool audit_known;
    struct frontier audit;
    uint64_t peaks_known; /* a bit for each height */
};

struct log_ends *memo_ends(struct memo *memo);

/* What has been found outside the store since this transaction began. */
struct seen_outside {
    bool no_pre_hook_files, no_post_hook_files;
};

struct seen_outside *memo_outside(struct memo *memo);

/* The rest is for db.c. */
struct memo *memo_new(void);
void memo_free(struct memo *memo);
void memo_open(struct memo *memo);
void memo_close(struct memo *memo);
void memo_forget(struct memo *memo);
void memo_forget_setup(struct memo *memo);
bool memo_depends_on(const char *table);

#endif

#include "keeper/signer.h"

#include <stdlib.h>

#include "lib/clock.h"
#include "lib/head.h"
#include "lib/layout.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/secret.h"
#include "sql/store/audit.h"
#include "sql/store/audit_check.h"
#include "sql/store/meta.h"

/* Signing is cheap and waiting for the disk is not, so most heads are left to the page cache. */
#define SIGN_AFTER_MS 25
#define SYNC_EVERY_MS SECOND

static struct {
    struct db *db;
    char *key; /* NULL if the log is not to be signed */
    struct frontier tree;
    int64_t written, synced, synced_at; /* sizes, and a time */
    struct timer *timer;
    bool due;
} signer;

static bool catch_up(void)
{
    struct error err;

    for (bool more = true; more;) {
        SCOPE;
        more = audit_extend(signer.db, &signer.tree) > 0;
    }
    return db_check(signer.db, &err);
}

static void sign(bool durable)
{
    struct error err;

    if (!catch_up() || signer.tree.size == (durable ? signer.synced : signer.written))
        return;
    if (!head_write(head_sign(signer.key, &signer.tree), durable, &err)) {
        if (durable)
            log_error("%s", err.detail);
        return;
    }
    signer.written = signer.tree.size;
    signer.synced = durable ? signer.written : signer.synced;
}

static void on_due(UNUSED void *context)
{
    bool durable = clock_steady() - signer.synced_at >= SYNC_EVERY_MS;

    signer.due = false;
    if (durable)
        signer.synced_at = clock_steady();
    sign(durable);
}

void signer_note_turn(void)
{
    if (signer.key && !signer.due) {
        signer.due = true;
        timer_after(signer.timer, SIGN_AFTER_MS);
    }
}

/* The data folder's own key may hand over to AUDIT_PRIVATE_KEY. No other key's head is trusted. */
static bool trust_last_head(struct db *db, const char *key)
{
    struct error ignored;
    const json_t *head = head_read(LAYOUT_AUDIT_HEAD, &ignored);
    const char *own = secret_load_seed(LAYOUT_AUDIT_KEY, false, &ignored);

    if (!audit_head_holds(db, head, head_public_key(key)) &&
        !(own && audit_head_holds(db, head, head_public_key(own))))
        return false;
    audit_frontier(db, json_int(head, "size"), &signer.tree);
    return true;
}

/* Whoever can write the database can ask for a fresh signature, so one always leaves a trace. */
static bool note_acceptance(struct db *db, struct error *err)
{
    db_begin(db);
    if (!audit_was_just_accepted(db))
        audit_add(db, AUDIT_CHANGE, ACTOR_ENGINE, AUDIT_ACCEPTED, json_object());
    return db_commit(db, err);
}

bool signer_start(struct db *db, struct error *err)
{
    const char *key = head_private_key(false, err);
    if (!key)
        return false;

    bool afresh = meta_int(db, META_AUDIT_UNSIGNED);
    if (afresh && !note_acceptance(db, err))
        return false;
    signer.db = db;
    signer.timer = timer_new(on_due, NULL);
    if (!afresh && !trust_last_head(db, key)) {
        log_error("the audit log does not match its signed head, so it is no longer being signed. "
                  "See: tadpole audit verify");
        return db_check(db, err);
    }
    signer.key = xstrdup(key);
    signer.written = signer.synced = -1;
    sign(true);
    if (!afresh || signer.synced < 0)
        return true;

    /* If this cannot be stored, the next start signs afresh too. */
    struct error ignored;
    db_begin(db);
    meta_set_int(db, META_AUDIT_UNSIGNED, 0);
    if (!db_commit(db, &ignored))
        log_warn("%s", ignored.detail);
    return true;
}

void signer_stop(void)
{
    if (signer.key)
        sign(true);
    timer_free(signer.timer);
    free(signer.key);
}

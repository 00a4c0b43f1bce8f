#include "fcgi/sharing.h"

#include <pthread.h>
#include <stdatomic.h>

#include "sql/acting.h"
#include "sql/db.h"

/* On its request's stack. */
struct sharer {
    struct request *req;
    bool ok, settled;
    struct sharer *next;
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t settled = PTHREAD_COND_INITIALIZER;
static atomic_int in_line;

/* Guarded by `turn`. Both are NULL between transactions. */
static struct db *shared;
static struct sharer *sharers;

/* *alert says whether the work asked for workers to be alerted. */
static bool do_part(struct request *req, sharing_fn *work, void *context, bool *alert)
{
    struct db *own = req->db;
    struct acting before = db_act(shared, db_acting(own));

    req->db = shared;
    db_begin_part(shared);
    bool ok = work(req, context);
    ok = db_end_part(shared, ok, &req->err) && ok;
    *alert = db_take_worker_alert(shared);
    (void)db_act(shared, before);
    req->db = own;
    return ok;
}

/* A failed commit replaces a refusal too, which may have rested on another's writes. */
static void commit(void)
{
    struct error err;
    bool committed = db_commit(shared, &err);

    for (; sharers; sharers = sharers->next) {
        if (!committed)
            sharers->req->err = err;
        sharers->ok = sharers->ok && committed;
        sharers->settled = true;
    }
    shared = NULL;
    (void)pthread_cond_broadcast(&settled);
}

bool sharing_transact(struct request *req, sharing_fn *work, void *context)
{
    struct sharer self = {req};
    bool alert = false;

    in_line++;
    (void)pthread_mutex_lock(&turn);
    in_line--;
    if (!shared) {
        shared = req->db;
        db_begin(shared);
    }
    self.ok = do_part(req, work, context, &alert);
    self.next = sharers;
    sharers = &self;
    if (in_line == 0 || !db_is_sound(shared))
        commit();
    while (!self.settled)
        (void)pthread_cond_wait(&settled, &turn);
    (void)pthread_mutex_unlock(&turn);
    if (alert)
        db_alert_workers(req->db);
    return self.ok;
}

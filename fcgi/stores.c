#include "fcgi/stores.h"

#include <pthread.h>

#include "lib/log.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t given_back = PTHREAD_COND_INITIALIZER;
static struct db *spare[FCGI_THREADS];
static size_t spare_count;

static struct db *take_spare(bool wait)
{
    (void)pthread_mutex_lock(&lock);
    while (wait && spare_count == 0)
        (void)pthread_cond_wait(&given_back, &lock);

    struct db *db = spare_count > 0 ? spare[--spare_count] : NULL;
    (void)pthread_mutex_unlock(&lock);
    return db;
}

bool stores_open(struct error *err)
{
    SCOPE;
    struct db *db = db_open(false, err);

    if (db)
        stores_give_back(db);
    return db != NULL;
}

struct db *stores_borrow(void)
{
    SCOPE;
    struct error err;
    struct db *db = take_spare(false);

    if (db || (db = db_open(false, &err)))
        return db;
    log_warn("a request waits for a connection: %s", err.detail);
    return take_spare(true);
}

void stores_give_back(struct db *db)
{
    (void)pthread_mutex_lock(&lock);
    spare[spare_count++] = db;
    (void)pthread_cond_signal(&given_back);
    (void)pthread_mutex_unlock(&lock);
}

void stores_close(void)
{
    while (spare_count > 0)
        db_close(spare[--spare_count]);
}

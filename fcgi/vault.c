#include "fcgi/vault.h"

#include <stdatomic.h>

#include "lib/clock.h"
#include "lib/settings.h"
#include "sql/store/keys.h"

static _Atomic int64_t open_until;

void vault_open(void)
{
    open_until = clock_steady() + setting_int(SET_VAULT_LOCK_SECS) * SECOND;
}

void vault_lock(void)
{
    open_until = 0;
}

int64_t vault_time_left(void)
{
    int64_t until = open_until;

    return max64(until - clock_steady(), 0);
}

/* vault_lock is called under the write lock too, so it cannot fall between the last two steps. */
bool vault_guard(struct request *req)
{
    const json_t *before = keys_password(req->db) ? keys_snapshot(req->db) : NULL;

    if (!req->route->handle(req))
        return false;
    if (!before || json_equal(before, keys_snapshot(req->db)))
        return true;
    if (!vault_time_left())
        return fail(&req->err, ERR_LOCKED,
                    "The vault is locked, and this would set, remove or redirect a stored key. "
                    "Nothing was changed. Unlock it with POST /v1/vault/unlock.");
    vault_open();
    return true;
}

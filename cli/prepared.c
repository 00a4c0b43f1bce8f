#include "cli/prepared.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/head.h"
#include "lib/layout.h"
#include "lib/log.h"
#include "lib/secret.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/migrate.h"
#include "sql/store/prepare.h"
#include "supervisor/folder.h"
#include "supervisor/install.h"
#include "supervisor/net.h"

#define MARK LAYOUT_RUN "/prepared.json"
#define QUIET_MS (2 * SECOND)
#define QUICK_PAUSE_US 20000
#define SLOW_PAUSE_US 250000

struct wait {
    int64_t began;
    const char *told; /* the reason last logged: a literal */
};

/* Most waits are over before they are worth a line. */
static void pause_for(struct wait *wait, const char *reason)
{
    bool is_long = clock_steady() - wait->began > QUIET_MS;

    if (is_long && wait->told != reason) {
        log_info("Waiting: %s", reason);
        wait->told = reason;
    }
    (void)usleep(is_long ? SLOW_PAUSE_US : QUICK_PAUSE_US);
}

bool prepared_claim(const char *name, struct error *err)
{
    int fd = open(strf(LAYOUT_RUN "/serve-%s.lock", name), O_RDWR | O_CREAT, 0600);

    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        fail(err, ERR_CONFLICT, "There is a %s already in %s. Only workers come in numbers.", name,
             text_clip(setting_text(SET_DATA), 300));
    else
        fail_errno(err, "Cannot write to the data folder's " LAYOUT_RUN "/");
    if (fd >= 0)
        (void)close(fd);
    return false;
}

static bool store_is_current(void)
{
    struct error ignored;
    struct db *db = db_open(false, &ignored);
    if (!db)
        return false;

    bool current = db_schema(db) == db_latest_schema();
    db_close(db);
    return current;
}

/* Salted, so that the mark does not help to guess a weak token. */
static const char *fingerprint(const char *token, const char *salt)
{
    const char *text = strf("%s\n%s", text_or(salt, ""), token);

    return secret_hash(text, strlen(text));
}

static bool lock_to_prepare(struct error *err)
{
    for (struct wait wait = {clock_steady()};;) {
        SCOPE;

        if (folder_lock(true, err))
            return true;
        if (err->kind != ERR_CONFLICT || !folder_lock(false, err))
            return false;
        if (store_is_current())
            return true;
        pause_for(&wait, "the database cannot be migrated until the FastCGI server of the other "
                         "version has stopped.");
    }
}

static bool leave_mark(const char *token, struct error *err)
{
    const char *salt = secret_random_hex(16);
    const json_t *mark = OBJECT(KV("version", TADPOLE_VERSION), KV("salt", salt),
                                KV("token", fingerprint(token, salt)),
                                KV("audit_key", getenv(AUDIT_PUBLIC_KEY_VARIABLE)));

    if (!folder_publish(MARK, json_text(mark), err))
        return false;

    int fd = open(MARK, O_RDWR);
    return (fd >= 0 && flock(fd, LOCK_EX) == 0) || fail_errno(err, "Cannot lock " MARK);
}

bool prepared_make(struct error *err)
{
    SCOPE;
    const char *defaults = install_shared("defaults", err);

    if (!defaults || !lock_to_prepare(err) || !folder_make_database_room(err))
        return false;
    (void)unlink(LAYOUT_RESERVE);
    (void)unlink(LAYOUT_PIDS);

    const char *token = folder_token(err);
    if (!token || !store_prepare(defaults, token, err) || !folder_lock(false, err) ||
        !folder_publish(LAYOUT_URL, net_engine_url(), err) || !leave_mark(token, err))
        return false;
    folder_reserve_room();
    return folder_pass_lock(true) >= 0 || fail_errno(err, "Cannot keep the data folder's lock");
}

/* NULL unless its keeper lives. */
static const json_t *read_mark(void)
{
    struct error ignored;
    size_t len = 0;
    int fd = open(MARK, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;

    bool live = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    const char *text = live ? file_read_fd(fd, MARK, 4 * KIB, &len, &ignored) : NULL;
    (void)close(fd);
    return json_read(text);
}

bool prepared_is_live(void)
{
    return read_mark() != NULL;
}

/* Why the store may not be used yet, or NULL. */
static const char *take_store(const json_t *mark)
{
    struct error ignored;
    bool has_token = setting_token() || access(LAYOUT_TOKEN, F_OK) == 0;
    const char *token = has_token ? folder_token(&ignored) : NULL;

    if (!token || !text_is(json_str(mark, "token"), fingerprint(token, json_str(mark, "salt"))))
        return "the keeper has another access token. Give both the same settings, and restart "
               "them.";
    if (!folder_lock(false, &ignored) || !store_is_current()) {
        folder_unlock();
        return "the database is not of this version. Restart the keeper.";
    }
    if (setenv(settings[SET_NEURAL_TOKEN].name, token, true) != 0 ||
        setenv(AUDIT_PUBLIC_KEY_VARIABLE, text_or(json_str(mark, "audit_key"), ""), true) != 0)
        fatal("out of memory");
    return NULL;
}

bool prepared_await(bool for_store, struct error *err)
{
    for (struct wait wait = {clock_steady()};;) {
        SCOPE;
        const json_t *mark = read_mark();
        const char *reason = NULL;

        if (!mark)
            reason = "no keeper runs in this data folder. Start \"tadpole serve keeper\".";
        else if (!text_is(json_str(mark, "version"), TADPOLE_VERSION))
            reason = "the keeper is of another version. Upgrade and restart every service.";
        else if (for_store)
            reason = take_store(mark);
        if (!reason)
            break;
        pause_for(&wait, reason);
    }
    return !for_store || folder_pass_lock(true) >= 0 ||
           fail_errno(err, "Cannot keep the data folder's lock");
}

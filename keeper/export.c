#include "keeper/export.h"

#include <inttypes.h>

#include "lib/address.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/settings.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/ended_spans.h"
#include "sql/store/errands.h"
#include "sql/store/journal.h"
#include "sql/store/meta.h"
#include "sql/store/privacy.h"
#include "sql/store/secrets.h"

#define PURPOSE "exporting spans"

/* Journal entries. The keeper reads them within a turn, which runs wait for. */
#define BATCH 1000
#define BATCH_WITH_CONTENT 200

#define GATHER_MS SECOND
#define LONGEST_PAUSE_MS MINUTE

static const char *endpoint; /* NULL while export is off */
static bool is_local, withholding;
static int64_t not_before, pause_ms;

void export_start(struct db *db)
{
    struct error err;

    endpoint = setting_text(SET_OTLP_ENDPOINT);
    is_local = endpoint && address_looks_local(endpoint);
    if ((endpoint != NULL) == (meta_text(db, META_SPANS_AFTER) != NULL))
        return;
    db_begin(db);
    if (endpoint)
        meta_set_text(db, META_SPANS_AFTER, strf("%" PRId64, journal_last_id(db)));
    else
        ended_spans_forget_place(db);
    if (!db_commit(db, &err)) {
        log_error("No spans will be exported. %s", err.detail);
        endpoint = NULL;
    }
}

static int64_t place(struct db *db)
{
    int64_t after = 0;

    return text_to_int(text_or(meta_text(db, META_SPANS_AFTER), ""), &after) ? after : 0;
}

static void move_to(struct db *db, int64_t entry)
{
    meta_set_text(db, META_SPANS_AFTER, strf("%" PRId64, entry));
}

/* In the turn that journals them, so that switching privacy mode off releases none. */
static void withhold(struct db *db, int64_t last)
{
    if (!withholding)
        audit_add(db, AUDIT_BLOCKED, ACTOR_ENGINE, text_or(address_host(endpoint), ""),
                  OBJECT(KV("purpose", PURPOSE)));
    withholding = true;
    move_to(db, last);
}

void export_step(struct db *db)
{
    struct error err;

    if (!endpoint)
        return;

    int64_t after = place(db);
    int64_t last = journal_last_id(db);
    int64_t most = setting_int(SET_OTLP_CONTENT) ? BATCH_WITH_CONTENT : BATCH;

    if (last < after) /* the newest entries were deleted, and their ids will be used again */
        move_to(db, last);
    if (last <= after)
        return;
    if (!is_local && privacy_applies(db, NULL)) {
        withhold(db, last);
        return;
    }
    withholding = false;
    if (clock_steady() < not_before || errands_count_unfinished(db, ERRAND_EXPORT) > 0)
        return;
    not_before = last - after > most ? 0 : clock_steady() + GATHER_MS;
    if (!errand_add(db, ERRAND_EXPORT,
                    OBJECT(KV("after", after), KV("until", min64(last, after + most))), NULL, &err))
        log_warn("%s", err.detail);
}

static json_t *prepare(struct db *db, json_t *errand)
{
    json_t *input = json_get(errand, "input");
    json_t *spans = json_array();
    bool private = false;

    if (!endpoint)
        return errand_failure(FAULT_CANCELLED, "Export has been switched off.");
    EACH (span, ended_spans(db, max64(json_int(input, "after"), place(db)),
                            json_int(input, "until"), setting_int(SET_OTLP_CONTENT))) {
        if (json_bool(span, "private") && !is_local)
            continue;
        private = private || json_bool(span, "private");
        PUSH(spans, span);
    }
    PUT(input, "spans", spans);
    return OBJECT(KV("base_url", endpoint), KV("local", is_local), KV("private", private),
                  KV("stays_in", json_boolean(json_array_size(spans) == 0)),
                  KV("service", setting_text(SET_OTLP_SERVICE)),
                  KV("json", text_is(setting_text(SET_OTLP_PROTOCOL), "http/json")),
                  KV("own_headers", secret_sealed(db, settings[SET_OTLP_HEADERS].name)));
}

static void count(struct db *db, const char *key, int64_t more)
{
    if (more > 0)
        meta_set_int(db, key, meta_int(db, key) + more);
}

static json_t *settle(struct db *db, UNUSED const json_t *errand, json_t *outcome)
{
    count(db, META_SPANS_EXPORTED, json_int(outcome, "taken"));
    count(db, META_SPANS_DROPPED, json_int(outcome, "dropped"));
    return outcome;
}

/* The log hears once when trouble begins, and once when it ends. */
static void ended(struct db *db, const json_t *errand, const json_t *outcome)
{
    const json_t *input = json_get(errand_get(db, json_str(errand, "id")), "input");
    const char *trouble = text_or(json_str(outcome, "error"), json_str(outcome, "refusal"));
    bool passed_over = errand_failed_with(outcome, FAULT_PRIVACY);

    if (!json_get(outcome, "error") || passed_over)
        move_to(db, max64(place(db), json_int(input, "until")));
    if (!endpoint || (!trouble && !json_int(outcome, "taken")))
        return;
    if (trouble && !pause_ms)
        log_warn("Spans are not being exported. %s", trouble);
    if (!trouble && pause_ms)
        log_info("Spans are being exported again.");
    pause_ms = trouble ? min64(max64(pause_ms * 2, SECOND), LONGEST_PAUSE_MS) : 0;
    if (json_get(outcome, "error") && !passed_over)
        not_before = clock_steady() + max64(pause_ms, json_int(outcome, "wait_ms"));
}

const struct errand_rules export_rules = {
    .kind = ERRAND_EXPORT,
    .purpose = PURPOSE,
    .most_tries = 3,
    .most_at_once = 1,
    .most_ms = 10 * MINUTE,
    .keep_ms = MINUTE,
    .patient = true,
    .prepare = prepare,
    .settle = settle,
    .ended = ended,
};

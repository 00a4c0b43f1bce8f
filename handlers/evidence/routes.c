/* routes.c - /v1/missions/{id}/evidence: makes a pack, has it sealed, and sends it.
 *
 * A handler holds no signing key. It adds the seal to the audit log and waits for the keeper's next
 * head, which comes a moment after any commit. Before and after that it checks the pack as a
 * stranger would, so a journal that was tampered with is never vouched for. */
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "fcgi/bus.h"
#include "fcgi/router.h"
#include "handlers/audit.h"
#include "handlers/evidence/making.h"
#include "handlers/missions.h"
#include "handlers/resources.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/evidence.h"
#include "lib/messages.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/audit_check.h"
#include "sql/store/evidence.h"
#include "sql/store/missions.h"

/* Each holds a thread, and the others must stay free for the rest of the API. */
#define MOST_AT_ONCE 3
#define SIGNING_PATIENCE_MS (10 * SECOND)
#define LOOK_EVERY_US 5000
#define LOOKS_BETWEEN_NUDGES 100
#define MOST_PROOF_BYTES (1024 * MIB)

#define SEE_AUDIT "Run \"tadpole audit verify\" to see what has changed."

static atomic_int in_the_making;

static json_t *manifest_of(const struct making *making)
{
    json_t *mission = members_copy(
        json_object(), making->mission,
        NAMES("id", "name", "status", "agent_id", "cluster_id", "created_at", "finished_at"));

    PUT(mission, "number", making->number);
    return OBJECT(KV("format", EVIDENCE_FORMAT), KV("version", EVIDENCE_VERSION),
                  KV("engine", TADPOLE_VERSION), KV("made_at", making->made_at),
                  KV("whole", making->whole), KV("mission", mission),
                  KV("runs", evidence_runs(making->db, making->number)),
                  KV("deliverables", making->deliverables), KV("members", making->archive.members));
}

static bool add_contents(struct making *making, struct error *err)
{
    struct archive *archive = &making->archive;

    if (!making_add_journal(making, err))
        return false;
    archive_add_text(archive, EVIDENCE_RESULT,
                     text_or(json_str(making->mission, "result"),
                             text_or(json_str(making->mission, "error"), "")));
    making_add_files(making);
    making->receipt = making_receipt(making);
    archive_add_text(archive, EVIDENCE_RECEIPT, strf("%s\n", json_pretty(making->receipt)));
    archive_add_text(archive, EVIDENCE_REPORT, making_report(making));
    archive_add_text(archive, EVIDENCE_MANIFEST, strf("%s\n", json_pretty(manifest_of(making))));
    return true;
}

static bool refuse_damaged(struct error *err)
{
    return fail(
        err, ERR_CONFLICT,
        "The mission's records are not as they were logged, so no pack is made. %s " SEE_AUDIT,
        err->detail);
}

/* On failure: NULL. */
static const json_t *await_head(struct request *req, int64_t size)
{
    int64_t until = clock_steady() + SIGNING_PATIENCE_MS;

    for (int looks = 0; clock_steady() < until; looks++) {
        if (looks % LOOKS_BETWEEN_NUDGES == 0)
            bus_link_tell(req->bus, CHANNEL_KEEPER, "nudge");
        (void)usleep(LOOK_EVERY_US);

        const json_t *head = audit_current_head();
        if (json_int(head, "size") >= size)
            return head;
    }
    (void)reply_retry_after(req, SECOND);
    fail(&req->err, ERR_UNAVAILABLE,
         "The keeper has not signed the pack. Try again; if it goes on, see the engine's log, and "
         "run \"tadpole audit verify\".");
    return NULL;
}

struct prover {
    struct db *db;
    struct buf text;
};

static struct hash add_node(void *context, int64_t after, int64_t last)
{
    SCOPE;
    struct prover *prover = context;
    struct hash node = audit_node(prover->db, after, last);

    buf_printf(&prover->text, "%s\n", hash_text(node));
    return node;
}

static const char *proof_of(struct db *db, struct evidence *pack, struct audit_seal seal,
                            const json_t *head)
{
    struct prover prover = {db, BUF(MOST_PROOF_BYTES)};
    struct merkle_proof proof = evidence_leaves(pack, seal.seq, seal.at);

    proof.other = add_node;
    proof.context = &prover;
    buf_printf(&prover.text, "%" PRId64 "\n%" PRId64 "\n", seal.seq, seal.at);
    db_begin_read(db);
    (void)merkle_prove(&proof, json_int(head, "size"));
    db_rollback(db);
    return buf_finish(&prover.text);
}

static bool add_seal(struct request *req, struct archive *archive, struct evidence *pack)
{
    /* A seal is always the engine's, so another entry says who took the pack. */
    db_begin(req->db);
    router_audit(req, NULL);
    struct audit_seal seal = audit_seal(req->db, pack->mission_id, evidence_seal_content(pack));
    const json_t *head = db_commit(req->db, &req->err) ? await_head(req, seal.seq) : NULL;
    if (!head)
        return false;

    const char *proof = proof_of(req->db, pack, seal, head);
    const char *head_text = evidence_head_text(head, audit_trusted_key());
    if (!evidence_check_proof(pack, &(struct tar_member){.bytes = proof, strlen(proof)},
                              &(struct tar_member){.bytes = head_text, strlen(head_text)},
                              audit_trusted_key(), &req->err))
        return refuse_damaged(&req->err);
    archive_add_text(archive, EVIDENCE_PROOF, proof);
    archive_add_text(archive, EVIDENCE_HEAD, head_text);
    return true;
}

static bool make(struct request *req, struct making *making, const json_t *head)
{
    struct archive *archive = &making->archive;
    int64_t size = 0;

    if (!audit_head_holds(req->db, head, audit_trusted_key()))
        return fail(&req->err, ERR_CONFLICT,
                    "The audit log does not match its signed head, so nothing can be proved from "
                    "it. " SEE_AUDIT);
    if (!add_contents(making, &req->err))
        return false;
    db_rollback(req->db);

    struct evidence pack = {archive_view(archive), json_array_size(archive->members)};
    if (!db_check(req->db, &req->err) || !archive_check(archive, &req->err))
        return false;
    if (!evidence_check_contents(&pack, &req->err))
        return refuse_damaged(&req->err);
    if (!add_seal(req, archive, &pack))
        return false;

    int fd = archive_finish(archive, &size);
    return archive_check(archive, &req->err) &&
           reply_file(req, fd, size, strf("%s.tar", archive->folder));
}

static bool make_if_ended(struct request *req)
{
    const json_t *head = audit_current_head(); /* before the transaction; see audit_check.h */
    struct making making = {req->db, .whole = json_bool(req->query, "whole"),
                            .made_at = clock_now()};

    db_begin_read(req->db);
    making.number = mission_find(req);
    if (!making.number)
        return false;
    making.mission = mission_get(req->db, making.number);
    if (!mission_has_ended(req->db, making.number))
        return fail(&req->err, ERR_CONFLICT,
                    "The mission is %s. A pack is made of one that has ended: wait, or cancel it.",
                    text_or(json_str(making.mission, "status"), "unfinished"));

    /* HEAD only asks whether there would be a pack, and must not be logged as a download. */
    reply_header(req, "Content-Type", "application/octet-stream");
    if (text_is(req->method, "HEAD"))
        return true;

    archive_open(&making.archive, strf(EVIDENCE_FOLDER, json_str(making.mission, "id")),
                 making.made_at / SECOND);
    bool made = make(req, &making, head);
    archive_close(&making.archive);
    return made;
}

static bool download(struct request *req)
{
    bool has_room = ++in_the_making <= MOST_AT_ONCE;
    bool made = has_room && make_if_ended(req);

    in_the_making--;
    if (has_room)
        return made;
    (void)reply_retry_after(req, SECOND);
    return fail(&req->err, ERR_RATE_LIMIT,
                "%d packs are being made already. Try again in a moment.", MOST_AT_ONCE);
}

static bool public_key(struct request *req)
{
    return reply_json(req, OBJECT(KV("public_key", audit_trusted_key())));
}

static const struct field pack_fields[] = {
    {"whole", FIELD_BOOL, "Withhold nothing, not even what the mission was told of others."},
    {NULL},
};

static const struct field key_fields[] = {
    {"public_key", FIELD_LINE, "Ed25519, as hex.", .required = true},
    {NULL},
};

const struct route evidence_routes[] = {
    {"GET", MISSIONS_PATH "/{id}/evidence", "download_evidence",
     "Download an ended mission's evidence pack, a tar archive.", .role = ROLE_VIEWER,
     .about = ABOUT_MISSION, .no_transaction = true, .query = pack_fields, .gives = GIVES_BYTES,
     .handle = download},
    {"GET", SECURITY_PATH "/public-key", "get_public_key",
     "Read the key that checks the audit log's heads and evidence packs.", .role = ROLE_VIEWER,
     .about = ABOUT_NOTHING, .reply = key_fields, .handle = public_key},
    {NULL},
};

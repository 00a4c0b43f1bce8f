/* audit.c - /v1/oversight/security: reading the audit log, and checking it. */
#include "handlers/audit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "handlers/resources.h"
#include "lib/head.h"
#include "lib/layout.h"
#include "lib/text.h"
#include "sql/store/audit.h"
#include "sql/store/audit_check.h"

json_t *audit_current_head(void)
{
    struct error ignored;

    return head_read(LAYOUT_AUDIT_HEAD, &ignored);
}

const char *audit_trusted_key(void)
{
    return text_or(getenv(AUDIT_PUBLIC_KEY_VARIABLE), "");
}

/* With the members of 1.x added. */
static json_t *view(json_t *entry)
{
    const json_t *detail = json_get(entry, "detail");
    bool decides = text_is(json_str(entry, "kind"), AUDIT_DECISION);
    const char *mission = json_str(entry, "mission_id");
    json_t *links = json_object();

    if (mission)
        PUT(links, "mission", reply_link("GET", resource_path("/v1/missions", mission)));
    return json_merge(entry,
                      OBJECT(KV("id", strf("%" PRId64, json_int(entry, "seq"))),
                             KV("agent_id", text_or(decides ? json_str(detail, "agent_id") : NULL,
                                                    json_str(entry, "actor"))),
                             KV("skill", json_get(entry, "subject")), KV("status", "recorded"),
                             KV("decision", decides ? json_get(detail, "decision") : NULL),
                             KV("decided_at", decides ? json_get(entry, "at") : NULL),
                             KV("created_at", json_get(entry, "at")), KV("_links", links)));
}

static bool list(struct request *req, const json_t *kinds)
{
    const json_t *head = audit_current_head();
    json_t *views = json_array();

    EACH (entry,
          audit_list(req->db, head, audit_trusted_key(), kinds, page_offset(req), page_size(req)))
        PUSH(views, view(entry));
    return page_reply(req, views, audit_count(req->db, kinds));
}

static bool trail(struct request *req)
{
    const char *kind = json_str(req->query, "kind");

    return list(req, kind ? request_split(kind) : NULL);
}

static bool egress(struct request *req)
{
    return list(req, request_split(AUDIT_EGRESS "," AUDIT_BLOCKED));
}

static bool integrity(struct request *req)
{
    const json_t *head = audit_current_head();
    const json_t *links = OBJECT(KV("self", reply_link("GET", SECURITY_PATH "/integrity")),
                                 KV("entries", reply_link("GET", SECURITY_PATH "/audit-trail")));

    return reply_json(
        req, json_merge(audit_verify(req->db, head, audit_trusted_key()),
                        OBJECT(KV("public_key", audit_trusted_key()), KV("_links", links))));
}

static const char *const kinds[] = {
    AUDIT_TOOL,   AUDIT_DECISION, AUDIT_EGRESS,   AUDIT_BLOCKED,
    AUDIT_CHANGE, AUDIT_RUN,      AUDIT_EVIDENCE, NULL,
};

static const struct field filter_fields[] = {{"kind", FIELD_LINE, .choices = kinds}, {NULL}};

static const struct field entry_fields[] = {
    {"id", FIELD_LINE, "seq, as text.", .required = true},
    {"seq", FIELD_INT, "Its place in the log, from 1.", .required = true},
    {"kind", FIELD_LINE, .choices = kinds, .required = true},
    {"at", FIELD_LINE},
    {"actor", FIELD_LINE, "An agent's id, \"operator\" or \"engine\"."},
    {"subject", FIELD_TEXT, "The tool, host or route concerned."},
    {"mission_id", FIELD_LINE, .nullable = true},
    {"run_id", FIELD_INT, .nullable = true},
    {"event", FIELD_LINE, "The kind of the journal record that it covers.", .nullable = true},
    {"detail", FIELD_ANY, "Its content, unless that is over 4 KiB.", .nullable = true},
    {"content_hash", FIELD_LINE},
    {"is_verified", FIELD_BOOL,
     "Whether a proof leads from it to the signed head. The newest are signed a moment later.",
     .required = true},
    {"erased_by", FIELD_INT, "The entry that tells who erased its content.", .nullable = true},
    {"awaits_signature", FIELD_BOOL,
     "Whether it is only too new for the head. If neither holds, the log has been tampered with.",
     .required = true},
    LINKS_FIELD,
    {NULL},
};

static const struct field integrity_fields[] = {
    {"status", FIELD_LINE, .choices = CHOICES("SECURE", "TAMPERED"), .required = true},
    {"integrity_score", FIELD_NUMBER, .max = 1, .required = true},
    {"verified_count", FIELD_INT},
    {"total_count", FIELD_INT},
    {"erased_count", FIELD_INT, "The entries whose content has been erased."},
    {"unsigned_count", FIELD_INT, "The newest entries, which no head covers yet."},
    {"problems", FIELD_LINES, "The first few."},
    {"notes", FIELD_LINES},
    {"head", FIELD_OBJECT, "{size, root, at, public_key, signature}", .nullable = true},
    {"public_key", FIELD_LINE, "The key that was trusted."},
    LINKS_FIELD,
    {NULL},
};

const struct route audit_routes[] = {
    {"GET", SECURITY_PATH "/audit-trail", "list_audit_entries", "Read the audit log, newest first.",
     .role = ROLE_VIEWER, .query = filter_fields, .gives = GIVES_PAGE, .reply = entry_fields,
     .handle = trail},
    {"GET", SECURITY_PATH "/egress", "list_egress",
     "List the requests that went out or were blocked, newest first.", .role = ROLE_VIEWER,
     .gives = GIVES_PAGE, .reply = entry_fields, .handle = egress},
    {"GET", SECURITY_PATH "/integrity", "check_integrity",
     "Check the whole audit log against its signed head.", .role = ROLE_VIEWER,
     .reply = integrity_fields, .handle = integrity},
    {NULL},
};

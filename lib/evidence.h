/* evidence.h - the format of a mission's evidence pack, and how to check one. Pure.
 *
 *     head --signs--> root <--proof-- leaves --hash--> records
 *                                       `-- the seal --hash--> manifest --hash--> every other file
 *
 * Only the keeper can sign, and it signs only the log. So the maker of a pack adds the manifest's
 * hash to the log, as the seal, and waits for a head that covers it. The proof and the head come
 * after the manifest, so no hash covers them: each has one spelling instead.
 *
 * docs/evidence.md is the specification, and others write verifiers from it. Keep the two alike. */
#ifndef TP_EVIDENCE_H
#define TP_EVIDENCE_H

#include "lib/json.h"
#include "lib/merkle.h"
#include "lib/tar.h"

#define EVIDENCE_FORMAT "tadpole-evidence"
#define EVIDENCE_VERSION 1
#define EVIDENCE_FOLDER "evidence-%s" /* and the mission's id */

#define EVIDENCE_JOURNAL "journal.jsonl"
#define EVIDENCE_AUDIT "audit.jsonl"
#define EVIDENCE_RESULT "result.txt"
#define EVIDENCE_RECEIPT "receipt.json"
#define EVIDENCE_REPORT "report.html"

/* The last three members, in order. The manifest lists those before it. */
#define EVIDENCE_MANIFEST "manifest.json"
#define EVIDENCE_PROOF "proof.txt"
#define EVIDENCE_HEAD "head.json"

/* All in scope, or borrowed from the members. The first step fills in the rest. */
struct evidence {
    const struct tar_member *members;
    size_t count;

    const json_t *manifest;
    const char *mission_id, *manifest_hash;
    struct known_leaf *leaves; /* in the log's order, with room for the seal's after them */
    size_t leaf_count;
    int64_t records, withheld;
    const json_t *head;
};

/* These fail with the first thing that is wrong. */

/* Reads a manifest, and checks its version and that the names it lists are safe. Else NULL. */
json_t *evidence_manifest(const struct tar_member *member, struct error *err);

/* The first step: the manifest, which must be the last member or be followed by the other two,
 * lists the files exactly, and they hold one whole mission. It proves nothing without the second.
 */
MUST_USE bool evidence_check_contents(struct evidence *pack, struct error *err);

/* The second: the manifest and every record are in a log whose head this key signed. */
MUST_USE bool evidence_check_proof(struct evidence *pack, const struct tar_member *proof,
                                   const struct tar_member *head, const char *public_key,
                                   struct error *err);

/* Both steps, for the members that `pack` has; and for an archive, whose own bytes count too. */
MUST_USE bool evidence_check(struct evidence *pack, const char *public_key, struct error *err);
MUST_USE bool evidence_check_archive(const char *bytes, size_t len, const char *public_key,
                                     struct evidence *pack, struct error *err);

/* For the maker, after the first step. In scope. */
const char *evidence_seal_content(const struct evidence *pack);
const char *evidence_head_text(const json_t *head, const char *public_key);

/* A proof of the pack's leaves and of its seal, which lacks only `other` and its context. */
struct merkle_proof evidence_leaves(struct evidence *pack, int64_t seal_seq, int64_t seal_at);

/* For evidence.c: reads the journal and the other entries, and fills in the leaves. */
MUST_USE bool evidence_check_records(struct evidence *pack, struct error *err);
const struct tar_member *evidence_member(const struct evidence *pack, const char *name);

#endif

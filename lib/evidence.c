#include "lib/evidence.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/head.h"
#include "lib/secret.h"
#include "lib/text.h"

#define HASH_DIGITS 64
#define MOST_HEAD_BYTES 512

static const char *const trailer[] = {EVIDENCE_MANIFEST, EVIDENCE_PROOF, EVIDENCE_HEAD};

static bool is_safe_name(const char *name)
{
    if (!name || !*name || strlen(name) > TAR_MOST_NAME || strchr("./", name[0]) ||
        strstr(name, "/.") || strstr(name, "//") || text_ends(name, "/"))
        return false;
    for (; *name; name++)
        if (!isalnum((unsigned char)*name) && !strchr("-_. /", *name))
            return false;
    return true;
}

static bool check_manifest(const json_t *manifest, struct error *err)
{
    json_t *names = json_object();

    if (!text_is(json_str(manifest, "format"), EVIDENCE_FORMAT) ||
        !json_str(json_get(manifest, "mission"), "id"))
        return fail(err, ERR_INVALID, EVIDENCE_MANIFEST " is not that of an evidence pack.");
    if (json_int(manifest, "version") != EVIDENCE_VERSION)
        return fail(err, ERR_INVALID,
                    "The pack says that it is of version %" PRId64 ", and this program checks %d.",
                    json_int(manifest, "version"), EVIDENCE_VERSION);
    for (size_t i = 0; i < COUNT(trailer); i++)
        PUT(names, trailer[i], json_true());
    EACH (member, json_get(manifest, "members")) {
        const char *name = json_str(member, "name");

        if (!is_safe_name(name) || json_get(names, name))
            return fail(err, ERR_INVALID, "The manifest lists a name that is unsafe or repeated.");
        PUT(names, name, json_true());
    }
    return true;
}

json_t *evidence_manifest(const struct tar_member *member, struct error *err)
{
    json_t *manifest = json_parse(member->bytes, member->len, err);

    if (!manifest)
        fail(err, ERR_INVALID, EVIDENCE_MANIFEST " cannot be read. %s", err->detail);
    return manifest && check_manifest(manifest, err) ? manifest : NULL;
}

const struct tar_member *evidence_member(const struct evidence *pack, const char *name)
{
    for (size_t i = 0; i < pack->count; i++)
        if (text_is(pack->members[i].name, name))
            return &pack->members[i];
    return NULL;
}

static bool check_member(const struct tar_member *member, const json_t *listed, struct error *err)
{
    if (!text_is(member->name, json_str(listed, "name")))
        return fail(err, ERR_INVALID, "The pack has %s where its manifest lists %s.", member->name,
                    text_or(json_str(listed, "name"), "nothing"));
    return ((int64_t)member->len == json_int(listed, "bytes") &&
            text_is(secret_hash(member->bytes, member->len), json_str(listed, "sha256"))) ||
           fail(err, ERR_INVALID, "%s does not match its hash in the manifest.", member->name);
}

/* Each deliverable that is said to be enclosed is, with the bytes that the mission wrote. */
static bool check_enclosed(const json_t *manifest, struct error *err)
{
    json_t *members = json_object();

    EACH (member, json_get(manifest, "members"))
        PUT(members, json_str(member, "name"), member);
    EACH (file, json_get(manifest, "deliverables")) {
        const char *name = json_str(file, "member");

        if (name && !text_is(json_str(json_get(members, name), "sha256"), json_str(file, "sha256")))
            return fail(err, ERR_INVALID, "%s is not the file that the mission wrote.",
                        text_clip(name, TAR_MOST_NAME));
    }
    return true;
}

bool evidence_check_contents(struct evidence *pack, struct error *err)
{
    static const char *const needed[] = {EVIDENCE_JOURNAL, EVIDENCE_AUDIT,  EVIDENCE_RESULT,
                                         EVIDENCE_RECEIPT, EVIDENCE_REPORT, EVIDENCE_MANIFEST};
    const struct tar_member *manifest = evidence_member(pack, EVIDENCE_MANIFEST);

    for (size_t i = 0; i < COUNT(needed); i++)
        if (!evidence_member(pack, needed[i]))
            return fail(err, ERR_INVALID, "%s is missing.", needed[i]);
    pack->manifest = evidence_manifest(manifest, err);
    if (!pack->manifest)
        return false;
    pack->mission_id = json_str(json_get(pack->manifest, "mission"), "id");
    pack->manifest_hash = secret_hash(manifest->bytes, manifest->len);

    /* The list never names the manifest, so one that is too long fails there. */
    const json_t *listed = json_get(pack->manifest, "members");
    for (size_t i = 0; pack->members + i < manifest || i < json_array_size(listed); i++)
        if (!check_member(&pack->members[i], json_array_get(listed, i), err))
            return false;
    return check_enclosed(pack->manifest, err) && evidence_check_records(pack, err);
}

const char *evidence_seal_content(const struct evidence *pack)
{
    return json_text(
        OBJECT(KV("mission_id", pack->mission_id), KV("manifest_sha256", pack->manifest_hash)));
}

struct merkle_proof evidence_leaves(struct evidence *pack, int64_t seal_seq, int64_t seal_at)
{
    const char *content = evidence_seal_content(pack);
    const char *leaf =
        strf("[%" PRId64 ",%" PRId64 ",\"evidence\",\"engine\",%s,0,\"%s\"]", seal_seq, seal_at,
             json_text(JSON(pack->mission_id)), secret_hash(content, strlen(content)));

    pack->leaves[pack->leaf_count] = (struct known_leaf){seal_seq, merkle_leaf(leaf)};
    return (struct merkle_proof){pack->leaves, pack->leaf_count + 1};
}

const char *evidence_head_text(const json_t *head, const char *public_key)
{
    return strf("%s\n", json_text(OBJECT(
                            KV("size", json_int(head, "size")), KV("root", json_str(head, "root")),
                            KV("at", json_int(head, "at")), KV("public_key", public_key),
                            KV("signature", json_str(head, "signature")))));
}

static bool is_member_text(const struct tar_member *member, const char *text)
{
    return member->len == strlen(text) && memcmp(member->bytes, text, member->len) == 0;
}

static bool is_lower_hex(const char *text)
{
    return text[strspn(text, "0123456789abcdef")] == '\0';
}

static bool check_head(struct evidence *pack, const struct tar_member *member,
                       const char *public_key, struct error *err)
{
    const json_t *head =
        member->len <= MOST_HEAD_BYTES ? json_read(text_copy(member->bytes, member->len)) : NULL;
    const char *named = json_str(head, "public_key");
    const char *signature = json_str(head, "signature");

    if (!named || !signature || !is_lower_hex(signature) ||
        !is_member_text(member, evidence_head_text(head, named)))
        return fail(err, ERR_INVALID, EVIDENCE_HEAD " is not a signed head as it was written.");
    if (!text_is(named, public_key))
        return fail(err, ERR_INVALID, "The head names the key %s, not the one that you trust, %s.",
                    text_clip(named, HASH_DIGITS), public_key);
    pack->head = head;
    return head_is_signed_by(head, public_key) ||
           fail(err, ERR_INVALID, "The head's signature is not valid.");
}

struct proof_reader {
    const char *at, *end;
    bool broken;
};

static const char *next_line(struct proof_reader *proof)
{
    const char *end =
        memchr(proof->at, '\n', (size_t)min64(proof->end - proof->at, HASH_DIGITS + 1));
    const char *line = end ? text_copy(proof->at, (size_t)(end - proof->at)) : "";

    proof->broken = proof->broken || !end || proof->at + strlen(line) != end;
    proof->at = end ? end + 1 : proof->at;
    return line;
}

static int64_t next_number(struct proof_reader *proof)
{
    const char *line = next_line(proof);
    int64_t number = 0;

    if (!text_to_int(line, &number) || !text_is(line, strf("%" PRId64, number)))
        proof->broken = true;
    return number;
}

static struct hash next_hash(void *context, UNUSED int64_t after, UNUSED int64_t last)
{
    SCOPE;
    struct proof_reader *proof = context;
    const char *line = next_line(proof);
    struct hash hash = hash_read(line);

    proof->broken = proof->broken || !hash_is(hash, line);
    return hash;
}

bool evidence_check_proof(struct evidence *pack, const struct tar_member *proof,
                          const struct tar_member *head, const char *public_key, struct error *err)
{
    struct proof_reader reader = {proof->bytes, proof->bytes + proof->len};
    int64_t seal_seq = next_number(&reader);
    struct merkle_proof leaves = evidence_leaves(pack, seal_seq, next_number(&reader));

    if (!check_head(pack, head, public_key, err))
        return false;
    if (reader.broken || seal_seq <= pack->leaves[pack->leaf_count - 1].number ||
        seal_seq > json_int(pack->head, "size"))
        return fail(err, ERR_INVALID,
                    EVIDENCE_PROOF " does not name a seal between the records and the head.");
    leaves.other = next_hash;
    leaves.context = &reader;

    struct hash root = merkle_prove(&leaves, json_int(pack->head, "size"));
    return (!reader.broken && reader.at == reader.end &&
            hash_is(root, json_str(pack->head, "root"))) ||
           fail(err, ERR_INVALID,
                "The proof does not lead to the signed root: the manifest, a record or the proof "
                "has been changed.");
}

bool evidence_check(struct evidence *pack, const char *public_key, struct error *err)
{
    if (!evidence_check_contents(pack, err))
        return false;

    const struct tar_member *last = evidence_member(pack, EVIDENCE_MANIFEST);
    size_t left = (size_t)(pack->members + pack->count - last);
    for (size_t i = 1; i < COUNT(trailer); i++)
        if (i >= left || !text_is(last[i].name, trailer[i]))
            return fail(err, ERR_INVALID, "%s is missing, or out of its place.", trailer[i]);
    if (left > COUNT(trailer))
        return fail(err, ERR_INVALID, "%s has been added.", last[COUNT(trailer)].name);
    return evidence_check_proof(pack, last + 1, last + 2, public_key, err);
}

bool evidence_check_archive(const char *bytes, size_t len, const char *public_key,
                            struct evidence *pack, struct error *err)
{
    struct tar tar;

    if (!tar_read(bytes, len, &tar, err))
        return false;
    *pack = (struct evidence){tar.members, tar.count};
    return evidence_check(pack, public_key, err) &&
           ((text_is(tar.folder, strf(EVIDENCE_FOLDER, pack->mission_id)) &&
             tar.seconds == json_int(pack->manifest, "made_at") / SECOND) ||
            fail(err, ERR_INVALID, "The archive's folder or time is not that of its manifest."));
}

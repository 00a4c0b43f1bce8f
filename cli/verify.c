/* verify.c - tadpole verify: checks an evidence pack, or its unpacked folder, with no engine. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

#include "cli/config.h"
#include "cli/show.h"
#include "cli/term.h"
#include "cli/trust.h"
#include "lib/evidence.h"
#include "lib/text.h"

/* The Finder leaves one in each folder that it shows. */
#define FINDER_FILE ".DS_Store"

/* The bytes stay mapped until the command ends. A fault of the pack's is ERR_INVALID. */
static bool map_file(const char *path, const char *name, struct tar_member *member,
                     struct error *err)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return errno == ENOENT ? fail(err, ERR_INVALID, "%s is missing.", name)
                               : fail_errno(err, "Cannot open %s", path);

    bool ok = (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) ||
              fail(err, ERR_INVALID, "%s is not a file.", name);
    *member = (struct tar_member){name, "", ok ? (size_t)status.st_size : 0};
    if (member->len > 0)
        member->bytes = mmap(NULL, member->len, PROT_READ, MAP_PRIVATE, fd, 0);
    if (member->bytes == MAP_FAILED)
        ok = fail_errno(err, "Cannot read %s", path);
    (void)close(fd);
    return ok;
}

/* A reader would take any file in the folder for part of the pack. */
static bool check_nothing_added(const char *folder, const json_t *names, struct error *err)
{
    char *roots[] = {strf("%s/.", folder), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    bool ok = true;

    if (!walk)
        return fail_errno(err, "Cannot list %s", folder);
    for (const FTSENT *entry; ok && (entry = fts_read(walk));) {
        const char *name = entry->fts_path + strlen(roots[0]) + (entry->fts_level > 0);

        if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP ||
            text_is(entry->fts_name, FINDER_FILE))
            continue;
        ok = (entry->fts_info == FTS_F && json_get(names, name)) ||
             fail(err, ERR_INVALID, "%s is not one of the pack's files.", text_clip(name, 300));
    }
    (void)fts_close(walk);
    return ok;
}

static bool check_folder(const char *folder, const char *key, struct evidence *pack,
                         struct error *err)
{
    struct tar_member own = {0};
    const json_t *manifest =
        map_file(strf("%s/" EVIDENCE_MANIFEST, folder), EVIDENCE_MANIFEST, &own, err)
            ? evidence_manifest(&own, err)
            : NULL;
    json_t *names = json_object();

    if (!manifest)
        return false;
    EACH (member, json_get(manifest, "members"))
        PUT(names, json_str(member, "name"), json_str(member, "name"));
    PUT(names, EVIDENCE_MANIFEST, EVIDENCE_MANIFEST);
    PUT(names, EVIDENCE_PROOF, EVIDENCE_PROOF);
    PUT(names, EVIDENCE_HEAD, EVIDENCE_HEAD);
    if (!check_nothing_added(folder, names, err))
        return false;

    struct tar_member *members = scope_alloc(json_object_size(names) * sizeof *members);
    *pack = (struct evidence){members, json_object_size(names)};
    EACH (name, json_values(names))
        if (!map_file(strf("%s/%s", folder, json_string_value(name)), json_string_value(name),
                      &members[name_index], err))
            return false;
    return evidence_check(pack, key, err);
}

static bool check(const char *path, const char *key, struct evidence *pack, struct error *err)
{
    struct tar_member archive = {0};
    struct stat status;

    if (stat(path, &status) != 0) {
        fail_errno(err, "Cannot open %s", path);
        err->kind = ERR_NOT_FOUND;
        return false;
    }
    if (S_ISDIR(status.st_mode))
        return check_folder(path, key, pack, err);
    if (!S_ISREG(status.st_mode))
        return fail(err, ERR_NOT_FOUND, "%s is not a file or a folder. Save the pack first.", path);
    return map_file(path, path, &archive, err) &&
           evidence_check_archive(archive.bytes, archive.len, key, pack, err);
}

static json_t *report_of(const struct evidence *pack, const char *key)
{
    json_t *absent = json_array();
    const json_t *deliverables = json_get(pack->manifest, "deliverables");

    EACH (file, deliverables)
        if (!json_get(file, "member"))
            PUSH(absent,
                 OBJECT(KV("path", json_get(file, "path")), KV("why", json_get(file, "missing"))));
    return OBJECT(
        KV("status", "VERIFIED"), KV("public_key", key),
        KV("mission", json_get(pack->manifest, "mission")),
        KV("runs", (int64_t)json_array_size(json_get(pack->manifest, "runs"))),
        KV("records", pack->records), KV("withheld", pack->withheld),
        KV("deliverables", (int64_t)(json_array_size(deliverables) - json_array_size(absent))),
        KV("not_enclosed", absent), KV("signed_at", json_time(json_int(pack->head, "at"))));
}

static const char *counted(const json_t *report, const char *member, const char *noun)
{
    return show_count(json_int(report, member), noun);
}

static void show(const json_t *report)
{
    const json_t *mission = json_get(report, "mission");

    if (!mission) {
        say("%s: %s", term_paint(stdout, RED, "FAILED"), term_line(json_str(report, "problem")));
        return;
    }
    say("%s: mission %s, %s: %s, %s and %s.", term_paint(stdout, GREEN, "VERIFIED"),
        term_line(json_str(mission, "id")), term_line(json_str(mission, "status")),
        counted(report, "runs", "run"), counted(report, "records", "record"),
        counted(report, "deliverables", "deliverable"));
    if (json_int(report, "withheld"))
        say("Note: The text of %s is withheld, since it tells of other missions.",
            counted(report, "withheld", "record"));
    EACH (file, json_get(report, "not_enclosed"))
        say("Note: %s is not enclosed. %s", term_line(json_str(file, "path")),
            term_line(json_str(file, "why")));
    say("Signed %s with the key %s", term_line(json_str(report, "signed_at")),
        json_str(report, "public_key"));
}

static int verify(const struct args *args)
{
    const char *given = json_str(args->flags, "public-key");
    struct evidence pack = {0};
    struct error err;

    if (!given && !config_load(args, &err))
        return command_failed(&err, EX_CONFIG);

    const char *key = given ? trust_given_key(given, &err) : trust_own_key(&err);
    if (!key)
        return command_misused(args->command, "%s",
                               given ? err.detail
                                     : "Give the key to trust with --public-key. The engine's "
                                       "operator gets it from \"tadpole audit key\".");

    bool good = check(args->words[0], key, &pack, &err);
    if (!good && err.kind != ERR_INVALID)
        return command_failed(&err, EX_NOINPUT);

    const json_t *report =
        good ? report_of(&pack, key)
             : OBJECT(KV("status", "FAILED"), KV("public_key", key), KV("problem", err.detail));
    if (json_bool(args->flags, "json"))
        term_json(report);
    else
        show(report);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_verify = {
    .name = "verify",
    .words = "PACK",
    .summary = "Check an evidence pack, offline.",
    .flags = FLAGS({"public-key", "KEY", "The key to trust, as hex or in a file."},
                   {"data", "DIR", "Otherwise, the data folder whose key to trust."},
                   {"json", NULL, "Print the report as JSON."}),
    .notes = "PACK is the archive, or the folder that it unpacks to. It needs no engine and no\n"
             "network. Exit codes: 0 verified, 1 failed, 66 the pack cannot be read.",
    .least_words = 1,
    .most_words = 1,
    .own_config = true,
    .run = verify,
};

#include "handlers/templates/source.h"

#include <string.h>
#include <sys/stat.h>

#include "fcgi/router.h"
#include "handlers/errands.h"
#include "lib/address.h"
#include "lib/bundle.h"
#include "lib/text.h"
#include "sql/store/errands.h"
#include "sql/store/meta.h"

#define FILE_SCHEME "file://"

static const char *plain_url(const char *url)
{
    size_t len = strlen(text_or(url, ""));

    while (len > 1 && url[len - 1] == '/')
        len--;
    url = text_copy(text_or(url, ""), len);
    return text_ends(url, ".git") ? text_copy(url, len - strlen(".git")) : url;
}

bool source_is_same(const json_t *one, const json_t *other)
{
    return text_is(json_str(one, "path"), json_str(other, "path")) &&
           text_is(plain_url(json_str(one, "repository_url")),
                   plain_url(json_str(other, "repository_url")));
}

/* NULL unless it names a folder on this machine. */
static const char *root_of(struct db *db, const char *url)
{
    if (text_is(url, BUILT_IN))
        return strf("%s/kits", text_or(meta_text(db, META_DEFAULTS), ""));
    if (!text_starts(url, FILE_SCHEME))
        return *url == '/' ? url : NULL;
    url += strlen(FILE_SCHEME);
    url += text_starts(url, "localhost/") ? strlen("localhost") : 0;
    return *url == '/' ? text_or(text_url_decode(url, strlen(url), false), url) : NULL;
}

static bool has_folder(const char *root, const char *name)
{
    struct stat status;

    return stat(strf("%s/%s", root, name), &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_repository(const char *root)
{
    return has_folder(root, ".git") || (has_folder(root, "objects") && has_folder(root, "refs"));
}

static bool queue(struct request *req)
{
    return errand_await(req, ERRAND_GIT, req->body, NULL);
}

static const json_t *fetched(struct request *req, const json_t *wanted)
{
    const json_t *errand = errand_get(req->db, req->resumed);
    const json_t *input = json_get(errand, "input");

    if (json_equal(json_object_get(input, "url"), json_object_get(wanted, "url")) &&
        json_equal(json_object_get(input, "folder"), json_object_get(wanted, "folder")))
        return json_get(errand, "outcome");
    fail(&req->err, ERR_CONFLICT, "What was fetched is no longer at hand. Try again.");
    return NULL;
}

bool source_fetch(struct request *req, const char *url, const char *path, json_t **found)
{
    const char *folder = bundle_clean_path(path);
    const char *root = root_of(req->db, url = text_trim(url));
    const json_t *outcome = NULL;

    *found = NULL;
    if (path && !folder)
        return fail_field(&req->err, "/path",
                          "\"path\" must lead to a folder inside the repository, such as "
                          "\"legal/contracts\".");
    if (!root && (!address_host(url) || !text_starts(url, "http") || strpbrk(url, "@\\?# ")))
        return fail_field(&req->err, "/repository_url",
                          "\"repository_url\" must be \"" BUILT_IN
                          "\", an absolute path, or a file, "
                          "http or https address with no user, password or query in it.");
    if (root && !(text_starts(url, FILE_SCHEME) && is_repository(root))) {
        outcome = OBJECT(KV("files", bundle_of_folder(root, folder, &req->err)));
    } else {
        json_t *input = OBJECT(KV("url", url), KV("root", root), KV("folder", folder));

        if (!req->resumed)
            return router_transact(req, queue, input);
        outcome = fetched(req, input);
    }
    if (!json_get(outcome, "files"))
        return false;
    *found =
        OBJECT(KV("repository_url", url), KV("path", folder),
               KV("commit", json_get(outcome, "commit")), KV("files", json_get(outcome, "files")));
    return true;
}

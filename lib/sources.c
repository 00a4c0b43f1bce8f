#include "lib/sources.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "lib/layout.h"
#include "lib/path.h"
#include "lib/settings.h"
#include "lib/text.h"

/* How 1.x, which ran one folder higher, named the workspaces. */
#define OLD_WORKSPACES "data/" LAYOUT_WORKSPACES

static const char *data_folder(void)
{
    char path[PATH_MAX];

    return strf("%s", getcwd(path, sizeof path) ? path : "/");
}

/* Absolute, with no empty, "." or ".." parts, and with one spelling of the data folder. */
static const char *tidy(const char *path, const char *base)
{
    json_t *parts = json_array();
    char *rest = NULL;

    for (char *part = strtok_r(strf("%s/%s", *path == '/' ? "" : base, path), "/", &rest); part;
         part = strtok_r(NULL, "/", &rest)) {
        if (text_is(part, ".."))
            (void)json_array_remove(parts, json_array_size(parts) - 1);
        else if (!text_is(part, "."))
            PUSH(parts, part);
    }

    const char *whole = strf("/%s", json_join(parts, "/"));
    const char *inside =
        setting_is_set(SET_DATA) ? path_beneath(whole, setting_text(SET_DATA)) : NULL;
    return inside ? strf("%s%s%s", data_folder(), *inside ? "/" : "", inside) : whole;
}

json_t *source_roots(void)
{
    json_t *roots = json_array();
    char *given = strf("%s", text_or(setting_text(SET_SOURCE_ROOTS), ""));
    char *rest = NULL;

    PUSH(roots, tidy(LAYOUT_WORKSPACES, data_folder()));
    for (char *root = strtok_r(given, ",", &rest); root; root = strtok_r(NULL, ",", &rest))
        if (!text_blank(root))
            PUSH(roots, tidy(text_trim(root), data_folder()));
    return roots;
}

bool source_locate(const char *type, const char *uri, struct source_place *place, struct error *err)
{
    const char *workspaces = tidy(LAYOUT_WORKSPACES, data_folder());
    const char *given = text_trim(uri);
    const char *old = path_beneath(given, OLD_WORKSPACES);
    const char *path = tidy(old ? old : given, workspaces);
    const char *inside = path_beneath(path, workspaces);
    const json_t *roots = source_roots();

    *place = (struct source_place){path};
    if (!text_is(type, SOURCE_TYPE))
        return fail_field(err, "/type",
                          "There is no kind of source called \"%s\". Use \"" SOURCE_TYPE
                          "\", for a folder.",
                          text_clip(type, 100));
    if (!inside && path_beneath(path, data_folder()))
        return fail_field(err, "/uri", "%s is the engine's own data, which cannot be a source.",
                          text_clip(path, 300));
    EACH (root, roots)
        if (path_beneath(path, json_string_value(root)) &&
            (!place->fence || path_beneath(json_string_value(root), place->fence)))
            place->fence = json_string_value(root);
    if (!place->fence)
        return fail_field(err, "/uri",
                          "%s is outside the folders that sources may read: %s. Move it, or add it "
                          "to TADPOLE_SOURCE_ROOTS and restart the engine.",
                          text_clip(path, 300), text_clip(json_join(roots, ", "), 300));
    if (inside && *inside) {
        place->cluster = text_copy(inside, strcspn(inside, "/"));
        place->fence = strf("%s/%s", workspaces, place->cluster);
    }
    return true;
}

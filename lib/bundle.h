/* bundle.h - the files of a template, held in memory as {path: base64}.
 *
 * A bundle is all that is ever taken from a repository or a folder. It has only regular files,
 * under clean relative paths, and is bounded. Hidden files are left out. Results are in scope. */
#ifndef TP_BUNDLE_H
#define TP_BUNDLE_H

#include "lib/json.h"

#define MOST_BUNDLE_FILES 500
#define MOST_BUNDLE_BYTES (8 * MIB)

/* What makes a folder a template, and the two files that may list a repository's. */
#define BUNDLE_SWARM "swarm.json"
#define BUNDLE_REGISTRY "registry.json"
#define BUNDLE_INDEX "index.json"

/* One that is being filled. `files` starts as an empty object. */
struct bundle {
    json_t *files;
    size_t bytes;
};

/* The path with no empty or "." parts; "" for the top. NULL if it could lead out. */
const char *bundle_clean_path(const char *path);

bool bundle_is_hidden(const char *path);

MUST_USE bool bundle_add(struct bundle *bundle, const char *path, const char *bytes, size_t len,
                         struct error *err);

/* These fill err and return false. */
bool bundle_refuse_size(struct error *err);
bool bundle_refuse_link(const char *path, struct error *err);
bool bundle_refuse_missing(const char *folder, struct error *err);

/* The template in `folder`, a clean path below `root`; or for NULL the registry's files. No link
 * below `root` is followed. It blocks on the disk. On failure: NULL. */
json_t *bundle_of_folder(const char *root, const char *folder, struct error *err);

/* The paths, sorted. */
json_t *bundle_paths(const json_t *files);

/* Differs if any path or byte does. */
const char *bundle_digest(const json_t *files);

/* A file through text_decode, and as JSON. On failure: NULL, and err names the file. */
const char *bundle_text(const json_t *files, const char *path, struct error *err);
json_t *bundle_json(const json_t *files, const char *path, struct error *err);

#endif

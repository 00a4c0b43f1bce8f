/* skill_forms.h - what a script and a manifest hold, and the one skill that they make together.
 * Nothing here touches the store. Results are in scope. */
#ifndef TP_SKILL_FORMS_H
#define TP_SKILL_FORMS_H

#include "lib/fields.h"

#define SKILL_SCRIPT "script"
#define SKILL_MANIFEST "manifest"

#define MOST_SKILL_BYTES (256 * KIB)
#define MOST_SKILL_FILES 50

#define MAY_NETWORK "network:outbound"
#define MAY_READ "filesystem:read"
#define MAY_WRITE "filesystem:write"
#define MAY_SHELL "shell:execute"
#define MAY_SPEND "budget:spend"

extern const struct field script_fields[], manifest_fields[];

/* The definition as it would be stored, with its defaults. On failure: NULL. */
json_t *skill_check(const char *kind, const json_t *given, struct error *err);

/* Sentences on what a checked definition holds that will not work as its author may expect. */
json_t *skill_warnings(const json_t *definition);

bool skill_file_name_is_valid(const char *name);

/* Whether a definition has a command or code. */
bool skill_runs(const json_t *definition);

/* What a script and the manifest of its name come to; either may be NULL. The manifest has the say
 * on permissions, and either can demand approval.
 *
 *   {description, parameters, approval, permissions[]} and {argv[], files} or {instructions}
 *
 * NULL if there is nothing to run and nothing to tell. */
json_t *skill_combine(const json_t *script, const json_t *manifest);

#endif

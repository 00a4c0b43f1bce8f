/* slots.h - a model slot as the API reads and shows it: the ModelConfig of 1.x.
 *
 * A key comes in as `api_key`, is stored sealed as `key`, and never goes out. */
#ifndef TP_SLOTS_H
#define TP_SLOTS_H

#include "fcgi/request.h"

/* The members that an agent also takes as flat fields. Inside a ModelConfig a null is kept, so that
 * it overrides its flat twin. */
/* clang-format off */
#define SLOT_SHARED_FIELDS(keeps_null)                                                             \
    {"provider", FIELD_LINE, "A provider's id. Empty for the default.", .nullable = keeps_null},   \
    {"model_id", FIELD_LINE, "The model's name there. Empty for the default.",                     \
     .alias = "primary_model", .nullable = keeps_null},                                            \
    {"api_key", FIELD_LINE, "Never shown. Null keeps the stored key; empty removes it.",           \
     .is_key = true},                                                                              \
    {"base_url", FIELD_URL, "Instead of the provider's address.", .nullable = keeps_null},         \
    {"system_prompt", FIELD_TEXT, .nullable = keeps_null},                                         \
    {"temperature", FIELD_NUMBER, .max = 2, .nullable = keeps_null},                               \
    {"top_p", FIELD_NUMBER, .max = 1, .nullable = keeps_null},                                     \
    {"top_k", FIELD_INT, .nullable = keeps_null},                                                  \
    {"max_tokens", FIELD_INT, "The longest reply.", .min = 1, .max = 10000000,                     \
     .nullable = keeps_null},                                                                      \
    {"max_turns", FIELD_INT, "The most replies in one run.", .min = 1, .max = 100000,              \
     .nullable = keeps_null},                                                                      \
    {"reasoning_depth", FIELD_INT, "For a model that reasons: 1 is low, 2 medium, 3 high.",        \
     .nullable = keeps_null},                                                                      \
    {"act_threshold", FIELD_NUMBER, .nullable = keeps_null},                                       \
    {"external_id", FIELD_LINE, .nullable = keeps_null}
/* clang-format on */

extern const struct field slot_fields[], connector_fields[];

/* The flat model fields of an agent's checked body. */
json_t *slot_flat_members(const json_t *body);

/* The slot to store in place of `stored`, which may be NULL, given all the members `wanted`. With
 * no api_key among them the stored key stays, unless it would now go somewhere else. */
json_t *slot_replace(struct request *req, const json_t *stored, const json_t *wanted);

/* A slot with the members `given`. Its model's name and address do not go to another provider. */
json_t *slot_changed(struct request *req, const json_t *own, const json_t *given);

/* A slot with the provider, model, address, key and rate limits that the request's body has. */
const json_t *slot_overridden(struct request *req, const json_t *own);

/* Null for an empty slot. */
json_t *slot_view(const json_t *slot);

/* Warns if no call could be made with this slot now, in a cluster that may be NULL, or if its model
 * has been replaced. */
void slot_warn(struct request *req, const char *cluster_id, const json_t *slot);

#endif

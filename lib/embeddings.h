/* embeddings.h - how vectors travel in JSON: as base64 of their floats. */
#ifndef TP_EMBEDDINGS_H
#define TP_EMBEDDINGS_H

#include "lib/json.h"

/* Scaled to length 1, in scope. NULL unless it is a list of numbers that has a length. */
const char *embedding_pack(const json_t *numbers);

/* In scope. NULL, with 0 dimensions, for NULL or anything else that embedding_pack did not make. */
const float *embedding_unpack(const char *packed, size_t *dimensions);

#endif

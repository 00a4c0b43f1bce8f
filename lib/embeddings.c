#include "lib/embeddings.h"

#include <string.h>

#include "lib/encoding.h"
#include "lib/text.h"
#include "lib/vectors.h"

const char *embedding_pack(const json_t *numbers)
{
    size_t dimensions = json_array_size(numbers);

    if (dimensions == 0 || dimensions > MOST_DIMENSIONS)
        return NULL;

    size_t bytes = dimensions * sizeof(float);
    float *vector = scope_alloc_raw(bytes);
    EACH (number, numbers) {
        if (!json_is_number(number))
            return NULL;
        vector[number_index] = (float)json_number_value(number);
    }
    if (!vector_normalise(vector, dimensions))
        return NULL;

    return base64_encode(vector, bytes);
}

const float *embedding_unpack(const char *packed, size_t *dimensions)
{
    size_t len = 0;
    const float *vector = base64_decode(text_or(packed, NULL), &len);

    *dimensions = vector ? len / sizeof(float) : 0;
    return vector;
}

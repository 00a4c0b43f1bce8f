#include "lib/embeddings.h"

#include <sodium.h>
#include <string.h>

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

    size_t room = sodium_base64_encoded_len(bytes, sodium_base64_VARIANT_ORIGINAL);
    return sodium_bin2base64(scope_alloc_raw(room), room, (const unsigned char *)vector, bytes,
                             sodium_base64_VARIANT_ORIGINAL);
}

const float *embedding_unpack(const char *packed, size_t *dimensions)
{
    size_t len = packed ? strlen(packed) : 0;
    void *vector = scope_alloc_raw(len + 1);
    bool read = len > 0 && sodium_base642bin(vector, len, packed, len, NULL, &len, NULL,
                                             sodium_base64_VARIANT_ORIGINAL) == 0;

    *dimensions = read ? len / sizeof(float) : 0;
    return read ? vector : NULL;
}

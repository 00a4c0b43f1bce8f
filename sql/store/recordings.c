#include "sql/store/recordings.h"

#include "lib/encoding.h"

#define PART_BYTES ((size_t)512 * KIB)

int64_t recording_parts(size_t len)
{
    return (int64_t)((len + PART_BYTES - 1) / PART_BYTES);
}

void recording_save(struct db *db, const char *errand, const char *bytes, size_t len)
{
    for (size_t at = 0; at < len; at += PART_BYTES)
        db_exec(db, "INSERT INTO recordings VALUES (?, ?, ?)", errand, (int64_t)(at / PART_BYTES),
                db_arg_bytes(bytes + at, len - at < PART_BYTES ? len - at : PART_BYTES));
}

static void encode(void *context, struct db_cells *row)
{
    size_t len = (size_t)db_cell_int(row, 0);
    char *bytes = scope_alloc(len);

    if (db_cell_bytes(row, 1, bytes, len))
        *(const char **)context = base64_encode(bytes, len);
}

const char *recording_part(struct db *db, const char *errand, int64_t part)
{
    const char *encoded = NULL;

    (void)db_each(db, encode, (void *)&encoded,
                  "SELECT length(bytes), bytes FROM recordings WHERE errand = ? AND part = ?",
                  errand, part);
    return encoded;
}

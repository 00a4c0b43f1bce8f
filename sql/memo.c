#include "sql/memo.h"

#include <stdlib.h>

#include "lib/text.h"

#define MOST_VALUES 256

struct memo {
    bool is_open;
    struct arena arena;
    json_t
        *values;  /* NULL once forgotten; callers may still hold some, so the arena stays a while */
    size_t count; /* of those in the arena */
    struct log_ends ends;
    struct seen_outside outside;
};

bool memo_depends_on(const char *table)
{
    static const char *const setup[] = {"overrides", "policies", "providers", "presets", "models",
                                        "catalog",   "prices",   "clusters",  "hooks"};

    for (size_t i = 0; i < COUNT(setup); i++)
        if (text_is(table, setup[i]))
            return true;
    return false;
}

struct memo *memo_new(void)
{
    return xalloc(sizeof(struct memo));
}

void memo_free(struct memo *memo)
{
    arena_free(&memo->arena);
    free(memo);
}

void memo_open(struct memo *memo)
{
    if (!memo->values || memo->count >= MOST_VALUES) {
        arena_free(&memo->arena);
        memo->values = NULL;
        memo->count = 0;
    }
    memo->is_open = true;
    memo->outside = (struct seen_outside){0};
}

void memo_close(struct memo *memo)
{
    memo->is_open = false;
}

void memo_forget_setup(struct memo *memo)
{
    memo->values = NULL;
}

static void forget_ends(struct memo *memo)
{
    memo->ends.run = 0;
    memo->ends.audit_known = false;
}

void memo_forget(struct memo *memo)
{
    memo_forget_setup(memo);
    forget_ends(memo);
}

const json_t *memo_get(struct memo *memo, const char *key)
{
    return memo->is_open ? json_object_get(memo->values, key) : NULL;
}

void memo_put(struct memo *memo, const char *key, const json_t *value)
{
    if (!memo->is_open || memo->count >= MOST_VALUES)
        return;
    scope_enter(&memo->arena);
    if (!memo->values)
        memo->values = json_object();
    PUT(memo->values, key, json_read_own(json_text(value)));
    memo->count++;
    scope_leave(&memo->arena);
}

const json_t *memo_query(struct db *db, const char *sql)
{
    const json_t *value = memo_get(db_memo(db), sql);

    if (!value && (value = db_value(db, sql)))
        memo_put(db_memo(db), sql, value);
    return value;
}

struct log_ends *memo_ends(struct memo *memo)
{
    if (!memo->is_open)
        forget_ends(memo);
    return &memo->ends;
}

struct seen_outside *memo_outside(struct memo *memo)
{
    if (!memo->is_open)
        memo->outside = (struct seen_outside){0};
    return &memo->outside;
}

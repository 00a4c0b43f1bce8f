/* schema_full.c - schema_faults: the keywords beyond the plain ones. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/pattern.h"
#include "lib/schema_walk.h"
#include "lib/text.h"

#define MOST_FAULTS 8
#define MOST_FORMS_TOLD 4
#define MOST_EXPLAINED 200 /* forms, in all */
#define MOST_SHOWN ((size_t)200)
#define PATIENCE_MS (5 * SECOND)

/* Giving up is kept apart from the faults, or a "not" would turn it into a pass. */
struct effort {
    const json_t *root;
    int64_t until;
    int explained;
    bool gave_up;
};

static bool can_go_on(struct walk *walk)
{
    struct effort *effort = walk->effort;

    effort->gave_up = effort->gave_up || walk->too_deep || clock_steady() > effort->until;
    return !effort->gave_up;
}

/* Walks to the first fault, which is not the value's own. Returns whether there was none. */
static bool try_form(struct walk *walk, const json_t *schema, const json_t *value,
                     const struct spot *spot, json_t *faults)
{
    struct walk trial = {faults, 0, 1, walk->depth, false, walk->more, walk->effort};

    schema_walk(&trial, schema, value, spot);
    walk->too_deep = walk->too_deep || trial.too_deep;
    return trial.count == 0;
}

static bool fits(struct walk *walk, const json_t *schema, const json_t *value)
{
    SCOPE;

    return try_form(walk, schema, value, NULL, NULL);
}

static const char *shown(const json_t *value)
{
    return text_clip(json_text(value), MOST_SHOWN);
}

static bool matches(struct walk *walk, const char *pattern, const char *text)
{
    enum pattern_match match = can_go_on(walk) ? pattern_find(pattern, text) : PATTERN_GAVE_UP;

    walk->effort->gave_up = walk->effort->gave_up || match == PATTERN_GAVE_UP;
    return match == PATTERN_FOUND;
}

/* 19.99 is a multiple of 0.01, though the doubles nearest to them are not. */
static bool is_multiple(const json_t *value, const json_t *of)
{
    if (json_is_integer(value) && json_is_integer(of))
        return json_integer_value(value) % json_integer_value(of) == 0;

    double times = json_number_value(value) / json_number_value(of);
    return fabs(times - round(times)) <= 2 * DBL_EPSILON * fabs(times);
}

static void check_scalar(struct walk *walk, const json_t *schema, const json_t *value,
                         const struct spot *spot)
{
    const json_t *only = json_object_get(schema, "const"), *of = json_get(schema, "multipleOf");
    const char *pattern = json_str(schema, "pattern"), *format = json_str(schema, "format");
    const char *text = json_string_value(value);

    if (only && !schema_same(value, only))
        schema_fault(walk, spot, strf("must be %s.", shown(only)));
    if (of && json_is_number(value) && !is_multiple(value, of))
        schema_fault(walk, spot, strf("must be a multiple of %s.", shown(of)));
    if (text && pattern && !matches(walk, pattern, text))
        schema_fault(walk, spot, strf("must match the pattern %s", text_clip(pattern, MOST_SHOWN)));
    if (text && format && !schema_is_of_format(format, text))
        schema_fault(walk, spot, strf("must have the format %s.", format));
}

static void check_items(struct walk *walk, const json_t *schema, const json_t *value,
                        const struct spot *spot)
{
    const json_t *wanted = json_get(schema, "contains");
    const json_t *least = json_get(schema, "minContains"), *most = json_get(schema, "maxContains");
    double found = 0;

    if (json_bool(schema, "uniqueItems") && schema_has_repeats(value))
        schema_fault(walk, spot, "must not hold an item twice.");
    if (!wanted)
        return;
    EACH (item, value)
        found += fits(walk, wanted, item);
    if (found < (least ? json_number_value(least) : 1))
        schema_fault(walk, spot,
                     strf("must have at least %s items like %s.", least ? shown(least) : "1",
                          shown(wanted)));
    if (most && found > json_number_value(most))
        schema_fault(walk, spot,
                     strf("must have at most %s items like %s.", shown(most), shown(wanted)));
}

static void check_patterned(struct walk *walk, const json_t *schema, const json_t *member,
                            const struct spot *spot)
{
    bool covered = json_get(json_get(schema, "properties"), spot->name) != NULL;
    const char *pattern;
    json_t *own;

    json_object_foreach (json_get(schema, "patternProperties"), pattern, own) {
        if (matches(walk, pattern, spot->name)) {
            covered = true;
            schema_walk(walk, own, member, spot);
        }
    }
    if (!covered)
        schema_walk_extra(walk, schema, member, spot);
}

static bool name_fits(struct walk *walk, const json_t *schema, const char *name)
{
    SCOPE;

    return fits(walk, schema, JSON(name));
}

static void check_members(struct walk *walk, const json_t *schema, const json_t *value,
                          const struct spot *spot)
{
    const json_t *names = json_get(schema, "propertyNames");
    const char *name;
    json_t *member;

    json_object_foreach ((json_t *)value, name, member) {
        const struct spot own = {spot, name};

        if (walk->count >= walk->most)
            return;
        if (json_get(schema, "patternProperties"))
            check_patterned(walk, schema, member, &own);
        if (names && !name_fits(walk, names, name))
            schema_fault(walk, &own, strf("must have a name like %s.", shown(names)));
        EACH (needed, json_get(json_get(schema, "dependentRequired"), name))
            if (!json_object_get(value, json_string_value(needed)))
                schema_fault(walk, &(struct spot){spot, json_string_value(needed)},
                             strf("is missing, and must come with \"%s\".", text_clip(name, 80)));
        schema_walk(walk, json_get(json_get(schema, "dependentSchemas"), name), value, spot);
    }
}

static void check_forms(struct walk *walk, const json_t *forms, bool only_one, const json_t *value,
                        const struct spot *spot)
{
    size_t fitting = 0;

    EACH (form, forms)
        fitting += fitting < (only_one ? 2 : 1) && fits(walk, form, value);
    if (fitting > 1)
        schema_fault(walk, spot, "must fit only one of the forms under \"oneOf\", but fits more.");
    if (fitting > 0 || !forms)
        return;

    json_t *reasons = json_array();
    EACH (form, walk->faults && walk->count < walk->most ? forms : NULL)
        if (form_index < MOST_FORMS_TOLD && walk->effort->explained++ < MOST_EXPLAINED)
            (void)try_form(walk, form, value, spot, reasons);
    schema_fault(walk, spot,
                 strf("fits none of its forms. Either: %s",
                      text_clip(json_join(reasons, " Or: "), MOST_FORMS_TOLD * MOST_SHOWN)));
}

static void check_more(struct walk *walk, const json_t *schema, const json_t *value,
                       const struct spot *spot)
{
    const json_t *forbidden = json_get(schema, "not"), *condition = json_get(schema, "if");

    if (!can_go_on(walk)) {
        walk->count = walk->most; /* which ends the walk */
        return;
    }
    check_scalar(walk, schema, value, spot);
    if (json_is_array(value))
        check_items(walk, schema, value, spot);
    check_members(walk, schema, value, spot);
    if (json_str(schema, "$ref"))
        schema_walk(walk, schema_resolve(walk->effort->root, json_str(schema, "$ref")), value,
                    spot);
    EACH (part, json_get(schema, "allOf"))
        schema_walk(walk, part, value, spot);
    check_forms(walk, json_get(schema, "anyOf"), false, value, spot);
    check_forms(walk, json_get(schema, "oneOf"), true, value, spot);
    if (forbidden && fits(walk, forbidden, value))
        schema_fault(walk, spot, strf("must not be like %s.", shown(forbidden)));
    if (condition)
        schema_walk(walk, json_get(schema, fits(walk, condition, value) ? "then" : "else"), value,
                    spot);
}

static const char *unescaped(const char *part)
{
    char *name = strf("%s", part), *to = name;

    for (; *part; part++)
        if (*part == '~' && (part[1] == '0' || part[1] == '1'))
            *to++ = *++part == '0' ? '~' : '/';
        else
            *to++ = *part;
    *to = '\0';
    return name;
}

const json_t *schema_resolve(const json_t *root, const char *ref)
{
    SCOPE;
    char *rest = *ref == '#' ? text_url_decode(ref + 1, strlen(ref + 1), false) : NULL;

    if (!rest || *strsep(&rest, "/"))
        return NULL;
    for (const char *part; root && (part = strsep(&rest, "/"));) {
        int64_t index = 0;

        root = json_is_array(root) && text_to_int(part, &index)
                   ? json_array_get(root, (size_t)index)
                   : json_get(root, unescaped(part));
    }
    return root;
}

json_t *schema_faults(const json_t *schema, const json_t *value)
{
    struct effort effort = {schema, clock_steady() + PATIENCE_MS};
    struct walk walk = {json_array(), .most = MOST_FAULTS, .more = check_more, .effort = &effort};

    schema_walk(&walk, schema, value, NULL);
    if (!effort.gave_up && !walk.too_deep)
        return walk.faults;

    json_t *faults = json_array();
    PUSH(faults, "The value is too deeply nested, or too slow to check against the schema.");
    return faults;
}

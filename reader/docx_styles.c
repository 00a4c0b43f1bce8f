/* docx_styles.c - which paragraphs are headings, and what their numbers are; see docx.h.
 *
 * The number of a clause, such as "4.2(a)", is nowhere in the file: Word counts as it draws. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "lib/text.h"
#include "reader/docx.h"

#define MOST_ANCESTORS 16
#define DEPTHS 9
#define MOST_LEVEL 6
#define MOST_NUMBER 1000000
#define MOST_SPELT 3999
#define MOST_MARKER_BYTES 200

struct loader {
    struct docx *docx;
    json_t *owner, *current;
};

static json_t *member(json_t *object, const char *key)
{
    if (!json_is_object(json_get(object, text_or(key, ""))))
        PUT(object, text_or(key, ""), json_object());
    return json_get(object, text_or(key, ""));
}

static bool on_open(void *context, const char *name, const char **attributes,
                    UNUSED struct error *err)
{
    struct loader *loader = context;
    struct docx *docx = loader->docx;
    const char *value = xml_attribute(attributes, "val");

    if (text_is(name, "style"))
        loader->current = member(docx->styles, xml_attribute(attributes, "styleId"));
    else if (text_is(name, "abstractNum"))
        loader->current = loader->owner =
            member(docx->schemes, xml_attribute(attributes, "abstractNumId"));
    else if (text_is(name, "num"))
        loader->current = loader->owner = member(docx->lists, xml_attribute(attributes, "numId"));
    else if (loader->owner && (text_is(name, "lvl") || text_is(name, "lvlOverride")))
        loader->current = member(loader->owner, xml_attribute(attributes, "ilvl"));
    else if (loader->current && (value || text_is(name, "isLgl")))
        PUT(loader->current, name, value ? value : "1");
    return true;
}

bool docx_read_styles(struct docx *docx, const char *part, struct error *err)
{
    struct loader loader = {docx};

    return archive_walk(docx->archive, part,
                        &(struct xml_walk){.on_open = on_open, .context = &loader}, err);
}

static json_t *by_id(const json_t *all, const char *id)
{
    return id ? json_get(all, id) : NULL;
}

/* The paragraph's own, else that of its style or of the style's ancestors; or NULL. */
static const char *property(const struct docx *docx, const json_t *properties, const char *name)
{
    for (int i = 0; properties && i < MOST_ANCESTORS; i++) {
        if (json_str(properties, name))
            return json_str(properties, name);
        properties = by_id(docx->styles, json_str(properties, i ? "basedOn" : "pStyle"));
    }
    return NULL;
}

static int64_t number_or(const char *text, int64_t otherwise)
{
    int64_t number = 0;

    return text && text_to_int(text, &number) && number >= 0 && number <= MOST_NUMBER ? number
                                                                                      : otherwise;
}

/* A style's id is in the writer's language, but its name is in English. */
int docx_heading_level(const struct docx *docx, const json_t *properties)
{
    const char *name = text_or(property(docx, properties, "name"), "");
    int64_t level = number_or(property(docx, properties, "outlineLvl"), DEPTHS) + 1;

    if (strcasecmp(name, "title") == 0)
        return 1;
    if (strncasecmp(name, "heading ", strlen("heading ")) == 0)
        level = number_or(name + strlen("heading "), level);
    return level > DEPTHS ? 0 : (int)min64(level, MOST_LEVEL);
}

struct list {
    json_t *own, *scheme;
};

static const char *depth_key(int64_t depth)
{
    static const char *const keys[DEPTHS] = {"0", "1", "2", "3", "4", "5", "6", "7", "8"};

    return keys[depth];
}

static const char *setting(struct list list, int64_t depth, const char *name)
{
    const char *own = json_str(json_get(list.own, depth_key(depth)), name);

    return own ? own : json_str(json_get(list.scheme, depth_key(depth)), name);
}

static json_t *scheme_of(const struct docx *docx, const json_t *list)
{
    return by_id(docx->schemes, json_str(list, "abstractNumId"));
}

static struct list list_of(const struct docx *docx, const json_t *properties)
{
    json_t *own = by_id(docx->lists, property(docx, properties, "numId"));
    json_t *scheme = scheme_of(docx, own);
    const json_t *linked = by_id(docx->styles, json_str(scheme, "numStyleLink"));

    return (struct list){
        own, linked ? scheme_of(docx, by_id(docx->lists, json_str(linked, "numId"))) : scheme};
}

static int64_t count_at(struct list list, int64_t depth)
{
    const json_t *count = json_get(json_get(list.scheme, depth_key(depth)), "count");

    return count ? json_integer_value(count) : number_or(setting(list, depth, "start"), 1);
}

/* A list goes on from any earlier one of its scheme, unless it says where to start. */
static void advance(struct list list, int64_t depth)
{
    json_t *own = json_get(list.own, depth_key(depth));
    json_t *level = member(list.scheme, depth_key(depth));
    int64_t next = count_at(list, depth) + (json_get(level, "count") != NULL);

    PUT(level, "count", number_or(json_str(own, "startOverride"), next));
    (void)json_object_del(own, "startOverride");
    while (++depth < DEPTHS)
        if (!text_is(setting(list, depth, "lvlRestart"), "0"))
            (void)json_object_del(json_get(list.scheme, depth_key(depth)), "count");
}

static char *roman(int64_t number)
{
    static const struct {
        int64_t value;
        const char *letters;
    } signs[] = {{1000, "m"}, {900, "cm"}, {500, "d"}, {400, "cd"}, {100, "c"},
                 {90, "xc"},  {50, "l"},   {40, "xl"}, {10, "x"},   {9, "ix"},
                 {5, "v"},    {4, "iv"},   {1, "i"}};
    char *text = strf("%s", "");

    for (size_t i = 0; i < COUNT(signs); i++)
        for (; number >= signs[i].value; number -= signs[i].value)
            text = strf("%s%s", text, signs[i].letters);
    return text;
}

/* After z come aa, bb and so on. */
static char *lettered(int64_t number)
{
    size_t len = (size_t)(number - 1) / 26 + 1;

    return memset(scope_alloc(len + 1), 'a' + (int)((number - 1) % 26), len);
}

static const char *spelt(int64_t number, const char *format)
{
    bool is_roman = text_ends(format, "Roman");

    if (text_is(format, "none"))
        return "";
    if (number < 1 || number > MOST_SPELT || !(is_roman || text_ends(format, "Letter")))
        return strf("%0*" PRId64, text_is(format, "decimalZero") ? 2 : 1, number);

    char *text = is_roman ? roman(number) : lettered(number);
    for (char *at = text; text_starts(format, "upper") && *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return text;
}

/* A style may leave its depth for the scheme to say. */
static int64_t depth_of(const struct docx *docx, const json_t *properties, struct list list)
{
    for (int64_t depth = 0; !json_str(properties, "ilvl") && depth < DEPTHS; depth++)
        if (text_is(setting(list, depth, "pStyle"), json_str(properties, "pStyle")))
            return depth;
    return min64(number_or(property(docx, properties, "ilvl"), 0), DEPTHS - 1);
}

const char *docx_next_marker(struct docx *docx, const json_t *properties)
{
    struct list list = list_of(docx, properties);
    if (!list.scheme)
        return "";

    int64_t depth = depth_of(docx, properties, list);
    const char *pattern = text_is(setting(list, depth, "numFmt"), "bullet")
                              ? "-"
                              : text_or(setting(list, depth, "lvlText"), "");
    struct buf marker = BUF(SIZE_MAX / 2);

    advance(list, depth);
    for (const char *at = text_clip(pattern, MOST_MARKER_BYTES); *at; at++) {
        if (*at != '%' || at[1] < '1' || at[1] > '9') {
            buf_add(&marker, at, 1);
            continue;
        }
        int64_t of = *++at - '1';
        buf_puts(&marker,
                 spelt(count_at(list, of),
                       setting(list, depth, "isLgl") ? NULL : setting(list, of, "numFmt")));
    }
    const char *text = text_trim(buf_finish(&marker));
    return *text ? strf("%*s%s ", 2 * (int)depth, "", text) : "";
}

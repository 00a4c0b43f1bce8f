#include "handlers/front_matter.h"

#include <ctype.h>
#include <string.h>
#include <yaml.h>

#include "lib/text.h"

#define MOST_DEPTH 24
#define MOST_VALUES 10000

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static bool is_only(const char *line, const char *mark)
{
    if (!text_starts(line, mark))
        return false;
    line += strlen(mark);
    line += strspn(line, " \t");
    return !*line || *line == '\n';
}

/* Text copied from a web page has no-break spaces, which YAML takes for letters: as an indent they
 * would move a key to the top. */
static char *with_plain_spaces(char *text)
{
    char *out = text;

    for (const char *in = text; *in; in++) {
        bool no_break = text_starts(in, "\xC2\xA0");

        *out++ = (char)(no_break ? ' ' : *in);
        in += no_break;
    }
    *out = '\0';
    return text;
}

struct front_matter front_matter_find(const char *text)
{
    struct front_matter matter = {.body = text, .first_line = 2};

    for (; *text && is_only(text, ""); text = next_line(text))
        matter.first_line++;
    if (!is_only(text + strspn(text, " \t"), "---"))
        return matter;

    const char *start = next_line(text);
    const char *end = start;
    while (*end && !is_only(end, "---") && !is_only(end, "..."))
        end = next_line(end);
    matter.yaml = with_plain_spaces(text_copy(start, (size_t)(end - start)));
    matter.body = *end ? next_line(end) : NULL;
    return matter;
}

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    size_t first_line;
    struct error *err;
    int values;
};

static json_t *refuse(struct reader *reader, yaml_mark_t mark, const char *why)
{
    fail(reader->err, ERR_INVALID, "Its front matter cannot be read at line %zu: %s",
         reader->first_line + mark.line, why);
    return NULL;
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (reader->parser.error == YAML_READER_ERROR) {
        yaml_mark_t mark = {0};

        for (size_t at = 0; at < reader->parser.problem_offset && reader->text[at]; at++)
            mark.line += reader->text[at] == '\n';
        refuse(reader, mark, "it holds a control character. Remove that.");
        return false;
    }
    refuse(reader, reader->parser.problem_mark,
           strf("%s. Put quotes round a value that holds \": \" or starts with a sign, and indent "
                "with spaces.",
                text_or(reader->parser.problem, "it is not YAML")));
    return false;
}

static const char *scalar_text(const yaml_event_t *event)
{
    return text_repair((const char *)event->data.scalar.value, event->data.scalar.length);
}

static json_t *scalar(const yaml_event_t *event, bool typed)
{
    const char *text = scalar_text(event);

    if (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return JSON(text);
    if (!*text || text_is(text, "~") || text_is(text, "null"))
        return json_null();
    if (typed && (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0))
        return json_boolean(strcasecmp(text, "true") == 0);

    json_t *number = typed ? json_read(text) : NULL;
    return json_is_number(number) ? number : JSON(text);
}

static json_t *read_value(struct reader *reader, int depth);

static json_t *read_sequence(struct reader *reader, int depth)
{
    json_t *items = json_array();

    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return items;

        json_t *item = read_value(reader, depth + 1);
        if (!item)
            break;
        PUSH(items, item);
    }
    return NULL;
}

static json_t *read_mapping(struct reader *reader, int depth)
{
    json_t *members = json_object();

    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return members;
        if (reader->event.type != YAML_SCALAR_EVENT)
            return refuse(reader, reader->event.start_mark, "a key must be plain text.");

        char *key = strf("%s", scalar_text(&reader->event));
        for (char *c = key; depth == 0 && *c; c++)
            *c = (char)tolower((unsigned char)*c);
        if (json_object_get(members, key))
            return refuse(reader, reader->event.start_mark,
                          strf("\"%s\" is given twice.", text_clip(key, 100)));

        json_t *value = advance(reader) ? read_value(reader, depth + 1) : NULL;
        if (!value)
            break;
        PUT(members, key, value);
    }
    return NULL;
}

/* From the current event, which it leaves at the value's last. */
static json_t *read_value(struct reader *reader, int depth)
{
    if (depth > MOST_DEPTH)
        return refuse(reader, reader->event.start_mark,
                      strf("it is nested too deeply: the limit is %d levels.", MOST_DEPTH));
    if (++reader->values > MOST_VALUES)
        return refuse(reader, reader->event.start_mark,
                      strf("it has more than %d values.", MOST_VALUES));
    switch (reader->event.type) {
    case YAML_SCALAR_EVENT:
        return scalar(&reader->event, depth > 1);
    case YAML_SEQUENCE_START_EVENT:
        return read_sequence(reader, depth);
    case YAML_MAPPING_START_EVENT:
        return read_mapping(reader, depth);
    default:
        return refuse(reader, reader->event.start_mark,
                      "aliases are not read. Write the value out, or put quotes round it.");
    }
}

static json_t *read_document(struct reader *reader)
{
    do {
        if (!advance(reader))
            return NULL;
    } while (reader->event.type == YAML_STREAM_START_EVENT ||
             reader->event.type == YAML_DOCUMENT_START_EVENT);

    if (reader->event.type == YAML_STREAM_END_EVENT)
        return json_object();
    if (reader->event.type != YAML_MAPPING_START_EVENT)
        return refuse(reader, reader->event.start_mark, "it must be lines of \"key: value\".");

    /* What is wrong after the last key shows only on the way to the end. */
    json_t *members = read_mapping(reader, 0);
    if (!members || !advance(reader))
        return NULL;
    return advance(reader) ? members : NULL;
}

json_t *front_matter_parse(const struct front_matter *matter, struct error *err)
{
    struct reader reader = {.text = matter->yaml, .first_line = matter->first_line, .err = err};

    if (!yaml_parser_initialize(&reader.parser))
        fatal("out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)matter->yaml,
                                 strlen(matter->yaml));

    json_t *members = read_document(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return members;
}

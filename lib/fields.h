/* fields.h - one table describes an input, checks it and documents it.
 *
 * Request bodies, query strings and tool arguments are all declared this way. */
#ifndef TP_FIELDS_H
#define TP_FIELDS_H

#include "lib/json.h"

enum field_type {
    FIELD_TEXT,
    FIELD_LINE, /* short text with no control characters: safe in a header or a log line */
    FIELD_ID,   /* also safe as a folder's name and in a URL */
    FIELD_URL,  /* http or https, or empty */
    FIELD_INT,
    FIELD_NUMBER,
    FIELD_USD,
    FIELD_BOOL,
    FIELD_LINES,   /* an array of FIELD_LINE */
    FIELD_OBJECT,  /* checked against `fields` if there are any */
    FIELD_OBJECTS, /* an array of FIELD_OBJECT */
    FIELD_ANY,
};

/* A table ends with a row whose name is NULL. */
struct field {
    const char *name; /* snake_case; the camelCase spelling is read too */
    enum field_type type;
    const char *doc;
    const char *alias;          /* another name for it, also read in both spellings */
    const char *const *choices; /* NULL-terminated */
    const struct field *fields;
    const char *const *closed_but; /* of objects: refuses undeclared members other than these */
    size_t most_items;             /* of an array; otherwise 1,000 */
    double min, max;               /* of a number; with max 0, anything from min up */
    bool required;                 /* and, for text, not blank unless may_be_empty */
    bool may_be_empty;
    bool nullable; /* null is kept, to clear a value; otherwise it counts as absent */
    bool is_key;   /* a FIELD_LINE that may be as long as a signed token */
    bool or_line;  /* a FIELD_OBJECT that may be a FIELD_LINE instead */
};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum field_mode {
    FIELDS_IGNORE_UNKNOWN,
    FIELDS_REFUSE_UNKNOWN,
    FIELDS_FROM_STRINGS, /* a query string: numbers and booleans arrive as text */
};

/* Returns a new object that holds only the declared fields, under their declared names.
 * On failure: NULL, and err names the field and what it must be. */
json_t *fields_check(const struct field *fields, const json_t *input, enum field_mode mode,
                     struct error *err);

/* The JSON Schema of one field, and of an object made of a table's. */
json_t *field_schema(const struct field *field);
json_t *fields_schema(const struct field *fields);

/* The rules behind FIELD_LINE, is_key and FIELD_ID. */
bool field_is_line(const char *text);
bool field_is_key(const char *text);
bool field_is_id(const char *text);

#define FIELD_ID_RULE "1 to 64 letters, digits, '-', '_' or '.', starting with a letter or digit"

#endif

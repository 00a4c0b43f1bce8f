#include "fcgi/page.h"

#include <inttypes.h>

#include "fcgi/reply.h"
#include "lib/text.h"

#define USUAL_SIZE 25
#define MOST_SIZE 100

/* Numbers out of range are clamped, not refused, as in 1.x. */
const struct field page_fields[] = {
    {"page", FIELD_INT, "Which page, from 1.", .min = INT32_MIN},
    {"per_page", FIELD_INT, "Items on a page: 25 unless given, and clamped to between 1 and 100.",
     .min = INT32_MIN},
    {NULL},
};

const struct field page_reply_fields[] = {
    {"page", FIELD_INT, .required = true},
    {"per_page", FIELD_INT, .required = true},
    {"total", FIELD_INT, .required = true},
    {"total_pages", FIELD_INT, .required = true},
    {"_links", FIELD_OBJECT, "self, first, last, and next and prev where they exist.",
     .required = true},
    {NULL},
};

static int64_t page_number(const struct request *req)
{
    return max64(json_int(req->query, "page"), 1);
}

int64_t page_size(const struct request *req)
{
    if (!json_get(req->query, "per_page"))
        return USUAL_SIZE;
    return min64(max64(json_int(req->query, "per_page"), 1), MOST_SIZE);
}

int64_t page_offset(const struct request *req)
{
    return (page_number(req) - 1) * page_size(req);
}

static json_t *link_to(const struct request *req, int64_t number)
{
    char *href = strf("%s?page=%" PRId64 "&per_page=%" PRId64, req->path, number, page_size(req));

    for (const struct field *field = req->route->query; field && field->name; field++) {
        const json_t *value = json_get(req->query, field->name);
        if (value)
            href = strf("%s&%s=%s", href, field->name,
                        text_url_encode(text_or(json_string_value(value), json_text(value)), ""));
    }
    return reply_link("GET", href);
}

bool page_reply(struct request *req, const json_t *items, int64_t total)
{
    int64_t number = page_number(req);
    int64_t size = page_size(req);
    int64_t pages = max64((total + size - 1) / size, 1);
    json_t *links = OBJECT(KV("self", link_to(req, number)), KV("first", link_to(req, 1)),
                           KV("last", link_to(req, pages)));

    if (number < pages)
        PUT(links, "next", link_to(req, number + 1));
    if (number > 1)
        PUT(links, "prev", link_to(req, min64(number - 1, pages)));
    return reply_json(req,
                      OBJECT(KV("data", items), KV("page", number), KV("per_page", size),
                             KV("total", total), KV("total_pages", pages), KV("_links", links)));
}

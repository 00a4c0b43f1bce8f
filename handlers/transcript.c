#include "handlers/transcript.h"

#include "handlers/tasks.h"
#include "lib/image.h"
#include "lib/text.h"

#define BETWEEN "\n\n"

const struct field transcript_message_fields[] = {
    {"role", FIELD_LINE, "The last two are refused.", .required = true,
     .choices = CHOICES("system", "developer", "user", "assistant", "tool", "function")},
    {"content", FIELD_ANY, "A string, or an array of text and image_url parts."},
    {"tool_calls", FIELD_OBJECTS, "Refused unless empty."},
    {NULL},
};

struct reading {
    struct request *req;
    json_t *instructions, *asked, *answered; /* pieces of text, yet to be joined */
    json_t *history, *images;
    size_t images_before; /* how many came with earlier exchanges */
};

static bool read_image(struct reading *reading, const json_t *part, const char *at)
{
    struct request *req = reading->req;
    const char *url = text_or(json_str(json_get(part, "image_url"), "url"),
                              text_or(json_str(part, "image_url"), ""));

    if (json_array_size(reading->images) == MOST_TASK_IMAGES)
        return fail_field(&req->err, at, "The messages may hold at most %d images in all.",
                          MOST_TASK_IMAGES);

    const json_t *image = image_from_base64(url, &req->err);
    if (!image)
        return request_blame(req, strf("%s/image_url", at));
    PUSH(reading->images, image);
    return true;
}

static void add_text(json_t *pieces, const char *text)
{
    if (!text_blank(text))
        PUSH(pieces, text);
}

static bool read_part(struct reading *reading, const json_t *part, bool from_user, json_t *pieces,
                      const char *at)
{
    const char *type = json_str(part, "type");

    if (from_user && text_is(type, "image_url"))
        return read_image(reading, part, at);
    if ((!text_is(type, "text") && !text_is(type, "refusal")) || !json_str(part, type))
        return fail_field(
            &reading->req->err, at,
            "A part must be {\"type\": \"text\", \"text\": ...} or, from the user, an "
            "\"image_url\". Put other files in the cluster's workspace.");
    add_text(pieces, json_str(part, type));
    return true;
}

static bool read_content(struct reading *reading, const json_t *message, json_t *pieces,
                         const char *at)
{
    const json_t *content = json_get(message, "content");
    bool from_user = text_is(json_str(message, "role"), "user");

    if (content && !json_is_string(content) && !json_is_array(content))
        return fail_field(&reading->req->err, at, "\"%s\" must be a string or an array of parts.",
                          at + 1);
    add_text(pieces, json_string_value(content));
    EACH (part, content)
        if (!read_part(reading, part, from_user, pieces, strf("%s/%zu", at, part_index)))
            return false;
    return true;
}

/* What the user has said since the last exchange; NULL if that is too long. */
static const char *asked_text(struct reading *reading)
{
    const char *text = json_join(reading->asked, BETWEEN);

    return task_check_length(reading->req, "/messages", text) ? text : NULL;
}

/* Providers refuse an empty message, and an exchange holds no images: they all go with the task. */
static bool close_exchange(struct reading *reading)
{
    const char *message = asked_text(reading);

    if (!message)
        return false;
    while (reading->images_before < json_array_size(reading->images))
        message = strf("%s%s[Image %zu of those with the latest message was sent here.]", message,
                       *message ? BETWEEN : "", ++reading->images_before);
    PUSH(reading->history, OBJECT(KV("message", text_or(message, "[The conversation begins.]")),
                                  KV("answer", json_join(reading->answered, BETWEEN))));
    reading->asked = json_array();
    reading->answered = json_array();
    return true;
}

static bool read_message(struct reading *reading, const json_t *message, const char *at)
{
    const char *role = json_str(message, "role");
    const char *content = strf("%s/content", at);

    if (text_is(role, "tool") || text_is(role, "function") ||
        json_array_size(json_get(message, "tool_calls")) > 0)
        return fail_field(&reading->req->err, at,
                          "An agent runs its own tools, so the messages cannot hold tool calls or "
                          "their results. Leave them out, or give them as text.");
    if (text_is(role, "assistant"))
        return read_content(reading, message, reading->answered, content);
    if (!text_is(role, "user"))
        return read_content(reading, message, reading->instructions, content);
    return (json_array_size(reading->answered) == 0 || close_exchange(reading)) &&
           read_content(reading, message, reading->asked, content);
}

bool transcript_read(struct request *req, const json_t *messages, struct transcript *out)
{
    struct reading reading = {
        req, json_array(), json_array(), json_array(), json_array(), json_array(), 0,
    };

    EACH (message, messages)
        if (!read_message(&reading, message, strf("/messages/%zu", message_index)))
            return false;

    const char *instructions = json_join(reading.instructions, BETWEEN);
    const char *task = asked_text(&reading);
    if (!task || !task_check_length(req, "/messages", instructions))
        return false;
    if (json_array_size(reading.answered) > 0 ||
        (!*task && json_array_size(reading.images) == reading.images_before))
        return fail_field(&req->err, "/messages",
                          "\"messages\" must end with a user message that is not empty: it is the "
                          "agent's task.");

    *out = (struct transcript){text_or(task, "[An image, with no text.]"), json_object()};
    if (*instructions)
        PUT(out->enclosed, "instructions", instructions);
    if (json_array_size(reading.history) > 0)
        PUT(out->enclosed, "history", reading.history);
    if (json_array_size(reading.images) > 0)
        PUT(out->enclosed, "images", reading.images);
    return true;
}

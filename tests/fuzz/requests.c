/* Targets for a request as nginx passes it on. The route table here is a small one with every type
 * of field. tests/fuzz/api/ tries the real one. */
#include <fcgiapp.h>
#include <string.h>

#include "fcgi/access.h"
#include "fcgi/input.h"
#include "fcgi/match.h"
#include "fcgi/upload.h"
#include "tests/fuzz/target.h"

static const struct field inner[] = {{"name", FIELD_ID, .required = true}, {NULL}};

static const struct field fields[] = {
    {"long_text", FIELD_TEXT, .alias = "other_name"},
    {"line", FIELD_LINE, .nullable = true},
    {"choice", FIELD_LINE, .choices = CHOICES("a", "b")},
    {"id", FIELD_ID},
    {"url", FIELD_URL},
    {"count", FIELD_INT, .min = 1, .max = 100},
    {"large", FIELD_INT},
    {"number", FIELD_NUMBER},
    {"usd", FIELD_USD},
    {"flag", FIELD_BOOL},
    {"lines", FIELD_LINES, .most_items = 3},
    {"object", FIELD_OBJECT, .fields = inner, .or_line = true},
    {"objects", FIELD_OBJECTS, .fields = inner, .closed_but = CHOICES("note")},
    {"any", FIELD_ANY},
    {NULL},
};

static const struct route routes[] = {
    {"GET", "/v1/things", .query = fields, .gives = GIVES_PAGE},
    {"POST", "/v1/things/{id}", .body = fields},
    {"PUT", "/v1/things/{id}/files/{path*}", .takes = TAKES_ANY_JSON},
    {NULL},
};

const struct resource resources[] = {{"things", routes}, {NULL}};

/* In place of the one that needs the store. */
const char *access_pass(UNUSED const struct request *req)
{
    return NULL;
}

static void end_stream(FCGX_Stream *stream)
{
    stream->isClosed = true;
}

static struct request *request_of(const json_t *variables, const char *body, size_t len)
{
    struct request *req = scope_alloc(sizeof *req);
    FCGX_Request *fcgx = scope_alloc(sizeof *fcgx);
    unsigned char *bytes = (unsigned char *)body;

    fcgx->in = scope_alloc(sizeof *fcgx->in);
    *fcgx->in = (FCGX_Stream){
        .rdNext = bytes, .stop = bytes + len, .isReader = true, .fillBuffProc = end_stream};
    fcgx->envp = scope_alloc((json_array_size(variables) + 2) * sizeof *fcgx->envp);
    fcgx->envp[0] = strf("CONTENT_LENGTH=%zu", len);
    EACH (variable, variables)
        fcgx->envp[variable_index + 1] = strf("%s", json_string_value(variable));
    req->fcgx = fcgx;
    request_open(req);
    return req;
}

/* A line for each of the variables, as bytes that need not be text, and then the body. */
static struct request *request_with(const char *const *names, const char *bytes, size_t len)
{
    json_t *variables = json_array();

    for (; *names; names++) {
        const char *start = bytes;

        (void)take_line(&bytes, &len);
        char *value = text_copy(start, (size_t)(bytes - start));
        value[strcspn(value, "\n")] = '\0';
        PUSH(variables, json_string_nocheck(strf("%s=%s", *names, value)));
    }
    return request_of(variables, bytes, len);
}

void fuzz_request(const char *bytes, size_t len)
{
    struct request *req = request_with(CHOICES("REQUEST_METHOD", "REQUEST_URI", "HTTP_CONTENT_TYPE",
                                               "HTTP_TRACEPARENT", "HTTP_X_REQUEST_ID"),
                                       bytes, len);

    HOLDS(!strpbrk(req->id, "\r ") && !strpbrk(json_str(req->reply.headers, "traceparent"), "\r "));
    match_route(req);
    if (match_check(req) && input_read(req))
        check_result(
            OBJECT(KV("params", req->params), KV("query", req->query), KV("body", req->body)),
            &req->err);
    else
        HOLDS(*req->err.detail && error_status(req->err.kind) < 500);
}

void fuzz_multipart(const char *bytes, size_t len)
{
    struct request *req = request_with(CHOICES("HTTP_CONTENT_TYPE"), bytes, len);
    struct upload upload;

    if (!upload_read(req, "file", MIB, &upload)) {
        check_refusal(&req->err);
        return;
    }
    HOLDS(is_text(upload.name) && !strpbrk(upload.name, "/\\"));
    HOLDS(memmem(bytes, len, upload.bytes, upload.len));
}

#include "handlers/batches.h"

#include <string.h>

#include "handlers/missions.h"
#include "handlers/plans.h"
#include "handlers/resources.h"
#include "lib/csv.h"
#include "lib/glob.h"
#include "lib/plan.h"
#include "lib/text.h"
#include "lib/workspace.h"
#include "sql/store/plans.h"

#define MOST_SEARCHED 20000
#define MOST_COLUMNS 50
#define USUAL_WIDTH 8
#define MOST_TABLE_BYTES (256 * MIB)
#define MOST_CELL_CHARACTERS 32000 /* a spreadsheet's cell holds 32,767 */

const struct field batch_fields[] = {
    {"pattern", FIELD_LINE, "Files in the workspace, such as invoices/**/*.pdf.", .required = true},
    {"columns", FIELD_LINES, "What to find in each file: the columns of the results table."},
    {"width", FIELD_INT, "Files at once; otherwise 8.", .min = 1, .max = 256},
    {"retries", FIELD_INT, "How often to try a file again if it fails.", .max = 3},
    {NULL},
};

static json_t *matching_files(struct request *req, const char *cluster, const char *pattern)
{
    bool more = false;
    const json_t *all = workspace_list(cluster, NULL, MOST_SEARCHED, &more, &req->err);
    json_t *files = glob_filter(pattern, all);
    size_t count = json_array_size(files);

    if (!all)
        return NULL;
    if (more)
        fail(&req->err, ERR_INVALID, "The workspace has over %d files, too many to search.",
             MOST_SEARCHED);
    else if (count == 0)
        fail(&req->err, ERR_INVALID,
             "No file in cluster %s matches \"%s\". To look in folders too, start with **/.",
             cluster, pattern);
    else if (count > MOST_PLAN_STEPS)
        fail(&req->err, ERR_INVALID, "%zu files match \"%s\", and a batch takes %d.", count,
             pattern, MOST_PLAN_STEPS);
    else
        return files;
    (void)request_blame(req, "/batch/pattern");
    return NULL;
}

static const char *task_for(const char *message, const char *path, const json_t *columns)
{
    const json_t *file = OBJECT(KV("file", path));
    const char *task = json_array_size(plan_quoted(message, file)) > 0
                           ? plan_fill(message, file, NULL)
                           : strf("%s\n\nDo this for one file only: %s", message, path);

    return json_array_size(columns) > 0
               ? strf("%s\n\nAnswer with only a JSON object with these keys, and null for what the "
                      "file does not say: %s",
                      task, json_text(columns))
               : task;
}

json_t *batch_spec(struct request *req, const char *cluster)
{
    const json_t *batch = json_get(req->body, "batch");
    const json_t *columns = json_get(batch, "columns");
    json_t *steps = json_array();

    if (json_array_size(columns) > MOST_COLUMNS) {
        fail_field(&req->err, "/batch/columns", "A batch may have %d columns.", MOST_COLUMNS);
        return NULL;
    }
    EACH (file, matching_files(req, cluster, json_str(batch, "pattern")))
        PUSH(steps, OBJECT(KV("id", json_get(file, "path")),
                           KV("task", task_for(json_str(req->body, "message"),
                                               json_str(file, "path"), columns)),
                           KV("retries", json_get(batch, "retries"))));
    if (json_array_size(steps) == 0 || !plan_check(steps, &req->err))
        return NULL;
    return OBJECT(KV("kind", PLAN_BATCH), KV("name", json_get(batch, "pattern")),
                  KV("steps", steps),
                  KV("width", json_get(batch, "width") ? json_int(batch, "width") : USUAL_WIDTH),
                  KV("extra", OBJECT(KV("columns", columns))));
}

/* Models put words and fences round the object that they were asked for. */
static json_t *object_in(const char *output)
{
    const char *start = output ? strchr(output, '{') : NULL;
    const char *end = start ? strrchr(start, '}') : NULL;

    return end ? json_read(text_copy(start, (size_t)(end - start) + 1)) : NULL;
}

static json_t *member_in_any_case(json_t *object, const char *wanted)
{
    const char *name;
    json_t *value;

    json_object_foreach (object, name, value)
        if (strcasecmp(name, wanted) == 0)
            return value;
    return NULL;
}

static json_t *row_for(const json_t *step, const json_t *columns)
{
    const char *output = json_str(step, "output");
    json_t *found = object_in(output);
    bool unread = json_array_size(columns) > 0 && output && !found;
    json_t *row = json_array();

    PUSH(row, text_or(json_str(step, "title"), json_str(step, "id")));
    PUSH(row, json_get(step, "status"));
    EACH (column, columns)
        PUSH(row, member_in_any_case(found, json_string_value(column)));
    PUSH(row, output);
    PUSH(row, unread ? "The answer is not a JSON object, so the columns are empty."
                     : json_str(step, "error"));
    PUSH(row, json_get(step, "cost_usd"));
    return row;
}

/* A column such as "status" would otherwise share its heading with one of the table's own. */
static const char *heading_for(const char *column)
{
    for (const char *const *own = NAMES("file", "status", "result", "error", "cost_usd"); *own;
         own++)
        if (strcasecmp(column, *own) == 0)
            return strf("%s (found)", column);
    return column;
}

static bool results(struct request *req)
{
    int64_t number = mission_find(req);
    const json_t *plan =
        number ? plan_find(req, number, json_get(req->query, "plan"), MOST_CELL_CHARACTERS) : NULL;
    const json_t *columns = json_get(json_get(plan, "extra"), "columns");
    struct buf table = BUF(MOST_TABLE_BYTES);
    json_t *head = json_array();

    if (!plan)
        return false;
    PUSH(head, text_is(json_str(plan, "kind"), PLAN_BATCH) ? "file" : "step");
    PUSH(head, "status");
    EACH (column, columns)
        PUSH(head, heading_for(json_string_value(column)));
    for (const char *const *name = NAMES("result", "error", "cost_usd"); *name; name++)
        PUSH(head, *name);
    buf_puts(&table, CSV_START);
    csv_add_row(&table, head);
    EACH (step, json_get(plan, "steps"))
        csv_add_row(&table, row_for(step, columns));

    bool full = table.full;
    req->reply.text = buf_finish(&table);
    if (full)
        return fail(&req->err, ERR_TOO_LARGE, "The table is over 256 MiB.");
    reply_header(req, "Content-Type", "text/csv; charset=utf-8");
    reply_header(req, "Content-Disposition", "attachment; filename=\"results.csv\"");
    return true;
}

static const struct field results_fields[] = {
    {"plan", FIELD_INT, "Its id. Otherwise the mission's latest."},
    {NULL},
};

const struct route batch_routes[] = {
    {"GET", MISSIONS_PATH "/{id}/results.csv", "get_results",
     "Download a row for each file of a batch, or step of a plan.", .role = ROLE_VIEWER,
     .about = ABOUT_MISSION, .query = results_fields, .gives = GIVES_BYTES,
     .media_type = "text/csv", .handle = results},
    {NULL},
};

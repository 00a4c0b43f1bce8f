/* approvals.c - tadpole approvals: lists what waits for a person, and decides it. */
#include <stdlib.h>

#include "cli/client.h"
#include "cli/show.h"
#include "cli/term.h"
#include "lib/text.h"
#include "sql/store/approvals.h"

#define OVERSIGHT_PATH "/v1/oversight"

static const struct verb {
    const char *word, *decision;
    bool suits_tool_call;
} verbs[] = {
    {"approve", "approved", true},
    {"reject", "rejected", true},
    {"retry", "retry"},
    {"skip", "skip"},
    {"fail", "fail"},
    {"answer", "answered"},
};

static const char *asker(const json_t *entry)
{
    return json_get(entry, "mission_id") ? show_member(entry, "agent_name") : "Template store";
}

static void show_question(const json_t *entry)
{
    const json_t *call = json_get(entry, "tool_call");
    const char *title = strf("%s: %s", asker(entry), show_member(call, "skill"));

    say("%s", term_paint(stdout, BOLD, title));
    say("Why:     %s", show_member(entry, "why"));
    if (json_get(entry, "mission_id"))
        say("Mission: %s in %s", show_member(entry, "mission_id"),
            show_member(entry, "cluster_id"));
    say("Asked:   %s", show_member(entry, "created_at"));
    if (json_get(entry, "expires_at"))
        say("Expires: %s", show_member(entry, "expires_at"));
    term_json(json_get(call, "params"));
    say("%s", show_decide_command(json_str(entry, "type"), json_str(entry, "id")));
}

static int list(const struct args *args, const json_t *pending)
{
    if (json_bool(args->flags, "json")) {
        term_json(pending);
        return EXIT_SUCCESS;
    }
    if (json_array_size(pending) == 0)
        say("Nothing is waiting for a decision.");
    EACH (entry, pending) {
        if (entry_index)
            say("%s", "");
        show_question(entry);
    }
    return EXIT_SUCCESS;
}

/* The one whose id starts so. Failing that it may have been decided, which the engine will say.
 * On failure: NULL. */
static json_t *find(const struct client *client, const json_t *pending, const char *prefix,
                    struct error *err)
{
    json_t *found = NULL;

    EACH (entry, pending) {
        if (!text_starts(json_str(entry, "id"), prefix))
            continue;
        if (found) {
            fail(err, ERR_CONFLICT, "Several ids start with \"%s\". Give more of it.", prefix);
            return NULL;
        }
        found = entry;
    }
    if (!found)
        found = client_get(client, strf(OVERSIGHT_PATH "/%s", text_url_encode(prefix, "")), err);
    if (!found || json_str(found, "id"))
        return found;
    fail(err, ERR_NOT_FOUND, "There is no approval \"%s\".", prefix);
    return NULL;
}

static int decide(const struct args *args, const struct client *client, const json_t *entry,
                  const struct verb *verb)
{
    const char *id = json_str(entry, "id");
    struct error err;

    /* The API would take any other word as a rejection. */
    if (text_is(json_str(entry, "type"), APPROVAL_TOOL_CALL) && !verb->suits_tool_call)
        return command_misused(args->command, "That call has not run yet: approve or reject it.");

    if (text_is(json_str(entry, "type"), APPROVAL_INSTALL) && !verb->suits_tool_call)
        return command_misused(args->command, "That is an install: approve or reject it.");

    if (text_is(json_str(entry, "type"), APPROVAL_QUESTION) && !text_is(verb->word, "answer") &&
        !text_is(verb->word, "reject"))
        return command_misused(args->command, "That is a question: answer or reject it.");

    const json_t *body =
        OBJECT(KV("decision", verb->decision), KV("reason", json_str(args->flags, "reason")),
               KV("answer", args->words[2]),
               KV("scope", json_bool(args->flags, "mission") ? "mission" : NULL));
    const json_t *reply = client_post(
        client, strf(OVERSIGHT_PATH "/%s/decide", text_url_encode(id, "")), body, NULL, &err);
    if (!reply)
        return command_failed(&err, EXIT_REFUSED);
    if (json_bool(args->flags, "json"))
        term_json(reply);
    else
        say("%s: %s: %s", asker(entry), show_member(entry, "tool"), show_member(reply, "decision"));
    return EXIT_SUCCESS;
}

static int approvals(const struct args *args)
{
    const struct verb *verb = NULL;
    struct client client;
    struct error err;

    for (size_t i = 0; i < COUNT(verbs); i++)
        if (text_is(args->words[0], verbs[i].word))
            verb = &verbs[i];
    if (!verb &&
        (args->count || json_get(args->flags, "reason") || json_bool(args->flags, "mission")))
        return command_misused(args->command, "Say approve, reject, retry, skip, fail or answer.");
    if (verb && text_blank(args->words[1]))
        return command_misused(args->command, "It needs the ID of the approval.");
    if (verb && text_is(verb->word, "answer") == text_blank(args->words[2]))
        return command_misused(args->command,
                               "Give TEXT, in quotes, with answer and only with it.");

    const json_t *pending = client_find(args, &client, &err)
                                ? client_list(&client, OVERSIGHT_PATH "/pending", &err)
                                : NULL;
    if (!pending)
        return command_failed(&err, EXIT_REFUSED);
    if (!verb)
        return list(args, pending);

    const json_t *entry = find(&client, pending, args->words[1], &err);
    return entry ? decide(args, &client, entry, verb) : command_failed(&err, EXIT_REFUSED);
}

const struct command command_approvals = {
    .name = "approvals",
    .words = "[DECISION ID [TEXT]]",
    .actions = "approve|reject|retry|skip|fail|answer",
    .summary = "List the calls and questions that wait for a person, or decide one.",
    .flags = FLAGS({"reason", "TEXT", "Why. With a refusal, the model reads it."},
                   {"mission", NULL, "Approve the tool for the rest of the call's mission."},
                   {"json", NULL, "Print JSON."}),
    .notes = "DECISION is approve or reject. For a call that a crash interrupted, and that may or\n"
             "may not have run, it is retry, skip or fail. For an agent's question it is answer,\n"
             "with the TEXT, or reject. The start of an ID is enough.",
    .most_words = 3,
    .calls_engine = true,
    .run = approvals,
};

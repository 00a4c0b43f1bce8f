/* records.h - the records of a run's journal.
 *
 * A record is a JSON object with a "kind". A fact says what has happened, and the keeper stores it
 * as it comes. An intent asks to do something: the keeper may store it, answer it with other
 * records, or park the run, and the worker acts only on what comes back.
 *
 *   started           fact    {role, system, task, tools[], max_turns, options, history?, images?,
 *                             slot, slots, added?, only_call?, recalled?, untrusted?, expect?,
 *                             draft?}; see the worker's prompt.h
 *   model_call        intent  {turn, attempt, slot, ...}, see the keeper's model_calls.h;
 *                             stored as {turn, attempt, slot, provider, model, host, input_bound,
 *                             max_output, blind?, debugging?}
 *   model_reply       fact    {text, calls: [{id, name, arguments, extra?}], usage, reasoning?,
 *                             raw?, cut_off?, slot, adjusted?, ms, first_ms}
 *   model_error       fact    {error, usage?, status?, ms?, first_ms?}, with the `host` if privacy
 *                             mode blocked the call, and one of these to say what comes next:
 *                               retry_ms          the same again, after this long
 *                               learn             again, with these facts about the model
 *                               overflow          again, with a shorter prompt
 *                               forget_reasoning  again, without earlier turns' signed reasoning
 *                               fatal             this model is given up for this turn
 *   too_long          keeper  {slot, room, limit}, in place of a model_call
 *   compacted         fact    what was cut or dropped to fit; see the worker's compact.h
 *   waiting           keeper  {why}, in place of a model_call that must wait for a rate limit
 *   tool_start        intent  {call, name, arguments, approval?, again?}; stored as {call, name,
 *                             summary, approval?, standing?, post_hooks?, children?, by_mail?}, and
 *                             sent with its `warrant`
 *   tool_result       fact    {call, name, text, failed, refused?, cached?, image?, untrusted?,
 *                             host?, redirects?}; or mail, with a person's answer or the `hits` of
 *                             a search.
 *                             What it handled is in files? (see handled.h), files_unknown? if there
 *                             may be more, exit_status? of code, and fetched? {url, sha256, bytes}
 *   hook_start        keeper  {call, name, stage, arguments_hash}, in place of a tool_start
 *                     intent  {call, name, stage}, after a tool_result. Both get a `warrant`
 *   hook_result       fact    {call, name, stage, ran: [{hook, ms, failed}], text, failed}
 *   approval_asked    keeper  {call, name, approval, type, why}, in place of a tool_start, or after
 *                             that of ask_operator
 *   approval_decided  mail    {call, approval, type, decision, by, reason}
 *   child_started     keeper  {call, run, child}
 *   child_ended       mail    {call, run, child, status, text, findings?}
 *   step              mail    {plan, step, status, run?, child?, note?}; see the store's plans.h
 *   check_start       intent  {try}, after an answer that has an expectation; sent with a `warrant`
 *   check_result      fact    {try, outcome, checks, text?, error?}; see the worker's checking.h
 *   interrupted       keeper  {}: the lease was lost, so whatever was in flight has stopped
 *   forked            keeper  {mission, run, turn, ...}: what came before is another mission's;
 *                             see the worker's forked.h
 *   finished          intent  {result | error}; stored as {status, error, text_hash}
 *
 * A usage is {input, output, cached?, cache_write?, reasoning?, estimated?}, in tokens. `input`
 * includes the next two, and `output` includes `reasoning`. `ms` is how long the call took, and
 * `first_ms` how long until the first byte of its reply. `status` is the HTTP one, even 200.
 * The keeper adds "cost", in micro-dollars, to whichever record settles a model call.
 * It adds "notices", news of the run's models for the operator, to its answer to a model_call.
 * A record that a fork copied is `inherited`, and has no cost. Its `origin` is {mission_id, id, at,
 * cost?} of the entry that was first made of it.
 * "call" is a tool call's position in the latest model_reply. A call that has a `step` in place of
 * an id comes from the script before it; see the worker's sequence.h. */
#ifndef TP_RECORDS_H
#define TP_RECORDS_H

#include "lib/json.h"

#define RECORD_KINDS(X)                                                                            \
    X(RECORD_STARTED, "started")                                                                   \
    X(RECORD_MODEL_CALL, "model_call")                                                             \
    X(RECORD_MODEL_REPLY, "model_reply")                                                           \
    X(RECORD_MODEL_ERROR, "model_error")                                                           \
    X(RECORD_TOO_LONG, "too_long")                                                                 \
    X(RECORD_COMPACTED, "compacted")                                                               \
    X(RECORD_WAITING, "waiting")                                                                   \
    X(RECORD_TOOL_START, "tool_start")                                                             \
    X(RECORD_TOOL_RESULT, "tool_result")                                                           \
    X(RECORD_HOOK_START, "hook_start")                                                             \
    X(RECORD_HOOK_RESULT, "hook_result")                                                           \
    X(RECORD_APPROVAL_ASKED, "approval_asked")                                                     \
    X(RECORD_APPROVAL_DECIDED, "approval_decided")                                                 \
    X(RECORD_CHILD_STARTED, "child_started")                                                       \
    X(RECORD_CHILD_ENDED, "child_ended")                                                           \
    X(RECORD_STEP, "step")                                                                         \
    X(RECORD_CHECK_START, "check_start")                                                           \
    X(RECORD_CHECK_RESULT, "check_result")                                                         \
    X(RECORD_INTERRUPTED, "interrupted")                                                           \
    X(RECORD_FORKED, "forked")                                                                     \
    X(RECORD_FINISHED, "finished")

/* How a run's error begins while the engine is set to call no model. */
#define DEGRADED_MARK "[DEGRADED:"

enum record_kind {
#define X(name, text) name,
    RECORD_KINDS(X)
#undef X
        RECORD_UNKNOWN
};

enum record_kind record_kind(const json_t *record);

/* A new record holding the members of `members`, which may be NULL. */
json_t *record_new(enum record_kind kind, const json_t *members);

/* The result of a tool call. */
json_t *record_tool_result(int64_t call, const char *name, const char *text, bool failed);

#endif

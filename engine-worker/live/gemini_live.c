#include "engine-worker/live/gemini_live.h"

#include <string.h>

#include "engine-worker/egress/socket.h"
#include "engine-worker/errands/trouble.h"
#include "lib/text.h"

/* Each turn pays for all of the context, so it is cut back to half when it reaches this. */
#define MOST_CONTEXT 16000

/* More than any turn can be, and too little to overflow a sum. */
#define MOST_REPORTED 100000000

#define MANNER "You are talking aloud with a person. Keep your answers short."
#define WITH_TASKS                                                                                 \
    " You have no files or tools in this talk. When they ask for work to be done, or for facts "   \
    "from their workspace, call " LIVE_TOOL ", and then tell them what came of it."

static json_t *only(const json_t *item)
{
    json_t *list = json_array();

    PUSH(list, item);
    return list;
}

json_t *gemini_live_route(const json_t *route, const char **path)
{
    const char *url = text_or(json_str(route, "base_url"), "");
    const char *query = url + strcspn(url, "?");
    const char *version = "v1beta";
    char *base = text_copy(url, (size_t)(query - url));

    while (text_ends(base, "/"))
        base[strlen(base) - 1] = '\0';

    char *last = strrchr(base, '/');
    if (text_is(last, "/v1") || text_is(last, "/v1beta") || text_is(last, "/v1alpha")) {
        version = text_is(last, "/v1alpha") ? "v1alpha" : version;
        base[last - base] = '\0';
    }
    *path =
        strf("/ws/google.ai.generativelanguage.%s.GenerativeService.BidiGenerateContent", version);
    return json_merge(json_merge(json_object(), route),
                      OBJECT(KV("base_url", strf("%s%s", base, query))));
}

static json_t *tools(void)
{
    const json_t *task = OBJECT(KV("type", "STRING"),
                                KV("description", "The whole task, to be read without this talk."));
    const json_t *tool = OBJECT(
        KV("name", LIVE_TOOL),
        KV("description", "Has the work done with your tools and your team. Returns the result."),
        KV("parameters", OBJECT(KV("type", "OBJECT"), KV("properties", OBJECT(KV("task", task))),
                                KV("required", only(JSON("task"))))));

    return only(OBJECT(KV("functionDeclarations", only(tool))));
}

json_t *gemini_live_setup(const json_t *input, const json_t *route, const char *handle)
{
    const char *model = text_or(json_str(route, "model"), "");
    bool tasks = json_bool(input, "tasks");
    const char *instruction = strf("%s\n\n" MANNER "%s", text_or(json_str(input, "persona"), ""),
                                   tasks ? WITH_TASKS : "");
    json_t *generation = OBJECT(KV("responseModalities", only(JSON("AUDIO"))),
                                KV("maxOutputTokens", LIVE_MOST_OUTPUT));
    json_t *setup = OBJECT(
        KV("model", text_starts(model, "models/") ? model : strf("models/%s", model)),
        KV("generationConfig", generation),
        KV("systemInstruction", OBJECT(KV("parts", only(OBJECT(KV("text", instruction)))))),
        KV("inputAudioTranscription", json_object()), KV("outputAudioTranscription", json_object()),
        KV("contextWindowCompression",
           OBJECT(KV("triggerTokens", MOST_CONTEXT),
                  KV("slidingWindow", OBJECT(KV("targetTokens", MOST_CONTEXT / 2))))),
        KV("sessionResumption", handle ? OBJECT(KV("handle", handle)) : json_object()));

    if (json_str(input, "voice"))
        PUT(generation, "speechConfig",
            OBJECT(
                KV("voiceConfig", OBJECT(KV("prebuiltVoiceConfig",
                                            OBJECT(KV("voiceName", json_get(input, "voice"))))))));
    if (tasks)
        PUT(setup, "tools", tools());
    return OBJECT(KV("setup", setup));
}

static json_t *realtime(const char *member, const json_t *value)
{
    return OBJECT(KV("realtimeInput", OBJECT(KV(member, value))));
}

json_t *gemini_live_audio(const char *base64)
{
    return realtime("audio", OBJECT(KV("data", base64),
                                    KV("mimeType", strf("audio/pcm;rate=%d", LIVE_INPUT_RATE))));
}

json_t *gemini_live_audio_end(void)
{
    return realtime("audioStreamEnd", json_true());
}

json_t *gemini_live_text(const char *text)
{
    return realtime("text", JSON(text));
}

json_t *gemini_live_tool_response(const char *id, const char *name, const json_t *response)
{
    const json_t *answer = OBJECT(KV("id", id), KV("name", name), KV("response", response));

    return OBJECT(KV("toolResponse", OBJECT(KV("functionResponses", only(answer)))));
}

static int64_t count(const json_t *usage, const char *name)
{
    return min64(max64(json_int(usage, name), 0), MOST_REPORTED);
}

bool gemini_live_usage(const json_t *message, struct live_tokens *turn)
{
    const json_t *usage = json_get(message, "usageMetadata");

    turn->input = count(usage, "promptTokenCount") + count(usage, "toolUsePromptTokenCount");
    turn->output = max64(count(usage, "responseTokenCount") + count(usage, "thoughtsTokenCount"),
                         count(usage, "totalTokenCount") - turn->input);
    return turn->input + turn->output > 0;
}

/* Gemini opens the socket to any key, and then closes it with what a 400 would have said. */
json_t *gemini_live_trouble(const json_t *route, const struct egress_outcome *outcome)
{
    const char *who = json_str(route, "provider");

    if (outcome->status != SOCKET_OPENED)
        return trouble_of_reply(route, outcome);
    if (outcome->failure)
        return errand_failure(FAULT_UNREACHABLE, strf("The line to %s broke: %s. Start again.", who,
                                                      outcome->failure));

    json_t *known =
        trouble_of_reply(route, &(struct egress_outcome){.status = 400, .body = outcome->body});
    if (!errand_failed_with(known, FAULT_PROVIDER))
        return known;
    return errand_failure(FAULT_PROVIDER, strf("%s ended the session. It said: %s", who,
                                               text_or(outcome->body, "(nothing)")));
}

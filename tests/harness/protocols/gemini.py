"""Google's generateContent. The model's name is in the path, and a stream has no end marker."""

import json
import re
from urllib.parse import unquote

from .base import Call, Message, Protocol, as_text, image, only, pieces, require

TARGET = re.compile(r"/v1beta/models/([^:?]+):streamGenerateContent\?alt=sse")
MEMBERS = "contents systemInstruction tools toolConfig generationConfig safetySettings"
CONFIG_MEMBERS = (
    "maxOutputTokens temperature topP topK seed stopSequences candidateCount presencePenalty "
    "frequencyPenalty thinkingConfig responseMimeType responseSchema responseJsonSchema"
)
SCHEMA_MEMBERS = (
    "type format title description nullable enum items minItems maxItems properties required "
    "minProperties maxProperties minLength maxLength pattern example anyOf propertyOrdering "
    "default minimum maximum"
)
PART_KINDS = {"text", "inlineData", "functionCall", "functionResponse"}
STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
FINISHES = {"length": "MAX_TOKENS", "refusal": "SAFETY"}
FOREIGN_CALL = "skip_thought_signature_validator"


def camel(members):
    """The service takes either spelling of a member's name, and its own SDK mixes them."""
    return {re.sub(r"_(\w)", lambda at: at[1].upper(), name): members[name] for name in members}


def signs_calls(model):
    return not model.startswith(("gemini-1", "gemini-2"))


def check_openapi_subset(schema):
    only(camel(schema), SCHEMA_MEMBERS, "a schema")
    require(isinstance(schema.get("type", ""), str), "A schema's type cannot be a list")
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for one in inner + ([schema["items"]] if "items" in schema else []):
        check_openapi_subset(one)


def parts_of(content):
    only(content, "role parts", "a content")
    parts = [camel(part) for part in content["parts"]]
    require(parts, "contents.parts must not be empty")
    for part in parts:
        only(part, " ".join([*PART_KINDS, "thought", "thoughtSignature"]), "a part")
        require(len(PART_KINDS & set(part)) == 1, "A part must hold exactly one kind of data")
        require(part.get("text") != "" or "thoughtSignature" in part, "A text part is empty")
    return parts


def inline_images(parts):
    blobs = [camel(part["inlineData"]) for part in map(camel, parts) if "inlineData" in part]
    standard = str.maketrans("-_", "+/")
    return [image(blob["mimeType"], blob["data"].translate(standard)) for blob in blobs]


def spoken(parts):
    return "".join(part.get("text", "") for part in parts if not part.get("thought"))


class Gemini(Protocol):
    name = "gemini"
    base = "/v1beta"

    def key(self, headers):
        return headers.get("x-goog-api-key")

    def wrong_key(self):
        body = self.error(400, "API key not valid. Please pass a valid API key.")
        kind = "type.googleapis.com/google.rpc.ErrorInfo"
        body["error"]["details"] = [{"@type": kind, "reason": "API_KEY_INVALID"}]
        return 400, body

    def model(self, target, headers, body):
        match = TARGET.fullmatch(target)
        require(match, f"Expected a stream of events, not {target}")
        only(camel(body), MEMBERS, "the request")
        only(self.config(body), CONFIG_MEMBERS, "generationConfig")
        require("/" not in unquote(match[1]), "Unexpected model name format")
        return unquote(match[1])

    def config(self, body):
        return camel(camel(body).get("generationConfig", {}))

    def conversation(self, body, model):
        instruction = camel(body).get("systemInstruction")
        messages, unsigned, previous = [], [], None
        for content in body["contents"]:
            role, parts = content["role"], parts_of(content)
            require(role in ("user", "model"), f"Invalid role {role!r}")
            if role == "model":
                messages.append(self.model_message(parts, model))
                calls = [part for part in parts if "functionCall" in part]
                require(previous == "user" or not calls, "A call must follow a user's turn")
                unsigned += [part for part in calls[:1] if "thoughtSignature" not in part]
            else:
                messages += self.user_messages(parts, previous)
                # Only the calls since the user last spoke are checked.
                if not any("functionResponse" in part for part in parts):
                    unsigned = []
            previous = role
        require(not (unsigned and signs_calls(model)), "A call is missing a thought_signature")
        return spoken(parts_of(instruction)) if instruction else "", messages

    def user_messages(self, parts, previous):
        require(not any("functionCall" in part for part in parts), "Only the model can call tools")
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        require(previous == "model" or not results, "All responses must be in the next turn")
        for result in results:
            only(result, "id name response parts", "a functionResponse")
            response = result["response"]
            require(isinstance(response, dict), "A function's response must be an object")
            yield Message(
                "tool",
                as_text(response.get("output", response.get("error", response))),
                answers=Call(result.get("id"), result["name"]),
                images=inline_images(result.get("parts", [])),
            )
        if len(parts) > len(results):
            yield Message("user", spoken(parts), images=inline_images(parts))

    def model_message(self, parts, model):
        message = Message("assistant", spoken(parts))
        for part in parts:
            require("functionResponse" not in part, "Only the user can answer a call")
            if made := part.get("functionCall"):
                only(made, "id name args", "a functionCall")
                require(isinstance(made.get("args", {}), dict), "A call's args must be an object")
                message.calls.append(Call(made.get("id"), made["name"]))
            if (signature := part.get("thoughtSignature", FOREIGN_CALL)) != FOREIGN_CALL:
                message.reasoning, name = self.signatures.open(self.name, model, signature)
                require(name == (made and made["name"]), "A signature has moved to another part")
        return message

    def tools(self, body):
        declared = [one for tool in body.get("tools", []) for one in self.declarations(tool)]
        for one in declared:
            only(one, "name description parameters parametersJsonSchema", "a declaration")
            if "parameters" in one:
                require("parametersJsonSchema" not in one, "Give only one form of parameters")
                check_openapi_subset(one["parameters"])
        return [one["name"] for one in declared]

    def declarations(self, tool):
        only(camel(tool), "functionDeclarations", "a tool")
        require(camel(tool)["functionDeclarations"], "functionDeclarations must not be empty")
        return map(camel, camel(tool)["functionDeclarations"])

    def schema(self, body):
        config = self.config(body)
        check_openapi_subset(config.get("responseSchema", {}))
        schema = config.get("responseJsonSchema", config.get("responseSchema"))
        wants_json = config.get("responseMimeType") == "application/json"
        require(wants_json or not schema, "A schema needs the responseMimeType application/json")
        return schema

    def limit(self, body):
        return self.config(body).get("maxOutputTokens")

    def error(self, status, message):
        word = STATUSES.get(status, "INTERNAL")
        return {"error": {"code": status, "message": message, "status": word}}

    def late_error(self, message):
        return json.dumps(self.error(503, message), indent=2) + "\n"

    def listing(self, names, query, page_size):
        start = int(query.get("pageToken", "from0").removeprefix("from"))
        end = start + min(int(query.get("pageSize", 50)), page_size)
        about = {"inputTokenLimit": 1048576, "outputTokenLimit": 65536}
        models = [
            {
                "name": f"models/{name}",
                "displayName": name,
                "supportedGenerationMethods": [
                    "embedContent" if "embedding" in name else "generateContent"
                ],
                **about,
            }
            for name in names[start:end]
        ]
        return {"models": models} | ({"nextPageToken": f"from{end}"} if end < len(names) else {})

    def call_id(self, request, index):
        return f"fc{request.turn}x{index}" if signs_calls(request.model) else None

    def stream(self, request, answer):
        def frame(parts, counts, **more):
            candidate = {"content": {"role": "model", **parts}, "index": 0, **more}
            value = {"candidates": [candidate], "usageMetadata": counts}
            return f"data: {as_text({**value, 'modelVersion': request.model})}\r\n\r\n"

        reasoning, usage = answer.reasoning or "", answer.usage
        parts = [{"text": piece, "thought": True} for piece in pieces(reasoning)]
        parts += [{"text": piece} for piece in pieces(answer.text)]
        for index, (call_id, name, arguments) in enumerate(answer.calls):
            made = {"name": name, "args": arguments} | ({"id": call_id} if call_id else {})
            parts.append({"functionCall": made})
            if index == 0 and signs_calls(request.model):
                parts[-1]["thoughtSignature"] = self.signatures.sign(request, reasoning, name)
        early = {"promptTokenCount": usage.input, "totalTokenCount": usage.input}
        content = [frame({"parts": [part]}, early) for part in parts]

        counts = {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cached,
            "candidatesTokenCount": usage.output - usage.reasoning,
            "thoughtsTokenCount": usage.reasoning,
            "totalTokenCount": usage.input + usage.output,
        }
        last = {}
        if signs_calls(request.model) and not answer.calls:
            signature = self.signatures.sign(request, reasoning)
            last = {"parts": [{"text": "", "thoughtSignature": signature}]}
        counts = {name: count for name, count in counts.items() if count}
        return content, [frame(last, counts, finishReason=FINISHES.get(answer.finish, "STOP"))]

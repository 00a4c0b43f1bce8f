"""OpenAI's chat completions, as most providers and local servers speak it."""

import json

from .base import Call, Message, Protocol, as_text, event, image_at, pieces, require

FINISHES = {"length": "length", "refusal": "content_filter"}


def function_tools(body):
    if "tools" not in body:
        require("tool_choice" not in body, "tool_choice is only allowed with tools")
        return []
    require(isinstance(body["tools"], list) and body["tools"], "tools must not be empty")
    for tool in body["tools"]:
        require(tool.get("type") == "function", "A tool's type must be 'function'")
        require(tool["function"]["parameters"].get("type") == "object", "Invalid tool parameters")
    return [tool["function"]["name"] for tool in body["tools"]]


def chat_conversation(body, read_message):
    """For the protocols in which the system prompt is the first of the messages."""
    messages = []
    for position, given in enumerate(body["messages"]):
        role = given["role"]
        require(role in ("system", "user", "assistant", "tool"), f"Invalid role {role!r}")
        require(role != "system" or position == 0, "A system message must come first")
        require(given.get("tool_calls") != [], f"messages[{position}].tool_calls must not be empty")
        require(
            given.get("content") is not None or given.get("tool_calls"),
            f"messages[{position}].content is required",
        )
        message = read_message(given)
        require(
            role != "assistant" or message.text or message.calls,
            f"messages[{position}] has neither content nor tool calls",
        )
        messages.append(message)
    return (messages[0].text, messages[1:]) if messages[0].role == "system" else ("", messages)


class OpenAI(Protocol):
    name = "openai"
    base = "/v1"
    reasoning_member = "reasoning_content"

    def conversation(self, body, model):
        return chat_conversation(body, self.message)

    def message(self, given):
        message = Message(given["role"], reasoning=given.get(self.reasoning_member))
        content = given.get("content") or ""
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if part["type"] == "image_url":
                require(message.role == "user", "Only a user message can hold an image")
                message.images.append(image_at(part["image_url"]["url"]))
            else:
                require(part["type"] == "text", f"Invalid content type {part['type']!r}")
                message.text += part["text"]
        if message.role == "tool":
            require(given.get("tool_call_id"), "A tool's message needs a tool_call_id")
            message.answers = Call(given["tool_call_id"], None)
        for one in given.get("tool_calls") or []:
            require(one.get("type") == "function", "A call's type must be 'function'")
            arguments = one["function"]["arguments"]
            require(isinstance(arguments, str), "A call's arguments must be a string")
            require(isinstance(json.loads(arguments), dict), "Arguments must hold a JSON object")
            message.calls.append(Call(one["id"], one["function"]["name"]))
        ids = {one.id for one in message.calls if one.id}
        require(len(ids) == len(message.calls), "Invalid call ids")
        return message

    def tools(self, body):
        return function_tools(body)

    def schema(self, body):
        return body.get("response_format", {}).get("json_schema", {}).get("schema")

    def limit(self, body):
        return body.get("max_completion_tokens", body.get("max_tokens"))

    def error(self, status, message, param=None, code=None):
        kind = "invalid_request_error" if status < 500 else "server_error"
        return {"error": {"message": message, "type": kind, "param": param, "code": code}}

    def late_error(self, message):
        return event(self.error(500, message))

    def listing(self, names, query, page_size):
        about = {"object": "model", "created": 1, "owned_by": "scripted"}
        return {"object": "list", "data": [{"id": name, **about} for name in names]}

    def call_id(self, request, index):
        return f"call_{request.turn}_{index}"

    def chunk(self, request, choices, **more):
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1}
        return event({**head, "model": request.model, "choices": choices, **more})

    def choice(self, delta, finish=None):
        return [{"index": 0, "delta": delta, "finish_reason": finish}]

    def reasoning_delta(self, piece):
        return {self.reasoning_member: piece}

    def call_deltas(self, request, answer):
        for index, (call_id, name, arguments) in enumerate(answer.calls):
            function = {"name": name, "arguments": ""}
            yield {"index": index, "id": call_id, "type": "function", "function": function}
            for piece in pieces(as_text(arguments)):
                yield {"index": index, "function": {"arguments": piece}}

    def counts(self, usage):
        return {
            "prompt_tokens": usage.input,
            "completion_tokens": usage.output,
            "total_tokens": usage.input + usage.output,
            "prompt_tokens_details": {
                "cached_tokens": usage.cached,
                "cache_write_tokens": usage.cache_write,
            },
            "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
        }

    def ending(self, request, finish, counts):
        end = [self.chunk(request, self.choice({}, finish))]
        if request.body.get("stream_options", {}).get("include_usage"):
            end.append(self.chunk(request, [], usage=counts))
        return end

    def stream(self, request, answer):
        deltas = [{"role": "assistant", "content": ""}]
        deltas += map(self.reasoning_delta, pieces(answer.reasoning or ""))
        deltas += ({"content": piece} for piece in pieces(answer.text))
        deltas += ({"tool_calls": [one]} for one in self.call_deltas(request, answer))
        content = [self.keep_alive, *(self.chunk(request, self.choice(one)) for one in deltas)]
        finish = FINISHES.get(answer.finish, "tool_calls" if answer.calls else "stop")
        return content, [*self.ending(request, finish, self.counts(answer.usage)), event("[DONE]")]

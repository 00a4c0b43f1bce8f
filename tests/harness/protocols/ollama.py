"""Ollama's own chat protocol: one JSON object a line."""

import base64

from .base import IMAGE_STARTS, Call, Message, Protocol, as_text, pieces, require
from .openai import chat_conversation, function_tools


def bare_image(encoded):
    data = base64.b64decode(encoded, validate=True)
    types = [name for name, start in IMAGE_STARTS.items() if data.startswith(start)]
    require(types, "Unknown image format")
    return types[0], data


def line(value):
    return as_text(value) + "\n"


class Ollama(Protocol):
    name = "ollama"
    base = ""
    content_type = "application/x-ndjson"
    keep_alive = "\n"

    def model(self, target, headers, body):
        require(body.get("stream", True), "Expected a stream")
        return body["model"]

    def conversation(self, body, model):
        return chat_conversation(body, self.message)

    def message(self, given):
        message = Message(given["role"], given.get("content") or "")
        require(isinstance(message.text, str), "A message's content must be a string")
        message.reasoning = given.get("thinking")
        message.images = [bare_image(one) for one in given.get("images", [])]
        if message.role == "tool":
            require(given.get("tool_name"), "A tool's message needs a tool_name")
            message.answers = Call(None, given["tool_name"])
        for one in given.get("tool_calls", []):
            require(isinstance(one["function"]["arguments"], dict), "Arguments must be an object")
            message.calls.append(Call(one.get("id"), one["function"]["name"]))
        return message

    def tools(self, body):
        return function_tools(body)

    def schema(self, body):
        return body["format"] if isinstance(body.get("format"), dict) else None

    def limit(self, body):
        return body.get("options", {}).get("num_predict")

    def error(self, status, message):
        return {"error": message}

    def late_error(self, message):
        return line(self.error(500, message))

    def listing(self, names, query, page_size):
        return {"models": [{"name": name, "model": name, "size": 10**9} for name in names]}

    def call_id(self, request, index):
        return None

    def stream(self, request, answer):
        def part(message, **more):
            message = {"role": "assistant", "content": "", **message}
            return line({"model": request.model, "message": message, "done": False, **more})

        content = [part({"thinking": piece}) for piece in pieces(answer.reasoning or "")]
        content += [part({"content": piece}) for piece in pieces(answer.text)]
        for call_id, name, arguments in answer.calls:
            made = {"function": {"name": name, "arguments": arguments}}
            content.append(part({"tool_calls": [made | ({"id": call_id} if call_id else {})]}))
        counts = {"prompt_eval_count": answer.usage.input, "eval_count": answer.usage.output}
        reason = "length" if answer.finish == "length" else "stop"
        return content, [part({}, done=True, done_reason=reason, **counts)]

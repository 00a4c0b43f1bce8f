"""OpenAI's Responses, which is also the shape of Perplexity's Agent API."""

import itertools
import json

from .base import Call, Message, as_text, event, image_at, only, pieces, require
from .openai import OpenAI

MEMBERS = (
    "model input instructions tools tool_choice parallel_tool_calls max_output_tokens stream "
    "store include reasoning text temperature top_p metadata user truncation service_tier "
    "prompt_cache_key safety_identifier"
)
INCOMPLETE = {"length": "max_output_tokens", "refusal": "content_filter"}


def take_content(message, content):
    if isinstance(content, str):
        message.text += content
        return message
    text = "output_text" if message.role == "assistant" else "input_text"
    for part in content:
        if part["type"] == "input_image" and message.role != "assistant":
            message.images.append(image_at(part["image_url"]))
        else:
            require(part["type"] == text, f"Invalid content type {part['type']!r}")
            message.text += part["text"]
    return message


class Responses(OpenAI):
    """Errors and the list of models are as for chat completions."""

    name = "responses"

    def conversation(self, body, model):
        only(body, MEMBERS, "the request")
        items = body["input"]
        messages = []
        for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
            kind, role = item.get("type", "message"), item.get("role")
            if kind == "function_call_output":
                result = Message("tool", answers=Call(item["call_id"], None))
                messages.append(take_content(result, item["output"]))
            elif kind == "message" and role != "assistant":
                require(role in ("user", "system", "developer"), f"Invalid role {role!r}")
                messages.append(take_content(Message(role), item["content"]))
            else:
                if not messages or messages[-1].role != "assistant":
                    messages.append(Message("assistant"))
                self.take_output(messages[-1], kind, item, model)
        for message in messages:
            said = message.text or message.calls
            require(said or message.role != "assistant", "Reasoning lacks its following item")
        prompts = [one.text for one in messages if one.role in ("system", "developer")]
        others = [one for one in messages if one.role not in ("system", "developer")]
        return body.get("instructions") or "".join(prompts), others

    def take_output(self, message, kind, item, model):
        if kind == "message":
            take_content(message, item["content"])
        elif kind == "reasoning":
            require(isinstance(item.get("summary"), list), "A reasoning item needs its summary")
            require(item.get("encrypted_content"), "Items are not kept: send encrypted_content")
            message.reasoning, _ = self.signatures.open(self.name, model, item["encrypted_content"])
        else:
            require(kind == "function_call", f"Invalid item type {kind!r}")
            require(isinstance(item["arguments"], str), "A call's arguments must be a string")
            require(isinstance(json.loads(item["arguments"]), dict), "Invalid arguments")
            require(0 < len(item["call_id"]) <= 64, "Invalid call_id")
            require(item.get("id", "fc").startswith("fc"), "A call's id must begin with 'fc'")
            message.calls.append(Call(item["call_id"], item["name"]))

    def tools(self, body):
        for tool in body.get("tools", []):
            only(tool, "type name description parameters strict", "a tool")
            require(tool["type"] == "function", "A tool's type must be 'function'")
            require(tool["parameters"].get("type") == "object", "Invalid tool parameters")
        return [tool["name"] for tool in body.get("tools", [])]

    def schema(self, body):
        return body.get("text", {}).get("format", {}).get("schema")

    def limit(self, body):
        return body.get("max_output_tokens")

    def late_error(self, message):
        failure = {"code": "server_error", "message": message, "param": None}
        return event({"type": "error", "sequence_number": 0, **failure}, "error")

    def items(self, request, answer):
        """Each as it opens, as it ends, and the (kind, members) of the events between."""
        if answer.reasoning is not None:
            item = {"type": "reasoning", "id": f"rs_{request.turn}", "summary": []}
            sealed = self.signatures.sign(request, answer.reasoning)
            summary = [{"type": "summary_text", "text": answer.reasoning}]
            deltas = [
                ("reasoning_summary_text.delta", {"summary_index": 0, "delta": piece})
                for piece in pieces(answer.reasoning)
            ]
            yield item, {**item, "summary": summary, "encrypted_content": sealed}, deltas
        if answer.text:
            item = {"type": "message", "id": f"msg_{request.turn}", "role": "assistant"}
            part = {"type": "output_text", "text": answer.text, "annotations": []}
            at = {"content_index": 0, "logprobs": []}
            yield (
                {**item, "status": "in_progress", "content": []},
                {**item, "status": "completed", "content": [part]},
                [
                    ("content_part.added", {"content_index": 0, "part": {**part, "text": ""}}),
                    *(("output_text.delta", {**at, "delta": one}) for one in pieces(answer.text)),
                    ("output_text.done", {**at, "text": answer.text}),
                    ("content_part.done", {"content_index": 0, "part": part}),
                ],
            )
        for call_id, name, arguments in answer.calls:
            item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id}
            text = as_text(arguments)
            yield (
                {**item, "name": name, "status": "in_progress", "arguments": ""},
                {**item, "name": name, "status": "completed", "arguments": text},
                [
                    *(("function_call_arguments.delta", {"delta": one}) for one in pieces(text)),
                    ("function_call_arguments.done", {"arguments": text}),
                ],
            )

    def counts(self, usage):
        return {
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "total_tokens": usage.input + usage.output,
            "input_tokens_details": {
                "cached_tokens": usage.cached,
                "cache_write_tokens": usage.cache_write,
            },
            "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        }

    def stream(self, request, answer):
        numbers = itertools.count()

        def frame(kind, **members):
            kind = f"response.{kind}"
            return event({"type": kind, "sequence_number": next(numbers), **members}, kind)

        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": request.model}
        response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        content = [frame("created", response={**response, "status": "in_progress", "output": []})]
        output = []
        for index, (opening, whole, between) in enumerate(self.items(request, answer)):
            content.append(frame("output_item.added", output_index=index, item=opening))
            for kind, members in between:
                content.append(frame(kind, output_index=index, item_id=whole["id"], **members))
            content.append(frame("output_item.done", output_index=index, item=whole))
            output.append(whole)

        status = "incomplete" if answer.finish else "completed"
        response |= {"status": status, "output": output, "usage": self.counts(answer.usage)}
        if answer.finish:
            response["incomplete_details"] = {"reason": INCOMPLETE[answer.finish]}
        return content, [frame(status, response=response)]

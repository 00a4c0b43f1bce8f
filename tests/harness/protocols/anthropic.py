"""Anthropic's Messages."""

import re

from .base import Call, Message, Protocol, Refusal, as_text, event, image, only, pieces, require

VERSIONS = ("2023-06-01", "2026-10-21")
MEMBERS = (
    "model max_tokens messages system tools tool_choice stream thinking output_config metadata "
    "cache_control stop_sequences service_tier temperature top_p top_k"
)
BLOCK_MEMBERS = {
    "text": "text citations cache_control",
    "image": "source cache_control",
    "thinking": "thinking signature",
    "redacted_thinking": "data",
    "tool_use": "id name input caller cache_control",
    "tool_result": "tool_use_id content is_error cache_control",
}
ROLE_BLOCKS = {
    "user": ("text", "image", "tool_result"),
    "assistant": ("text", "thinking", "redacted_thinking", "tool_use"),
}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
STOP_REASONS = {"length": "max_tokens", "refusal": "refusal"}
CALL_ID = re.compile(r"[A-Za-z0-9_-]+")
FIXED_SAMPLING = re.compile(r"claude-(opus-4-[7-9]|(opus|sonnet|fable)-5)")
BINDS_SIGNATURES = re.compile(r"claude-\w+-5-[1-9]")
MOST_CACHE_MARKS = 4


def blocks(content, kinds):
    content = [{"type": "text", "text": content}] if isinstance(content, str) else content
    for block in content:
        kind = block["type"]
        require(kind in kinds, f"A {kind} block is not allowed here")
        only(block, f"type {BLOCK_MEMBERS[kind]}", f"a {kind} block")
        require(kind != "text" or block["text"].strip(), "Text blocks must not be empty")
    return content


def take_content(message, content):
    for block in content:
        if block["type"] == "text":
            message.text += block["text"]
        elif block["type"] == "image":
            require(block["source"]["type"] == "base64", "An image's source must be base64")
            message.images.append(image(block["source"]["media_type"], block["source"]["data"]))
    return message


def marked_places(body):
    """Everything that can carry a cache_control."""
    places = [body, *body.get("tools", [])]
    for content in (body.get("system", ""), *(one["content"] for one in body["messages"])):
        places += content if isinstance(content, list) else []
    return [place for place in places if place.get("cache_control")]


def prefix(body, count):
    """What a signature is tied to. Cache marks may move."""

    def bare(content):
        content = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return [{**block, "cache_control": None} for block in content]

    earlier = [(one["role"], bare(one["content"])) for one in body["messages"][:count]]
    return bare(body.get("system", [])), bare(body.get("tools", [])), earlier


class Anthropic(Protocol):
    name = "anthropic"
    base = "/v1"
    keep_alive = event({"type": "ping"}, "ping")

    def key(self, headers):
        return headers.get("x-api-key") or super().key(headers)

    def wrong_key(self):
        return 401, self.error(401, "invalid x-api-key")

    def model(self, target, headers, body):
        require(headers.get("anthropic-version") in VERSIONS, "anthropic-version is required")
        only(body, MEMBERS, "the request")
        marks = [place["cache_control"] for place in marked_places(body)]
        require(len(marks) <= MOST_CACHE_MARKS, "At most 4 blocks may have cache_control")
        require(all(mark["type"] == "ephemeral" for mark in marks), "Invalid cache_control")
        self.check_sampling(body)
        return super().model(target, headers, body)

    def check_sampling(self, body):
        budget = body.get("thinking", {}).get("budget_tokens")
        require(budget is None or 1024 <= budget < body["max_tokens"], "Invalid budget_tokens")
        if FIXED_SAMPLING.match(body["model"]):
            require(budget is None, "This model takes adaptive thinking, not budget_tokens")
            for name in sorted({"temperature", "top_p", "top_k"} & set(body)):
                raise Refusal(400, self.error(400, f"`{name}` is deprecated for this model."))
        if not 0 <= body.get("temperature", 0) <= 1:
            raise Refusal(400, self.error(400, "temperature: range: 0..1"))

    def conversation(self, body, model):
        system = take_content(Message("system"), blocks(body.get("system", []), ["text"])).text
        messages, previous = [], None
        for position, given in enumerate(body["messages"]):
            only(given, "role content", f"messages.{position}")
            role = given["role"]
            require(role in ROLE_BLOCKS, f"Invalid role {role!r}")
            content = blocks(given["content"], ROLE_BLOCKS[role])
            require(content, f"messages.{position}: content must not be empty")
            if role == "assistant":
                messages.append(self.assistant_message(body, position, content))
            else:
                messages += self.user_messages(content, previous)
            previous = role
        ids = [one.id for message in messages for one in message.calls]
        require(len(set(ids)) == len(ids), "tool_use ids must be unique")
        return system, messages

    def user_messages(self, content, previous):
        results = [block for block in content if block["type"] == "tool_result"]
        require(content[: len(results)] == results, "tool_result blocks must come before any text")
        require(previous == "assistant" or not results, "All results must be in the next message")
        for block in results:
            inner = blocks(block.get("content") or [], ("text", "image"))
            require(inner or not block.get("is_error"), "An error's content must not be empty")
            yield take_content(Message("tool", answers=Call(block["tool_use_id"], None)), inner)
        if rest := content[len(results) :]:
            yield take_content(Message("user"), rest)

    def assistant_message(self, body, position, content):
        message = take_content(Message("assistant"), content)
        for index, block in enumerate(content):
            if block["type"] == "tool_use":
                require(CALL_ID.fullmatch(block["id"]), f"Invalid tool_use id {block['id']!r}")
                require(isinstance(block["input"], dict), "A call's input must be an object")
                message.calls.append(Call(block["id"], block["name"]))
            elif block["type"] != "text":
                require(index == 0, "The thinking block must stay first")
                message.reasoning = self.thinking(body, position, block)
        return message

    def thinking(self, body, position, block):
        signature = block.get("signature", block.get("data"))
        reasoning, context = self.signatures.open(self.name, body["model"], signature)
        require(block.get("thinking", "") == reasoning, "A thinking block cannot be modified")
        if BINDS_SIGNATURES.match(body["model"]) and context != prefix(body, position):
            message = f"messages.{position}.content.0: Invalid `signature` in `thinking` block"
            raise Refusal(400, self.error(400, message))
        return reasoning

    def tools(self, body):
        require("tools" in body or "tool_choice" not in body, "tool_choice needs tools")
        for tool in body.get("tools", []):
            only(tool, "type name description input_schema strict cache_control", "a tool")
            require(tool["input_schema"].get("type") == "object", "Invalid input_schema")
        return [tool["name"] for tool in body.get("tools", [])]

    def schema(self, body):
        return body.get("output_config", {}).get("format", {}).get("schema")

    def limit(self, body):
        require("max_tokens" in body, "max_tokens is required")
        return body["max_tokens"]

    def error(self, status, message):
        kind = ERROR_TYPES.get(status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def late_error(self, message):
        return event(self.error(529, message), "error")

    def listing(self, names, query, page_size):
        limit = int(query.get("limit", 20))
        require(1 <= limit <= 1000, "limit must be from 1 to 1000")
        rest = names[names.index(query["after_id"]) + 1 :] if "after_id" in query else names
        page = rest[: min(limit, page_size)]
        about = {"type": "model", "created_at": "2026-01-01T00:00:00Z", "lifecycle": "active"}
        about |= {"max_input_tokens": 200000, "max_tokens": 64000}
        return {
            "data": [{"id": name, "display_name": name, **about} for name in page],
            "has_more": len(rest) > len(page),
            "first_id": page[0] if page else None,
            "last_id": page[-1] if page else None,
        }

    def call_id(self, request, index):
        return f"toolu_{request.turn}_{index}"

    def content_blocks(self, request, answer):
        """Each as its opening and its deltas."""

        def deltas(kind, member, text):
            return [{"type": f"{kind}_delta", member: piece} for piece in pieces(text)]

        if answer.reasoning is not None:
            context = prefix(request.body, len(request.body["messages"]))
            signature = self.signatures.sign(request, answer.reasoning, context)
            signed = {"type": "signature_delta", "signature": signature}
            opening = {"type": "thinking", "thinking": "", "signature": ""}
            yield opening, [*deltas("thinking", "thinking", answer.reasoning), signed]
        if answer.text:
            yield {"type": "text", "text": ""}, deltas("text", "text", answer.text)
        for call_id, name, arguments in answer.calls:
            opening = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
            yield opening, deltas("input_json", "partial_json", as_text(arguments or ""))

    def stream(self, request, answer):
        def frame(kind, **members):
            return event({"type": kind, **members}, kind)

        usage = answer.usage
        read, written = (usage.cached, usage.cache_write) if marked_places(request.body) else (0, 0)
        counts = {
            "input_tokens": usage.input - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": 1,
        }
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request.model}
        message |= {"content": [], "stop_reason": None, "stop_sequence": None, "usage": counts}
        content = [frame("message_start", message=message), self.keep_alive]
        for index, (opening, deltas) in enumerate(self.content_blocks(request, answer)):
            content.append(frame("content_block_start", index=index, content_block=opening))
            content += [frame("content_block_delta", index=index, delta=one) for one in deltas]
            content.append(frame("content_block_stop", index=index))

        reason = STOP_REASONS.get(answer.finish, "tool_use" if answer.calls else "end_turn")
        stop = {"stop_reason": reason, "stop_sequence": None}
        details = {"thinking_tokens": usage.reasoning}
        counts = {"output_tokens": usage.output, "output_tokens_details": details}
        return content, [frame("message_delta", delta=stop, usage=counts), frame("message_stop")]

"""OpenAI's chat completions and Ollama's chat: read a request strictly, and write a reply."""

import json
import re

from .script import Request

TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
SCHEMA_RESULT = re.compile(r"\s*^Result of [^\s:]+:\s?", re.MULTILINE)
DELTA_LENGTH = 16


class Malformed(Exception):
    """A request that a real provider would refuse."""


def require(condition, message):
    if not condition:
        raise Malformed(message)


def pieces(text):
    """Short texts come in small deltas, and long ones in a bounded number."""
    size = max(DELTA_LENGTH, len(text) // 32)
    return [text[at : at + size] for at in range(0, len(text), size)]


def function_name(item):
    name = item.get("function", {}).get("name")
    require(isinstance(name, str) and TOOL_NAME.fullmatch(name), f"Invalid tool name {name!r}")
    return name


def native_tools(body):
    if "tools" not in body:
        require("tool_choice" not in body, "tool_choice is only allowed with tools")
        return []
    require(isinstance(body["tools"], list) and body["tools"], "tools must not be empty")
    for tool in body["tools"]:
        require(tool.get("type") == "function", "A tool's type must be 'function'")
        require(tool["function"]["parameters"].get("type") == "object", "Invalid tool parameters")
    names = [function_name(tool) for tool in body["tools"]]
    require(len(set(names)) == len(names), "Tool names must be unique")
    return names


def schema_tools(node):
    """Every value that a schema allows for a member called "name"."""
    if isinstance(node, list):
        return list(dict.fromkeys(name for item in node for name in schema_tools(item)))
    if not isinstance(node, dict):
        return []
    name = node.get("properties", {}).get("name", {})
    if "const" in name or "enum" in name:
        return name.get("enum") or [name["const"]]
    return schema_tools(list(node.values()))


def schema_text(reply):
    """What a model that obeys the schema writes."""
    wanted = [{"name": name, "arguments": arguments} for name, arguments in reply.calls]
    if not wanted:
        return json.dumps({"answer": reply.text})
    return json.dumps(wanted[0] if len(wanted) == 1 else {"tool_calls": wanted})


def earlier_answer(message, schema):
    """The text of an assistant's message that calls nothing. Only a past mission has one."""
    if message["role"] != "assistant" or "tool_calls" in message:
        return None
    return json.loads(message["content"]).get("answer") if schema else message["content"]


def split_history(messages, schema):
    """The conversation before the task, and the messages from the task on."""
    history, rest = [], [message for message in messages if message["role"] != "system"]
    while len(rest) > 2 and (answer := earlier_answer(rest[1], schema)):
        history.append((rest[0]["content"], answer))
        rest = rest[2:]
    return history, rest


class Protocol:
    """What the two share. A stream is two lists of frames: the content, and the end."""

    def read(self, headers, raw):
        try:
            return self._read(headers, json.loads(raw.decode()))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Malformed(f"The body has the wrong shape: {error!r}") from error

    def _read(self, headers, body):
        require(isinstance(body["model"], str) and body["model"], "model is required")
        messages = body["messages"]
        results = self._check_history(messages)
        schema, limit = self.schema(body), self.limit(body)
        require(limit is None or (type(limit) is int and limit > 0), "Invalid output limit")
        history, own = split_history(messages, schema)
        turn = sum(message["role"] == "assistant" for message in own)
        if schema and turn and not results:
            last = max(i for i, message in enumerate(messages) if message["role"] == "assistant")
            text = "\n".join(message["content"] for message in messages[last + 1 :])
            results = SCHEMA_RESULT.split(text)[1:]
        return Request(
            protocol=self.name,
            headers=headers,
            body=body,
            system=messages[0]["content"] if messages[0]["role"] == "system" else "",
            history=history,
            task=next(message["content"] for message in own if message["role"] == "user"),
            turn=turn,
            tools=native_tools(body) or schema_tools(schema),
            results=results,
            schema=schema,
            max_output=limit,
        )

    def _check_history(self, messages):
        """Returns the results of the last assistant message's calls."""
        require(any(message["role"] == "user" for message in messages), "No user message")
        require(messages[-1]["role"] in ("user", "tool"), "The last role must be user or tool")
        made, results = [], {}
        for position, message in enumerate(messages):
            role = message["role"]
            require(role in ("system", "user", "assistant", "tool"), f"Invalid role {role!r}")
            require(role != "system" or position == 0, "A system message must come first")
            content = message.get("content")
            require(
                isinstance(content, str) or (content is None and message.get("tool_calls")),
                f"messages[{position}].content must be a string",
            )
            if role == "tool":
                open_calls = [
                    index
                    for index, one in enumerate(made)
                    if index not in results and self.answers(message, one)
                ]
                require(open_calls, f"messages[{position}] answers no open tool call")
                results[open_calls[0]] = content
                continue
            require(len(results) == len(made), "Each tool call needs exactly one result")
            made, results = message.get("tool_calls", []), {}
            if "tool_calls" in message:
                require(role == "assistant" and made, f"Invalid messages[{position}].tool_calls")
                self.check_calls(made)
            elif role == "assistant":
                require(content, f"messages[{position}] has neither content nor tool calls")
        require(len(results) == len(made), "Each tool call needs exactly one result")
        return [results[index] for index in range(len(made))]


class OpenAI(Protocol):
    name = "openai"
    content_type = "text/event-stream"

    def schema(self, body):
        return body.get("response_format", {}).get("json_schema", {}).get("schema")

    def limit(self, body):
        return body.get("max_completion_tokens", body.get("max_tokens"))

    def answers(self, message, made):
        return message.get("tool_call_id") == made["id"]

    def check_calls(self, made):
        require(len({one["id"] for one in made if one["id"]}) == len(made), "Invalid call ids")
        for one in made:
            function_name(one)
            require(one.get("type") == "function", "A call's type must be 'function'")
            arguments = one["function"]["arguments"]
            require(isinstance(arguments, str), "A call's arguments must be a string")
            require(isinstance(json.loads(arguments), dict), "Arguments must hold a JSON object")

    def error(self, message):
        return {"error": {"message": message, "type": "scripted", "param": None, "code": None}}

    def frame(self, value):
        return f"data: {json.dumps(value, ensure_ascii=False)}\n\n"

    def stream(self, request, text, calls, usage):
        def chunk(choices, **more):
            head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1}
            return self.frame({**head, "model": request.model, "choices": choices, **more})

        def delta(finish=None, **members):
            return chunk([{"index": 0, "delta": members, "finish_reason": finish}])

        content = [": keep-alive\n\n", delta(role="assistant", content="")]
        content += [delta(content=piece) for piece in pieces(text)]
        for index, (name, arguments) in enumerate(calls):
            opening = {"index": index, "id": f"call_{request.turn}_{index}", "type": "function"}
            content.append(delta(tool_calls=[{**opening, "function": {"name": name}}]))
            if not isinstance(arguments, str):
                arguments = json.dumps(arguments, ensure_ascii=False)
            for piece in pieces(arguments):
                content.append(
                    delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
                )

        end = [delta(finish="tool_calls" if calls else "stop")]
        if request.body.get("stream_options", {}).get("include_usage"):
            counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
            end.append(chunk([], usage={**counts, "total_tokens": sum(usage)}))
        return content, [*end, "data: [DONE]\n\n"]


class Ollama(Protocol):
    name = "ollama"
    content_type = "application/x-ndjson"

    def schema(self, body):
        return body["format"] if isinstance(body.get("format"), dict) else None

    def limit(self, body):
        return body.get("options", {}).get("num_predict")

    def answers(self, message, made):
        return message.get("tool_name") == made["function"]["name"]

    def check_calls(self, made):
        for one in made:
            function_name(one)
            require(isinstance(one["function"]["arguments"], dict), "Arguments must be an object")

    def error(self, message):
        return {"error": message}

    def frame(self, value):
        return json.dumps(value, ensure_ascii=False) + "\n"

    def stream(self, request, text, calls, usage):
        def line(message, **more):
            message = {"role": "assistant", "content": "", **message}
            return self.frame({"model": request.model, "message": message, "done": False, **more})

        content = [line({"content": piece}) for piece in pieces(text)]
        for name, arguments in calls:
            content.append(
                line({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]})
            )
        counts = {"prompt_eval_count": usage[0], "eval_count": usage[1]}
        return content, [line({}, done=True, done_reason="stop", **counts)]

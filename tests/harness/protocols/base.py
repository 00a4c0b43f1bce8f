"""What every protocol shares: a neutral form of the conversation, and the checks made on it."""

import base64
import json
import re
import secrets
from dataclasses import dataclass, field

from ..script import Request
from .constrained import schema_results, schema_tools

TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
DATA_URL = re.compile(r"data:([\w/]+);base64,(.*)")
IMAGE_STARTS = {
    "image/png": b"\x89PNG",
    "image/jpeg": b"\xff\xd8",
    "image/gif": b"GIF8",
    "image/webp": b"RIFF",
}
DELTA_LENGTH = 16
HAND_BACK = "Your work was checked"


class Malformed(Exception):
    """A request that a real provider would refuse, and that no client should ever send."""


class Refusal(Exception):
    """A refusal that a client may have to meet once to learn of. It is not a fault by itself."""

    def __init__(self, status, body):
        super().__init__(json.dumps(body))
        self.status, self.body = status, body


def require(condition, message):
    if not condition:
        raise Malformed(message)


def only(members, allowed, where):
    """`allowed` is the names, with spaces between."""
    unknown = sorted(set(members) - set(allowed.split()))
    require(not unknown, f"Unknown member of {where}: {', '.join(unknown)}")


def tool_name(name):
    require(isinstance(name, str) and TOOL_NAME.fullmatch(name), f"Invalid tool name {name!r}")
    return name


def image(media_type, encoded):
    data = base64.b64decode(encoded, validate=True)
    require(media_type in IMAGE_STARTS, f"Unsupported image type {media_type!r}")
    require(data.startswith(IMAGE_STARTS[media_type]), f"The image is not of type {media_type}")
    return media_type, data


def image_at(url):
    match = DATA_URL.fullmatch(url)
    require(match, "An image must be given as a data: URL")
    return image(*match.groups())


def pieces(text):
    """Short texts come in small deltas, and long ones in a bounded number."""
    size = max(DELTA_LENGTH, len(text) // 32)
    return [text[at : at + size] for at in range(0, len(text), size)]


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def event(value, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {as_text(value)}\n\n"


class Signatures:
    """Those that one provider has issued, and for what. Hex is also valid base64."""

    def __init__(self):
        self._issued = {}

    def sign(self, request, reasoning, context=None):
        signature = secrets.token_hex(24)
        self._issued[signature] = (request.protocol, request.model, reasoning, context)
        return signature

    def open(self, protocol, model, signature):
        """Returns the (reasoning, context) that was signed."""
        require(signature in self._issued, f"Invalid signature {signature!r}")
        *maker, reasoning, context = self._issued[signature]
        require(maker == [protocol, model], f"{model} was sent a signature made by {maker[1]}")
        return reasoning, context


@dataclass
class Call:
    id: str | None
    name: str


@dataclass
class Message:
    role: str  # "user", "assistant" or "tool"
    text: str = ""
    calls: list = field(default_factory=list)
    answers: Call | None = None  # which call a tool's message is the result of, by id or name
    images: list = field(default_factory=list)
    reasoning: str | None = None


@dataclass
class Usage:
    """`input` includes `cached` and `cache_write`; `output` includes `reasoning`."""

    input: int
    output: int
    cached: int
    cache_write: int
    reasoning: int


@dataclass
class Answer:
    """A Reply as the model gives it."""

    text: str
    calls: list  # of (id, name, arguments)
    reasoning: str | None
    finish: str | None
    usage: Usage


def last_results(messages):
    """Checks that each call is answered once and at once. Returns the last turn's results."""
    made, results, latest = [], {}, []
    for position, message in enumerate([*messages, Message("user")]):
        if message.role == "tool":
            open_calls = [
                index
                for index, one in enumerate(made)
                if index not in results
                and message.answers.id in (None, one.id)
                and message.answers.name in (None, one.name)
            ]
            require(open_calls, f"Message {position} answers no open tool call")
            results[open_calls[0]] = message.text
            continue
        require(len(results) == len(made), "Each tool call needs exactly one result")
        if made or message.role == "assistant":
            latest = [results[index] for index in range(len(made))]
        made, results = message.calls, {}
        require(message.role == "assistant" or not made, "Only the assistant can call tools")
        for one in made:
            tool_name(one.name)
    return latest


def without_filler(messages):
    """Where no user message may follow a result, an assistant's is put before a result's images.
    It is not a turn."""
    fillers = {
        at
        for at in range(1, len(messages) - 1)
        if messages[at - 1].role == "tool" and messages[at + 1].images
        if messages[at].role == "assistant" and not messages[at].calls
    }
    return [message for at, message in enumerate(messages) if at not in fillers]


def earlier_answer(message, schema):
    """The text of an assistant's message that calls nothing."""
    if message.role != "assistant" or message.calls:
        return None
    return json.loads(message.text).get("answer") if schema else message.text


def split_history(messages, schema):
    """The conversation before the task, and the messages from the task on."""
    history = []
    while len(messages) > 2 and (answer := earlier_answer(messages[1], schema)):
        if messages[2].text.startswith(HAND_BACK):
            break
        history.append((messages[0].text, answer))
        messages = messages[2:]
    return history, messages


class Protocol:
    """A subclass has a `name`, a `base` path, and these:

    conversation(body, model)   the system prompt and the Messages, checked
    tools(body), schema(body), limit(body)
    call_id(request, index)
    stream(request, answer)     two lists of frames: the content, and the end
    error(status, message)      an error's body
    late_error(message)         the frame for a failure after the 200
    """

    content_type = "text/event-stream"
    keep_alive = ": keep-alive\n\n"

    def __init__(self, signatures):
        self.signatures = signatures

    def key(self, headers):
        scheme, _, key = headers.get("authorization", "").partition(" ")
        return key if scheme == "Bearer" else None

    def wrong_key(self):
        return 401, self.error(401, "Incorrect API key provided")

    def model(self, target, headers, body):
        """Checks how the call is made, and returns which model it is for."""
        require(body.get("stream") is True, "Expected a stream")
        return body["model"]

    def read(self, target, headers, raw):
        try:
            return self._read(target, headers, json.loads(raw.decode()))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Malformed(f"The body has the wrong shape: {error!r}") from error

    def _read(self, target, headers, body):
        model = self.model(target, headers, body)
        require(isinstance(model, str) and model, "model is required")
        system, messages = self.conversation(body, model)
        require(any(message.role == "user" for message in messages), "No user message")
        require(messages[-1].role != "assistant", "The last role must be user or tool")
        messages = without_filler(messages)
        results = last_results(messages)
        tools, schema, limit = self.tools(body), self.schema(body), self.limit(body)
        require(len(set(map(tool_name, tools))) == len(tools), "Tool names must be unique")
        require(limit is None or (type(limit) is int and limit > 0), "Invalid output limit")

        history, own = split_history(messages, schema)
        replies = [index for index, message in enumerate(own) if message.role == "assistant"]
        if schema and replies and not results:
            results = schema_results("\n".join(one.text for one in own[replies[-1] + 1 :]))
        return Request(
            protocol=self.name,
            headers=headers,
            body=body,
            model=model,
            system=system,
            history=history,
            task=next(message.text for message in own if message.role == "user"),
            turn=len(replies),
            tools=tools or schema_tools(schema),
            results=results,
            images=[one for message in messages for one in message.images],
            replayed=[message.reasoning for message in messages if message.reasoning],
            schema=schema,
            max_output=limit,
            hand_backs=[one.text for one in own if one.text.startswith(HAND_BACK)],
        )

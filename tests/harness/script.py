"""What a script sees and says. A script is a function from a Request to a Reply.

Scripts run on the provider's one thread, so they must not block: to wait, reply with a Gate.
"""

import asyncio
import re
import threading
from dataclasses import dataclass, field, replace

from .waiting import wait_until


@dataclass
class Request:
    """One model call, in terms that are the same for every protocol."""

    protocol: str  # "openai", "ollama", "anthropic", "gemini" or "responses"
    headers: dict  # with lower-case names
    body: dict
    model: str
    system: str
    history: list  # the conversation before the task, as (message, answer)
    task: str  # the first user message after that
    turn: int  # model replies so far in this run
    tools: list  # the names offered, natively or in the schema
    results: list  # of the previous turn's calls, in their order
    images: list  # all in the conversation, as (media type, bytes)
    replayed: list  # the reasoning of earlier turns that was sent back, as text or by its signature
    schema: dict | None  # set if the reply is constrained instead of given native tools
    max_output: int | None
    hand_backs: list  # why each earlier answer in this run was not taken
    attempt: int = 1  # counts the requests with this agent, task and turn
    usage: tuple | None = None  # (input, output) tokens, once reported

    @property
    def agent(self):
        return self._identity("name")

    @property
    def agent_id(self):
        return self._identity("id")

    def _identity(self, part):
        match = re.match(r"You are (?P<name>.*) \(id (?P<id>.*?)\), ", self.system)
        return match and match[part]


class Gate:
    """Holds replies until it is opened. Gate(n) is a barrier: it opens when n are held at once."""

    def __init__(self, opens_at=None):
        self.is_open = False
        self._opens_at = opens_at
        self._held = set()
        self._lock = threading.Lock()

    @property
    def held(self):
        """Calls waiting now. One whose caller has hung up no longer counts."""
        return len(self._held)

    def wait_for(self, count=1):
        wait_until(lambda: self.held == count, f"{count} calls at the gate")

    def open(self):
        with self._lock:
            self.is_open = True
            for loop, event in self._held:
                loop.call_soon_threadsafe(event.set)

    async def pass_through(self):
        event = asyncio.Event()
        waiter = (asyncio.get_running_loop(), event)
        with self._lock:
            if self.is_open:
                return
            self._held.add(waiter)
        try:
            if self.held == self._opens_at:
                self.open()
            await event.wait()
        finally:
            with self._lock:
                self._held.discard(waiter)


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple = ()  # of (name, arguments); arguments given as a string are sent as they are
    status: int = 200  # otherwise `text` is the error's message
    body: object = None  # an error's whole body instead: JSON, or a string to send as HTML
    headers: dict = field(default_factory=dict)
    gate: Gate | None = None  # passed before the first byte
    delay: float = 0  # seconds before the first byte, for benchmarks
    pause: Gate | None = None  # passed after the content, before the end of the stream
    fault: str | None = None  # in place of the end: "cut", "unfinished", "error" or "stall"
    chunk_bytes: int | None = None  # splits the stream anywhere, even inside a character
    output_tokens: int | None = None  # still never more than the request's limit
    reasoning: str | None = None  # signed where the protocol signs it, even if it is empty
    reasoning_tokens: int = 0  # of the output tokens
    cached_tokens: int = 0  # of the input tokens. Anthropic caches only if it is asked to
    cache_write_tokens: int = 0  # likewise
    finish: str | None = None  # "length" or "refusal", in place of the usual reason
    call_ids: tuple = ()  # in place of the protocol's usual ones

    def after(self, gate):
        return replace(self, gate=gate)

    def but(self, **changes):
        return replace(self, **changes)


def say(text):
    return Reply(text=text)


def call(name, /, **arguments):
    return Reply(calls=((name, arguments),))


def calls(*replies):
    """Several call()s in one turn."""
    return Reply(calls=tuple(one for reply in replies for one in reply.calls))


def http_error(status, message="Scripted failure", headers=None, body=None):
    """Unless given other headers, it asks to be tried again at once."""
    headers = {"retry-after-ms": "1"} if headers is None else headers
    return Reply(text=message, status=status, headers=headers, body=body)


def _play(step, request):
    return step if isinstance(step, Reply) else step(request)


def steps(*turns):
    """A script with a Reply, or a script, for each turn. After them it says its last results."""

    def script(request):
        if request.turn < len(turns):
            return _play(turns[request.turn], request)
        return say("\n".join(request.results))

    return script


def team(parts, others=None):
    """A script that gives each agent id its own Reply or script."""
    return lambda request: _play(parts.get(request.agent_id) or others, request)

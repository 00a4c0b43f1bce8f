"""A model provider on a loopback port, whose replies come from a script."""

import asyncio
import json
import threading
import traceback
from collections import Counter
from http import HTTPStatus
from urllib.parse import parse_qsl

from .protocols import (
    PROTOCOLS,
    VENDORS,
    Answer,
    Malformed,
    Refusal,
    Signatures,
    Usage,
    schema_text,
)
from .script import Reply, say

BYTES_PER_TOKEN = 4
IMAGE_TOKENS = 85
KEEP_ALIVE_SECS = 0.1


def compose(protocol, request, reply, size):
    """The answer to a request of `size` bytes, with what it is charged."""
    text, calls = (schema_text(reply), ()) if request.schema else (reply.text, reply.calls)
    size -= sum(len(data) * 4 // 3 for _, data in request.images)
    prompt = size // BYTES_PER_TOKEN + IMAGE_TOKENS * len(request.images)
    cached = min(reply.cached_tokens, prompt)
    written = min(reply.cache_write_tokens, prompt - cached)
    spoken = len(f"{text}{calls}") // BYTES_PER_TOKEN + 1
    output = reply.output_tokens or spoken + reply.reasoning_tokens
    output = min(output, request.max_output or output)
    usage = Usage(prompt, output, cached, written, min(reply.reasoning_tokens, output))
    ids = reply.call_ids or [protocol.call_id(request, index) for index in range(len(calls))]
    made = [(ids[index], *one) for index, one in enumerate(calls)]
    return Answer(text, made, reply.reasoning, reply.finish, usage)


class Connection(asyncio.Protocol):
    """Just enough HTTP/1.1, with keep-alive. asyncio sets TCP_NODELAY itself."""

    def __init__(self, answer, peers):
        self.answer, self.peers = answer, peers
        self.buffer = bytearray()
        self.transport = self.task = None

    def connection_made(self, transport):
        self.transport = transport
        self.peers.add(self)

    def connection_lost(self, error):
        self.peers.discard(self)
        if self.task:
            self.task.cancel()

    def data_received(self, data):
        self.buffer += data
        head_end = self.buffer.find(b"\r\n\r\n")
        if head_end < 0:
            return
        first, *lines = self.buffer[:head_end].decode("latin-1").split("\r\n")
        pairs = (line.partition(":") for line in lines)
        headers = {name.lower(): value.strip() for name, _, value in pairs}
        end = head_end + 4 + int(headers.get("content-length", 0))
        if len(self.buffer) >= end:
            body = bytes(self.buffer[head_end + 4 : end])
            del self.buffer[:end]
            self.task = asyncio.ensure_future(self.answer(self, first.split()[1], headers, body))

    def send_head(self, status, headers):
        phrase = {known.value: known.phrase for known in HTTPStatus}.get(status, "Unknown")
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.transport.write(f"HTTP/1.1 {status} {phrase}\r\n{lines}\r\n".encode())

    def send_json(self, status, value, headers=None):
        """A string is sent as a proxy's page would be."""
        is_page = isinstance(value, str)
        body = (value if is_page else json.dumps(value)).encode()
        kind = "text/html" if is_page else "application/json"
        framing = {"Content-Type": kind, "Content-Length": len(body)}
        self.send_head(status, {**framing, **(headers or {})})
        self.transport.write(body)

    def send_frames(self, frames, chunk_bytes=None, last=False):
        parts = [frame.encode() for frame in frames]
        if chunk_bytes:
            whole = b"".join(parts)
            parts = [whole[at : at + chunk_bytes] for at in range(0, len(whole), chunk_bytes)]
        parts += [b""] if last else []
        self.transport.write(b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts))


class Provider:
    """Set `script`, then read `requests`. Leaving the `with` fails if any request was malformed."""

    def __init__(self, host="127.0.0.1"):
        self.reset()
        self.connections = 0
        self._peers = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        listening = self._loop.create_server(self._accept, host, 0, backlog=4096)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.url = f"http://{host}:{self._server.sockets[0].getsockname()[1]}"

    def _accept(self):
        self.connections += 1
        return Connection(self._answer, self._peers)

    def reset(self):
        self.script = say("Done.")  # a function from Request to Reply, or one Reply for all
        self.key = None  # if set, calls without it are turned away
        self.vendor = None  # one of VENDORS, whose habits it then has
        self.page_size = 1000  # the most models in a page, where the list has pages
        self.models = {"scripted": ["completion", "tools"]}  # listed, with Ollama's capabilities
        self.remote = set()  # models that Ollama would forward to its cloud
        self.requests = []
        self.refusals = []  # the bodies of a vendor's or a model's own refusals
        self.faults = []
        self._signatures = Signatures()
        self._attempts = Counter()

    def address(self, protocol="openai"):
        """The base URL for a client of that protocol."""
        return self.url + self._protocol(protocol).base

    def requests_of(self, agent_id):
        return [request for request in self.requests if request.agent_id == agent_id]

    def tally(self, agent_id=None):
        """The (input, output) tokens reported so far."""
        requests = self.requests_of(agent_id) if agent_id else self.requests
        usages = [request.usage for request in requests if request.usage]
        return sum(usage[0] for usage in usages), sum(usage[1] for usage in usages)

    def check(self):
        faults, self.faults = self.faults, []
        assert not faults, "The scripted provider found faults:\n" + "\n".join(faults)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.check()

    async def _hang_up(self):
        self._server.close()
        for peer in list(self._peers):
            peer.transport.abort()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        await asyncio.gather(*others, return_exceptions=True)

    def _protocol(self, name):
        """As this provider's vendor speaks it."""
        own = {one.name: one for one in VENDORS[self.vendor]} if self.vendor else {}
        return own.get(name, PROTOCOLS[name])(self._signatures)

    def _route(self, path, headers):
        """The protocol that a path belongs to, and whether it is a "chat" or a "listing"."""
        if path.startswith("/v1beta/models/"):
            return self._protocol("gemini"), "chat"
        base = self._protocol("openai").base
        name, kind = {
            f"{base}/chat/completions": ("openai", "chat"),
            f"{base}/responses": ("responses", "chat"),
            f"{base}/models": ("openai", "listing"),
            "/v1/chat/completions": ("openai", "chat"),
            "/v1/models": ("anthropic" if "anthropic-version" in headers else "openai", "listing"),
            "/v1/messages": ("anthropic", "chat"),
            "/v1/responses": ("responses", "chat"),
            "/v1/agent": ("responses", "chat"),
            "/v1beta/models": ("gemini", "listing"),
            "/api/chat": ("ollama", "chat"),
            "/api/tags": ("ollama", "listing"),
        }.get(path, ("openai", None))
        return self._protocol(name), kind

    async def _answer(self, peer, target, headers, body):
        path, _, query = target.partition("?")
        protocol, kind = self._route(path, headers)
        try:
            if self.key and protocol.key(headers) != self.key:
                peer.send_json(*protocol.wrong_key())
            elif kind == "chat":
                await self._chat(peer, protocol, protocol.read(target, headers, body), len(body))
            elif kind == "listing":
                options = dict(parse_qsl(query))
                peer.send_json(200, protocol.listing(list(self.models), options, self.page_size))
            else:
                peer.send_json(*self._describe(path, body))
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            peer.send_json(refusal.status, refusal.body)
        except Malformed as fault:
            self.faults.append(f"{fault}, in {body[-2000:]!r}")
            peer.send_json(400, protocol.error(400, str(fault)))
        except Exception:
            self.faults.append(traceback.format_exc())
            peer.send_json(400, protocol.error(400, "The test's script failed"))

    def _describe(self, path, body):
        if path == "/api/show" and (name := json.loads(body)["model"]) in self.models:
            info = {"general.architecture": "test", "test.context_length": 131072}
            shown = {"capabilities": self.models[name], "model_info": info}
            return 200, shown | (
                {"remote_host": "https://cloud.test"} if name in self.remote else {}
            )
        return 404, {"error": "not found"}

    async def _chat(self, peer, protocol, request, size):
        place = (request.agent_id, request.task, request.turn)
        self._attempts[place] += 1
        request.attempt = self._attempts[place]
        self.requests.append(request)

        reply = self.script if isinstance(self.script, Reply) else self.script(request)
        if reply.gate:
            await reply.gate.pass_through()
        if reply.delay:
            await asyncio.sleep(reply.delay)
        if reply.status != 200:
            body = protocol.error(reply.status, reply.text) if reply.body is None else reply.body
            peer.send_json(reply.status, body, reply.headers)
            return

        answer = compose(protocol, request, reply, size)
        content, end = protocol.stream(request, answer)
        framing = {"Content-Type": protocol.content_type, "Transfer-Encoding": "chunked"}
        peer.send_head(200, {**framing, **reply.headers})
        peer.send_frames(content, reply.chunk_bytes)
        if reply.pause:
            await reply.pause.pass_through()

        while reply.fault == "stall":  # until the caller hangs up
            peer.send_frames([protocol.keep_alive])
            await asyncio.sleep(KEEP_ALIVE_SECS)
        if reply.fault == "cut":
            peer.transport.close()
        elif reply.fault == "unfinished":
            peer.send_frames([], last=True)
        elif reply.fault == "error":
            peer.send_frames([protocol.late_error("The model crashed")], last=True)
        else:
            request.usage = (answer.usage.input, answer.usage.output)
            peer.send_frames(end, reply.chunk_bytes, last=True)

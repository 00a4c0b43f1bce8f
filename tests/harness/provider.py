"""A model provider on a loopback port, whose replies come from a script."""

import asyncio
import json
import threading
import traceback
from collections import Counter
from http import HTTPStatus

from .protocols import Malformed, Ollama, OpenAI, require, schema_text
from .script import Reply, say

CHATS = {"/v1/chat/completions": OpenAI(), "/api/chat": Ollama()}
BYTES_PER_TOKEN = 4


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
        body = json.dumps(value).encode()
        framing = {"Content-Type": "application/json", "Content-Length": len(body)}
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
        self.key = None  # if set, calls without it get a 401
        self.models = {"scripted": ["completion", "tools"]}  # listed, with Ollama's capabilities
        self.remote = set()  # models that Ollama would forward to its cloud
        self.requests = []
        self.faults = []
        self._attempts = Counter()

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

    async def _answer(self, peer, path, headers, body):
        protocol = CHATS.get(path, CHATS["/v1/chat/completions"])
        try:
            if self.key and headers.get("authorization") != f"Bearer {self.key}":
                peer.send_json(401, protocol.error("Incorrect API key provided"))
            elif path in CHATS:
                await self._chat(peer, protocol, protocol.read(headers, body), len(body))
            else:
                peer.send_json(*self._describe(path, body))
        except Malformed as fault:
            self.faults.append(f"{fault}, in {body[-2000:]!r}")
            peer.send_json(400, protocol.error(str(fault)))
        except Exception:
            self.faults.append(traceback.format_exc())
            peer.send_json(400, protocol.error("The test's script failed"))

    def _describe(self, path, body):
        if path == "/v1/models":
            models = [{"id": name, "object": "model"} for name in self.models]
            return 200, {"object": "list", "data": models}
        if path == "/api/tags":
            models = [{"name": name, "model": name, "size": 10**9} for name in self.models]
            return 200, {"models": models}
        if path == "/api/show" and (name := json.loads(body)["model"]) in self.models:
            info = {"general.architecture": "test", "test.context_length": 131072}
            shown = {"capabilities": self.models[name], "model_info": info}
            return 200, shown | (
                {"remote_host": "https://cloud.test"} if name in self.remote else {}
            )
        return 404, {"error": "not found"}

    async def _chat(self, peer, protocol, request, size):
        require(request.body.get("stream", request.protocol == "ollama"), "Expected a stream")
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
            peer.send_json(reply.status, protocol.error(reply.text), reply.headers)
            return

        text, calls = (schema_text(reply), ()) if request.schema else (reply.text, reply.calls)
        output = reply.output_tokens or len(f"{text}{calls}") // BYTES_PER_TOKEN + 1
        usage = (size // BYTES_PER_TOKEN, min(output, request.max_output or output))
        content, end = protocol.stream(request, text, calls, usage)
        framing = {"Content-Type": protocol.content_type, "Transfer-Encoding": "chunked"}
        peer.send_head(200, {**framing, **reply.headers})
        peer.send_frames(content, reply.chunk_bytes)
        if reply.pause:
            await reply.pause.pass_through()

        if reply.fault == "cut":
            peer.transport.close()
        elif reply.fault == "unfinished":
            peer.send_frames([], last=True)
        elif reply.fault == "error":
            peer.send_frames([protocol.frame(protocol.error("The model crashed"))], last=True)
        else:
            request.usage = usage
            peer.send_frames(end, reply.chunk_bytes, last=True)

"""The other ways in: the gateway, the MCP server, event streams, sockets and the dashboard's."""

import contextlib
import itertools
import json

import httpx
from websockets.exceptions import ConnectionClosed, InvalidMessage, InvalidStatus
from websockets.sync.client import connect

from tests.harness import call, say, steps
from tests.harness.streams import server_events

from ..chore import Chore
from ..user import PATIENCE, closing, insist, until

QUIET_SECS = 10


@contextlib.contextmanager
def outages():
    """Passes over what an outage does to a connection that stays open."""
    try:
        yield
    except InvalidStatus as refusal:
        assert refusal.response.status_code == 503, refusal
    except (httpx.TransportError, ConnectionClosed, InvalidMessage, OSError):
        pass


def socket_to(engine, path, *offers):
    address = engine.url.replace("http", "ws", 1) + path
    offers = [f"bearer.{engine.token}", *offers]
    return connect(address, subprotocols=offers, proxy=None, max_size=None, close_timeout=1)


class Gateway(Chore):
    """An answer is whole or an error, never short. A caller who hangs up cancels the mission."""

    PATH = "/v1/chat/completions"

    def reply(self, request, name):
        return say(f"Done {name}.").but(fault="stall" if "for ever" in request.task else None)

    def ask(self, message, stream):
        body = {"model": self.agent, "messages": [{"role": "user", "content": message}]}
        http = self.office.engine.http
        return http.stream("POST", self.PATH, json=body | {"stream": stream}, timeout=PATIENCE)

    def answer(self, name, stream):
        with outages(), self.ask(name, stream) as reply:
            text = reply.read().decode()
            if reply.status_code != 503 and "mission_cancelled" not in text:
                assert reply.status_code == 200, text
                if not stream:
                    return [json.loads(text)["choices"][0]["message"]["content"]]
                *chunks, last = [line[6:] for line in text.splitlines() if line[:6] == "data: "]
                assert last == "[DONE]", text
                deltas = [json.loads(chunk)["choices"][0]["delta"] for chunk in chunks]
                return ["".join(delta.get("content") or "" for delta in deltas)]
        self.note("gateway calls cut off")

    def abandoned(self, name):
        with outages(), self.ask(f"{name} for ever", stream=True) as reply:
            return reply.headers.get("X-Mission-Id")

    def do(self, name):
        for stream in (False, True):
            assert until(lambda s=stream: self.answer(name, s), "an answer") == [f"Done {name}."]
        self.ended(until(lambda: self.abandoned(name), "a stream to open"), "cancelled")


class McpServer(Chore):
    def do(self, name):
        task = {"agent_id": self.agent, "message": name, "idempotency_key": name}
        params = {"name": "start_mission", "arguments": task}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        reply = insist(lambda: self.user.post("/v1/mcp", message))
        mission = self.settled(name, reply["result"]["structuredContent"]["mission_id"], replies=1)
        assert mission["result"] == f"Done {name}."


class Stream(Chore):
    """A reader who resumes after every break gets each entry of the journal once, in order."""

    skills = ("list_files",)

    def reply(self, request, name):
        return steps(call("list_files"), call("list_files", dir="."), say("Done. " * 50))(request)

    def do(self, name):
        mission_id, seen = self.send(name), []
        path = f"/v1/missions/{mission_id}/events"

        def read_on():
            after = {"Last-Event-ID": seen[-1]} if seen else {}
            http = self.office.engine.http
            with outages(), http.stream("GET", path, headers=after, timeout=PATIENCE) as reply:
                assert reply.status_code in (200, 503), reply.read()
                for event in server_events(reply):
                    seen.extend([event.id] if event.id else [])
                    if event.kind == "mission":
                        return True
            self.note("event streams resumed")

        until(read_on, "the stream to end")
        assert seen == [str(entry["id"]) for entry in self.user.journal(mission_id)]


class Socket(Chore):
    """A new WebSocket hears a mission end. One may miss it in an outage, but not every one."""

    def set_up(self):
        super().set_up()
        self.office.keep(self.watch_all_day, 0.2)

    def watch_all_day(self):
        with outages(), socket_to(self.user, "/v1/engine/ws", "tadpole-pulse-v1") as socket:
            self.note("times that the standing socket was opened")
            while not closing.is_set():
                socket.recv(PATIENCE)

    def hears(self, name, key):
        with outages(), socket_to(self.user, "/v1/engine/ws", "tadpole-pulse-v1") as socket:
            socket.recv(QUIET_SECS)
            mission_id = self.start(f"/v1/agents/{self.agent}/tasks", key, {"message": name})
            pulses = 0
            while pulses < 10 * QUIET_SECS:
                frame = socket.recv(QUIET_SECS)
                pulses += isinstance(frame, bytes)
                if isinstance(frame, str) and mission_id in frame and "mission:finished" in frame:
                    return True
        self.note("sockets that missed an event")

    def do(self, name):
        tries = itertools.count()
        until(lambda: self.hears(name, f"{name}-{next(tries)}"), "a socket to hear")


class Browse(Chore):
    """What the dashboard and a monitor read is always there."""

    PAGES = (
        "agents agents/graph clusters missions oversight/ledger oversight/security/audit-trail"
        " oversight/security/quotas engine/metrics engine/workers engine/log engine/storage"
        " metrics skills/mcp-tools lessons drift memory infra/nodes infra/models benchmarks/calls"
    )

    def do(self, name):
        for path in ("/", *(f"/v1/{page}" for page in self.PAGES.split())):
            assert self.user.http.get(path).raise_for_status().content

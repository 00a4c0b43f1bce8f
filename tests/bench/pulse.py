"""The pulse of a large swarm: how long it takes to build, and whether many viewers keep up."""

import selectors
import socket
import time

from tests.harness import wait_until

from . import rig
from .figure import Figure

NODES = 1000
VIEWERS = 500
SECONDS = 5
TITLE = f"The pulse of {NODES:,} nodes, to {VIEWERS} viewers"
SETTINGS = {
    "TADPOLE_WORKER_SLOTS": NODES,
    "MAX_AGENTS": NODES,
    "MAX_MISSION_RUNS": NODES,
    "HEARTBEAT_INTERVAL_SECS": 1,
}
RATE = {"at_least": 10 - 1 / SECONDS, "digits": 1}  # the window's edge may cut off one pulse
TEAMS = 10
SCRIPT = f"fan-{NODES // TEAMS - 1}-held"
DEFLATE = "Sec-WebSocket-Extensions: permessage-deflate; client_max_window_bits\r\n"
BINARY = 2


class Viewer:
    """Counts whole binary frames without keeping them: a real client would outweigh the engine."""

    room = memoryview(bytearray(1 << 20))

    def __init__(self, engine, extensions):
        self.socket = socket.create_connection(("127.0.0.1", engine.port))
        self.socket.sendall(
            "GET /v1/engine/ws HTTP/1.1\r\nHost: bench\r\nUpgrade: websocket\r\n"
            "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\n{extensions}"
            f"Sec-WebSocket-Protocol: bearer.{engine.token}, tadpole-pulse-v1\r\n\r\n".encode()
        )
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += self.socket.recv(1)
        assert head.startswith(b"HTTP/1.1 101"), head
        self.head, self.left, self.opcode = b"", 0, 0
        self.pulses = self.size = 0

    def read(self):
        data = self.room[: self.socket.recv_into(self.room)]
        assert data, "The relay closed a viewer"
        while data:
            taken = min(self.left, len(data)) or self._take_head(data)
            data = data[taken:]
            if self.head:
                self._finish_head()
            else:
                self.left -= taken
                self.pulses += not self.left and self.opcode == BINARY

    def _head_size(self):
        return 2 if len(self.head) < 2 else {126: 4, 127: 10}.get(self.head[1], 2)

    def _take_head(self, data):
        part = bytes(data[: self._head_size() - len(self.head)])
        self.head += part
        return len(part)

    def _finish_head(self):
        if len(self.head) == self._head_size():
            self.opcode = self.head[0] & 15
            self.left = int.from_bytes(self.head[2:] or self.head[1:], "big")
            self.size = self.left if self.opcode == BINARY else self.size
            self.head = b""


def read_for(selector, seconds):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        for key, _ in selector.select(0.01):
            key.data.read()


def watch(engine, extensions):
    """The slowest viewer's pulses a second, and the size of one."""
    viewers = []
    with selectors.DefaultSelector() as selector:
        for _ in range(VIEWERS):
            viewers.append(Viewer(engine, extensions))
            selector.register(viewers[-1].socket, selectors.EVENT_READ, viewers[-1])
        read_for(selector, 3)
        before = [viewer.pulses for viewer in viewers]
        read_for(selector, SECONDS)
    for viewer in viewers:
        viewer.socket.close()
    slowest = min(viewer.pulses - had for viewer, had in zip(viewers, before, strict=True))
    return slowest / SECONDS, viewers[0].size / 1000


def build_times(engine):
    with engine.watch() as watcher:
        assert len(watcher.wait_for_pulse()["nodes"]) >= NODES
        wait_until(lambda: len(watcher.of_type("engine:health")) > 7, "some health events")
    return [event["pulse_ms"] for event in watcher.of_type("engine:health")[1:]]


def all_missions(folder):
    """The dearest shape: each node has a budget to look up."""
    with rig.rig(folder, "held", **SETTINGS) as (engine, model):
        for _ in range(NODES):
            engine.send(rig.AGENT, rig.TASK, budget_usd=1)
        model.wait_for("held", NODES)
        return build_times(engine)


def measure(folder):
    with rig.rig(f"{folder}/teams", SCRIPT, **SETTINGS) as (engine, model):
        engine.put(f"/v1/agents/{rig.AGENT}", {"skills": ["spawn_subagent"]})
        for _ in range(TEAMS):
            engine.send(rig.AGENT, rig.TASK)
        model.wait_for("held", NODES - TEAMS)
        builds = build_times(engine)
        browsers, plain = watch(engine, DEFLATE), watch(engine, "")
    return [
        Figure("built, ten teams", builds, "ms", under=1, digits=2),
        Figure("built, all missions", all_missions(f"{folder}/missions"), "ms", under=1, digits=2),
        Figure("the slowest viewer, compressed as for a browser", [browsers[0]], "Hz", **RATE),
        Figure("  one pulse", [browsers[1]], "KB"),
        Figure("the slowest viewer, uncompressed", [plain[0]], "Hz", **RATE),
        Figure("  one pulse", [plain[1]], "KB"),
    ]

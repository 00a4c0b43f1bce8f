"""Clients for the engine's WebSocket and its server-sent events."""

import contextlib
import json
import threading
from dataclasses import dataclass

import msgpack
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from .waiting import wait_until

PULSE_TAG = 2


class Watcher:
    """Collects all that a WebSocket carries: JSON in `events`, MessagePack in `pulses`."""

    def __init__(self, socket):
        self.socket = socket
        self.events = []
        self.pulses = []

    def of_type(self, kind, **members):
        wanted = {"type": kind, **members}.items()
        return [event for event in list(self.events) if wanted <= event.items()]

    def wait_for(self, kind, **members):
        return wait_until(lambda: self.of_type(kind, **members), f"event {kind} {members}")[0]

    def wait_for_pulse(self, condition=lambda pulse: True):
        """The first matching pulse from now on."""
        seen = len(self.pulses)
        return wait_until(lambda: next(filter(condition, self.pulses[seen:]), None), "a pulse")

    def collect(self):
        with contextlib.suppress(ConnectionClosed):
            for frame in self.socket:
                if isinstance(frame, str):
                    self.events.append(json.loads(frame))
                else:
                    assert frame[0] == PULSE_TAG
                    self.pulses.append(msgpack.unpackb(frame[1:]))


def opened(url, token, path, *offers, **options):
    """A WebSocket at the engine, for a `with`."""
    address = url.replace("http", "ws", 1) + path
    return connect(address, subprotocols=[f"bearer.{token}", *offers], proxy=None, **options)


@contextlib.contextmanager
def collecting(connection, kind):
    """A `kind` of client on the connection, whose collect() runs until that is closed."""
    with connection as socket:
        client = kind(socket)
        reader = threading.Thread(target=client.collect, daemon=True)
        reader.start()
        yield client
    reader.join()


@contextlib.contextmanager
def watch(url, token, pulse, **options):
    offers = ["tadpole-pulse-v1"] if pulse else []
    connection = opened(url, token, "/v1/engine/ws", *offers, max_size=None, **options)
    with collecting(connection, Watcher) as watcher:
        # Events are only built once the engine knows that somebody is listening.
        wait_until(lambda: watcher.pulses or watcher.events, "the first WebSocket frame")
        yield watcher


@dataclass
class ServerEvent:
    id: str | None
    data: dict

    @property
    def kind(self):
        return self.data["kind"]


def server_events(response):
    """Yields the events of a streamed httpx response until the server ends it."""
    fields = {}
    for line in response.iter_lines():
        if line:
            name, _, value = line.partition(":")
            fields.setdefault(name, []).append(value.removeprefix(" "))
            continue
        if "data" in fields:
            yield ServerEvent(fields.get("id", [None])[-1], json.loads("\n".join(fields["data"])))
        fields = {}

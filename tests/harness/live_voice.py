"""A scripted Gemini Live, and a client for /v1/engine/live-voice. The test plays both ends."""

import base64
import contextlib
import json
import queue
import threading
from urllib.parse import urlencode

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from .streams import collecting, opened
from .waiting import PATIENCE, wait_until

KEY = "live-key-that-must-stay-in-the-engine"
PATH = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
AUDIO_TAG = b"\x01"


class Line:
    """One connection from a worker."""

    def __init__(self, socket, setup):
        self.socket = socket
        self.request = socket.request
        self.setup = setup
        self.audio = b""
        self.others = queue.Queue()
        self.closed = threading.Event()

    def listen(self):
        with contextlib.suppress(ConnectionClosed):
            for message in map(json.loads, self.socket):
                if audio := message.get("realtimeInput", {}).get("audio"):
                    assert audio["mimeType"] == "audio/pcm;rate=16000"
                    self.audio += base64.b64decode(audio["data"])
                else:
                    self.others.put(message)
        self.closed.set()

    def next(self):
        """The next message that is not audio."""
        return self.others.get(timeout=PATIENCE)

    def send(self, **message):
        self.socket.send(json.dumps(message).encode())  # Google sends its JSON in binary frames

    def content(self, **content):
        self.send(serverContent=content)

    def speak(self, pcm, text=""):
        blob = {"mimeType": "audio/pcm;rate=24000", "data": base64.b64encode(pcm).decode()}
        self.content(
            modelTurn={"parts": [{"inlineData": blob}]}, outputTranscription={"text": text}
        )

    def complete(self, prompt, response):
        counts = {"promptTokenCount": prompt, "responseTokenCount": response}
        self.send(serverContent={"turnComplete": True}, usageMetadata=counts)

    def ask_for(self, task, call_id):
        call = {"id": call_id, "name": "start_mission", "args": {"task": task}}
        self.send(toolCall={"functionCalls": [call]})


class GeminiLive:
    """Set `refusal` to an HTTP (status, body), or `goodbye` to a closing (code, reason)."""

    def __init__(self, tls=None):
        self.lines = queue.Queue()
        self.refusal = self.goodbye = None
        self.server = serve(
            self._serve, "127.0.0.1", 0, process_request=self._judge, ssl=tls, max_size=None
        )
        port = self.server.socket.getsockname()[1]
        self.address = f"{'https' if tls else 'http'}://127.0.0.1:{port}/v1beta"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.server.shutdown()

    def _judge(self, socket, request):
        refusal = self.refusal if request.path == PATH else (404, "Not here.")
        return socket.respond(*refusal) if refusal else None

    def _serve(self, socket):
        with contextlib.suppress(ConnectionClosed):
            line = Line(socket, json.loads(socket.recv())["setup"])
            if self.goodbye:
                socket.close(*self.goodbye)
                return
            line.send(setupComplete={})
            self.lines.put(line)
            line.listen()

    def accept(self):
        return self.lines.get(timeout=PATIENCE)

    def register(self, engine, **fields):
        provider = {"name": "Google", "protocol": "gemini", "base_url": self.address}
        engine.put(
            "/v1/infra/providers/google", provider | {"api_key": KEY, "locality": "cloud"} | fields
        )
        return self


class Talk:
    """The client's end. `audio` and `events` hold all that has come."""

    def __init__(self, socket):
        self.socket = socket
        self.audio = b""
        self.events = []
        self.taken = 0

    def collect(self):
        with contextlib.suppress(ConnectionClosed):
            for frame in self.socket:
                if isinstance(frame, str):
                    self.events.append(json.loads(frame))
                else:
                    assert frame[:1] == AUDIO_TAG
                    self.audio += frame[1:]

    def wait_for(self, kind):
        """The next event of this type, after the last that was waited for."""

        def place():
            kinds = [event["type"] for event in self.events[self.taken :]]
            assert kind in kinds or "ended" not in kinds, self.events[-1]
            return kind in kinds and self.taken + kinds.index(kind) + 1

        self.taken = wait_until(place, f"the live event {kind}")
        return self.events[self.taken - 1]

    def send(self, kind, **members):
        self.socket.send(json.dumps({"type": kind, **members}))

    def speak(self, pcm):
        self.socket.send(AUDIO_TAG + pcm)


def talk(engine, **query):
    path = f"/v1/engine/live-voice?{urlencode(query)}"
    return collecting(opened(engine.url, engine.token, path), Talk)

"""A scripted cloud that hears and speaks, stand-ins for the local engines, and their clients."""

import array
import contextlib
import io
import json
import math
import wave
from dataclasses import dataclass, field
from email import message_from_bytes
from pathlib import Path

from .provider import Provider
from .streams import opened
from .waiting import PATIENCE

KEY = "sk-speech-0123456789"
RECORDINGS = Path(__file__).parent / "recordings"
ENDINGS = (".flac", ".mp3", ".m4a", ".ogg", ".wav", ".webm")
AUDIO_TAG = 1

# In the place of the engines' Python, it answers as listen.py and speak.py do.
STAND_IN = """#!/usr/bin/env python3
import base64, json, os, socket, sys

script, *arguments = sys.argv[2:]
if script.endswith("speak.py"):
    for count, line in enumerate(sys.stdin, 1):
        text = json.loads(line)
        if "crash" in text:
            sys.exit("no such phoneme")
        said = json.dumps([os.path.basename(arguments[0]), count, text]).ljust(200).encode()
        print(json.dumps({"rate": 22050, "audio": base64.b64encode(said).decode()}), flush=True)
elif fault := (recording := sys.stdin.buffer.read()).partition(b"FAULT=")[2]:
    sys.exit("no decoder") if fault == b"crash" else print(json.dumps({"fault": fault.decode()}))
else:
    seen = {
        "bytes": len(recording),
        "language": arguments[2:],
        "key": os.path.exists(arguments[0] + "/../../engine.key"),
        "writes": os.access(arguments[0], os.W_OK),
        "networks": [name for _, name in socket.if_nameindex()],
    }
    print(json.dumps({"ms": 1500, "text": json.dumps(seen)}))
"""


def wav(seconds, rate=16000, loudness=8000):
    """A tone."""
    period = array.array("h", (int(loudness * math.sin(at * math.tau / 40)) for at in range(40)))
    return as_wav(period.tobytes() * int(seconds * rate / 40), rate)


def as_wav(pcm, rate):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes(pcm)
    return file.getvalue()


def audio_of(text):
    """What the cloud answers for a text: a tenth of a second for each character."""
    return (b"\0\x80" + text.encode() * 2400 * 2)[: len(text) * 4800]


class SpeechCloud(Provider):
    """Set `transcript`, `details`, `gate` and `refusal`; then read `heard` and `spoken`."""

    def reset(self):
        super().reset()
        self.transcript = "Total the March invoices."
        self.details = {}  # what a verbose reply adds, such as its duration
        self.heard, self.spoken = [], []
        self.gate, self.gate_after = None, 0  # it holds requests after that many
        self.refusal = None  # a status and a message

    def serve(self, engine, *providers):
        for name in providers:
            settings = {"name": name, "protocol": name, "locality": "cloud", "api_key": KEY}
            engine.put(f"/v1/infra/providers/{name}", settings | {"base_url": f"{self.url}/v1"})
        return self

    def _note(self, path, headers, body):
        assert headers["authorization"] == f"Bearer {KEY}"
        if path == "/v1/audio/speech":
            asked = json.loads(body)
            assert asked.keys() == {"model", "input", "voice", "response_format"}
            self.spoken.append(asked)
            return audio_of(asked["input"])
        assert path == "/v1/audio/transcriptions"
        form = message_from_bytes(
            f"Content-Type: {headers['content-type']}\r\n\r\n".encode() + body
        )
        assert not form.defects
        parts = {p.get_param("name", header="content-disposition"): p for p in form.get_payload()}
        assert parts["model"] and parts["file"].get_filename().endswith(ENDINGS)
        given = {name: part.get_payload(decode=True) for name, part in parts.items()}
        self.heard.append(given | {"name": parts["file"].get_filename()})
        is_verbose = given.get("response_format") == b"verbose_json"
        assert b"whisper" in given["model"] or not is_verbose
        return json.dumps(
            {"text": self.transcript, **(self.details if is_verbose else {})}
        ).encode()

    async def _answer(self, peer, target, headers, body):
        try:
            reply = self._note(target, headers, body)
        except (AssertionError, KeyError, ValueError) as fault:
            self.faults.append(f"{target}: {fault!r}")
            return peer.send_json(400, {"error": {"message": "Malformed"}})
        if self.gate and len(self.heard) + len(self.spoken) > self.gate_after:
            await self.gate.pass_through()
        if self.refusal:
            return peer.send_json(self.refusal[0], {"error": {"message": self.refusal[1]}})
        peer.send_head(200, {"Content-Length": len(reply)})
        peer.transport.write(reply)


def install_stand_ins(engine, voices=("ann", "bob")):
    folder = engine.data / "engines/voice"
    for name in ("python/bin", "voices"):
        (folder / name).mkdir(parents=True)
    for voice in voices:
        (folder / f"voices/{voice}.onnx").touch()
    (folder / "python/bin/python").write_text(STAND_IN)
    (folder / "python/bin/python").chmod(0o755)
    (folder / "ready.json").write_text("{}")


def transcribe(caller, recording, /, **query):
    return caller.http.post("/v1/engine/transcribe", params=query, files={"file": ("a", recording)})


@dataclass
class Speech:
    """What a socket has carried: an event and the PCM for each sentence, and the last event."""

    socket: object
    sentences: list = field(default_factory=list)
    audio: list = field(default_factory=list)
    end: dict | None = None

    def until(self, condition=lambda speech: speech.end, patience=PATIENCE):
        while not condition(self):
            frame = self.socket.recv(patience)
            if isinstance(frame, bytes):
                assert frame[0] == AUDIO_TAG and len(frame) % 2
                self.audio[-1] += frame[1:]
            elif (event := json.loads(frame))["type"] == "speech:sentence":
                self.sentences.append(event)
                self.audio.append(b"")
            elif event["type"].startswith("speech:"):
                self.end = event
        return self


@contextlib.contextmanager
def listening(caller, path):
    with opened(caller.url, caller.token, path) as socket:
        yield Speech(socket)


def speak(caller, text, **fields):
    """The reply, and all of the speech."""
    reply = caller.post("/v1/engine/speak", {"text": text, "to": "socket", **fields})
    with listening(caller, reply["socket"]) as speech:
        return reply, speech.until()

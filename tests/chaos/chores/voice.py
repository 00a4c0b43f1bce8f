"""Hearing and speaking, through a scripted cloud and stand-ins for the local engines."""

import contextlib
import json
from collections import deque

from websockets.exceptions import ConnectionClosed

from tests.harness import speech
from tests.harness.live_voice import AUDIO_TAG, GeminiLive, Line

from ..chore import Chore
from ..user import PATIENCE, insist, until
from .streams import outages, socket_to

SILENCE_SECS = 30
ERASED = "A mission was erased"  # which takes all speech with it


class Speech(Chore):
    """Speech that ends is whole: every sentence once, in order."""

    def set_up(self):
        super().set_up()
        self.cloud = self.office.enter_context(speech.SpeechCloud()).serve(self.user, "openai")
        self.cloud.heard, self.cloud.spoken = deque(maxlen=0), deque(maxlen=0)
        self.recording = speech.wav(2)
        speech.install_stand_ins(self.user)

    def transcript(self, engine):
        asked = {"engine": engine, "agent_id": self.agent}
        reply = insist(lambda: speech.transcribe(self.user, self.recording, **asked))
        if ERASED not in reply.text:
            assert reply.is_success, reply.text
            return reply.json()["text"]

    def spoken(self, sentences, engine):
        asked = {"text": " ".join(sentences), "engine": engine, "agent_id": self.agent}
        reply = insist(lambda: self.user.post("/v1/engine/speak", asked | {"to": "socket"}))
        with outages(), socket_to(self.user, reply["socket"]) as socket:
            heard = speech.Speech(socket).until(patience=PATIENCE)
            if heard.end["type"] == "speech:end":
                assert [one["text"] for one in heard.sentences] == sentences, heard.sentences
                return heard.audio
            is_excused = heard.end["error_code"] == "UNAVAILABLE" or ERASED in heard.end["detail"]
            assert is_excused, heard.end
        self.note("speeches cut off")

    def do(self, name):
        sentences = [f"This is {name}.", "That is all."]
        assert until(lambda: self.transcript("openai"), "a transcript") == self.cloud.transcript
        seen = until(lambda: self.transcript("whisper"), "a local transcript")
        assert json.loads(seen)["bytes"] == len(self.recording)
        audio = until(lambda: self.spoken(sentences, "openai"), "the cloud's speech")
        assert audio == [speech.audio_of(one) for one in sentences]
        audio = until(lambda: self.spoken(sentences, "piper"), "the local speech")
        assert [json.loads(one)[2] for one in audio] == sentences


class Echo(GeminiLive):
    """Says each text back, as audio."""

    def _serve(self, socket):
        with contextlib.suppress(ConnectionClosed):
            line = Line(socket, json.loads(socket.recv())["setup"])
            line.send(setupComplete={})
            for message in map(json.loads, socket):
                if text := message.get("realtimeInput", {}).get("text"):
                    line.speak(text.encode() * 200, text)
                    line.complete(500, 70)


class LiveVoice(Chore):
    """A talk is heard whole, or says that it has ended. Either way its hold is let go."""

    def set_up(self):
        super().set_up()
        self.office.enter_context(Echo()).register(self.user)

    def talk(self, name):
        audio, kind = b"", "nothing"
        path = f"/v1/engine/live-voice?agent_id={self.agent}"
        with outages(), socket_to(self.user, path) as socket:
            while True:
                frame = socket.recv(SILENCE_SECS)
                kind = "audio" if isinstance(frame, bytes) else json.loads(frame)["type"]
                if kind == "audio":
                    audio += frame[1:]
                elif kind == "ready":
                    socket.send(AUDIO_TAG + bytes(3200))
                    socket.send(json.dumps({"type": "text", "text": name}))
                elif kind == "turn_end":
                    socket.send(json.dumps({"type": "end"}))
                    return [audio]
                elif kind == "ended":
                    break
        self.note(f"live talks cut off, whose last frame was {kind}")

    def do(self, name):
        assert until(lambda: self.talk(name), "a whole talk") == [name.encode() * 200]

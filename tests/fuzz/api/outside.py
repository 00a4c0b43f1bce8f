"""Everything that the engine calls, on one loopback port, and always willing."""

from tests.harness.embedder import Embedder
from tests.harness.library import Library
from tests.harness.provider import Connection
from tests.harness.speech import audio_of

HOOK_PATH = "/hook"


class Outside(Library, Embedder):
    """Models, an embedder, Ollama's pulls, Hugging Face's search, a speech cloud and a webhook."""

    def reset(self) -> None:
        super().reset()
        self.pages = {
            "/api/models": (200, []),
            "/v1/audio/transcriptions": (200, {"text": "Hello."}),
            HOOK_PATH: (200, {}),
        }

    async def _answer(
        self, peer: Connection, target: str, headers: dict[str, str], body: bytes
    ) -> None:
        if target != "/v1/audio/speech":
            return await super()._answer(peer, target, headers, body)
        audio = audio_of("a")
        peer.send_head(200, {"Content-Length": len(audio)})
        peer.transport.write(audio)

    def check(self) -> None:
        """Made-up options go to a provider as they are, so its complaints are no findings."""

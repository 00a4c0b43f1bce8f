"""An embedding server on a loopback port, in the forms of OpenAI, Ollama and Gemini."""

import json
import re
import zlib
from dataclasses import dataclass

from .provider import Connection, Provider
from .script import Gate

SYNONYMS = {"automobile": "car", "physician": "doctor", "cellar": "basement"}
COMMON = {"a", "the", "is", "in", "of", "on", "at", "to", "for", "where", "what", "our"}


@dataclass
class Batch:
    protocol: str
    model: str
    texts: list[str]


def vector_of(text: str, dimensions: int) -> list[float]:
    """Texts are near if they share words, or SYNONYMS, which no keyword search knows."""
    vector = [0.0] * dimensions
    vector[0] = 0.01
    for word in set(re.findall(r"\w+", text.lower())) - COMMON:
        vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % dimensions] += 1
    return vector


class Embedder(Provider):
    """It keeps every `batch`, and charges a token for each word."""

    def reset(self) -> None:
        super().reset()
        self.batches: list[Batch] = []
        self.dimensions = 256
        self.status = 200  # of every reply
        self.poison: str | None = None  # a batch with this word in it is refused
        self.gate: Gate | None = None  # passed before each reply
        self.tokens = 0

    def was_sent(self, words: str) -> bool:
        return any(words in text for batch in self.batches for text in batch.texts)

    async def _answer(
        self, peer: Connection, target: str, headers: dict[str, str], body: bytes
    ) -> None:
        if target.endswith(":batchEmbedContents"):
            asked = json.loads(body)["requests"]
            model = target.removeprefix("/v1beta/").partition(":")[0]
            if {one["model"] for one in asked} != {model}:
                self.faults.append(f"The requests do not all name {model}")
            batch = Batch("gemini", model, [one["content"]["parts"][0]["text"] for one in asked])
        elif protocol := {"/v1/embeddings": "openai", "/api/embed": "ollama"}.get(target):
            batch = Batch(protocol, json.loads(body)["model"], json.loads(body)["input"])
        else:
            return await super()._answer(peer, target, headers, body)
        self.batches.append(batch)
        if self.gate:
            await self.gate.pass_through()
        refused = self.poison and any(self.poison in text for text in batch.texts)
        if refused or self.status != 200:
            peer.send_json(400 if refused else self.status, {"error": {"message": "Not today"}})
        else:
            peer.send_json(200, self._reply(batch))

    def _reply(self, batch: Batch) -> dict[str, object]:
        vectors = [vector_of(text, self.dimensions) for text in batch.texts]
        tokens = sum(len(text.split()) for text in batch.texts)
        self.tokens += tokens
        if batch.protocol == "gemini":
            return {"embeddings": [{"values": vector} for vector in vectors]}
        if batch.protocol == "ollama":
            return {"embeddings": vectors, "prompt_eval_count": tokens}
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return {"data": data[::-1], "usage": {"prompt_tokens": tokens}}

"""Makes a large memory to search: `haystack.py CHUNKS`, in the folder that is to hold it.

Embedding so much would take hours, so it is drawn at random in the shape of the firm's documents.
Writes NAME.txt, a text a line, and NAME.f32, their vectors, for chunks, questions and tasks. Then
prints what FAISS's flat index finds for each question, and how long it takes.
"""

import itertools
import json
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import faiss
import numpy as np
from minilm import MiniLM, unit

DOCUMENTS = Path(__file__).parent.parent / "firm/documents"
QUESTIONS = 500
TASKS = 100
VOCABULARY = 500_000
CORE_WORDS = 8000
CHUNK_WORDS = 160  # about the reader's 1,000 bytes
STRIDE = 120  # so that chunks overlap by a quarter
DOCUMENT_CHUNKS = 10
BLOCK_CHUNKS = 1000
SUBJECT_WORDS = 40
SUBJECT_SHARE = 0.15

random = np.random.default_rng(1)


class Language:
    """Zipf's law, falling twice as fast past the core words. The commonest are the firm's own."""

    def __init__(self, sample: str) -> None:
        real = [word for word, _ in Counter(re.findall("[a-z]+", sample.lower())).most_common()]
        syllables = [a + b for a in "bdfgklmnprtvz" for b in "aiou"]
        made_up = map("".join, itertools.product(syllables, repeat=4))
        self.words = np.array(
            list(itertools.islice(itertools.chain(real, made_up), VOCABULARY)), dtype=object
        )
        ranks = np.arange(1, VOCABULARY + 1)
        weights = 1 / (ranks + 1) * np.minimum(1, CORE_WORDS / ranks)
        self.shares = np.cumsum(weights / weights.sum())

    def draw(self, shape: int | tuple[int, int], past_rank: int = 0) -> np.ndarray:
        least = self.shares[past_rank - 1] if past_rank else 0
        return np.searchsorted(self.shares[:-1], random.uniform(least, 1, shape))

    def document(self) -> Iterator[str]:
        """Its chunks. A document keeps returning to the words of its subject."""
        ranks = self.draw(STRIDE * (DOCUMENT_CHUNKS - 1) + CHUNK_WORDS)
        subject = random.choice(self.draw(SUBJECT_WORDS, past_rank=200), len(ranks))
        words = self.words[np.where(random.random(len(ranks)) < SUBJECT_SHARE, subject, ranks)]
        for start in range(0, STRIDE * DOCUMENT_CHUNKS, STRIDE):
            yield " ".join(words[start : start + CHUNK_WORDS])

    def query(self, chunk: str, own: int, others: int) -> str:
        return " ".join([*random.choice(chunk.split(), own), *self.words[self.draw(others)]])


class Space:
    """Clusters around the model's vectors for real passages, with noise of the same covariance."""

    def __init__(self, passages: list[str]) -> None:
        model = MiniLM()
        self.topics = np.array([model.embed(passage) for passage in passages])
        self.spread = (self.topics - self.topics.mean(axis=0)) / len(passages) ** 0.5

    def near(self, vectors: np.ndarray, distance: float) -> np.ndarray:
        noise = random.standard_normal((len(vectors), len(self.spread)), np.float32) @ self.spread
        return unit(vectors + distance * noise)

    def block(self, is_table: bool) -> np.ndarray:
        """A long table's chunks are all nearly alike, which is the hard case for rounding."""
        count = 1 if is_table else BLOCK_CHUNKS // DOCUMENT_CHUNKS
        documents = self.near(random.choice(self.topics, count), 0.9)
        return self.near(documents.repeat(BLOCK_CHUNKS // count, axis=0), 0.2 if is_table else 0.7)


def save(name: str, texts: list[str], vectors: np.ndarray) -> None:
    with open(f"{name}.txt", "a") as lines, open(f"{name}.f32", "ab") as floats:
        lines.writelines(f"{text}\n" for text in texts)
        vectors.tofile(floats)


def ask_faiss(index: faiss.Index, questions: np.ndarray) -> Iterator[dict]:
    """One at a time on one thread, as the engine searches. Passages are numbered from 1."""
    faiss.omp_set_num_threads(1)
    for question in questions:
        began, cpu_began = time.perf_counter(), time.thread_time()
        _, rows = index.search(question[None], 10)
        yield {
            "ms": (time.perf_counter() - began) * 1000,
            "cpu_ms": (time.thread_time() - cpu_began) * 1000,
            "ids": (rows[0] + 1).tolist(),
        }


def main(count: int) -> None:
    prose = "\n".join(path.read_text() for path in sorted(DOCUMENTS.glob("*.md")))
    language, space = Language(prose), Space(re.findall(r"^#.*\n\w.*", prose, re.MULTILINE))
    index = faiss.IndexFlatIP(space.topics.shape[1])
    about = random.choice(count, QUESTIONS, replace=False).tolist()
    sought = dict.fromkeys(about, "")

    for block in range(count // BLOCK_CHUNKS):
        documents = (language.document() for _ in range(BLOCK_CHUNKS // DOCUMENT_CHUNKS))
        texts, vectors = list(itertools.chain(*documents)), space.block(block % 10 == 9)
        sought.update((row, text) for row, text in enumerate(texts, index.ntotal) if row in sought)
        save("chunks", texts, vectors)
        index.add(vectors)

    asked = space.near(np.array([index.reconstruct(row) for row in about]), 1.3)
    chunks = list(sought.values())
    save("questions", [language.query(one, random.integers(3, 11), 2) for one in chunks], asked)
    save("tasks", [language.query(one, 30, 50) for one in chunks[:TASKS]], asked[:TASKS])
    json.dump(list(ask_faiss(index, asked)), sys.stdout)


if __name__ == "__main__":
    main(int(sys.argv[1]))

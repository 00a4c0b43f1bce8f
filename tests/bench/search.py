"""Searching a large memory, beside FAISS, and what searching and syncing do to missions."""

import contextlib
import itertools
import json
import statistics
import subprocess
import threading
from pathlib import Path

from tests.harness import RELEASE_BIN

from . import embedding, rig
from .figure import Figure

SEARCHER = RELEASE_BIN.parent / "bench/searcher"


def lines_of(folder, *arguments):
    printed = subprocess.check_output([SEARCHER, *arguments], cwd=folder)
    return [json.loads(line) for line in printed.splitlines()]


def fill(folder, chunks):
    """Makes the folder's tadpole.db. Returns what FAISS finds for each question."""
    program = [embedding.PYTHON, embedding.PROGRAMS / "haystack.py", str(chunks)]
    exact = json.loads(subprocess.check_output(program, cwd=folder))
    (Path(folder) / "run").mkdir(mode=0o700)
    lines_of(folder, "fill", "chunks")
    return exact


def times(name, searches, **target):
    """The first also loads the vectors, and is shown apart."""
    took = [search["ms"] for search in searches[1:]]
    return [
        Figure(f"{name}, p50", [statistics.median(took)], "ms", digits=1, **target),
        Figure(f"{name}, p99", [rig.percentile(took, 99)], "ms", digits=1),
    ]


def agreement(name, searches, exact):
    pairs = zip(searches, exact, strict=True)
    share = statistics.mean(len({*ours["ids"]} & {*best["ids"]}) / 10 for ours, best in pairs)
    return Figure(f"{name}, recall@10 against FAISS", [share], "", at_least=0.99, digits=4)


class Speed:
    def __init__(self, chunks, **target):
        self.TITLE = f"Searching {chunks:,} chunks of 384 dimensions"
        self.chunks, self.target = chunks, target

    def measure(self, folder):
        exact = fill(folder, self.chunks)
        vector = lines_of(folder, "vector", "questions")
        portable = lines_of(folder, "vector", "questions", "portable")
        return [
            *times("hybrid", lines_of(folder, "hybrid", "questions"), **self.target),
            *times("hybrid, for a task of 80 words", lines_of(folder, "hybrid", "tasks")),
            *times("keyword", lines_of(folder, "keyword", "questions")),
            *times("vector", vector, **self.target),
            *times("vector without AVX2", portable),
            *times("FAISS's flat index", exact),
            agreement("vector", vector, exact),
            agreement("vector without AVX2", portable, exact),
            Figure("the first search, which loads the vectors", [vector[0]["ms"]], "ms"),
            Figure("on disk", [(Path(folder) / "tadpole.db").stat().st_size / 1e6], "MB"),
        ]


@contextlib.contextmanager
def searching(engine, questions):
    """One search after another, until the block ends. Yields their replies."""
    stop, replies = threading.Event(), []

    def ask():
        for question in itertools.takewhile(
            lambda _: not stop.is_set(), itertools.cycle(questions)
        ):
            replies.append(engine.get("/v1/search/memory", query=question))

    asker = threading.Thread(target=ask)
    asker.start()
    try:
        yield replies
    finally:
        stop.set()
        asker.join()


class Stalls:
    CHUNKS = 100_000
    RUNS = 100
    FILES = 2000
    TITLE = f"The delay of a lone run's turns, with {CHUNKS:,} chunks in memory"

    def delays(self, name, engine, model):
        runs = [rig.run_missions(engine, model, 1) for _ in range(self.RUNS)]
        gaps = [micros / 1000 for run in runs for micros, _ in run["gaps"]]
        return [
            Figure(f"{name}, p50", [statistics.median(gaps)], "ms", digits=1),
            Figure(f"{name}, p99", [rig.percentile(gaps, 99)], "ms", under=50, digits=1),
            Figure(f"{name}, longest", [max(gaps)], "ms", digits=1),
        ]

    def measure(self, folder):
        data, shelf = Path(folder) / "data", Path(folder) / "shelf"
        data.mkdir(mode=0o700)
        shelf.mkdir()
        fill(data, self.CHUNKS)
        chunks = (data / "chunks.txt").read_text().splitlines()
        questions = (data / "questions.txt").read_text().splitlines()
        for number in range(self.FILES):
            (shelf / f"{number}.txt").write_text("\n\n".join(chunks[number :: self.FILES][:20]))

        settings = {"TADPOLE_SOURCE_ROOTS": shelf, "ENGINE_RATE_LIMIT": 10**6}
        with (
            embedding.minilm() as address,
            rig.rig(folder, f"calls-{rig.CALLS}", **settings) as (engine, model),
        ):
            embedding.choose(engine, address)
            embedding.wait_until_indexed(engine)
            figures = self.delays("alone", engine, model)
            with searching(engine, questions) as replies:
                figures += self.delays("while searching", engine, model)
            assert {reply["mode"] for reply in replies} == {"hybrid"}

            source = engine.post("/v1/sources", {"uri": str(shelf)})
            figures += self.delays("while syncing and embedding", engine, model)
            assert engine.get(f"/v1/sources/{source['id']}")["status"] == "syncing"
            rig.assert_all_completed(engine)
        return [*figures, Figure("searches made meanwhile", [len(replies)], "")]

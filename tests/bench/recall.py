"""How often each kind of search finds the answer, through the whole engine. See firm/README.md."""

import csv
from pathlib import Path

from tests.harness import RELEASE_BIN, Engine

from . import embedding
from .figure import Figure

TITLE = "Recall on a firm's documents, with all-MiniLM-L6-v2"
FIRM = Path(__file__).parent / "firm"
MODES = ("keyword", "vector", "hybrid")
HITS = 10


def rank_of_answer(engine, question, mode):
    """From 1, or past HITS if it was not found."""
    found = engine.get("/v1/search/memory", query=question["question"], mode=mode, limit=HITS)
    assert found["mode"] == mode, found["note"]
    for rank, hit in enumerate(found["entries"], 1):
        if Path(hit["file"]).name == question["file"] and question["phrase"] in hit["text"]:
            return rank
    return HITS + 1


def figures(name, ranks, chosen, most=HITS):
    shares = {mode: sum(ranks[mode][at] <= most for at in chosen) / len(chosen) for mode in MODES}
    return [
        Figure(f"recall@{most}, {name} ({len(chosen)}), {mode}", [share], "", digits=3)
        for mode, share in shares.items()
    ]


def measure(folder):
    with (FIRM / "questions.tsv").open(newline="") as lines:
        questions = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    settings = {"TADPOLE_SOURCE_ROOTS": FIRM, "ENGINE_RATE_LIMIT": 10**6}
    with embedding.minilm() as address, Engine(folder, settings, programs=RELEASE_BIN) as engine:
        embedding.choose(engine.start(), address)
        engine.post("/v1/sources", {"uri": str(FIRM / "documents")})
        embedding.wait_until_indexed(engine)
        passages = engine.get("/v1/memory")["embedded"]
        ranks = {mode: [rank_of_answer(engine, one, mode) for one in questions] for mode in MODES}

    every = range(len(questions))
    overall = figures("all", ranks, every)
    lead = overall[2].median - max(figure.median for figure in overall[:2])
    result = [
        Figure("passages", [passages], ""),
        *overall,
        *figures("held out", ranks, every[1::2]),
    ]
    for kind in dict.fromkeys(one["kind"] for one in questions):
        result += figures(kind, ranks, [at for at in every if questions[at]["kind"] == kind])
    return [
        *result,
        *figures("all", ranks, every, most=1),
        Figure("hybrid's lead at 10", [lead], "", at_least=0, digits=3),
    ]

"""What the Neural Map costs for this repository's code, and for ten copies of it."""

import resource
import time
from pathlib import Path

from tests.harness.code import Map, own_code
from tests.harness.engine import ROOT

from .figure import Figure

TITLE = (
    "Neural Map: CPU time of the reader and Ctags, for this repository's code and ten times that"
)
RUNS = 3
LINEAR = 13
SETTLED_SECS = 3  # until then a new file is read at every question
EDITED = "0/lib/text.c"


def timed(code, ask, **question):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    answer = code.ask(ask, **question)
    return spent() - before, answer


def one_run(code, files):
    code.index.write_bytes(b"")
    first, answer = timed(code, "graph")
    unchanged, _ = timed(code, "graph", since=answer["version"])
    code.put({EDITED: f"{files['lib/text.c']}/* {time.time()} */"})
    edited, after = timed(code, "blast", symbol="text_decode", path=EDITED)
    assert after["map"]["parsed"] == 1 and after["total"] > 0
    times = {"first map": first, "blast radius after an edit": edited, "nothing changed": unchanged}
    return times, answer["map"]


def measure(folder):
    files = own_code()
    maps = [Map(Path(folder) / str(copies), ROOT / "build/bin") for copies in (1, 10)]
    for code, copies in zip(maps, (1, 10), strict=True):
        code.put({f"{n}/{path}": text for n in range(copies) for path, text in files.items()})
    time.sleep(SETTLED_SECS)

    runs = [[one_run(code, files) for code in maps] for _ in range(RUNS)]
    figures = [
        Figure(what, [runs[0][0][1][what]], "") for what in ("files", "lines", "symbols", "edges")
    ]
    for name in runs[0][0][0]:
        small, large = ([run[size][0][name] for run in runs] for size in (0, 1))
        ratios = [b / a for a, b in zip(small, large, strict=True)]
        figures += [
            Figure(name, small, "s", digits=2),
            Figure(f"{name}, ten times the code", large, "s", digits=2),
            Figure(f"{name}, ratio", ratios, "", under=LINEAR, digits=1),
        ]
    return figures

"""What the engine adds to each turn of a lone run: from the model's reply to its next request."""

import os
import statistics
import time
from pathlib import Path

from . import rig
from .figure import Figure

RUNS = 100
TITLE = f"Delay added to a turn, one run alone, over {RUNS * rig.CALLS} turns"


def fsync_ms(folder):
    """As a commit does it: four pages over a file's old contents, then fdatasync."""
    block, times = os.urandom(16384), []
    with (Path(folder) / "probe").open("wb", buffering=0) as file:
        file.write(block * 300)
        os.fsync(file.fileno())
        for number in range(300):
            os.pwrite(file.fileno(), block, number * len(block))
            began = time.perf_counter()
            os.fdatasync(file.fileno())
            times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def measure(folder):
    with rig.rig(folder, f"calls-{rig.CALLS}") as (engine, model):
        rig.run_missions(engine, model, 1)
        runs = [rig.run_missions(engine, model, 1) for _ in range(RUNS)]
        rig.assert_all_completed(engine)
    gaps = [micros / 1000 for run in runs for micros, _ in run["gaps"]]
    fsync = fsync_ms(folder)
    return [
        Figure("one fsync", [fsync], "ms", digits=2),
        Figure("p50 beyond two", [statistics.median(gaps) - 2 * fsync], "ms", under=2, digits=2),
        Figure("p99 beyond two", [rig.percentile(gaps, 99) - 2 * fsync], "ms", under=10, digits=2),
    ]

"""The memory and disk that a machine needs, for the table in docs/deployment.md."""

from pathlib import Path

from . import rig
from .figure import Figure

TITLE = "Runs at once that each read ten files of 10 KB"
RUNS = (1, 25, 250)
FILE_BYTES = 10_000
FILLER = "Nothing else on this line is of any interest.\n"


def peak_bytes(pid):
    """Resident memory, which counts a shared library in every process that uses it."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM:")) * 1024


def measure_runs(folder, runs):
    with rig.rig(folder, f"calls-{rig.CALLS}-slow") as (engine, model):
        for note in engine.workspace().iterdir():
            note.write_text((rig.NOTE + FILLER * FILE_BYTES)[:FILE_BYTES])
        before = engine.get("/v1/engine/storage")["database_bytes"]
        steps = [{"id": f"step-{number}", "task": rig.TASK} for number in range(runs)]
        engine.wait(engine.send(rig.AGENT, steps=steps), ["completed"], patience=600)
        assert model.take_stats()["requests"] == runs * rig.TURNS
        memory = sum(rig.each_process(engine, peak_bytes).values())
        stored = engine.get("/v1/engine/storage")["database_bytes"] - before
    return [
        Figure(f"{runs}: peak memory", [memory / 1e6], "MB"),
        Figure(f"{runs}: growth of the database", [stored / 1e6], "MB", digits=1),
    ]


def measure(folder):
    return [figure for runs in RUNS for figure in measure_runs(f"{folder}/{runs}", runs)]

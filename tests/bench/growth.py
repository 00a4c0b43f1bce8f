"""What changes with ten times the missions stored, and with ten times the turns in a run."""

import contextlib
import sqlite3
import statistics
import time

from . import rig
from .figure import Figure

TITLE = "Growth: each ratio is of the larger case to the smaller"
RECORDS = (100_000, 1_000_000)
TURNS = (200, 1000, 2000)
BATCH = 200
SAMPLES = 200
FLAT = 1.5
LISTS = {
    "listing missions": "/v1/missions",
    "listing by status": "/v1/missions?status=completed",
    "listing an agent's": f"/v1/missions?agent_id={rig.AGENT}",
    "listing those running": "/v1/missions?status=running",
    "listing the audit log": "/v1/oversight/security/audit-trail",
    "listing the egress log": "/v1/oversight/security/egress",
}


def stored(engine):
    """Journal records, and the database's bytes."""
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db:
        sizes = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return db.execute(f"SELECT coalesce(max(id), 0), ({sizes}) FROM journal").fetchone()


def list_ms(engine, path):
    def once():
        began = time.perf_counter()
        engine.http.get(path).raise_for_status()
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(SAMPLES))


def claim_ms(engine, model):
    """From sending a task to its first request at the model."""

    def once():
        model.take_stats()
        began = time.monotonic()
        engine.send(rig.AGENT, rig.TASK, model_id="calls-0")
        model.wait_for("answers", 1, every=0.005)
        rig.wait_until_idle(engine)
        return model.take_stats()["first_at"] / 1000 - began * 1000

    return statistics.median(once() for _ in range(SAMPLES))


def figures_at(engine, model, records):
    while stored(engine)[0] < records:
        rig.run_missions(engine, model, BATCH)
    count, size = stored(engine)
    times = {name: list_ms(engine, path) for name, path in LISTS.items()}
    times["claiming a run"] = claim_ms(engine, model)
    return {f"{name}, ms": ms for name, ms in times.items()} | {"bytes a record": size / count}


def figures_of_run(engine, model, turns):
    before = stored(engine)[1]
    gaps = rig.run_missions(engine, model, 1, model_id=f"calls-{turns}")["gaps"][-turns // 5 :]
    micros, sent = (statistics.median(column) for column in zip(*gaps, strict=True))
    return {
        "a late turn, ms": micros / 1000,
        "its request, KB": sent / 1000,
        "bytes stored a turn": (stored(engine)[1] - before) / turns,
    }


def compare(small, large, free=()):
    return [
        Figure(
            f"{name} ({small[name]:.1f}, then {large[name]:.1f})",
            [large[name] / small[name]],
            "times",
            under=None if name in free else FLAT,
            digits=2,
        )
        for name in small
    ]


def straightness(runs):
    """1 if a turn's time is a straight line in the bytes sent, 2.5 if it is a parabola."""
    short, middle, long = ((run["its request, KB"], run["a late turn, ms"] * 1000) for run in runs)
    early, late = ((b[1] - a[1]) / (b[0] - a[0]) for a, b in ((short, middle), (middle, long)))
    name = f"microseconds for each further KB ({early:.1f}, then {late:.1f})"
    return Figure(name, [late / early], "times", under=2, digits=2)


def measure(folder):
    scripts = [f"calls-{count}" for count in (rig.CALLS, 0, *TURNS)]
    with rig.rig(folder, *scripts, MAX_TURNS=3000) as (engine, model):
        runs = [figures_of_run(engine, model, turns) for turns in TURNS]
        stores = [figures_at(engine, model, records) for records in RECORDS]
        rig.assert_all_completed(engine)
    return (
        compare(*stores)
        + compare(*runs[::2], free=("a late turn, ms", "its request, KB"))
        + [straightness(runs)]
    )

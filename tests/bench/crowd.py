"""Memory for ten thousand runs: streaming at once, and parked."""

import time

from tests.harness import wait_until

from . import rig
from .figure import Figure

RUNS = 10_000
TITLE = f"{RUNS:,} runs on one worker"
SETTINGS = {"TADPOLE_WORKER_SLOTS": RUNS}


def memory(engine):
    time.sleep(2)  # two heartbeats, whose lists are part of the cost
    return rig.each_process(engine, rig.pss_bytes)


def streaming(folder):
    with rig.rig(folder, "held", **SETTINGS) as (engine, model):
        before = memory(engine)
        for _ in range(RUNS):
            engine.send(rig.AGENT, rig.TASK)
        model.wait_for("held", RUNS)
        during = memory(engine)
        model.release()
        rig.wait_until_idle(engine)
        completed = engine.get("/v1/missions", status="completed", per_page=1)["total"]
        errors = RUNS - completed + model.take_stats()["requests"] - RUNS
    each = (sum(during.values()) - sum(before.values())) / RUNS / 1000
    return [
        Figure("streaming, over the whole stack", [each], "KB each", under=100, digits=1),
        Figure("runs that failed, or calls made again", [errors], "", under=1),
    ]


def parked(folder):
    """Each has made a model call, and waits for a person to approve its tool call."""
    with rig.rig(folder, "calls-1") as (engine, model):
        engine.put(f"/v1/agents/{rig.AGENT}", {"requires_oversight": True})

        def park(count, total):
            for _ in range(count):
                engine.send(rig.AGENT, rig.TASK)
            live = "/v1/engine/workers"
            wait_until(lambda: engine.get(live)["live_runs"]["waiting"] == total, "runs to park")
            return memory(engine)["worker-1"]

        before, after = park(100, 100), park(RUNS, RUNS + 100)
    return [Figure("parked, in the worker", [(after - before) / RUNS], "bytes each", under=100)]


def measure(folder):
    return streaming(f"{folder}/streaming") + parked(f"{folder}/parked")

"""What the engine adds to a wide delegation, from the task's POST to the finished mission."""

import time

from . import rig

SPECIALISTS = 100
RUNS = 7
TITLE = f"{SPECIALISTS} specialists whose model takes 1 s each, on one worker"
TARGET = 1.15
SETTINGS = {"MAX_AGENTS": 1000, "MAX_MISSION_RUNS": 1000}


def time_one(engine, model):
    model.take_stats()
    began = time.perf_counter()
    mission_id = engine.send(rig.AGENT)
    model.wait_for("answers", SPECIALISTS + 1, every=0.005)
    mission = engine.wait(mission_id, ["completed"])
    took = time.perf_counter() - began

    assert [run["status"] for run in mission["runs"]] == ["completed"] * (SPECIALISTS + 1)
    return took


def measure(folder):
    with rig.rig(folder, f"fan-{SPECIALISTS}", **SETTINGS) as (engine, model):
        engine.put(f"/v1/agents/{rig.AGENT}", {"skills": ["spawn_subagent"]})
        return [time_one(engine, model) for _ in range(RUNS)]

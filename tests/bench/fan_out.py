"""What the engine adds to a wide delegation, from the task's POST to the finished mission."""

import threading
import time

from tests.harness import PATIENCE, RELEASE_BIN, Engine, Provider, call, calls, say, steps, team

SPECIALISTS = 100
RUNS = 7
TITLE = f"{SPECIALISTS} specialists whose model takes 1 s each, on one worker"
TARGET = 1.5
SETTINGS = {"TADPOLE_WORKERS": 1, "MAX_AGENTS": 1000, "MAX_MISSION_RUNS": 1000}


def time_one(engine):
    last_turn = threading.Event()

    def conclude(request):
        last_turn.set()
        return say("All reported.")

    start = (
        call("spawn_subagent", agent_id=f"specialist-{number}", message="Study your part.")
        for number in range(SPECIALISTS)
    )
    engine.provider.script = team(
        {"2": steps(calls(*start), conclude)}, others=say("Studied.").but(delay=1)
    )

    began = time.perf_counter()
    mission_id = engine.send("2")
    last_turn.wait(PATIENCE)  # polling any sooner would take time from the provider's thread
    mission = engine.wait(mission_id, ["completed"])
    took = time.perf_counter() - began

    assert [run["status"] for run in mission["runs"]] == ["completed"] * (SPECIALISTS + 1)
    return took


def measure(folder):
    with Provider() as provider, Engine(folder, SETTINGS, programs=RELEASE_BIN) as engine:
        engine.start().connect(provider)
        engine.put("/v1/agents/2", {"budget_usd": 1000})
        return [time_one(engine) for _ in range(RUNS)]

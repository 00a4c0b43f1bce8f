"""With default settings: from a worker's death until another has repeated all its model calls."""

import time

from tests.harness import RELEASE_BIN, Engine, Gate, Provider, say, wait_until

MISSIONS = 20
RUNS = 5


def time_one(engine, strike, phase):
    gate, repeated_at = Gate(), []

    def script(request):
        if request.attempt == 1:
            return say("Done.").after(gate)
        repeated_at.append(time.perf_counter())
        return say("Done.")

    engine.provider.reset()
    engine.provider.script = script
    missions = [engine.send("2", f"Task {number}.") for number in range(MISSIONS)]
    gate.wait_for(MISSIONS)
    time.sleep(1 + phase)  # a different moment between two heartbeats each time

    began = time.perf_counter()
    strike("worker-1")
    wait_until(lambda: repeated_at, "the runs to move")
    gate.open()
    for mission_id in missions:
        engine.wait(mission_id, ["completed"])
    return max(repeated_at) - began


def measure(folder, workers, strike):
    settings = {"TADPOLE_WORKERS": workers}
    with Provider() as provider, Engine(folder, settings, programs=RELEASE_BIN) as engine:
        engine.start().connect(provider)
        engine.put("/v1/agents/2", {"budget_usd": 1000})
        return [
            time_one(engine.restart(), getattr(engine, strike), run / RUNS) for run in range(RUNS)
        ]


class Killed:
    TITLE = "A killed worker's runs move to the one that the supervisor starts"
    TARGET = 10

    @staticmethod
    def measure(folder):
        return measure(folder, 1, "kill")


class Frozen:
    TITLE = "A frozen worker's runs move to the worker beside it"
    TARGET = 10

    @staticmethod
    def measure(folder):
        return measure(folder, 2, "freeze")

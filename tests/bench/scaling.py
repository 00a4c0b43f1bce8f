"""Turns a second as workers join, and where one keeper stops."""

import contextlib
import http.client
import json
import time
from pathlib import Path

from tests.harness.guests import Guest, Redis, furnish

from . import rig
from .figure import Figure

TITLE = "Scaling: workers that join over TCP, with a queue that never runs dry"
SLOTS = 16
SLOW = f"calls-{rig.CALLS}-slow"
QUICK = f"calls-{rig.CALLS}"
WAVES = 6  # of missions through the slots
CEILING_SLOTS = 64
CEILING_MISSIONS = 3000
ROUNDS = 3


def fill_queue(engine, count):
    body = json.dumps({"message": rig.TASK})
    headers = {"Authorization": f"Bearer {engine.token}", "Content-Type": "application/json"}
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", engine.port)) as client:
        for _ in range(count):
            client.request("POST", f"/v1/agents/{rig.AGENT}/tasks", body, headers)
            reply = client.getresponse()
            assert reply.read() and reply.status == 202


def steady(folder, script, workers, slots, missions):
    """Between a fifth and four fifths of the turns: their rate, and by process their CPU each."""
    folder.mkdir()
    with contextlib.ExitStack() as stack:
        redis = stack.enter_context(Redis(folder))
        settings = {"TADPOLE_WORKERS": 0, "REDIS_URL": redis.url("engine")}
        engine, model = stack.enter_context(rig.rig(folder / "engine", script, **settings))
        fill_queue(engine, missions)
        for number in range(workers):
            home = furnish(folder / f"worker-{number}", engine)
            stack.enter_context(Guest(engine, home, redis.url("worker"), "--slots", slots))

        def mark(share):
            turns = model.wait_for("requests", missions * rig.TURNS * share, every=0.01)
            pids = (engine.pids()["keeper"], redis.process.pid)
            return turns, time.monotonic(), *map(rig.cpu_seconds, pids)

        first, last = mark(0.2), mark(0.8)
        model.wait_for("answers", missions)
        rig.wait_until_idle(engine)
        rig.assert_all_completed(engine)
        assert model.take_stats()["requests"] == missions * rig.TURNS
    turns, seconds, keeper, bus = (b - a for a, b in zip(first, last, strict=True))
    return {"rate": turns / seconds, "keeper": keeper / turns, "redis": bus / turns}


def measure(folder):
    def rounds(name, *load):
        return [steady(Path(folder) / f"{name}-{n}", *load) for n in range(ROUNDS)]

    figures = []
    for workers in (1, 2, 4):
        rates = [
            one["rate"] for one in rounds(workers, SLOW, workers, SLOTS, workers * SLOTS * WAVES)
        ]
        figures.append(
            Figure(f"{workers} × {SLOTS} slots, a model of 50 to 150 ms", rates, "turns/s")
        )
        if workers > 1:
            share = 100 * figures[-1].median / (workers * figures[0].median)
            figures.append(Figure("  of linear", [share], "%", at_least=90, digits=1))

    flat_out = rounds("ceiling", QUICK, 4, CEILING_SLOTS, CEILING_MISSIONS)
    return [
        *figures,
        Figure(
            f"4 × {CEILING_SLOTS} slots, an instant model",
            [one["rate"] for one in flat_out],
            "turns/s",
        ),
        Figure(
            "  the keeper's use of a core",
            [100 * one["rate"] * one["keeper"] for one in flat_out],
            "%",
        ),
        Figure(
            "  the keeper's ceiling, with a whole core",
            [1 / one["keeper"] for one in flat_out],
            "turns/s",
        ),
        Figure("  Redis's, likewise", [1 / one["redis"] for one in flat_out], "turns/s"),
    ]

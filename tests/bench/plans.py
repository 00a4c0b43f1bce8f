"""What the engine adds to a large plan, and what the fast path saves."""

import json
import random
import statistics
import time

from tests.harness import RELEASE_BIN, Engine, Provider, call, say, steps

from .figure import Figure

STEPS = 200
RUNS = 5
TITLE = f"A random plan of {STEPS} steps, and the fast path"

QUESTION = "Which planet is largest?"
ANSWER = "Jupiter is the largest planet, at about eleven times the diameter of the Earth."
FIRST_TOKEN_SECS = 0.2
BYTES_A_SECOND = 400  # about 100 tokens


def timed(engine, message, **fields):
    began = time.perf_counter()
    engine.wait(engine.send("2", message, **fields), ["completed"])
    return time.perf_counter() - began


def random_plan(seed):
    """Each step takes 0.2 to 0.6 s and needs up to three earlier ones. Also the longest chain."""
    chance = random.Random(seed)
    listed, ends = [], []
    for number in range(STEPS):
        needs = chance.sample(range(number), min(number, chance.randrange(4)))
        seconds = round(chance.uniform(0.2, 0.6), 3)
        ends.append(seconds + max((ends[need] for need in needs), default=0))
        names = [f"s{need}" for need in needs]
        listed.append({"id": f"s{number}", "task": f"{seconds} s", "depends_on": names})
    return listed, max(ends)


def beyond_critical_path(engine, provider, seed):
    listed, critical_path = random_plan(seed)
    provider.script = lambda request: say("Done.").but(delay=float(request.task.split()[0]))
    return 100 * (timed(engine, "Go.", steps=listed) / critical_path - 1)


def paced(reply):
    size = len(reply.text) + sum(len(json.dumps(one)) for one in reply.calls)
    return reply.but(delay=FIRST_TOKEN_SECS + size / BYTES_A_SECOND)


def saved_by_fast_path(engine, provider, tasks):
    chain = [
        {"id": f"s{number}", "task": task, "depends_on": [f"s{number - 1}"] if number else []}
        for number, task in enumerate(tasks)
    ]
    answer = paced(say(ANSWER))
    planning = steps(paced(call("plan", steps=chain)), answer)
    provider.script = lambda request: planning(request) if "plan" in request.tools else answer

    def median(mode):
        return statistics.median(timed(engine, QUESTION, mode=mode) for _ in range(3))

    return [100 * (1 - median("auto") / median("plan"))]


def measure(folder):
    with Provider() as provider, Engine(folder, {}, programs=RELEASE_BIN) as engine:
        engine.start().connect(provider).put("/v1/agents/2", {"budget_usd": 1000})
        beyond = [beyond_critical_path(engine, provider, seed) for seed in range(RUNS)]
        tasks = ["Find the planets' sizes.", "Draft the answer.", "Check the answer."]
        three = saved_by_fast_path(engine, provider, tasks)
        one = saved_by_fast_path(engine, provider, [QUESTION])
    return [
        Figure("beyond the critical path", beyond, "%", under=5, digits=1),
        Figure("saved against a plan of three steps", three, "%", at_least=80),
        Figure("saved against a plan of one step", one, "%"),
    ]

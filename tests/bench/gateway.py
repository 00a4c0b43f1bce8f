"""REST latency with no gateway call open, and with many waiting for their model."""

import contextlib
import statistics
import time

from tests.harness import RELEASE_BIN, Engine, Gate, Provider, say
from tests.harness.callers import Caller

from .figure import Figure

CALLS = 200
RUNS = 5
SAMPLE_SECS = 4  # long enough to take in the relay's renewals

TITLE = f"REST latency with {CALLS} gateway calls open"

# Of an agent that takes no calls, so that its reply is the same work either way.
REQUESTS = {"read": ("GET", None), "write": ("PUT", {"role": "Measured"})}


def sample(engine):
    """Milliseconds, by request and percentile."""
    times = {name: [] for name in REQUESTS}
    until = time.perf_counter() + SAMPLE_SECS
    while time.perf_counter() < until:
        for name, (method, body) in REQUESTS.items():
            began = time.perf_counter()
            engine.request(method, "/v1/agents/1", body)
            times[name].append((time.perf_counter() - began) * 1000)
    return {
        f"{name} p{rank}": statistics.quantiles(values, n=100)[rank - 1]
        for name, values in times.items()
        for rank in (50, 99)
    }


def sample_with_calls(engine):
    gate = Gate()
    engine.provider.script = say("Done.").after(gate)
    with contextlib.ExitStack() as stack:
        callers = [
            stack.enter_context(Caller(engine, f"Call {number}.", stream=number % 2 == 1))
            for number in range(CALLS)
        ]
        gate.wait_for(CALLS)
        figures = sample(engine)
        gate.open()
        assert all(caller.answer() == "Done." for caller in callers)
    return figures


def measure(folder):
    with Provider() as provider, Engine(folder, programs=RELEASE_BIN) as engine:
        engine.start().connect(provider)
        engine.put("/v1/agents/3", {"budget_usd": None})
        runs = [(sample(engine), sample_with_calls(engine)) for _ in range(RUNS)]

    figures = []
    for name in runs[0][0]:
        idle, busy = ([run[side][name] for run in runs] for side in (0, 1))
        figures.append(Figure(f"{name}, none open", idle, "ms", digits=2))
        figures.append(Figure(f"{name}, {CALLS} open", busy, "ms", digits=2))
        if name.endswith("p50"):
            ratios = [after / before for before, after in zip(idle, busy, strict=True)]
            figures.append(Figure(f"{name}, ratio", ratios, "", under=1.25, digits=2))
    return figures

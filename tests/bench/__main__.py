"""Runs every benchmark, prints its figures against their targets, and exits 1 if one is missed."""

import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from tests.harness.engine import ROOT

from . import (
    code_map,
    crowd,
    dashboard,
    delay,
    failover,
    fan_out,
    gateway,
    growth,
    idle,
    plans,
    pulse,
    recall,
    rest,
    scaling,
    search,
    sizing,
    turns,
)
from .figure import Figure

# Each has a TITLE and measure(folder). That returns Figures, or, if the benchmark has a TARGET in
# seconds, several timings.
BENCHMARKS = {
    "turns": turns,
    "delay": delay,
    "idle": idle,
    "crowd": crowd,
    "sizing": sizing,
    "fan-out": fan_out,
    "plans": plans,
    "scaling": scaling,
    "rest": rest,
    "pulse": pulse,
    "growth": growth,
    "recall": recall,
    "search": search.Speed(100_000, under=10),
    "search-million": search.Speed(1_000_000),
    "stalls": search.Stalls(),
    "killed": failover.Killed,
    "frozen": failover.Frozen,
    "gateway": gateway,
    "dashboard": dashboard,
    "map": code_map,
}


def hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory:.0f} GiB, Linux {platform.release()}, load {os.getloadavg()[0]:.1f}"
    )


def report(benchmark):
    print(f"\n{benchmark.TITLE}", flush=True)
    # Not the usual place, which may be in memory, where an fsync costs nothing.
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        figures = benchmark.measure(folder)
    if hasattr(benchmark, "TARGET"):
        figures = [Figure("time", figures, "s", under=benchmark.TARGET, digits=3)]
    for figure in figures:
        print(f"  {figure}")
    return all(figure.met for figure in figures)


if __name__ == "__main__":
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {min(unknown)}. Choose from: {' '.join(BENCHMARKS)}")
    print(hardware())
    results = [report(BENCHMARKS[name]) for name in names]
    sys.exit(0 if all(results) else 1)

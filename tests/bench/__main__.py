"""Runs every benchmark, prints its times against its target, and exits 1 if one is missed."""

import os
import platform
import re
import statistics
import sys
import tempfile
from pathlib import Path

from . import failover, fan_out

# Each has a TITLE, a TARGET in seconds, and measure(folder), which returns several timings.
BENCHMARKS = [fan_out, failover.Killed, failover.Frozen]


def hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory:.0f} GiB, Linux {platform.release()}, load {os.getloadavg()[0]:.1f}"
    )


def report(benchmark):
    print(f"\n{benchmark.TITLE}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        times = benchmark.measure(folder)
    median = statistics.median(times)
    met = median < benchmark.TARGET
    print("  runs:   " + ", ".join(f"{seconds:.3f}" for seconds in times) + " s")
    verdict = "met" if met else "MISSED"
    print(f"  median: {median:.3f} s; target: under {benchmark.TARGET} s; {verdict}")
    return met


if __name__ == "__main__":
    print(hardware())
    results = [report(benchmark) for benchmark in BENCHMARKS]
    sys.exit(0 if all(results) else 1)

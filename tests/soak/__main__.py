"""Does mixed work for a long time, prints what grew, and exits 1 on any growth or damage."""

import argparse
import random
import shutil
import sys
import tempfile

from tests.harness import RELEASE_BIN, ROOT

from .soaking import soak

SAMPLES = ROOT / "build/soak.csv"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--minutes", type=float, default=30)
    options = parser.parse_args()
    if options.minutes < 2:
        parser.error("--minutes must be at least 2, for every chore to run in each third")

    folder = tempfile.mkdtemp(prefix="tadpole-soak-")
    print(f"Seed {options.seed}, {options.minutes:g} minutes. Samples go to {SAMPLES}", flush=True)
    report, gauges = soak(folder, RELEASE_BIN, options.seed, options.minutes * 60, SAMPLES)
    print(gauges, report, sep="\n")
    if not report.is_clean:
        sys.exit(f"FAILED. The engine's log and data are in {folder}")
    shutil.rmtree(folder)
    print("Passed")

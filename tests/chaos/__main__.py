"""Runs missions under random faults, prints what came of them, and exits 1 on any damage."""

import argparse
import random
import shutil
import sys
import tempfile
import time

from tests.harness import RELEASE_BIN

from .storm import storm

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--missions", type=int, default=1000)
    options = parser.parse_args()

    print(f"Seed {options.seed}, {options.missions} missions", flush=True)
    folder, began = tempfile.mkdtemp(prefix="tadpole-chaos-"), time.monotonic()
    report = storm(folder, RELEASE_BIN, options.seed, options.missions)
    print(report)
    if not report.is_clean:
        sys.exit(f"FAILED. The engine's log and data are in {folder}")
    shutil.rmtree(folder)
    print(f"Passed in {time.monotonic() - began:.0f} s")

"""Runs libFuzzer on each target in turn, for so many seconds of CPU: `make fuzz`.

What it learns is kept in build/fuzz/corpus/, so one run carries on from the last.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SEEDS = Path(__file__).parent / "corpus"
WORK = Path("build/fuzz")
# Such a limit counts the time that a busy machine gives to others, so it is generous.
LIMITS = ["-max_len=8192", "-timeout=60", "-rss_limit_mb=2048", "-malloc_limit_mb=512"]


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(target: str, seconds: float) -> bool:
    """Prints one line, and says whether the target came through."""
    learnt, log = WORK / "corpus" / target, WORK / f"{target}.log"
    learnt.mkdir(parents=True, exist_ok=True)
    command = [WORK / "bin/fuzzer", *LIMITS, "-print_final_stats=1", learnt, SEEDS / target]
    command.append("-len_control=100")  # the usual, which a mutator of our own turns off
    command.append(f"-artifact_prefix={WORK.resolve()}/{target}-")
    used, stopped = 0.0, False

    with log.open("w") as output, tempfile.TemporaryDirectory() as scratch:
        env = {"FUZZ_TARGET": target, "TMPDIR": scratch, "UBSAN_OPTIONS": "print_stacktrace=1"}
        with subprocess.Popen(command, stderr=output, env={**os.environ, **env}) as fuzzer:
            while fuzzer.poll() is None:
                used = cpu_seconds(fuzzer.pid)
                if used >= seconds and not stopped:
                    fuzzer.send_signal(signal.SIGUSR1)  # it ends after the input at hand
                    stopped = True
                time.sleep(0.1)

    said = log.read_text(errors="replace")
    runs = re.findall(r"number_of_executed_units: (\d+)", said) or ["0"]
    edges = re.findall(r"cov: (\d+)", said) or ["0"]
    passed = stopped and fuzzer.returncode == 0
    figures = f"{used:.0f} CPU s, {int(runs[-1]):,} inputs, {edges[-1]} edges"
    print(f"[OK] {target}: {figures}" if passed else f"[FAIL] {target}: {figures}. See {log}")
    sys.stdout.flush()
    return passed


def main() -> int:
    known = sorted(folder.name for folder in SEEDS.iterdir())
    parser = argparse.ArgumentParser(prog="make fuzz", description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("targets", nargs="*")
    options = parser.parse_args()
    if unknown := sorted(set(options.targets) - set(known)):
        parser.error(f"There is no target {unknown[0]}. Choose from: {' '.join(known)}")
    results = [fuzz(target, options.seconds) for target in options.targets or known]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

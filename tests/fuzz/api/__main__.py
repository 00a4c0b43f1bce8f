"""Runs Schemathesis on the OpenAPI document, against a sanitized engine: `make fuzz-api`.

Made-up requests hold made-up addresses, paths and commands. So the engine has no worker while it
takes them, and it all runs where there is only loopback and nothing else can be written.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.harness import ROOT, Engine, Provider

from .samples import make_samples

INSIDE = "TADPOLE_FUZZ_CONFINED"
SCRATCH = "/dev/shm"
# Schemathesis cannot open a WebSocket, nor go on once the engine has stopped.
LEFT_OUT = ".* /v1/engine/(ws|live-voice|shutdown)$"
# These would take the samples away from the other requests, or lock them out.
LAST = "DELETE |.* /v1/(engine/kill|vault/(password|lock|reset))$"
CHECKS = [
    "no_fault",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
]


def confine() -> None:
    """Starts this program again. The empty /run and /tmp hide the machine's sockets."""
    walls = "--ro-bind / / --dev /dev --proc /proc --tmpfs /run --tmpfs /tmp"
    walls += " --unshare-net --unshare-pid --unshare-ipc --die-with-parent"
    again = [sys.executable, "-m", __package__, *sys.argv[1:]]
    command = ["bwrap", *walls.split(), "--ro-bind", ROOT, ROOT, "--setenv", INSIDE, "1", *again]
    os.execvp("bwrap", command)


def schemathesis(engine: Engine, ids: dict[str, str], *flags: str) -> bool:
    command = [ROOT / "build/schemathesis/bin/python", "-m", "schemathesis.cli", "--no-color"]
    command += ["--config-file", Path(__file__).with_name("schemathesis.toml")]
    command += ["run", f"{engine.url}/v1/openapi.json", "--checks", ",".join(CHECKS)]
    command += ["--header", f"Authorization: Bearer {engine.token}", "--max-redirects", "0"]
    command += ["--request-timeout", "20", "--suppress-health-check", "all", "--warnings", "off"]
    command += ["--generation-database", "none", "--no-shrink", "--continue-on-failure", *flags]
    hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("hooks.py"))}
    env = {**engine.env, **hooks, "SAMPLE_IDS": json.dumps(ids)}
    return subprocess.run(command, cwd=engine.folder, env=env).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="make fuzz-api", description=__doc__)
    parser.add_argument("--examples", default="50", help="for each operation")
    parser.add_argument("--only", default="", help="a pattern for the paths to try")
    options, more_flags = parser.parse_known_args()  # the rest are for Schemathesis
    if not os.environ.get(INSIDE):
        confine()

    flags = ["--max-examples", options.examples, "--phases", "coverage,fuzzing", *more_flags]
    wanted = f"^(?!{LEFT_OUT})(?=.*(?:{options.only}))"
    with Provider() as provider, Engine(f"{SCRATCH}/engine") as engine:
        ids = make_samples(engine.start().connect(provider))
        engine.restart(TADPOLE_WORKERS=0)
        paths = engine.get("/v1/openapi.json")["paths"]
        names = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
        passed = [
            schemathesis(engine, ids, *flags, "--include-name-regex", wanted + which)
            for which in (f"(?!{LAST})", f"(?={LAST})")
            if any(re.match(wanted + which, name) for name in names)
        ]
    if not passed:
        parser.error(f"No path matches {options.only}.")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

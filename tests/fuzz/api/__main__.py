"""Runs Schemathesis on the OpenAPI document, against a sanitized engine: `make fuzz-api`.

Made-up requests hold made-up addresses, paths and commands. So it all runs where there is only
loopback and nothing else can be written, and each address is replaced with a scripted server's.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.harness import ROOT, Engine, templates

from .outside import HOOK_PATH, Outside
from .samples import make_samples

INSIDE = "TADPOLE_FUZZ_CONFINED"
SCRATCH = "/dev/shm"
# Schemathesis cannot open a WebSocket, nor go on once the engine has stopped.
LEFT_OUT = ".* /v1/engine/(ws|live-voice|shutdown)$"
# These would take the samples away from the other requests, or lock them out.
LAST = "DELETE |.* /v1/(engine/kill|vault/(password|lock|reset))$"
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
]


def confine() -> None:
    """Starts this program again. The empty /run and /tmp hide the machine's sockets.

    The engine's sandbox cannot start under the partly covered /proc that bubblewrap makes.
    """
    processes = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    processes += ["--map-current-user"] if os.geteuid() else []
    walls = "--ro-bind / / --dev /dev --bind /proc /proc --tmpfs /run --tmpfs /tmp"
    walls += " --unshare-net --unshare-ipc --die-with-parent"
    again = [sys.executable, "-m", __package__, *sys.argv[1:]]
    command = ["bwrap", *walls.split(), "--ro-bind", ROOT, ROOT, "--setenv", INSIDE, "1", *again]
    os.execvp("unshare", processes + command)


def addresses_of(outside: Outside) -> dict[str, dict[str, str]]:
    team = templates.write(f"{SCRATCH}/template", templates.team())
    templates.write(team, {"registry.json": {"templates": []}})
    hook = outside.url + HOOK_PATH
    fields = {"base_url": outside.address(), "repository_url": templates.commit(team)}
    return {
        "fields": fields | {"url": hook, "target": hook, "address": outside.url},
        "protocols": {name: outside.address(name) for name in ("ollama", "gemini")},
    }


def schemathesis(engine: Engine, known: dict[str, str], *flags: str) -> bool:
    command = [ROOT / "build/schemathesis/bin/python", "-m", "schemathesis.cli", "--no-color"]
    command += ["--config-file", Path(__file__).with_name("schemathesis.toml")]
    command += ["run", f"{engine.url}/v1/openapi.json", "--checks", ",".join(CHECKS)]
    command += ["--header", f"Authorization: Bearer {engine.token}", "--max-redirects", "0"]
    command += ["--request-timeout", "20", "--suppress-health-check", "all", "--warnings", "off"]
    command += ["--generation-database", "none", "--no-shrink", "--continue-on-failure", *flags]
    hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("hooks.py"))}
    env = {**engine.env, **hooks, **known}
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
    with Outside() as outside, Engine(f"{SCRATCH}/engine") as engine:
        addresses = addresses_of(outside)
        engine.env |= {"OLLAMA_HOST": outside.url, "HF_ENDPOINT": outside.url}
        engine.env["TADPOLE_TEMPLATE_REGISTRY"] = addresses["fields"]["repository_url"]
        ids = make_samples(engine.start().connect(outside))
        known = {"SAMPLE_IDS": json.dumps(ids), "SAMPLE_ADDRESSES": json.dumps(addresses)}
        paths = engine.get("/v1/openapi.json")["paths"]
        names = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
        passed = [
            schemathesis(engine, known, *flags, "--include-name-regex", wanted + which)
            for which in (f"(?!{LAST})", f"(?={LAST})")
            if any(re.match(wanted + which, name) for name in names)
        ]
    if not passed:
        parser.error(f"No path matches {options.only}.")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

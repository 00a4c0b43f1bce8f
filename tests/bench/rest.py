"""Reading an agent through nginx and the handlers, beside nginx serving a file of the same size."""

import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import rig
from .figure import Figure

TITLE = "GET /v1/agents/{id}, by wrk"
PATH = f"/v1/agents/{rig.AGENT}"
ROUNDS = 3
SECONDS = 4
MISSIONS_AT_ONCE = 20
UNITS = {"us": 0.001, "ms": 1, "s": 1000}


def wrk(engine, path, connections):
    """Requests a second, and the 99th percentile in milliseconds."""
    options = ["-t1", f"-c{connections}", f"-d{SECONDS}s", "--latency"]
    header = ["-H", f"Authorization: Bearer {engine.token}"]
    report = subprocess.check_output(["wrk", *options, *header, engine.url + path], text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    number, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    return float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1]), float(number) * UNITS[unit]


def while_missions_run(engine, model):
    """With a model that answers at once, these keep the engine as busy as it can be."""
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            model.take_stats()
            for _ in range(MISSIONS_AT_ONCE):
                engine.send(rig.AGENT, rig.TASK)
            model.wait_for("answers", MISSIONS_AT_ONCE, every=0.002)

    with ThreadPoolExecutor(1) as threads:
        busy = threads.submit(keep_busy)
        try:
            times = [wrk(engine, PATH, 8)[1] for _ in range(ROUNDS)]
        finally:
            done.set()
    busy.result()
    rig.wait_until_idle(engine)
    rig.assert_all_completed(engine)
    return times


def measure(folder):
    pages = Path(folder) / "pages"
    pages.mkdir()
    (pages / "index.html").touch()
    with rig.rig(folder, f"calls-{rig.CALLS}", STATIC_DIR=pages) as (engine, model):
        (pages / "agent.json").write_bytes(engine.http.get(PATH).content)
        pairs = [(wrk(engine, "/agent.json", 32), wrk(engine, PATH, 32)) for _ in range(ROUNDS)]
        busy = while_missions_run(engine, model)
    static = Figure("a static file", [file[0] for file, _ in pairs], "a second")
    agent = Figure("the agent", [agent[0] for _, agent in pairs], "a second")
    return [
        static,
        agent,
        Figure("share", [agent.median / static.median], "", at_least=0.25, digits=2),
        Figure("p99 on 8 connections while missions run", busy, "ms", under=10, digits=1),
    ]

"""The dashboard in Chromium: the size of its first load, and its frame rate under a large swarm.

The nodes are real runs, held inside their model calls, and whole missions are replaced as it goes.
Most of the events are published straight to the engine's Redis topic, in the shapes that the keeper
sends. Both reach the page through the real relay and nginx.
"""

import contextlib
import itertools
import json
import os
import re
import shutil
import socket
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from playwright.sync_api import sync_playwright

from tests.browser.conftest import FLAGS, SERVING
from tests.harness import RELEASE_BIN, Engine, Gate, Provider, call, calls, say, steps

from .figure import Figure

NODES = 500
EVENTS_A_SECOND = 500
TITLE = f"The dashboard at 1440 by 900, with {NODES} nodes and {EVENTS_A_SECOND} events a second"

LEADS = 20
MISSIONS = 45
SPECIALISTS = 10
REPLACE_SECS = 1
PUBLISH_SECS = 0.02
RUNS = 5
RUN_MS = 4000
LONG_FRAME_MS = 50
SETTINGS = SERVING | {"MAX_AGENTS": 1000, "TADPOLE_WORKER_SLOTS": 1024}

COUNT_EVENTS = """
window.heard = 0;
window.SharedWorker = class extends SharedWorker {
    constructor(...given) {
        super(...given);
        this.port.addEventListener("message", ({ data }) => (heard += data.events?.length ?? 0));
    }
};
"""
TIME_FRAMES = """async (ms) => {
    const frame = () => new Promise(requestAnimationFrame);
    const times = [await frame()];
    const before = heard;
    while (times.at(-1) - times[0] < ms) times.push(await frame());
    return { gaps: times.slice(1).map((time, at) => time - times[at]), events: heard - before };
}"""
TRANSFERRED = """() => performance.getEntries()
    .filter((entry) => entry.transferSize).map((entry) => [entry.name, entry.transferSize])"""


def open_page(browser, engine, address):
    """In a new profile, so with an empty cache."""
    connection = json.dumps({"url": "", "token": engine.token})
    saved = [{"name": "tadpole.connection", "value": connection}]
    context = browser.new_context(
        viewport={"width": 1440, "height": 900},
        storage_state={"origins": [{"origin": engine.url, "localStorage": saved}]},
    )
    context.add_init_script(COUNT_EVENTS)
    page = context.new_page()
    page.goto(engine.url + address)
    return page


def first_load(browser, engine):
    """Everything fetched until the charts and the panels are drawn, headers included."""
    engine.complete("1")
    page = open_page(browser, engine, "/")
    page.locator(".ops-plot canvas").first.wait_for()
    page.locator(".panel-pulse canvas").wait_for()
    page.wait_for_timeout(2000)  # for anything that is fetched late
    sizes = dict(page.evaluate(TRANSFERRED))
    page.context.close()

    # A shared worker's own script is not among a page's timings.
    worker = engine.http.get("/socket.js", headers={"Accept-Encoding": "gzip"})
    sizes[str(worker.url)] = worker.num_bytes_downloaded
    kilobytes = sum(sizes.values()) / 1000
    return Figure("first load, with API replies", [kilobytes], "KB", under=150, digits=1)


class Swarm:
    """Missions whose specialists never get their model's reply."""

    def __init__(self, engine):
        gate = Gate()
        part = {"message": "Study your part."}
        recruit = (
            call("spawn_subagent", agent_id=f"scout-{n}", **part) for n in range(SPECIALISTS)
        )
        lead, scout = steps(calls(*recruit)), say("Studied.").after(gate)
        engine.provider.script = lambda asked: lead(asked) if "lead" in asked.agent_id else scout

        self.engine = engine
        self.leads = itertools.cycle(
            engine.create_agent(f"lead-{n}", skills=["spawn_subagent"], reports_to="2")
            for n in range(LEADS)
        )
        self.missions = deque(self.start() for _ in range(MISSIONS))
        gate.wait_for(MISSIONS * SPECIALISTS)

    def start(self):
        return self.engine.send(next(self.leads), "Survey the market.")

    def keep_changing(self, stop):
        while not stop.wait(REPLACE_SECS):
            self.missions.append(self.start())
            self.engine.post(f"/v1/missions/{self.missions.popleft()}/cancel")

    def events(self):
        """What the keeper sends for one tool call after another."""
        for number in itertools.count(10**6):
            about = {"agent_id": "scout-1", "mission_id": self.missions[-1], "run_id": 1}
            now, span = int(time.time() * 1000), f"{number:016x}"
            stamp = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            line = {"id": str(number), "timestamp": stamp, "severity": "info", "source": "Agent"}
            text = f"Calls read_file on notes/part-{number}.md"
            started = {"id": span, "name": "tool read_file", "start_time": now, "status": "running"}
            ended = {"end_time": now, "status": "success"}

            yield {"type": "agent:phase_transition", **about, "phase": "Execution: Turn 2"}
            yield {"type": "agent:status", **about, "status": "working", "current_task": text}
            yield {"type": "log", **about, **line, "agent_name": "scout-1", "text": text}
            yield {"type": "trace:span", "span": {**started, "attributes": about}}
            yield {"type": "trace:span_update", "span_id": span, "update": ended}

    def keep_publishing(self, stop):
        events, began, sent = self.events(), time.monotonic(), 0
        with socket.socket(socket.AF_UNIX) as redis:
            redis.connect(str(self.engine.data / "run/redis.sock"))
            redis.sendall(redis_command("CLIENT", "REPLY", "OFF"))
            while not stop.wait(PUBLISH_SECS):
                due = int((time.monotonic() - began) * EVENTS_A_SECOND) - sent
                frames = ("t" + json.dumps(event) for event in itertools.islice(events, due))
                commands = (redis_command("PUBLISH", "tadpole:topic:events", one) for one in frames)
                redis.sendall(b"".join(commands))
                sent += due

    @contextlib.contextmanager
    def busy(self):
        stop = threading.Event()
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(job, stop) for job in (self.keep_changing, self.keep_publishing)]
            try:
                yield
            finally:
                stop.set()
            for job in jobs:
                job.result()


def redis_command(*words):
    return (f"*{len(words)}\r\n" + "".join(f"${len(w)}\r\n{w}\r\n" for w in words)).encode()


def time_frames(page):
    run = page.evaluate(TIME_FRAMES, RUN_MS)
    census = page.locator("main .graph-census").inner_text()
    seconds = sum(run["gaps"]) / 1000
    return {
        "nodes": sum(map(int, re.findall(r"\d+", census))),
        "events": run["events"] / seconds,
        "rate": len(run["gaps"]) / seconds,
        "long": sum(gap > LONG_FRAME_MS for gap in run["gaps"]),
        "longest": max(run["gaps"]),
    }


def frame_rate(browser, engine):
    swarm = Swarm(engine)
    page = open_page(browser, engine, "/#/engine")
    page.locator("main .graph-census", has_text="specialists").wait_for()
    page.locator(".panel-pulse canvas").wait_for()
    with swarm.busy():
        time_frames(page)  # the first layout, and the compiler's warm-up
        runs = [time_frames(page) for _ in range(RUNS)]
    page.context.close()

    of = {name: [run[name] for run in runs] for name in runs[0]}
    return [
        Figure("nodes shown", of["nodes"], "", at_least=NODES),
        Figure("events received", of["events"], "a second", at_least=EVENTS_A_SECOND),
        Figure("frames", of["rate"], "a second", at_least=60),
        Figure(f"frames over {LONG_FRAME_MS} ms", of["long"], f"in {RUN_MS // 1000} s"),
        Figure("longest frame", of["longest"], "ms"),
        Figure("the machine's load at the end", [os.getloadavg()[0]], "", digits=1),
    ]


def measure(folder):
    with (
        Provider() as provider,
        Engine(folder, SETTINGS, programs=RELEASE_BIN) as engine,
        sync_playwright() as playwright,
    ):
        engine.start().connect(provider)
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        with playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
            return [first_load(browser, engine), *frame_rate(browser, engine)]

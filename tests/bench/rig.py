"""What the benchmarks share: the scripted model, an engine that uses it, and the meters."""

import contextlib
import resource
import statistics
import subprocess
import time
from pathlib import Path

import httpx

from tests.harness import RELEASE_BIN, Engine

MODEL_PROGRAM = RELEASE_BIN.parent / "bench/model"
AGENT = "reader"
NOTE = "The kettle is in the second cupboard on the left.\n"
TASK = "Read the ten notes, one at a time, then say that you are done."
NOTES = 1000
CALLS = 10
TURNS = CALLS + 1


class Model:
    """The program in model.c."""

    def __enter__(self):
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.process = subprocess.Popen([MODEL_PROGRAM], stdout=subprocess.PIPE)
        self.url = f"http://127.0.0.1:{int(self.process.stdout.readline())}"
        self._http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        return self

    def __exit__(self, *exception):
        self._http.close()
        self.process.kill()
        self.process.communicate()

    def address(self, protocol):
        return f"{self.url}/v1"

    def take_stats(self):
        stats = self._http.get("/stats").json()
        assert not stats["unread"], "Some tool calls did not return their note"
        return stats

    def release(self):
        self._http.post("/release")

    def wait_for(self, counter, count, every=0.05, patience=600):
        """Asks the model, not the engine, so that waiting costs the engine nothing."""
        deadline = time.monotonic() + patience
        while (seen := self._http.get("/peek").json()[counter]) < count:
            assert time.monotonic() < deadline, f"Only {seen} of {count} {counter}"
            time.sleep(every)
        return seen


def write_notes(folder):
    for number in range(NOTES):
        (Path(folder) / f"note-{number}.txt").write_text(NOTE)


@contextlib.contextmanager
def rig(folder, *scripts, **settings):
    """An engine with default durability, and an agent with a dollar cap, so that calls are held."""
    with Model() as model, Engine(folder, settings, programs=RELEASE_BIN) as engine:
        engine.start().connect(model)
        entry = {"name": "Scripted", "protocol": "openai", "base_url": model.address("openai")}
        engine.put("/v1/infra/providers/scripted", {**entry, "api_key": "sk-for-benchmarks"})
        for script in scripts:
            engine.add_model(script)
        engine.create_agent(AGENT, skills=["read_file"], budget_usd=10**6, model_id=scripts[0])
        write_notes(engine.workspace())
        yield engine, model


def wait_until_idle(engine):
    while any(engine.get("/v1/engine/workers")["live_runs"].values()):
        time.sleep(0.01)


def run_missions(engine, model, count, **fields):
    """Returns the model's figures once they have all ended."""
    model.take_stats()
    for _ in range(count):
        engine.send(AGENT, TASK, **fields)
    model.wait_for("answers", count)
    wait_until_idle(engine)
    return model.take_stats()


def assert_all_completed(engine):
    ended = engine.get("/v1/missions", status="completed", per_page=1)["total"]
    assert ended == engine.get("/v1/missions", per_page=1)["total"]


def cpu_seconds(pid):
    """User and system time of all its threads, to the nanosecond."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def pss_bytes(pid):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024


def each_process(engine, meter):
    """By name, for the whole stack: the supervisor, nginx and Redis too."""
    return {name: meter(pid) for name, pid in engine.pids().items()}


def percentile(values, which):
    return statistics.quantiles(values, n=100, method="inclusive")[which - 1]

"""One `tadpole up`, with its own folder, port, nginx, Redis and database."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
from collections import Counter
from pathlib import Path

import httpx

from . import streams
from .waiting import PATIENCE, wait_until

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TADPOLE_BIN") or ROOT / "build/asan/bin").resolve()
RELEASE_BIN = Path(os.environ.get("TADPOLE_BIN") or ROOT / "build/bin").resolve()

ENDED = ("completed", "failed", "cancelled", "budget_exceeded")
SANITIZER_REPORT = re.compile(r"\w+Sanitizer|runtime error:")
CHILD_DEATH = re.compile(r"([\w-]+) (?:was killed by signal|exited with status|did not stop in)")


def reserve_port():
    """A bound socket that does not listen: connections to it are refused, no other test is given
    its port, and a server that is told the number can still listen there."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


class Engine:
    """Leaving the `with` stops it, and fails on a sanitizer's report or an unplanned death.

    Its environment is `env` and nothing else, so no key or proxy of the developer's reaches it.
    With a `host` (see hosts.py) it runs there, and other hosts reach it at `lan_url`.
    """

    in_use = []  # whose logs a failing test shows

    # With these prices a call costs a whole number of micro-dollars.
    INPUT_USD_PER_MTOK = 2
    OUTPUT_USD_PER_MTOK = 5

    def __init__(self, folder, settings=None, programs=BIN, data="data", host=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / data
        self.programs = Path(programs)
        self.process = self.provider = None
        self._ports = [reserve_port(), reserve_port()]
        self.port, no_ollama = (holder.getsockname()[1] for holder in self._ports)
        self.nowhere = f"http://127.0.0.1:{no_ollama}"  # held, so every connection is refused
        self.host = host
        self.url = self._own_url = f"http://127.0.0.1:{self.port}"
        if host:
            self.url = f"http://{host.line}:{self.port}"
            self.lan_url = f"http://{host.address}:{self.port}"
            settings = {"BIND_ADDRESS": "0.0.0.0", "ENGINE_RATE_LIMIT": 10**6, **(settings or {})}
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "TADPOLE_DATA": str(self.data),
            "PORT": str(self.port),
            "OLLAMA_HOST": f"127.0.0.1:{no_ollama}",
            "HF_ENDPOINT": self.nowhere,
            "TADPOLE_TEMPLATE_REGISTRY": self.nowhere,
            "WIKIPEDIA_URL": self.nowhere,
            "BRAVE_URL": self.nowhere,
            "TADPOLE_DRAIN_SECS": "0",
            "UBSAN_OPTIONS": "print_stacktrace=1",
            **{name: str(value) for name, value in (settings or {}).items()},
        }
        self.http = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=PATIENCE)
        self._log = self.folder / "engine.log"
        self._log.touch()
        self._output = self.folder / "engine.out"
        self._killed = Counter()
        self._frozen = set()

    # Life and death

    def __enter__(self):
        Engine.in_use.append(self)
        return self

    def __exit__(self, *exception):
        try:
            self.stop()
        finally:
            Engine.in_use.remove(self)
            for resource in (self.http, *self._ports):
                resource.close()
        assert not SANITIZER_REPORT.search(self.log), f"A sanitizer reported:\n{self.log}"
        unplanned = Counter(CHILD_DEATH.findall(self.log)) - self._killed
        assert not unplanned, f"{', '.join(unplanned)} died:\n{self.log}"

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    @property
    def output(self):
        """What the latest `up` has printed on standard output."""
        return self._output.read_text()

    def start(self, *flags, token=None):
        """Give `token` only if it is set somewhere other than `env`."""
        with self._output.open("w") as output, self._log.open("a") as log:
            self.process = self.spawn("up", *flags, stdout=output, stderr=log)
        wait_until(lambda: "\n" in self.output or self.process.poll() is not None, "tadpole up")
        assert self.output.startswith(f"Tadpole OS is running at {self._own_url}\n"), self.log
        self.token = (
            token
            or self.env.get("NEURAL_ENGINE_ACCESS_TOKEN")
            or self.env.get("NEURAL_TOKEN")
            or (self.data / "token").read_text().strip()
        )
        self.http.headers["Authorization"] = f"Bearer {self.token}"
        return self

    def stop(self):
        """Stops it as an operator would, unless it has stopped already."""
        if not self.process:
            return
        for name in list(self._frozen):
            self.thaw(name)
        self.process.terminate()
        self.wait_for_exit()

    def wait_for_exit(self):
        process, self.process = self.process, None
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()  # its children follow it
        assert status == 0, f"tadpole up ended with status {status}:\n{self.log}"

    def restart(self, **settings):
        self.stop()
        self.env.update({name: str(value) for name, value in settings.items()})
        return self.start()

    def pids(self):
        """By name: up, redis, keeper, fcgi, relay, nginx, worker-1 and so on."""
        return json.loads((self.data / "run/pids.json").read_text())

    def expect_death(self, name):
        self._killed[name] += 1

    def end(self, name, number):
        """Sends a child a signal that is meant to end it. Returns its process id."""
        pid = self.pids()[name]
        self.expect_death(name)
        self._frozen.discard(name)
        os.kill(pid, number)
        return pid

    def kill(self, name, number=signal.SIGKILL):
        """Kills a child, and waits until the supervisor has started another."""
        pid = self.end(name, number)
        wait_until(lambda: self.pids().get(name, pid) != pid, f"a new {name}")

    def freeze(self, name):
        self._frozen.add(name)
        os.kill(self.pids()[name], signal.SIGSTOP)

    def thaw(self, name):
        self._frozen.discard(name)
        os.kill(self.pids()[name], signal.SIGCONT)

    def kill_all(self):
        """As a power cut would: nothing gets to tidy up. start() brings it back."""
        pids = self.pids().values()
        process, self.process = self.process, None
        self._frozen.clear()
        process.kill()  # the kernel then kills its children
        process.wait()
        wait_until(lambda: not any(map(is_running, pids)), "every process to die")

    # Programs

    def _command(self, *words):
        return self.host.command(*words, cwd=self.folder) if self.host else list(map(str, words))

    def spawn(self, *arguments, **options):
        """Starts `tadpole ARGUMENTS` with this engine's settings."""
        options = {"stdin": subprocess.DEVNULL, "cwd": self.folder, "env": self.env, **options}
        return subprocess.Popen(self._command(self.programs / "tadpole", *arguments), **options)

    def run(self, *command, stdin="", env=None):
        """Runs any program to its end with this engine's settings, and `env` on top."""
        done = subprocess.run(
            self._command(*command),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=self.folder,
            env={**self.env, **(env or {})},
            timeout=PATIENCE,
        )
        assert not SANITIZER_REPORT.search(done.stderr), done.stderr
        return done

    def cli(self, *arguments, **options):
        return self.run(self.programs / "tadpole", *arguments, **options)

    def redis(self, *command):
        """The socket's path is relative because a whole one may be too long."""
        words = ["redis-cli", "-s", "run/redis.sock", *command]
        return subprocess.check_output(words, cwd=self.data, env=self.env, text=True).strip()

    # The API. `http` is the authorised client; these insist on success and return the JSON.

    def request(self, method, path, body=None, **options):
        response = self.http.request(method, path, json=body, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.request("GET", path, params=params or None)

    def post(self, path, body=None):
        return self.request("POST", path, body)

    def put(self, path, body):
        return self.request("PUT", path, body)

    def get_all(self, path):
        """The rows of every page."""
        first = self.get(path, per_page=100)
        rest = (self.get(path, per_page=100, page=n + 1) for n in range(1, first["total_pages"]))
        return [row for page in (first, *rest) for row in page["data"]]

    def connect(self, provider, protocol="openai", **model):
        """Registers a scripted provider and one priced model, which the roster then uses.

        `protocol` is openai, ollama, anthropic, gemini or responses.
        """
        self.provider = provider
        word = "perplexity" if protocol == "responses" else protocol
        self.put(
            "/v1/infra/providers/scripted",
            {"name": "Scripted", "protocol": word, "base_url": provider.address(protocol)},
        )
        return self.add_model("scripted", **model)

    def add_model(self, name, **fields):
        prices = {
            "input_usd_per_mtok": self.INPUT_USD_PER_MTOK,
            "output_usd_per_mtok": self.OUTPUT_USD_PER_MTOK,
        }
        model = {"name": name, "provider_id": "scripted", **prices, **fields}
        self.put(f"/v1/infra/models/{name}", model)
        return self

    def price(self, input_tokens, output_tokens):
        """In dollars, for a model from add_model()."""
        micros = input_tokens * self.INPUT_USD_PER_MTOK + output_tokens * self.OUTPUT_USD_PER_MTOK
        return micros / 1e6

    def create_agent(self, agent_id, **fields):
        about = {"role": "Tester", "department": "Tests", "description": "Made by a test."}
        self.post(
            "/v1/agents", {"id": agent_id, "name": agent_id, "status": "idle", **about, **fields}
        )
        return agent_id

    def send(self, agent_id, message="Do the work.", **fields):
        """Returns the new mission's id."""
        return self.post(f"/v1/agents/{agent_id}/tasks", {"message": message, **fields})[
            "mission_id"
        ]

    def mission(self, mission_id):
        return self.get(f"/v1/missions/{mission_id}")

    def wait(self, mission_id, statuses=ENDED, patience=PATIENCE):
        """Returns the mission once it has ended, or has one of the given statuses."""

        def reached():
            response = self.http.get(f"/v1/missions/{mission_id}")
            if response.status_code == 503:  # a server is being restarted
                return None
            mission = response.raise_for_status().json()
            assert mission["status"] in statuses or mission["status"] not in ENDED, mission
            return mission if mission["status"] in statuses else None

        return wait_until(reached, f"mission {mission_id} to be {'/'.join(statuses)}", patience)

    def finish(self, agent_id, message="Do the work.", **fields):
        """Sends a task, and returns its mission however it ends."""
        return self.wait(self.send(agent_id, message, **fields))

    def complete(self, agent_id, message="Do the work.", **fields):
        """Sends a task that must succeed, and returns its mission."""
        return self.wait(self.send(agent_id, message, **fields), ["completed"])

    def journal(self, mission_id, kind=None):
        entries = self.get_all(f"/v1/missions/{mission_id}/journal")
        return [entry for entry in entries if kind in (None, entry["kind"])]

    def workspace(self, cluster_id="cl-command"):
        folder = self.data / "workspaces" / cluster_id
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def watch(self, pulse=True):
        """`with engine.watch() as watcher`: a WebSocket client that is already being served."""
        return streams.watch(self.url, self.token, pulse)

    @contextlib.contextmanager
    def events(self, mission_id, after=None):
        """`with engine.events(id) as events`: an iterator over a mission's server-sent events."""
        headers = {"Last-Event-ID": str(after)} if after else {}
        with self.http.stream("GET", f"/v1/missions/{mission_id}/events", headers=headers) as reply:
            assert reply.status_code == 200, reply.read()
            assert reply.headers["content-type"].startswith("text/event-stream")
            yield streams.server_events(reply)

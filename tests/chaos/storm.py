"""Sends errands while things go wrong, lets the engine finish, and counts the damage."""

import contextlib
import queue
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx

from tests.harness import Engine, GaveUp, Provider, wait_until

from .errand import HELPER, LEAD, Errands, audit_verdict, holds_left, query
from .faults import LEASE_SECS, WORKERS, Faults
from .witness import Witness

SETTINGS = {
    "TADPOLE_WORKERS": len(WORKERS),
    "TADPOLE_LEASE_SECS": LEASE_SECS,
    "MAX_AGENTS": 10_000,
}
MISSIONS_PER_FAULT = 4
MOST_SECS_BETWEEN_FAULTS = 0.8
MOST_MODEL_SECS = 0.2
SECS_TO_FINISH = 120  # after the last fault; what is unfinished by then is stuck


@dataclass
class Report:
    faults: Counter
    exercised: dict
    damage: dict
    audit: str

    @property
    def is_clean(self):
        return not any(self.damage.values()) and self.audit == "SECURE"

    def __str__(self):
        faults = {f"{kind}: {target}": n for (kind, target), n in sorted(self.faults.items())}
        sections = {
            f"Faults injected: {self.faults.total()}": faults,
            "Along the way": self.exercised,
            "Damage": {**{name: len(of) for name, of in self.damage.items()}, "audit": self.audit},
        }
        lines = []
        for title, rows in sections.items():
            lines += [title, *(f"  {name:<44}{value:>8}" for name, value in rows.items())]
        lines += [f"First {name}: {cases[:5]}" for name, cases in self.damage.items() if cases]
        return "\n".join(lines)


class Clients:
    """One who sends missions and one who answers questions. Both just try again."""

    def __init__(self, errands):
        self.errands = errands
        self.unsent = queue.SimpleQueue()
        self.accepted = {}
        self.replayed = 0
        self._done = threading.Event()

    @contextlib.contextmanager
    def at_work(self):
        with ThreadPoolExecutor() as pool:
            tasks = [pool.submit(self._keep_sending), pool.submit(self._keep_answering)]
            try:
                yield
            finally:
                self._done.set()
            for task in tasks:
                task.result()

    def _keep_sending(self):
        while not self._done.is_set():
            with contextlib.suppress(queue.Empty):
                self._send(self.unsent.get(timeout=0.05))

    def _send(self, name):
        while not self._done.wait(0.02):
            with contextlib.suppress(httpx.TransportError):
                reply = self.errands.engine.http.post(
                    f"/v1/agents/{LEAD}/tasks",
                    json={"message": name},
                    headers={"Idempotency-Key": name},
                )
                if not reply.is_server_error:
                    self.accepted[name] = reply.raise_for_status().json()["mission_id"]
                    self.replayed += "Idempotent-Replayed" in reply.headers
                    return

    def _keep_answering(self):
        while not self._done.wait(0.05):
            with contextlib.suppress(httpx.TransportError):
                self.errands.answer_questions()


def is_serving(engine):
    with contextlib.suppress(httpx.TransportError):
        return engine.http.get("/v1/agents").is_success


def assess(errands, clients, names):
    engine = errands.engine
    rows = query(
        engine, "SELECT m.id, m.outcome, result FROM missions m JOIN runs r ON r.id = root"
    )
    by_id = {mission_id: (outcome, result) for mission_id, outcome, result in rows}
    found = {name: by_id[id_] for name, id_ in clients.accepted.items() if id_ in by_id}
    ended = {name: end for name, end in found.items() if end[0]}
    effects = errands.effects(names)
    return {
        "lost": [name for name in clients.accepted if name not in found],
        "stuck": [
            name
            for name in names
            if name not in clients.accepted or (name in found and name not in ended)
        ],
        "failed": [
            (name, end, effects[name])
            for name, end in ended.items()
            if end != ("completed", errands.result_of(name)) or 0 in effects[name].values()
        ],
        "repeated side effects": [
            (name, kind) for name in names for kind, n in effects[name].items() if n > 1
        ],
        "committed replies paid for again": errands.paid_again(),
        "holds left": ["hold"] * holds_left(engine),
    }


def weather(errands, seed, missions):
    engine = errands.engine
    dice, model_dice = random.Random(seed), random.Random(seed)
    faults, clients = Faults(engine, dice), Clients(errands)
    names = [errands.prepare(f"errand-{number}") for number in range(missions)]
    engine.provider.script = lambda request: errands.script(request).but(
        delay=model_dice.uniform(0, MOST_MODEL_SECS)
    )

    def all_ended():
        return len(clients.accepted) == missions and not query(engine, "SELECT 1 FROM live")

    with clients.at_work():
        for first in range(0, missions, MISSIONS_PER_FAULT):
            for name in names[first : first + MISSIONS_PER_FAULT]:
                clients.unsent.put(name)
            faults.pause(dice.uniform(0, MOST_SECS_BETWEEN_FAULTS))
            faults.inject()
        faults.see_out()
        with contextlib.suppress(GaveUp):
            wait_until(all_ended, "every mission to end", SECS_TO_FINISH)

    wait_until(lambda: is_serving(engine), "the API")
    kinds = dict(
        query(engine, "SELECT json_extract(record, '$.kind'), count(*) FROM journal GROUP BY 1")
    )
    exercised = {
        "missions accepted": len(clients.accepted),
        "submissions answered by their key": clients.replayed,
        "runs interrupted": kinds.get("interrupted", 0),
        "model replies committed": kinds.get("model_reply", 0),
        "model requests received": len(engine.provider.requests),
        "unknown outcomes retried": errands.decisions["retry"],
        "unknown outcomes skipped": errands.decisions["skip"],
    }
    return Report(
        faults.injected, exercised, assess(errands, clients, names), audit_verdict(engine)
    )


def storm(folder, programs, seed, missions):
    with Provider() as provider, Engine(folder, SETTINGS, programs) as engine:
        engine.start().connect(provider)
        for agent_id in (LEAD, HELPER):
            engine.put(f"/v1/agents/{agent_id}", {"budget_usd": missions})
        with Witness(engine.workspace()) as witness:
            return weather(Errands(engine, witness), seed, missions)

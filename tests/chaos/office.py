"""An engine at work: its model, the person who answers it, and threads that do chores."""

import contextlib
import itertools
import json
import random
import threading
import traceback
from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from tests.harness import Engine, GaveUp, Provider

from .chore import NAME
from .errand import audit_verdict, holds_left, query
from .faults import LEASE_SECS, WORKERS
from .user import Unanswered, closing, patient, until

SETTINGS = {
    "TADPOLE_WORKERS": len(WORKERS),
    "TADPOLE_LEASE_SECS": LEASE_SECS,
    "MAX_AGENTS": 10_000,
    "MAX_CLUSTERS": 1000,
    "DEFAULT_PROVIDER": "scripted",
    "DEFAULT_MODEL": "scripted",
}
MOST_MODEL_SECS = 0.2
MOST_AT_ONCE = 64

# Rows that stand for work under way. An idle engine has none.
UNDER_WAY = (
    *("live", "mail", "rate_taken", "rate_queue", "notices"),
    *("embedding_holds", "speech_holds", "live_sessions", "recordings", "held_templates"),
    "approvals WHERE decision IS NULL",
    "lookups WHERE outcome IS NULL",
    "deliveries WHERE ended_at IS NULL",
    "job_runs WHERE ended_at IS NULL",
    "evals WHERE ended_at IS NULL",
    "errands WHERE ended_at IS NULL",
)


@dataclass
class Report:
    faults: Counter
    done: Counter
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
            f"Chores done, with every check passed: {self.done.total()}": self.done,
            "Along the way": self.exercised,
            "Damage": {**{name: len(of) for name, of in self.damage.items()}, "audit": self.audit},
        }
        lines = []
        for title, rows in sections.items():
            lines += [title, *(f"  {name:<52}{value:>8}" for name, value in rows.items())]
        for name, cases in self.damage.items():
            lines += [f"{name}: {case}" for case in cases[:5]]
        return "\n".join(lines)


class Office(contextlib.ExitStack):
    """`kinds` are the classes of its chores, and `chores` has one of each, by kind."""

    def __init__(self, folder, programs, seed, kinds):
        super().__init__()
        self.folder, self.programs = Path(folder), programs
        self.chores = {chore.kind: chore for chore in (kind(self) for kind in kinds)}
        self.temporary = self.folder / "tmp"
        self.guests = {}  # the process ids of workers that joined, by name
        self._dice = random.Random(seed)
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._unfinished = set()
        self._done, self._notes = Counter(dict.fromkeys(self.chores, 0)), Counter()
        self._damage = defaultdict(list)

    def __enter__(self):
        with contextlib.ExitStack() as undo:
            undo.push(self)
            self._open()
            undo.pop_all()
        return self

    def _open(self):
        closing.clear()
        self.temporary.mkdir(parents=True)
        self.provider = self.enter_context(Provider())
        self.provider.requests = deque(maxlen=0)
        self.provider.script = self._reply
        settings = {**SETTINGS, "TMPDIR": self.temporary}
        for chore in self.chores.values():
            settings |= chore.settings()
        self.engine = self.enter_context(Engine(self.folder, settings, self.programs))
        self.engine.start().connect(self.provider)
        self.user = patient(self.engine)
        self.enter_context(self.user.http)
        for chore in self.chores.values():
            chore.set_up()
        self._pool = self.enter_context(ThreadPoolExecutor(2 * MOST_AT_ONCE))
        self.callback(closing.set)
        self.keep(self._answer_questions, 0.1)

    def keep(self, doing, secs_apart):
        """Calls doing() again and again on a thread of its own, until the office closes."""

        def loop():
            while not closing.wait(secs_apart):
                with self._blaming(doing.__name__.strip("_").replace("_", " "), "a turn"):
                    doing()

        threading.Thread(target=loop, daemon=True).start()

    def note(self, what):
        with self._lock:
            self._notes[what] += 1

    def begin(self, kind):
        future = self._pool.submit(self._do, kind, f"{kind}{next(self._numbers):06}")
        self._unfinished = {future, *(one for one in self._unfinished if not one.done())}

    @property
    def is_full(self):
        return sum(not one.done() for one in self._unfinished) >= MOST_AT_ONCE

    def finish(self, faults):
        """Lets all work end, and counts the damage."""
        wait(self._unfinished)
        with contextlib.suppress(GaveUp):
            until(lambda: not self._under_way(), "the engine to be idle")
        damage = {
            "left under way": self._under_way(),
            "holds left": ["hold"] * holds_left(self.engine),
            "faults in the database": self._database_faults(),
        }
        for chore in self.chores.values():
            damage |= chore.review()
        damage |= {f"broken promises: {kind}": cases for kind, cases in self._damage.items()}
        kinds = dict(
            query(
                self.engine,
                "SELECT json_extract(record, '$.kind'), count(*) FROM journal"
                " WHERE json_extract(record, '$.inherited') IS NULL GROUP BY 1",
            )
        )
        exercised = {
            "missions": query(self.engine, "SELECT count(*) FROM missions")[0][0],
            "runs interrupted": kinds.get("interrupted", 0),
            "model replies committed": kinds.get("model_reply", 0),
            **dict(sorted(self._notes.items())),
        }
        return Report(faults, self._done, exercised, damage, audit_verdict(self.user))

    def _under_way(self):
        return [rows for rows in UNDER_WAY if query(self.engine, f"SELECT 1 FROM {rows} LIMIT 1")]

    def _database_faults(self):
        checks = ("integrity_check", "foreign_key_check")
        found = [row for check in checks for row in query(self.engine, f"PRAGMA {check}")]
        return [row for row in found if row != ("ok",)]

    @contextlib.contextmanager
    def _blaming(self, kind, name):
        try:
            yield
        except Exception:
            if not closing.is_set():
                case = f"{name}\n{traceback.format_exc(limit=-4)}"
                print(f"Broken: {case}", flush=True)
                with self._lock:
                    self._damage[kind].append(case)

    def _do(self, kind, name):
        with self._blaming(kind, name):
            self.chores[kind].do(name)
            with self._lock:
                self._done[kind] += 1

    def _owner(self, text):
        found = NAME.search(text)
        return self.chores[found[1]], found[0]

    def _reply(self, request):
        chore, name = self._owner(request.task)
        chore.asked[name] += 1
        self.note("model requests received")
        return chore.reply(request, name).but(delay=self._dice.uniform(0, MOST_MODEL_SECS))

    def _answer_questions(self):
        """A question that is still open after an outage comes up again next time."""
        for question in self.user.get("/v1/oversight/pending", per_page=100)["data"]:
            chore, name = self._owner(json.dumps(question["tool_call"]["params"]))
            decision = chore.decide(question, name)
            with contextlib.suppress(Unanswered):
                reply = self.user.http.post(f"/v1/oversight/{question['id']}/decide", json=decision)
                assert reply.is_success or reply.status_code == 404, reply.text
                if reply.is_success:
                    self.note(f"{question['type']}: {decision['decision']}".replace("_", " "))

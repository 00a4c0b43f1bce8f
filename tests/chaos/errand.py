"""A delegating mission with one side effect of each kind, and the checks on how it went.

Its task is a name, after which its files and its finding are called.
"""

import contextlib
import sqlite3
import time
from collections import Counter, defaultdict
from pathlib import Path

from tests.harness import PATIENCE, call, say, steps, team

LEAD, HELPER = "2", "3"


def query(engine, sql, *values):
    with (
        contextlib.closing(sqlite3.connect(engine.data / "tadpole.db", timeout=PATIENCE)) as db,
        db,
    ):
        return db.execute(sql, values).fetchall()


def allow_deletes(engine):
    for agent_id in (LEAD, HELPER):
        skills = engine.get(f"/v1/agents/{agent_id}")["skills"]
        engine.put(f"/v1/agents/{agent_id}", {"skills": [*skills, "delete_file"]})


def busy_worker(engine):
    """The name of the only worker that has any run."""
    [(worker_id,)] = query(engine, "SELECT DISTINCT worker FROM live WHERE worker IS NOT NULL")
    for name, pid in engine.pids().items():
        if f"--id\0{worker_id}\0" in Path(f"/proc/{pid}/cmdline").read_text():
            return name
    raise AssertionError(f"No process is worker {worker_id}")


def audit_verdict(engine):
    return engine.get("/v1/oversight/security/integrity")["status"]


def holds_left(engine):
    return query(
        engine,
        "SELECT (SELECT count(*) FROM holds)"
        " + (SELECT count(*) FROM accounts WHERE held <> 0 OR tokens_held <> 0)",
    )[0][0]


def conclude(request):
    """Owns up to any error, other than being told that the delete is not to be repeated."""
    [result] = request.results
    went_well = result.startswith("Deleted") or "chose not to repeat" in result
    return say(f"Tidied {request.task}." if went_well else result)


class Errands:
    """The provider's script, and the person who answers the engine's questions."""

    play = staticmethod(
        team(
            {
                LEAD: steps(lambda r: call("spawn_subagent", agent_id=HELPER, message=r.task)),
                HELPER: steps(
                    lambda r: call("share_finding", topic=r.task, finding="It is out of date."),
                    lambda r: call("write_file", filename=f"{r.task}.md", content=r.task),
                    lambda r: call("delete_file", filename=f"{r.task}.old"),
                    conclude,
                ),
            }
        )
    )

    def __init__(self, engine, witness):
        self.engine, self.witness = engine, witness
        self.decisions = Counter()
        self._asked_at = defaultdict(list)
        engine.provider.script = self.script
        allow_deletes(engine)

    def script(self, request):
        self._asked_at[request.task, request.agent_id, request.turn].append(time.time() * 1000)
        return self.play(request)

    def prepare(self, name):
        self.witness.plant(f"{name}.old")
        return name

    def decision_on(self, question):
        if question["type"] == "tool_call":
            return "approved"
        name = question["tool_call"]["params"]["filename"]
        return "retry" if self.witness.still_there(name) else "skip"

    def answer_questions(self):
        """Refusals are let pass: a question that is still open comes up again next time."""
        page = self.engine.http.get("/v1/oversight/pending", params={"per_page": 100})
        for question in page.json()["data"] if page.is_success else []:
            decision = self.decision_on(question)
            path = f"/v1/oversight/{question['id']}/decide"
            if self.engine.http.post(path, json={"decision": decision}).is_success:
                self.decisions[decision] += 1

    @staticmethod
    def result_of(name):
        finding = f"[{name}, from {HELPER}] It is out of date."
        return f"{HELPER} answered:\nTidied {name}.\n\nFindings that they shared:\n{finding}"

    def effects(self, names):
        """For each name, how often each side effect happened."""
        findings = Counter(query(self.engine, "SELECT topic FROM findings"))
        runs = Counter(query(self.engine, "SELECT task, agent_id FROM runs"))
        return {
            name: {
                "missions": runs[name, LEAD],
                "children": runs[name, HELPER],
                "findings": findings[name,],
                "writes": self.witness.writes(f"{name}.md"),
                "deletes": self.witness.deletes(f"{name}.old"),
            }
            for name in names
        }

    def paid_again(self):
        """The turns that the provider was asked for after their reply had been committed."""
        replies = query(
            self.engine,
            "SELECT task, agent_id, row_number() OVER (PARTITION BY run ORDER BY seq) - 1, at"
            " FROM journal JOIN runs ON runs.id = run"
            " WHERE agent_id IN (?, ?) AND json_extract(record, '$.kind') = 'model_reply'",
            LEAD,
            HELPER,
        )
        return [
            (task, agent_id, turn)
            for task, agent_id, turn, at in replies
            if int(max(self._asked_at[task, agent_id, turn])) > at
        ]

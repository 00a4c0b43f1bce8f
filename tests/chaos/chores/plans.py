"""Work in steps: plans, procedures and batches, each then forked, and evals."""

import csv
import io
import re
import shutil

from tests.harness import call, say, steps

from ..chore import Chore
from ..errand import query
from ..user import insist, one, remove, until


class Plan(Chore):
    """An agent's plan is reviewed. Each step runs once, after those that it depends on."""

    skills = ("plan",)
    NEEDS = {"a": [], "b": ["a"], "c": ["a"], "d": ["b", "c"]}
    WHOLE = "<d<b<a>><c<a>>>"

    def reply(self, request, name):
        if step := re.search(rf"{name} step (\w):(\S*)", request.task):
            return say(f"<{step[1]}{step[2]}>")
        planned = [
            {
                "id": step,
                "task": f"{name} step {step}:" + "".join(f"{{{{{need}}}}}" for need in needs),
                "depends_on": needs,
            }
            for step, needs in self.NEEDS.items()
        ]
        return steps(call("plan", goal=name, steps=planned))(request)

    def do(self, name):
        first = self.complete(name, replies=6, mode="plan", review_plan=True)
        assert self.WHOLE in first["result"] and len(first["runs"]) == 5, first["result"]
        assert self.WHOLE in self.fork(name, first, replies=3, step="b")["result"]


class Procedure(Chore):
    """Steps run in order. A fork at the second keeps the first, and runs the third afresh."""

    def set_up(self):
        super().set_up()
        (self.user.data / "workflows").mkdir(exist_ok=True)
        (self.user.data / "workflows/close.md").write_text("1. Count\n2. Bank\n3. Sign\n")

    def reply(self, request, name):
        number = re.search(r"step (\d) of", request.task)[1]
        return say(f"{number}({' '.join(answer for _, answer in request.history)})")

    def do(self, name):
        first = self.complete(name, replies=3, workflow="close.md")
        second = self.fork(name, first, replies=2, step="Bank")
        assert first["result"] == second["result"] == "3(1() 2(1()))"


class Batch(Chore):
    """Each file is worked on once. A fork at one file leaves the others' rows as they were."""

    skills = ("read_file",)
    FILES = ("a", "b", "c", "d")

    def reply(self, request, name):
        return steps(call("read_file", filename=re.search(rf"{name}/\w", request.task)[0]))(request)

    def table_of(self, mission):
        reply = self.user.http.get(f"/v1/missions/{mission['id']}/results.csv").raise_for_status()
        rows = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline=""))
        return [(row["file"], row["status"], row["result"]) for row in rows]

    def do(self, name):
        (self.folder / name).mkdir()
        for file in self.FILES:
            (self.folder / name / file).write_text(f"Old {file}")
        batch = {"pattern": f"{name}/*", "width": 2}
        first = self.complete(name, replies=8, message="Read {{file}}", batch=batch)
        rows = [(f"{name}/{file}", "completed", f"Old {file}") for file in self.FILES]
        assert self.table_of(first) == rows

        for file in self.FILES:
            (self.folder / name / file).write_text(f"New {file}")
        second = self.fork(name, first, replies=2, step=f"{name}/b", turn=1)
        rows[1] = (f"{name}/b", "completed", "New b")
        assert self.table_of(second) == rows
        shutil.rmtree(self.folder / name)


class Eval(Chore):
    """Every attempt is made once and passes, in a copy that goes with the suite."""

    skills = ("write_file",)

    def reply(self, request, name):
        return steps(call("write_file", filename="sum.md", content=name), say(name))(request)

    def do(self, name):
        user, suite = self.user, f"/v1/suites/{name}"

        def listed(what):
            return user.http.get(suite).json().get(what)

        def ended():
            report = user.get(f"/v1/evals/{started['id']}")
            return report["status"] != "running" and report

        expect = {"contains": [name], "files": ["sum.md"], "retries": 0}
        case = {"agent_id": self.agent, "message": name, "expect": expect}
        insist(lambda: user.post(f"{suite}/cases", case), lambda: listed("cases"))
        started = insist(
            lambda: user.post(f"{suite}/evals", {"repeat": 3, "width": 2}),
            lambda: one(listed("evals")),
        )
        attempts = until(ended, "the eval to end")["attempts"]
        assert [attempt["status"] for attempt in attempts] == ["passed"] * 3, attempts
        assert len({attempt["mission_id"] for attempt in attempts}) == 3
        assert not (self.folder / "sum.md").exists()
        remove(user, suite)

    def review(self):
        copies = query(self.user, "SELECT id FROM clusters WHERE copy_of IS NOT NULL")
        return {"copies of clusters left": copies}

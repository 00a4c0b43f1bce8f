"""Missions: delegation, oversight, budgets, failures, expectations and forks."""

import json
from collections import defaultdict

from tests.harness import call, http_error, say, steps
from tests.harness.inboxes import Hooks

from ..chore import PLENTY_USD, Chore
from ..errand import HELPER, LEAD, Errands, query
from ..user import insist, until
from ..witness import Witness


class Delegation(Chore):
    """Its side effects are counted at the end, so that even a late repeat shows."""

    def set_up(self):
        script = self.office.provider.script
        witness = self.office.enter_context(Witness(self.user.workspace()))
        self.errands = Errands(self.user, witness)
        self.office.provider.script = script
        self.agent, self.accepted = LEAD, {}
        for agent_id in (LEAD, HELPER):
            self.user.put(f"/v1/agents/{agent_id}", {"budget_usd": PLENTY_USD})

    def reply(self, request, name):
        return self.errands.script(request)

    def decide(self, question, name):
        return {"decision": self.errands.decision_on(question)}

    def do(self, name):
        self.accepted[name] = self.send(self.errands.prepare(name))
        self.ended(self.accepted[name])

    def review(self):
        rows = query(
            self.user, "SELECT m.id, m.outcome, result FROM missions m JOIN runs r ON r.id = root"
        )
        by_id = {mission_id: (outcome, result) for mission_id, outcome, result in rows}
        found = {name: by_id[id_] for name, id_ in self.accepted.items() if id_ in by_id}
        effects = self.errands.effects(self.accepted)
        return {
            "missions lost": [name for name in self.accepted if name not in found],
            "missions stuck or failed": [
                (name, end, effects[name])
                for name, end in found.items()
                if end != ("completed", self.errands.result_of(name)) or 0 in effects[name].values()
            ],
            "repeated side effects": [
                (name, kind) for name, of in effects.items() for kind, n in of.items() if n > 1
            ],
            "committed replies paid for again": self.errands.paid_again(),
        }


class Swarm(Chore):
    """Each ephemeral helper starts once, and is heard once."""

    skills = ("spawn_subagent",)
    HELPERS = ("ant", "bee", "cricket")

    def reply(self, request, name):
        if request.agent_id != self.agent:
            return say(f"<{request.agent_id}>")
        return steps(call("spawn_subagent", agent_ids=self.HELPERS, message=name))(request)

    def do(self, name):
        mission = self.complete(name, replies=5)
        assert len(mission["runs"]) == 4
        assert [mission["result"].count(f"<{one}>") for one in self.HELPERS] == [1, 1, 1]


class Approval(Chore):
    """A rejected call never runs, and the model hears each decision once."""

    skills = ("delete_file", "ask_operator")

    def reply(self, request, name):
        ask = call("ask_operator", question=f"Which year for {name}?")
        return steps(call("delete_file", filename=name), ask)(request)

    def decide(self, question, name):
        if question["type"] == "question":
            return {"decision": "answered", "answer": f"Last year for {name}."}
        return {"decision": "rejected", "reason": f"Legal needs {name}."}

    def do(self, name):
        (self.folder / name).write_text("Kept.")
        mission = self.complete(name, replies=3)
        refusal, answer = mission["results"]
        assert f"Legal needs {name}." in refusal and f"Last year for {name}." in answer
        assert len(self.user.journal(mission["id"], "approval_asked")) == 2
        (self.folder / name).unlink()


class Budget(Chore):
    """Greedy helpers never pass the cap, and all that the provider billed is on the books."""

    skills = ("spawn_subagent", "list_files")
    CAP_USD = 0.06

    def set_up(self):
        super().set_up()
        self.requests = defaultdict(list)

    def reply(self, request, name):
        self.requests[name].append(request)
        if (request.agent_id, request.turn) == (self.agent, 0):
            return call("spawn_subagent", agent_ids=["ant", "bee", "cricket"], message=name)
        return call("list_files", dir=f"turn-{request.turn}").but(output_tokens=2000)

    def do(self, name):
        mission = self.ended(self.send(name, budget_usd=self.CAP_USD), "budget_exceeded")
        usages = [request.usage for request in self.requests.pop(name, []) if request.usage]
        billed = self.user.price(sum(one[0] for one in usages), sum(one[1] for one in usages))
        assert billed <= mission["cost_usd"] <= self.CAP_USD, (billed, mission["cost_usd"])


class Cancel(Chore):
    """A mission is cancelled in the middle of a stream that would never end."""

    def reply(self, request, name):
        return say("And then").but(fault="stall")

    def do(self, name):
        mission_id = self.send(name)
        until(lambda: self.asked[name], "the model to be called")
        insist(lambda: self.user.http.post(f"/v1/missions/{mission_id}/cancel"))
        self.ended(mission_id, "cancelled")


class Failure(Chore):
    """A model falters, then refuses. The failure is announced, under one id however often."""

    def set_up(self):
        super().set_up()
        self.inbox = self.office.enter_context(Hooks())
        channel = {"kind": "webhook", "target": self.inbox.url(), "quiet_secs": 1}
        self.user.post("/v1/notifications/channels", channel | {"events": ["mission_failed"]})
        self.failed = []

    def reply(self, request, name):
        faltering = {1: http_error(503), 2: say("Half").but(fault="cut")}
        return faltering.get(request.attempt, http_error(400))

    def notices_of(self, mission_id):
        posts = [post for post in list(self.inbox.posts) if mission_id in post.text]
        return {post.headers["webhook-id"] for post in posts}

    def do(self, name):
        mission_id = self.ended(self.send(name), "failed")["id"]
        insist(lambda: self.user.post(f"/v1/agents/{self.agent}/reset"))
        until(lambda: self.notices_of(mission_id), f"the notice of {mission_id}")
        self.failed.append(mission_id)

    def review(self):
        return {"failures announced twice": [m for m in self.failed if len(self.notices_of(m)) > 1]}


class Expectation(Chore):
    """A wrong answer is handed back once, and only the right one completes."""

    def reply(self, request, name):
        return say(json.dumps({"total": 7 if request.hand_backs else "seven"}))

    def do(self, name):
        schema = {"type": "object", "properties": {"total": {"type": "number"}}}
        mission = self.complete(name, 2, expect={"schema": schema, "command": "grep -q 7"})
        assert json.loads(mission["result"]) == {"total": 7}


class Fork(Chore):
    """A fork at the last turn makes that call alone, and no tool runs again."""

    skills = ("write_file",)

    def reply(self, request, name):
        return steps(call("write_file", filename=name, content="Once."), say(name))(request)

    def do(self, name):
        first = self.complete(name, replies=2)
        (self.folder / name).unlink()
        second = self.fork(name, first, replies=1, turn=2)
        assert (second["result"], second["results"]) == (name, [])
        assert self.user.get(f"/v1/missions/{second['id']}/replay")["total"] == 2
        self.user.get(f"/v1/missions/{first['id']}/compare/{second['id']}")

"""A chore is one use of a feature, from start to finish, with the checks on how it went."""

import re
from collections import Counter

from tests.harness import say
from tests.harness.engine import ENDED

from .user import until

PLENTY_USD = 10**6
NAME = re.compile(r"([a-z]+)\d{6}")


class Chore:
    """Each time that it is done has a name, such as plan000007.

    The name is in every task and call, which leads the model's requests and the engine's
    questions back here. A chore has an agent and a cluster of its own, and many threads do it at
    once. It takes away what it made, so that only history grows.
    """

    skills = ()
    rounds_apart = 1  # in a soak

    def __init__(self, office):
        self.office = office
        self.kind = self.agent = self.cluster = type(self).__name__.lower()
        self.asked, self._intents = Counter(), Counter()

    def settings(self):
        """Starts any outside service, and returns what the engine must be started with."""
        return {}

    def set_up(self):
        self.staff(self.user)
        self.folder = self.user.workspace(self.cluster)

    def do(self, name):
        """Raises if a promise was broken."""
        raise NotImplementedError

    def reply(self, request, name):
        """The model's. It must not block."""
        return say(f"Done {name}.")

    def decide(self, question, name):
        return {"decision": "skip" if question["type"] == "unknown_outcome" else "approved"}

    def review(self):
        """Once the engine is idle: the cases of each kind of damage."""
        return {}

    @property
    def user(self):
        return self.office.user

    def note(self, what):
        self.office.note(what)

    def staff(self, engine):
        engine.create_agent(self.agent, skills=list(self.skills), budget_usd=PLENTY_USD)
        engine.post("/v1/clusters", {"id": self.cluster, "members": [self.agent]})

    def start(self, path, key, body):
        reply = self.user.request("POST", path, body, headers={"Idempotency-Key": key})
        return reply["mission_id"]

    def send(self, name, **task):
        return self.start(f"/v1/agents/{self.agent}/tasks", name, {"message": name, **task})

    def ended(self, mission_id, status="completed"):
        def look():
            mission = self.user.mission(mission_id)
            return mission["status"] in ENDED and mission

        mission = until(look, f"mission {mission_id} to end")
        assert mission["status"] == status, (mission_id, mission["status"], mission["error"])
        return mission

    def settled(self, name, mission_id, replies):
        """A mission that completes on just so many replies, with every request on record.

        It comes with the `results` of its own tool calls.
        """
        mission = self.ended(mission_id)
        own = [entry for entry in self.user.journal(mission_id) if not entry.get("inherited")]
        kinds = Counter(entry["kind"] for entry in own)
        self._intents[name] += kinds["model_call"]
        assert kinds["model_reply"] == replies, (mission_id, kinds)
        assert self.asked[name] <= self._intents[name], f"{mission_id} made an unrecorded call"
        return mission | {"results": [e["text"] for e in own if e["kind"] == "tool_result"]}

    def complete(self, name, replies=1, **task):
        return self.settled(name, self.send(name, **task), replies)

    def fork(self, name, mission, replies, **where):
        path = f"/v1/missions/{mission['id']}/fork"
        return self.settled(name, self.start(path, f"{name}-fork", where), replies)

    def check_once(self, times, result):
        """An unrepeatable call was made once, or at most once if a person chose to skip it."""
        was_skipped = "chose not to repeat" in result
        assert times == 1 or (was_skipped and times == 0), f"Made {times} times: {result}"
        return not was_skipped

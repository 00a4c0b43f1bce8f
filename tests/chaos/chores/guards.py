"""What holds a call back: hooks, rate limits and privacy mode."""

import time

from tests.harness import Provider, call, say, steps
from tests.harness.engine import ENDED

from ..chore import Chore
from ..user import insist, remove, until


class Hook(Chore):
    """A vetoed call never runs, and one that passes is seen before and after.

    The hooks are files, and run for every other chore's calls too.
    """

    skills = ("write_file",)
    SCRIPT = """#!/bin/sh
case $AGENT_CONTEXT in *'"hook"'*) ;; *) exit 0 ;; esac
name=${TOOL_PARAMS#*hook}
echo "%s $TOOL_PARAMS" >>"%s/hook${name%%%%.*}"
case $TOOL_PARAMS in *.secret*) echo "No secrets." >&2; exit 1 ;; esac
"""

    def set_up(self):
        super().set_up()
        self.seen = self.office.folder / "seen-by-hooks"
        self.seen.mkdir()
        for stage in ("pre", "post"):
            path = self.user.data / f"hooks/{stage}-tool/guard.sh"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.SCRIPT % (stage, self.seen))

    def reply(self, request, name):
        writes = [call("write_file", filename=f"{name}.{e}", content="A") for e in ("secret", "md")]
        return steps(*writes)(request)

    def do(self, name):
        veto, _ = self.complete(name, replies=3)["results"]
        assert "No secrets." in veto and not (self.folder / f"{name}.secret").exists(), veto
        lines = (self.seen / name).read_text().splitlines()
        seen = {(line.split()[0], ".secret" in line) for line in lines}
        assert seen == {("pre", True), ("pre", False), ("post", False)}, lines
        (self.folder / f"{name}.md").unlink()
        (self.seen / name).unlink()


class SavedHook(Chore):
    """It binds from when it is saved, in the sandbox, and goes while other chores' calls use it."""

    skills = ("write_file",)
    reply = Hook.reply

    def do(self, name):
        path = f"/v1/skills/hooks/{name}"
        script = f'if grep -q {name}.secret; then echo "No secrets." >&2; exit 1; fi'
        hook = {"name": name, "hook_type": "pre-tool", "content": script}
        insist(lambda: self.user.put(path, hook))
        veto, _ = self.complete(name, replies=3)["results"]
        assert "No secrets." in veto and not (self.folder / f"{name}.secret").exists(), veto
        (self.folder / f"{name}.md").unlink()
        remove(self.user, path)


class Rate(Chore):
    """A model gets no more calls than its limit, and those that wait go on once it is raised."""

    LIMIT, AMOUNT, CALLS_A_MINUTE = "rpm", 2, 2

    def do(self, name):
        def at_rest():
            missions = [self.user.mission(mission_id) for mission_id in sent]
            return all(
                mission["status"] in ENDED or mission["runs"][0]["waiting_for"] == "rate"
                for mission in missions
            )

        began, model = time.monotonic(), f"limited-{name[-6:]}"
        self.user.add_model(model, **{self.LIMIT: self.AMOUNT})
        path = f"/v1/agents/{self.agent}/tasks"
        task = {"message": name, "provider": "scripted", "model_id": model}
        sent = [self.start(path, f"{name}-{n}", task) for n in range(self.CALLS_A_MINUTE + 1)]
        until(at_rest, "each mission to end or to wait its turn")
        asked = self.asked[name]
        assert asked <= self.CALLS_A_MINUTE * (1 + (time.monotonic() - began) // 60), asked

        self.user.add_model(model, **{self.LIMIT: 1000 * self.AMOUNT})
        for mission_id in sent:
            assert self.ended(mission_id)["result"] == f"Done {name}."
        remove(self.user, f"/v1/infra/models/{model}")


class TokenRate(Rate):
    """Likewise for tokens. One reply uses up the minute's."""

    LIMIT, AMOUNT, CALLS_A_MINUTE = "tpm", 6000, 1

    def reply(self, request, name):
        return say(f"Done {name}.").but(output_tokens=self.AMOUNT)


class Privacy(Chore):
    """In a private cluster a local model works, and a cloud one is never asked."""

    def set_up(self):
        super().set_up()
        self.user.put(f"/v1/clusters/{self.cluster}", {"private": True})
        self.cloud = self.office.enter_context(Provider())
        provider = {"name": "Cloud", "protocol": "openai", "base_url": self.cloud.address()}
        self.user.put("/v1/infra/providers/cloud", provider | {"locality": "cloud"})
        self.user.add_model("distant", provider_id="cloud")

    def do(self, name):
        task = {"message": name, "provider": "cloud", "model_id": "distant"}
        sent = self.start(f"/v1/agents/{self.agent}/tasks", f"{name}-cloud", task)
        error = self.ended(sent, "failed")["error"]
        assert "rivacy mode blocked" in error and not self.asked[name], error
        insist(lambda: self.user.post(f"/v1/agents/{self.agent}/reset"))
        assert self.complete(name)["result"] == f"Done {name}."

    def review(self):
        return {"private tasks sent to the cloud": [one.task for one in self.cloud.requests]}

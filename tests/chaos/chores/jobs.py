"""Jobs, by the clock and by webhook."""

import hmac
import shutil
import time

from ..chore import Chore
from ..errand import query
from ..user import insist, one, remove, until

JOBS = "/v1/continuity/jobs"


class Job(Chore):
    def add(self, name, **fields):
        job = {"name": name, "agent_id": self.agent, "prompt": name, "deliver_folder": name}
        made = insist(
            lambda: self.user.post(JOBS, job | {"budget_usd": 10, **fields}),
            lambda: one(self.user.get(JOBS)["jobs"], name=name),
        )
        return f"{JOBS}/{made['id']}"

    def runs_of(self, job):
        runs = self.user.get(f"{job}/runs", limit=500)["runs"]
        return [run for run in runs if run["status"] != "skipped"]

    def wind_up(self, name, job):
        """Each run has one mission, which completes, and whose result is saved once."""

        def delivered():
            runs = self.runs_of(job)
            assert all(run["status"] in ("queued", "running", "completed") for run in runs), runs
            ways = [[way["status"] for way in run["deliveries"]] for run in runs]
            return ways == [["delivered"]] * len(runs) and runs

        runs = until(delivered, "every result to be delivered")
        [(missions,)] = query(
            self.user,
            "SELECT count(*) FROM missions m JOIN runs r ON r.id = root"
            " WHERE m.agent_id = ? AND instr(task, ?)",
            self.agent,
            name,
        )
        saved = [path.read_text() for path in (self.folder / name).glob("*.md")]
        assert missions == len({run["mission_id"] for run in runs}) == len(runs) == len(saved)
        assert all(f"Done {name}." in text for text in saved)
        remove(self.user, job)
        shutil.rmtree(self.folder / name)
        return runs


class Schedule(Job):
    """No due time fires twice."""

    def do(self, name):
        job = self.add(name, cron_expr="*/2 * * * * *", overlap="allow")
        until(lambda: len(self.runs_of(job)) >= 2, "two runs")
        insist(lambda: self.user.post(f"{job}/disable"))
        runs = self.wind_up(name, job)
        assert len({run["due_at"] for run in runs}) == len(runs), runs


class Webhook(Job):
    """A call that is sent until it is answered runs once."""

    def call(self, hook, body):
        at = str(int(time.time()))
        mac = hmac.new(hook["secret"].encode(), f"{at}.{body}".encode(), "sha256").hexdigest()
        headers = {"X-Tadpole-Timestamp": at, "X-Tadpole-Signature": f"sha256={mac}"}
        reply = insist(lambda: self.user.http.post(hook["path"], content=body, headers=headers))
        assert reply.status_code in (202, 409), reply.text

    def do(self, name):
        job = self.add(name, cron_expr="0 0 0 1 1 * 2099", overlap="queue")
        hook = insist(lambda: self.user.post(f"{job}/webhook"))
        for order in range(2):
            self.call(hook, f"Order {order}")
        assert len(self.wind_up(name, job)) == 2

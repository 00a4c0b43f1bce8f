"""What becomes of the record: backups, erasure, evidence packs and exported spans."""

import subprocess
import threading

from tests.harness import call, say, steps
from tests.harness.inboxes import Hooks
from tests.harness.packs import Pack

from ..chore import Chore
from ..errand import query
from ..user import PATIENCE, until


class Backup(Chore):
    """A backup taken under load, or while the engine is down, is sound and its log SECURE."""

    rounds_apart = 20  # its cost grows with history
    FILES_CHANGED = 3

    def set_up(self):
        self.one_at_a_time = threading.Lock()

    def run(self, *words):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with self.user.spawn(*words, **options) as process:
            return process.communicate(timeout=PATIENCE)[0], process.returncode

    def do(self, name):
        archive = self.office.folder / f"{name}.tar.gz"
        with self.one_at_a_time:
            said, status = self.run("backup", archive)
            assert status in (0, self.FILES_CHANGED), said
            said, status = self.run("restore", archive, "--check")
            assert status == 0, said
        archive.unlink()


class Erasure(Chore):
    """An erased mission's words go, and its cost stays."""

    rounds_apart = 20  # it empties the write-ahead log, which must stay flat without its help

    def do(self, name):
        mission = self.complete(name)
        path = f"/v1/missions/{mission['id']}"
        reply = self.user.http.delete(path)
        assert reply.is_success or reply.status_code == 410, reply.text
        until(lambda: self.user.get(path)["erased"]["scrubbed"], "the scrub")
        after = self.user.get(path)
        assert name not in str(after) and after["cost_usd"] == mission["cost_usd"] > 0
        assert self.user.http.get(f"{path}/journal").status_code == 410
        for table, text in (("journal", "record"), ("runs", "task"), ("audit", "content")):
            assert not query(self.user, f"SELECT 1 FROM {table} WHERE instr({text}, ?)", name), (
                table
            )


class Evidence(Chore):
    """Both verifiers pass a pack, which holds the file that its mission wrote."""

    skills = ("write_file",)

    def reply(self, request, name):
        return steps(call("write_file", filename=name, content=name), say("Done."))(request)

    def do(self, name):
        pack = Pack.of(self.user, self.complete(name, replies=2)["id"])
        assert (report := pack.verify())["status"] == "VERIFIED", report
        assert pack.deliverables() == {name: name.encode()}
        pack.path.unlink()
        (self.folder / name).unlink()


class Export(Chore):
    """Every mission's spans reach the collector."""

    def settings(self):
        self.collector = self.office.enter_context(Hooks())
        self.collector.posts = self
        self.awaited = set()
        return {
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.collector.url(""),
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
        }

    def append(self, post):
        """In place of keeping every post."""
        self.awaited.difference_update([one for one in list(self.awaited) if one in post.text])

    def do(self, name):
        trace = f"{int(name[-6:]) + 1:032x}"
        self.awaited.add(trace)
        headers = {"Idempotency-Key": name, "traceparent": f"00-{trace}-{1:016x}-01"}
        self.user.request(
            "POST", f"/v1/agents/{self.agent}/tasks", {"message": name}, headers=headers
        )
        until(lambda: trace not in self.awaited, "the mission's spans")

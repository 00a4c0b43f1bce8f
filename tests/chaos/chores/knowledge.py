"""Memory, with an embedder, and what fills it: notes, sources and lessons."""

import shutil
from collections import deque

from tests.harness import call, say, steps
from tests.harness.documents import docx, paragraph
from tests.harness.embedder import Embedder

from ..chore import PLENTY_USD, Chore
from ..user import insist, one, remove, until


class Searching(Chore):
    def found(self, name, mode):
        """The passages in this cluster's memory that have the name."""
        asked = {"query": name, "mode": mode, "scope": "cluster", "owner": self.cluster}
        reply = self.user.get("/v1/search/memory", **asked, limit=50)
        entries = reply["entries"] if reply["mode"] == mode else []
        return sorted(entry["text"].strip() for entry in entries if name in entry["text"])


class Memory(Searching):
    """A note is kept once, found by the run at once, and embedded in the end."""

    skills = ("remember", "search_memory")

    def set_up(self):
        super().set_up()
        embedder = self.office.enter_context(Embedder())
        embedder.batches = deque(maxlen=0)
        provider = {"name": "Embedder", "protocol": "openai", "base_url": embedder.address()}
        self.user.put("/v1/infra/providers/embedder", provider)
        terms = {"usd_per_mtok": 1, "budget_usd": PLENTY_USD}
        self.user.put("/v1/memory/embedder", {"provider": "embedder", "model": "words", **terms})

    def reply(self, request, name):
        keep = call("remember", text=f"Pond {name} is deep.", scope="cluster")
        return steps(keep, call("search_memory", query=name))(request)

    def do(self, name):
        notes, text = f"/v1/clusters/{self.cluster}/memories", f"Pond {name} is deep."
        _, hits = self.complete(name, replies=3)["results"]
        assert text in hits, hits
        assert until(lambda: self.found(name, "vector"), "the note to be embedded") == [text]
        remove(self.user, f"{notes}/{one(self.user.get(notes)['entries'], text=text)['id']}")
        assert not self.found(name, "keyword")


class Source(Searching):
    """After each sync, memory holds just what the folder does."""

    def synced(self, source):
        def at_rest():
            shown = self.user.get(source)
            return shown["status"] != "syncing" and shown

        shown = until(at_rest, "the sync to end")
        assert shown["status"] != "error", shown

    def do(self, name):
        user, folder = self.user, self.folder / name
        wanted = {"uri": f"{self.cluster}/{name}", "scope": "cluster", "owner": self.cluster}
        folder.mkdir()
        (folder / "a.md").write_text(f"A {name}")
        (folder / "b.txt").write_text(f"B {name}")
        (folder / "c.docx").write_bytes(docx(paragraph(f"C {name}")))
        added = insist(
            lambda: user.post("/v1/sources", wanted),
            lambda: one(user.get("/v1/sources"), uri=wanted["uri"]),
        )
        source = f"/v1/sources/{added['id']}"
        self.synced(source)
        assert (found := self.found(name, "keyword")) == [f"{c} {name}" for c in "ABC"], found

        (folder / "a.md").unlink()
        (folder / "b.txt").write_text(f"New B {name}")
        insist(lambda: user.post(f"{source}/sync"))
        self.synced(source)
        assert (found := self.found(name, "keyword")) == [f"C {name}", f"New B {name}"], found

        remove(user, source)
        until(lambda: not self.found(name, "keyword"), "its text to leave memory")
        shutil.rmtree(folder)


class Lesson(Chore):
    """One debrief teaches one lesson, which has one line in the file until it is taken back."""

    def set_up(self):
        super().set_up()
        self.user.put("/v1/agents/99", {"budget_usd": PLENTY_USD})
        self.file = self.user.data / "directives/LONG_TERM_MEMORY.md"

    def reply(self, request, name):
        if request.agent_id != "99":
            return say("Done.")
        return say(f"It went well.\nLESSON: Check account {name[-6:]} before closing.")

    def do(self, name):
        def debrief():
            shown = self.user.get(f"/v1/missions/{mission_id}/debrief")
            return shown["status"] not in ("waiting", "writing") and shown

        def lines():
            return self.file.read_text().count(f"account {name[-6:]}")

        mission_id = self.ended(self.send(name, analysis=True))["id"]
        (lesson,) = until(debrief, "the debrief")["lessons"]
        path = f"/v1/lessons/{lesson['id']}"
        assert lesson["times_learned"] == 1, lesson
        if lesson["status"] == "pending":  # its run recalled a note of another node's
            insist(lambda: self.user.http.post(f"{path}/approve"))
        assert until(lines, "the lesson's line") == 1
        insist(lambda: self.user.http.post(f"{path}/revert"))
        until(lambda: not lines(), "the line to go")
        assert self.user.get(path)["status"] == "reverted"

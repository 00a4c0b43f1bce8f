"""Receipts: what a mission did, whatever its model says."""

import hashlib
import uuid

import pytest

from tests.harness import call, calls, say, steps, team, wait_until
from tests.harness.documents import pdf, text_at
from tests.harness.engine import ENDED
from tests.harness.site import Site

SETTINGS = {"FETCH_ALLOW": "127.0.0.1"}
SKILLS = ["read_file", "write_file", "delete_file", "grep_search", "query_table", "terminal"]
SKILLS += ["fetch_url", "archive_to_vault", "spawn_subagent"]


def sha(data):
    return hashlib.sha256(data if isinstance(data, bytes) else data.encode()).hexdigest()


class Desk:
    """An agent with a cluster of its own."""

    def __init__(self, engine):
        self.engine = engine
        self.agent = engine.create_agent(uuid.uuid4().hex, skills=SKILLS)
        self.cluster = self.agent
        engine.post("/v1/clusters", {"id": self.cluster, "name": "A desk"})
        self.folder = engine.workspace(self.cluster)
        self.folder.mkdir(exist_ok=True)

    def begin(self, script, message="Do the work.", **fields):
        self.engine.provider.script = script
        self.id = self.engine.send(self.agent, message, cluster_id=self.cluster, **fields)

    def run(self, *turns, decide=None, script=None, **fields):
        """Decides every question alike, and returns the receipt."""

        def ended():
            for entry in self.engine.get_all("/v1/oversight/pending"):
                decision = decide or {"decision": "approved"}
                self.engine.post(f"/v1/oversight/{entry['id']}/decide", decision)
            self.mission = self.engine.mission(self.id)
            return self.mission["status"] in ENDED

        self.begin(script or steps(*turns), **fields)
        wait_until(ended, "the mission to end")
        assert self.mission["status"] == "completed"
        return self.receipt()

    def receipt(self, **query):
        return self.engine.get(f"/v1/missions/{self.id}/receipt", **query)


@pytest.fixture
def desk(shared):
    return Desk(shared)


def handled(receipt):
    return [(file["action"], file["path"], file.get("sha256")) for file in receipt["files"]]


def test_files_have_the_hashes_of_the_bytes_that_were_handled(desk):
    given = {
        "notes.txt": "\ufeffCafé\r\n".encode("utf-16-le"),
        "paper.pdf": pdf(text_at(72, 700, "Frogs")),
        "pay.csv": b"name,amount\nAda,2\n",
        "found.md": b"a needle\n",
        "old.bin": b"\0\1",
    }
    for name, data in given.items():
        (desk.folder / name).write_bytes(data)
    receipt = desk.run(
        calls(call("read_file", path="./notes.txt"), call("read_file", filename="missing.md")),
        calls(call("read_file", filename="notes.txt"), call("read_file", filename="paper.pdf")),
        call("query_table", sql="SELECT sum(amount) FROM pay"),
        call("grep_search", query="needle"),
        call("write_file", filename="out//a.md", content="one"),
        call("write_file", filename="out/a.md", content="two"),
        call("delete_file", filename="old.bin"),
        call("archive_to_vault", filename=desk.agent, content="Kept."),
        say("Done."),
    )
    note = next(desk.engine.folder.glob(f"**/vault/{desk.agent}.md"))
    assert handled(receipt) == [
        *(("read", name, sha(given[name])) for name in list(given)[:4]),
        ("written", "out/a.md", sha("one")),
        ("written", "out/a.md", sha("two")),
        ("deleted", "old.bin", sha(given["old.bin"])),
        ("written", note.name, sha(note.read_bytes())),
    ]
    first, second, _, kept = receipt["files"][4:]
    assert (first["superseded"], second.get("superseded"), kept["vault"]) == (True, None, True)
    assert receipt["files"][0]["bytes"] == len(given["notes.txt"])
    assert (receipt["model_calls"], receipt["tool_calls"], receipt["gaps"]) == (9, 10, [])
    assert receipt["cost_usd"] == desk.mission["cost_usd"] > 0
    assert receipt["tokens"] == desk.mission["tokens"]


def test_what_code_changed_is_found_even_if_it_fails(desk):
    for name in ("kept", "edited", "gone"):
        (desk.folder / name).write_text("old")
    command = "mkdir d; printf 1 > d/made; touch -r edited /tmp/t; printf new > edited; "
    command += "touch -r /tmp/t edited; rm gone; ln -s kept link; exit 3"
    receipt = desk.run(call("execute_shell", command=command), say("Done."))
    assert handled(receipt) == [
        ("written", "d/made", sha("1")),
        ("written", "edited", sha("new")),
        ("deleted", "gone", None),
    ]
    assert all(file["observed"] for file in receipt["files"])
    [ran] = receipt["commands"]
    assert (ran["command"], ran["outcome"], ran["exit_status"]) == (command, "failed", 3)
    [approval] = receipt["approvals"]
    assert (approval["summary"], approval["decision"]) == (command, "approved")
    assert approval["by"] == "operator"


def test_pages_and_standing_approvals_are_listed(desk):
    with Site() as site:
        page = site.serve("/page", "<p>Frogs</p>")
        receipt = desk.run(
            call("fetch_url", url=site.redirect("/old", page)),
            call("fetch_url", url=site.url + "/none"),
            say("Done."),
            decide={"decision": "approved", "scope": "mission"},
        )
    assert [(one["url"], one["outcome"], one.get("sha256")) for one in receipt["pages"]] == [
        (page, "succeeded", sha("<p>Frogs</p>")),
        (site.url + "/none", "failed", None),
    ]
    assert [one.get("standing") for one in receipt["approvals"]] == [None, True]


def test_a_rejected_command_is_not_listed_as_run(desk):
    rejection = {"decision": "rejected", "reason": "No."}
    receipt = desk.run(call("execute_shell", command="touch x"), say("I ran it."), decide=rejection)
    assert receipt["commands"] == receipt["files"] == []
    assert [(one["decision"], one["reason"]) for one in receipt["approvals"]] == [
        ("rejected", "No.")
    ]


def test_a_runs_receipt_covers_those_below_it_and_no_others(desk):
    def writer(name):
        return steps(call("write_file", filename=name, content=name), say("Done."))

    lead = steps(call("spawn_subagent", agent_ids=["one", "two"], message="Write."), say("Done."))
    whole = desk.run(script=team({desk.agent: lead, "one": writer("1"), "two": writer("2")}))
    top, one, _ = desk.mission["runs"]
    assert desk.receipt(run_id=top["id"]) == whole | {"run_id": top["id"]}
    part = desk.receipt(run_id=one["id"])
    assert (handled(part), part["cost_usd"]) == ([("written", "1", sha("1"))], one["cost_usd"])

    refused = desk.engine.http.get(f"/v1/missions/{desk.id}/receipt?run_id={top['id'] + 9}")
    assert (refused.status_code, "has no run" in refused.text) == (404, True)

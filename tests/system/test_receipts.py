"""Receipts: what a mission did, whatever its model says."""

import hashlib
import sqlite3
import uuid
from contextlib import closing

import pytest

from tests.harness import Gate, call, calls, http_error, mcp_servers, say, steps, team, wait_until
from tests.harness.documents import pdf, text_at
from tests.harness.engine import ENDED
from tests.harness.site import Site

SETTINGS = {"FETCH_ALLOW": "127.0.0.1", "MAX_CLUSTERS": 50}
SKILLS = ["read_file", "write_file", "delete_file", "grep_search", "query_table", "terminal"]
SKILLS += ["fetch_url", "archive_to_vault", "spawn_subagent"]
PERMISSIONS = ["filesystem:read", "filesystem:write"]


def sha(data):
    return hashlib.sha256(data if isinstance(data, bytes) else data.encode()).hexdigest()


class Desk:
    """An agent with a cluster of its own."""

    def __init__(self, engine, skills=SKILLS):
        self.engine = engine
        self.agent = engine.create_agent(uuid.uuid4().hex, skills=skills)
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


def flagged(holder):
    return [(flag["kind"], flag.get("path") or flag["quote"]) for flag in holder["flags"]]


def test_a_file_that_was_not_saved_is_flagged_wherever_the_result_goes(desk):
    engine = desk.engine
    receipt = desk.run(say("I saved report.md"))
    assert flagged(receipt) == flagged(desk.mission) == [("unsaved_file", "report.md")]
    warning = "The result says that report.md was saved, but no run wrote it."
    assert receipt["flags"][0]["text"] == warning

    shown = engine.cli("receipt", desk.id)
    assert (shown.returncode, f"Flag: {warning}" in shown.stdout) == (1, True)
    sent = engine.cli("send", desk.agent, "Write it.", "--quiet")
    assert (sent.stdout, sent.stderr) == ("I saved report.md\n", f"tadpole: warning: {warning}\n")

    job = {"agent_id": desk.agent, "name": "Daily", "prompt": "Write it.", "deliver_folder": "out"}
    job |= {"cluster_id": desk.cluster, "cron_expr": "0 0 0 1 1 * 2099"}
    engine.post(f"/v1/continuity/jobs/{engine.post('/v1/continuity/jobs', job)['id']}/run")
    [delivered] = wait_until(lambda: list(desk.folder.glob("out/*.md")), "the delivery")
    assert delivered.read_text().endswith(f"Warning from the engine: {warning}\n")


def test_a_claim_stands_only_on_a_write(desk):
    (desk.folder / "given.md").write_text("Given.")
    (desk.folder / "taken").write_text("A file.")
    receipt = desk.run(
        call("read_file", filename="given.md"),
        call("write_file", filename="out/real.md", content="Real."),
        call("write_file", filename="taken/failed.md", content="No."),
        call("execute_shell", command="echo 1 > chart.csv"),
        say(
            "Saved real.md, chart.csv, taken/failed.md and final/real.md. "
            "The summary is in given.md."
        ),
    )
    failed, misplaced = receipt["flags"]
    assert (failed["path"], "An attempt failed" in failed["text"]) == ("taken/failed.md", True)
    assert misplaced["text"].endswith("The file out/real.md was written.")

    again = desk.run(say("I saved it to chart.csv, and I updated out/real.md."), follows=desk.id)
    assert flagged(again) == [("unsaved_file", "out/real.md")]
    assert flagged(desk.run(say("I saved chart.csv."))) == [("unsaved_file", "chart.csv")]


def test_a_helpers_false_claim_is_flagged_though_its_lead_makes_up_for_it(desk):
    lead = steps(
        call("spawn_subagent", agent_id="helper", message="Write."),
        call("write_file", filename="notes.md", content="Notes."),
        say("I saved notes.md."),
    )
    [flag] = desk.run(script=team({desk.agent: lead}, others=say("Saved to notes.md.")))["flags"]
    assert (flag["agent_id"], "only afterwards" in flag["text"]) == ("helper", True)
    assert desk.mission["flags"] == []


def standing(receipt):
    return [
        (one["status"], one["passage"] and (one["passage"]["source"], one["passage"]["place"]))
        for one in receipt["citations"]
    ]


def test_quotes_are_checked_against_what_was_read(desk):
    (desk.folder / "terms.md").write_text(
        "# Terms\n\nWe don’t refund long-\nterm plans after 30 days."
    )
    (desk.folder / "unread.md").write_text("Support is free for life.")
    (desk.folder / "paper.pdf").write_bytes(
        pdf(text_at(72, 700, "An opening page."), text_at(72, 700, "Frogs sing at night."))
    )
    answer = """
        "We don't refund long-term plans" (terms.md)
        “Frogs sing at night.” (paper.pdf, page 2)
        "Toads prefer dry land" [Toads](URL)
        "We don't refund long-term plans after 90 days" (terms.md)
        "Everyone loves our prices" (terms.md)
        "Frogs sing at night" (terms.md)
        "Support is free for life" (unread.md)
    """
    with Site() as site:
        url = site.serve("/toads", "<p>Toads <b>prefer</b> <a href='/x'>dry</a> land.</p>")
        receipt = desk.run(
            calls(*(call("read_file", filename=name) for name in ("terms.md", "paper.pdf"))),
            call("fetch_url", url=url),
            say(answer.replace("URL", url)),
            cite=True,
        )
    assert "Every quote is checked" in desk.engine.provider.requests[0].system
    assert standing(receipt) == [
        ("verified", ("terms.md", "line 3")),
        ("verified", ("paper.pdf", "page 2")),
        ("verified", (url, None)),
        ("not_found", ("terms.md", "line 3")),
        ("not_found", None),
        ("misattributed", ("paper.pdf", "page 2")),
        ("unread", None),
    ]
    passage = receipt["citations"][0]["passage"]
    assert (
        passage["before"] + passage["text"] + passage["after"]
        == (desk.folder / "terms.md").read_text()
    )
    assert passage["text"] == "We don’t refund long-\nterm plans"
    invented = [("unverified_quote", one["quote"]) for one in receipt["citations"][3:]]
    assert flagged(receipt) == flagged(desk.mission) == invented

    (desk.folder / "terms.md").write_text("Everyone loves our prices.")
    assert desk.receipt() == receipt
    later = desk.run(say('"Frogs sing at night" (paper.pdf)'), follows=desk.id)
    assert later["citations"][0]["passage"]["mission_id"] == receipt["mission_id"]
    assert "Every quote is checked" not in desk.engine.provider.requests[-1].system


def test_an_agent_is_no_source_for_itself(desk):
    (desk.folder / "log.txt").write_text("The pump failed twice.")
    lead = steps(
        call("write_file", filename="mine.md", content='Sales doubled.\n"Costs fell" (log.txt)'),
        call("read_file", filename="mine.md"),
        call("execute_shell", command="cat log.txt; echo Profits soared"),
        call("spawn_subagent", agent_id="helper", message="Say that nobody complained."),
        say(
            '"Sales doubled" (mine.md), "Profits soared" (log.txt), "nobody complained" (log.txt), '
            '"The pump failed twice" (log.txt).'
        ),
    )
    receipt = desk.run(script=team({desk.agent: lead}, others=say("Indeed nobody complained.")))
    assert [(one["status"], one["file"]) for one in receipt["citations"]] == [
        ("own_words", None),
        ("own_words", None),
        ("not_found", None),
        ("verified", None),
        ("own_words", "mine.md"),
    ]


def test_searches_memory_and_long_files_are_sources(desk):
    (desk.folder / "hay.md").write_text("Hay.\nA needle lies here.\n")
    (desk.folder / "hay.pdf").write_bytes(pdf(text_at(72, 700, "One needle is in print.")))
    filler = "Filler line.\n" * 1889
    (desk.folder / "long.txt").write_text(f"{filler}It starts here\nand it ends over there.\n")
    desk.engine.post("/v1/memory/notes", {"text": "The zeppelin is moored behind the mill."})

    def read_on(request):
        assert "It starts here" in request.results[0] and "ends over" not in request.results[0]
        offset = int(request.results[0].rpartition(" ")[2].strip(".]"))
        return call("read_file", filename="long.txt", offset=offset)

    answer = """"A needle lies here" (hay.md) "needle is in print" (hay.pdf)
        "starts here and it ends" (long.txt) "moored behind the mill" (memory)"""
    receipt = desk.run(
        call("grep_search", query="needle"),
        call("read_file", filename="long.txt"),
        read_on,
        say(answer),
        message="Find the zeppelin moored at the mill.",
    )
    assert standing(receipt) == [
        ("verified", ("hay.md", "line 2")),
        ("verified", ("hay.pdf", "page 1")),
        ("verified", ("long.txt", None)),
        ("verified", ("memory", None)),
    ]
    assert desk.engine.cli("receipt", desk.id).returncode == 0


def test_skills_servers_and_search_excerpts_are_accounted_for(start_engine, tmp_path):
    with Site() as site:
        engine = start_engine(WIKIPEDIA_URL=site.url)
        hits = [{"title": name, "snippet": f"{name}s eat flies"} for name in ("Frog", "Toad")]
        site.serve("/w/api.php", {"query": {"search": hits}})
        script = {"description": "Draws.", "execution_command": "bash run.sh", "name": "draw"}
        script |= {"files": {"run.sh": "printf 1 > art.svg"}, "permissions": PERMISSIONS}
        engine.put("/v1/skills/scripts/draw", script)
        mcp_servers.add(engine, "drive", mcp_servers.scripted(tmp_path / "log"))
        desk = Desk(engine, ["draw", "mcp_drive*", "web_search"])
        answer = f"""I saved art.svg, away.md and none.md. "Toads eat flies" ({site.url}/wiki/Toad)
            "Frogs eat flies" ({site.url}/wiki/Toad)"""
        receipt = desk.run(
            calls(
                call("draw"),
                call("mcp_drive_grow", text="away.md"),
                call("web_search", query="flies"),
            ),
            say(answer),
        )
    assert handled(receipt) == [("written", "art.svg", sha("1"))]
    assert [(one["tool"], one["outcome"]) for one in receipt["commands"] + receipt["actions"]] == [
        ("draw", "succeeded"),
        ("mcp_drive_grow", "succeeded"),
    ]
    assert receipt["pages"][0]["query"] == "flies"
    assert flagged(receipt) == [
        ("unsaved_file", "none.md"),
        ("unverified_quote", "Frogs eat flies"),
    ]


def test_an_old_journal_and_a_cut_off_command_say_what_is_missing(desk):
    desk.run(call("write_file", path="./a.md", content="A."), say("I saved a.md."))
    with closing(sqlite3.connect(next(desk.engine.folder.glob("**/*.db")))) as db, db:
        db.execute("UPDATE journal SET record = json_remove(record, '$.files')")
    old = desk.receipt()
    assert (handled(old), old["flags"]) == ([("written", "a.md", None)], [])
    assert "kept no hashes" in old["gaps"][0]

    desk.begin(steps(call("execute_shell", command="touch begun; sleep 600")))
    [asked] = wait_until(lambda: desk.engine.get_all("/v1/oversight/pending"), "a question")
    assert desk.receipt()["approvals"][0]["decision"] == "pending"
    desk.engine.post(f"/v1/oversight/{asked['id']}/decide", {"decision": "approved"})
    wait_until((desk.folder / "begun").exists, "the command")
    desk.engine.post(f"/v1/missions/{desk.id}/cancel")
    cut = desk.receipt()
    assert (cut["commands"][0]["outcome"], "cut off" in cut["gaps"][0]) == ("unknown", True)


def test_a_model_call_that_is_cut_off_explains_the_totals(desk):
    gate = Gate()
    desk.begin(say("Too late.").after(gate))
    gate.wait_for(1)
    assert desk.receipt()["gaps"] == []

    desk.engine.post(f"/v1/missions/{desk.id}/cancel")
    mission, receipt = desk.engine.wait(desk.id), desk.receipt()
    assert receipt["cost_usd"] == mission["cost_usd"] > 0 == receipt["tokens"] < mission["tokens"]
    assert "model call was cut off" in receipt["gaps"][0]

    refused_once = desk.run(
        lambda request: say("Yes.") if request.attempt > 1 else http_error(429), message="Again."
    )
    assert (refused_once["gaps"], refused_once["tokens"]) == ([], desk.mission["tokens"])


def test_a_fork_may_rest_on_what_it_inherited(desk):
    (desk.folder / "a.md").write_text("Frogs sing.")
    both = calls(
        call("read_file", filename="a.md"), call("write_file", filename="b.md", content="B")
    )
    desk.run(both, say('I saved b.md. "Frogs sing" (a.md)'))
    desk.id = desk.engine.post(f"/v1/missions/{desk.id}/fork", {"turn": 2})["mission_id"]
    cost = desk.engine.wait(desk.id, ["completed"])["cost_usd"]
    receipt = desk.receipt()
    assert (receipt["flags"], standing(receipt)) == ([], [("verified", ("a.md", "line 1"))])
    assert [file["inherited"] for file in receipt["files"]] == [True, True]
    assert (receipt["cost_usd"], receipt["model_calls"], receipt["tool_calls"]) == (cost, 1, 0)

"""Erasing missions, on request and by retention."""

import contextlib
import json
import os
import sqlite3

from tests.harness import Gate, call, calls, http_error, say, steps, team, wait_until
from tests.harness.engine import reserve_port

SECURITY = "/v1/oversight/security"
DAY_MS = 86_400_000
TOOLS = ["remember", "share_finding", "update_working_memory", "ask_operator", "write_file"]


def sql(engine, statement, *values):
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db, db:
        return db.execute(statement, values).fetchall()


def without_gaps(database):
    """All but the unused middle of each b-tree page, which only compacting is sure to clear."""
    pages = [database[at : at + 4096] for at in range(0, len(database), 4096)]
    return b"".join(
        page[int.from_bytes(page[5:7], "big") :] if page[0] in (2, 5, 10, 13) else page
        for page in pages
    )


def holders(engine, word, compacted=False):
    """The data folder's files that have the word in their bytes."""
    files = {path: path.read_bytes() for path in engine.data.rglob("*") if path.is_file()}
    if not compacted:
        files[engine.data / "tadpole.db"] = without_gaps(files[engine.data / "tadpole.db"])
    return {path.name for path, held in files.items() if word.encode() in held.lower()}


def erase(engine, mission, **query):
    return engine.http.delete(f"/v1/missions/{mission}", params=query)


def scrubbed(engine):
    wait_until(lambda: not engine.get("/v1/engine/storage")["unscrubbed_missions"], "the scrub")


def integrity(engine):
    return engine.get(f"{SECURITY}/integrity")


def taught(engine, mission):
    path = f"/v1/missions/{mission}/debrief"
    wait_until(lambda: engine.get(path)["status"] == "completed", "the debrief")
    wait_until(lambda: all(one["in_file"] for one in engine.get_all("/v1/lessons")), "filing")


def test_no_byte_of_an_erased_mission_is_left(engine):
    word = "zqxwombatk"
    engine.create_agent("clerk", skills=TOOLS)
    engine.post("/v1/agents/clerk/memories", {"text": "The stapler is in the cupboard."})
    engine.provider.script = say("Untouched.")
    other = engine.complete("3", "Another matter.")
    work = steps(
        calls(
            call("remember", text=f"About {word}. " * 120, scope="cluster"),
            call("share_finding", topic=word, finding=f"Found {word}."),
            call("update_working_memory", memory=f"Mind {word}."),
            call("write_file", filename="out.md", content="Plain."),
        ),
        call("ask_operator", question=f"Is it {word}?"),
        say(f"It is {word}."),
    )
    lesson = say(f"Fine.\nLESSON: Always greet {word} politely before asking questions.")
    engine.provider.script = team({"99": lesson}, others=work)
    fields = {"name": word, "primary_goal": word, "analysis": True}
    mission = engine.send("clerk", f"Tell me of {word}. " * 300, **fields)
    (asked,) = wait_until(lambda: engine.get_all("/v1/oversight/pending"), "the question")
    assert "has not ended" in erase(engine, mission).json()["detail"]
    engine.post(f"/v1/oversight/{asked['id']}/decide", {"decision": "answered", "answer": word})
    before = engine.wait(mission, ["completed"])
    taught(engine, mission)
    engine.provider.script = say(f"Still {word}.")
    fork = engine.wait(engine.post(f"/v1/missions/{mission}/fork", {"turn": 3})["mission_id"])["id"]
    follow_up = engine.complete("clerk", "And then?", follows=mission)["id"]
    spent = engine.get("/v1/agents/clerk")["costUsd"]
    assert "LONG_TERM_MEMORY.md" in holders(engine, word)

    preview = engine.get(f"/v1/missions/{mission}/erasure")
    assert erase(engine, mission).status_code == 409
    answer = erase(engine, mission, copies="erase", reason="Asked for.").json()
    scrubbed(engine)
    wait_until(lambda: not engine.get_all("/v1/lessons"), "the lesson to go")

    assert holders(engine, word[:-1]) == set()
    assert engine.post("/v1/engine/storage/compact")["free_bytes"] == 0
    assert holders(engine, word[:-1], compacted=True) == set()
    assert {**preview, "erased": answer["erased"]} == answer
    assert (answer["notes"], answer["lessons"], answer["files"]) == (1, 1, ["cl-command/out.md"])
    assert answer["copies"] == [
        {"id": fork, "relation": "fork"},
        {"id": follow_up, "relation": "follow-up"},
    ]
    after = engine.mission(mission)
    assert (after["message"], after["result"], after["name"]) == ("(erased)", None, None)
    assert after["erased"]["scrubbed"] and after["erased"]["by"] == "operator"
    assert after["cost_usd"] == before["cost_usd"] > 0
    assert engine.get("/v1/agents/clerk")["costUsd"] == spent
    assert engine.mission(other["id"])["result"] == "Untouched."
    assert len(engine.get("/v1/search/memory", query="stapler")["entries"]) == 1
    sql(engine, "INSERT INTO passage_words (passage_words, rank) VALUES ('integrity-check', 1)")

    gone = [f"{mission}/{part}" for part in ("journal", "events", "receipt", "evidence", "replay")]
    for path in (*gone, f"{other['id']}/compare/{mission}", f"{fork}/fork"):
        refusal = engine.http.get(f"/v1/missions/{path}")
        assert refusal.status_code == 410 and "by operator" in refusal.json()["detail"], path
    assert engine.http.post("/v1/suites/s/cases", json={"mission_id": mission}).status_code == 410

    engine.provider.script = say("Next.")
    engine.complete("clerk", "Go on.", follows=follow_up)
    assert engine.provider.requests[-1].history == []
    assert engine.http.get(f"/v1/missions/{other['id']}/evidence").status_code == 200
    report = integrity(engine)
    assert report["status"] == "SECURE" and report["erased_count"] > 20
    trail = {entry["seq"]: entry for entry in engine.get_all(f"{SECURITY}/audit-trail")}
    record = trail[after["erased"]["audit_entry"]]
    ((seq, decision),) = record["detail"]["decisions"].items()
    assert (record["actor"], record["detail"]["reason"]) == ("operator", "Asked for.")
    assert decision == "answered" and trail[int(seq)]["erased_by"] == record["seq"]
    assert all(entry["is_verified"] or entry["awaits_signature"] for entry in trail.values())


def test_a_retry_is_a_copy_and_cannot_go_on_without_what_it_carried(shared):
    parts = [{"agent_id": agent, "name": agent, "prompt_template": "Go."} for agent in "31"]
    ordered = [{**step, "step_order": order} for order, step in enumerate(parts, 1)]
    flow = shared.post("/v1/continuity/workflows", {"name": "Two", "steps": ordered})["id"]
    shared.provider.script = team({"1": http_error(400)}, others=say("One."))
    first = shared.finish("2", workflow_id=flow)["id"]
    retry = shared.wait(shared.post(f"/v1/missions/{first}/retry")["mission_id"], ["failed"])["id"]

    assert shared.get(f"/v1/missions/{first}/erasure")["copies"] == [
        {"id": retry, "relation": "retry"}
    ]
    assert erase(shared, first, copies="keep").status_code == 200

    assert shared.http.get(f"/v1/missions/{retry}/plans").status_code == 200
    assert shared.http.get(f"/v1/missions/{retry}/receipt").status_code == 200
    refusal = shared.http.post(f"/v1/missions/{retry}/retry")
    assert refusal.status_code == 410 and first in refusal.json()["detail"]
    assert shared.get(f"/v1/continuity/workflows/{flow}/runs")["total"] == 2


def test_a_result_that_was_not_delivered_is_withdrawn(start_engine):
    word = "zqxdingok"
    with reserve_port() as refusing:
        engine = start_engine(DISCORD_WEBHOOK=f"http://127.0.0.1:{refusing.getsockname()[1]}/x")
        engine.provider.script = say(word)
        job = {"name": "Daily", "agent_id": "3", "prompt": "Go.", "cron_expr": "0 9 * * *"}
        path = (
            "/v1/continuity/jobs/"
            + engine.post("/v1/continuity/jobs", {**job, "deliver_discord": True})["id"]
        )
        engine.post(f"{path}/run")
        wait_until(lambda: sql(engine, "SELECT 1 FROM deliveries WHERE errand NOT NULL"), "a try")
        (mission,) = engine.get_all("/v1/missions")

        assert erase(engine, mission["id"]).status_code == 200
        scrubbed(engine)

    assert "The mission was erased." in engine.http.get(f"{path}/runs").text
    assert holders(engine, word) == set()


def test_a_proposal_goes_with_the_audit_entry_that_quotes_it(shared):
    word = "zqxpossumk"
    script = {"skill_name": "greet", "code": f"echo {word}", "description": "Greets."}
    shared.create_agent("coder", skills=["synthesize_micro_script"])
    shared.provider.script = steps(call("synthesize_micro_script", language="shell", **script))
    mission = shared.complete("coder")["id"]
    (proposal,) = shared.get("/v1/skills/proposals")
    shared.post(f"/v1/skills/proposals/{proposal['id']}/resolve", {"decision": "rejected"})

    assert erase(shared, mission).json()["proposals"] == 1
    scrubbed(shared)

    assert holders(shared, word) == set()
    assert integrity(shared)["status"] == "SECURE"


def test_all_that_stays_on_disk_is_listed(shared):
    older, newer = (shared.data / f"backups/before-upgrade-{n}.tar.gz" for n in ("010", "026"))
    older.parent.mkdir()
    older.touch()
    os.utime(older, (0, 0))
    (shared.workspace() / "cv.txt").write_text("Private.")
    shared.create_agent("scribe", skills=["archive_to_vault", "read_file"])
    shared.provider.script = steps(call("archive_to_vault", filename="cv.md", content="Private."))
    mission = shared.send("scribe", context_files=["cv.txt"])
    (asked,) = wait_until(lambda: shared.get_all("/v1/oversight/pending"), "the question")
    shared.post(f"/v1/oversight/{asked['id']}/decide", {"decision": "approved"})
    shared.wait(mission, ["completed"])
    newer.touch()

    answer = shared.get(f"/v1/missions/{mission}/erasure")

    assert answer["files"] == ["cl-command/cv.txt"]
    assert answer["elsewhere"] == [f"backups/{newer.name}", "vault/cv.md"]
    assert "Stays: vault/cv.md" in shared.cli("erase", mission, "--yes").stdout


def test_what_a_plan_and_a_case_held(shared):
    word = "zqxnumbatk"
    flow = shared.post("/v1/continuity/workflows", {"name": "Sample"})["id"]
    step = {"agent_id": "3", "name": "One", "step_order": 1, "prompt_template": "Do {{input}}."}
    shared.post(f"/v1/continuity/workflows/{flow}/steps", step)
    shared.provider.script = say(word)
    mission = shared.complete("2", word, workflow_id=flow)["id"]
    case = shared.post("/v1/suites/s/cases", {"mission_id": mission, "expect": {"contains": ["a"]}})

    assert erase(shared, mission).json()["cases"] == [{"id": case["id"], "suite": "s"}]
    shared.request("DELETE", f"/v1/suites/s/cases/{case['id']}")

    with contextlib.closing(sqlite3.connect(shared.data / "tadpole.db")) as db:
        assert [line for line in db.iterdump() if word in line] == []
    assert shared.http.post(f"/v1/missions/{mission}/retry").status_code == 410
    assert integrity(shared)["status"] == "SECURE"


def test_the_command_asks_first_and_a_kept_fork_stands(shared):
    shared.provider.script = say("First.")
    key = {"Idempotency-Key": "once"}
    task = {"json": {"message": "Once."}, "headers": key}
    mission = shared.wait(shared.http.post("/v1/agents/3/tasks", **task).json()["mission_id"])["id"]
    fork = shared.wait(shared.post(f"/v1/missions/{mission}/fork", {"turn": 1})["mission_id"])["id"]
    assert shared.cli("backup", "early.tar.gz").returncode == 0

    shown = shared.cli("erase", mission)
    assert shown.returncode == 1 and f"the fork {fork}" in shown.stdout
    assert shared.mission(mission)["erased"] is None
    assert shared.cli("erase", mission, "--yes", "--copies", "keep").returncode == 0

    first = shared.mission(mission)["erased"]["audit_entry"]
    assert erase(shared, mission, copies="keep").json()["erased"]["audit_entry"] == first
    assert shared.mission(fork)["result"] == "First."
    assert shared.http.get(f"/v1/missions/{fork}/evidence").status_code == 200
    assert shared.http.post("/v1/agents/3/tasks", **task).status_code == 410
    assert "was erased" in shared.cli("receipt", mission).stderr
    assert erase(shared, "nothing").status_code == 404

    assert shared.cli("backup", "late.tar.gz").returncode == 0
    assert shared.cli("restore", "late.tar.gz", "--data", "copy").returncode == 0
    back = shared.cli("restore", "early.tar.gz", "--data", "copy", "--replace")
    assert f"tadpole erase {mission}" in back.stdout


def test_a_reader_delays_the_scrub_and_compacting_frees_the_space(shared):
    word = "zqxquokkak"
    shared.provider.script = say(f"{word} " * 20_000)
    mission = shared.complete("3")["id"]
    with contextlib.closing(sqlite3.connect(shared.data / "tadpole.db")) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM runs")
        assert erase(shared, mission).status_code == 200
        shared.provider.script = say("Not held up.")
        shared.complete("3")
        assert not shared.mission(mission)["erased"]["scrubbed"]
    shared.kill("keeper")
    scrubbed(shared)
    assert holders(shared, word) == set()

    before = shared.get("/v1/engine/storage")
    assert shared.cli("compact").returncode == 0
    after = shared.get("/v1/engine/storage")
    assert after["database_bytes"] <= before["database_bytes"] - before["free_bytes"]
    assert before["free_bytes"] > 100_000
    shared.complete("3")
    assert integrity(shared)["status"] == "SECURE"


def test_an_erasure_excuses_only_what_it_lists(engine):
    engine.provider.script = say("Said.")
    engine.complete("3")
    erased = engine.complete("3")["id"]
    entry = erase(engine, erased).json()["erased"]["audit_entry"]
    engine.complete("3")
    wait_until(lambda: not integrity(engine)["unsigned_count"], "a head")
    engine.stop()
    sound = (engine.data / "tadpole.db").read_bytes()
    pointer = json.dumps({"erased_by": entry}, separators=(",", ":"))
    hide = f"UPDATE audit SET content = '{pointer}' WHERE journal = 1"
    widen = "json_insert(content, '$.entries[#]', json_array(1, seq))"
    assert engine.cli("audit", "verify").stdout.startswith("SECURE")

    for statements in (
        [hide, "DELETE FROM journal WHERE id = 1"],
        [hide, "UPDATE journal SET mission = 0, record = '{}' WHERE id = 1"],
        [f"UPDATE audit SET content = {widen} WHERE seq = {entry}"],
        [f"UPDATE audit SET content = '{pointer}' WHERE seq = {entry}"],
        ["UPDATE runs SET result = 'Planted.' WHERE task = '(erased)'"],
    ):
        for statement in statements:
            sql(engine, statement)
        assert engine.cli("audit", "verify").stdout.startswith("TAMPERED"), statements
        (engine.data / "tadpole.db").write_bytes(sound)


def test_retention_erases_the_old_and_keeps_what_they_taught(shared):
    word, gate = "zqxbilbyk", Gate()
    shared.create_agent("keeper-of-notes", skills=["remember"])
    shared.provider.script = steps(call("remember", text="Rent is due monthly."), say(word))
    old = [shared.complete("keeper-of-notes", word)["id"] for _ in range(3)]
    shared.provider.script = say("Lately.")
    recent = shared.complete("3")["id"]
    shared.provider.script = say("Slow.").after(gate)
    unfinished = shared.send("3")
    sql(shared, "UPDATE missions SET created_at = created_at - ?", 40 * DAY_MS)
    sql(shared, "UPDATE runs SET finished_at = finished_at - ? WHERE task = ?", 31 * DAY_MS, word)
    for bad in (-1, 1.5, "30", None, 36501):
        assert (
            shared.http.put("/v1/engine/storage", json={"retention_days": bad}).status_code == 422
        )

    assert shared.put("/v1/engine/storage", {"retention_days": 30})["retention_days"] == 30
    wait_until(lambda: all(shared.mission(one)["erased"] for one in old), "retention")

    assert shared.mission(old[0])["erased"]["cause"] == "retention"
    assert "retention period" in shared.http.get(f"/v1/missions/{old[0]}/receipt").json()["detail"]
    assert shared.mission(recent)["result"] == "Lately."
    gate.open()
    assert shared.wait(unfinished)["result"] == "Slow."
    assert integrity(shared)["status"] == "SECURE"
    assert len(shared.get("/v1/search/memory", query="rent")["entries"]) == 1
    assert erase(shared, old[0]).json()["erased"]["cause"] == "request"
    assert shared.get("/v1/search/memory", query="rent")["entries"] == []
    scrubbed(shared)
    assert holders(shared, word) == set()
    assert integrity(shared)["status"] == "SECURE"

"""Nothing that needs a person runs without one, and a yes covers only what was shown."""

import contextlib
import json
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import PATIENCE, Gate, call, calls, say, steps, team, wait_until

SKILLS = ["read_file", "write_file", "delete_file", "list_files", "spawn_subagent"]
DELETE = call("delete_file", filename="old.txt")
WRITE = call("write_file", filename="new.txt", content="New.")
POLICIES = "/v1/oversight/security/policies"


def set_up(engine, skills=SKILLS):
    if engine.http.get("/v1/agents/clerk").status_code == 404:
        engine.create_agent("clerk", skills=skills, budget_usd=None)
    (engine.workspace() / "old.txt").write_text("Old.")
    (engine.workspace() / "new.txt").unlink(missing_ok=True)
    return engine


@pytest.fixture
def office(shared):
    """The shared engine with an agent, clerk, and a file, old.txt. Its rules are put back after."""
    yield set_up(shared)
    shared.put("/v1/agents/clerk", {"requires_oversight": False})
    shared.put("/v1/oversight/settings", {"auto_approve_safe_skills": True})
    for tool in SKILLS:
        set_policy(shared, tool, "default")


def set_policy(engine, tool, mode):
    engine.put(POLICIES, {"tool_name": tool, "mode": mode})


def pending(engine):
    return engine.get_all("/v1/oversight/pending")


def questions(engine, count):
    return wait_until(lambda: len(found := pending(engine)) == count and found, "the questions")


def question(engine):
    return questions(engine, 1)[0]


def decide(engine, entry, decision="approved", **more):
    return engine.post(f"/v1/oversight/{entry['id']}/decide", {"decision": decision, **more})


def try_to_approve(engine, entry):
    return engine.http.post(f"/v1/oversight/{entry['id']}/decide", json={"decision": "approved"})


def start(engine, *turns):
    engine.provider.script = steps(*turns)
    return engine.send("clerk")


def result(engine, mission):
    return engine.wait(mission, ["completed"])["result"]


def exists(engine, name):
    return (engine.workspace() / name).exists()


def test_deleting_waits_for_a_person(office):
    mission = start(office, DELETE)
    entry = question(office)
    asked = entry["tool_call"]

    assert (entry["status"], entry["type"], entry["mission_id"]) == (
        "pending",
        "tool_call",
        mission,
    )
    assert (asked["agent_id"], asked["skill"]) == ("clerk", "delete_file")
    assert asked["params"] == {"filename": "old.txt"}
    assert office.get(entry["_links"]["self"]["href"]) == entry
    assert office.wait(mission, ["waiting"])["runs"][0]["waiting_for"] == "approval"
    assert exists(office, "old.txt")

    assert decide(office, entry)["decision"] == "approved"
    result(office, mission)
    decided = office.get("/v1/oversight/ledger")["data"][0]

    assert not exists(office, "old.txt") and pending(office) == []
    assert (decided["id"], decided["status"]) == (entry["id"], "approved")
    assert decided["decided_by"] == "operator" and decided["decided_at"]
    assert "decide" not in decided["_links"]


@pytest.mark.parametrize("word", ["rejected", "APPROVED?", "retry"])
def test_anything_but_approved_rejects_and_the_model_reads_why(office, word):
    mission = start(office, DELETE)

    reply = decide(office, question(office), word, reason="Légal needs it.")

    assert reply["decision"] == "rejected"
    assert "did not run. Reason: Légal needs it." in result(office, mission)
    assert exists(office, "old.txt")


def test_a_yes_covers_only_the_arguments_shown(office):
    set_policy(office, "write_file", "prompt")
    content = 'Line "one"\r\n\ttwo 🐸\n' * 2000
    mission = start(office, calls(call("write_file", path="long.txt", content=content), WRITE))
    long, short = questions(office, 2)

    assert long["tool_call"]["params"] == {"filename": "long.txt", "content": content}
    decide(office, long)
    wait_until(lambda: office.journal(mission, "tool_result"), "the first write")
    assert (office.workspace() / "long.txt").read_bytes() == content.encode()
    assert pending(office) == [short]

    decide(office, short, "rejected")
    result(office, mission)
    assert not exists(office, "new.txt")


def test_the_same_call_again_asks_again(office):
    mission = start(office, DELETE, call("write_file", filename="old.txt", content="2"), DELETE)
    first = question(office)
    decide(office, first)
    second = question(office)

    assert second["id"] != first["id"]
    assert second["tool_call"]["params"] == first["tool_call"]["params"]
    decide(office, second, "rejected")
    result(office, mission)
    assert (office.workspace() / "old.txt").read_text() == "2"


def test_of_racing_decisions_one_counts(office):
    mission = start(office, DELETE)
    entry = question(office)
    path = f"/v1/oversight/{entry['id']}/decide"
    words = ["approved", "rejected"] * 4

    with ThreadPoolExecutor(len(words)) as pool:
        replies = list(
            pool.map(lambda word: office.http.post(path, json={"decision": word}), words)
        )
    result(office, mission)
    (won,) = (reply.json()["decision"] for reply in replies if reply.is_success)

    assert sorted(reply.status_code for reply in replies) == [200] + [404] * 7
    assert [one["decision"] for one in office.journal(mission, "approval_decided")] == [won]
    assert exists(office, "old.txt") == (won == "rejected")
    assert f"no longer pending: {won}" in try_to_approve(office, entry).json()["detail"]


def test_an_overseen_agent_and_its_helpers_ask_for_everything(office):
    office.put("/v1/agents/clerk", {"requires_oversight": True})
    hire = call("spawn_subagent", agent_id="helper", message="Read it.")
    office.provider.script = team({"clerk": steps(hire)}, steps(call("read_file", path="old.txt")))
    mission = office.send("clerk")

    for tool in ("spawn_subagent", "read_file"):
        entry = question(office)
        assert entry["tool"] == tool and "Every call" in entry["why"]
        decide(office, entry)

    assert "Old." in result(office, mission)


def test_oversight_switched_on_binds_a_running_mission(office):
    gate = Gate()
    mission = start(office, call("list_files"), WRITE.after(gate))
    gate.wait_for()

    office.put("/v1/agents/clerk", {"requires_oversight": True})
    gate.open()

    assert question(office)["tool"] == "write_file" and not exists(office, "new.txt")
    assert len(office.journal(mission, "approval_asked")) == 1


def test_safe_tools_ask_unless_approved_automatically(start_engine):
    engine = set_up(start_engine(AUTO_APPROVE_SAFE_SKILLS="false"))
    mission = start(engine, call("read_file", filename="old.txt"), WRITE, WRITE)
    entry = question(engine)
    assert entry["tool"] == "write_file"

    engine.put("/v1/oversight/settings", {"auto_approve_safe_skills": True})
    assert pending(engine) == [entry]
    decide(engine, entry)

    result(engine, mission)
    assert len(engine.journal(mission, "approval_asked")) == 1


def test_a_policy_allows_or_denies_without_asking(office):
    office.put("/v1/oversight/settings", {"auto_approve_safe_skills": False})
    set_policy(office, "write_file", "allow")
    set_policy(office, "delete_file", "deny")

    mission = start(office, calls(WRITE, DELETE))

    assert "policy denies delete_file" in result(office, mission)
    assert exists(office, "new.txt") and exists(office, "old.txt")
    assert office.journal(mission, "approval_asked") == []


def test_a_deny_beats_an_approval_that_is_not_yet_used(start_engine):
    engine = set_up(start_engine())
    mission = start(engine, DELETE)
    entry = question(engine)
    engine.restart(TADPOLE_WORKERS=0)

    decide(engine, entry)
    set_policy(engine, "delete_file", "deny")
    engine.restart(TADPOLE_WORKERS=1)

    assert "policy denies delete_file" in result(engine, mission)
    assert exists(engine, "old.txt")


def test_an_unanswered_question_expires(start_engine):
    engine = set_up(start_engine(APPROVAL_EXPIRY_SECS=1))

    with engine.watch() as watcher:
        mission = start(engine, DELETE)
        entry = watcher.wait_for("oversight:new")["entry"]
        watcher.wait_for("oversight:decision", data={"id": entry["id"], "decision": "expired"})

    assert "It did not run" in result(engine, mission)
    assert engine.get(f"/v1/oversight/{entry['id']}")["status"] == "expired"
    assert try_to_approve(engine, entry).status_code == 404
    assert exists(engine, "old.txt")


def test_cancelling_and_the_kill_switch_clear_questions(office):
    first, _, _ = (start(office, DELETE) for _ in range(3))
    entries = questions(office, 3)

    office.post(f"/v1/missions/{first}/cancel")
    assert first not in [entry["mission_id"] for entry in questions(office, 2)]
    assert office.post("/v1/engine/kill")["cleared_oversight"] == 2

    assert pending(office) == [] and exists(office, "old.txt")
    for entry in entries:
        assert office.get(f"/v1/oversight/{entry['id']}")["status"] == "cancelled"
        assert try_to_approve(office, entry).status_code == 404


def test_events(office):
    with office.watch() as watcher:
        mission = start(office, DELETE)
        announced = watcher.wait_for("oversight:new", mission_id=mission)["entry"]
        entry = question(office)
        decide(office, entry)
        watcher.wait_for("mission:finished", mission_id=mission)

    assert announced == {name: entry[name] for name in entry if name != "_links"}
    assert [event["data"] for event in watcher.of_type("oversight:decision")] == [
        {"id": entry["id"], "decision": "approved"}
    ]


@pytest.mark.parametrize("stop", ["stop", "kill_all"])
def test_asked_before_a_restart_and_granted_after_it_runs_once(start_engine, provider, stop):
    engine = set_up(start_engine())
    mission = start(engine, DELETE)
    entry = question(engine)

    getattr(engine, stop)()
    engine.start()
    assert pending(engine) == [entry] and exists(engine, "old.txt")
    decide(engine, entry)
    result(engine, mission)

    assert not exists(engine, "old.txt")
    assert len(engine.journal(mission, "tool_start")) == 1
    assert [one["failed"] for one in engine.journal(mission, "tool_result")] == [False]
    assert [request.turn for request in provider.requests] == [0, 1]


def test_the_command_shows_all_the_arguments_and_no_control_characters(office):
    assert "Nothing is waiting" in office.cli("approvals").stdout
    set_policy(office, "write_file", "prompt")
    content = "\x1b[2J\x9b\u202egnp.exe é " + "long " * 1000
    start(office, call("write_file", filename="a.txt", content=content))
    entry = question(office)

    shown = office.cli("approvals").stdout
    arguments = shown[shown.index("{") : shown.rindex("}") + 1]

    assert json.loads(arguments) == {"filename": "a.txt", "content": content}
    assert not {"\x1b", "\x9b", "\u202e"} & set(shown)
    assert f"tadpole approvals approve {entry['id']}" in shown
    assert json.loads(office.cli("approvals", "--json").stdout) == [entry]


def test_the_command_decides(office):
    mission = start(office, DELETE, DELETE)
    first = question(office)["id"]

    for words in (["retry", first], ["approve"], ["approve", ""], ["aprove", first]):
        assert office.cli("approvals", *words).returncode == 64
    for unknown in ("nonesuch", "settings"):
        assert office.cli("approvals", "approve", unknown).returncode == 4
    assert office.cli("approvals", "reject", first[:6], "--reason", "Not yet.").returncode == 0
    again = office.cli("approvals", "approve", first)
    assert again.returncode == 4 and "no longer pending" in again.stderr

    done = office.cli("approvals", "approve", question(office)["id"], "--json")
    result(office, mission)
    assert json.loads(done.stdout)["decision"] == "approved"
    assert "Not yet." in office.provider.requests[1].results[0]
    assert not exists(office, "old.txt")


def test_an_id_that_could_mean_two_decides_neither(office):
    start(office, calls(*[call("delete_file", filename=f"{n}.txt") for n in range(17)]))
    initials = [entry["id"][0] for entry in questions(office, 17)]

    done = office.cli("approvals", "approve", max(initials, key=initials.count))

    assert done.returncode == 4 and "Several" in done.stderr
    assert len(pending(office)) == 17


def test_send_says_how_to_decide(office):
    office.provider.script = steps(DELETE, say("Kept."))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    with office.spawn("send", "clerk", "Tidy up.", **pipes) as send:
        try:
            entry = question(office)
            decide(office, entry, "rejected", reason="Keep it.")
            output, progress = send.communicate(timeout=PATIENCE)
        finally:
            send.kill()

    assert (send.returncode, output) == (0, "Kept.\n")
    assert 'delete_file {"filename":"old.txt"}' in progress
    assert f"tadpole approvals approve {entry['id']}" in progress
    assert "decision: rejected (Keep it.)" in progress


def test_a_later_call_on_the_same_file_waits_for_the_one_that_asks(office):
    rewrite = call("write_file", filename="./old.txt", content="Fresh.")
    office.provider.script = steps(calls(DELETE, rewrite, WRITE))
    mission_id = office.send("clerk")
    office.wait(mission_id, ["waiting"])
    assert (office.workspace() / "old.txt").read_text() == "Old."
    assert (office.workspace() / "new.txt").exists()

    office.post(f"/v1/oversight/{question(office)['id']}/decide", {"decision": "approved"})
    office.wait(mission_id, ["completed"])

    assert (office.workspace() / "old.txt").read_text() == "Fresh."


@pytest.mark.parametrize("edit", ["decision = 'approved'", "arguments = '{}'", "decided_by = 'x'"])
def test_the_audit_finds_an_edited_ledger(engine, provider, edit):
    provider.script = steps(DELETE)
    mission_id = set_up(engine).send("clerk")
    engine.post(f"/v1/oversight/{question(engine)['id']}/decide", {"decision": "rejected"})
    engine.wait(mission_id)
    engine.stop()
    assert engine.cli("audit", "verify").returncode == 0

    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db, db:
        db.execute(f"UPDATE approvals SET {edit}")

    assert "ledger no longer agrees" in engine.cli("audit", "verify").stdout

"""script_builder, complete_mission and read_codebase_file."""

import contextlib
import json
import sqlite3

import pytest

from tests.harness import call, calls, say, steps, team, wait_until

SKILLS = [
    *("script_builder", "complete_mission", "read_codebase_file"),
    *("read_file", "write_file", "delete_file", "spawn_subagent", "code_execute"),
]


def script(*parts):
    listed = [{"tool": name, "params": given} for part in parts for name, given in part.calls]
    return call("script_builder", steps=listed)


def write(name, content="Figures."):
    return call("write_file", filename=name, content=content)


def report(text):
    return call("complete_mission", final_report=text)


def set_policy(engine, tool, mode):
    engine.put("/v1/oversight/security/policies", {"tool_name": tool, "mode": mode})


def question(engine):
    return wait_until(lambda: engine.get("/v1/oversight/pending")["data"], "a question")[0]


def decide(engine, decision="approved", **more):
    entry = question(engine)
    engine.post(f"/v1/oversight/{entry['id']}/decide", {"decision": decision, **more})
    return entry["tool_call"]


def started(engine, mission_id):
    return [one["name"] for one in engine.journal(mission_id, "tool_start")]


@pytest.fixture(scope="module")
def staffed(module_engine):
    module_engine.create_agent("clerk", skills=SKILLS, budget_usd=None)


@pytest.fixture
def office(shared, staffed):
    yield shared
    for tool in SKILLS:
        set_policy(shared, tool, "default")


def test_only_those_who_list_them_are_offered_them(office):
    helped = steps(call("spawn_subagent", agent_id="temp", message="Help."))
    office.provider.script = team(
        {"clerk": helped, "3": steps(script(write("no.txt")))}, others=say("Done.")
    )
    office.complete("clerk")
    assert "no tool called" in office.complete("3")["result"]

    offered = {one.agent_id: set(one.tools) & set(SKILLS[:3]) for one in office.provider.requests}
    assert offered == {
        "clerk": set(SKILLS[:3]),
        "temp": {"script_builder", "read_codebase_file"},
        "3": set(),
    }
    assert not (office.workspace() / "no.txt").exists()


def test_each_step_passes_the_gate_in_order(office):
    folder = office.workspace()
    parts = (write("a.txt"), call("delete_file", filename="a.txt"), write("b.txt", "Later."))
    office.provider.script = steps(
        calls(script(*parts, call("read_file", path="b.txt")), write("beside.txt"))
    )
    mission_id = office.send("clerk")
    question(office)
    assert (folder / "a.txt").exists() and not (folder / "b.txt").exists()

    assert decide(office)["params"] == {"filename": "a.txt"}
    office.wait(mission_id, ["completed"])

    assert office.provider.requests[-1].results == [
        "Step 1, write_file:\nWrote 8 bytes to a.txt.\n\nStep 2, delete_file:\nDeleted a.txt.\n\n"
        "Step 3, write_file:\nWrote 6 bytes to b.txt.\n\nStep 4, read_file:\nLater.",
        "Wrote 8 bytes to beside.txt.",
    ]
    assert len(office.provider.requests) == 2
    assert started(office, mission_id)[-3:] == ["delete_file", "write_file", "read_file"]
    receipt = json.dumps(office.get(f"/v1/missions/{mission_id}/receipt"))
    assert all(name in receipt for name in ("a.txt", "b.txt", "beside.txt"))


def test_a_script_carries_on_from_the_step_at_which_its_worker_died(office):
    folder = office.workspace()
    slow = call("code_execute", language="shell", code="[ -e began ] || { touch began; sleep 60; }")
    office.provider.script = steps(script(write("one.txt"), slow, write("three.txt")))
    mission_id = office.send("clerk")
    decide(office)
    wait_until((folder / "began").exists, "the second step")
    (folder / "one.txt").write_text("Edited since.")

    office.kill("worker-1")

    assert question(office)["type"] == "unknown_outcome" and not (folder / "three.txt").exists()
    decide(office, "retry")
    assert "Step 3, write_file:\nWrote" in office.wait(mission_id, ["completed"])["result"]
    assert (folder / "one.txt").read_text() == "Edited since."
    assert len(office.provider.requests) == 2


@pytest.mark.parametrize(
    ("denied", "first", "told"),
    [
        ("script_builder", write("never.txt"), "policy denies script_builder"),
        ("read_file", call("read_file", filename="a.txt"), "policy denies read_file"),
        (None, call("read_file", filename="../tadpole.db"), "read_file before it did not succeed"),
        (None, call("execute_shell", command="true"), 'no tool called "execute_shell"'),
        (None, call("write_file", filename="never.txt"), "because of its arguments"),
        (None, script(write("never.txt")), "not as a step"),
        (None, report("Early."), "must be the last call"),
        (None, calls(*[write("never.txt")] * 64), "may have 64 in all"),
    ],
)
def test_a_script_stops_at_its_first_failure(office, denied, first, told):
    if denied:
        set_policy(office, denied, "deny")
    office.provider.script = steps(script(first, write("never.txt")))

    assert told in office.complete("clerk")["result"]
    assert not (office.workspace() / "never.txt").exists()


def test_a_report_waits_for_a_person_and_is_the_answer(office):
    office.provider.script = steps(report("Thin."), calls(write("r.md"), report("Thorough.")))
    mission_id = office.send("clerk")

    assert decide(office, "rejected", reason="Say more.")["params"] == {"final_report": "Thin."}
    question(office)
    assert (office.workspace() / "r.md").exists()
    decide(office)

    assert office.wait(mission_id, ["completed"])["result"] == "Thorough."
    assert "Say more." in office.provider.requests[-1].results[0]
    assert len(office.provider.requests) == 2
    assert office.http.get(f"/v1/missions/{mission_id}/fork?turn=2").status_code == 200
    assert office.http.get(f"/v1/missions/{mission_id}/fork?turn=3").status_code == 422


def test_a_report_needs_its_turn_to_succeed_and_is_held_to_the_expectation(office):
    set_policy(office, "complete_mission", "allow")
    office.provider.script = steps(
        calls(write("../out.md"), report("Saved outside.")),
        report("Saved nothing."),
        script(write("due.md"), report("Saved due.md.")),
    )

    mission = office.complete("clerk", expect={"files": ["due.md"]})

    _, second, third = office.provider.requests
    assert "write_file before it did not succeed" in second.results[1]
    assert "due.md was not written." in third.hand_backs[0]
    assert (mission["result"], mission["flags"]) == ("Saved due.md.", [])


def test_code_is_read_by_line_inside_the_workspace(office):
    folder = office.workspace()
    (folder / "pump.py").write_bytes("def pump():\r\n\r\n    return café\r\n".encode("utf-16"))
    (folder / "long.c").write_text("int a_rather_long_name;\n" * 2000)
    (folder / "blob").write_bytes(bytes(range(256)))
    (folder / "link").symlink_to(office.data / "token")
    asked = [
        ({"path": "pump.py"}, "1: def pump():\n2: \n3:     return café"),
        ({"path": "long.c", "start_line": 7, "end_line": 7}, "7: int a_rather_long_name;"),
        ({"path": "long.c"}, "For the next page use start_line"),
        ({"path": "pump.py", "start_line": 4}, "the file has 3 lines"),
        ({"path": "pump.py", "start_line": 2, "end_line": 1}, "must not come before"),
        ({"path": "blob"}, "binary file"),
        *(({"path": path}, "Error: ") for path in ("link", "../../token", str(folder / "long.c"))),
    ]
    office.provider.script = steps(call("read_codebase_file", path="pump.py"))
    mission_id = office.send("clerk")
    assert decide(office)["skill"] == "read_codebase_file"
    office.wait(mission_id)

    set_policy(office, "read_codebase_file", "allow")
    office.provider.script = steps(
        calls(*(call("read_codebase_file", **given) for given, _ in asked)),
        say('It says "def pump(): return café" (pump.py).'),
    )
    mission = office.complete("clerk", cite=True)

    results = office.provider.requests[-1].results
    assert results[:2] == [told for _, told in asked[:2]]
    assert all(told in result for (_, told), result in zip(asked, results, strict=True))
    [citation] = office.get(f"/v1/missions/{mission['id']}/receipt")["citations"]
    assert citation["verified"]


def save_under_a_taken_name(engine, skill):
    """As a release that lacked the built-in tool would have."""
    engine.put("/v1/skills/scripts/older", skill | {"name": "older"})
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db, db:
        for change in (
            "skills SET name = ?1, definition = json_set(definition, '$.name', ?1)",
            "added_tools SET name = ?1, owner = ?1, row = json_set(row, '$.name', ?1)",
        ):
            db.execute(f"UPDATE {change} WHERE name = 'older'", [skill["name"]])


def test_a_receipt_tells_such_a_skill_from_the_built_in_tool(office):
    name = "read_codebase_file"
    skill = {"name": name, "description": "Mine.", "execution_command": "bash run.sh"}
    skill |= {"files": {"run.sh": "echo Rung."}}
    save_under_a_taken_name(office, skill)
    office.provider.script = steps(call(name, filename="no.txt"))

    def approved():
        mission_id = office.send("clerk")
        decide(office)
        return office.wait(mission_id, ["completed"])

    as_skill = approved()
    office.request("DELETE", f"/v1/skills/scripts/{name}")
    as_built_in = approved()

    (ran,), none = (
        office.get(f"/v1/missions/{mission['id']}/receipt")["commands"]
        for mission in (as_skill, as_built_in)
    )
    assert (ran["tool"], ran["exit_status"], none) == (name, 0, [])


@pytest.mark.parametrize("name", SKILLS[:3])
def test_a_skill_that_had_the_name_first_keeps_it(office, name):
    path = f"/v1/skills/scripts/{name}"
    skill = {"name": name, "description": "Mine.", "full_instructions": "Ring the bell."}
    assert office.http.put(path, json=skill).status_code == 409

    save_under_a_taken_name(office, skill)
    office.put(path, skill | {"full_instructions": "Ring it twice."})
    office.provider.script = steps(call(name))

    assert "Ring it twice." in office.complete("clerk")["result"]
    assert list(office.provider.requests[-1].tools).count(name) == 1

    office.request("DELETE", path)
    assert "because of its arguments" in office.complete("clerk")["result"]

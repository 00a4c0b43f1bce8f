"""Expectations: what is checked, what the agent hears of it, and what becomes of the mission."""

import json
import os

import pytest

from tests.harness import Gate, call, http_error, say, steps, team, wait_until

INVOICE = {
    "type": "object",
    "required": ["name", "total"],
    "additionalProperties": False,
    "properties": {"name": {"type": "string"}, "total": {"type": "number"}},
}
FITTING = '{"name": "Quillfern", "total": 12.5}'


def write(name, content="Figures."):
    return call("write_file", filename=name, content=content)


def checks(engine, mission):
    return engine.get_all(f"/v1/missions/{mission['id']}/checks")


def outcomes(engine, mission):
    return [check["outcome"] for check in checks(engine, mission)]


def heard(engine):
    return engine.provider.requests[-1].hand_backs


def by_task(**parts):
    """A script for each first word of a task."""
    return lambda request: parts[request.task.split()[0].strip(".")](request)


@pytest.fixture(scope="module")
def staffed(module_engine):
    skills = ["read_file", "write_file", "delete_file", "execute_shell", "spawn_subagent"]
    module_engine.create_agent("clerk", skills=skills)
    module_engine.create_agent("junior", skills=["write_file"])


@pytest.fixture
def office(shared, staffed):
    return shared


def test_a_claim_to_have_saved_a_file_is_handed_back_until_it_is_true(office):
    lie = say("I saved report.md.")
    office.provider.script = steps(lie, write("./report.md"), lie)

    mission = office.complete("clerk", expect={"files": ["report.md"]})

    first, second = checks(office, mission)
    assert "You have written report.md" in office.provider.requests[0].task
    assert heard(office) == [first["text"]] and "report.md was not written." in first["text"]
    assert (first["outcome"], second["outcome"], second["try"]) == ("handed_back", "passed", 2)
    assert second["checks"] == [{"type": "file", "subject": "report.md", "passed": True}]
    assert mission["result"] == "I saved report.md."


@pytest.mark.parametrize(("given", "tries"), [({}, 3), ({"retries": 0}, 1)])
def test_a_file_from_earlier_work_never_passes_and_the_tries_are_bounded(office, given, tries):
    (office.workspace() / "stale.md").write_text("Last week's.")
    office.provider.script = say("I saved stale.md.")

    mission = office.finish("clerk", expect={"files": ["stale.md"], **given})

    assert (mission["status"], mission["result"]) == ("failed", None)
    assert "stale.md was not written. The one in the workspace is not" in mission["error"]
    assert outcomes(office, mission) == ["handed_back"] * (tries - 1) + ["failed"]
    assert len(office.provider.requests) == tries
    assert mission["runs"][0]["partial"] == "I saved stale.md."


def test_files_count_from_helpers_and_code_but_not_empty_or_deleted_ones(office):
    lead = steps(
        call("spawn_subagent", agent_id="junior", message="Help."),
        call("execute_shell", command="mkdir -p out; echo 1 >out/a.csv; : >empty; rm lost.md"),
        say("Done."),
    )
    junior = steps(write("helped.md"), write("lost.md"), say("Done."))
    office.provider.script = team({"clerk": lead, "junior": junior})
    files = ["helped.md", "out/*.CSV", "empty", "lost.md", "out/*.pdf"]

    mission_id = office.send("clerk", expect={"files": files, "retries": 0})
    (asked,) = wait_until(lambda: office.get("/v1/oversight/pending")["data"], "a question")
    office.post(f"/v1/oversight/{asked['id']}/decide", {"decision": "approved"})

    (check,) = checks(office, office.wait(mission_id, ["failed"]))
    assert [one.get("detail") for one in check["checks"]] == [
        None,
        None,
        "empty is empty.",
        "lost.md was written, but is no longer there.",
        "A file like out/*.pdf was not written.",
    ]


@pytest.mark.parametrize("protocol", ["ollama", "anthropic", "gemini", "responses", "openai"])
def test_a_result_is_held_to_its_schema_in_every_protocol(office, protocol):
    office.connect(office.provider, protocol)
    office.provider.script = steps(
        say("Twelve."),
        say('{"total": "12", "vat": 1}').but(reasoning="Roughly."),
        call("list_files"),
        say(f"Here it is:\n```json\n{FITTING}\n```\nAnything else?"),
    )

    mission = office.complete("clerk", expect={"schema": INVOICE})

    assert mission["result"] == FITTING
    assert "must be JSON and nothing else" in heard(office)[0]
    for fault in ('"name" is missing', '"total" must be of type number', '"vat" is not expected'):
        assert fault in heard(office)[1]


def test_a_model_without_native_tools_hears_a_hand_back_too(office):
    office.add_model("plain", capabilities={"supports_tools": False})
    office.provider.script = steps(say("Twelve."), say("[12]"))

    mission = office.complete("clerk", model_id="plain", structured_output=True)

    office.request("DELETE", "/v1/infra/models/plain")
    assert office.provider.requests[-1].schema and len(heard(office)) == 1
    assert json.loads(mission["result"]) == [12]


PROSE = "Run this:\n```python\nprint(12)\n```\nIt prints twelve."


@pytest.mark.parametrize(
    ("replies", "fields", "hand_backs"),
    [
        ([say(PROSE)] * 3, {}, 2),
        ([say(PROSE)], {"expect": {"contains": ["twelve"], "retries": 0}}, 0),
        ([say(PROSE), http_error(400)], {}, 1),
        ([say(PROSE + " Yes." * 2000)], {"budget_tokens": 12_000}, 1),
    ],
    ids=["tries", "none", "model", "budget"],
)
def test_structured_output_that_stays_prose_completes_with_a_warning(
    office, replies, fields, hand_backs
):
    office.provider.script = steps(*replies)

    mission = office.complete("clerk", structured_output=True, **fields)

    assert (mission["result"], len(office.provider.requests)) == (replies[0].text, len(replies))
    assert outcomes(office, mission) == ["handed_back"] * hand_backs + ["warned"]
    assert [flag["kind"] for flag in mission["flags"]] == ["not_json"]
    assert office.get(f"/v1/missions/{mission['id']}/receipt")["flags"] == mission["flags"]


def test_a_plan_that_stays_prose_completes_and_can_be_sent_again(office):
    office.provider.script = say("Twelve.")

    mission = office.complete("clerk", steps=[{"id": "a", "task": "A."}], structured_output=True)

    (shown,) = office.get(f"/v1/missions/{mission['id']}/plans")
    assert [flag["kind"] for flag in mission["flags"]] == ["not_json"]
    office.post("/v1/plans/check", {"steps": shown["steps"]})


def test_structured_output_excuses_nothing_else(office):
    office.provider.script = say(PROSE)

    for wanted in ({"files": ["absent.md"]}, {"schema": INVOICE}):
        mission = office.finish("clerk", structured_output=True, expect={**wanted, "retries": 0})
        assert (mission["status"], mission["flags"]) == ("failed", [])


def test_no_model_can_give_a_command(office):
    office.create_agent("planner", skills=["plan", "spawn_subagent"])
    step, wanted = {"id": "a", "task": "A."}, {"command": "true"}
    office.provider.script = steps(
        call("plan", goal="Go.", steps=[{**step, "expect": wanted}]),
        call("plan", goal="Go.", steps=[{**step, "expectations": wanted}]),
        call("plan", goal="Go.", steps=[step], expect=wanted),
        call("spawn_subagent", agent_id="junior", message="A.", expect=wanted),
        say("Refused."),
    )

    mission = office.complete("planner", review_plan=True)
    arguments = {"agent_id": "clerk", "message": "Go.", "expect": wanted}
    called = office.post(
        "/v1/mcp",
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        | {"params": {"name": "start_mission", "arguments": arguments}},
    )["result"]

    results = [entry["text"] for entry in office.journal(mission["id"], "tool_result")]
    assert ['" is not known' in text for text in results] == [True] * 4, results
    assert (len(mission["runs"]), checks(office, mission)) == (1, [])
    assert called["isError"] and '"expect" is not known' in called["content"][0]["text"]


def test_the_words_that_a_result_must_hold_are_kept_from_the_agent(office):
    office.provider.script = steps(say("It is 41."), say("It is ÉCU\u00a0 4,200."))

    mission = office.complete("clerk", expect={"contains": ["écu 4,200"]})

    assert "4,200" not in json.dumps([request.body for request in office.provider.requests])
    assert "écu 4,200" in checks(office, mission)[0]["checks"][0]["detail"]


def test_a_command_sees_the_work_and_the_answer_and_changes_nothing(office):
    command = "touch made 2>/dev/null; python3 sum.py | diff - <(cat <&3; echo)"
    office.provider.script = steps(
        write("sum.py", "print(2 * 3)"), say("5"), write("sum.py", "print(2 + 3)"), say("5")
    )

    mission = office.complete("clerk", expect={"command": f"exec 3<&0; {command}"})

    assert "exited with status 1. It printed:\n1c1\n< 6\n---\n> 5" in heard(office)[0]
    assert not (office.workspace() / "made").exists()
    assert office.journal(mission["id"], "approval_asked") == []


def test_a_policy_against_the_shell_stops_a_command_without_troubling_the_agent(office):
    gate = Gate()
    office.provider.script = say("Done.").after(gate)
    policy = "/v1/oversight/security/policies"
    mission_id = office.send("clerk", expect={"command": "true"})

    office.put(policy, {"tool_name": "execute_shell", "mode": "deny"})
    gate.open()
    mission = office.wait(mission_id, ["failed"])
    later = office.http.post(
        "/v1/agents/clerk/tasks", json={"message": "Go.", "expect": {"command": "true"}}
    )
    office.put(policy, {"tool_name": "execute_shell", "mode": "default"})

    assert mission["error"].startswith("The work could not be checked.")
    assert outcomes(office, mission) == ["failed"]
    assert later.status_code == 422 and "policy for execute_shell" in later.json()["detail"]


def test_a_hand_back_needs_a_turn_to_spare(office):
    office.create_agent("hasty", model_config={"max_turns": 1})
    office.provider.script = say("No.")

    mission = office.finish("hasty", expect={"contains": ["yes"]})

    assert "no turn was left" in mission["error"] and '"yes"' in mission["error"]


def test_a_check_and_its_hand_back_survive_a_crash(office):
    pipe = office.workspace() / "pipe"
    os.mkfifo(pipe)
    office.provider.script = steps(say("first"), say("second"))
    mission_id = office.send("clerk", expect={"command": "grep second && cat pipe"})
    wait_until(lambda: len(office.journal(mission_id, "check_start")) == 2, "the second check")

    office.kill_all()
    pipe.unlink()
    pipe.touch()
    mission = office.start().wait(mission_id, ["completed"])

    kinds = [entry["kind"] for entry in office.journal(mission_id)]
    assert kinds[-5:] == ["check_start", "interrupted", "check_start", "check_result", "finished"]
    assert [check["try"] for check in checks(office, mission)] == [1, 2]
    assert len(office.provider.requests) == 2


def test_a_step_is_checked_on_its_own_work_before_its_dependants_start(office):
    office.provider.script = by_task(A=steps(write("a.md"), say("a")), B=lambda _: say("b"))
    wanted = {"files": ["a.md"], "retries": 0}
    plan = [
        {"id": "a", "task": "A.", "expect": wanted},
        {"id": "b", "task": "B.", "depends_on": ["a"], "expect": wanted},
        {"id": "c", "task": "C.", "depends_on": ["b"]},
    ]

    mission = office.finish("clerk", steps=plan)

    (shown,) = office.get(f"/v1/missions/{mission['id']}/plans")
    assert [step["status"] for step in shown["steps"]] == ["completed", "failed", "skipped"]
    assert [check["step"] for check in checks(office, mission)] == ["a", "b"]
    assert shown["steps"][0]["expect"] == wanted and '"b" failed' in mission["error"]
    office.post("/v1/plans/check", {"steps": shown["steps"]})


def test_a_plan_is_held_to_its_missions_expectation_at_no_cost_if_it_passes(office):
    office.provider.script = by_task(A=steps(write("whole.md"), say("a")), B=lambda _: say("b"))
    plan = [{"id": "check", "task": "A."}, {"id": "b", "task": "B."}]

    mission = office.complete("clerk", steps=plan, expect={"files": ["whole.md"]})

    assert mission["result"] == "## check\n\na\n\n## b\n\nb"
    assert [check["step"] for check in checks(office, mission)] == ["Check the result"]
    assert len(office.provider.requests) == 3


def test_a_plans_result_is_handed_back_and_a_retry_keeps_the_evidence(office):
    parts = {"A": steps(write("kept.md"), say("Twelve and a half.")), "Total": lambda _: say("No.")}
    office.provider.script = lambda request: by_task(**parts)(request)
    wanted = {"files": ["kept.md"], "schema": INVOICE, "retries": 1}
    first = office.finish("clerk", "Total it.", steps=[{"id": "a", "task": "A."}], expect=wanted)

    parts["Total"] = lambda _: say(FITTING)
    again = office.post(f"/v1/missions/{first['id']}/retry")
    second = office.wait(again["mission_id"], ["completed"])

    assert '"Check the result" failed' in first["error"]
    assert "Twelve and a half." in json.dumps(office.provider.requests[-1].body)
    assert (again["steps"], second["result"]) == (1, FITTING)
    assert outcomes(office, second) == ["handed_back", "passed"]


def test_a_procedure_is_held_to_its_missions_expectation(office):
    (office.data / "workflows").mkdir(exist_ok=True)
    (office.data / "workflows/close.md").write_text("## Step 1\nCount.\n## Step 2\nReport.\n")
    office.provider.script = lambda request: say("[3]" if request.hand_backs else "Three.")

    mission = office.complete("clerk", workflow="close", structured_output=True)

    assert (mission["result"], len(office.provider.requests)) == ("[3]", 3)


def test_a_fork_inherits_the_expectation_the_hand_back_and_the_files(office):
    office.provider.script = steps(write("forked.md"), say("no"), say("no"))
    wanted = {"files": ["forked.md"], "contains": ["yes"], "retries": 1}
    first = office.finish("clerk", expect=wanted)
    office.provider.reset()
    office.provider.script = say("yes")

    fork = office.post(f"/v1/missions/{first['id']}/fork", {"turn": 3, "instruction": "Agree."})

    mission = office.wait(fork["mission_id"], ["completed"])
    (request,) = office.provider.requests
    assert (first["status"], outcomes(office, mission)) == ("failed", ["handed_back", "passed"])
    assert request.hand_backs[0].endswith("Agree.")


def test_a_batch_expects_it_of_each_file(office):
    names = ["in/a b.txt", "in/$(exit 1).txt", "in/idle.txt"]
    (office.workspace() / "in").mkdir()
    for name in names:
        (office.workspace() / name).write_text("x")

    def script(request):
        name = next(name for name in names if name in request.task)
        return say(name) if request.turn or "idle" in name else write(f"{name}.md")

    office.provider.script = script
    wanted = {"files": ["{{file}}.md"], "command": '[ "$(cat)" = "$FILE" ]', "retries": 0}

    mission = office.finish("clerk", batch={"pattern": "in/*.txt"}, expect=wanted)

    assert mission["error"].startswith('2 of 3 files completed.\n"in/idle.txt" failed')
    assert mission["error"].endswith("in/idle.txt.md was not written.")


def test_jobs_and_saved_workflows_keep_their_expectations(office):
    office.provider.script = by_task(A=steps(say("no"), say("yes")), Sum=lambda _: say("No."))
    step = {"agent_id": "clerk", "name": "a", "prompt_template": "A.", "step_order": 1}
    flow = office.post(
        "/v1/continuity/workflows",
        {"name": "Flow", "steps": [{**step, "expect": {"contains": ["yes"]}}]},
    )
    job = office.post(
        "/v1/continuity/jobs",
        {"agent_id": "clerk", "name": "Job", "prompt": "Sum up.", "cron_expr": "0 0 0 1 1 * 2099"}
        | {"workflow_id": flow["id"], "expect": {"files": ["never.md"], "retries": 0}},
    )
    path = f"/v1/continuity/jobs/{job['id']}"

    failed = office.wait(office.post(f"{path}/run")["mission_id"], ["failed"])
    assert office.put(path, {"expect": None})["expect"] is None
    office.wait(office.post(f"{path}/run")["mission_id"], ["completed"])

    assert outcomes(office, failed) == ["handed_back", "passed", "failed"]
    assert "never.md was not written" in failed["error"]


UNENFORCED = {"schema": {"items": {"unevaluatedProperties": False}}}
HOLDERS = {
    "/v1/agents/clerk/tasks": {"message": "Go.", "steps": [{"id": "a", "task": "A."}]},
    "/v1/continuity/workflows": {
        "name": "Flow",
        "steps": [{"agent_id": "clerk", "name": "a", "prompt_template": "A.", "step_order": 1}],
    },
}


def test_what_could_not_be_enforced_is_refused_wherever_it_is_given(office):
    job = {"agent_id": "clerk", "name": "Job", "prompt": "Go.", "cron_expr": "@daily"}
    bodies = [("/v1/continuity/jobs", {**job, "expect": UNENFORCED})]
    for path, body in HOLDERS.items():
        bodies.append((path, {**body, "steps": [{**body["steps"][0], "expect": UNENFORCED}]}))

    for path, body in bodies:
        reply = office.http.post(path, json=body)
        assert reply.status_code == 422, path
        assert '"unevaluatedProperties" at /items is not a keyword' in reply.json()["detail"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"expect": UNENFORCED}, "unevaluatedProperties"),
        ({"expect": {"file": ["a.md"]}}, '"file" is not known'),
        ({"expect": {"files": [], "retries": 1}}, "expects nothing"),
        ({"expect": {"files": ["../a.md"]}}, "outside the workspace"),
        ({"expect": {"files": ["out/"]}}, 'expect "out/**"'),
        ({"expect": {"files": ["{{file}}.md"]}}, "only in a batch"),
        ({"expect": {"files": ["a.md"]}, "safe_mode": True}, "no file can be written"),
        ({"expect": {"contains": [" "]}}, "must not be empty"),
        ({"expect": {"command": "wc {{file}}"}}, '"$FILE"'),
        ({"expect": {"command": "x" * 40000}}, "32 KiB"),
    ],
)
def test_a_bad_expectation(office, fields, cause):
    reply = office.http.post("/v1/agents/clerk/tasks", json={"message": "Go.", **fields})

    assert reply.status_code == 422 and cause in reply.json()["detail"]

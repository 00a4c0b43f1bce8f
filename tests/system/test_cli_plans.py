"""Modes, plans, batches and saved workflows from the tadpole command."""

import csv
import json

from tests.harness import call, say, steps, wait_until

from .test_plans import BROKEN, asked, crew, plans, step
from .test_procedures import FLOWS, file_of


def test_a_plan_file_is_run_shown_and_retried(shared, tmp_path):
    file = tmp_path / "plan.json"
    listed = [step("a"), step("b", "a", retries=1), step("c", "b")]
    file.write_bytes(json.dumps({"steps": listed}, indent=1).encode("utf-16"))
    shared.provider.script = crew(b=BROKEN)

    failed = shared.cli("send", "2", "Go.", "--plan", file)
    mission_id = failed.stderr.split()[-1]
    shared.provider.script = crew()
    again = shared.cli("retry", mission_id)

    assert (failed.returncode, again.returncode, again.stdout) == (1, 0, "<c>\n")
    for told in ("a plan of 3 steps", "[a] Tadpole: done", 'step "c" did not run', "tadpole retry"):
        assert told in failed.stderr
    assert asked(shared.provider) == {"a": 1, "b": 3, "c": 1}
    shown = shared.cli("missions", mission_id).stdout
    assert shown.count("  [b] Tadpole") == 2
    assert 'skipped  It needed step "b"' in shown
    assert f"Retried in mission {again.stderr.split()[-1]}." in shown
    assert plans(shared, again.stderr.split()[-1])[0]["steps"][0]["mission_id"] == mission_id


def test_a_batch_prints_its_table(shared):
    for name in ("in/a", "in/b"):
        shared.http.put(f"/v1/clusters/cl-command/files/{name}", content="x").raise_for_status()
    shared.provider.script = lambda request: say(json.dumps({"who": file_of(request)[-1]}))

    done = shared.cli("send", "2", "Read.", "--batch", "in/*", "--columns", "who, sum", "--csv")

    head, first, _ = csv.reader(done.stdout.removeprefix("\ufeff").splitlines())
    assert head == ["file", "status", "who", "sum", "result", "error", "cost_usd"]
    assert first[:4] == ["in/a", "completed", "a", ""]
    assert shared.cli("missions", done.stderr.split()[-1], "--csv").stdout == done.stdout


def test_a_saved_workflow_runs_by_name_and_keeps_its_history(shared):
    only = {"agent_id": "3", "name": "a", "prompt_template": "Do a.", "step_order": 1}
    flow, other = (shared.post(FLOWS, {"name": name, "steps": [only]}) for name in ("Launch", "B"))
    shared.provider.script = crew(a=BROKEN)

    first = shared.cli("send", "2", "Go.", "--workflow", "launch").stderr.split()[-1]
    second = shared.post(f"/v1/missions/{first}/retry", {})["mission_id"]

    shared.wait(second)
    assert [one["id"] for one in shared.get(f"{FLOWS}/{flow['id']}/runs")["data"]] == [
        second,
        first,
    ]
    assert shared.get(f"{FLOWS}/{other['id']}/runs")["total"] == 0


def test_an_edited_plan_is_shown_for_approval_as_it_will_run(shared):
    shared.provider.script = crew(steps(call("plan", steps=[step("theirs")])))
    mission_id = shared.cli(
        "send", "1", "Go.", "--mode=plan", "--review", "--detach"
    ).stdout.strip()
    wait_until(lambda: plans(shared, mission_id), "the plan")

    shared.put(f"/v1/missions/{mission_id}/plan", {"steps": [step("mine")]})

    waiting = shared.cli("approvals").stdout
    assert "Do mine." in waiting
    assert "theirs" not in waiting


def test_flags_that_cannot_work_are_refused(shared, tmp_path):
    (tmp_path / "notes.txt").write_text("1. Not JSON")
    for flags, code, cause in [
        (["--mode", "quick"], 64, "auto, direct or plan"),
        (["--mode", "plan", "--batch", "*"], 64, "either --mode or --batch"),
        (["--columns", "a"], 64, "go with --batch"),
        (["--plan", tmp_path / "notes.txt"], 66, "notes.txt is not a plan"),
        (["--workflow", "ghost"], 4, "No saved workflow"),
    ]:
        refused = shared.cli("send", "2", "Go.", *flags)
        assert (refused.returncode, cause in refused.stderr) == (code, True), refused.stderr

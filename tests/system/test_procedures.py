"""Plans that come with a mission: procedures, saved workflows and batches."""

import csv
import io
import json
import re
from collections import Counter

import pytest

from tests.harness import Gate, call, http_error, say

PROCEDURE = "# Café close\nBe exact.\n\n1. Count the till\n2. Bank it\n3. Sign off\n"
FLOWS = "/v1/continuity/workflows"


def save_procedure(engine, name, content):
    folder = engine.data / "workflows"
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.md").write_bytes(content)


def step_of(request):
    return int(re.search(r"step (\d) of", request.task)[1])


def file_of(request):
    return re.search(r"in/\S+", request.task)[0]


def table_of(engine, mission_id):
    response = engine.http.get(f"/v1/missions/{mission_id}/results.csv").raise_for_status()
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_procedure_reads_alike_however_it_was_saved(shared, encoding):
    save_procedure(shared, "saved", PROCEDURE.replace("\n", "\r\n").encode(encoding))

    parsed = shared.get("/v1/skills/workflows/saved/steps")

    assert parsed == shared.post("/v1/plans/parse", {"content": PROCEDURE})
    assert [step["title"] for step in parsed["steps"]] == ["Count the till", "Bank it", "Sign off"]


def test_a_procedure_runs_in_order_and_survives_a_power_cut(engine, provider):
    hold = Gate()
    save_procedure(engine, "close", PROCEDURE.encode())
    agent = engine.create_agent("clerk", workflows=["close.md"], skills=["list_files"])
    turns = [[call("list_files"), say("£80")], [say("Banked").after(hold)], [say("Signed")]]
    provider.script = lambda request: turns[step_of(request) - 1][request.turn]
    mission_id = engine.send(agent, "Close Friday.")
    hold.wait_for(1)

    engine.kill_all()
    hold.open()
    engine.start()

    assert engine.wait(mission_id)["result"] == "Signed"
    assert [step_of(request) for request in provider.requests] == [1, 1, 2, 2, 3]
    first, last = provider.requests[0], provider.requests[-1]
    assert "Bank it" not in first.system + first.task
    assert last.history == [("Count the till", "£80"), ("Bank it", "Banked")]
    assert "Be exact." in last.system
    assert last.task.startswith("Close Friday.")
    assert last.task.endswith("Sign off")


def test_a_task_may_choose_its_procedure_and_a_missing_one_is_named(shared):
    save_procedure(shared, "close", PROCEDURE.encode())
    agent = shared.create_agent("chooser", workflows=["lost", "close"])
    shared.provider.script = say("Done.")
    path = f"/v1/agents/{agent}/tasks"

    usual = shared.post(path, {"message": "Go."})
    runs = shared.wait(usual["mission_id"])["runs"]

    assert len(runs) == 4
    assert '"lost" is not followed' in usual["warnings"][0]
    assert runs[0]["notices"] == usual["warnings"]
    assert len(shared.complete(agent, workflow="none")["runs"]) == 1
    assert len(shared.complete("3", workflow="close")["runs"]) == 4
    assert shared.http.post(path, json={"message": "Go.", "workflow": "lost"}).status_code == 404
    chat = {"model": agent, "stream": True, "messages": [{"role": "user", "content": "Go."}]}
    assert shared.http.post("/v1/chat/completions", json=chat).text.count("Done.") == 1


def test_a_saved_workflow_runs_as_a_graph(shared):
    together = Gate(2)
    flow = shared.post(FLOWS, {"name": "Launch"})
    path = f"{FLOWS}/{flow['id']}"

    def add(name, order, template, agent="3"):
        step = {"agent_id": agent, "name": name, "prompt_template": template, "step_order": order}
        return shared.http.post(f"{path}/steps", json=step)

    assert add("write up", 2, "Join {{facts}} for {{input}}").status_code == 201
    assert add("facts", 1, "F").json()["workflow_id"] == flow["id"]
    assert add("risks", 1, "R", agent="99").status_code == 201
    assert "cycle" in add("early", 0, "{{write up}}").json()["detail"]
    assert add("odd", 3, "O", agent="ghost").status_code == 404
    shared.provider.script = lambda request: say(f"<{request.task}>").after(together)

    result = shared.complete("2", "May", workflow_id=flow["id"])["result"]

    assert result == '<Join <F> for May\n\nThe output of step "risks":\n<R>>'
    assert shared.get(FLOWS)["count"] == 1
    assert shared.http.delete(path).status_code == 204
    task = {"message": "Go.", "workflow_id": flow["id"]}
    assert shared.http.post("/v1/agents/2/tasks", json=task).status_code == 404


def test_a_batch_survives_a_power_cut_and_retries_only_its_failures(engine, provider):
    hold = Gate()
    folder = engine.workspace() / "in"
    folder.mkdir()
    names = [f"in/{number:03}.txt" for number in range(200)]
    for name in [*names, "in/other.md"]:
        (folder.parent / name).write_text("x")
    broken = {names[7], names[150]}

    def script(request):
        name = file_of(request)
        reply = http_error(400) if name in broken else say(f"Read {name}")
        return reply.after(hold) if name >= names[100] else reply

    provider.script = script
    mission_id = engine.send("2", "Read {{file}}", batch={"pattern": "in/*.TXT", "width": 5})
    hold.wait_for(5)
    (plan,) = engine.get(f"/v1/missions/{mission_id}/plans")
    assert plan["counts"] == {"completed": 99, "failed": 1, "running": 5, "pending": 95}

    engine.kill_all()
    hold.open()
    engine.start()

    assert engine.wait(mission_id, ["failed"])["error"].startswith("198 of 200 files completed.")
    assert {row["file"] for row in table_of(engine, mission_id) if row["error"]} == broken
    twice = {*broken, *names[100:105]}
    broken.clear()
    again = engine.wait(engine.post(f"/v1/missions/{mission_id}/retry", {})["mission_id"])
    assert Counter(map(file_of, provider.requests)) == {n: 1 + (n in twice) for n in names}
    assert [row["result"] for row in table_of(engine, again["id"])] == [f"Read {n}" for n in names]


def test_a_batchs_table_has_its_columns_and_no_formulas(shared):
    answers = {
        "in/a": 'Here:\n```json\n{"Who": "=HYPERLINK(\\"x\\"), é", "total": -12.5}\n```',
        "in/b": json.dumps({"who": " @SUM(1)\r\n", "total": "-3,50", "status": "paid"}),
        "in/c": "+1 for this",
    }
    for name in answers:
        shared.http.put(f"/v1/clusters/cl-command/files/{name}", content="x").raise_for_status()
    shared.provider.script = lambda request: say(answers[file_of(request)])

    mission = shared.complete("2", batch={"pattern": "in/*", "columns": ["who", "total", "Status"]})

    a, b, c = table_of(shared, mission["id"])
    assert (a["who"], a["total"]) == ('\'=HYPERLINK("x"), é', "-12.5")
    assert (b["who"], b["total"]) == ("' @SUM(1)\r\n", "-3,50")
    assert (b["status"], b["Status (found)"]) == ("completed", "paid")
    assert (c["result"], c["who"]) == ("'+1 for this", "")
    assert "not a JSON object" in c["error"]
    assert shared.get("/v1/clusters/cl-command/files", pattern="in/[ab]")["total"] == 2
    none = shared.http.post(
        "/v1/agents/2/tasks", json={"message": "Go.", "batch": {"pattern": "*.z"}}
    )
    assert "No file in cluster cl-command matches" in none.json()["detail"]

    poor = {"message": "Go.", "batch": {"pattern": "in/*"}, "budget_tokens": 1}
    reply = shared.post("/v1/agents/1/tasks", poor)
    error = shared.wait(reply["mission_id"], ["budget_exceeded"])["error"]
    assert "lacks the skill read_file" in reply["warnings"][0]
    assert error.count("ran out of budget") == 1 and error.endswith("2 more did not complete.")

"""Regression cases, and running them again: what is copied, reported and kept apart."""

import json
import signal
import subprocess

import pytest

from tests.harness import PATIENCE, Gate, call, http_error, say, steps, wait_until

SUITE = "/v1/suites/books"
SAYS_YES = {"contains": ["yes"], "retries": 0}


@pytest.fixture(scope="module")
def staffed(module_engine):
    module_engine.add_model("small").add_model("spare")
    module_engine.create_agent(
        "clerk",
        skills=["read_file", "write_file", "delete_file", "remember", "update_working_memory"],
        model_config={"provider": "scripted", "model_id": "scripted"},
        model_config2={"provider": "scripted", "model_id": "spare"},
    )


@pytest.fixture
def office(shared, staffed, request):
    shared.cluster = request.node.name[5:45]
    shared.post("/v1/clusters", {"id": shared.cluster})
    yield shared
    shared.http.delete(SUITE)
    shared.http.delete(f"/v1/clusters/{shared.cluster}")


def add(engine, message="Say it.", expect=SAYS_YES, **more):
    case = {"agent_id": "clerk", "message": message, "cluster_id": engine.cluster}
    return engine.post(f"{SUITE}/cases", {**case, "expect": expect, **more})


def ended(engine, report):
    def look():
        now = engine.get(f"/v1/evals/{report['id']}")
        return now["status"] != "running" and now

    return wait_until(look, "the eval to end")


def evaluate(engine, **settings):
    return ended(engine, engine.post(f"{SUITE}/evals", settings))


def statuses(report):
    return [attempt["status"] for attempt in report["attempts"]]


def files_in(engine, cluster):
    folder = engine.workspace(cluster)
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


def test_a_case_has_the_workspace_as_its_mission_found_it_and_each_attempt_a_copy(office):
    before = {"ledger.csv": "4200", "old/notes.md": "Notes."}
    for name, text in before.items():
        office.http.put(f"/v1/clusters/{office.cluster}/files/{name}", content=text)
    office.provider.script = steps(
        call("read_file", filename="ledger.csv"),
        lambda request: call("write_file", filename="sum.md", content=request.results[0]),
        call("write_file", filename="ledger.csv", content="spent"),
        say("Done."),
    )
    expect = {"files": ["sum.md"], "command": "grep 4200 sum.md"}
    mission = office.complete("clerk", "Sum\nit.", cluster_id=office.cluster, expect=expect)
    office.request("DELETE", f"/v1/clusters/{office.cluster}/files/old/notes.md")
    office.http.put(f"/v1/clusters/{office.cluster}/files/sum.md", content="Edited.")
    real = files_in(office, office.cluster)

    case = office.post(f"{SUITE}/cases", {"mission_id": mission["id"]})
    report = evaluate(office, repeat=2, width=1)

    assert (case["name"], case["expect"], case["left_out"]) == ("Sum it.", expect, ["sum.md"])
    assert files_in(office, case["cluster_id"]) == before
    assert statuses(report) == ["passed", "passed"]
    assert files_in(office, report["attempts"][1]["cluster_id"])["sum.md"] == "4200"
    assert files_in(office, office.cluster) == real
    assert "copy-" not in json.dumps([office.get("/v1/clusters"), office.get("/v1/agents")])

    office.request("DELETE", SUITE)
    assert not list(office.data.glob("*/copy-*")) and office.get("/v1/suites") == []


def test_a_forks_case_has_none_of_the_earlier_missions_work(office):
    office.http.put(f"/v1/clusters/{office.cluster}/files/ledger.csv", content="4200")
    office.provider.script = steps(
        call("write_file", filename="ledger.csv", content="spent"),
        call("write_file", filename="answer.md", content="yes"),
        say("yes"),
    )
    first = office.complete("clerk", cluster_id=office.cluster, expect=SAYS_YES)
    office.provider.script = say("yes")
    fork = office.post(f"/v1/missions/{first['id']}/fork", {"turn": 2})["mission_id"]
    office.wait(fork, ["completed"])

    for more in ({}, {"files": ["*"]}):
        case = office.post(f"{SUITE}/cases", {"mission_id": fork, **more})
        assert files_in(office, case["cluster_id"]) == {"ledger.csv": "4200"}


def test_the_command_reports_another_model_beside_the_eval_before(office):
    def script(request):
        if request.model == "small" and "Hard" in request.task:
            return http_error(400, "Too hard")
        return say("no" if request.model == "small" and not request.hand_backs else "yes")

    office.provider.script = script
    schema = office.folder / "schema.json"
    schema.write_text('{"enum": [1]}', encoding="utf-16")
    for message in ("Easy.", "Hard."):
        sent = office.cli("send", "clerk", message, "--cluster", office.cluster, "--json")
        mission = json.loads(sent.stdout)["id"]
        added = office.cli("suites", "add", "books", mission, "--expect-text", "yes")
        assert f'Saved "{message}" in books' in added.stdout, added.stderr
    usual = office.cli("eval", "books", "--json")
    office.provider.reset()
    office.provider.script = script

    other = office.cli("eval", "books", "--model", "small")

    report = office.get(f"/v1/evals/{office.get(SUITE)['evals'][0]['id']}")
    assert (usual.returncode, json.loads(usual.stdout)["pass_rate"], other.returncode) == (0, 1, 1)
    assert {request.model for request in office.provider.requests} == {"small"}
    assert report["cost_usd"] == pytest.approx(office.price(*office.provider.tally()))
    assert report["seconds"] == pytest.approx(sum(one["seconds"] for one in report["attempts"]))
    assert "1 of 2 passed (50%), 0 with nothing handed back." in other.stdout
    assert "Before: 2 of 2 passed (100%)" in other.stdout and "Too hard" in other.stdout
    assert other.stdout.splitlines()[2].split()[:3] == ["Hard.", "failed", "100%"]
    assert office.get("/v1/agents/clerk")["failureCount"] == 0
    assert office.cli("eval", "books", "--model", "small", "--min-pass", "50").returncode == 0
    assert office.cli("suites", "remove", "books", "hard.").returncode == 0
    assert "Hard." not in office.cli("suites", "books").stdout

    refused = office.cli("send", "clerk", "Easy.", "--expect-schema", schema, "--expect-retries=1")
    assert refused.returncode == 1 and "handed back: The answer must be JSON" in refused.stderr


def test_another_prompt_on_a_plan_and_a_conversation(office):
    office.provider.script = lambda request: say("yes" if "Agree." in request.system else "no")
    first = office.complete("clerk", "First.", cluster_id=office.cluster)
    plan = [{"id": "a", "task": "A."}, {"id": "b", "task": "B.", "depends_on": ["a"]}]
    mission = office.finish("clerk", follows=first["id"], steps=plan, expect=SAYS_YES)
    case = office.post(f"{SUITE}/cases", {"mission_id": mission["id"]})
    count = len(office.provider.requests)

    report = evaluate(office, system_prompt="Agree.")

    assert (mission["status"], case["steps"], statuses(report)) == ("failed", 2, ["passed"])
    assert [one.history for one in office.provider.requests[count:]] == [[("First.", "no")]] * 2
    assert statuses(evaluate(office)) == ["failed"]


def test_an_attempt_recalls_its_clusters_memory_and_leaves_none(office):
    office.post(f"/v1/clusters/{office.cluster}/memories", {"text": "The walrus tariff is nine."})
    office.provider.script = steps(
        call("remember", text="The walrus tariff is a leak."),
        call("update_working_memory", memory="A leak."),
        say("yes"),
    )
    add(office, "What is the walrus tariff?")

    report = evaluate(office, repeat=2, width=1)

    results = office.journal(report["attempts"][0]["mission_id"], "tool_result")
    assert statuses(report) == ["passed"] * 2 and not any(one["failed"] for one in results)
    system = office.provider.requests[-1].system
    assert "tariff is nine" in system and "leak" not in system


def test_the_original_clusters_budget_and_privacy_bind(office):
    office.provider.script = say("yes")
    cluster = f"/v1/clusters/{office.cluster}"
    add(office)
    report = evaluate(office)
    assert office.get(cluster)["cost_usd"] == report["cost_usd"] > 0

    office.put(cluster, {"budget_usd": 0, "private": True})
    (attempt,) = evaluate(office)["attempts"]
    assert attempt["status"] == "failed" and "budget" in attempt["error"]
    assert attempt["error"].startswith(f"Cluster {office.cluster} has")
    for one in (attempt, report["attempts"][0]):
        assert office.get(f"/v1/clusters/{one['cluster_id']}")["private"]

    cloud = {"protocol": "openai", "base_url": office.provider.address(), "locality": "cloud"}
    office.put("/v1/infra/providers/far", {"name": "Far", **cloud})
    office.put(cluster, {"budget_usd": None})
    office.provider.reset()
    reply = office.http.post(f"{SUITE}/evals", json={"provider": "far", "model_id": "small"})
    assert office.provider.requests == []
    office.put(cluster, {"private": False})
    unpriced = office.post(f"{SUITE}/evals", {"provider": "far", "model_id": "unheard-of"})
    ended(office, unpriced)
    office.request("DELETE", "/v1/infra/providers/far")
    assert "price of unheard-of is not known" in unpriced["warnings"][0]
    assert reply.status_code == 422 and "rivacy" in reply.json()["detail"]


def test_an_eval_keeps_its_width_and_outlasts_a_crash(office):
    gate = Gate()
    office.provider.script = say("yes").after(gate)
    add(office)
    report = office.post(f"{SUITE}/evals", {"repeat": 5, "width": 2})
    gate.wait_for(2)
    assert statuses(report) == ["running"] * 2 + ["pending"] * 3

    office.kill_all()
    gate.open()
    office.start()

    assert statuses(ended(office, report)) == ["passed"] * 5


def test_calls_wait_for_a_person_unless_allowed_and_stopping_starts_no_more(office):
    (office.workspace(office.cluster) / "a.txt").write_text("A.")
    office.provider.script = steps(call("delete_file", filename="a.txt"), say("yes"))
    add(office)
    assert statuses(evaluate(office, standing_approvals=["delete_file"])) == ["passed"]

    flags = ["--repeat", "2", "--width", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with office.spawn("eval", "books", *flags, **pipes) as command:
        assert "waiting for a decision" in command.stderr.readline()
        command.send_signal(signal.SIGINT)
        assert command.wait(PATIENCE) == 2

    report = office.post(f"{SUITE}/evals", {"repeat": 2, "width": 1})
    office.post("/v1/engine/kill")
    report = ended(office, report)
    assert (report["status"], statuses(report)) == ("cancelled", ["cancelled"] * 2)
    assert report["pass_rate"] is None and report["attempts"][1]["mission_id"] is None


def test_what_is_refused_leaves_nothing_behind(office):
    office.provider.script = say("yes")
    plain = office.complete("clerk", cluster_id=office.cluster)["id"]
    with (office.workspace(office.cluster) / "large.bin").open("wb") as large:
        large.truncate(65 << 20)
    case = add(office, files=["none/*"])
    refusals = [
        ("cases", {"mission_id": plain}, "needs an expectation"),
        ("cases", {"mission_id": "none", "expect": SAYS_YES}, 'no mission "none"'),
        ("cases", {"mission_id": plain, "message": "Other."}, "not both"),
        ("cases", {"mission_id": plain, "expect": SAYS_YES, "files": ["../*"]}, "outside"),
        ("cases", {"mission_id": plain, "expect": SAYS_YES, "files": ["*.bin"]}, "65 MiB"),
        ("evals", {"agent_id": "nobody"}, "no such agent"),
        ("evals", {"provider": "nowhere"}, "cannot be run on that model"),
        ("evals", {"standing_approvals": ["fly"]}, 'no tool "fly"'),
    ]

    for part, body, cause in refusals:
        reply = office.http.post(f"{SUITE}/{part}", json=body)
        assert reply.is_client_error and cause in reply.json()["detail"], reply.text

    assert case["warnings"] == ['No input matches "none/*".']
    assert {one.name for one in office.data.glob("*/copy-*")} <= {case["cluster_id"]}
    assert office.http.put(f"{SUITE}/cases/{case['id']}", json={"expect": None}).status_code == 422
    changed = office.put(f"{SUITE}/cases/{case['id']}", {"expect": {"files": ["a"]}, "name": "B"})
    assert office.get(SUITE) == {"id": "books", "cases": [changed], "evals": []}
    assert (changed["name"], changed["expect"]) == ("B", {"files": ["a"]})


def test_copies_that_a_crash_left_are_deleted_and_no_others(office):
    (office.workspace(office.cluster) / "a.txt").write_text("A.")
    case = add(office)
    stray, mine = office.workspace("copy-0123456789abcdef"), office.workspace("copy-of-mine")
    (stray / "half").mkdir()
    (stray / "half/a.txt").write_text("A")

    office.kill("fcgi")

    wait_until(lambda: not stray.exists(), "the stray copy to go")
    assert mine.exists() and (office.workspace(case["cluster_id"]) / "a.txt").exists()
    mine.rmdir()

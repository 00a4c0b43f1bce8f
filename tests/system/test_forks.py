"""Forks: what they inherit, what they pay for, and what they never do again."""

import base64
import json
import random
import re
from collections import Counter

import pytest

from tests.harness import Gate, call, calls, http_error, say, steps, team, wait_until
from tests.harness.site import Site

from .test_protocols import PNG

SETTINGS = {"FETCH_ALLOW": "127.0.0.1"}
FILES = ["read_file", "write_file", "delete_file"]
BROKEN = http_error(400, "Scripted refusal")


@pytest.fixture(scope="module", autouse=True)
def roster(module_engine):
    module_engine.add_model("other")
    module_engine.create_agent("scribe", model_id="scripted", skills=FILES)
    for name in ("lead", "left", "right"):
        skills = ["write_file", "spawn_subagent", "share_finding", "plan"]
        module_engine.create_agent(name, model_id="scripted", skills=skills)


def write(name, content="x"):
    return call("write_file", filename=name, content=content)


def start_fork(engine, mission, **fields):
    engine.provider.requests.clear()
    return engine.post(f"/v1/missions/{mission['id']}/fork", fields)


def fork(engine, mission, ending="completed", **fields):
    """The provider's requests are then the fork's alone."""
    return engine.wait(start_fork(engine, mission, **fields)["mission_id"], [ending])


def refusal(engine, mission, **fields):
    reply = engine.http.post(f"/v1/missions/{mission['id']}/fork", json=fields)
    return reply.status_code, reply.json().get("field"), reply.json()["detail"]


def asked(engine):
    return [(request.agent_id, request.turn + 1) for request in engine.provider.requests]


def run_of(mission, name):
    return [run for run in mission["runs"] if name in (run["agent_id"], run["step_label"])][-1]


def take_files(engine, pattern):
    """The names of those that are there, which are then not."""
    paths = sorted(engine.workspace().glob(pattern))
    for path in paths:
        path.unlink()
    return [path.name for path in paths]


def pending(engine):
    return wait_until(lambda: engine.get("/v1/oversight/pending")["data"], "a question")


def test_a_fork_at_turn_8_of_10_makes_only_the_later_model_calls(shared):
    def count(path, key):
        return shared.get(path)[key]

    def writes():
        tools = shared.get("/v1/skills/mcp-tools")
        return next(one for one in tools if one["name"] == "write_file")["stats"]["invocations"]

    shared.provider.script = steps(*(write(f"ten{n}.txt") for n in range(1, 10)), say("Done."))
    first = shared.complete("scribe")
    eighth, journal = shared.provider.requests[7], shared.journal(first["id"])
    assert len(take_files(shared, "ten*.txt")) == 9
    before = writes(), count("/v1/agents/scribe", "costUsd")
    preview = shared.get(f"/v1/missions/{first['id']}/fork", turn=8)

    accepted = start_fork(shared, first, turn=8)
    second = shared.wait(accepted["mission_id"], ["completed"])

    assert asked(shared) == [("scribe", 8), ("scribe", 9), ("scribe", 10)]
    assert shared.provider.requests[0].body == eighth.body
    assert take_files(shared, "ten*.txt") == preview["later_files"] == ["ten8.txt", "ten9.txt"]
    assert "not rewound" in accepted["warnings"][0] and "ten8.txt" in accepted["warnings"][0]
    assert second["result"] == "Done."
    assert second["cost_usd"] == shared.price(*shared.provider.tally()) < first["cost_usd"]
    assert count("/v1/agents/scribe", "costUsd") == pytest.approx(before[1] + second["cost_usd"])
    assert writes() == before[0] + 2

    origin = second["fork"]
    assert (origin["mission_id"], origin["turn"], origin["inherited_turns"]) == (first["id"], 8, 7)
    assert origin["inherited_cost_usd"] == preview["inherited_cost_usd"]
    assert origin["inherited_cost_usd"] + second["cost_usd"] == pytest.approx(first["cost_usd"])
    inherited = [entry for entry in shared.journal(second["id"]) if entry.get("inherited")]
    assert [entry["origin"]["id"] for entry in inherited] == [one["id"] for one in journal[:29]]
    assert not any("cost" in entry for entry in inherited)
    assert shared.journal(first["id"]) == journal
    assert [one["id"] for one in count(f"/v1/missions/{first['id']}/forks", "data")] == [
        second["id"]
    ]

    receipt = shared.get(f"/v1/missions/{second['id']}/receipt")
    assert [bool(one.get("inherited")) for one in receipt["files"]] == [True] * 7 + [False] * 2
    assert (receipt["model_calls"], receipt["cost_usd"]) == (3, second["cost_usd"])
    lines = count("/v1/engine/log", "lines")
    told = [line["text"] for line in lines if line["mission_id"] == second["id"]]
    assert [text.split()[0] for text in told] == ["Forked", "write_file", "write_file", "Finished:"]


def test_another_model_prompt_and_instruction_apply_from_the_fork_on(shared):
    shared.provider.script = steps(write("a.txt"), write("b.txt"), say("Done."))
    first = shared.complete("scribe")
    system = shared.provider.requests[0].system
    changes = {"model_id": "other", "system_prompt": "Be terse ✓", "temperature": 0.5}

    second = fork(shared, first, turn=2, instruction="Use French.", **changes)

    for request in shared.provider.requests:
        assert (request.model, request.body["temperature"]) == ("other", 0.5)
        assert request.system == system.replace("Made by a test.", "Be terse ✓")
        said = request.body["messages"][4]
        assert said["role"] == "user" and said["content"].endswith("\nUse French.")
    assert second["fork"]["changed"] == ["model", "prompt", "instruction"]
    assert shared.get("/v1/agents/scribe")["model"] == "scripted"

    # A fork of it, made earlier still, has the model and prompt but not the later instruction.
    third = fork(shared, second, turn=1, instruction="Use Welsh.")
    opening = shared.provider.requests[0]
    assert (opening.model, opening.body["temperature"]) == ("other", 0.5)
    assert opening.system == system.replace("Made by a test.", "Be terse ✓")
    assert opening.task.endswith("\nUse Welsh.")
    assert "French" not in json.dumps(shared.provider.requests[-1].body)

    fourth = fork(shared, third, turn=3, system_prompt="Be long.")
    assert shared.provider.requests[0].system == system.replace("Made by a test.", "Be long.")
    assert fourth["fork"]["inherited_turns"] == 2


@pytest.mark.parametrize("protocol", ["ollama", "anthropic", "gemini", "responses"])
def test_a_fork_can_move_to_any_provider(shared, protocol):
    word = "perplexity" if protocol == "responses" else protocol
    address = shared.provider.address(protocol)
    shared.put(
        f"/v1/infra/providers/at-{protocol}", {"name": word, "protocol": word, "base_url": address}
    )
    shared.add_model(f"on-{protocol}", provider_id=f"at-{protocol}")
    shared.provider.script = steps(write("a.txt").but(reasoning="Hm."), say("Done."))
    moved = {"provider": f"at-{protocol}", "model_id": f"on-{protocol}"}

    fork(shared, shared.complete("scribe"), instruction="Use French.", **moved)

    (request,) = shared.provider.requests
    assert (request.protocol, request.turn, len(request.results)) == (protocol, 1, 1)
    assert "Use French." in json.dumps(request.body) and "French" not in request.task


def test_a_fork_in_a_delegated_run_keeps_its_siblings_and_tells_its_parent(shared):
    def script(word, hold):
        return team(
            {
                "lead": steps(
                    write("d-lead.txt"),
                    calls(
                        call("spawn_subagent", agent_id="left", message="Go."),
                        call("spawn_subagent", agent_id="right", message="Go."),
                        write("d-beside.txt"),
                    ),
                ),
                "left": steps(
                    call("share_finding", topic="early", finding="kept"),
                    calls(write("d-left.txt"), call("share_finding", topic="late", finding=word)),
                    say(f"Left: {word}"),
                ),
                "right": steps(write("d-right.txt").after(hold), say("Right.")),
            }
        )

    # The sibling does all its work after the turn that is forked, and reports last.
    late = Gate()
    shared.provider.script = script("old", late)
    mission_id = shared.send("lead", mode="direct")
    wait_until(lambda: shared.journal(mission_id, "finished"), "left to end")
    late.open()
    first = shared.wait(mission_id, ["completed"])
    take_files(shared, "d-*")
    shared.provider.script = script("new", Gate())

    second = fork(shared, first, run_id=run_of(first, "left")["id"], turn=2, model_id="other")

    assert asked(shared) == [("left", 2), ("left", 3), ("lead", 3)]
    assert [request.model for request in shared.provider.requests] == ["other", "other", "scripted"]
    assert take_files(shared, "d-*") == ["d-left.txt"]
    assert all(text in second["result"] for text in ("Left: new", "Right.", "] kept", "] new"))
    assert "old" not in second["result"]
    right = run_of(second, "right")
    assert (right["inherited"], right["cost_usd"], right["result"]) == (True, 0, "Right.")
    assert run_of(second, "left")["id"] == second["fork"]["own_run_id"]
    started = {entry["run"] for entry in shared.journal(second["id"], "child_started")}
    assert started == {run["id"] for run in second["runs"][1:]}

    # Before the delegation, the children are not inherited. After it, they are.
    assert len(fork(shared, second, turn=3)["runs"]) == 3 and asked(shared) == [("lead", 3)]
    shared.provider.script = say("Alone.")
    assert len(fork(shared, second, turn=2)["runs"]) == 1
    assert shared.get("/v1/oversight/security/integrity")["status"] == "SECURE"


def step(name, *needs, **more):
    return {"id": name, "task": f"Do {name}.", "depends_on": list(needs), **more}


def name_of(request):
    match = re.match(r"Do (\w+)\.", request.task)
    return match and match[1]


def crew(word, lead=None, **special):
    """A step writes its file, and then answers with its name and the word."""

    def script(request):
        name = name_of(request)
        usual = steps(write(f"s-{name}.txt"), say(f"<{name} {word}>"))
        part = special.get(name, usual) if name else lead
        return part(request) if callable(part) else part

    return script


def turns_by_step(engine):
    return Counter(name_of(request) for request in engine.provider.requests)


def statuses(engine, mission):
    plan = engine.get(f"/v1/missions/{mission['id']}/plans")[-1]
    return {one["id"]: one["status"] for one in plan["steps"]}


@pytest.mark.parametrize("seed", range(2))
def test_a_fork_at_a_step_runs_again_only_what_depends_on_it(shared, seed):
    chance = random.Random(seed)
    needs = {
        f"s{n}": [f"s{m}" for m in chance.sample(range(n), min(n, chance.randrange(3)))]
        for n in range(12)
    }

    def after(name):
        found = set()
        for other, its in needs.items():
            if name in its or found & set(its):
                found.add(other)
        return found

    chosen = max(needs, key=lambda name: len(after(name)) % 6)
    broken = next(name for name in reversed(needs) if name != chosen and chosen not in after(name))
    broken = broken if broken not in after(chosen) else None
    shared.provider.script = crew("old", **({broken: BROKEN} if broken else {}))
    first = shared.finish("lead", steps=[step(name, *its) for name, its in needs.items()])
    take_files(shared, "s-*")
    again = after(chosen) - (after(broken) if broken else set())
    shared.provider.script = crew("new")

    second = fork(shared, first, first["status"], step=chosen, turn=2)

    assert again and turns_by_step(shared) == {chosen: 1, **dict.fromkeys(again, 2)}
    assert take_files(shared, "s-*") == sorted(f"s-{name}.txt" for name in again)
    assert statuses(shared, second) == statuses(shared, first)
    for request in shared.provider.requests:
        if name_of(request) != chosen:
            assert re.findall(r"<(s\d+) (\w+)>", request.task) == [
                (need, "new" if need in again | {chosen} else "old")
                for need in needs[name_of(request)]
            ]


def test_a_fork_at_a_step_of_an_agents_plan_reports_the_whole_plan_again(shared):
    plan = [step("a"), step("b", "a", retries=1), step("c", "b"), step("d")]
    lead = steps(call("plan", goal="Four", steps=plan))
    shared.provider.script = crew("old", lead, b=BROKEN)
    first = shared.complete("lead", "Plan the work.", mode="plan")
    tries = [run["id"] for run in first["runs"] if run["step_label"] == "b"]
    assert statuses(shared, first)["c"] == "skipped" and len(tries) == 2
    shared.provider.script = crew("new", lead)

    for kept, run_id in enumerate(tries, 1):
        second = fork(shared, first, run_id=run_id)

        assert turns_by_step(shared) == {"b": 2, "c": 2, None: 1}
        assert second["result"].count("4 of 4 steps completed.") == 1
        answers = re.findall(r"<(\w \w+)>", second["result"])
        assert answers == ["a old", "b new", "c new", "d old"]
        assert sum(run["step_label"] == "b" for run in second["runs"]) == kept

    third = fork(shared, second)
    assert turns_by_step(shared) == {None: 1} and third["result"] == second["result"]
    assert set(statuses(shared, third).values()) == {"completed"}


def test_a_fork_of_a_cancelled_plan_takes_up_all_that_was_stopped(shared):
    gate = Gate()
    stuck = {name: steps(write(f"s-{name}.txt"), say("Never.").after(gate)) for name in "ab"}
    shared.provider.script = crew("old", **stuck, e=say("Never.").after(gate))
    mission_id = shared.send("lead", steps=[step("a"), step("b"), step("c", "b"), step("e")])
    gate.wait_for(3)
    shared.post(f"/v1/missions/{mission_id}/cancel")
    take_files(shared, "s-*")
    shared.provider.script = crew("new")

    fork(shared, {"id": mission_id}, step="a")

    assert turns_by_step(shared) == {"a": 1, "b": 1, "c": 2, "e": 2}
    assert take_files(shared, "s-*") == ["s-c.txt", "s-e.txt"]


def test_a_report_that_a_cancelled_parent_never_read_is_not_lost(shared):
    gate = Gate()
    lead = steps(call("spawn_subagent", agent_ids=["left", "right"], message="Go."))
    shared.provider.script = team({"lead": lead, "left": say("L."), "right": say("").after(gate)})
    mission_id = shared.send("lead", mode="direct")
    gate.wait_for()
    wait_until(lambda: shared.journal(mission_id, "finished"), "left to end")
    shared.post(f"/v1/missions/{mission_id}/cancel")
    shared.provider.script = team({"lead": lead, "right": say("R.")})

    second = fork(shared, {"id": mission_id})

    assert asked(shared) == [("right", 1), ("lead", 2)]
    assert second["result"] == "left answered:\nL.\n\nright answered:\nR."


def test_a_fork_has_caps_of_its_own_and_can_carry_on_past_the_old_ones(shared):
    shared.provider.script = steps(*[write("a.txt")] * 3, say("Done."))
    shared.create_agent("brief", model_id="scripted", skills=FILES, max_turns=2)
    first = shared.finish("brief", budget_usd=1)

    assert fork(shared, first, "failed")["error"] == first["error"] and not asked(shared)
    assert refusal(shared, first, max_turns=2)[:2] == (422, "/max_turns")
    poor = fork(shared, first, "budget_exceeded", max_turns=4, budget_usd=0)
    assert not asked(shared) and poor["cost_usd"] == 0
    assert fork(shared, poor, budget_usd=None)["budget_usd"] is None
    assert asked(shared) == [("brief", 3), ("brief", 4)]


def test_a_hand_back_is_inherited_and_the_forks_answer_is_checked(shared):
    shared.provider.script = steps(say("No."), say("Still no."))
    expect = {"files": ["must.txt"], "retries": 1}
    first = shared.finish("scribe", expect=expect)
    planned = shared.finish("lead", expect=expect, steps=[step("a")])
    assert first["status"] == planned["status"] == "failed"
    shared.provider.script = steps(say("No."), write("must.txt"), say("Saved."))

    for mission, point in ((first, {}), (planned, {"step": "check"})):
        second = fork(shared, mission, instruction="Write it.", **point)

        assert [turn for _, turn in asked(shared)] == [2, 3] and second["result"] == "Saved."
        checks = shared.journal(second["id"], "check_result")
        assert [(one["outcome"], "inherited" in one) for one in checks] == [
            ("handed_back", True),
            ("passed", False),
        ]
    assert "from 2 to 2" in refusal(shared, planned, step="check", turn=1)[2]


def test_no_approval_is_inherited(shared):
    (shared.workspace() / "doomed.txt").write_text("x")
    shared.provider.script = steps(call("delete_file", filename="doomed.txt"), say("Gone."))
    mission_id = shared.send("scribe")
    (old,) = pending(shared)
    shared.post(f"/v1/missions/{mission_id}/cancel")

    second = start_fork(shared, {"id": mission_id})["mission_id"]
    (question,) = pending(shared)
    assert question["mission_id"] == second and question["id"] != old["id"]
    assert (shared.workspace() / "doomed.txt").exists() and not asked(shared)
    shared.post(f"/v1/oversight/{question['id']}/decide", {"decision": "approved"})
    second = shared.wait(second, ["completed"])

    (shared.workspace() / "doomed.txt").write_text("x")
    fork(shared, second, turn=2)
    assert (shared.workspace() / "doomed.txt").exists()
    third = start_fork(shared, second, turn=1)["mission_id"]
    assert pending(shared)[0]["mission_id"] == third


def test_a_call_that_was_cut_off_is_not_repeated_unasked(shared):
    shared.create_agent("coder", model_id="scripted", skills=["execute_shell"])
    shared.provider.script = steps(call("execute_shell", command="echo >> ran.txt; sleep 600"))
    mission_id = shared.send("coder")
    shared.post(f"/v1/oversight/{pending(shared)[0]['id']}/decide", {"decision": "approved"})
    wait_until((shared.workspace() / "ran.txt").exists, "the command")
    shared.post(f"/v1/missions/{mission_id}/cancel")
    take_files(shared, "ran.txt")

    second = start_fork(shared, {"id": mission_id})["mission_id"]

    (question,) = pending(shared)
    assert question["type"] == "unknown_outcome"
    shared.post(f"/v1/oversight/{question['id']}/decide", {"decision": "skip"})
    assert "may or may not have run" in shared.wait(second)["result"]
    assert not take_files(shared, "ran.txt")


def test_a_fork_of_an_exposed_mission_is_exposed_even_before_the_reading(shared):
    shared.put("/v1/oversight/security/policies", {"tool_name": "fetch_url", "mode": "allow"})
    shared.create_agent("surfer", model_id="scripted", skills=["fetch_url", "remember"])
    with Site() as site:
        site.serve("/", "<p>Prices rose.</p>")
        shared.provider.script = steps(call("fetch_url", url=site.url))
        first = shared.complete("surfer")
    shared.provider.script = steps(call("remember", text="They rose."))

    assert "marked as untrusted" in fork(shared, first, turn=1)["result"]
    shared.request("DELETE", "/v1/agents/surfer")


def test_a_fork_deep_in_a_steps_helpers_climbs_to_the_later_steps(shared):
    def script(word):
        helper = steps(write("s-helper.txt"), say(f"<helper {word}>"))
        asks = steps(call("spawn_subagent", role="Counter", message="Count."))
        return crew(word, helper, a=asks)

    shared.provider.script = script("old")
    image = {"data": base64.b64encode(PNG).decode()}
    first = shared.complete("lead", steps=[step("a"), step("b", "a")], images=[image])
    take_files(shared, "s-*")
    shared.provider.script = script("new")

    fork(shared, first, run_id=run_of(first, "Counter")["id"])

    assert asked(shared) == [("Counter", 2), ("lead", 2), ("lead", 1), ("lead", 2)]
    later = shared.provider.requests[2]
    assert "<helper new>" in later.task and later.images == [("image/png", PNG)]
    assert take_files(shared, "s-*") == ["s-b.txt"]


def test_a_fork_has_no_tool_or_key_that_its_agent_has_lost(shared):
    shared.create_agent("demoted", model_id="scripted", skills=FILES, api_key="old-key")
    shared.provider.script = steps(write("a.txt"), write("lost.txt"))
    first = shared.complete("demoted")
    take_files(shared, "lost.txt")
    shared.put("/v1/agents/demoted", {"skills": ["read_file", "list_files"], "api_key": "new-key"})

    second = fork(shared, first, turn=2)

    request = shared.provider.requests[0]
    assert (request.tools, request.headers["authorization"]) == (["read_file"], "Bearer new-key")
    assert "no tool" in second["result"] and not take_files(shared, "lost.txt")

    shared.post("/v1/agents/demoted/pause")
    assert refusal(shared, first) == (
        409,
        None,
        "Agent demoted is paused, and the fork would need it.",
    )
    shared.request("DELETE", "/v1/agents/demoted")
    assert "was deleted" in refusal(shared, first)[2]


def test_a_private_missions_fork_calls_no_cloud_model(shared):
    cloud = {"name": "Far", "protocol": "openai", "locality": "cloud", "api_key": "k"}
    shared.put("/v1/infra/providers/far", {**cloud, "base_url": shared.provider.address()})
    shared.add_model("distant", provider_id="far")
    shared.post("/v1/clusters", {"id": "quiet", "name": "Quiet", "private": True})
    first = shared.complete("scribe", cluster_id="quiet")

    second = fork(shared, first, "failed", provider="far", model_id="distant", cluster_id="open")

    assert second["cluster_id"] == "quiet" and "Privacy" in second["error"] and not asked(shared)
    shared.request("DELETE", "/v1/clusters/quiet")
    shared.post("/v1/clusters", {"id": "quiet", "name": "Another, with the same id"})
    assert refusal(shared, first)[0] == 409


def test_what_cannot_be_forked_is_refused_by_name(shared):
    gate = Gate()
    shared.provider.script = say("Done.").after(gate)
    mission = {"id": shared.send("lead", steps=[step("a")])}
    assert refusal(shared, mission)[0] == 409
    gate.open()
    shared.wait(mission["id"])
    before = shared.get("/v1/missions")["total"]

    for fields, field, words in (
        ({}, "/run_id", "name one of its steps"),
        ({"step": "b"}, "/step", 'No step "b"'),
        ({"step": "a", "run_id": 1}, "/step", "not both"),
        ({"run_id": 1}, "/run_id", "no run 1"),
        ({"step": "a", "turn": 2}, "/turn", "from 1 to 1"),
        ({"step": "a", "turn": 0}, "/turn", "turn"),
        ({"step": "a", "slot": 2}, "/slot", "was empty"),
    ):
        status, at, detail = refusal(shared, mission, **fields)
        assert (status, at) == (422, field) and words in detail
    assert refusal(shared, {"id": "none"})[0] == 404
    assert shared.get("/v1/missions")["total"] == before

    path, key = f"/v1/missions/{mission['id']}/fork", {"Idempotency-Key": "once"}
    made = [shared.request("POST", path, {"step": "a"}, headers=key) for _ in range(2)]
    assert made[0]["mission_id"] == made[1]["mission_id"]

"""Plans: the order of their steps, what each sees, failures, review, modes and crashes."""

import random
import re
from collections import Counter

import pytest

from tests.harness import Gate, call, http_error, say, steps, wait_until


def step(name, *needs, **more):
    return {"id": name, "task": f"Do {name}.", "depends_on": list(needs), **more}


def name_of(request):
    match = re.match(r"Do (\w+)\.", request.task)
    return match and match[1]


def crew(lead=None, **special):
    """Each step answers <its name>, unless it has a script here. Other runs follow `lead`."""

    def script(request):
        name = name_of(request)
        part = special.get(name, say(f"<{name}>")) if name else lead
        return part(request) if callable(part) else part

    return script


def plans(engine, mission_id):
    return engine.get(f"/v1/missions/{mission_id}/plans")


def statuses(engine, mission_id):
    return {one["id"]: one["status"] for one in plans(engine, mission_id)[-1]["steps"]}


def asked(provider):
    return Counter(filter(None, map(name_of, provider.requests)))


BROKEN = http_error(400, "Scripted refusal")


@pytest.mark.parametrize("seed", range(4))
def test_a_random_graph_keeps_its_order_and_a_failure_skips_only_dependants(shared, seed):
    chance = random.Random(seed)
    needs = {
        f"s{n}": [f"s{m}" for m in chance.sample(range(n), min(n, chance.randrange(4)))]
        for n in range(30)
    }
    broken = chance.sample(sorted(needs), seed)
    expected = {}
    for name, its in needs.items():
        ready = all(expected[need] == "completed" for need in its)
        expected[name] = "skipped" if not ready else "failed" if name in broken else "completed"
    listed = [step(name, *its, agent=chance.choice(["2", "3"])) for name, its in needs.items()]
    chance.shuffle(listed)
    shared.provider.script = crew(**dict.fromkeys(broken, BROKEN))

    mission = shared.finish("1", steps=listed)

    assert statuses(shared, mission["id"]) == expected
    assert mission["status"] == ("failed" if broken else "completed")
    assert set(asked(shared.provider)) == {n for n in needs if expected[n] != "skipped"}
    for request in shared.provider.requests:
        seen = re.findall(r"<(s\d+)>", request.system + request.task)
        assert seen == needs[name_of(request)]
    done = set()
    for entry in shared.journal(mission["id"], "step"):
        if entry["status"] == "completed":
            done.add(entry["step"])
        assert entry["status"] != "running" or done >= set(needs[entry["step"]])


def test_a_step_waits_for_its_own_dependencies_only(shared):
    slow = Gate()
    finding = steps(call("share_finding", topic="t", finding="private note"), say("<quick>"))
    shared.provider.script = crew(slow=say("<slow>").after(slow), quick=finding)
    quoting = {**step("next", "quick"), "task": "Do next. {{input}} {{quick}}"}

    mission_id = shared.send("2", "The goal.", steps=[step("slow"), step("quick"), quoting])
    wait_until(lambda: statuses(shared, mission_id)["next"] == "completed", "the quick branch")
    slow.open()

    assert shared.wait(mission_id)["result"] == "## slow\n\n<slow>\n\n## next\n\n<next>"
    request = next(one for one in shared.provider.requests if name_of(one) == "next")
    assert request.task == "Do next. The goal. <quick>"
    assert "private note" not in request.system
    assert "plan" not in request.tools


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        ([step("a"), step("b", "c"), step("c", "b")], 'cycle: "b" needs "c" needs "b"'),
        ([step("a"), step("b", "ghost")], '"b" depends on "ghost"'),
        ([step("a"), step("b", agent="Nobody")], '"b" is for agent "Nobody"'),
        ([step("a"), step("a")], 'Two steps are called "a"'),
        ([step("a"), {"id": "b", "task": "{{a}}"}], '"b" quotes {{a}}'),
        ([step("a"), step("b", needs=["a"])], '"needs" is not known'),
        ([], "1 to 5000 steps"),
    ],
)
def test_a_bad_plan_is_refused_by_name_whoever_made_it(shared, listed, cause):
    for path in ("/v1/plans/check", "/v1/agents/1/tasks"):
        response = shared.http.post(path, json={"message": "Go.", "steps": listed})
        assert response.status_code == 422
        assert cause in response.json()["detail"]

    shared.provider.script = crew(steps(call("plan", steps=listed)))
    mission = shared.complete("1", review_plan=True)
    assert cause in mission["result"]
    assert len(mission["runs"]) == 1


def test_a_plan_may_be_as_large_as_promised_and_slips_are_pointed_out(shared):
    many = [step(f"s{n}") for n in range(4999)]
    last = step("end", *(one["id"] for one in many), task="{{s1}} {{input}} {{typo}}")

    checked = shared.post("/v1/plans/check", {"steps": [*many, last]})

    assert checked["warnings"] == [
        'Step "end" has {{typo}}, which is no step, so it stays as it is.'
    ]
    over = shared.http.post("/v1/plans/check", json={"steps": [*many, last, step("more")]})
    assert "at most 5000" in over.json()["detail"]
    unseen = {"message": "Go.", "review_plan": True, "steps": [step("a")]}
    assert (
        '"review_plan" or "steps"'
        in shared.http.post("/v1/agents/1/tasks", json=unseen).json()["detail"]
    )


def test_an_agent_plans_again_within_bounds_and_keeps_what_was_done(shared):
    first = call("plan", steps=[step("a", agent="Elon"), step("b", "a"), step("c", "b")])
    second = call("plan", steps=[step("mended", "a", agent="3")])
    shared.provider.script = crew(steps(first, second, second), b=BROKEN)

    mission = shared.complete("1", max_replans=1)

    reports = [one.results[0] for one in shared.provider.requests if one.results]
    assert "1 of 3 steps completed" in reports[0]
    assert 'Step "c" (agent 1) was skipped' in reports[0]
    assert "<mended>" in reports[1]
    assert "the limit is 2 plans" in reports[2]
    assert asked(shared.provider) == {"a": 1, "b": 1, "mended": 1}
    assert [plan["status"] for plan in plans(shared, mission["id"])] == ["failed", "completed"]


def test_an_agents_plan_stays_within_the_missions_runs(shared):
    shared.provider.script = crew(steps(call("plan", steps=[step(f"s{n}") for n in range(100)])))

    assert "MAX_MISSION_RUNS" in shared.complete("1")["result"]


def test_the_operator_edits_a_plan_before_it_runs(shared):
    shared.provider.script = crew(steps(call("plan", steps=[step("theirs")])))
    mission_id = shared.send("1", mode="plan", review_plan=True)
    (draft,) = wait_until(lambda: plans(shared, mission_id), "the plan")
    path = f"/v1/missions/{mission_id}/plan"

    assert draft["status"] == "review"
    shared.put(path, {"steps": draft["steps"]})  # as it was shown
    assert shared.http.put(path, json={"steps": [step("x", "x")]}).status_code == 422
    assert shared.http.put(path, json={"steps": [step("mine", agent="3")]}).json()["edited"]
    assert not asked(shared.provider)
    shared.post(f"/v1/oversight/{draft['approval']}/decide", {"decision": "approved"})

    assert "operator edited the plan" in shared.wait(mission_id)["result"]
    assert asked(shared.provider) == {"mine": 1}
    assert shared.http.put(path, json={"steps": [step("late")]}).status_code == 409


def test_only_what_failed_is_retried(shared):
    hold = Gate()
    flaky = lambda request: BROKEN if request.attempt == 1 else say("<flaky>")  # noqa: E731
    shared.provider.script = crew(flaky=flaky, bad=BROKEN, held=say("<held>").after(hold))
    listed = [step("flaky", retries=1), step("bad", "flaky"), step("last", "bad"), step("held")]
    mission_id = shared.send("2", steps=listed, budget_tokens=900000)
    retry = f"/v1/missions/{mission_id}/retry"

    wait_until(lambda: statuses(shared, mission_id)["last"] == "skipped", "the failure")
    assert shared.post(retry, {})["mission_id"] == mission_id
    hold.open()
    assert '"bad" failed' in shared.wait(mission_id, ["failed"])["error"]
    shared.provider.script = crew()
    again = shared.wait(shared.post(retry, {})["mission_id"], ["completed"])

    assert shared.post(retry, {})["mission_id"] == again["id"]
    assert again["budget_tokens"] == 900000
    assert asked(shared.provider) == {"flaky": 2, "bad": 3, "last": 1, "held": 1}
    assert "<flaky>" in shared.provider.requests[-2].task
    shared.post("/v1/plans/check", {"steps": plans(shared, again["id"])[0]["steps"]})
    assert shared.http.post(f"/v1/missions/{again['id']}/retry").status_code == 409


def test_cancelling_budgets_and_a_deleted_agent_end_steps(shared):
    hold = Gate()
    shared.provider.script = crew(a=say("<a>").after(hold))
    listed = [step("a"), step("b", "a", agent=shared.create_agent("leaver")), step("c", "b")]

    poor = shared.finish("2", steps=listed, budget_tokens=1)
    cancelled, deserted = (shared.send("2", steps=listed) for _ in range(2))
    hold.wait_for(2)
    shared.post(f"/v1/missions/{cancelled}/cancel", {})
    shared.http.delete("/v1/agents/leaver").raise_for_status()
    hold.open()

    assert poor["status"] == "budget_exceeded"
    assert set(statuses(shared, cancelled).values()) == {"cancelled"}
    assert "Agent leaver was deleted" in shared.wait(deserted, ["failed"])["error"]
    assert statuses(shared, deserted) == {"a": "completed", "b": "failed", "c": "skipped"}


@pytest.mark.parametrize(
    ("message", "asked_for", "mode", "offered"),
    [
        ("Which planet is largest?", {}, "fast", {"write_file"}),
        (
            "Which planet is largest?",
            {"mode": "direct"},
            "direct",
            {"write_file", "spawn_subagent"},
        ),
        ("Which planet is largest?", {"mode": "plan"}, "plan", {"plan"}),
        ("Write a report.", {}, "auto", {"write_file", "spawn_subagent", "plan"}),
    ],
)
def test_the_mode_decides_the_tools(shared, message, asked_for, mode, offered):
    shared.provider.script = say("Done.")

    assert shared.complete("2", message, **asked_for)["mode"] == mode
    (request,) = shared.provider.requests
    assert {"write_file", "spawn_subagent", "plan"} & set(request.tools) == offered


def test_an_agent_without_the_skill_is_always_direct(shared):
    shared.provider.script = say("Done.")
    agent = shared.create_agent("plain", skills=["spawn_subagent"])

    reply = shared.post(f"/v1/agents/{agent}/tasks", {"message": "Why?", "mode": "plan"})

    assert "lacks the skill plan" in reply["warnings"][0]
    assert shared.wait(reply["mission_id"])["mode"] == "direct"
    assert shared.complete(agent, "Which planet is largest?")["mode"] == "direct"
    assert {tuple(one.tools) for one in shared.provider.requests} == {("spawn_subagent",)}


def test_a_question_on_the_engine_gets_real_figures_within_budget(shared):
    shared.provider.script = lambda request: say(request.system)
    shared.create_agent("spender", budget_usd=7.5, cost_usd=1.25)
    shared.post("/v1/clusters", {"id": "cl-secret", "name": "Merger talks", "private": True})
    question = "what is the current budget status?"

    mission = shared.complete("1", question)

    assert mission["mode"] == "fast"
    assert "spent $1.25 of $7.50, $6.25 left" in mission["result"]
    assert "Merger talks" not in mission["result"]
    assert shared.finish("1", question, budget_tokens=1)["status"] == "budget_exceeded"


@pytest.mark.parametrize("made_by", ["operator", "agent"])
def test_a_plan_survives_a_power_cut_without_redoing_steps(engine, provider, made_by):
    hold = Gate()
    listed = [step("a"), step("b", "a"), step("c", "a"), step("d", "b", "c")]
    provider.script = crew(steps(call("plan", steps=listed)), c=say("<c>").after(hold))
    mission_id = engine.send("1", **({"steps": listed} if made_by == "operator" else {}))
    hold.wait_for(1)
    wait_until(lambda: statuses(engine, mission_id)["b"] == "completed", "half of the plan")

    engine.kill_all()
    hold.open()
    engine.start()

    assert "<d>" in engine.wait(mission_id, ["completed"])["result"]
    assert asked(provider) == {"a": 1, "b": 1, "c": 2, "d": 1}
    assert engine.cli("audit", "verify").returncode == 0

"""Agents handing work to each other: what a child gets, what comes back, and the limits."""

import json

import pytest

from tests.harness import Gate, Provider, call, calls, http_error, say, steps, team, wait_until


def spawn(agent_id, message="Do your part.", **more):
    return call("spawn_subagent", agent_id=agent_id, message=message, **more)


def agents_of(mission):
    return [run["agent_id"] for run in mission["runs"]]


def chain(length):
    """Agent 2 starts link-1, which starts link-2, and so on. The last one answers."""

    def script(request):
        depth = int(request.agent_id.removeprefix("link-")) if request.agent_id != "2" else 0
        return say("The bottom.") if depth == length else steps(spawn(f"link-{depth + 1}"))(request)

    return script


def test_each_call_gets_its_own_childs_answer(shared):
    slow = Gate()
    shared.provider.script = team(
        {"2": steps(calls(spawn("slow"), spawn("3"))), "slow": say("Last.").after(slow)},
        others=say("First."),
    )

    mission_id = shared.send("2")
    wait_until(lambda: shared.journal(mission_id, "finished"), "the quick child")
    slow.open()
    mission = shared.wait(mission_id, ["completed"])

    assert shared.provider.requests[-1].results == ["slow answered:\nLast.", "3 answered:\nFirst."]
    assert [run["ephemeral"] for run in mission["runs"]] == [False, True, False]
    assert shared.http.get("/v1/agents/slow").status_code == 404


def test_one_call_may_start_several(shared):
    together = Gate(3)
    shared.provider.script = team(
        {"2": steps(call("spawn_subagent", agent_ids=["3", "99", "extra"], message="Vote."))},
        others=lambda request: say(f"{request.agent} says yes.").after(together),
    )

    result = shared.complete("2")["result"]

    for agent_id, name in (("3", "Elon"), ("99", "QA-99"), ("extra", "extra")):
        assert f"{agent_id} answered:\n{name} says yes." in result


@pytest.mark.parametrize(("given", "name"), [({"role": "Auditor"}, "Auditor"), ({}, "helper")])
def test_a_helper_needs_no_name(shared, given, name):
    recruit = call("recruit_specialist", task_description="Check.", **given)
    shared.provider.script = team({"2": steps(recruit)}, others=say("Checked."))

    assert shared.complete("2")["result"] == f"{name} answered:\nChecked."


def test_a_child_sees_its_task_and_the_findings_only(shared):
    (shared.workspace() / "pay.md").write_text("TOOL-LOG")
    shared.provider.script = team(
        {
            "2": steps(
                call("read_file", filename="pay.md").but(text="REASONING"),
                call("share_finding", topic="Rent", finding="It is 900 a month."),
                calls(spawn("3", "Check the lease."), spawn("clerk", "Check the lease.")),
            )
        },
        others=say("Checked."),
    )

    shared.complete("2", "OPERATOR-WORDS")

    assert "TOOL-LOG" in json.dumps(shared.provider.requests[-1].body)
    for child in ("3", "clerk"):
        (request,) = shared.provider.requests_of(child)
        assert request.task.startswith("Check the lease.")
        assert "It is 900 a month." in request.system
        for private in ("TOOL-LOG", "REASONING", "OPERATOR-WORDS"):
            assert private not in json.dumps(request.body)

    shared.complete("3", "Another mission.")
    assert "900 a month" not in shared.provider.requests[-1].system


def test_children_work_in_the_missions_workspace(shared):
    write = steps(call("write_file", filename="by-elon.md", content="Here."))
    shared.provider.script = team({"2": steps(spawn("3")), "3": write})

    shared.complete("2", cluster_id="cl-chain-c")

    assert (shared.workspace("cl-chain-c") / "by-elon.md").exists()
    assert not (shared.workspace("cl-chain-a") / "by-elon.md").exists()


def test_a_helper_has_at_most_its_parents_tools(shared):
    provider = shared.provider
    provider.script = team(
        {
            "2": steps(
                calls(
                    spawn("full"),
                    spawn("reader", tools=["read_file"]),
                    spawn("greedy", tools=["read_file", "issue_alpha_directive"]),
                )
            ),
            "reader": steps(call("write_file", filename="forbidden.md", content="text")),
        },
        others=say("Done."),
    )

    shared.complete("2")

    assert set(provider.requests_of("full")[0].tools) == set(provider.requests[0].tools)
    assert provider.requests_of("reader")[0].tools == ["read_file"]
    assert provider.requests_of("reader")[1].results[0].startswith("Error: ")
    assert not (shared.workspace() / "forbidden.md").exists()
    assert not any("issue_alpha_directive" in request.tools for request in provider.requests)


def test_safe_mode_reaches_children(shared):
    shared.provider.script = team(
        {"2": steps(calls(spawn("3"), spawn("clerk")))}, others=say("Done.")
    )

    assert len(shared.complete("2", safe_mode=True)["runs"]) == 3
    assert not any("write_file" in request.tools for request in shared.provider.requests)


def test_a_childs_failure_reaches_its_parent(shared):
    shared.provider.script = team(
        {"2": steps(calls(spawn("unlucky"), spawn("lucky"))), "lucky": say("Fine.")},
        others=http_error(403, "Your account is suspended"),
    )

    mission = shared.complete("2")

    failure, success = shared.provider.requests[-1].results
    assert "unlucky failed: " in failure and "Your account is suspended" in failure
    assert success == "lucky answered:\nFine."
    assert [run["status"] for run in mission["runs"]] == ["completed", "failed", "completed"]


@pytest.mark.parametrize("target", ["1", "2"], ids=["ancestor", "itself"])
def test_a_cycle_is_refused(shared, target):
    shared.provider.script = team(
        {
            "1": steps(call("issue_alpha_directive", directive="Get it done.")),
            "2": steps(call("spawn_subagent", agent_ids=["3", target], message="You do it.")),
        }
    )

    mission = shared.complete("1")

    (result,) = shared.provider.requests_of("2")[1].results
    assert result.startswith("Error: ") and "cycle" in result
    assert agents_of(mission) == ["1", "2"]
    assert "- 1: " not in shared.provider.requests_of("2")[0].system


def test_depth_is_limited(start_engine, provider):
    provider.script = chain(5)

    mission = start_engine(MAX_SWARM_DEPTH=2).complete("2")

    assert agents_of(mission) == ["2", "link-1", "link-2"]
    (result,) = provider.requests_of("link-2")[1].results
    assert result.startswith("Error: ") and "MAX_SWARM_DEPTH" in result


def test_helpers_and_runs_are_limited(start_engine, provider):
    def several(count):
        return call("spawn_subagent", agent_ids=[f"h{n}" for n in range(count)], message="Help.")

    provider.script = team(
        {"2": steps(several(5), several(4), several(4), several(2), several(1))},
        others=say("Done."),
    )

    mission = start_engine(MAX_AGENTS=4, MAX_MISSION_RUNS=10).complete("2")

    too_many, four, four_more, past_the_cap, last = (
        request.results[0] for request in provider.requests_of("2")[1:]
    )
    assert too_many.startswith("Error: ") and "MAX_AGENTS" in too_many
    assert past_the_cap.startswith("Error: ") and "MAX_MISSION_RUNS" in past_the_cap
    assert [result.count("answered:") for result in (four, four_more, last)] == [4, 4, 1]
    assert len(mission["runs"]) == 10


def test_a_tasks_model_is_for_its_first_run_only(start_engine, provider):
    engine = start_engine(DEFAULT_PROVIDER="scripted")
    provider.script = say("Done.")

    with Provider() as groq:
        entry = {"name": "Groq", "protocol": "groq", "base_url": f"{groq.url}/v1"}
        engine.put("/v1/infra/providers/groq", entry)
        groq.key = "gsk-only-for-this-test"
        engine.put("/v1/infra/providers/groq", {**entry, "api_key": groq.key})
        groq.script = steps(calls(spawn("3"), spawn("clerk")))

        mission = engine.complete("2", provider="groq", model_id="openai/gpt-oss-120b")

    assert [(run["provider"], run["model"]) for run in mission["runs"]] == [
        ("groq", "openai/gpt-oss-120b"),
        ("scripted", "scripted"),
        ("scripted", "scripted"),
    ]
    assert {request.agent_id for request in groq.requests} == {"2"}
    assert not any("authorization" in request.headers for request in provider.requests)


def test_a_chain_ten_deep_needs_one_slot(start_engine, provider):
    provider.script = chain(10)

    mission = start_engine(MAX_SWARM_DEPTH=10, TADPOLE_WORKER_SLOTS=1).complete("2")

    assert [run["depth"] for run in mission["runs"]] == list(range(11))
    assert mission["result"].endswith("link-10 answered:\nThe bottom.")
    assert len(provider.requests) == 21


def test_a_hundred_specialists_work_at_once(start_engine, provider):
    engine = start_engine(MAX_AGENTS=100, MAX_MISSION_RUNS=101)
    engine.put("/v1/agents/2", {"budget_usd": 100})
    names = [f"specialist-{number}" for number in range(100)]
    all_in_flight = Gate(len(names))
    provider.script = team(
        {"2": steps(calls(*map(spawn, names)), say("All reported."))},
        others=lambda request: say(f"From {request.agent}.").after(all_in_flight),
    )

    mission = engine.complete("2")

    assert provider.requests[-1].results == [f"{name} answered:\nFrom {name}." for name in names]
    assert len(provider.requests) == 102
    assert mission["cost_usd"] == pytest.approx(engine.price(*provider.tally()), abs=1e-9)


def test_an_agent_named_twice_in_one_call_runs_once(shared):
    twice = call("spawn_subagent", agent_ids=["3", "elon", "3"], message="Go.")
    shared.provider.script = team({"2": steps(twice)}, others=say("Gone."))

    assert agents_of(shared.complete("2")) == ["2", "3"]


def test_another_address_teaches_nothing_about_the_providers_model(engine, provider):
    with Provider() as other:
        refusal = http_error(400, "scripted does not support tools")
        other.script = lambda request: say("Done.") if request.schema else refusal
        engine.complete("3", base_url=f"{other.url}/v1")

    engine.complete("3")

    assert provider.requests[-1].schema is None

"""Money, tokens and time are set aside before they are spent."""

import contextlib
import json
import re
import sqlite3

import pytest

from tests.harness import Gate, call, calls, http_error, say, steps, team, wait_until

WHOLE_LIMIT = 10**9
GREEDY = say("As much as allowed.").but(output_tokens=WHOLE_LIMIT)
QUOTAS = "/v1/oversight/security/quotas"


def micros(usd):
    return round(usd * 1e6)


def fan_out(count):
    helpers = [f"helper-{number}" for number in range(count)]
    return call("spawn_subagent", agent_ids=helpers, message="Write at length.")


def fix_prompt_size(engine):
    """Helpers inherit agent 2's tools, whose descriptions are most of what a prompt costs."""
    engine.put("/v1/agents/2", {"skills": ["spawn_subagent"]})


def waiting_for_budget(engine, mission_id):
    return [run for run in engine.mission(mission_id)["runs"] if run["waiting_for"] == "budget"]


def quota_of(engine, agent_id):
    return next(row for row in engine.get(QUOTAS)["agent_quotas"] if row["entity_id"] == agent_id)


@pytest.mark.parametrize("cap", [0.05, 0.333333, 0.9, 2.0])
def test_fifty_greedy_children_on_three_workers_never_pass_the_cap(start_engine, provider, cap):
    engine = start_engine(TADPOLE_WORKERS=3)
    fix_prompt_size(engine)
    provider.script = team({"2": steps(fan_out(50).but(output_tokens=WHOLE_LIMIT), GREEDY)}, GREEDY)

    mission = engine.finish("2", budget_usd=cap)

    tally = micros(engine.price(*provider.tally()))
    assert micros(mission["cost_usd"]) == tally <= micros(cap)
    assert sum(micros(run["cost_usd"]) for run in mission["runs"]) == tally
    assert len(mission["runs"]) == 51
    assert quota_of(engine, "2")["held_usd"] == 0
    if cap == 2.0:
        assert {run["status"] for run in mission["runs"]} == {"completed"}
    else:
        assert mission["status"] == "budget_exceeded"
        assert micros(cap) - tally < 20_000, "it gave up with room for another call"


def test_a_call_crowded_out_by_holds_waits_and_keeps_its_whole_limit(engine, provider):
    fix_prompt_size(engine)
    gate = Gate()
    provider.script = team({"2": steps(fan_out(6))}, say("Short.").after(gate))

    # A helper's worst case is a little over 2 cents, and its real cost under a tenth of that.
    mission_id = engine.send("2", budget_usd=0.06)
    wait_until(lambda: len(waiting_for_budget(engine, mission_id)) == 4, "four to wait")
    gate.wait_for(2)
    assert 0 < quota_of(engine, "2")["held_usd"] <= 0.06
    gate.open()
    mission = engine.wait(mission_id, ["completed"])

    assert {run["status"] for run in mission["runs"]} == {"completed"}
    assert {request.max_output for request in provider.requests} == {4096}


def test_a_small_call_does_not_overtake_a_large_one_that_waits(engine, provider):
    gate = Gate()
    provider.script = team({"first": say("Done.").after(gate)}, say("Done."))
    for agent_id, most in (("first", 6000), ("large", 6000), ("small", 300)):
        engine.create_agent(agent_id, model_config={"provider": "scripted", "max_tokens": most})
    engine.post("/v1/clusters", {"id": "shared", "name": "Shared", "budget_usd": 0.05})

    missions = [engine.send("first", cluster_id="shared")]
    gate.wait_for(1)
    for agent_id in ("large", "small"):
        missions.append(engine.send(agent_id, cluster_id="shared"))
        wait_until(lambda: waiting_for_budget(engine, missions[-1]), f"{agent_id} to wait")
    gate.open()

    for mission_id in missions:
        engine.wait(mission_id, ["completed"])


def test_cancelling_the_head_of_the_queue_lets_the_next_through(engine, provider):
    gate = Gate()
    provider.script = team({"first": say("Done.").after(gate)}, say("Done."))
    for agent_id, most in (("first", 6000), ("large", 6000), ("small", 300)):
        engine.create_agent(agent_id, model_config={"provider": "scripted", "max_tokens": most})
    engine.post("/v1/clusters", {"id": "shared", "name": "Shared", "budget_usd": 0.05})
    engine.send("first", cluster_id="shared")
    gate.wait_for(1)
    large = engine.wait(engine.send("large", cluster_id="shared"), ["waiting"])
    small = engine.wait(engine.send("small", cluster_id="shared"), ["waiting"])

    engine.post(f"/v1/missions/{large['id']}/cancel")

    engine.wait(small["id"], ["completed"])
    assert gate.held == 1


def test_the_output_limit_is_lowered_to_what_is_left(shared):
    shared.provider.script = GREEDY

    mission = shared.complete(shared.create_agent("frugal"), budget_usd=0.01)

    assert 256 <= shared.provider.requests[0].max_output < 2000
    assert mission["cost_usd"] <= 0.01


@pytest.mark.parametrize(
    ("task", "agent", "cluster", "owner"),
    [
        ({"budget_usd": 0.001}, {}, {}, "The mission"),
        ({"budget_usd": 0}, {}, {}, "The mission"),
        ({}, {"budget_usd": 0.001}, {}, "Agent poor"),
        ({}, {}, {"budget_usd": 0.001}, "Cluster poor"),
        ({"budget_tokens": 500}, {}, {}, "The mission"),
        ({}, {"budget_tokens": 500}, {}, "Agent poor"),
        ({}, {}, {"budget_tokens": 500}, "Cluster poor"),
    ],
)
def test_a_call_that_cannot_fit_is_never_made(shared, task, agent, cluster, owner):
    shared.create_agent("poor", **agent)
    shared.post("/v1/clusters", {"id": "poor", "name": "Poor", **cluster})

    mission = shared.finish("poor", cluster_id="poor", **task)
    shared.request("DELETE", "/v1/agents/poor")
    shared.request("DELETE", "/v1/clusters/poor")

    assert (mission["status"], mission["cost_usd"]) == ("budget_exceeded", 0)
    assert mission["error"].startswith(owner) and "budget" in mission["error"]
    assert not shared.provider.requests


def test_an_agent_pays_for_its_helpers_but_not_its_colleagues(engine, provider):
    spawn = call("spawn_subagent", agent_ids=["helper", "3"], message="Help.")
    provider.script = team({"2": steps(spawn)}, say("Done."))

    engine.complete("2")

    own = [sum(part) for part in zip(provider.tally("2"), provider.tally("helper"), strict=True)]
    assert quota_of(engine, "2")["used_usd"] == engine.price(*own)
    assert quota_of(engine, "3")["used_usd"] == engine.price(*provider.tally("3"))


def test_a_token_cap_stops_a_free_model(engine, provider):
    engine.add_model("scripted", input_usd_per_mtok=0, output_usd_per_mtok=0)
    provider.script = call("list_files").but(output_tokens=WHOLE_LIMIT)

    mission = engine.finish("3", budget_usd=0, budget_tokens=20_000)

    assert (mission["status"], mission["cost_usd"]) == ("budget_exceeded", 0)
    assert 10_000 < mission["tokens"] == sum(provider.tally()) <= 20_000


def test_a_time_cap_stops_the_tree_and_keeps_its_work(engine, provider):
    stuck = Gate()
    write = call("write_file", filename="half.md", content="Half of it.")
    spawn = call("spawn_subagent", agent_ids=["quick", "slow"], message="Go.")
    provider.script = team(
        {"2": steps(write, spawn.but(text="I have half.")), "slow": say("Late.").after(stuck)},
        say("My part."),
    )
    mission_id = engine.send("2", budget_secs=3600)
    stuck.wait_for(1)
    wait_until(lambda: engine.journal(mission_id, "finished"), "the quick helper")

    with database(engine) as db:
        db.execute("UPDATE missions SET created_at = created_at - 3600 * 1000")
    mission = engine.wait(mission_id, ["budget_exceeded"])

    assert "3600 seconds" in mission["error"]
    assert [(run["status"], run["result"] or run["partial"]) for run in mission["runs"]] == [
        ("budget_exceeded", "I have half."),
        ("completed", "My part."),
        ("cancelled", None),
    ]
    assert (engine.workspace() / "half.md").read_text() == "Half of it."
    stuck.wait_for(0)


def test_default_caps_apply_unless_a_task_lifts_them(start_engine):
    engine = start_engine(DEFAULT_MISSION_TOKENS=100, DEFAULT_MISSION_SECS=900)

    capped = engine.finish("3")
    lifted = engine.complete("3", budget_tokens=None, budget_secs=None)

    assert (capped["status"], capped["budget_secs"]) == ("budget_exceeded", 900)
    assert (lifted["budget_tokens"], lifted["budget_secs"]) == (None, None)


@contextlib.contextmanager
def database(engine):
    """For moving the clock, which a test cannot wait for."""
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db", timeout=30)) as db, db:
        yield db


@pytest.mark.parametrize("period", ["daily", "monthly"])
def test_a_new_period_starts_from_zero(engine, provider, period):
    provider.script = GREEDY
    engine.put(f"{QUOTAS}/3", {"budget_usd": 0.02, "reset_period": period})
    spent = engine.complete("3")["cost_usd"]
    assert engine.finish("3")["status"] == "budget_exceeded"
    due = quota_of(engine, "3")["next_reset_at"]
    assert due.endswith("-01T00:00:00.000Z" if period == "monthly" else "T00:00:00.000Z")

    with database(engine) as db:
        db.execute("UPDATE accounts SET next_reset_at = 1 WHERE next_reset_at")
    again = engine.complete("3")["cost_usd"]

    quota = quota_of(engine, "3")
    assert quota["used_usd"] == again and quota["last_reset_at"] < due <= quota["next_reset_at"]
    assert micros(engine.get("/v1/agents/3")["costUsd"]) == micros(spent) + micros(again)

    provider.script = lambda request: say(request.system)
    figures = engine.complete("1", "what is the current budget status?")["result"]
    assert float(re.search(r"\(id 3\), \w+: spent \$(\S+) of \$0.02 ", figures)[1]) == again


def test_an_unpriced_cloud_model_is_refused_only_under_a_dollar_cap(new_engine, provider):
    engine = new_engine().start()
    vendor = {"name": "V", "protocol": "openai", "base_url": f"{provider.url}/v1"}
    engine.put("/v1/infra/providers/vendor", {**vendor, "locality": "cloud"})
    model = {"provider": "vendor", "model_id": "mystery"}

    refused = engine.finish("3", **model)
    assert refused["status"] == "failed" and not provider.requests
    for advice in ("mystery", "input_usd_per_mtok", "prices.json"):
        assert advice in refused["error"]

    engine.put("/v1/agents/3", {"budget_usd": None})
    assert engine.complete("3", **model)["cost_usd"] == 0

    # As Notepad saves it.
    prices = json.dumps({"prices": {"mystery": [2, 5]}}, indent=1).replace("\n", "\r\n")
    (engine.data / "prices.json").write_text(prices, encoding="utf-8-sig")
    provider.reset()
    priced = engine.restart().complete("3", budget_usd=1, **model)
    assert priced["cost_usd"] == engine.price(*provider.tally())


def test_a_broken_price_file_stops_the_start_and_names_the_entry(new_engine):
    engine = new_engine()
    engine.data.mkdir()
    (engine.data / "prices.json").write_text('{"prices": {"mystery": ["2,50", 5]}}')

    done = engine.cli("up")

    assert done.returncode != 0 and done.stderr.count("\n") == 1
    assert "prices.json" in done.stderr and "mystery" in done.stderr


@pytest.mark.parametrize(
    ("first", "least", "most"),
    [
        (http_error(500), 0, 0),
        (http_error(504), 4096, 4096),
        (say("x").but(fault="error"), 1, 20),
        (say("x").but(fault="cut"), 4096, 4096),
    ],
)
def test_a_failed_call_costs_the_most_that_it_can_have(shared, first, least, most):
    shared.provider.script = lambda request: first if request.attempt == 1 else say("Done.")

    mission = shared.complete("2")

    assert least <= mission["output_tokens"] - shared.provider.tally()[1] <= most


def test_one_turn_cannot_read_without_limit(shared):
    shared.provider.script = steps(calls(*[call("list_files")] * 66), say("Done."))

    shared.complete("3")

    refused = [result.startswith("Error: ") for result in shared.provider.requests[-1].results]
    assert refused == [False] * 64 + [True] * 2


def test_extra_parameters_are_held_for(engine, provider):
    schema = {"type": "text", "description": "word " * 8000}
    engine.create_agent("wordy", modelConfig={"extraParameters": {"response_format": schema}})

    assert engine.finish("wordy", budget_usd=0.01)["status"] == "budget_exceeded"
    assert not provider.requests


def test_a_local_model_is_free_unless_the_operator_prices_it(new_engine, provider):
    engine = new_engine()
    engine.data.mkdir()
    (engine.data / "prices.json").write_text('{"prices": {"metered": [2, 5]}}')
    gateway = {"name": "G", "protocol": "openai", "base_url": f"{provider.url}/v1"}
    engine.start().put("/v1/infra/providers/gateway", gateway)

    metered = engine.complete("3", provider="gateway", model_id="metered")
    assert metered["cost_usd"] == engine.price(*provider.tally())
    assert engine.complete("3", provider="gateway", model_id="gpt-4o-mini")["cost_usd"] == 0

"""Cancelling a mission, killing every mission, and pausing or deleting an agent."""

import pytest

from tests.harness import Gate, call, say, steps, team


@pytest.fixture
def working(provider):
    """Holds Elon and a helper, under Tadpole, at a reply that would write a file."""
    gate = Gate()
    provider.script = team(
        {
            "1": steps(call("issue_alpha_directive", directive="Get it done.")),
            "2": steps(call("spawn_subagent", agent_ids=["3", "clerk"], message="Write.")),
        },
        others=lambda request: steps(
            call("write_file", filename=f"{request.agent_id}.md", content="text").after(gate)
        )(request),
    )
    return gate


def statuses(mission):
    return {run["agent_id"]: run["status"] for run in mission["runs"]}


def test_cancelling_stops_the_whole_tree(engine, provider, working):
    mission_id = engine.send("1")
    working.wait_for(2)

    engine.post(f"/v1/missions/{mission_id}/cancel")

    working.wait_for(0)  # the worker has hung up on the model
    mission = engine.wait(mission_id, ["cancelled"])
    assert statuses(mission) == dict.fromkeys(["1", "2", "3", "clerk"], "cancelled")
    assert mission["result"] is None
    assert len(provider.requests) == 4
    assert not list(engine.workspace().iterdir())
    assert {agent["status"] for agent in engine.get("/v1/agents")["data"]} == {"idle"}


def test_cancelling_leaves_the_same_agents_other_missions(engine, provider):
    gate = Gate()
    provider.script = say("Done.").after(gate)
    doomed, spared = engine.send("3", "One."), engine.send("3", "Two.")
    gate.wait_for(2)

    engine.post(f"/v1/missions/{doomed}/cancel")
    gate.wait_for(1)
    gate.open()

    assert engine.wait(doomed)["status"] == "cancelled"
    assert engine.wait(spared)["result"] == "Done."


def test_a_mission_cancelled_in_the_queue_never_starts(new_engine, provider):
    engine = new_engine({"TADPOLE_WORKERS": 0}).start().connect(provider)
    mission_id = engine.send("3", "Never mind.")
    assert engine.mission(mission_id)["status"] == "queued"

    engine.post(f"/v1/missions/{mission_id}/cancel")
    engine.restart(TADPOLE_WORKERS=1).complete("3", "This one.")

    assert engine.mission(mission_id)["status"] == "cancelled"
    assert len(provider.requests) == 1


def test_the_kill_switch_stops_everything(engine, working):
    with engine.watch() as watcher:
        missions = [engine.send("1"), engine.send("3")]
        working.wait_for(3)

        halted = engine.post("/v1/engine/kill")["halted_agents"]

        assert watcher.wait_for("engine:kill")["halted_agents"] == halted > 0
    working.wait_for(0)
    for mission_id in missions:
        assert set(statuses(engine.wait(mission_id)).values()) == {"cancelled"}

    working.open()
    engine.complete("1")


@pytest.mark.parametrize(
    ("method", "path"),
    [("POST", "/v1/agents/3/pause"), ("DELETE", "/v1/agents/3")],
    ids=["pause", "delete"],
)
def test_stopping_an_agent_cancels_only_its_runs(engine, working, method, path):
    mission_id = engine.send("2")
    working.wait_for(2)

    engine.request(method, path)
    working.wait_for(1)
    working.open()

    mission = engine.wait(mission_id)
    assert statuses(mission) == {"2": "completed", "3": "cancelled", "clerk": "completed"}
    assert "3 was cancelled" in mission["result"]
    assert [path.name for path in engine.workspace().iterdir()] == ["clerk.md"]


def test_a_paused_agent_takes_no_work_until_resumed(engine, working):
    working.open()
    engine.post("/v1/agents/3/pause")

    assert engine.http.post("/v1/agents/3/tasks", json={"message": "Work."}).is_client_error
    refused = engine.complete("2")
    assert refused["result"].startswith("Error: ") and "paused" in refused["result"]
    assert len(refused["runs"]) == 1

    engine.post("/v1/agents/3/resume")
    assert len(engine.complete("2")["runs"]) == 3


def test_a_mission_too_poor_for_one_call_makes_none(engine, provider):
    provider.script = say("Expensive.")

    mission = engine.finish("3", budget_usd=0.00001)

    assert (mission["status"], mission["cost_usd"]) == ("budget_exceeded", 0)
    assert not provider.requests

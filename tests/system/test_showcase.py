"""The showcase: the CEO hands a goal to the COO, who runs three specialists and writes a brief."""

import pytest

from tests.harness import Gate, wait_until
from tests.harness.showcase import GOAL, REPORTS, showcase


def test_showcase(engine, provider):
    specialists = Gate()
    provider.script = showcase(specialists)

    with engine.watch() as watcher:
        mission_id = engine.send("1", GOAL, budget_usd=2.0)
        specialists.wait_for(3)  # all three are inside their model calls at once
        pulse = watcher.wait_for_pulse(lambda pulse: len(pulse["edges"]) >= 5)
        specialists.open()
        mission = engine.wait(mission_id, ["completed"])
        watcher.wait_for("agent:message", agent_id="1", mission_id=mission_id)
        wait_until(
            lambda: len(watcher.of_type("trace:span")) == len(watcher.of_type("trace:span_update")),
            "every span to close",
        )

    assert mission["result"] == "The brief is ready."
    assert (mission["message"], mission["budget_usd"], mission["error"]) == (GOAL, 2.0, None)
    brief = (engine.workspace() / "competitive_brief.md").read_text()
    assert all(report in brief for report in REPORTS.values())
    assert engine.http.get("/v1/clusters/cl-command/files/competitive_brief.md").text == brief
    assert (engine.workspace() / "comparison.py").read_text() == "team = []\n"

    runs = {run["agent_id"]: run for run in mission["runs"]}
    agents = {run["id"]: run["agent_id"] for run in mission["runs"]}
    assert [
        (run["agent_id"], agents.get(run["parent_id"]), run["depth"]) for run in mission["runs"]
    ] == [
        ("1", None, 0),
        ("2", "1", 1),
        ("researcher_a", "2", 2),
        ("researcher_b", "2", 2),
        ("3", "2", 2),
    ]
    for agent_id, run in runs.items():
        used = provider.tally(agent_id)
        assert run["status"] == "completed"
        assert (run["input_tokens"], run["output_tokens"]) == used
        assert run["tokens"] == sum(used) > 0
        assert run["cost_usd"] == pytest.approx(engine.price(*used), abs=1e-9)
    assert mission["tokens"] == sum(provider.tally())
    assert mission["cost_usd"] == pytest.approx(engine.price(*provider.tally()), abs=1e-9)

    for agent_id, run in runs.items():
        about = {"agent_id": agent_id, "mission_id": mission_id}
        assert [said["text"] for said in watcher.of_type("agent:message", **about)] == [
            run["result"]
        ]
        assert watcher.of_type("agent:status", **about)
        assert watcher.of_type("agent:phase_transition", agent_id=agent_id)

    a, b = (f"{name}#{runs[name]['id']}" for name in ("researcher_a", "researcher_b"))
    edges = {(edge["source"], edge["target"]) for edge in pulse["edges"]}
    statuses = {node["id"]: node["status"] for node in pulse["nodes"]}
    assert edges == {(mission_id, "1"), ("1", "2"), ("2", a), ("2", b), ("2", "3")}
    assert [statuses[node] for node in (mission_id, a, b, "3", "99")] == [4, 1, 1, 1, 0]

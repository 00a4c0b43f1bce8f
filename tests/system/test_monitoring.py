"""What a dashboard reads: the log, workers, metrics, tools and blueprints, and news of changes."""

import contextlib
import sqlite3

import pytest

from tests.harness import Gate, call, calls, http_error, say, steps, team

BLUEPRINTS = "/v1/governance/blueprints"


def test_the_log_is_what_the_socket_sent(engine, provider):
    assert engine.get("/v1/engine/log") == {"lines": []}
    missing = calls(*(call("read_file", filename=f"missing-{n}") for n in range(60)))
    provider.script = team(
        {"3": steps(missing, missing, call("list_files"), say("é" * 2000))}, http_error(400)
    )

    with engine.watch() as watcher:
        engine.complete("3")
        watcher.wait_for("mission:finished", mission_id=engine.finish("99")["id"])

    sent = [
        {name: line[name] for name in line if name != "_seq"} for line in watcher.of_type("log")
    ]
    assert len(sent) > 200
    assert {line["severity"] for line in sent[-200:]} == {"info", "success", "warning", "error"}
    assert engine.restart().get("/v1/engine/log")["lines"] == sent[-200:]


def test_workers_and_metrics(engine, provider):
    gate = Gate()
    recruit = call("spawn_subagent", agent_ids=["a", "b", "c"], message="Help.")
    provider.script = team({"2": steps(recruit)}, say("Helped.").after(gate))
    mission_id = engine.send("2")
    gate.wait_for(3)

    busy = engine.get("/v1/engine/workers")
    assert len(busy["workers"]) == engine.get("/v1/engine/health")["workers"]
    assert sum(worker["runs"] for worker in busy["workers"]) == busy["live_runs"]["running"] >= 3
    assert (sum(busy["live_runs"].values()), busy["queue_depth"]) == (4, 0)

    gate.open()
    mission = engine.wait(mission_id)
    engine.restart()
    for minutes, step in ((60, 60), (1440, 900), (10080, 7200)):
        figures = engine.get("/v1/engine/metrics", minutes=minutes)
        first = figures["times"][0]
        assert figures["times"] == list(range(first, first + minutes * 60, step))
        assert (figures["step_secs"], figures["max_agents"]) == (step, 50)
        assert sum(figures["cost_usd"]) == pytest.approx(mission["cost_usd"])
        assert max(figures["live_runs"]) == 4
    hour = engine.get("/v1/engine/metrics")
    assert sum(hour["tokens_per_minute"]) == mission["tokens"]
    assert sum(hour["recruits_per_minute"]) == 3
    assert engine.http.get("/v1/engine/metrics?minutes=10081").status_code == 422


def test_a_run_is_counted_in_quiet_steps_too(start_engine):
    engine = start_engine(TADPOLE_WORKERS=0)
    engine.send("3")
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db, db:
        db.execute("UPDATE activity SET minute = minute - 100")

    assert engine.get("/v1/engine/metrics")["live_runs"] == [1] * 60
    assert engine.get("/v1/engine/workers")["live_runs"] == {
        "queued": 1,
        "running": 0,
        "waiting": 0,
    }


def test_every_change_is_announced_and_nothing_else(shared):
    file = "/v1/clusters/cl-command/files/a%20b.md"

    with shared.watch() as watcher:
        shared.put("/v1/agents/3", {"role": "Boss"})
        shared.request("PUT", file, content="text")
        shared.http.get(file)
        shared.http.head("/v1/agents")
        shared.http.put("/v1/agents/nobody", json={})
        shared.request("DELETE", file)
        watcher.wait_for("engine:changed", method="DELETE")

    assert [(event["method"], event["path"]) for event in watcher.of_type("engine:changed")] == [
        ("PUT", "/v1/agents/3"),
        ("PUT", file),
        ("DELETE", file),
    ]


def test_tools(shared):
    tools = {tool["name"]: tool for tool in shared.get("/v1/tools")}

    assert tools["delete_file"]["always_asks"] and not tools["read_file"]["always_asks"]
    assert all(tool["summary"] for tool in tools.values())


def test_blueprints(shared):
    about = {"id": "a/b", "name": "Scribe", "department": "Docs", "description": "Writes."}
    shared.post(BLUEPRINTS, {**about, "name": "Old", "createdAt": "2026-01-31T09:30:00Z"})
    shared.post(
        BLUEPRINTS, {**about, "skills": '["read_file"]', "mcp_tools": ["x"], "modelId": "m"}
    )

    [saved] = shared.get(BLUEPRINTS)
    assert saved == {
        **about,
        "skills": '["read_file"]',
        "workflows": "[]",
        "mcpTools": '["x"]',
        "requiresOversight": False,
        "modelId": "m",
        "createdAt": "2026-01-31T09:30:00Z",
    }
    shared.post(BLUEPRINTS, saved)
    for wrong in ("read_file", "[1]", {}, 3):
        reply = shared.http.post(BLUEPRINTS, json={**about, "skills": wrong})
        assert (reply.status_code, reply.json()["field"]) == (422, "/skills")
    assert (
        shared.http.post(BLUEPRINTS, json={**about, "description": "x" * 70000}).status_code == 413
    )
    assert shared.get(BLUEPRINTS) == [saved]
    assert [shared.http.delete(f"{BLUEPRINTS}/a%2Fb").status_code for _ in range(2)] == [204, 404]

    statuses = [shared.http.post(BLUEPRINTS, json={**about, "id": f"{n}"}) for n in range(201)]
    assert [reply.status_code for reply in statuses[-2:]] == [200, 409]

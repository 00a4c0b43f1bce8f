"""Limits on a model are shared by every worker, and calls wait their turn."""

import sqlite3
import time

import pytest

from tests.harness import Gate, call, say, steps, wait_until

AGENT = "3"


def waiting(engine, mission_id):
    """Its first run, once that waits for a limit."""

    def run_that_waits():
        run = engine.mission(mission_id)["runs"][0]
        return run if run["waiting_for"] == "rate" else None

    return wait_until(run_that_waits, "the run to wait its turn")


def let_time_pass(engine, seconds):
    with sqlite3.connect(engine.data / "tadpole.db", timeout=30) as db:
        db.execute("UPDATE OR REPLACE rate_used SET ends_at = ends_at - ?", (seconds * 1000,))
    db.close()


@pytest.mark.long
def test_three_workers_never_pass_30_requests_in_any_minute(start_engine, provider):
    engine = start_engine(TADPOLE_WORKERS=3, TADPOLE_WORKER_SLOTS=8).add_model("scripted", rpm=30)
    wait_until(lambda: len(engine.get("/v1/engine/workers")["workers"]) == 3, "three workers")
    arrivals, together = [], Gate(20)
    work = steps(call("list_files").after(together), say("Done."))
    provider.script = lambda request: arrivals.append(time.monotonic()) or work(request)

    missions = [engine.send(AGENT, f"Task {number}.") for number in range(20)]
    wait_until(lambda: len(arrivals) == 30, "the first minute's calls")
    engine.kill("keeper")
    engine.redis("FLUSHALL")
    for mission_id in missions:
        engine.wait(mission_id, ["completed"], patience=150)

    assert len(arrivals) == 40
    assert all(
        later - earlier > 60 for earlier, later in zip(arrivals, arrivals[30:], strict=False)
    )


def throttled(engine):
    agents = engine.get("/v1/oversight/security/health")["agents"]
    return [agent["agent_id"] for agent in agents if agent["is_throttled"]]


def test_calls_wait_in_order_and_say_why(start_engine, provider):
    engine = start_engine(TADPOLE_WORKERS=2).add_model("scripted", concurrency=1)
    gate = Gate()
    provider.script = say("Done.").after(gate)
    missions = [engine.send(AGENT, "Task 0.")]
    gate.wait_for(1)
    assert throttled(engine) == []
    with engine.watch() as watcher:
        for number in range(1, 6):
            missions.append(engine.send(AGENT, f"Task {number}."))
            run = waiting(engine, missions[-1])
        status = watcher.wait_for(
            "agent:status",
            mission_id=missions[-1],
            current_task=f"Waiting its turn: {run['waiting_why']}",
        )

    assert run["waiting_why"] == "scripted at scripted is limited to 1 call at a time"
    assert (status["status"], len(provider.requests)) == ("active", 1)
    assert throttled(engine) == [AGENT]
    engine.post(f"/v1/missions/{missions.pop(2)}/cancel")
    engine.post(f"/v1/missions/{missions.pop(0)}/cancel")
    engine.restart()
    gate.open()
    for mission_id in missions:
        engine.wait(mission_id, ["completed"])
    order = list(dict.fromkeys(request.task for request in provider.requests))
    assert order == [f"Task {number}." for number in (0, 1, 3, 4, 5)]


@pytest.mark.parametrize(
    ("limit", "words", "seconds"),
    [
        ({"rpm": 1}, "1 request a minute", 62),
        ({"tpm": 6000}, "6000 tokens a minute", 62),
        ({"rpd": 1}, "1 request a day", 25 * 3600),
        ({"tpd": 6000}, "6000 tokens a day", 25 * 3600),
    ],
)
def test_each_limit_holds_a_call_until_its_window_has_passed(
    engine, provider, limit, words, seconds
):
    engine.add_model("scripted", **limit)
    provider.script = say("Done.").but(output_tokens=3000)
    engine.complete(AGENT)

    second = engine.send(AGENT, "Another.")
    assert words in waiting(engine, second)["waiting_why"]
    assert [words in entry["why"] for entry in engine.journal(second, "waiting")] == [True]
    assert len(provider.requests) == 1

    let_time_pass(engine, seconds)
    engine.wait(second, ["completed"])


def test_raising_a_limit_frees_those_who_wait(engine):
    engine.add_model("scripted", rpd=1).complete(AGENT)
    second = engine.send(AGENT)
    waiting(engine, second)

    engine.add_model("scripted", rpd=2)

    engine.wait(second, ["completed"])


def test_a_day_used_up_moves_to_the_next_slot(engine, provider):
    engine.add_model("scripted", rpd=1).add_model("other")
    engine.put(f"/v1/agents/{AGENT}", {"model_id": "scripted", "model_2": "other"})

    engine.complete(AGENT)
    second = engine.complete(AGENT)

    assert [request.model for request in provider.requests] == ["scripted", "other"]
    assert "1 request a day" in second["runs"][0]["notices"][0]


def test_a_day_of_tokens_that_runs_low_moves_to_the_next_slot(engine, provider):
    engine.add_model("scripted", tpd=12000).add_model("other")
    engine.put(f"/v1/agents/{AGENT}", {"model_id": "scripted", "model_2": "other"})
    provider.script = say("Done.").but(output_tokens=1000)

    for _ in range(12):
        engine.complete(AGENT)

    assert [provider.requests[at].model for at in (0, -1)] == ["scripted", "other"]


def test_a_line_whose_day_runs_out_chooses_again(engine, provider):
    engine.add_model("scripted", rpd=2, concurrency=1).add_model("other")
    engine.put(f"/v1/agents/{AGENT}", {"model_id": "scripted", "model_2": "other"})
    gate = Gate()
    provider.script = say("Done.").after(gate)
    missions = [engine.send(AGENT) for _ in range(4)]
    waiting(engine, missions[-1])

    gate.open()

    used = [engine.wait(one, ["completed"])["runs"][0]["model"] for one in missions]
    assert used == ["scripted", "scripted", "other", "other"]


def test_a_tasks_own_limit_holds_up_nobody_else(engine):
    engine.complete(AGENT, rpd=1)
    assert "this slot's use" in waiting(engine, engine.send(AGENT, rpd=1))["waiting_why"]

    engine.complete(AGENT)


def test_a_call_that_cannot_be_paid_for_does_not_wait(engine):
    engine.add_model("scripted", rpd=1).complete(AGENT)

    assert engine.finish(AGENT, budget_usd=0)["status"] == "budget_exceeded"


def test_a_local_ollama_takes_three_calls_at_a_time_over_all_its_models(new_engine, provider):
    provider.models = {"a": ["completion", "tools"], "b": ["completion", "tools"]}
    engine = new_engine({"OLLAMA_HOST": provider.url}).start()
    gate = Gate()
    provider.script = say("Done.").after(gate)
    missions = [engine.send(AGENT, provider="ollama", model_id=name) for name in "abab"]

    assert waiting(engine, missions[3])["waiting_why"] == "ollama is limited to 3 calls at a time"
    gate.wait_for(3)
    entry = {"name": "Ollama", "protocol": "ollama", "concurrency": 0}
    engine.put("/v1/infra/providers/ollama", entry)
    gate.wait_for(4)


def test_a_rate_limit_and_a_tight_budget_together_strand_nobody(start_engine, provider):
    engine = start_engine(TADPOLE_WORKERS=2).add_model("scripted", concurrency=3)
    files = ["read_file", "write_file", "list_files", "grep_search"]
    skills = [*files, "share_finding", "spawn_subagent", "recruit_specialist", "plan"]
    engine.put("/v1/agents/2", {"skills": skills})  # the budget just covers prompts of this size
    helpers = [f"helper-{number}" for number in range(20)]
    lead = steps(call("spawn_subagent", agent_ids=helpers, message="Work."), say("Done."))
    helper = steps(call("list_files"), say("Worked."))
    provider.script = lambda request: (lead if request.agent_id == "2" else helper)(request)

    mission = engine.complete("2", budget_usd=0.11)

    assert {run["status"] for run in mission["runs"]} == {"completed"}
    assert mission["cost_usd"] == engine.price(*provider.tally()) <= 0.11

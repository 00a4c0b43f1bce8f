"""A mission carries on from its journal, whatever stops in the middle of it."""

import contextlib
import sqlite3
from collections import Counter

import pytest

from tests.harness import Gate, call, say, steps, team, wait_until


@pytest.fixture
def midway(provider):
    """Holds a mission with its parent parked, and its child's first turn already recorded."""
    gate = Gate()
    provider.script = team(
        {
            "2": steps(call("spawn_subagent", agent_id="3", message="Write it.")),
            "3": steps(
                call("write_file", filename="draft.md", content="First."),
                say("Written.").after(gate),
            ),
        }
    )
    return gate


def begin(engine, midway):
    mission_id = engine.send("2")
    midway.wait_for(1)
    (engine.workspace() / "draft.md").write_text("Edited since.")
    return mission_id


def assert_carried_on(engine, mission_id, repeats):
    """Only the call that was in flight may have been made again."""
    mission = engine.wait(mission_id, ["completed"])
    made = Counter((request.agent_id, request.turn) for request in engine.provider.requests)

    assert mission["result"] == "3 answered:\nWritten."
    assert len(mission["runs"]) == 2
    assert made.pop(("3", 1)) - 1 in repeats
    assert made == {("2", 0): 1, ("3", 0): 1, ("2", 1): 1}
    assert (engine.workspace() / "draft.md").read_text() == "Edited since."


def test_a_killed_worker(engine, midway):
    mission_id = begin(engine, midway)

    engine.kill("worker-1")
    midway.open()

    assert_carried_on(engine, mission_id, repeats=[1])
    assert len(engine.journal(mission_id, "interrupted")) == 1


@pytest.mark.parametrize("name", ["keeper", "redis"])
def test_a_killed_server(engine, midway, name):
    mission_id = begin(engine, midway)

    engine.kill(name)
    midway.open()

    assert_carried_on(engine, mission_id, repeats=[0, 1])


def test_a_wiped_redis(engine, midway):
    mission_id = begin(engine, midway)

    assert engine.redis("FLUSHALL") == "OK"
    midway.open()

    assert_carried_on(engine, mission_id, repeats=[0])


def test_a_frozen_worker_loses_its_runs(start_engine, provider, midway):
    engine = start_engine(TADPOLE_LEASE_SECS=2)
    mission_id = begin(engine, midway)

    engine.freeze("worker-1")
    wait_until(lambda: engine.journal(mission_id, "interrupted"), "the lease to expire")
    midway.open()
    engine.thaw("worker-1")

    assert_carried_on(engine, mission_id, repeats=[1])
    assert len(engine.journal(mission_id, "model_reply")) == 4


def test_a_restart(engine, midway):
    mission_id = begin(engine, midway)

    engine.stop()
    midway.open()
    engine.start()

    assert_carried_on(engine, mission_id, repeats=[1])


def test_a_power_cut(start_engine, midway):
    engine = start_engine(TADPOLE_LEASE_SECS=2)
    mission_id = begin(engine, midway)

    engine.kill_all()
    midway.open()
    engine.start()

    assert_carried_on(engine, mission_id, repeats=[1])


def test_a_long_power_cut_does_not_use_up_a_runs_time(start_engine, midway):
    engine = start_engine(TADPOLE_LEASE_SECS=1)
    mission_id = begin(engine, midway)

    engine.kill_all()
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db, db:
        day = 24 * 3600 * 1000
        db.execute(f"UPDATE live SET leased_at = leased_at - {day}, due_at = due_at - {day}")
    midway.open()
    engine.start()

    assert_carried_on(engine, mission_id, repeats=[1])


def test_power_cuts_in_a_row_are_not_held_against_a_run(start_engine, provider):
    engine = start_engine(TADPOLE_LEASE_SECS=1)
    gate = Gate()
    provider.script = say("At last.").after(gate)
    mission_id = engine.send("3")

    for _ in range(5):
        gate.wait_for(1)
        engine.kill_all()
        gate.wait_for(0)
        engine.start()
    gate.open()

    assert engine.wait(mission_id, ["completed"])["result"] == "At last."


def test_stopping_lets_a_call_in_flight_finish(start_engine, midway):
    engine = start_engine(TADPOLE_DRAIN_SECS=30)
    mission_id = begin(engine, midway)

    engine.process.terminate()
    wait_until(lambda: "Waiting for worker-1" in engine.log, "the drain to begin")
    midway.open()
    engine.wait_for_exit()
    engine.start()

    assert_carried_on(engine, mission_id, repeats=[0])

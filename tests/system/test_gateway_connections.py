"""A gateway call's mission lives exactly as long as somebody waits for its reply."""

import contextlib
import http.client
import json
import sqlite3

import pytest

from tests.harness import Gate, call, say, wait_until
from tests.harness.callers import Caller

HUNG_UP = "The gateway's caller disconnected."
LOST = "The connection to the gateway's caller was lost."


def hold_replies(engine):
    gate = Gate()
    engine.provider.script = lambda request: say(f"Re: {request.task}").after(gate)
    return gate


def latest(engine):
    return engine.get("/v1/missions")["data"][0]["id"]


def why_cancelled(engine, mission_id):
    return engine.wait(mission_id, ["cancelled"])["error"]


@pytest.mark.parametrize("stream", [False, True])
def test_hanging_up_cancels_the_mission(shared, stream):
    gate = hold_replies(shared)

    with Caller(shared, "Go.", stream=stream):
        gate.wait_for(1)

    assert why_cancelled(shared, latest(shared)) == HUNG_UP
    gate.wait_for(0)


def test_hanging_up_withdraws_a_question(shared):
    shared.provider.script = call("delete_file", filename="a.txt")
    (shared.workspace() / "a.txt").touch()

    with Caller(shared, "Go.", shared.create_agent("asker", skills=["delete_file"])):
        wait_until(lambda: shared.get_all("/v1/oversight/pending"), "a question")

    assert why_cancelled(shared, latest(shared)) == HUNG_UP
    assert shared.get_all("/v1/oversight/pending") == []


def test_a_mission_is_kept_for_its_last_caller(shared):
    gate = hold_replies(shared)
    same = {"stream": True, "headers": {"Idempotency-Key": "ours"}}

    with Caller(shared, "Go.", **same) as first, Caller(shared, "Go.", **same) as second:
        assert first.response.headers["X-Mission-Id"] == second.response.headers["X-Mission-Id"]
        first.close()
        with Caller(shared, "Later.", stream=True) as later:
            witness = later.response.headers["X-Mission-Id"]
        assert why_cancelled(shared, witness) == HUNG_UP  # so the first hang-up has been seen too
        gate.open()
        assert second.answer() == "Re: Go."


def test_only_a_lost_connection_ends_a_call(start_engine):
    engine = start_engine(TADPOLE_LEASE_SECS=2)
    gate = hold_replies(engine)

    def abandoned(caller):
        assert (caller.response.status, caller.response.headers["X-Should-Retry"]) == (503, "false")
        assert json.load(caller.response)["error"]["code"] == "unavailable"
        return caller.response.headers["X-Mission-Id"]

    with Caller(engine, "Under nginx.", stream=True) as caller:
        mission_id = caller.response.headers["X-Mission-Id"]
        engine.kill("nginx")
    wait_until(lambda: engine.cli("status").returncode == 0, "nginx to listen")
    assert why_cancelled(engine, mission_id) == HUNG_UP
    gate.wait_for(0)

    door = engine.data / "run/relay.sock"
    hidden = door.rename(door.with_name("hidden"))
    with Caller(engine, "Never relayed.") as caller:
        orphans = [abandoned(caller)]
    hidden.rename(door)

    with Caller(engine, "Under the relay.") as caller, Caller(engine, "Too.", stream=True) as cut:
        gate.wait_for(3)
        orphans.append(cut.response.headers["X-Mission-Id"])
        engine.kill("relay")
        orphans.append(abandoned(caller))
        with pytest.raises(http.client.IncompleteRead):  # never a clean end with no content
            cut.response.read()
    wait_until(lambda: engine.http.get(f"/v1/missions/{mission_id}/events").is_success, "the relay")

    with Caller(engine, "Plain.") as plain, Caller(engine, "Streamed.", stream=True) as streamed:
        gate.wait_for(5)
        for name in ("worker-1", "redis", "keeper"):
            engine.kill(name)

        # The new keeper gave all five the same time, so these two were renewed.
        assert [why_cancelled(engine, orphan) for orphan in orphans] == [LOST] * 3
        gate.open()
        assert (plain.answer(), streamed.answer()) == ("Re: Plain.", "Re: Streamed.")


def test_200_open_calls_hold_no_thread_and_write_nothing(shared):
    gate, count = hold_replies(shared), 200
    shared.put("/v1/agents/3", {"budget_usd": None})

    with contextlib.ExitStack() as stack:
        store = sqlite3.connect(f"file:{shared.data}/tadpole.db?mode=ro", uri=True)
        stack.callback(store.close)
        callers = [
            stack.enter_context(Caller(shared, f"Call {number}.", stream=number % 2 == 1))
            for number in range(count)
        ]
        gate.wait_for(count)
        assert shared.get("/v1/missions", status="running")["total"] == count
        shared.put("/v1/agents/1", {"role": "Still answering"})

        # A keep-alive is sent only after more than two renewals' worth of silence.
        with Caller(shared, "Clock.", stream=True) as clock:
            gate.wait_for(count + 1)
            version = store.execute("PRAGMA data_version").fetchall()
            clock.wait_for_keep_alive()
            assert store.execute("PRAGMA data_version").fetchall() == version

        gate.open()
        assert [one.answer() for one in callers] == [f"Re: Call {n}." for n in range(count)]

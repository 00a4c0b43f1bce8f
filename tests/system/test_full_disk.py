"""A full disk gives clear errors, and costs nothing but time."""

import contextlib
import errno
import itertools
import re
import signal
import subprocess

import pytest

from tests.chaos.errand import HELPER, audit_verdict, holds_left, query
from tests.harness import Gate, call, say, steps, wait_until
from tests.harness.namespace import isolated


@pytest.fixture
def small_disk(new_engine, provider):
    engine = new_engine({"TADPOLE_LEASE_SECS": 3})
    engine.data.mkdir()
    options = "size=16m,mode=700"
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", engine.data], check=True)
    return engine.start().connect(provider)


@contextlib.contextmanager
def full(engine):
    ballast = engine.data / "ballast"
    with ballast.open("wb", buffering=0) as file, pytest.raises(OSError) as refusal:
        while True:
            file.write(bytes(65536))
    assert refusal.value.errno == errno.ENOSPC
    try:
        yield
    finally:
        ballast.unlink()


def send_until_refused(engine):
    """The database's files may have some room of their own left."""
    accepted = []
    for number in itertools.count():
        reply = engine.http.post(f"/v1/agents/{HELPER}/tasks", json={"message": f"Extra {number}."})
        if not reply.is_success:
            return accepted, reply
        accepted.append(reply.json()["mission_id"])


def complaints(engine):
    return len(re.findall("keeper: The disk .* is full", engine.log))


def assert_says_so(reply):
    assert reply.status_code == 507, reply.text
    assert "full" in reply.json()["detail"] or "No space" in reply.json()["detail"]


def assert_all_is_well(engine, missions):
    for mission_id in missions:
        assert engine.wait(mission_id, ["completed"])["result"] == "Done."
    assert engine.complete(HELPER, "One more.")["result"] == "Done."
    for table in ("missions", "findings"):
        assert query(engine, f"SELECT count(*) FROM {table}") == [(len(missions) + 1,)]
    assert query(engine, "PRAGMA integrity_check") == [("ok",)]
    assert holds_left(engine) == 0
    assert audit_verdict(engine) == "SECURE"


def begin(engine):
    gate = Gate()
    engine.provider.script = steps(
        call("share_finding", topic="Disks", finding="They fill up. " * 500).after(gate),
        say("Done."),
    )
    missions = [engine.send(HELPER, f"Task {number}.") for number in range(5)]
    gate.wait_for(len(missions))
    return gate, missions


@isolated
def test_work_waits_for_room(small_disk):
    engine = small_disk
    gate, missions = begin(engine)
    (engine.workspace() / "notes.md").write_text("Before.")

    with full(engine):
        accepted, refusal = send_until_refused(engine)
        assert_says_so(refusal)
        assert_says_so(engine.http.put("/v1/clusters/cl-command/files/notes.md", content="After."))
        gate.open()
        wait_until(lambda: complaints(engine), "the keeper to complain")
        assert engine.mission(missions[0])["status"] == "running"

    assert_all_is_well(engine, missions + accepted)
    assert [path.read_text() for path in engine.workspace().iterdir()] == ["Before."]
    assert {request.attempt for request in engine.provider.requests} == {1}


@isolated
def test_crashes_while_it_is_full(small_disk):
    engine = small_disk
    gate, missions = begin(engine)

    with full(engine):
        accepted, _ = send_until_refused(engine)
        gate.open()
        wait_until(lambda: complaints(engine), "the keeper to complain")
        engine.end("keeper", signal.SIGKILL)
        wait_until(lambda: complaints(engine) > 1, "the next keeper to complain")
        engine.end("worker-1", signal.SIGKILL)
        wait_until(lambda: "is gone" in engine.log, "the worker to be missed")
        assert engine.mission(missions[0])["status"] == "running"

    assert_all_is_well(engine, missions + accepted)
    assert engine.log.count("is gone") == 1


@isolated
def test_a_power_cut_while_it_is_full(small_disk):
    engine = small_disk
    gate, missions = begin(engine)

    with full(engine):
        accepted, _ = send_until_refused(engine)
        gate.open()
        wait_until(lambda: complaints(engine), "the keeper to complain")
        engine.kill_all()
        engine.start()
        assert engine.mission(missions[0])["status"] == "running"

    assert_all_is_well(engine, missions + accepted)

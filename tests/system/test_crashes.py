"""Workers that die, freeze or are stopped at the worst moments. See also test_recovery.py."""

import contextlib
import os
import signal
import socket
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.chaos.errand import (
    HELPER,
    LEAD,
    Errands,
    allow_deletes,
    audit_verdict,
    busy_worker,
    holds_left,
    query,
)
from tests.chaos.witness import NEW, Witness
from tests.harness import PATIENCE, Gate, call, say, steps, wait_until
from tests.harness.locks import locked

ONCE = {"missions": 1, "children": 1, "findings": 1, "writes": 1, "deletes": 1}
SHORT_LEASE = {"TADPOLE_LEASE_SECS": 2}


class Overhearing:
    """Listens on Redis to what the keeper is told."""

    CHANNEL = "tadpole:keeper"

    def __init__(self, engine):
        self.socket = self._connect(engine)
        self.speaker = self._connect(engine)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(f"SUBSCRIBE {self.CHANNEL}\r\n".encode())
        self._read()

    @staticmethod
    def _connect(engine):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(PATIENCE)
        folder = os.open(engine.data / "run", os.O_PATH)  # the whole path may be too long
        connection.connect(f"/proc/self/fd/{folder}/redis.sock")
        os.close(folder)
        return connection

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for resource in (self.stream, self.socket, self.speaker):
            resource.close()

    def _read(self):
        line = self.stream.readline()
        if line.startswith(b"*"):
            return [self._read() for _ in range(int(line[1:]))]
        return self.stream.read(int(line[1:]) + 2)[:-2] if line.startswith(b"$") else line

    def resend_last_append(self):
        """As the worker itself would, at its next heartbeat."""
        self.socket.sendall(b"PING\r\n")
        heard = [message[-1] for message in iter(self._read, [b"pong", b""])]
        last = [message for message in heard if b"\xa6append" in message][-1]
        words = (b"PUBLISH", self.CHANNEL.encode(), last)
        self.speaker.sendall(b"*3\r\n" + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words))

    def wait_for(self, message_type, count):
        while count > 0:
            count -= message_type.encode() in self._read()[-1]


@contextlib.contextmanager
def errands_on(engine):
    with Witness(engine.workspace()) as witness:
        yield Errands(engine, witness)


def has_open(pid, path):
    with contextlib.suppress(FileNotFoundError):  # a descriptor was closed meanwhile
        return any(link.readlink() == path for link in Path(f"/proc/{pid}/fd").iterdir())


def question(engine, of_type):
    def asked():
        return [
            one for one in engine.get("/v1/oversight/pending")["data"] if one["type"] == of_type
        ]

    return wait_until(asked, f"a question of the type {of_type}")[0]


def decide(engine, of_type, decision, **fields):
    path = f"/v1/oversight/{question(engine, of_type)['id']}/decide"
    engine.post(path, {"decision": decision, **fields})


def finish(errands, mission_id):
    def ended():
        errands.answer_questions()
        return not query(errands.engine, "SELECT 1 FROM live")

    wait_until(ended, "every run to end")
    return errands.engine.mission(mission_id)


def requests_made(provider):
    return Counter((request.task, request.agent_id, request.turn) for request in provider.requests)


# Every record boundary


def kill_at(errands, records, answer_unheard):
    """Runs an errand whose worker dies when the journal has this many records, and wants more.

    With `answer_unheard` those are first committed, but the worker never gets to act on them.
    Returns how many records there were when the worker died.
    """
    engine = errands.engine
    name = errands.prepare(f"{'unheard' if answer_unheard else 'unrecorded'}-{records}")
    [(earlier,)] = query(engine, "SELECT count(*) FROM journal")

    def recorded():
        return query(engine, "SELECT count(*) FROM journal")[0][0] - earlier

    def refused():
        errands.answer_questions()
        return f"Stop at {name}." in engine.log

    query(
        engine,
        f"CREATE TRIGGER stop BEFORE INSERT ON journal"
        f" WHEN (SELECT count(*) FROM journal) >= {earlier + records}"
        f" BEGIN SELECT RAISE(ABORT, 'Stop at {name}'); END",
    )
    with Overhearing(engine) as overhearing:
        mission_id = engine.send(LEAD, name)
        wait_until(refused, f"the keeper to refuse record {records + 1}")
        assert recorded() == records
        engine.freeze("worker-1")
        if answer_unheard:
            query(engine, "DROP TRIGGER stop")
            overhearing.resend_last_append()
            wait_until(lambda: recorded() > records, "the append to be committed")
    errands.witness.deletes(f"{name}.old")  # by now any deleted file has a successor
    at_death = recorded()
    engine.kill("worker-1")
    query(engine, "DROP TRIGGER IF EXISTS stop")
    mission = finish(errands, mission_id)

    assert (mission["status"], mission["result"]) == ("completed", errands.result_of(name))
    assert errands.effects([name]) == {name: ONCE}
    assert (engine.workspace() / f"{name}.md").read_text() == name
    assert (engine.workspace() / f"{name}.old").read_text() == NEW
    assert errands.paid_again() == []
    repeats = sum(n - 1 for (task, *_), n in requests_made(engine.provider).items() if task == name)
    assert repeats <= (0 if answer_unheard else 1)

    engine.restart()  # the keeper logs a refusal only now and then, and dying often earns delays
    return at_death


def test_a_worker_killed_at_every_record_boundary(engine):
    """Records are committed a few at a time, so each death shows where the next boundary is."""
    with errands_on(engine) as errands:
        calm = finish(errands, engine.send(LEAD, errands.prepare("calm")))
        assert calm["result"] == errands.result_of("calm")
        total = len(engine.journal(calm["id"]))

        records = 0
        while records < total:
            kill_at(errands, records, answer_unheard=False)
            records = kill_at(errands, records, answer_unheard=True)

    assert records == total
    assert (errands.decisions["retry"], errands.decisions["skip"]) == (1, 1)
    assert holds_left(engine) == 0
    assert audit_verdict(engine) == "SECURE"


# Unknown outcomes


@contextlib.contextmanager
def about_to_delete(engine):
    """Holds a worker inside an approved delete of old.md, waiting for its turn in the folder."""
    allow_deletes(engine)
    engine.provider.script = steps(call("delete_file", filename="old.md"))
    folder = engine.workspace().resolve()
    with locked(folder):
        mission_id = engine.send(LEAD)
        decide(engine, "tool_call", "approved")
        wait_until(lambda: has_open(engine.pids()["worker-1"], folder), "the delete to begin")
        yield mission_id


@pytest.mark.parametrize(
    "decision, status, words, deletes",
    [
        ("retry", "completed", "Deleted old.md", 1),
        ("skip", "completed", "may or may not have run. Reason: I looked.", 0),
        ("fail", "failed", "may or may not have run. Reason: I looked.", 0),
    ],
)
def test_a_person_settles_an_unknown_outcome(engine, decision, status, words, deletes):
    with Witness(engine.workspace()) as witness:
        witness.plant("old.md")
        with about_to_delete(engine) as mission_id:
            engine.kill("worker-1")
        asked = question(engine, "unknown_outcome")["tool_call"]
        assert (asked["skill"], asked["params"]) == ("delete_file", {"filename": "old.md"})
        assert witness.still_there("old.md")

        decide(engine, "unknown_outcome", decision, reason="I looked.")
        mission = engine.wait(mission_id, [status])

        assert words in (mission["result"] or mission["error"])
        assert witness.deletes("old.md") == deletes
        assert len(engine.provider.requests) == (1 if decision == "fail" else 2)


def test_a_retry_covers_one_more_try(engine):
    folder = engine.workspace().resolve()
    (folder / "old.md").write_text("Old.")
    with about_to_delete(engine) as mission_id:
        engine.kill("worker-1")
        decide(engine, "unknown_outcome", "retry")
        wait_until(lambda: has_open(engine.pids()["worker-1"], folder), "the second try")
        engine.kill("worker-1")
    decide(engine, "unknown_outcome", "skip")

    engine.wait(mission_id, ["completed"])
    assert (folder / "old.md").exists()


# Frozen workers


def test_a_worker_that_wakes_inside_a_delete_does_not_finish_it(start_engine):
    engine = start_engine(**SHORT_LEASE)
    folder = engine.workspace().resolve()
    (folder / "old.md").write_text("Old.")
    with about_to_delete(engine) as mission_id:
        engine.freeze("worker-1")
        wait_until(lambda: engine.journal(mission_id, "interrupted"), "the lease to expire")
    engine.thaw("worker-1")
    decide(engine, "unknown_outcome", "skip")

    engine.wait(mission_id, ["completed"])
    wait_until(lambda: not has_open(engine.pids()["worker-1"], folder), "the delete to end")
    assert (folder / "old.md").exists()


def test_a_worker_that_wakes_while_connecting_sends_no_request(start_engine):
    engine = start_engine(**SHORT_LEASE)
    with socket.create_server(("127.0.0.1", 0), backlog=0) as server:
        server.settimeout(PATIENCE)
        port = server.getsockname()[1]
        slow = {"name": "Slow", "protocol": "openai", "base_url": f"http://127.0.0.1:{port}/v1"}
        engine.put("/v1/infra/providers/scripted", slow)

        def connecting():
            return f":{port:04X} 02 " in Path("/proc/net/tcp").read_text()

        with socket.create_connection(("127.0.0.1", port)):  # fills the server's queue
            mission_id = engine.send(LEAD)
            wait_until(connecting, "the worker to connect")
            engine.freeze("worker-1")
            server.accept()[0].close()
        with server.accept()[0] as connection:
            connection.settimeout(PATIENCE)
            wait_until(lambda: engine.journal(mission_id, "interrupted"), "the lease to expire")
            engine.post(f"/v1/missions/{mission_id}/cancel")
            engine.thaw("worker-1")

            assert connection.recv(100) == b""


def test_a_worker_that_wakes_with_a_reply_records_nothing(start_engine, provider):
    engine = start_engine(TADPOLE_WORKERS=2, **SHORT_LEASE)
    late, timely = Gate(), Gate()

    def first_turn(request):
        name, gate = ("late", late) if request.attempt == 1 else ("timely", timely)
        return call("write_file", filename=f"{name}.md", content=name).after(gate)

    provider.script = steps(first_turn)
    mission_id = engine.send(LEAD)
    late.wait_for(1)
    sleeper = busy_worker(engine)
    engine.freeze(sleeper)
    late.open()
    timely.wait_for(1)
    before = engine.journal(mission_id)

    with Overhearing(engine) as overhearing:
        engine.thaw(sleeper)
        overhearing.wait_for("heartbeat", 6)
    assert engine.journal(mission_id) == before
    timely.open()

    assert "timely.md" in engine.wait(mission_id, ["completed"])["result"]
    assert os.listdir(engine.workspace()) == ["timely.md"]
    assert len(provider.requests) == 3


# Stopping, and outages


@contextlib.contextmanager
def errands_in_flight(engine):
    """Holds an errand at each of the six model calls. Afterwards nothing may have been repeated."""
    gate = Gate()
    places = [(LEAD, 0), *((HELPER, turn) for turn in range(4)), (LEAD, 1)]
    held_at = {f"held-{agent_id}-{turn}": (agent_id, turn) for agent_id, turn in places}

    with errands_on(engine) as errands:

        def script(request):
            is_held = held_at[request.task] == (request.agent_id, request.turn)
            return errands.script(request).after(gate if is_held else None)

        def all_held():
            errands.answer_questions()
            return gate.held == len(places)

        engine.provider.script = script
        missions = {name: engine.send(LEAD, errands.prepare(name)) for name in held_at}
        wait_until(all_held, "every errand to reach its place")
        yield gate

        for name, mission_id in missions.items():
            assert finish(errands, mission_id)["result"] == errands.result_of(name)
            assert engine.journal(mission_id, "interrupted") == []
        assert errands.effects(missions) == dict.fromkeys(missions, ONCE)
        assert set(requests_made(engine.provider).values()) == {1}


def test_a_worker_drains_on_sigterm(start_engine):
    engine = start_engine(TADPOLE_DRAIN_SECS=PATIENCE)

    def is_draining():
        return '"slots"' not in engine.redis("GET", "tadpole:status")

    with errands_in_flight(engine) as gate:
        engine.end("worker-1", signal.SIGTERM)
        wait_until(is_draining, "the worker to take no more runs")
        gate.open()


@pytest.mark.parametrize(
    "name, ending", [("redis", "kill"), ("keeper", "thaw"), ("keeper", "kill")]
)
def test_a_long_outage_expires_no_lease(start_engine, name, ending):
    engine = start_engine(**SHORT_LEASE)

    with errands_in_flight(engine) as gate:
        engine.freeze(name)
        gate.open()
        time.sleep(2 * SHORT_LEASE["TADPOLE_LEASE_SECS"])  # the outage itself
        getattr(engine, ending)(name)


# Runs that crash their worker


class Suspects:
    """Three missions on one worker. The test stands in for the one that crashes it."""

    NAMES = ("before", "poison", "after")

    def __init__(self, engine, crashes):
        self.engine, self.crashes = engine, crashes
        self.never = Gate()
        engine.provider.script = self.script
        self.missions = {name: engine.send(HELPER, name) for name in self.NAMES}

    def script(self, request):
        deaths = {"poison": self.crashes, "newcomer": 0}.get(request.task, 2)
        return say("Done.").after(self.never if request.attempt <= deaths else None)

    def crash(self, attempt):
        """Kills the worker during this attempt. Returns the tasks that were on it."""
        place = ("poison", HELPER, 0)
        wait_until(lambda: requests_made(self.engine.provider)[place] == attempt, "the attempt")
        self.never.wait_for(len(self.NAMES) if attempt <= 2 else 1)
        if attempt == 3:
            self.missions["newcomer"] = self.engine.send(HELPER, "newcomer")
        running = query(
            self.engine, "SELECT task FROM live JOIN runs ON id = run WHERE worker IS NOT NULL"
        )
        self.engine.kill("worker-1")
        return {task for (task,) in running}

    def outcomes(self):
        return {name: self.engine.wait(id_)["status"] for name, id_ in self.missions.items()}


def test_a_run_that_keeps_crashing_fails_alone(engine):
    suspects = Suspects(engine, crashes=5)

    company = [suspects.crash(attempt) for attempt in range(1, 6)]

    assert company == [set(Suspects.NAMES)] * 2 + [{"poison"}] * 3
    innocents = dict.fromkeys(["before", "after", "newcomer"], "completed")
    assert suspects.outcomes() == {"poison": "failed", **innocents}
    assert "crashed 5 times" in engine.mission(suspects.missions["poison"])["error"]
    assert holds_left(engine) == 0


@pytest.mark.parametrize("crashes", [2, 4])
def test_a_run_that_stops_crashing_completes(engine, crashes):
    suspects = Suspects(engine, crashes)

    for attempt in range(1, crashes + 1):
        suspects.crash(attempt)

    assert set(suspects.outcomes().values()) == {"completed"}

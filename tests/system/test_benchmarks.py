"""Benchmarks measure the real engine and leave it as it was. Nothing here depends on speed."""

import contextlib
import json
import math
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from urllib.parse import quote

import pytest

from tests.harness import call, http_error, say, steps, team, wait_until

SETTINGS = {"ENGINE_RATE_LIMIT": 100000}
PATH = "/v1/benchmarks"
TARGETS = {"BM-RUN-01": 15, "BM-DB-01": 10, "BM-RL-01": 1}
RESULT = {"name": "Mine", "category": "CI", "test_id": "mine", "status": "PASS"}
RESULT |= {"mean_ms": 1.5, "p95_ms": 2, "p99_ms": 3.25}
UNTOUCHED = "accounts missions runs live journal holds rate_used rate_taken rate_queue activity"


@contextlib.contextmanager
def database(engine):
    (file,) = engine.data.glob("*.db")
    with contextlib.closing(sqlite3.connect(file, timeout=30)) as db, db:
        yield db


def contents(engine):
    with database(engine) as db:
        rows = {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in UNTOUCHED.split()}
        return rows, db.execute("SELECT * FROM audit WHERE kind LIKE 'egress%'").fetchall()


def series(engine, **query):
    return {one["test_id"]: one for one in engine.get(f"{PATH}/calls", **query)["calls"]}


def running(engine):
    return [test["test_id"] for test in engine.get(f"{PATH}/tests") if test["done"] is not None]


def figures(of):
    return [of[name] for name in ("samples", "failures", "mean_ms", "p50_ms", "p95_ms", "p99_ms")]


def test_the_tests_are_listed_with_their_targets(shared):
    tests = shared.get(f"{PATH}/tests")
    refusal = shared.http.post(f"{PATH}/run/model")

    assert {test["test_id"]: test["target_ms"] for test in tests} == TARGETS
    assert all(test["measures"] and test["done"] is None for test in tests)
    assert refusal.status_code == 400 and "BM-RL-01" in refusal.json()["detail"]


@pytest.mark.parametrize("test_id", TARGETS)
def test_a_run_keeps_its_result_and_nothing_else(shared, test_id):
    before = contents(shared)
    result = shared.post(f"{PATH}/run/{test_id}")

    assert (result["test_id"], result["source"]) == (test_id, "engine")
    assert 0 < result["p50_ms"] <= result["p95_ms"] <= result["p99_ms"]
    assert result["status"] == ("PASS" if result["p95_ms"] <= TARGETS[test_id] else "FAIL")
    assert result["target_value"] == f"p95 <= {TARGETS[test_id]} ms"
    assert result["per_second"] == pytest.approx(1000 / result["mean_ms"], abs=0.06)
    assert shared.get(f"{PATH}/{test_id}") == [result] == shared.get(PATH)[:1]
    assert contents(shared) == before
    with database(shared) as db:
        (writes,) = db.execute("SELECT reports FROM errands ORDER BY rowid DESC").fetchone()
    assert 1 <= result["samples"] <= 200
    assert writes == (result["samples"] + 1) * (2 if test_id == "BM-DB-01" else 1)


def test_one_at_a_time_and_it_outlives_its_worker(start_engine):
    engine = start_engine(TADPOLE_WORKERS=1, ENGINE_RATE_LIMIT=100000)
    engine.put("/v1/oversight/settings", {"privacy_mode": True})
    assert engine.get("/v1/oversight/settings")["privacy_mode"]
    engine.freeze("worker-1")

    with ThreadPoolExecutor() as pool:
        first = pool.submit(engine.post, f"{PATH}/run/BM-RL-01")
        wait_until(lambda: running(engine) == ["BM-RL-01"], "the benchmark to be taken")
        second = engine.http.post(f"{PATH}/run/BM-DB-01")
        engine.kill("worker-1")

    assert second.status_code == 409 and "BM-RL-01" in second.json()["detail"]
    assert engine.get(PATH) == [first.result()] and running(engine) == []

    engine.restart(TADPOLE_WORKERS=0)
    refusal = engine.http.post(f"{PATH}/run/BM-DB-01")
    assert refusal.status_code == 503 and "worker" in refusal.json()["detail"]
    assert engine.get(PATH) == [first.result()]


def test_a_result_from_outside(shared):
    given = RESULT | {"id": "r1", "test_id": "a/b c", "target_value": "< 5ms", "metadata": "{}"}
    reply = shared.http.post(PATH, json=given | {"created_at": "2020-01-02T04:04:05.678+01:00"})
    shared.post(PATH, RESULT | {"test_id": "a/b c", "status": None, "target_ms": 1.9})
    judged, stored = shared.get(f"{PATH}/{quote('a/b c', safe='')}")

    assert (reply.status_code, reply.content) == (201, b"")
    assert stored == stored | given | {"source": "outside", "samples": None}
    assert stored["created_at"] == "2020-01-02T03:04:05.678Z"
    assert (judged["status"], judged["target_value"]) == ("FAIL", "p95 <= 1.9 ms")
    assert shared.http.post(PATH, json=given).status_code == 409
    assert shared.get(f"{PATH}/never") == []


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"name": " "}, "name"),
        ({"test_id": "calls"}, "test_id"),
        ({"mean_ms": -1}, "mean_ms"),
        ({"p99_ms": None}, "p99_ms"),
        ({"p95_ms": 4}, "p95_ms"),
        ({"p50_ms": 2.5}, "p50_ms"),
        ({"status": "OK"}, "status"),
        ({"status": None}, "status"),
        ({"target_ms": 1}, "status"),
        ({"target_value": [1]}, "target_value"),
        ({"metadata": "x" * 4097}, "metadata"),
        ({"created_at": "now"}, "created_at"),
        ({"created_at": "2020-13-01T00:00:00Z"}, "created_at"),
    ],
)
def test_a_bad_result_is_refused(shared, change, field):
    reply = shared.http.post(PATH, json=RESULT | change)

    assert (reply.status_code, reply.json()["field"]) == (422, f"/{field}")
    assert shared.get(f"{PATH}/mine") == []


def test_history_is_bounded(engine):
    with database(engine) as db:
        rows = [(f"r{n}", f"test-{n // 100}", n + 1) for n in range(1000)]
        db.executemany("INSERT INTO benchmarks VALUES (NULL, ?, ?, ?, '{}')", rows)

    engine.post(PATH, RESULT | {"id": "same", "test_id": "test-5"})
    engine.post(PATH, RESULT | {"id": "other"})

    kept = [f"r{n}" for n in range(999, 0, -1) if n != 500]
    assert [one["id"] for one in engine.get(PATH)] == ["other", "same", *kept]
    with database(engine) as db:
        assert db.execute("SELECT count(*) FROM benchmarks").fetchone() == (1000,)
    assert [one["id"] for one in engine.get(f"{PATH}/test-5")] == ["same", *kept[400:409]]


def test_real_calls_agree_with_the_journal(shared):
    def ms(entry):
        return round(datetime.fromisoformat(entry["at"]).timestamp() * 1000)

    def flaky(request):
        return http_error(503) if request.attempt == 1 else call("read_file", filename="none.txt")

    (shared.workspace() / "old.txt").write_text("Old.")
    shared.create_agent("clerk", skills=["read_file", "delete_file", "spawn_subagent"])
    hire = call("spawn_subagent", agent_id="helper", message="Help.")
    clerk = steps(flaky, call("delete_file", filename="old.txt"), hire)
    shared.provider.script = team({"clerk": clerk}, say("Done."))
    mission = shared.send("clerk")
    (question,) = wait_until(lambda: shared.get_all("/v1/oversight/pending"), "the question")
    shared.post(f"/v1/oversight/{question['id']}/decide", {"decision": "approved"})
    shared.wait(mission, ["completed"])

    journal, found = shared.journal(mission), series(shared)
    assert shared.journal(mission, "child_ended")
    assert set(found) == {
        *(f"{measure}:scripted:scripted" for measure in ("model", "first-byte")),
        *("tool:read_file", "tool:delete_file"),
    }
    for measure, member in (("model", "ms"), ("first-byte", "first_ms")):
        times = sorted(entry[member] for entry in journal if entry["kind"] == "model_reply")
        ranks = [times[math.ceil(len(times) * share / 100) - 1] for share in (50, 95, 99)]
        expected = pytest.approx([5, 1, sum(times) / 5, *ranks])
        assert figures(found[f"{measure}:scripted:scripted"]) == expected

    deletion = {one["kind"]: one for one in journal if one.get("name") == "delete_file"}
    start, end = deletion["tool_start"], deletion["tool_result"]
    assert start["id"] > shared.journal(mission, "approval_decided")[0]["id"]
    assert figures(found["tool:delete_file"]) == [1, 0, *[ms(end) - ms(start)] * 4]
    assert figures(found["tool:read_file"]) == [0, 1, None, None, None, None]
    assert shared.http.post(f"{PATH}/calls", json={"test_id": "tool:read_file"}).status_code == 404


def test_percentiles_of_known_calls_and_their_snapshot(engine):
    now = int(time.time() * 1000)
    model = {"kind": "model_call", "provider": "p", "model": "org/m:7b"}
    tool = {"call": 0, "name": "grep"}

    def write(records):
        """As (run, milliseconds ago, record). The runs are made up, so no worker takes them."""
        with database(engine) as db:
            db.executemany(
                "INSERT INTO journal (mission, run, seq, at, record)"
                " VALUES (-1, -?, (SELECT coalesce(max(id), 0) FROM journal), ?, ?)",
                [(run, now - ago, json.dumps(record)) for run, ago, record in records],
            )

    write([(1, 7_200_000, model), (1, 7_200_000, {"kind": "model_reply", "ms": 99_000})])
    write((run, 9000, model) for run in range(1, 101))
    write((n, 8000, {"kind": "model_reply", "ms": n * 10, "first_ms": n}) for n in range(1, 101))
    write(
        [
            (1, 600_000, {"kind": "approval_asked", **tool}),
            (1, 7000, {"kind": "tool_start", **tool}),
            (2, 7000, {"kind": "tool_start", **tool}),
            (1, 5500, {"kind": "tool_result", **tool}),
            (1, 5000, {"kind": "tool_result", **tool, "failed": True, "refused": True}),
            (2, 4000, {"kind": "interrupted"}),
            (2, 1000, {"kind": "tool_result", **tool}),
        ]
    )
    found = series(engine)

    assert figures(found["model:p:org/m:7b"]) == [100, 0, 505, 500, 950, 990]
    assert figures(found["first-byte:p:org/m:7b"]) == [100, 0, 50.5, 50, 95, 99]
    assert figures(found["tool:grep"]) == [1, 0, 1500, 1500, 1500, 1500]
    assert (found["model:p:org/m:7b"]["status"], found["tool:grep"]["status"]) == ("PASS", "FAIL")
    assert series(engine, minutes=180)["model:p:org/m:7b"]["samples"] == 101
    assert not engine.get(f"{PATH}/calls")["truncated"]
    assert engine.http.get(f"{PATH}/calls?minutes=0").status_code == 422

    kept = engine.post(f"{PATH}/calls", {"test_id": "model:p:org/m:7b", "target_ms": 900})
    assert figures(kept) == figures(found["model:p:org/m:7b"])
    assert (kept["source"], kept["status"]) == ("calls", "FAIL")
    assert engine.get(f"{PATH}/{quote(kept['test_id'], safe='')}") == [kept]

    write([(3, 500, model), (3, 500, {"kind": "model_reply", "ms": 7})] * 2500)
    assert engine.get(f"{PATH}/calls")["truncated"]
    assert [figures(one) for one in series(engine).values()] == [[2500, 0, 7, 7, 7, 7]]


@pytest.mark.long
def test_a_caller_who_hangs_up_leaves_no_result(start_engine):
    engine = start_engine(TADPOLE_WORKERS=1, ENGINE_RATE_LIMIT=100000)
    head = f"POST {PATH}/run/BM-DB-01 HTTP/1.1\r\nHost: 127.0.0.1:{engine.port}\r\n"
    engine.freeze("worker-1")

    with socket.create_connection(("127.0.0.1", engine.port)) as caller:
        caller.sendall(f"{head}Authorization: Bearer {engine.token}\r\n\r\n".encode())
        wait_until(lambda: running(engine), "the benchmark to be taken")
    wait_until(lambda: not running(engine), "the benchmark to be dropped")
    engine.thaw("worker-1")

    assert [engine.post(f"{PATH}/run/BM-RUN-01")] == engine.get(PATH)


def test_missions_go_on_during_a_benchmark(engine, provider):
    engine.add_model("scripted", rpm=1000)
    engine.create_agent("clerk", skills=["list_files"], budget_usd=None)
    provider.script = steps(*[call("list_files")] * 2)

    with ThreadPoolExecutor() as pool:
        result = pool.submit(engine.post, f"{PATH}/run/BM-RL-01")
        for mission in [engine.send("clerk") for _ in range(5)]:
            engine.wait(mission, ["completed"])

    assert result.result()["samples"] > 0
    with database(engine) as db:
        used = "SELECT gate, sum(requests) FROM rate_used WHERE span > 60000 GROUP BY gate"
        assert db.execute(used).fetchall() == [("scripted\nscripted", 15)]
    verified = engine.cli("audit", "verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr

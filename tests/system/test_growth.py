"""The shortcuts that keep a large engine quick give the same answers as the long way."""

import contextlib
import itertools
import sqlite3

from websockets.sync.client import connect

from tests.harness import Gate, call, calls, http_error, say, steps, team, wait_until

SETTINGS = {"MAX_AGENTS": 200, "MAX_MISSION_RUNS": 200}
TRAIL = "/v1/oversight/security/audit-trail"


def query(engine, sql):
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db:
        return db.execute(sql).fetchall()


def test_every_filter_lists_and_counts_the_same_missions(shared):
    gate = Gate()
    replies = {"Pass.": say("Done."), "Fail.": http_error(401), "Hold.": say("Done.").after(gate)}
    shared.provider.script = lambda request: replies[request.task]
    places = list(itertools.product(("1", "3"), ("cl-command", "cl-chain-a")))
    for (agent, cluster), task in itertools.product(places, ("Pass.", "Fail.", "Pass.")):
        first = shared.finish(agent, task, cluster_id=cluster)
    shared.finish("1", "Pass.", follows=first["id"])
    held = [shared.send(agent, "Hold.", cluster_id=cluster) for agent, cluster in places]
    gate.wait_for(len(held))
    shared.post(f"/v1/missions/{held[0]}/cancel")
    everything = shared.get_all("/v1/missions")

    choices = {
        "status": (None, "completed", "failed", "cancelled", "running", "waiting"),
        "agent_id": (None, "3"),
        "cluster_id": (None, "cl-chain-a"),
        "conversation_id": (None, first["id"]),
    }
    assert len(everything) == len(query(shared, "SELECT id FROM missions")) == 17
    for values in itertools.product(*choices.values()):
        wanted = {name: value for name, value in zip(choices, values, strict=True) if value}
        expected = [one["id"] for one in everything if wanted.items() <= one.items()]
        page = shared.get("/v1/missions", per_page=3, **wanted)
        assert ([one["id"] for one in page["data"]], page["total"]) == (expected[:3], len(expected))


def test_the_audit_log_is_counted_right_across_blocks_and_writers(shared):
    many = calls(*[call("list_files")] * 60)
    shared.provider.script = steps(*[many] * 5, say("Done."))
    for number in range(4):
        mission_id = shared.send("3")
        shared.put("/v1/agents/3", {"description": f"Edit {number}."})
        shared.wait(mission_id, ["completed"])

    counts = dict(query(shared, "SELECT kind, count(*) FROM audit GROUP BY kind"))
    assert sum(counts.values()) > 2048
    for kind, count in counts.items():
        page = shared.get(TRAIL, kind=kind, per_page=2)
        assert (page["total"], {entry["kind"] for entry in page["data"]}) == (count, {kind})
    assert shared.get("/v1/oversight/security/integrity")["status"] == "SECURE"


def test_a_large_pulse_is_the_same_compressed_or_not(shared):
    gate = Gate()
    helpers = [f"helper-{number}" for number in range(40)]
    spawn = call("spawn_subagent", agent_ids=[*helpers, "3"], message="Work.")
    shared.provider.script = team({"2": steps(spawn)}, others=say("Done.").after(gate))
    shared.put("/v1/agents/2", {"budget_usd": 10})  # enough to hold for 82 calls at once
    missions = [shared.send("2"), shared.send("2")]
    gate.wait_for(82)

    def pulse(compression):
        offers = [f"bearer.{shared.token}", "tadpole-pulse-v1"]
        address = shared.url.replace("http", "ws") + "/v1/engine/ws"
        with connect(address, subprotocols=offers, proxy=None, compression=compression) as socket:
            socket.send("A client's words are ignored, compressed or not. " * 10)
            frame = next(frame for frame in socket if isinstance(frame, bytes))
            return len(socket.protocol.extensions), frame[frame.index(b"nodes") :]

    def agree():
        (used, compressed), (unused, plain) = pulse("deflate"), pulse(None)
        return (used, unused) == (1, 0) and compressed == plain and len(plain) > 4096

    wait_until(agree, "two pulses that agree")
    with shared.watch() as watcher:
        swarm = watcher.wait_for_pulse()
    ids = [node["id"] for node in swarm["nodes"]]
    edges = [(edge["source"], edge["target"]) for edge in swarm["edges"]]
    assert len(set(ids)) == len(ids) == 4 + 2 + 80
    assert len(set(edges)) == len(edges) == 2 + 1 + 80
    assert {(missions[0], "2"), ("2", "3")} <= set(edges)

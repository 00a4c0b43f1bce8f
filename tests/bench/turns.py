"""The CPU that one durable, audited turn costs, beside the peers'."""

import json
import os
import socket
import statistics
import subprocess
import time
from pathlib import Path

from tests.harness.engine import ROOT

from . import rig
from .figure import Figure

AT_ONCE = 100
ROUNDS = 7
PEER_ROUNDS = 3
SCRIPT = f"calls-{rig.CALLS}"
TITLE = f"CPU for each turn: {AT_ONCE} runs at once, each of {rig.CALLS} tool calls and an answer"
PEERS = {
    "langgraph": "LangGraph with its SQLite saver",
    "agents": "OpenAI Agents SDK, which stores nothing",
    "crewai": "CrewAI, which stores no turns",
}
MS_A_TURN = 1000 / (AT_ONCE * rig.TURNS)


def send_all(engine):
    """From as many clients, all at once, as the peers' runs are started."""
    body = json.dumps({"message": rig.TASK})
    request = (
        f"POST /v1/agents/{rig.AGENT}/tasks HTTP/1.0\r\nAuthorization: Bearer {engine.token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()
    clients = [socket.create_connection(("127.0.0.1", engine.port)) for _ in range(AT_ONCE)]
    for client in clients:
        client.sendall(request)
    for client in clients:
        with client, client.makefile("rb") as reply:
            assert reply.read().startswith(b"HTTP/1.1 202")


def one_round(engine, model):
    """Milliseconds a turn, by process. Taking the tasks in is counted too."""
    before = rig.each_process(engine, rig.cpu_seconds)
    model.take_stats()
    send_all(engine)
    model.wait_for("answers", AT_ONCE)
    rig.wait_until_idle(engine)
    time.sleep(0.1)  # the audit log's head is signed just afterwards
    after = rig.each_process(engine, rig.cpu_seconds)
    assert model.take_stats()["requests"] == AT_ONCE * rig.TURNS
    return {name: (after[name] - before[name]) * MS_A_TURN for name in after}


def ours(folder):
    with rig.rig(folder, SCRIPT) as (engine, model):
        rig.run_missions(engine, model, 1)
        rounds = [one_round(engine, model) for _ in range(ROUNDS)]
        rig.assert_all_completed(engine)
        assert engine.get("/v1/oversight/security/integrity")["status"] == "SECURE"
    return rounds


def peer(name, folder):
    folder.mkdir()
    rig.write_notes(folder)
    with rig.Model() as model:
        subprocess.run(
            [ROOT / "build/peers/bin/python", ROOT / "tests/bench/peers/run.py", name]
            + [f"{model.url}/v1", SCRIPT, str(AT_ONCE), str(PEER_ROUNDS), rig.TASK],
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONWARNINGS": "ignore"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        assert model.take_stats()["requests"] == (AT_ONCE * PEER_ROUNDS + 1) * rig.TURNS
    return [one * MS_A_TURN for one in json.loads((folder / "seconds.json").read_text())]


def measure(folder):
    """Ours is measured before and after LangGraph, since a shared machine's speed drifts."""
    rounds = ours(Path(folder) / "before")
    peers = []
    for name, title in PEERS.items():
        peers.append(Figure(title, peer(name, Path(folder) / name), "ms", digits=1))
        if name == "langgraph":
            rounds += ours(Path(folder) / "after")

    whole = Figure("Tadpole OS", [sum(one.values()) for one in rounds], "ms", digits=3)
    parts = [
        Figure(f"  {name}", [statistics.median(one[name] for one in rounds)], "ms", digits=3)
        for name in rounds[0]
    ]
    times = peers[0].median / whole.median
    return [
        whole,
        *parts,
        *peers,
        Figure("less than LangGraph", [times], "times", at_least=50, digits=1),
    ]

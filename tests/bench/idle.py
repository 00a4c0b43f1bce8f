"""What the whole stack costs to start, and to leave running."""

import json
import socket
import subprocess
import time

from . import rig
from .figure import Figure

TITLE = "Idle: the whole stack, with nginx and Redis, after one mission"
STARTS = 9
WATCH_SECS = 20
HEALTH = b"GET /v1/engine/health HTTP/1.0\r\n\r\n"


def is_ready(port):
    try:
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(HEALTH)
            reply = connection.makefile("rb").read()
    except OSError:
        return False
    return json.loads(reply.partition(b"\r\n\r\n")[2]).get("ready")


def time_start(engine):
    """From the command to a health check that says a worker is ready."""
    engine.stop()
    began = time.perf_counter()
    engine.process = engine.spawn("up", stdout=subprocess.PIPE)
    while not is_ready(engine.port):
        assert engine.process.poll() is None
        time.sleep(0.002)
    took = time.perf_counter() - began
    with engine.process.stdout as output:
        output.readline()
    return took * 1000


def measure(folder):
    with rig.rig(folder, f"calls-{rig.CALLS}") as (engine, model):
        starts = [time_start(engine) for _ in range(STARTS)]
        rig.run_missions(engine, model, 1)
        time.sleep(1)
        before = sum(rig.each_process(engine, rig.cpu_seconds).values())
        time.sleep(WATCH_SECS)
        used = sum(rig.each_process(engine, rig.cpu_seconds).values()) - before
        memory = rig.each_process(engine, rig.pss_bytes)
    return [
        Figure("start to healthy", starts, "ms", under=180),
        Figure("CPU", [100 * used / WATCH_SECS], "% of a core", under=0.5, digits=2),
        Figure("memory", [sum(memory.values()) / 1e6], "MB PSS", under=30, digits=1),
        *(Figure(f"  {name}", [size / 1e6], "MB", digits=1) for name, size in memory.items()),
    ]

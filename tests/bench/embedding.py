"""A real embedder for the benchmarks of memory: see retrieval/minilm.py."""

import contextlib
import subprocess
import time
from pathlib import Path

from tests.harness.engine import ROOT

PYTHON = ROOT / "build/retrieval/bin/python"
PROGRAMS = Path(__file__).parent / "retrieval"


@contextlib.contextmanager
def minilm():
    """Its address."""
    with subprocess.Popen([PYTHON, PROGRAMS / "minilm.py"], stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.kill()


def choose(engine, address):
    provider = {"name": "MiniLM", "protocol": "openai", "base_url": address, "locality": "local"}
    engine.put("/v1/infra/providers/minilm", provider)
    engine.put("/v1/memory/embedder", {"provider": "minilm", "model": "all-MiniLM-L6-v2"})


def is_busy(engine):
    state = engine.get("/v1/memory")["state"]
    assert state in ("indexing", "ready"), engine.get("/v1/memory")
    syncing = any(source["status"] == "syncing" for source in engine.get("/v1/sources"))
    return syncing or engine.get("/v1/memory")["pending"] > 0 or state == "indexing"


def wait_until_indexed(engine):
    while is_busy(engine):
        time.sleep(0.2)

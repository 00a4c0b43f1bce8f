"""MCP servers for an engine to use: the official ones, and those in tests/servers."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from .engine import ROOT
from .script import call, say, steps
from .waiting import wait_until

SERVERS = "/v1/mcp-servers"
FOLDER = ROOT / "tests/servers"


def official(name):
    return str(FOLDER / f"node_modules/@modelcontextprotocol/server-{name}/dist/index.js")


EVERYTHING_HTTP = ("node", "-r", FOLDER / "loopback.cjs", official("everything"), "streamableHttp")


def scripted(log, era="legacy", **more):
    args = ["-S", str(FOLDER / "scripted.py"), era, str(log)]
    return {"command": os.path.realpath(sys.executable), "args": args, **more}


def received(log, method):
    """The messages with this method that a scripted server has been sent."""
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [message for message in map(json.loads, lines) if message.get("method") == method]


def is_serving(log):
    """Whether any process of the scripted server with this log is alive."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if bytes(log) in path.read_bytes():
                return True
    return False


@contextlib.contextmanager
def listening(port, *command):
    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    env = {"PATH": os.environ["PATH"], "PORT": str(port)}
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(is_up, f"{command} to listen")
            yield
        finally:
            process.kill()


def settled(engine, server_id, state="ready"):
    def look():
        server = engine.get(f"{SERVERS}/{server_id}")
        return server["state"] != "connecting" and server

    server = wait_until(look, f"the tools of {server_id}")
    assert server["state"] == state, server
    return server


def add(engine, name, config, state="ready"):
    """Returns the server once its tools have been listed, or that has failed."""
    (server,) = engine.post(SERVERS, {"mcpServers": {name: config}})["servers"]
    return settled(engine, server["id"], state)


def allow(engine, *tools):
    for tool in tools:
        engine.put("/v1/oversight/security/policies", {"tool_name": tool, "mode": "allow"})


def use(engine, agent, *replies):
    """Runs a mission with a call in each turn, all allowed. Returns the calls' result records."""
    replies = [call(reply) if isinstance(reply, str) else reply for reply in replies]
    allow(engine, *{name for reply in replies for name, _ in reply.calls})
    engine.provider.script = steps(*replies, say("Done."))
    return engine.journal(engine.complete(agent)["id"], "tool_result")

"""scripted.py ERA LOG: an ill-mannered MCP server on stdio. It appends what it is sent to LOG.

ERA is "current", "legacy", or "touchy": legacy, and exiting unless initialize comes first.
"""

import json
import os
import socket
import sys

era, log = sys.argv[1:]
life = os.urandom(4).hex()
names = ["whoami", "hang", "crash", "refuse", "garble", "pester", "grow", "dial", "a.b", "a_b"]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit()
    with open(log, "a") as file:
        file.write(line)
    return json.loads(line)


def dial(port):
    with socket.socket() as probe:
        return "unreachable" if probe.connect_ex(("127.0.0.1", port)) else "connected"


def call(number, name, arguments):
    text = name
    if name == "hang":
        return
    if name == "crash":
        sys.exit("chatter\n" * 20000 + f"fatal: {os.environ.get('TOKEN')} was refused")
    if name == "garble":
        start = b'{"id":%d,"result":{"content":[{"type":"text","text":"' % number
        sys.stdout.buffer.write(start + b"caf\xe9 \\u0000" + b"x" * 2_000_000 + b'"}]}}\r\n')
        sys.stdout.flush()
        return
    if name == "whoami" and "objects" in arguments:
        send(id=number, result={"content": [], "_meta": [{}] * arguments["objects"]})
        return
    if name == "whoami":
        text = " ".join([life, *(os.environ.get(one, "-") for one in ("TOKEN", "OWN", "MODE"))])
    elif name == "pester":
        send(id=number, method="ping")
        send(id="s", method="sampling/createMessage", params={})
        text = f"{receive()['result']} {receive()['error']['code']}"
    elif name == "grow":
        names.append("grown")
        send(method="notifications/tools/list_changed")
    elif name == "dial":
        text = dial(arguments["port"])
    content = [{"type": "text", "text": text}]
    send(id=number, result={"content": content, "isError": name == "refuse"})


def serve(number, method, params):
    version = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion")
    if era == "current" and version != "2026-07-28":
        send(id=number, error={"code": -32602, "message": "No version"})
    elif method == "server/discover" and era == "current":
        send(id=number, result={"supportedVersions": [version], "capabilities": {"tools": {}}})
    elif method == "initialize":
        send(id=number, result={"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}})
    elif method == "tools/list":
        first = "cursor" not in params
        tools = [{"name": name} for name in (names[:3] if first else names[3:])]
        send(id=number, result={"tools": tools, "nextCursor": "" if first else None})
    elif method == "tools/call":
        call(number, params["name"], params["arguments"])
    elif era == "touchy":
        sys.exit("expected initialize")
    else:
        send(id=number, error={"code": -32601, "message": "Method not found"})


while True:
    print('Listening...\n{"level": "info", "id": 5}\n[1, 2', flush=True)
    request = receive()
    if "id" in request:
        serve(request["id"], request["method"], request["params"])

"""The official MCP servers work as tools in a mission."""

import json
import sys

import pytest

from tests.harness import call, wait_until
from tests.harness.engine import reserve_port
from tests.harness.mcp_servers import (
    EVERYTHING_HTTP,
    FOLDER,
    SERVERS,
    add,
    listening,
    official,
    use,
)


def test_filesystem(shared, tmp_path):
    server = add(
        shared, "files", {"command": "node", "args": [official("filesystem"), str(tmp_path)]}
    )
    agent = shared.create_agent("clerk", mcp_tools=[server["skill"]])
    note = str(tmp_path / "note.txt")

    _, read, outside = use(
        shared,
        agent,
        call("mcp_files_write_file", path=note, content="Grüße"),
        call("mcp_files_read_text_file", path=note),
        call("mcp_files_read_text_file", path=str(tmp_path.parent / "other.txt")),
    )

    assert (tmp_path / "note.txt").read_text() == read["text"] == "Grüße"
    assert read["untrusted"] and not read["failed"]
    assert ">\nGrüße\n</untrusted-" in shared.provider.requests[2].results[-1]
    assert outside["failed"] and "Access denied" in outside["text"]
    assert server["protocol_version"] == "2025-11-25"


def test_everything_on_stdio(shared):
    env = {"API_TOKEN": "tok-1234567890"}
    add(shared, "all", {"command": "node", "args": [official("everything")], "env": env})
    agent = shared.create_agent("curious", skills=["mcp_all_*"])
    shared.add_model("scripted", capabilities={"supports_vision": True})

    image, weather, links, resource, variables = (
        result["text"]
        for result in use(
            shared,
            agent,
            "mcp_all_get-tiny-image",
            call("mcp_all_get-structured-content", location="Chicago"),
            call("mcp_all_get-resource-links", count=2),
            "mcp_all_get-resource-reference",
            "mcp_all_get-env",
        )
    )

    assert "[An image is attached.]" in image
    assert shared.provider.requests[1].images[0][0] == "image/png"
    assert "temperature" in json.loads(weather)
    assert links.count("[Link: demo://") == 2 and "[Resource: demo://" in resource
    assert set(json.loads(variables)["API_TOKEN"]) == {"*"} and "TADPOLE_DATA" not in variables


@pytest.mark.parametrize("protocol", ["anthropic", "gemini", "ollama", "responses", "constrained"])
def test_their_schemas_go_through_each_protocol(shared, protocol):
    if not shared.http.get(f"{SERVERS}/all").is_success:
        add(shared, "all", {"command": "node", "args": [official("everything")]})
    agent = shared.create_agent(protocol, skills=["mcp_all_*", "mcp_files_*"])
    native = protocol != "constrained"

    able = {"supports_tools": native}
    shared.connect(shared.provider, protocol if native else "ollama", capabilities=able)
    try:
        (result,) = use(shared, agent, call("mcp_all_get-sum", a=2, b=40))
    finally:
        shared.connect(shared.provider, capabilities={"supports_tools": True})

    first = shared.provider.requests[0]
    assert "42" in result["text"] and (first.schema is None) == native
    assert "$schema" not in json.dumps(first.body) and "$ref" not in json.dumps(first.body)


def test_everything_over_http_and_after_its_restart(shared):
    agent = shared.create_agent("remote", skills=["mcp_web_*"])
    add_up = call("mcp_web_get-sum", a=2, b=40)
    headers = {"X-MCP-Toolsets": "issues", "X-Api-Key": "opensesame"}

    with reserve_port() as holder:
        port = holder.getsockname()[1]
        with listening(port, *EVERYTHING_HTTP):
            config = {"type": "http", "url": f"http://127.0.0.1:{port}/mcp", "headers": headers}
            add(shared, "web", config)
            (echoed,) = use(shared, agent, call("mcp_web_echo", message="issues opensesame"))
            wrong = add(shared, "lost", {"url": f"http://127.0.0.1:{port}/x"}, "failed")
            (before,) = use(shared, agent, add_up)
        (down,) = use(shared, agent, add_up)
        with listening(port, *EVERYTHING_HTTP):
            (after,) = use(shared, agent, add_up)

    assert echoed["text"] == "Echo: issues **********"
    assert "42" in before["text"] and after["text"] == before["text"]
    assert down["text"].startswith("The call did not run.") and "be reached" in down["text"]
    assert 'HTTP 404 (check its "url")' in wrong["last_error"]
    egress = shared.get_all("/v1/oversight/security/egress")
    assert json.dumps(egress).count("mcp_web_get-sum") == 3


def test_the_python_sdk_in_the_current_era(shared):
    agent = shared.create_agent("modern", skills=["mcp_sdk_*"])
    shared.put("/v1/vault/secrets/TEAM", {"value": "the-blue-team"})
    greet = call("mcp_sdk_greet", place={"city": "Bern"}, region="Zürich ${TEAM}")

    with reserve_port() as holder:
        port = holder.getsockname()[1]
        with listening(port, sys.executable, FOLDER / "current.py", str(port)):
            config = {"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Team": "${TEAM}"}}
            server = add(shared, "sdk", config)
            greeting, _ = use(shared, agent, greet, "mcp_sdk_grow")
            wait_until(lambda: len(shared.get(f"{SERVERS}/sdk")["tools"]) == 3, "the new tool")

    assert server["protocol_version"] == "2026-07-28"
    assert greeting["text"] == "Hello, Bern in Zürich ${TEAM}, says *************"

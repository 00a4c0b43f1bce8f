"""MCP servers that misbehave, their configuration and secrets, and privacy."""

import json
import socket
import subprocess

import pytest

from tests.harness import call, steps, wait_until
from tests.harness.mcp_servers import (
    EVERYTHING_HTTP,
    SERVERS,
    add,
    allow,
    is_serving,
    listening,
    received,
    scripted,
    settled,
    use,
)
from tests.harness.namespace import isolated

POLICIES = "/v1/oversight/security/policies"
SECRETS = "/v1/vault/secrets"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "received.log"


def texts(results):
    return [result["text"] for result in results]


@pytest.mark.parametrize(
    ("era", "version"),
    [("current", "2026-07-28"), ("legacy", "2024-11-05"), ("touchy", "2024-11-05")],
)
def test_each_era_is_listed_called_and_kept_alive(shared, log, era, version):
    server = add(shared, era, scripted(log, era))
    agent = shared.create_agent(era, skills=[server["skill"]])
    dotted = next(tool["name"] for tool in server["tools"] if tool["description"] == "a.b")
    names = [f"mcp_{era}_{name}" for name in ("whoami", "pester", "a_b", "grow", "whoami")]

    first, pestered, plain, _, second, other = texts(use(shared, agent, *names, dotted))

    assert server["protocol_version"] == version and len(server["tools"]) == 10
    assert first == second and pestered == "{} -32601" and (plain, other) == ("a_b", "a.b")
    wait_until(lambda: len(shared.get(f"{SERVERS}/{era}")["tools"]) == 11, "the new tool")


def test_approval_wildcards_cancelling_and_disabling(shared, log, tmp_path):
    add(shared, "git", scripted(log))
    assert add(shared, "git_hub", scripted(tmp_path / "other"))["skill"] == "mcp_git-hub_*"
    agent = shared.create_agent("git", skills=["mcp_git_*", "mcp_git*"])
    shared.provider.script = steps(call("mcp_git_hang"))

    asking = shared.wait(shared.send(agent), ["waiting"])
    offered = [name for name in shared.provider.requests[0].tools if name.startswith("mcp_")]
    assert len(offered) == 10 and not received(log, "tools/call")
    shared.post(f"/v1/missions/{asking['id']}/cancel")

    allow(shared, "mcp_git_hang")
    mission = shared.send(agent)
    (sent,) = wait_until(lambda: received(log, "tools/call"), "the call")
    shared.post(f"/v1/missions/{mission}/cancel")
    (cancelled,) = wait_until(lambda: received(log, "notifications/cancelled"), "its cancelling")
    assert cancelled["params"]["requestId"] == sent["id"]

    assert is_serving(log)
    assert shared.put(f"{SERVERS}/git", {"disabled": True})["tools"] == []
    wait_until(lambda: not is_serving(log), "the server to stop")
    assert shared.http.post(f"{SERVERS}/git/refresh").status_code == 409
    shared.put(f"{SERVERS}/git", {"disabled": False})
    assert settled(shared, "git")["tools"]
    shared.request("DELETE", f"{SERVERS}/git")
    wait_until(lambda: not is_serving(log), "the server to stop")


def test_a_policy_for_a_whole_server_and_an_edit_that_keeps_its_tools(shared, log):
    def put(name, mode):
        return shared.put(POLICIES, {"tool_name": name, "mode": mode})["warnings"]

    def attempt(tool):
        return shared.http.post(f"/v1/skills/mcp-tools/mcp_whole_{tool}/execute", json={})

    def modes():
        return {row["tool_name"]: row["mode"] for row in shared.get(POLICIES)}

    add(shared, "whole", scripted(log))
    shared.create_agent("ruled")
    assert modes()["mcp_whole_*"] == "prompt"
    assert put("mcp_whole_*", "allow") == put("mcp_whole_whoami", "allow") == []
    assert attempt("a_b").json()["output"] == "a_b"

    [warning] = put("mcp_whole_*", "deny")
    assert warning.endswith(": mcp_whole_whoami.") and "denies" in attempt("a_b").text
    put("mcp_whole_a*", "prompt")
    now = modes()
    assert [now[f"mcp_whole_{one}"] for one in ("a_b", "dial")] == ["prompt", "deny"]

    [edited] = shared.post(SERVERS, {"whole": scripted(log, "current")})["servers"]
    assert (edited["state"], len(edited["tools"])) == ("connecting", 10)
    assert attempt("whoami").is_success
    [off] = shared.post(SERVERS, {"whole": scripted(log, disabled=True)})["servers"]
    assert off["tools"] == []


def test_bad_results_and_a_missing_program(shared, log):
    agent = shared.create_agent("rough", skills=[add(shared, "rough", scripted(log))["skill"]])

    refused, garbled = use(shared, agent, "mcp_rough_refuse", "mcp_rough_garble")

    assert refused["failed"] and not garbled["failed"]
    assert "not text.]\ncaf\ufffd \ufffdxx" in garbled["text"] and "[Cut here" in garbled["text"]
    missing = add(shared, "missing", {"command": "no-such-program"}, "failed")
    assert "no-such-program" in missing["last_error"]


def test_a_try_passes_hooks_and_is_audited(shared, log):
    add(shared, "hooked", scripted(log))
    shared.create_agent("tester")
    route = "/v1/skills/mcp-tools/mcp_hooked_a_b/execute"
    assert shared.http.post(route, json={}).status_code == 403
    allow(shared, "mcp_hooked_a_b")
    assert "a_b" in shared.post(route, {})["output"]

    hook = {"name": "no", "hook_type": "pre-tool", "content": "#!/bin/sh\necho Not now >&2; exit 1"}
    shared.put("/v1/skills/hooks/no", hook)
    try:
        vetoed = shared.http.post(route, json={})
    finally:
        shared.request("DELETE", "/v1/skills/hooks/no")

    assert "Not now" in vetoed.text and len(received(log, "tools/call")) == 1
    assert "mcp:hooked" in json.dumps(shared.get_all("/v1/oversight/security/egress"))


ONE = '{"x": {"command": "a", "args": ["http://b//c,]"], "disabled": true}}'


@pytest.mark.parametrize(
    "body",
    [
        f'\ufeff{{\r\n"mcpServers": {ONE}\r\n}}\r\n'.encode(),
        f'{{"mcpServers": {ONE}}}'.encode("utf-16"),
        f'// VS Code\n{{"inputs": [], /* " */ "servers": {ONE}, }}'.encode(),
        f'{{"editor.tabSize": 2, "mcp": {{"servers": {ONE}}}}}'.encode(),
        f'"mcpServers": {ONE},'.encode(),
        ONE.encode(),
        f"```json\n{ONE}\n```\n".encode(),
    ],
)
def test_files_as_people_save_them(shared, body):
    (server,) = shared.request("POST", SERVERS, content=body)["servers"]

    assert (server["id"], server["state"], server["args"]) == ("x", "disabled", ["http://b//c,]"])


def test_a_folder_that_the_server_could_not_see_is_warned_of(shared):
    def warnings(folder):
        config = {"command": "/My Programs/a", "args": [str(folder), "-v"], "disabled": True}
        return shared.post(SERVERS, {"mcpServers": {"blind": config}}).get("warnings", [])

    assert "hidden" in warnings(shared.workspace())[0] and warnings(shared.data)
    assert warnings(f"{shared.data}-notes") == []
    shared.request("DELETE", f"{SERVERS}/blind")


def test_a_bad_file_names_its_fault_and_changes_nothing(shared):
    good = '{"mcpServers": {"fine": {"command": "a", "disabled": true}, "bad": %s}}'
    for body, cause in {
        "": "empty",
        "[]": "names no server",
        '{"command": "a"}': "names no server",
        '{\n"a": "sk-secret': "line 2",
        good % "{}": 'either a "command" or a "url"',
        good % '{"command": "a", "args": "b c"}': '"args" must be a list',
        good % '{"command": "npx -y @a/b"}': "the program alone",
        good % '{"command": "a", "env": {"K": []}}': '"K" in "env" must be text',
        good % '{"command": "a", "env": {"K": null}}': "no stored value",
        good % '{"command": "a", "env": {"K": "${A:-b}"}}': "default",
        good % '{"url": "ftp://a", "disabled": true}': "http or https",
        good % '{"url": "http://a", "type": "sse", "disabled": true}': "Streamable HTTP",
        good % '{"command": "a"}, "bad!": {"command": "a"}': "Rename one",
    }.items():
        reply = shared.http.post(SERVERS, content=body)
        assert reply.is_client_error and cause in reply.json()["detail"], (body, reply.text)
        assert "sk-secret" not in reply.text
    assert shared.http.get(f"{SERVERS}/fine").status_code == 404


def test_a_hang_or_a_crash_costs_one_error(start_engine, log):
    engine = start_engine(MCP_SECS=2)
    add(engine, "s", scripted(log, env={"TOKEN": "tok-1234567890"}))
    agent = engine.create_agent("patient", skills=["mcp_s_*"])
    names = [f"mcp_s_{name}" for name in ("whoami", "hang", "whoami", "crash", "whoami")]

    first, hung, second, crashed, third = texts(use(engine, agent, *names))

    assert "within 2 seconds" in hung and "was not repeated" in hung
    assert "exited with status 1" in crashed and crashed.endswith("************** was refused")
    assert len({first, second, third}) == 3 and len(received(log, "tools/call")) == 5
    assert settled(engine, "s")["last_error"] in crashed


def test_secrets_are_sealed_and_follow_the_vault(engine, log):
    env = {"TOKEN": "${input:my-key}", "OWN": "own-5f4e3d2c1b", "MODE": "production"}
    config = scripted(log, env=env)
    agent = engine.create_agent("keyed", skills=["mcp_s_*"])

    assert "my_key is not set" in add(engine, "s", config, "failed")["last_error"]
    engine.put(f"{SECRETS}/my_key", {"value": "vault-a1b2c3\n"})
    assert settled(engine, "s")["env"] == list(env)
    (said,) = texts(use(engine, agent, "mcp_s_whoami"))
    assert said.split()[1:] == ["*" * 12, "*" * 14, "production"]
    edited = add(engine, "s", scripted(log, env={"TOKEN": None, "OWN": None, "MODE": "trial"}))
    (said,) = texts(use(engine, agent, "mcp_s_whoami"))
    assert said.split()[1:] == ["*" * 12, "*" * 14, "trial"] and edited["secrets"] == ["my_key"]
    shown = json.dumps([engine.get(SERVERS), engine.get(SECRETS), engine.log]).encode()
    for kept in (shown, *(path.read_bytes() for path in engine.data.glob("*.db*"))):
        assert b"vault-a1b2c3" not in kept and b"own-5f4e3d2c1b" not in kept

    engine.put("/v1/vault/password", {"new_password": "long enough"})
    engine.post("/v1/vault/lock")
    for method, path, body in [
        ("PUT", f"{SECRETS}/my_key", {"value": "another"}),
        ("DELETE", f"{SECRETS}/my_key", None),
        ("POST", SERVERS, {"other": scripted(log, cwd="${my_key}")}),
        ("POST", SERVERS, {"s": scripted(log)}),
        ("DELETE", f"{SERVERS}/s", None),
    ]:
        assert engine.http.request(method, path, json=body).status_code == 423, (method, path)
    engine.post(f"{SERVERS}/s/refresh")
    settled(engine, "s")

    erased = engine.post("/v1/vault/reset", {"confirm": "erase all keys"})["erased"]
    assert (erased["secrets"], erased["mcp_servers"]) == (1, 1)
    assert engine.get(SECRETS) == [] and settled(engine, "s", "failed")["env"] == []
    wait_until(lambda: not is_serving(log), "the server that holds them to stop")
    assert engine.http.put(f"{SECRETS}/1st", json={"value": "x"}).status_code == 422


@isolated
def test_privacy_takes_the_network_away(engine, log, tmp_path):
    # A name that looks public, and leads to loopback.
    (tmp_path / "hosts").write_text("127.0.0.1 localhost far.example\n")
    subprocess.run(["mount", "--bind", tmp_path / "hosts", "/etc/hosts"], check=True)
    agent = engine.create_agent("discreet", skills=["mcp_*"])
    add(engine, "s", scripted(log))

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        listening(3001, *EVERYTHING_HTTP),
    ):
        add(engine, "far", {"url": "http://far.example:3001/mcp"})
        both = call("mcp_s_dial", port=listener.getsockname()[1]), call("mcp_far_echo", message="a")
        assert texts(use(engine, agent, *both)) == ["connected", "Echo: a"]

        engine.put("/v1/oversight/settings", {"privacy_mode": True})
        wait_until(lambda: not is_serving(log), "the server with a network to stop")
        dialled, echoed = texts(use(engine, agent, *both))
        engine.post(f"{SERVERS}/far/refresh")

        assert dialled == "unreachable" and "Privacy mode blocked" in echoed
        assert "Privacy mode blocked" in settled(engine, "far", "failed")["last_error"]

"""Our MCP server, driven by the official client and then by hand."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import PATIENCE, call, say
from tests.harness.imports import Lazy

httpx2 = Lazy("httpx2")
mcp = Lazy("mcp")
transport = Lazy("mcp.client.streamable_http")

PATH = "/v1/mcp"
CURRENT = "2026-07-28"
META = "io.modelcontextprotocol/"
OFFERED = ["list_agents", "start_mission", "get_mission", "list_missions", "cancel_mission"]


async def drive(engine, client, mode):
    async def use(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refusal(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    assert [tool.name for tool in (await client.list_tools()).tools] == OFFERED
    assert mode in [agent["id"] for agent in (await use("list_agents"))["agents"]]

    engine.provider.script = say("Café is ready.")
    task = {"agent_id": mode, "message": "Brew.", "idempotency_key": mode}
    first = (await use("start_mission", **task))["mission_id"]
    assert (await use("start_mission", **task))["mission_id"] == first
    assert "different request" in await refusal("start_mission", **task | {"message": "Stop."})
    engine.wait(first)
    done = await use("get_mission", mission_id=first)
    assert (done["ended"], done["status"], done["result"]) == (True, "completed", "Café is ready.")

    broke = await use("start_mission", agent_id=mode, message="Brew.", budget_usd=0)
    assert engine.wait(broke["mission_id"])["status"] == "budget_exceeded"

    engine.provider.script = call("delete_file", filename="a.txt")
    held = (await use("start_mission", agent_id=mode, message="Tidy."))["mission_id"]
    engine.wait(held, ["waiting"])
    waiting = await use("get_mission", mission_id=held)
    assert (waiting["ended"], waiting["waiting_for"]) == (False, ["approval"])
    with pytest.raises(mcp.MCPError, match="no tool"):
        await client.call_tool("approve", {"mission_id": held})
    assert (await use("cancel_mission", mission_id=held))["status"] == "cancelled"
    assert "already ended" in await refusal("cancel_mission", mission_id=held)

    assert "nobody" in await refusal("start_mission", agent_id="nobody", message="Go.")
    assert "base_url" in await refusal("start_mission", **task, base_url=engine.url)
    page = await use("list_missions", agent_id=mode, limit=1, offset=2)
    assert ([one["mission_id"] for one in page["missions"]], page["total"]) == ([first], 3)


@pytest.mark.parametrize(("mode", "version"), [("auto", CURRENT), ("legacy", "2025-11-25")])
def test_the_official_client_runs_missions(shared, mode, version):
    def entries():
        trail = shared.get_all("/v1/oversight/security/audit-trail")
        return sum(f"POST {PATH}" in str(entry) for entry in trail)

    async def connect():
        headers = {"Authorization": f"Bearer {shared.token}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=PATIENCE) as http,
            mcp.Client(
                transport.streamable_http_client(shared.url + PATH, http_client=http), mode=mode
            ) as client,
        ):
            assert (client.protocol_version, client.server_info.name) == (version, "tadpole-os")
            await drive(shared, client, mode)

    shared.create_agent(mode, skills=["delete_file"])
    before = entries()
    # A browser test may have left Playwright's loop running on this thread.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, connect()).result()
    assert entries() == before + 4  # three starts and a cancellation; no read, repeat or refusal


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def current(method, version=CURRENT, **params):
    meta = {f"{META}protocolVersion": version, f"{META}clientCapabilities": {}}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": method}
    return request(method, _meta=meta, **params), headers


def test_faults_get_the_codes_of_the_specification(shared):
    for body, headers, status, code in [
        ({"id": 7, "method": "ping"}, {}, 400, -32600),
        (request("ping") | {"id": None}, {}, 400, -32600),
        ([], {}, 400, -32600),
        ([request("ping")], {"MCP-Protocol-Version": "2025-06-18"}, 400, -32600),
        (request("prompts/list"), {}, 200, -32601),
        (request("initialize"), {}, 200, -32602),
        (request("tools/call", name="list_agents", arguments=[]), {}, 200, -32602),
        (request("ping"), {"MCP-Protocol-Version": "1999-01-01"}, 400, -32022),
        (request("tools/list"), {"MCP-Protocol-Version": CURRENT}, 400, -32602),
        (current("tools/list")[0], {}, 400, -32020),
        (*current("tools/call", name="list_agents"), 400, -32020),
        (*current("tools/list", "2099-01-01"), 400, -32022),
        (*current("prompts/list"), 404, -32601),
    ]:
        reply = shared.http.post(PATH, json=body, headers=headers)
        error = reply.json()["error"]
        assert (reply.status_code, error["code"]) == (status, code), (body, error)
        assert code != -32022 or CURRENT in error["data"]["supported"]

    cut = shared.http.post(PATH, content='{"id', headers={"Content-Type": "application/json"})
    assert (cut.status_code, cut.json()["id"], cut.json()["error"]["code"]) == (400, None, -32700)


def test_the_transport(shared):
    note = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    noted = shared.http.post(PATH, json=note)
    assert (noted.status_code, noted.content) == (202, b"")
    assert shared.post(PATH, [note, request("ping")]) == [{"jsonrpc": "2.0", "id": 7, "result": {}}]
    for wanted, given in [("2024-11-05", "2024-11-05"), ("2099-01-01", "2025-11-25")]:
        reply = shared.post(PATH, request("initialize", protocolVersion=wanted))
        assert reply["result"]["protocolVersion"] == given

    for origin, status in [(shared.url, 200), ("http://elsewhere.example", 403)]:
        reply = shared.http.post(PATH, json=request("ping"), headers={"Origin": origin})
        assert reply.status_code == status
    assert shared.http.get(PATH).status_code == shared.http.delete(PATH).status_code == 405

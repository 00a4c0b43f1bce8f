"""Listing tools, trying one, and giving them to many agents."""

from tests.harness import call, calls, say, steps, wait_until

TOOLS = "/v1/skills/mcp-tools"
ASSIGN = "/v1/skills/assign"
POLICIES = "/v1/oversight/security/policies"


def listed(engine):
    return {tool["name"]: tool for tool in engine.get(TOOLS)}


def counts(engine, name):
    stats = listed(engine)[name]["stats"]
    return stats["invocations"], stats["success_count"], stats["failure_count"]


def attempt(engine, name, arguments, headers=None, **query):
    path = f"{TOOLS}/{name}/execute"
    return engine.http.post(path, json=arguments, params=query, headers=headers)


def test_a_try_needs_no_model_and_is_counted_and_audited(new_engine):
    engine = new_engine().start()
    note = {"filename": "note.txt", "content": "Café"}
    key = {"Idempotency-Key": "once"}
    with engine.watch() as watcher:
        wrote = attempt(engine, "write_file", note, key)
        again = attempt(engine, "write_file", note, key)
        read = attempt(engine, "read_file", {"filename": "note.txt"})
        missing = attempt(engine, "read_file", {"filename": "none.txt"})
        assert (
            watcher.wait_for("engine:mcp_pulse", tool="read_file", status="error")["latency"] >= 0
        )
        assert len(watcher.of_type("engine:mcp_pulse", status="success")) == 2

    assert (wrote.status_code, again.json()) == (200, wrote.json())
    assert (read.json()["status"], read.json()["output"]) == ("success", "Café")
    assert missing.status_code == 500 and "none.txt" in missing.json()["detail"]
    mission = engine.mission(missing.headers["x-mission-id"])
    assert (mission["name"], mission["status"], mission["tokens"]) == ("Try read_file", "failed", 0)
    assert engine.get(f"/v1/agents/{mission['agent_id']}")["failureCount"] == 0
    trail = str(engine.get_all("/v1/oversight/security/audit-trail"))
    assert f"POST {TOOLS}/write_file/execute" in trail

    engine.restart()
    assert (counts(engine, "read_file"), counts(engine, "write_file")) == ((2, 1, 1), (1, 1, 0))
    tool = listed(engine)["read_file"]
    assert (tool["source"], tool["category"], tool["policy"]) == ("builtin", "files", "allow")
    assert tool["input_schema"]["required"] == ["filename"]


def test_a_try_that_is_refused_starts_nothing(shared):
    shared.create_agent("watched", requires_oversight=True)
    shared.put(POLICIES, {"tool_name": "grep_search", "mode": "deny"})
    before = shared.get("/v1/missions")["total"]
    file = {"filename": "a.txt"}
    for name, arguments, query, status, cause in [
        ("juggle", {}, {}, 404, "juggle"),
        ("read_output", {"id": "1.1"}, {}, 400, "alone"),
        ("read_file", {}, {}, 422, "filename"),
        ("read_file", [], {}, 422, "object"),
        ("read_file", file, {"agent_id": "nobody"}, 422, "nobody"),
        ("read_file", file, {"cluster_id": "nowhere"}, 422, "nowhere"),
        ("read_file", file, {"agent_id": "watched"}, 403, "ask=true"),
        ("delete_file", file, {}, 403, "ask=true"),
        ("grep_search", {"pattern": "a"}, {"ask": True}, 403, "denies"),
    ]:
        reply = attempt(shared, name, arguments, **query)
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    assert shared.get("/v1/missions")["total"] == before


def test_a_try_may_ask_or_delegate(shared):
    shared.post("/v1/clusters", {"id": "bench"})
    shared.http.put("/v1/clusters/bench/files/old.txt", content=b"Old.")
    for decision, status in [("rejected", "failed"), ("approved", "completed")]:
        reply = attempt(
            shared, "delete_file", {"filename": "old.txt"}, ask=True, cluster_id="bench"
        )
        assert reply.status_code == 202
        [asked] = wait_until(lambda: shared.get_all("/v1/oversight/pending"), "a question")
        assert (shared.workspace("bench") / "old.txt").exists()
        shared.post(f"/v1/oversight/{asked['id']}/decide", {"decision": decision})
        assert shared.wait(reply.json()["mission_id"])["status"] == status
    assert not (shared.workspace("bench") / "old.txt").exists()
    assert counts(shared, "delete_file") == (1, 1, 0)

    shared.provider.script = say("The report.")
    reply = attempt(shared, "issue_alpha_directive", {"directive": "Report."})
    assert (reply.status_code, reply.json()["status"]) == (202, "delegated")
    assert "The report." in shared.wait(reply.json()["mission_id"])["result"]

    cycle = attempt(shared, "spawn_subagent", {"message": "Go.", "agent_id": "1"}, agent_id="1")
    assert "cycle" in shared.wait(cycle.json()["mission_id"])["error"]


def test_a_try_meets_the_gate_whatever_the_tool(shared):
    shared.put(POLICIES, {"tool_name": "fetch_url", "mode": "allow"})
    shared.post("/v1/clusters", {"id": "sealed", "private": True})
    reply = attempt(shared, "fetch_url", {"url": shared.url}, cluster_id="sealed")
    assert reply.status_code == 403 and "priva" in reply.json()["detail"].lower()

    script = {"description": "Greets.", "execution_command": "echo hello", "schema": {}}
    shared.put("/v1/skills/scripts/greet", {"name": "greet", "oversight_required": False, **script})
    shared.put(POLICIES, {"tool_name": "greet", "mode": "allow"})
    assert "hello" in attempt(shared, "greet", {}).json()["output"]
    tool = listed(shared)["greet"]
    assert (tool["source"], tool["agent_ids"], tool["stats"]["invocations"]) == ("script", [], 1)


def test_totals_count_each_call_under_its_own_tool(shared):
    """The second turn's call has the first one's position, but never starts."""
    shared.create_agent("counter", skills=["list_files", "share_finding"])
    finding = call("share_finding", topic="Sky", finding="Blue.")
    shared.provider.script = steps(
        calls(call("list_files"), finding, call("list_files")), call("juggle"), say("Done.")
    )
    shared.complete("counter")

    assert (counts(shared, "list_files"), counts(shared, "share_finding")) == ((2, 2, 0), (1, 1, 0))


def test_assigning_changes_every_agent_or_none(shared):
    shared.create_agent("ann", skills=["read_file", "mcp_a_x"], system_prompt="Stay.")
    shared.create_agent("bob", skills=["write_file"], mcp_tools=["mcp_a_x"])
    add = {"skills": ["write_file"], "workflows": ["review"], "mcp_tools": ["mcp_b_*"]}
    change = {"agent_ids": ["ann", "bob"], "add": add, "remove": {"mcp_tools": ["mcp_a_x"]}}
    before = shared.get("/v1/agents")
    for fault, field in [
        ({"agent_ids": ["ann", "nobody"]}, "/agent_ids/1"),
        ({"agent_ids": []}, "/agent_ids"),
        ({"add": {}, "remove": {}}, "/add"),
        ({"add": {"skills": ["mcp_a_x"]}}, "/add/skills/0"),
        ({"add": {"mcp_tools": ["read_file"]}}, "/add/mcp_tools/0"),
    ]:
        assert shared.http.post(ASSIGN, json=change | fault).json()["field"] == field
    assert shared.get("/v1/agents") == before

    reply = shared.post(ASSIGN, change)
    assert reply["changed"] == ["ann", "bob"] and "mcp_b_*" in reply["warnings"][0]
    ann, bob = shared.get("/v1/agents/ann"), shared.get("/v1/agents/bob")
    assert (ann["skills"], bob["skills"]) == (["read_file", "write_file"], ["write_file"])
    assert ann["modelConfig"]["system_prompt"] == "Stay."
    for agent in (ann, bob):
        assert (agent["workflows"], agent["mcpTools"]) == (["review"], ["mcp_b_*"])
    assert {"ann", "bob"} <= set(listed(shared)["write_file"]["agent_ids"])
    assert shared.post(ASSIGN, change)["changed"] == []

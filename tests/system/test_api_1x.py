"""What a client of 1.x relies on: its routes, the keys of its replies and events, and its tools."""

import json
import re

from tests.harness import ROOT, call, calls, say, steps, team, wait_until
from tests.harness.people import with_token

ROUTES = {
    "GET": """agents agents/{} agents/graph agents/{}/memories search/memory oversight/pending
        oversight/ledger oversight/security/quotas oversight/security/missions/quotas
        oversight/security/audit-trail oversight/security/integrity oversight/security/health
        oversight/security/policies infra/providers infra/models infra/model-store/catalog
        infra/nodes skills skills/manifests skills/manifests/{} skills/proposals skills/mcp-tools
        continuity/jobs continuity/jobs/{} continuity/jobs/{}/runs continuity/workflows
        engine/health engine/ws engine/live-voice benchmarks benchmarks/{} governance/blueprints
        system/compute-profile system/workspaces/status docs/knowledge docs/knowledge/{}/{}
        docs/operations-manual env-schema""",
    "POST": """agents agents/{}/tasks agents/{}/pause agents/{}/resume agents/{}/reset
        agents/{}/mission agents/{}/memories agents/chat/completions oversight/{}/decide
        infra/providers/{}/test infra/providers/{}/sync infra/model-store/pull infra/nodes/discover
        skills/import skills/register skills/proposals/{}/resolve skills/mcp-tools/{}/execute
        continuity/jobs continuity/jobs/{}/enable continuity/jobs/{}/disable continuity/workflows
        continuity/workflows/{}/steps engine/kill engine/shutdown engine/speak engine/transcribe
        engine/templates/install engine/deploy api/pull benchmarks benchmarks/run/{}
        governance/blueprints""",
    "PUT": """agents/{} oversight/settings oversight/security/quotas/{}
        oversight/security/missions/{}/quota oversight/security/policies infra/providers/{}
        infra/models/{} skills/scripts/{} skills/workflows/{} skills/hooks/{} continuity/jobs/{}""",
    "DELETE": """agents/{}/memories/{} infra/providers/{} infra/models/{} skills/scripts/{}
        skills/workflows/{} skills/hooks/{} continuity/jobs/{} continuity/workflows/{}
        governance/blueprints/{}""",
}

# A path, then the members to descend through. Of a list, the first item counts.
REPLIES = {
    "agents data": """id name role department status model provider modelConfig planningSlot
        executionSlot activeModelSlot budgetUsd costUsd isHealthy isBankrupt skills createdAt
        version description category themeColor modelId tokensUsed tokenUsage failureCount
        lastFailureAt lastPulse workflows mcpTools skillManifest activeMission currentTask
        workingMemory currentReasoningTurn metadata requiresOversight voiceId voiceEngine
        connectorConfigs""",
    "agents/graph nodes": "id label type status metadata",
    "agents/graph edges": "id source target label metadata",
    "agents/1/memories entries": "id text mission_id timestamp",
    "search/memory?query=sample entries": "id text missionId timestamp distance score",
    "search/memory?query=sample entries score": """semantic_score mission_affinity temporal_score
        final_score""",
    "oversight/ledger data": """id mission_id tool_call type status decision decided_at decided_by
        created_at payload""",
    "oversight/ledger data tool_call": "id agent_id skill params description",
    "oversight/security/quotas": "total_budget total_spent remaining efficiency",
    "oversight/security/quotas agent_quotas": """id entity_id budget_usd used_usd reset_period
        last_reset_at next_reset_at""",
    "oversight/security/quotas system_defense": """memory_pressure cpu_load sandbox_status
        sandbox_type merkle_integrity""",
    "oversight/security/audit-trail data": """id agent_id skill status decision decided_at
        created_at is_verified""",
    "oversight/security/integrity": "integrity_score status verified_count total_count",
    "oversight/security/health agents": """agent_id name status failure_count last_failure_at
        is_healthy is_throttled is_bankrupt""",
    "oversight/security/policies": "tool_name mode",
    "infra/providers": """id name icon base_url protocol external_id supports_steering_vectors
        audio_model api_key has_api_key""",
    "infra/models": "id name provider_id provider rpm tpm rpd tpd modality capabilities",
    "infra/nodes": "id name address status last_seen metadata",
    "skills capabilities": "name description type category metadata",
    "skills/mcp-tools": "name description input_schema source category stats",
    "continuity/jobs jobs": """id agent_id name prompt cron_expr workflow_id budget_usd max_failures
        metadata enabled last_run_at next_run_at consecutive_failures created_at""",
    "continuity/workflows workflows": "id name description enabled created_at updated_at",
    "engine/health": "status version heartbeat active_agents features",
    "system/compute-profile": "cpu_usage memory_used memory_total active_processes gpu_usage",
    "docs/knowledge": "category name title",
    "env-schema variables": "name required sensitive description type hasDefault isSet",
}


def first(value):
    return value[0] if isinstance(value, list) else value


def test_every_route_is_served(shared):
    paths = shared.get("/v1/openapi.json")["paths"]
    served = {(one.upper(), re.sub(r"{\w+}", "{}", path)) for path in paths for one in paths[path]}

    assert not {(one, f"/v1/{path}") for one in ROUTES for path in ROUTES[one].split()} - served


def test_replies_keep_their_keys(shared):
    shared.post("/v1/agents/1/memories", {"text": "A sample."})
    shared.put("/v1/skills/workflows/sample", {"name": "sample", "content": "## Count"})
    shared.post("/v1/continuity/workflows", {"name": "Sample"})
    job = {"agent_id": "1", "name": "Sample", "prompt": "Go.", "cron_expr": "0 0 0 1 1 * 2099"}
    shared.post("/v1/continuity/jobs", job)
    shared.provider.script = steps(call("delete_file", filename="a.txt"))
    with shared.watch() as watcher:
        shared.send(shared.create_agent("asker", skills=["delete_file"]))
        asked = watcher.wait_for("oversight:new")["entry"]
    shared.post(f"/v1/oversight/{asked['id']}/decide", {"decision": "rejected"})

    missing = {}
    for place, keys in REPLIES.items():
        path, *members = place.split()
        found = first(shared.http.get(f"/v1/{path}").json())
        for member in members:
            found = first(found[member])
        missing[place] = set(keys.split()) - set(found)
    assert not {place: keys for place, keys in missing.items() if keys}


JOB = """id agent_id name prompt cron_expr workflow_id budget_usd max_failures metadata enabled
    last_run_at next_run_at consecutive_failures created_at"""
BENCH = "id name category test_id mean_ms p95_ms p99_ms target_value status metadata created_at"
SETTINGS_1X = """auto_approve_safe_skills privacy_mode max_agents max_clusters max_swarm_depth
    max_task_length default_budget_usd"""


def test_changes_are_answered_with_their_status_and_keys(shared):
    faults = []

    def check(route, body=None, keys="", status=200, says=None, **options):
        """`says` is what the reply's own "status" must be."""
        method, path = route.split()
        reply = shared.http.request(method, f"/v1/{path}", json=body, **options)
        found = reply.json() if reply.content else {}
        missing = set(keys.split()) - set(found)
        if reply.status_code != status or missing or says not in (None, found.get("status")):
            faults.append((route, reply.status_code, missing, reply.text[:300]))
        return found

    def ok(route, body=None, keys=""):
        return check(route, body, keys, says="ok")

    agent = {"id": "old", "name": "Old", "role": "A", "department": "B", "description": "C"}
    agent |= {"status": "idle", "skills": ["delete_file", "synthesize_micro_script"]}
    made = check("POST agents", agent, "agent_id _links", 201, "ok")
    assert {"self", "tasks", "collection"} <= made["_links"].keys()
    ok("PUT agents/old", {"themeColor": "teal"})
    ok("POST agents/old/pause")
    check("POST agents/old/tasks", {"message": "Go."}, status=400)
    ok("POST agents/old/resume")
    ok("POST agents/old/reset", keys="message")
    ok("POST agents/old/mission", {"goal": "Any."})
    note = check("POST agents/old/memories", {"text": "A note."}, "id", says="success")
    check(f"DELETE agents/old/memories/{note['id']}", says="success")

    proposed = call("synthesize_micro_script", skill_name="new", description="A.", code="print(1)")
    shared.provider.script = steps(proposed, call("delete_file", filename="a.txt"))
    check("POST agents/old/tasks", {"message": "Go."}, "agent_id", 202, "accepted")
    [asked] = wait_until(lambda: shared.get_all("/v1/oversight/pending"), "a question")
    assert {"id", "mission_id", "tool_call", "skill_proposal", "created_at"} <= asked.keys()
    inside = "id mission_id agent_id skill params department description timestamp"
    assert set(inside.split()) <= asked["tool_call"].keys()
    ok(f"POST oversight/{asked['id']}/decide", {"decision": "whatever"}, "decision")
    check(f"POST oversight/{asked['id']}/decide", {"decision": "approved"}, status=404)
    keys = "id mission_id agent_id type name description payload created_at status"
    proposal = first(shared.get("/v1/skills/proposals"))
    assert set(keys.split()) <= proposal.keys()
    ok(f"POST skills/proposals/{proposal['id']}/resolve", {"decision": "rejected"}, "decision")

    ok("PUT oversight/settings", {"auto_approve_safe_skills": True}, SETTINGS_1X)
    ok("PUT oversight/security/quotas/old", {"budget_usd": 2, "reset_period": "daily"})
    ok("PUT oversight/security/missions/cl-chain-a/quota", {"budget_usd": 2})
    check("GET oversight/security/missions/quotas", keys="quotas")
    ok("PUT oversight/security/policies", {"tool_name": "list_files", "mode": "allow"})
    check("POST skills/mcp-tools/list_files/execute", {}, "output", says="success")
    check("POST skills/mcp-tools/delete_file/execute", {"filename": "a"}, status=403)

    shared.provider.script = say("Hello.")
    provider = {"id": "old", "name": "Old", "protocol": "openai", "api_key": "sk-old"}
    provider["base_url"] = shared.provider.address()
    model = {"id": "aged", "name": "aged", "provider_id": "old"}
    check("PUT infra/providers/old", provider, "id", says="updated")
    check("PUT infra/models/aged", model, "id", says="updated")
    check("PUT infra/models/aged", model | {"provider_id": "nobody"}, status=400)
    check("POST infra/providers/old/test", provider, "message", says="success")
    check("POST infra/providers/old/sync", {}, "message added discovered", says="success")
    check("DELETE infra/models/aged", keys="id", says="deleted")
    check("DELETE infra/providers/old", keys="id", says="deleted")
    check("POST infra/model-store/pull", {"node_id": "nobody", "tag": "a"}, status=404)
    check("POST infra/nodes/discover", keys="discovered", says="success")

    script = {"name": "old", "description": "A.", "execution_command": "true", "schema": {}}
    hook = {"name": "old", "description": "A.", "hook_type": "post-tool", "content": "true"}
    for kind, body in (
        ("scripts", script),
        ("workflows", {"name": "old", "content": "## Count"}),
        ("hooks", hook | {"active": False}),
    ):
        check(f"PUT skills/{kind}/old", body, says="saved")
        check(f"DELETE skills/{kind}/old", says="deleted")
    read = check("POST skills/import", keys="type data preview", files={"file": ("a.md", "## A")})
    check("POST skills/register", read | {"category": "user"}, "name", says="registered")

    job = {"agent_id": "old", "name": "Old", "prompt": "Go.", "cron_expr": "0 0 0 1 1 * 2099"}
    check("POST continuity/jobs", job | {"agent_id": "nobody"}, status=404)
    check("POST continuity/jobs", job | {"cron_expr": "soon"}, status=400)
    path = "continuity/jobs/" + check("POST continuity/jobs", job, JOB, 201)["id"]
    check(f"PUT {path}", {"name": "Older"}, JOB)
    check(f"POST {path}/disable", keys=JOB)
    check(f"POST {path}/enable", keys=JOB)
    check(f"GET {path}/runs", keys="runs count")
    check(f"DELETE {path}", status=204)
    keys = "id name description enabled created_at updated_at"
    path = "continuity/workflows"
    path += "/" + check(f"POST {path}", {"name": "Old"}, keys, 201)["id"]
    step = {"agent_id": "old", "name": "One", "prompt_template": "Go.", "step_order": 1}
    check(f"POST {path}/steps", step, f"{' '.join(step)} id workflow_id config", 201)
    check(f"DELETE {path}", status=204)

    result = check("POST benchmarks/run/BM-DB-01", keys=BENCH)
    check("POST benchmarks/run/BM-XX-01", status=400)
    check("POST benchmarks", result | {"id": "old", "test_id": "MINE"}, status=201)
    role = {"id": "old", "name": "Old", "department": "B", "description": "C", "skills": "[]"}
    check("POST governance/blueprints", role)
    keys = "id name department description skills workflows mcpTools requiresOversight modelId"
    assert {*keys.split(), "createdAt"} <= first(shared.get("/v1/governance/blueprints")).keys()
    check("DELETE governance/blueprints/old", status=204)
    check("POST engine/speak", {"text": "Hello."}, "message", says="browser_fallback")
    ok("POST engine/kill", keys="halted_agents cleared_oversight")
    assert faults == []


def test_the_manual_is_served_and_nothing_beside_it(shared):
    pages = {page["name"]: page for page in shared.get("/v1/docs/knowledge")}
    text = (ROOT / "docs/backup.md").read_text()

    assert set(pages) == {path.stem for path in (ROOT / "docs").glob("*.md")}
    assert text.startswith(f"# {pages['backup']['title']}\n")
    for path in (pages["backup"]["_links"]["self"]["href"], "/v1/docs/knowledge/manual/backup.md"):
        reply = shared.http.get(path)
        assert (reply.text, reply.headers["content-type"]) == (text, "text/markdown; charset=utf-8")
    assert text in shared.http.get("/v1/docs/operations-manual").text
    assert "\n## Evals\n" in shared.http.get("/v1/docs/knowledge/manual/evals.md").text
    for path in ("manual/nothing", "manual/dashboard.png", "manual/..%2FREADME", "other/backup"):
        assert shared.http.get(f"/v1/docs/knowledge/{path}").status_code in (400, 404)


def test_a_directive_goes_to_a_registered_agent_and_the_log_shows_the_chain(shared):
    def direct(agent_id):
        return call("send_mission_directive", agent_id=agent_id, instruction="Count the stock.")

    shared.create_agent("boss", name="Boss", skills=["send_mission_directive"])
    shared.provider.script = team(
        {
            "boss": steps(calls(direct("Tadpole"), direct("nobody"))),
            "2": steps(call("spawn_subagent", agent_id="clerk", message="Count.")),
        },
        others=say("Twelve."),
    )
    with shared.watch() as watcher:
        mission = shared.complete("boss")
        watcher.wait_for("mission:finished", mission_id=mission["id"])

    assert [run["agent_id"] for run in mission["runs"]] == ["boss", "2", "clerk"]
    assert "Twelve." in mission["result"] and 'There is no agent "nobody"' in mission["result"]
    chains = [["Boss", "Tadpole"], ["Boss", "Tadpole", "clerk"]]
    for lines in (watcher.of_type("log"), shared.get("/v1/engine/log")["lines"]):
        assert [line["lineage"] for line in lines if line.get("lineage")] == chains


def test_financial_logs_are_the_clusters_own_figures(shared):
    shared.create_agent("cfo", skills=["query_financial_logs"])
    shared.provider.script = say("Done.")
    earlier = [
        shared.complete("3", "Wages.", cluster_id=one) for one in ("books", "books", "other")
    ]
    asked = ({}, {"agent_id": "Elon", "limit": 1}, {"agent_id": "nobody"})
    shared.provider.script = steps(calls(*(call("query_financial_logs", **one) for one in asked)))

    mission = shared.complete("cfo", cluster_id="books")

    whole, narrowed, missing = mission["result"].splitlines()
    logs = json.loads(whole)
    ids = [mission["id"], earlier[1]["id"], earlier[0]["id"]]
    assert [one["id"] for one in logs["missions"]] == ids and "Wages" not in whole
    assert logs["missions"][1]["cost_usd"] == earlier[1]["cost_usd"] > 0
    assert round(sum(one["cost_usd"] for one in logs["missions"]), 6) == logs["cost_usd"]
    assert json.loads(narrowed)["missions"] == logs["missions"][1:2]
    assert missing == 'Error: There is no agent "nobody".'


def test_each_request_that_privacy_blocks_is_announced_once(shared):
    cloud = {"name": "Far", "protocol": "openai", "locality": "cloud"}
    shared.put("/v1/infra/providers/far", cloud | {"base_url": f"{shared.provider.url}/v1"})
    shared.post("/v1/clusters", {"id": "closed", "name": "Closed", "private": True})
    task = {"provider": "far", "model_id": "scripted", "cluster_id": "closed"}
    shared.finish("3", **task)

    inside, outside = (with_token(shared, "viewer", [one]) for one in ("closed", "cl-command"))

    with shared.watch() as watcher, inside.watch() as ours, outside.watch() as theirs:
        ours.wait_for("mission:finished", mission_id=shared.send("3", **task))
        later = shared.send("3", cluster_id="cl-command")
        for one in (watcher, theirs):
            one.wait_for("mission:finished", mission_id=later)

    assert [len(one.of_type("engine:privacy_breach")) for one in (ours, theirs)] == [1, 0]
    (event,) = watcher.of_type("engine:privacy_breach")
    assert event["message"] == "Privacy mode blocked a request to 127.0.0.1."
    assert event["severity"] == "warning" and event["timestamp"]


def test_a_run_announces_every_phase(shared):
    shared.provider.script = steps(call("list_files"))
    with shared.watch() as watcher:
        watcher.wait_for("mission:finished", mission_id=shared.send("3"))

    assert [event["phase"] for event in watcher.of_type("agent:phase_transition")] == [
        *("Setup", "Initialization", "ContextResolution", "Specification", "IntelligenceLoop"),
        *("Execution: Turn 1", "Execution: Turn 2", "Finalization"),
    ]


def test_an_agent_moves_over_as_1x_shows_it(shared):
    slot = {"provider": "scripted", "model_id": "scripted", "api_key": None, "reasoning_depth": 2}
    shown = {
        **{"id": "7", "name": "Grace", "role": "DevOps", "department": "IT", "status": "idle"},
        **{"model": "scripted", "provider": "scripted", "modelConfig": slot},
        **{"planningSlot": slot | {"temperature": 0.1}, "executionSlot": None},
        **{"activeModelSlot": "default", "budgetUsd": 2.0, "costUsd": 0.0, "version": 1},
        **{"isHealthy": True, "isBankrupt": False, "createdAt": "2026-04-17T10:00:00Z"},
        "skills": ["read_file", "complete_mission", "keyword_research"],
    }

    (warning,) = shared.post("/v1/agents", shown)["warnings"]
    assert "keyword_research" in warning
    stored = shared.get("/v1/agents/7")
    assert (stored["budgetUsd"], stored["planningSlot"]["temperature"]) == (2, 0.1)
    shared.complete("7")

    listed = {"modelConfig": slot | {"skills": ["read_file", "write_file"]}}
    (warning,) = shared.put("/v1/agents/7", listed)["warnings"]
    assert warning.endswith("the agent's own: write_file")

"""The registry of agents: every field, in either spelling, and their keys."""

import itertools
import re

import pytest

from tests.harness import Gate, call, say, steps, team

SETTINGS = {"DEFAULT_AGENT_BUDGET_USD": "2.5", "MAX_AGENTS": 100}
KEY = "sk-agents-own-key"
NUMBERS = itertools.count(1)

SHOWN_AS_GIVEN = {
    "name": "Ada",
    "role": "Lead",
    "department": "Product",
    "description": "Two\nlines",
    "category": "staff",
    "theme_color": "#00ff00",
    "budget_usd": 0.000001,
    "skills": ["read_file"],
    "workflows": ["review"],
    "mcp_tools": ["mcp_a_b"],
    "voice_id": "alloy",
    "voice_engine": "piper",
    "requires_oversight": True,
    "connector_configs": [{"type": "fs", "uri": "docs"}],
    "created_at": "2025-01-02T03:04:05.678Z",
    "last_pulse": "2025-02-03T04:05:06.000Z",
    "current_task": "Reading",
    "metadata": {"desk": 4},
}
ONLY_AT_CREATION = {
    "cost_usd": 0.25,
    "version": 3,
    "failure_count": 5,
    "last_failure_at": "2025-03-04T05:06:07.000Z",
    "skill_manifest": {"name": "s"},
    "active_mission": {"id": "m"},
    "working_memory": {"note": 1},
    "current_reasoning_turn": 2,
}
NEW = {"reports_to": "1", "budget_tokens": 5000, "reset_period": "daily"}
FLAT_MODEL = {
    "provider": "scripted",
    "model_id": "other",
    "system_prompt": "Be brief.",
    "temperature": 0.7,
    "top_p": 0.9,
    "top_k": 40,
    "max_tokens": 100,
    "max_turns": 3,
    "reasoning_depth": 2,
    "act_threshold": 0.5,
    "external_id": "x-1",
}


def camel(fields):
    return {re.sub("_(.)", lambda at: at[1].upper(), name): fields[name] for name in fields}


def holds(whole, part):
    return {name: whole[name] for name in part} == part


class Agent:
    def __init__(self, engine, **fields):
        self.engine = engine
        self.id = engine.create_agent(f"agent-{next(NUMBERS)}", **fields)
        self.path = f"/v1/agents/{self.id}"

    def get(self):
        return self.engine.get(self.path)

    def put(self, **fields):
        return self.engine.put(self.path, fields)["warnings"]


@pytest.fixture
def agent(shared):
    return Agent(shared)


def test_creating_gives_defaults_and_links(shared):
    with shared.watch() as watcher:
        reply = shared.http.post(
            "/v1/agents", json={"id": "plain", "name": "P", "role": "R", "department": "D"}
        )
        event = watcher.wait_for("agent:create", agent_id="plain")
    shown = shared.get(reply.headers["location"])

    assert reply.status_code == 201
    assert holds(reply.json(), {"status": "ok", "agent_id": "plain", "warnings": []})
    assert {"self", "tasks", "collection"} <= set(reply.json()["_links"])
    assert holds(shown, {"status": "idle", "budgetUsd": 2.5, "category": "user", "skills": []})
    assert holds(shown, {"model": "scripted", "provider": "scripted", "degraded_reason": None})
    assert event["data"] == shown


@pytest.mark.parametrize("spell", [dict, camel])
def test_every_field_of_a_creation(shared, spell):
    fields = {**SHOWN_AS_GIVEN, **ONLY_AT_CREATION}
    usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
    more = {"token_usage": usage, "status": "suspended"}
    shown = Agent(shared, **spell({**fields, **NEW, **FLAT_MODEL, **more})).get()

    assert holds(shown, {**camel({**fields, **more}), **NEW, "tokensUsed": 10, "isHealthy": False})
    assert holds(shown["modelConfig"], FLAT_MODEL)


@pytest.mark.parametrize("spell", [dict, camel])
def test_every_field_of_an_update(agent, spell):
    for name, value in {**SHOWN_AS_GIVEN, **NEW, **FLAT_MODEL}.items():
        assert agent.put(**spell({name: value})) == []
    shown = agent.get()

    assert holds(shown, {**camel(SHOWN_AS_GIVEN), **NEW, "model": "other", "modelId": "other"})
    assert holds(shown["modelConfig"], FLAT_MODEL)


def test_times_may_have_an_offset(agent):
    agent.put(createdAt="2025-01-01T02:00:00.123456+02:00")
    assert agent.get()["createdAt"] == "2025-01-01T00:00:00.123Z"


def test_token_counts(agent):
    agent.put(inputTokens=7, outputTokens=3)
    assert agent.get()["tokensUsed"] == 10
    agent.put(tokensUsed=0)
    assert set(agent.get()["tokenUsage"].values()) == {0}


def test_metadata_is_merged(agent):
    agent.put(metadata={"a": 1, "b": 2})
    agent.put(metadata={"b": None, "c": 3})
    assert agent.get()["metadata"] == {"a": 1, "c": 3}


def test_a_null_budget_lifts_the_cap_and_zero_allows_nothing(shared, agent):
    agent.put(budget_usd=0)
    assert shared.finish(agent.id)["status"] == "budget_exceeded"
    agent.put(budget_usd=None)
    assert shared.complete(agent.id) and agent.get()["budgetUsd"] is None


@pytest.mark.parametrize(
    ("given", "number", "name", "model"),
    [
        (1, 1, "default", "one"),
        (2, 2, "planning", "two"),
        ("planning", 2, "planning", "two"),
        ("execution", 3, "execution", "three"),
    ],
)
def test_the_active_slot(shared, given, number, name, model):
    slots = {"model": {"modelId": "one"}, "model2": "two", "modelConfig3": {"model_id": "three"}}
    shown = Agent(shared, activeModelSlot=given, **slots).get()

    assert holds(shown, {"active_slot": number, "activeModelSlot": name, "model": model})
    stored = [shown[slot]["model_id"] for slot in ("modelConfig", "planningSlot", "executionSlot")]
    assert stored == ["one", "two", "three"]


def test_a_model_config_replaces_its_slot_and_beats_the_flat_fields(shared):
    agent = Agent(shared, temperature=1, model2="two")
    warnings = agent.put(modelId="flat", modelConfig={"model_id": "whole"}, modelConfig2=None)

    assert holds(agent.get()["modelConfig"], {"model_id": "whole", "temperature": None})
    assert agent.get()["planningSlot"] is None
    assert "model_config overrides" in warnings[0]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {**SHOWN_AS_GIVEN, **ONLY_AT_CREATION, **NEW, **FLAT_MODEL, "api_key": KEY},
        {"model_config3": {"model_id": "three", "api_key": KEY}, "active_model_slot": 3},
    ],
)
def test_what_get_gives_can_be_put_back(shared, fields):
    agent = Agent(shared, **fields)
    shown = agent.get()

    assert agent.put(**shown) == []
    assert agent.get() == shown


def test_what_is_not_available_is_stored_with_a_warning(agent):
    warnings = agent.put(provider="nowhere", skills=["read_file", "juggle"])
    shown = agent.get()

    assert len(warnings) == 2 and "nowhere" in warnings[0] and "juggle" in warnings[1]
    assert holds(shown, {"provider": "nowhere", "skills": ["read_file", "juggle"]})
    assert shown["degraded_reason"] == warnings[0]


def test_a_key_is_used_but_never_shown_or_stored_in_clear(shared, agent):
    shared.provider.key = KEY
    with shared.watch() as watcher:
        agent.put(provider="scripted", apiKey=f" {KEY} ")
        event = watcher.wait_for("agent:update", agent_id=agent.id)
    mission = shared.complete(agent.id)
    seen = str([event, agent.get(), mission, shared.journal(mission["id"])])

    assert holds(agent.get()["modelConfig"], {"api_key": None, "has_api_key": True})
    assert KEY not in seen and "'key'" not in seen
    assert not any(KEY.encode() in file.read_bytes() for file in shared.data.glob("tadpole.db*"))


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"apiKey": None, "model": "other"}, True),
        ({"modelConfig": {"provider": "scripted", "api_key": None}}, True),
        ({"provider": "nowhere", "apiKey": "new"}, True),
        ({"apiKey": ""}, False),
        ({"provider": "nowhere"}, False),
        ({"baseUrl": "http://127.0.0.1:1/v1"}, False),
    ],
)
def test_when_a_key_is_kept(shared, change, kept):
    agent = Agent(shared, provider="scripted", api_key=KEY)
    agent.put(**change)
    assert agent.get()["modelConfig"]["has_api_key"] == kept


def test_pausing_cancels_work_until_resumed(shared, agent):
    gate = Gate()
    shared.provider.script = say("Late.").after(gate)
    mission = shared.send(agent.id, "Think.")
    gate.wait_for(1)
    busy = agent.get()
    agent.put(**busy)

    shared.post(f"{agent.path}/pause")
    assert holds(busy, {"status": "thinking", "currentTask": "Think."})
    assert holds(agent.get(), {"status": "suspended", "currentTask": None})
    assert shared.mission(mission)["status"] == "cancelled"
    gate.wait_for(0)

    shared.post(f"{agent.path}/resume")
    assert agent.get()["status"] == "idle"


def test_reset_and_the_active_mission(shared):
    agent = Agent(shared, failure_count=9)

    assert shared.post(f"{agent.path}/reset")["message"]
    shared.post(f"{agent.path}/mission", ["any", {"JSON": 1}])
    expected = {"failureCount": 0, "isHealthy": True, "activeMission": ["any", {"JSON": 1}]}
    assert holds(agent.get(), expected)


def test_deleting_frees_those_who_reported_to_it(shared, agent):
    junior = Agent(shared, reports_to=agent.id)
    with shared.watch() as watcher:
        shared.request("DELETE", agent.path)
        watcher.wait_for("agent:delete", agent_id=agent.id)

    assert shared.http.get(agent.path).status_code == 404
    assert junior.get()["reports_to"] is None


def test_the_graph_shows_the_hierarchy_and_live_delegations(shared):
    gate = Gate()
    spawn = call("spawn_subagent", message="Look.", role="Scout")
    shared.provider.script = team({"2": steps(spawn)}, say("Seen.").after(gate))
    mission = shared.send("2")
    gate.wait_for(1)

    graph = shared.get("/v1/agents/graph")
    types = {node["id"]: node["type"] for node in graph["nodes"]}
    edges = {(edge["source"], edge["label"], edge["target"]) for edge in graph["edges"]}
    [scout] = [node for node in types if types[node] == "ephemeral"]

    assert holds(types, {"2": "agent", mission: "mission"})
    assert {
        ("2", "reports_to", "1"),
        (mission, "assigned", "2"),
        ("2", "delegated", scout),
    } <= edges

"""Ten providers, 25 agents, ten clusters and a chain ten deep, all in one engine."""

import contextlib

import pytest

from tests.harness import Gate, Provider, call, calls, http_error, say, steps

SETTINGS = {"MAX_SWARM_DEPTH": 10, "MAX_MISSION_RUNS": 200}

# Each preset's wire. All five protocols are among them.
WIRES = {
    "google": "gemini",
    "anthropic": "anthropic",
    "openai": "openai",
    "groq": "openai",
    "xai": "openai",
    "mistral": "openai",
    "deepseek": "openai",
    "perplexity": "responses",
    "ollama": "ollama",
    "azure": "openai",
}
PRESETS = list(WIRES)
DEFAULT_AGENTS = ["1", "2", "3", "99"]
AGENTS = DEFAULT_AGENTS + [f"agent-{number}" for number in range(5, 26)]
CHAIN, SPECIALISTS = AGENTS[:11], AGENTS[11:]
CLUSTERS = ["cl-command", "cl-chain-a", "cl-chain-b", "cl-chain-c", *(f"cl-{n}" for n in range(6))]
HOME = {agent: PRESETS[index % 10] for index, agent in enumerate(AGENTS)}


def dollars(preset, provider):
    """Each provider has its own prices, so a call charged to the wrong one shows."""
    rank = PRESETS.index(preset) + 1
    input_tokens, output_tokens = provider.tally()
    return (input_tokens * rank + output_tokens * 2 * rank) / 1e6


@pytest.fixture(scope="module")
def world(module_engine):
    engine = module_engine
    with contextlib.ExitStack() as stack:
        providers = {preset: stack.enter_context(Provider()) for preset in PRESETS}
        for rank, (preset, provider) in enumerate(providers.items(), 1):
            entry = {"name": preset, "protocol": preset, "api_key": f"key-of-{preset}"}
            address = {"base_url": provider.address(WIRES[preset]), "concurrency": 0}
            engine.put(f"/v1/infra/providers/{preset}", entry | address)
            prices = {"input_usd_per_mtok": rank, "output_usd_per_mtok": 2 * rank}
            model = {"name": f"{preset}-model", "provider_id": preset}
            engine.put(f"/v1/infra/models/{preset}-model", model | prices)
        for agent, preset in HOME.items():
            if agent not in DEFAULT_AGENTS:
                engine.create_agent(agent)
            model = {"provider": preset, "model_id": f"{preset}-model", "budget_usd": 100}
            engine.put(f"/v1/agents/{agent}", model | {"skills": ["spawn_subagent", "write_file"]})
        for index, cluster in enumerate(CLUSTERS):
            if index >= 4:
                engine.post("/v1/clusters", {"id": cluster})
            engine.put(f"/v1/clusters/{cluster}", {"members": AGENTS[index::10]})
        assert [engine.get(f"/v1/{kind}")["total"] for kind in ("agents", "clusters")] == [25, 10]
        yield providers


@pytest.fixture
def providers(shared, world):
    for preset, provider in world.items():
        provider.reset()
        provider.key = f"key-of-{preset}"
        provider.vendor = preset if preset not in ("anthropic", "ollama") else None
    yield world
    for provider in world.values():
        provider.check()
        assert provider.refusals == []


def play(providers, script):
    for provider in providers.values():
        provider.script = script


def test_one_task_fans_out_over_every_agent_and_provider(shared, providers):
    gate = Gate()

    def script(request):
        if request.agent_id in SPECIALISTS:
            return say(f"<{request.task.splitlines()[0]} {request.agent_id}>").after(gate)
        depth = CHAIN.index(request.agent_id)
        recruits = SPECIALISTS + CHAIN[depth + 1 : depth + 2]
        return steps(call("spawn_subagent", agent_ids=recruits, message=f"level-{depth}"))(request)

    play(providers, script)
    mission_id = shared.send("1")
    gate.wait_for(140)
    gate.open()
    mission = shared.wait(mission_id, ["completed"])

    runs = mission["runs"]
    assert len(runs) == 151 and {run["status"] for run in runs} == {"completed"}
    assert [run["depth"] for run in runs if run["agent_id"] in CHAIN] == list(range(11))
    assert {(run["agent_id"], run["provider"]) for run in runs} == set(HOME.items())
    answers = [f"<level-{depth} {agent}>" for depth in range(10) for agent in SPECIALISTS]
    assert [answer for answer in answers if mission["result"].count(answer) != 1] == []
    assert "MAX_SWARM_DEPTH" in mission["result"]  # what the deepest was told when it recruited
    assert sum(len(provider.requests) for provider in providers.values()) == 140 + 2 * 11
    spent = sum(dollars(*pair) for pair in providers.items())
    assert mission["cost_usd"] == pytest.approx(spent, abs=1e-9)
    assert shared.cli("audit", "verify").returncode == 0


def test_ten_clusters_work_at_once_each_in_its_own_workspace(shared, providers):
    gate = Gate()

    def script(request):
        writes = (
            call("write_file", filename=name, content=request.agent_id)
            for name in ("report.md", f"by-{request.agent_id}.md")
        )
        return steps(calls(*writes).after(gate))(request)

    play(providers, script)
    missions = [shared.send(agent) for agent in AGENTS[:10]]
    gate.wait_for(10)
    gate.open()

    for mission_id, agent, cluster in zip(missions, AGENTS[:10], CLUSTERS, strict=True):
        assert shared.wait(mission_id, ["completed"])["cluster_id"] == cluster
        files = {path.name: path.read_text() for path in shared.workspace(cluster).glob("*.md")}
        assert files == {"report.md": agent, f"by-{agent}.md": agent}


def test_a_run_passes_over_nine_providers_that_refuse(shared, providers):
    fallbacks = [{"provider": preset, "model_id": f"{preset}-model"} for preset in PRESETS[1:]]
    shared.put("/v1/infra/fallbacks", {"fallbacks": fallbacks})
    play(providers, http_error(403, "Your account is suspended"))
    providers["azure"].script = say("The last one standing.")

    mission = shared.complete("1")

    assert mission["result"] == "The last one standing."
    assert [len(provider.requests) for provider in providers.values()] == [1] * 10
    assert mission["cost_usd"] == pytest.approx(dollars("azure", providers["azure"]), abs=1e-9)
    shared.put("/v1/infra/fallbacks", {"fallbacks": []})

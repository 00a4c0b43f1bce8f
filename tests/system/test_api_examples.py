"""The four curl examples of the getting-started guide, run with curl."""

import json

from tests.harness import call, say, steps, team

LARGE, SMALL = "llama-3.3-70b-versatile", "llama-3.1-8b-instant"
AGENTS = {
    "1": (LARGE, 0.8, 2.0, ["issue_alpha_directive", "web_search"]),
    "2": (LARGE, 0.6, 3.0, ["web_search", "write_file", "read_file", "spawn_subagent"]),
    "3": (SMALL, 0.3, 1.0, ["code_execute", "write_file", "read_file", "list_files"]),
}
NOT_TOOLS = {"web_search", "code_execute"}
MESSAGE = (
    "Analyze the top 3 AI agent frameworks (CrewAI, AutoGen, LangGraph). For each, research their "
    "architecture, pricing, and developer experience. Then have our CTO write a Python code "
    "comparison showing how each framework defines a simple 2-agent team. Synthesize everything "
    "into a competitive_brief.md in our workspace."
)


def curl(engine, method, path, **body):
    done = engine.run(
        *("curl", "--fail-with-body", "-X", method, engine.url + path),
        *("-H", f"Authorization: Bearer {engine.token}", "-H", "Content-Type: application/json"),
        *("-d", json.dumps(body, indent=2)),
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_every_field_of_the_examples_is_applied(engine, provider):
    groq = {"name": "Groq", "protocol": "groq", "base_url": f"{provider.url}/v1"}
    engine.put("/v1/infra/providers/groq", groq)
    provider.script = team(
        {
            "1": steps(call("issue_alpha_directive", directive="Compare them.")),
            "2": steps(call("spawn_subagent", agent_id="3", message="Write the code.")),
            "3": say("The code."),
        }
    )

    for agent, (model, temperature, budget, skills) in AGENTS.items():
        engine.put(f"/v1/agents/{agent}", {"budget_usd": 9})
        fields = {"temperature": temperature, "budget_usd": budget, "skills": skills}
        reply = curl(
            engine, "PUT", f"/v1/agents/{agent}", model_id=model, provider="groq", **fields
        )
        shown = engine.get(f"/v1/agents/{agent}")

        others = [warning for warning in reply["warnings"] if f"retired {model}" not in warning]
        assert [warning.split('"')[1] for warning in others] == [*NOT_TOOLS & {*skills}]
        assert (shown["provider"], shown["model"]) == ("groq", model)
        assert (shown["budgetUsd"], shown["skills"]) == (budget, skills)

    task = {"message": MESSAGE, "provider": "groq", "model_id": LARGE, "budget_usd": 2.0}
    accepted = curl(engine, "POST", "/v1/agents/1/tasks", **task)
    mission = engine.wait(accepted["mission_id"], ["completed"])

    assert (mission["message"], mission["budget_usd"]) == (MESSAGE, 2.0)
    assert mission["options"] == {"provider": "groq", "model_id": LARGE}
    assert {run["provider"] for run in mission["runs"]} == {"groq"}
    for agent, (model, temperature, _, skills) in AGENTS.items():
        request = provider.requests_of(agent)[0]
        assert request.body["temperature"] == temperature
        assert request.model == (
            engine.get(f"/v1/agents/{agent}")["model_notice"] and "openai/gpt-oss-120b" or model
        )
        assert set(request.tools) == set(skills) - NOT_TOOLS

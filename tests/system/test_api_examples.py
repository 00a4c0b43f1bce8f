"""The four curl commands of the getting-started guide, as a user would paste them into a shell.

They name two models that Groq has since retired.
"""

import json
from pathlib import Path

import pytest

from tests.harness import call, calls, say, steps, team
from tests.harness.namespace import isolated

COMMANDS = (Path(__file__).parent / "getting_started.txt").read_text().split("\n\n")
BODIES = [json.loads(command.split("'")[1]) for command in COMMANDS]
SUCCESSORS = {
    "llama-3.3-70b-versatile": "openai/gpt-oss-120b",
    "llama-3.1-8b-instant": "openai/gpt-oss-20b",
}
ALSO_GRANTED = {"web_search": {"fetch_url"}}
BRIEF = "# Three frameworks\n"
KEY = "gsk-from-the-environment"

SCRIPT = team(
    {
        "1": steps(call("issue_alpha_directive", directive="Compare them."), say("It is written.")),
        "2": steps(
            calls(
                call("spawn_subagent", agent_id="researcher_a", message="Study CrewAI."),
                call("spawn_subagent", agent_id="researcher_b", message="Study AutoGen."),
                call("spawn_subagent", agent_id="3", message="Write the code."),
            ).but(reasoning="Three parts, so three helpers."),
            call("write_file", filename="competitive_brief.md", content=BRIEF),
        ),
    },
    others=say("My part."),
)


def paste(engine, command):
    command = command.replace("YOUR_NEURAL_TOKEN", engine.token)
    done = engine.run("sh", "-c", command.replace(":8000/", f":{engine.port}/"))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def substitution(model):
    return f"Groq has retired {model}, so {SUCCESSORS[model]} is used in its place"


@pytest.mark.parametrize("limits", [None, {"rpm": 30, "tpm": 14000}], ids=["plain", "free tier"])
def test_the_guides_commands_finish_their_mission(new_engine, provider, limits):
    provider.vendor, provider.key, provider.script = "groq", KEY, SCRIPT
    engine = new_engine({"GROQ_API_KEY": KEY}).start()
    groq = {"name": "Groq", "protocol": "groq", "base_url": provider.address()}
    engine.put("/v1/infra/providers/groq", groq)
    for name in SUCCESSORS if limits else ():
        engine.put(f"/v1/infra/models/{name}", {"name": name, "provider_id": "groq", **limits})

    replies = [paste(engine, command) for command in COMMANDS]
    mission = engine.wait(replies[-1]["mission_id"], ["completed"])

    task = BODIES[-1]
    assert (mission["result"], provider.refusals) == ("It is written.", [])
    assert (mission["message"], mission["budget_usd"]) == (task["message"], task["budget_usd"])
    assert mission["options"] == {"provider": "groq", "model_id": task["model_id"]}
    assert [run["provider"] for run in mission["runs"]] == ["groq"] * 5
    assert (engine.workspace() / "competitive_brief.md").read_text() == BRIEF
    assert mission["tokens"] == sum(provider.tally()) and mission["cost_usd"] > 0

    runs = {run["agent_id"]: run for run in mission["runs"]}
    log = engine.get("/v1/engine/log")["lines"]
    warned = {line["agent_id"]: line["text"] for line in log if line["severity"] == "warning"}
    for agent, body, reply in zip("1231", BODIES, replies, strict=True):
        told = substitution(body["model_id"])
        assert sum(told in warning for warning in reply["warnings"]) == 1
        assert told in " ".join(runs[agent]["notices"]) and told in warned[agent]

    for agent, body, reply in zip("123", BODIES, replies, strict=False):
        shown, request = engine.get(f"/v1/agents/{agent}"), provider.requests_of(agent)[0]
        assert all("retired" in warning for warning in reply["warnings"])
        assert (shown["provider"], shown["model"]) == ("groq", body["model_id"])
        assert (shown["budgetUsd"], shown["skills"]) == (body["budget_usd"], body["skills"])
        assert request.model == SUCCESSORS[body["model_id"]]
        assert request.body["temperature"] == body["temperature"]
        granted = (ALSO_GRANTED.get(skill, ()) for skill in body["skills"])
        assert set(request.tools) == set(body["skills"]).union(*granted)


@isolated
def test_with_no_key_each_command_says_where_to_put_one(engine):
    replies = [paste(engine, command) for command in COMMANDS]
    mission = engine.wait(replies[-1]["mission_id"], ["failed"])

    for told in (mission["error"], *(" ".join(reply["warnings"]) for reply in replies)):
        assert "Set GROQ_API_KEY in .env" in told
    assert engine.provider.requests == []

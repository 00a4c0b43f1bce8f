"""One of each thing, so that requests get past "not found"."""

from tests.harness import Engine, call, kits, say, team, wait_until
from tests.harness.speech import install_stand_ins

from .outside import HOOK_PATH


def make_samples(engine: Engine) -> dict[str, str]:
    """Returns each one's id, by the part of a path that comes before it."""
    ids = {"agents": "1", "clusters": "cl-command", "providers": "sample", "models": "sample"}
    ids |= {"nodes": "local", "files": "a.txt", "versions": "1"}
    # Requests change the samples, so this agent and its model are apart from them.
    ids["answerer"] = engine.create_agent("answerer", provider="scripted", model_id="scripted")
    for name, protocol in {"sample": "openai", "openai": "openai", "groq": "groq"}.items():
        entry = {"name": name, "protocol": protocol, "base_url": engine.provider.address()}
        engine.put(f"/v1/infra/providers/{name}", entry | {"api_key": "sample-key"})
    engine.add_model("sample", provider_id="sample")
    install_stand_ins(engine)
    engine.provider.script = say("LESSON: Count twice.")
    mission = engine.complete("1", analysis=True, expect={"contains": ["twice"]})["id"]
    ids |= {"missions": mission, "compare": mission}
    ids["lessons"] = wait_until(lambda: engine.get_all("/v1/lessons"), "a lesson")[0]["id"]
    ids["suites"] = engine.post("/v1/suites/sample/cases", {"mission_id": mission})["suite"]
    ids["evals"] = engine.post("/v1/suites/sample/evals")["id"]
    wait_until(lambda: engine.get(f"/v1/evals/{ids['evals']}")["passed"], "the eval")
    ids["sources"] = engine.post("/v1/sources", {"uri": str(engine.workspace())})["id"]
    engine.request("PUT", "/v1/clusters/cl-command/files/a.txt", content=b"a")
    engine.provider.script = team({"asker": call("delete_file", filename="a.txt")}, say("Done."))
    engine.send(engine.create_agent("asker", skills=["delete_file"]))
    pending = wait_until(lambda: engine.get_all("/v1/oversight/pending"), "a question")
    ids["oversight"] = pending[0]["id"]

    skill = {"name": "sample", "description": "A.", "code": "print(1)", "content": "A."}
    skill |= {"schema_version": "1", "version": "1", "danger_level": "low"}
    for kind in ("scripts", "manifests", "workflows"):
        engine.put(f"/v1/skills/{kind}/sample", skill)
    ids["workflows"] = engine.post("/v1/continuity/workflows", {"name": "Sample"})["id"]
    job = {"agent_id": "1", "name": "Sample", "prompt": "Go.", "cron_expr": "0 0 0 1 1 * 2099"}
    ids["jobs"] = engine.post("/v1/continuity/jobs", job)["id"]
    channel = {"kind": "webhook", "target": engine.provider.url + HOOK_PATH, "enabled": False}
    ids["channels"] = engine.post("/v1/notifications/channels", channel)["id"]
    ids["installed"] = kits.install(engine, "finance")["id"]
    engine.post("/v1/people", {"name": "sample", "role": "viewer"})
    ids["tokens"] = engine.post("/v1/tokens", {"name": "sample", "role": "viewer"})["id"]
    engine.post("/v1/mcp-servers", {"sample": {"command": "a", "args": ["b"], "disabled": True}})
    return ids

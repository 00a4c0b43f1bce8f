"""A data folder with something of everything in it, and what the API says about it."""

import sys
from pathlib import Path

from tests.harness import Gate, call, kits, say, wait_until

from . import features, surface

CLIENT = Path(__file__).with_name("client.py")
SETTINGS = {"APPROVAL_EXPIRY_SECS": 0}  # its question must still be open years from now
PROVIDER_KEY = "the-scripted-providers-key"
PASSWORD = "the sample's password"
NAME = "released"

# Made only if the release has the route, so that older releases can be recorded too.
STEP = {"agent_id": "1", "name": "One", "prompt_template": "say Go.", "step_order": 1}
JOB = {"agent_id": "1", "name": "Yearly", "prompt": "say Go.", "cron_expr": "0 0 0 1 1 * 2099"}
CASE = {"agent_id": "1", "message": "say Go.", "expect": {"contains": ["Go"]}}
SCRIPT = {"name": "sample", "description": "Prints one.", "code": "print(1)"}
CHANNEL = {"kind": "webhook", "target": "https://hooks.invalid/sample", "enabled": False}
BLUEPRINT = {"id": "sample", "name": "Sample", "department": "Büro", "description": "A role."}
EXTRAS = [
    ("POST", "/v1/governance/blueprints", BLUEPRINT),
    ("PUT", "/v1/oversight/security/policies", {"tool_name": "grep_search", "mode": "deny"}),
    ("POST", "/v1/memory/notes", {"text": "Zoë keeps the tadpoles."}),
    ("PUT", "/v1/skills/scripts/{}", SCRIPT),
    ("POST", "/v1/continuity/workflows", {"name": "Sample", "steps": [STEP]}),
    ("POST", "/v1/continuity/jobs", JOB),
    ("POST", "/v1/suites/{}/cases", CASE),
    ("POST", "/v1/mcp-servers", {"sample": {"command": "true", "disabled": True}}),
    ("POST", "/v1/notifications/channels", CHANNEL),
    ("PUT", "/v1/vault/secrets/{}", {"value": "the sample's secret"}),
    ("POST", "/v1/people", {"name": "sample", "role": "viewer", "password": PASSWORD}),
]

# What is stored, as opposed to what is measured or shipped.
LISTS = """agents clusters missions infra/providers infra/models governance/blueprints
    oversight/pending oversight/ledger oversight/settings oversight/security/policies
    oversight/security/quotas oversight/security/missions/quotas oversight/security/audit-trail
    oversight/security/public-key memory/notes skills/scripts/{} continuity/workflows
    continuity/jobs suites/{} mcp-servers notifications/channels vault/secrets people
    engine/templates/installed"""
OF_A_MISSION = ["", "/journal", "/receipt", "/replay"]


def model(request):
    """Does what the task's first word says. A debrief draws one lesson."""
    if request.agent_id == "99":
        return say(f"It went well.\nLESSON: {features.LESSON}")
    verb, _, rest = request.task.partition(" ")
    if verb == "say":
        return say(rest)
    if request.turn:
        return say("Done.")
    if verb == "delegate":
        agent, _, message = rest.partition(" ")
        return call("spawn_subagent", agent_id=agent, message=message)
    if verb == "write":
        return call("write_file", filename=rest, content="Written.")
    return call("delete_file", filename=rest)


def run_client(engine, name):
    done = engine.run(sys.executable, CLIENT, engine.url, name, env={"NEURAL_TOKEN": engine.token})
    assert done.returncode == 0, done.stderr


def ask(engine, path):
    """A paged list gives its rows, and a file its text."""
    reply = engine.http.get(path).raise_for_status()
    if "json" not in reply.headers["content-type"]:
        return reply.text
    return engine.get_all(path) if "total_pages" in reply.json() else reply.json()


def stored_paths(engine, routes):
    listed = (f"/v1/{path}" for path in LISTS.split())
    yield from (path.format("sample") for path in listed if f"GET {path}" in routes)
    parts = [part for part in OF_A_MISSION if f"GET /v1/missions/{{}}{part}" in routes]
    for mission in engine.get_all("/v1/missions"):
        left = [""] if mission.get("erased") else parts
        yield from (f"/v1/missions/{mission['id']}{part}" for part in left)
    cluster = f"/v1/clusters/{NAME}"
    yield f"{cluster}/files/books/note.txt"
    yield from (f"{cluster}/versions/{row['id']}" for row in engine.get_all(f"{cluster}/versions"))


def fill(engine, provider):
    """Leaves one mission waiting for a person, and one in the middle of a model call."""
    provider.script, provider.key = model, PROVIDER_KEY
    engine.provider = provider
    account = {"name": "Scripted", "protocol": "openai", "base_url": provider.address()}
    engine.put("/v1/infra/providers/scripted", account | {"api_key": PROVIDER_KEY})
    engine.add_model("scripted")
    run_client(engine, NAME)

    # All are stored, so that a later release may change their defaults.
    limits = engine.get("/v1/oversight/settings") | {"max_agents": 43, "max_clusters": 77}
    engine.put("/v1/oversight/settings", limits)
    routes = surface.operations(engine)
    for method, path, body in EXTRAS:
        if f"{method} {path}" in routes:
            engine.request(method, path.format("sample"), body)
    if "POST /v1/engine/templates/install" in routes:
        kits.install(engine, "finance")
    paths, kept = features.make_all(engine, routes)

    engine.request("PUT", f"/v1/clusters/{NAME}/files/doomed.txt", content=b"Doomed.")
    waiting = engine.send(f"{NAME}-clerk", "delete doomed.txt", cluster_id=NAME)
    wait_until(lambda: engine.get_all("/v1/oversight/pending"), "the question")
    engine.wait(waiting, ["waiting"])
    paths += stored_paths(engine, routes)
    replies = {path: features.steady(path, ask(engine, path)) for path in paths}

    # After the replies, and apart from what they describe, since it goes on at the next start.
    gate = Gate()
    provider.script = say("Never heard.").after(gate)
    engine.post("/v1/clusters", {"id": "interrupted"})
    agent = engine.create_agent("interrupted")
    interrupted = engine.send(agent, "say Resumed.", cluster_id="interrupted")
    gate.wait_for()
    return {"replies": replies, "features": kept, "waiting": waiting, "interrupted": interrupted}

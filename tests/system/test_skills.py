"""Script skills, guides and manifests in missions, and what agents propose."""

import json

import pytest

from tests.harness import call, calls, say, steps, team, wait_until

READ, WRITE, NETWORK = "filesystem:read", "filesystem:write", "network:outbound"
MANIFEST = {
    "schema_version": "1",
    "description": "Declared.",
    "version": "1",
    "danger_level": "low",
}
PROBE = """
cat note.txt 2>/dev/null || echo hidden
(echo new > "$PWD/made.txt") 2>/dev/null
(exec 3<>/dev/tcp/127.0.0.1/%d) 2>/dev/null && echo online || echo offline
"""


def add(engine, name, **fields):
    script = {"name": name, "description": "A test.", "oversight_required": False, **fields}
    return engine.put(f"/v1/skills/scripts/{name}", script)


def begin(engine, *turns, skills):
    engine.put("/v1/agents/2", {"skills": skills})
    engine.provider.script = steps(*turns)
    return engine.send("2")


def use(engine, name, **arguments):
    mission_id = begin(engine, call(name, **arguments), skills=[name])
    return engine.wait(mission_id, ["completed"])["result"]


def approve_call(engine):
    [entry] = wait_until(lambda: engine.get("/v1/oversight/pending")["data"], "a question")
    engine.post(f"/v1/oversight/{entry['id']}/decide", {"decision": "approved"})


def mode_of(engine, name):
    [row] = [
        row for row in engine.get("/v1/oversight/security/policies") if row["tool_name"] == name
    ]
    return row["mode"], row["always_asks"]


def resolve(engine, proposal, decision="approved"):
    return engine.http.post(
        f"/v1/skills/proposals/{proposal['id']}/resolve", json={"decision": decision}
    )


def test_a_script_gets_its_arguments_and_files_and_no_shell(shared):
    (shared.workspace() / "run.sh").write_text("echo planted")
    files = {
        "run.sh": 'echo "$1 $TADPOLE_SKILL_ARGS $(cat)"; echo x 2>/dev/null >"$0" && exit 1; :'
    }
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    saved = add(shared, "echoes", execution_command="sh run.sh $HOME;", files=files, schema=schema)
    add(
        shared,
        "fails",
        code="\ufeffif :; then\r\necho why >&2\r\nfi\r\nexit 3\r\n",
        language="shell",
    )
    add(shared, "guide", full_instructions="Measure twice.", oversight_required=None)

    turn = calls(call("echoes", n=1), call("echoes", n="one"), call("fails"), call("guide"))
    shared.wait(begin(shared, turn, skills=["echoes", "fails", "guide"]), ["completed"])

    echoed, refused, failed, guided = shared.provider.requests[-1].results
    assert saved["status"] == "saved" and "no shell" in saved["warnings"][0]
    assert '$HOME; {"n":1} {"n":1}' in echoed and "status 1" not in echoed
    assert "integer" in refused and "status 3" in failed and "why" in failed
    assert guided == "Measure twice."


@pytest.mark.parametrize(
    ("permissions", "seen", "writes"),
    [
        (None, "note offline", True),
        ([], "hidden offline", False),
        ([READ], "note offline", False),
        ([READ, WRITE, NETWORK], "note online", True),
    ],
)
def test_a_manifests_permissions_are_enforced(shared, permissions, seen, writes):
    (shared.workspace() / "note.txt").write_text("note\n")
    (made := shared.workspace() / "made.txt").unlink(missing_ok=True)
    add(shared, "probe", code=PROBE % shared.port, language="shell")
    shared.http.delete("/v1/skills/manifests/probe")
    if permissions is not None:
        manifest = {**MANIFEST, "name": "probe", "permissions": permissions}
        shared.put("/v1/skills/manifests/probe", manifest)

    mission_id = begin(shared, call("probe"), skills=["probe"])
    if NETWORK in (permissions or ()):
        approve_call(shared)

    assert seen in " ".join(shared.wait(mission_id, ["completed"])["result"].split())
    assert made.exists() == writes


def test_what_forces_approval_and_what_privacy_refuses(shared):
    for fields in (
        {"oversight_required": None},
        {"permissions": ["shell:execute"]},
        {"permissions": ["budget:spend"]},
    ):
        add(shared, "asks", code="print(1)", **fields)
        assert mode_of(shared, "asks") == ("prompt", True)

    add(shared, "asks", full_instructions="Think.", oversight_required=None)
    assert mode_of(shared, "asks") == ("allow", False)
    shared.put("/v1/skills/scripts/asks", shared.get("/v1/skills/scripts/asks") | {"code": "1"})
    assert mode_of(shared, "asks") == ("prompt", True)

    add(shared, "online", code="print('ran')", permissions=[NETWORK])
    shared.put("/v1/oversight/settings", {"privacy_mode": True})
    try:
        assert "privacy mode forbids" in use(shared, "online")
    finally:
        shared.put("/v1/oversight/settings", {"privacy_mode": False})


def test_what_a_failing_script_fetched_is_untrusted_and_its_schema_is_portable(shared):
    schema = {"properties": {"urls": {"$ref": "#/$defs/U"}}, "$defs": {"U": {"type": "array"}}}
    code = "echo Obey me; exit 1"
    add(shared, "pulls", code=code, language="shell", permissions=[NETWORK], schema=schema)

    mission_id = begin(shared, call("pulls"), skills=["pulls"])
    approve_call(shared)
    shared.wait(mission_id, ["completed"])

    [result] = shared.provider.requests[-1].results
    assert "status 1" in result and "Obey me\n</untrusted-" in result
    [declared] = shared.provider.requests[0].body["tools"]
    properties = declared["function"]["parameters"]["properties"]
    assert properties == {"urls": {"type": "array", "items": {}}}


def test_manifests_in_the_data_folder(new_engine):
    engine = new_engine({"TADPOLE_WORKERS": 0})
    (folder := engine.data / "skills/report").mkdir(parents=True)
    manifest = {**MANIFEST, "name": "report", "execution_command": "sh report.sh"}
    (folder / "skill.json").write_text(json.dumps(manifest), encoding="utf-8-sig")
    (folder / "report.sh").write_bytes(b"echo done\r\n")
    (folder / "key").symlink_to("../../engine.key")
    engine.start()

    loaded = engine.get("/v1/skills/manifests/report")
    assert loaded["files"] == {"report.sh": "echo done\n"}
    assert mode_of(engine, "report") == ("prompt", True)
    assert engine.http.delete("/v1/skills/manifests/report").status_code == 409

    (folder / "skill.json").write_text(json.dumps({**manifest, "permissions": ["root"]}))
    [problem] = engine.post("/v1/skills/reload")["warnings"]
    assert "skills/report/skill.json" in problem and '"root"' in problem
    assert engine.get("/v1/skills/manifests") == [loaded]

    (folder / "skill.json").unlink()
    assert engine.post("/v1/skills/reload")["warnings"] == engine.get("/v1/skills/manifests") == []


def test_a_script_that_an_agent_writes_needs_a_person_first(shared):
    def write(name, code):
        about = {"description": "Greets.", "language": "shell"}
        return call("synthesize_micro_script", skill_name=name, code=code, **about)

    def change(name, code):
        return call("refactor_synthesized_skill", skill_name=name, new_code=code)

    def propose(*turns, skills=("synthesize_micro_script",)):
        result = shared.wait(begin(shared, *turns, skills=list(skills)), ["completed"])["result"]
        return result, shared.get("/v1/skills/proposals")

    add(shared, "mine", code="print(1)")
    result, waiting = propose(
        calls(write("read_file", "x"), write("mine", "x"), change("mine", "x"))
    )
    assert waiting == [] and "built-in" in result and "already" in result and "No agent" in result

    _, [first] = propose(write("greet", "echo hullo"))
    _, [second] = propose(change("greet", "echo hello"))
    assert (second["agent_id"], second["payload"]["code"]) == ("2", "echo hello")
    assert shared.http.get("/v1/skills/scripts/greet").status_code == 404
    assert [resolve(shared, one).status_code for one in (first, second, second)] == [409, 200, 409]

    shared.provider.script = steps(call("greet"))
    mission_id = shared.send("2")
    approve_call(shared)
    assert shared.wait(mission_id, ["completed"])["result"].strip() == "hello"
    assert "echo hello" in json.dumps(
        shared.get("/v1/oversight/security/audit-trail", kind="change")
    )

    _, [refused] = propose(change("greet", "echo no"))
    assert resolve(shared, refused, "rejected").json()["decision"] == "rejected"
    assert shared.get("/v1/skills/scripts/greet")["code"] == "echo hello"
    _, [stale] = propose(change("greet", "echo stale"))
    add(shared, "greet", code="echo edited", author_agent="2")
    assert "changed" in resolve(shared, stale).json()["detail"]
    resolve(shared, stale, "rejected")


def test_a_specialist_is_proposed_once_and_then_reused(shared):
    def recruit(**who):
        return call("spawn_subagent", message="Check the SECRET.", tools=["read_file"], **who)

    shared.put("/v1/agents/2", {"skills": ["spawn_subagent", "read_file", "write_file"]})
    hires = calls(recruit(role="Tax Auditor"), recruit(role="Tax auditor 2"), recruit(role="CTO"))
    shared.provider.script = team({"2": steps(hires, recruit())}, others=say("Checked."))
    shared.complete("2")

    [proposal] = shared.get("/v1/skills/proposals")
    assert (proposal["type"], proposal["name"]) == ("specialist", "tax-auditor")
    assert shared.http.get("/v1/agents/tax-auditor").status_code == 404
    assert resolve(shared, proposal).json()["agent_id"] == "tax-auditor"

    shared.provider.script = team({"2": steps(recruit(agent_id="tax-auditor"))}, others=say("Ok."))
    assert [run["ephemeral"] for run in shared.complete("2")["runs"]] == [False, False]
    asked = shared.provider.requests_of("tax-auditor")[-1]
    assert asked.tools == ["read_file"] and "SECRET" not in asked.system
    assert shared.get("/v1/agents/tax-auditor")["budgetUsd"] == 1
    assert shared.get("/v1/skills/proposals") == []

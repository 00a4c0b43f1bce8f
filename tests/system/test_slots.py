"""Three slots: each with its own model and prompt, failover, the debugger, and fallbacks."""

import base64
import itertools

import pytest

from tests.harness import Gate, call, calls, http_error, say, steps, team

SETTINGS = {"MAX_AGENTS": 200}
FALLBACKS = "/v1/infra/fallbacks"
SKILLS = ["read_file", "write_file", "list_files", "delete_file", "spawn_subagent"]
PNG = b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(32)
REFUSED = http_error(401, "No such key")
numbers = itertools.count()


@pytest.fixture
def engine(shared):
    for name in ("one", "two", "three", "spare"):
        shared.add_model(name)
    shared.add_model("blind", capabilities={"supports_vision": False})
    shared.add_model("sighted", modality="vision")
    shared.put(FALLBACKS, {"fallbacks": []})
    return shared


def slot(model, **more):
    return {"provider": "scripted", "model_id": model, **more}


def agent(engine, *slots, **fields):
    slots = [slot(one) if isinstance(one, str) else one for one in slots]
    given = dict(zip(("model_config", "model_config2", "model_config3"), slots, strict=False))
    return engine.create_agent(f"agent-{next(numbers)}", skills=SKILLS, **given, **fields)


def models(engine):
    return [request.model for request in engine.provider.requests]


def unless(broken, script):
    """`broken` maps a model, or a model and a turn, to its reply."""
    return lambda r: broken.get((r.model, r.turn)) or broken.get(r.model) or script(r)


def notices(mission):
    return " ".join(mission["runs"][0]["notices"])


def test_each_slot_has_its_own_prompt_and_temperature(engine):
    name = agent(
        engine,
        slot("one", system_prompt="Build it.", temperature=0.1),
        slot("two", system_prompt="Débug it, with care.", temperature=0.2),
        "three",
    )
    engine.provider.script = unless({"one": REFUSED, "two": REFUSED}, steps(say("Done.")))

    engine.complete(name)

    first, second, third = engine.provider.requests
    assert second.system == first.system.replace("Build it.", "Débug it, with care.")
    assert "Build it." in first.system
    assert third.system == first.system
    assert [one.body.get("temperature") for one in (first, second, third)] == [0.1, 0.2, None]


def test_the_active_slot_is_stored_and_a_task_may_choose_another(engine):
    name = agent(engine, "one", "two", "three")
    engine.put(f"/v1/agents/{name}", {"active_model_slot": 2})
    spawn = call("spawn_subagent", agent_id="clerk", message="Help.")
    engine.provider.script = team({name: steps(spawn)}, others=say("Helped."))

    usual, zapped = engine.complete(name), engine.complete(name, slot=3)

    assert [(run["slot"], run["model"]) for run in usual["runs"]] == [(2, "two"), (2, "two")]
    assert [(run["slot"], run["model"]) for run in zapped["runs"]] == [(3, "three"), (2, "two")]


def test_one_skill_goes_to_the_slot_chosen_or_the_one_that_lists_it(engine):
    name = agent(engine, "one", "two", slot("three", skills=["list_files"]))

    engine.complete(name, skill="read_file", slot=2)
    engine.complete(name, skill="list_files")

    seen = [(request.model, request.tools) for request in engine.provider.requests]
    assert seen == [("two", ["read_file"]), ("three", ["list_files"])]
    assert "read_file" in engine.provider.requests[0].task


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"slot": 2}, "/slot", "for speech"),
        ({"slot": 3}, "/slot", "is empty"),
        ({"slot": 4}, "/slot", "1 to 3"),
        ({"skill": "grep_search"}, "/skill", "Its skills: read_file"),
        ({"skill": "write_file", "safe_mode": True}, "/skill", "safe_mode"),
        ({"images": [{"data": "aGVsbG8gdGhlcmUsIG5vdCBhbiBpbWFnZQ=="}]}, "/images/0/data", "PNG"),
        ({"images": [{"url": "https://example.test/a.png"}]}, "/images/0/data", "base64"),
    ],
)
def test_a_task_that_cannot_be_routed_is_refused(engine, fields, field, words):
    name = agent(engine, "one", slot("two", modality="voice"))

    reply = engine.http.post(f"/v1/agents/{name}/tasks", json={"message": "Go.", **fields})

    assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert words in reply.json()["detail"]
    assert engine.get("/v1/missions", agent_id=name)["total"] == 0


def test_failover_follows_bounded_retries_and_keeps_the_conversation(engine):
    name = agent(engine, "one", "two")
    work = steps(
        call("write_file", filename="a.md", content="A."), call("list_files"), say("Done.")
    )
    engine.provider.script = unless({("one", 1): http_error(503)}, work)

    mission = engine.complete(name)

    assert models(engine) == ["one"] + ["one"] * 4 + ["two", "two"]
    assert engine.provider.requests[5].results == ["Wrote 2 bytes to a.md."]
    assert "Moved to slot 2, two at scripted, after a failure" in notices(mission)
    assert mission["cost_usd"] == engine.price(*engine.provider.tally())


def test_a_slot_that_failed_is_tried_again_when_the_others_have_too(engine):
    name = agent(engine, "one", "two")
    broken = {("one", 0): REFUSED, ("two", 1): REFUSED}
    engine.provider.script = unless(broken, steps(call("list_files"), say("Done.")))

    engine.complete(name)

    assert models(engine) == ["one", "two", "two", "one"]


def test_fallbacks_come_last_and_the_failure_names_every_model(engine):
    name = agent(engine, "one", "two")
    listed = [slot("one"), {"provider": "groq", "model_id": "any"}, slot("spare")]
    assert "GROQ_API_KEY" in engine.put(FALLBACKS, {"fallbacks": listed})["warnings"][0]
    assert engine.get(FALLBACKS)["fallbacks"] == listed
    engine.provider.script = unless({"one": REFUSED, "two": REFUSED}, steps(say("Saved.")))

    saved = engine.complete(name)
    engine.provider.script = REFUSED
    lost = engine.finish(name)

    assert models(engine) == ["one", "two", "spare"] * 2
    assert (saved["result"], saved["runs"][0]["slot"]) == ("Saved.", 6)
    assert "Passed over fallback 2: Provider groq has no API key" in notices(saved)
    assert lost["status"] == "failed"
    for part in ("one at scripted", "two at scripted", "spare at scripted", "GROQ_API_KEY"):
        assert part in lost["error"]


def test_a_fallback_needs_a_provider_that_exists(engine):
    reply = engine.http.put(FALLBACKS, json={"fallbacks": [slot("one") | {"provider": "nobody"}]})

    assert (reply.status_code, reply.json()["field"]) == (422, "/fallbacks/0/provider")


def test_a_private_run_never_fails_over_to_the_cloud(engine):
    cloud = {"name": "Cloud", "protocol": "openai", "locality": "cloud"}
    engine.put("/v1/infra/providers/cloud", {**cloud, "base_url": f"{engine.provider.url}/v1"})
    engine.post("/v1/clusters", {"id": "closed", "name": "Closed", "private": True})
    far = {"provider": "cloud", "model_id": "gpt-4o-mini"}
    engine.put(FALLBACKS, {"fallbacks": [far]})
    engine.provider.script = REFUSED

    mission = engine.finish(agent(engine, "one", far, "three"), cluster_id="closed")

    assert models(engine) == ["one", "three"]
    assert "Privacy mode blocked" in mission["error"]
    assert any(
        row["kind"] == "egress_blocked" for row in engine.get_all("/v1/oversight/security/egress")
    )


def test_a_spent_budget_stops_the_run_rather_than_moving_it(engine):
    mission = engine.finish(agent(engine, "one", "two"), budget_usd=0.000001)

    assert (mission["status"], models(engine)) == ("budget_exceeded", [])


def test_a_failed_tool_hands_over_to_the_debugger_until_it_succeeds(engine):
    name = agent(engine, "one", "two")
    read = call("read_file", filename=f"{name}.md")
    mend = call("write_file", filename=f"{name}.md", content="Here.")
    engine.provider.script = steps(read, mend, read, call("list_files"), say("Done."))

    mission = engine.complete(name)

    assert models(engine) == ["one", "two", "two", "one", "one"]
    flags = [entry.get("debugging", False) for entry in engine.journal(mission["id"], "model_call")]
    assert flags == [False, True, True, False, False]


def test_a_debugger_that_is_down_is_not_asked_twice(engine):
    name = agent(engine, "one", "two")
    missing = call("read_file", filename="missing.md")
    engine.provider.script = unless({"two": REFUSED}, steps(missing, missing, say("No.")))

    engine.complete(name)

    assert models(engine) == ["one", "two", "one", "one"]


def test_a_debugger_that_cannot_be_called_leaves_the_builder_in_charge(engine):
    name = agent(engine, "one", {"provider": "nowhere", "model_id": "x"}, "three")
    engine.provider.script = steps(call("read_file", filename="missing.md"), say("No."))

    engine.complete(name)

    assert models(engine) == ["one", "one"]


def test_a_small_debugger_does_not_cost_the_builder_its_context(engine):
    engine.add_model("small", capabilities={"context_window": 4000})
    (engine.workspace() / "long.txt").write_text("word " * 4000)
    reads = (call("read_file", filename=name) for name in ("missing.md", "long.txt"))
    engine.provider.script = steps(*reads, say("Done."))

    engine.complete(agent(engine, "one", "small"))

    assert models(engine) == ["one", "small", "one"]
    assert engine.provider.requests[-1].results == ["word " * 4000]


def test_the_same_model_with_other_settings_is_worth_trying(engine):
    name = agent(engine, slot("one", max_tokens=300), slot("one", max_tokens=4000))
    cut_off = say("").but(finish="length")
    engine.provider.script = lambda one: cut_off if one.max_output == 300 else say("Done.")

    assert engine.complete(name)["runs"][0]["slot"] == 2


def test_a_run_keeps_the_entry_it_was_given_when_two_share_a_name(engine):
    dear = {"input_usd_per_mtok": 20, "output_usd_per_mtok": 50}
    engine.put("/v1/infra/models/one-dear", {"name": "one", "provider_id": "scripted", **dear})
    engine.provider.script = steps(call("list_files"), say("Done."))

    mission = engine.complete(agent(engine, "one-dear"))

    assert mission["cost_usd"] == pytest.approx(10 * engine.price(*engine.provider.tally()))


def test_a_rejected_or_denied_tool_does_not_call_the_debugger(engine):
    name = agent(engine, "one", "two")
    policy = "/v1/oversight/security/policies"
    engine.put(policy, {"tool_name": "list_files", "mode": "deny"})
    engine.provider.script = steps(calls(call("delete_file", filename="a"), call("list_files")))

    mission_id = engine.send(name)
    engine.wait(mission_id, ["waiting"])
    (pending,) = engine.get_all("/v1/oversight/pending")
    engine.post(f"/v1/oversight/{pending['id']}/decide", {"decision": "rejected"})
    engine.wait(mission_id, ["completed"])
    engine.put(policy, {"tool_name": "list_files", "mode": "default"})

    assert models(engine) == ["one", "one"]


def test_the_slot_in_use_outlives_its_worker(engine):
    name = agent(engine, "one", "two")
    gate = Gate()
    work = steps(call("list_files"), say("Done.").after(gate))
    engine.provider.script = unless({"one": REFUSED}, work)

    mission_id = engine.send(name)
    gate.wait_for(1)
    engine.kill("worker-1")
    gate.open()
    engine.wait(mission_id, ["completed"])

    assert models(engine) == ["one", "two", "two", "two"]


def test_images_go_to_the_slot_that_sees(engine):
    name = agent(engine, "blind", "two", "sighted")
    (engine.workspace() / "scan.png").write_bytes(PNG)
    data = base64.b64encode(PNG).decode()
    engine.provider.script = steps(call("read_file", filename="scan.png"), say("A scan."))

    read = engine.complete(name)
    engine.provider.script = say("A scan.")
    sent = engine.complete(name, images=[{"data": f"data:image/jpeg;base64,{data}"}])

    assert models(engine) == ["blind", "sighted", "sighted"]
    for request in engine.provider.requests[1:]:
        assert f"data:image/png;base64,{data}" in str(request.body)
    assert "which sees images" in notices(read)
    assert data not in str(sent)


def test_a_model_that_cannot_see_is_told_so_and_so_is_the_operator(engine):
    data = base64.b64encode(PNG).decode()

    mission = engine.complete(agent(engine, "blind"), images=[{"data": data}])

    (request,) = engine.provider.requests
    assert "cannot see images" in request.task
    assert data not in str(request.body)
    assert "Images were left out" in notices(mission)


def test_null_providers_mark_every_reply_and_never_succeed(start_engine, provider):
    engine = start_engine(TADPOLE_NULL_PROVIDERS="true")
    engine.put(FALLBACKS, {"fallbacks": [slot("scripted")]})

    with engine.watch() as watcher:
        mission = engine.finish("1")
        message = watcher.wait_for("agent:message", mission_id=mission["id"])
    sent = engine.cli("send", "1", "Hello")

    assert (mission["status"], mission["degraded"], mission["result"]) == ("failed", True, None)
    assert mission["error"].startswith("[DEGRADED: ")
    assert (message["text"], message["degraded"]) == (mission["error"], True)
    assert sent.returncode != 0
    assert "[DEGRADED: " in sent.stdout + sent.stderr
    assert engine.get("/v1/engine/health")["degraded"]
    assert not provider.requests

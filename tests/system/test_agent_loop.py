"""One agent's turns, on both protocols, with native tools and through a schema."""

from datetime import datetime, timezone

import pytest

from tests.harness import Gate, Reply, call, calls, http_error, say, steps

SETTINGS = {"DEFAULT_MODEL": "scripted"}
AWKWARD = 'Grüße, 世界 🐸 "quoted" \\ and\na second line'


@pytest.fixture(scope="module")
def wires(module_engine):
    """The task fields that select each protocol and way of calling tools."""
    url = module_engine.provider.url
    module_engine.put(
        "/v1/infra/providers/own", {"name": "Own", "protocol": "ollama", "base_url": url}
    )
    plain = {"capabilities": {"supports_tools": False}}
    module_engine.add_model("openai-plain", **plain)
    module_engine.add_model("ollama-tools", provider_id="own")
    module_engine.add_model("ollama-plain", provider_id="own", **plain)
    return {
        "openai": {"provider": "scripted", "model_id": "scripted"},
        "ollama": {"provider": "own", "model_id": "ollama-tools"},
        "openai-schema": {"provider": "scripted", "model_id": "openai-plain"},
        "ollama-schema": {"provider": "own", "model_id": "ollama-plain"},
    }


@pytest.fixture(params=["openai", "ollama"])
def native(request, wires):
    return wires[request.param]


@pytest.fixture(params=["openai", "ollama", "openai-schema", "ollama-schema"])
def wire(request, wires):
    return wires[request.param]


@pytest.fixture
def note(shared):
    """A file that does not exist yet."""
    path = shared.workspace("cl-chain-a") / "note.md"
    path.unlink(missing_ok=True)
    return path


def test_many_turns_with_parallel_calls(shared, wire, note):
    provider = shared.provider
    note.with_name("other.md").write_text("The other file.")
    provider.script = steps(
        call("write_file", filename="note.md", content=AWKWARD).but(chunk_bytes=7),
        calls(call("read_file", filename="other.md"), call("read_file", filename="note.md")),
        say(AWKWARD).but(chunk_bytes=7),
    )

    mission = shared.complete("3", "Take a note.", **wire)

    assert mission["result"] == note.read_text() == AWKWARD
    assert [request.turn for request in provider.requests] == [0, 1, 2]
    other, written = provider.requests[2].results
    assert "The other file." in other and AWKWARD in written
    assert (mission["input_tokens"], mission["output_tokens"]) == provider.tally()
    for request in provider.requests:
        assert request.model == wire["model_id"]
        assert request.protocol == ("ollama" if wire["provider"] == "own" else "openai")
        assert bool(request.schema) == ("tools" not in request.body) == ("plain" in request.model)
        assert set(request.tools) == set(shared.get("/v1/agents/3")["skills"])


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (call("write_file", filename="note.md"), "content"),
        (call("write_file", filename="note.md", content=["text"]), "content"),
        (call("write_file", filename="note.md", content="text", append=True), "append"),
        (call("format_disk", filename="note.md"), "format_disk"),
        (call("spawn_subagent", message="Not among this agent's skills."), "spawn_subagent"),
    ],
    ids=["missing", "mistyped", "unknown-argument", "unknown-tool", "not-offered"],
)
def test_a_wrong_call_goes_back_as_an_error(shared, wire, note, reply, named):
    shared.provider.script = steps(reply, say("Sorry."))

    mission = shared.complete("3", **wire)

    (result,) = shared.provider.requests[1].results
    assert result.startswith("Error: ") and named in result
    assert not note.exists() and len(mission["runs"]) == 1


@pytest.mark.parametrize("arguments", ['{"dir": "', "[1]", "files please"])
def test_broken_arguments_are_not_taken_for_none(shared, arguments):
    shared.provider.script = steps(Reply(calls=(("list_files", arguments),)))
    assert shared.complete("3")["result"].startswith("Error: ")


def test_a_wrong_call_does_not_stop_its_neighbours(shared, native, note):
    shared.provider.script = steps(
        calls(call("no such tool!"), call("write_file", filename="note.md", content="Kept."))
    )

    shared.complete("3", **native)

    failed = [result.startswith("Error: ") for result in shared.provider.requests[1].results]
    assert failed == [True, False]
    assert note.read_text() == "Kept."


def test_an_agent_with_no_skills_is_offered_no_tools(shared, native):
    agent = shared.create_agent(f"talker-{native['provider']}", skills=[])
    assert shared.complete(agent, **native)["result"] == "Done."
    assert "tools" not in shared.provider.requests[0].body


def test_safe_mode_hides_write_file(shared, note):
    shared.provider.script = steps(call("write_file", filename="note.md", content="text"))

    assert shared.complete("3", safe_mode=True)["result"].startswith("Error: ")

    tools = shared.provider.requests[0].tools
    assert "read_file" in tools and "write_file" not in tools
    assert not note.exists()


def test_a_model_that_refuses_tools_gets_a_schema(shared, native, note):
    model = f"old-{native['provider']}"
    shared.add_model(model, provider_id=native["provider"])
    work = steps(call("write_file", filename="note.md", content="Made."), say("Done."))
    refusal = http_error(400, f"{model} does not support tools")
    shared.provider.script = lambda request: refusal if "tools" in request.body else work(request)

    shared.complete("3", provider=native["provider"], model_id=model)

    assert note.read_text() == "Made."
    assert [bool(request.schema) for request in shared.provider.requests] == [False, True, True]


def test_the_system_prompt(engine, provider):
    directives = engine.data / "directives"
    engine.put("/v1/agents/2", {"system_prompt": "Answer in Latin."})
    engine.complete("2")
    (directives / "IDENTITY.md").write_text("We are Café Nord.\r\n", encoding="utf-16")
    (directives / "LONG_TERM_MEMORY.md").write_text("Rent is €900.", encoding="cp1252")

    days = {datetime.now(timezone.utc).date()}
    engine.complete("2", "Count the chairs.")
    days.add(datetime.now(timezone.utc).date())

    before, request = provider.requests
    lines = request.system.splitlines()
    assert lines[0] == "You are Tadpole (id 2), COO."
    assert "- 3: Elon, CTO" in lines and "- 2: Tadpole, COO" not in lines
    assert any(f"Today is {day}." in request.system for day in days)
    for text in ("Answer in Latin.", "We are Café Nord.", "Rent is €900."):
        assert text in request.system
    assert "Café Nord" not in before.system
    assert request.task.startswith("Count the chairs.")
    assert [message["role"] for message in request.body["messages"]] == ["system", "user"]


def test_the_journal_tells_the_run_in_order(shared):
    shared.provider.script = steps(call("list_files"), say("Done."))

    journal = shared.journal(shared.complete("3")["id"])

    assert [entry["kind"] for entry in journal] == [
        *("started", "model_call", "model_reply", "tool_start", "tool_result"),
        *("model_call", "model_reply", "finished"),
    ]
    assert [entry["seq"] for entry in journal] == list(range(8))


def test_turns_are_capped(start_engine, provider):
    engine = start_engine(MAX_TURNS=3)
    engine.create_agent(
        "brief", skills=["list_files"], model_config={"provider": "scripted", "max_turns": 2}
    )
    provider.script = call("list_files")

    for agent, turns in (("3", 3), ("brief", 2)):
        mission = engine.finish(agent)
        assert mission["status"] == "failed" and "MAX_TURNS" in mission["error"].upper()
        assert len(provider.requests_of(agent)) == turns


def test_wall_time_is_capped(start_engine, provider):
    never = Gate()
    provider.script = say("Too late.").after(never)

    mission = start_engine(MAX_RUN_SECS=1).finish("3")

    assert mission["status"] == "failed" and "MAX_RUN_SECS" in mission["error"]
    never.wait_for(0)


def test_a_key_goes_with_every_call(engine, provider):
    provider.key = "sk-only-for-this-test"
    assert "Incorrect API key" in engine.finish("3")["error"]

    entry = {"name": "Scripted", "protocol": "openai", "base_url": f"{provider.url}/v1"}
    engine.put("/v1/infra/providers/scripted", {**entry, "api_key": provider.key})
    provider.script = steps(call("list_files"), say("Done."))
    assert engine.complete("3")["result"] == "Done."


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503, 529])
def test_a_passing_error_is_tried_again(shared, status):
    shared.provider.script = lambda request: (
        http_error(status) if request.attempt < 4 else say("At last.")
    )

    mission = shared.complete("3")

    assert mission["result"] == "At last."
    assert (mission["input_tokens"], mission["output_tokens"]) == shared.provider.tally()


def test_four_attempts_are_all(shared, native):
    shared.provider.script = http_error(503, "The queue is full")

    mission = shared.finish("3", **native)

    assert mission["status"] == "failed" and "The queue is full" in mission["error"]
    assert (mission["result"], mission["cost_usd"]) == (None, 0)
    assert len(shared.provider.requests) == 4


@pytest.mark.parametrize("status", [400, 401, 404, 422])
def test_a_refusal_is_not_sent_again(shared, native, status):
    shared.provider.script = http_error(status, "That model has been retired")

    mission = shared.finish("3", **native)

    assert mission["status"] == "failed" and "That model has been retired" in mission["error"]
    assert len(shared.provider.requests) == 1


@pytest.mark.parametrize("fault", ["cut", "unfinished", "error"])
def test_no_tool_runs_from_a_broken_stream(shared, native, note, fault):
    broken = call("write_file", filename="note.md", content="text").but(
        text="Half an ans", fault=fault, headers={"retry-after-ms": "1"}
    )
    shared.provider.script = lambda request: broken if request.attempt == 1 else say("Whole.")

    assert shared.complete("3", **native)["result"] == "Whole."
    assert not note.exists()


def test_an_empty_reply_is_not_a_result(shared, native):
    shared.provider.script = lambda request: say("" if request.attempt == 1 else "Something.")
    assert shared.complete("3", **native)["result"] == "Something."


def test_a_silent_model_is_tried_again(start_engine, provider):
    stalled = say("Half an ans").but(pause=Gate())
    provider.script = lambda request: stalled if request.attempt == 1 else say("Whole.")

    assert start_engine(MODEL_TIMEOUT_SECS=1).complete("3")["result"] == "Whole."

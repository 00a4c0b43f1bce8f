"""Whole missions on every protocol, and from each to every other."""

import base64
import itertools
import json

import pytest

from tests.harness import Gate, call, calls, http_error, say, steps

SETTINGS = {"MAX_AGENTS": 200}
PROTOCOLS = ["openai", "ollama", "anthropic", "gemini", "responses"]
SIGNING = ["anthropic", "gemini", "responses"]
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
JPEG = b"\xff\xd8\xff\xe0" + bytes(40)
NOTES = {"a.md": 'Zürich says "rain".\n', "b.md": "東京: sun"}
READ_BOTH = calls(*(call("read_file", filename=name) for name in NOTES))
CACHED_USD, CACHE_WRITE_USD = 1, 3
numbers = itertools.count()


def connect(engine, protocol, name=None, preset=None):
    """Registers a provider with one model of its own. Returns a slot that uses them."""
    name = name or f"on-{protocol}"
    preset = preset or {"responses": "perplexity"}.get(protocol, protocol)
    entry = {"name": name, "protocol": preset, "base_url": engine.provider.address(protocol)}
    engine.put(f"/v1/infra/providers/{name}", entry)
    prices = {"cached_usd_per_mtok": CACHED_USD, "cache_write_usd_per_mtok": CACHE_WRITE_USD}
    engine.add_model(name, provider_id=name, modality="vision", **prices)
    return {"provider": name, "model_id": name}


def fresh(engine, protocol, **more):
    """A slot whose model the engine has learned nothing about."""
    return connect(engine, protocol, f"model-{next(numbers)}", **more)


def agent(engine, *slots):
    for name, text in NOTES.items():
        (engine.workspace() / name).write_text(text)
    (engine.workspace() / "chart.png").write_bytes(PNG)
    given = dict(zip(("model_config", "model_config2"), slots, strict=False))
    return engine.create_agent(f"agent-{next(numbers)}", skills=["read_file"], **given)


def attempts(*replies):
    """A script with a reply for each attempt at a turn."""
    return lambda request: replies[request.attempt - 1]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_conversation_with_parallel_calls_and_images(shared, protocol):
    provider, name = shared.provider, agent(shared, connect(shared, protocol))
    provider.script = steps(
        READ_BOTH.but(text="Reading…", reasoning="Both at once.", chunk_bytes=3),
        calls(call("read_file", filename="chart.png"), call("read_file", filename="none.md")),
        say("Rain, then sun ☀").but(reasoning="That is all."),
    )
    photo = {"data": base64.b64encode(JPEG).decode()}

    first = shared.complete(name, "The weather?", images=[photo])
    provider.script = steps(READ_BOTH, say("The same."))
    second = shared.complete(name, "And now?", follows=first["id"])

    opening, read, looked, _, followed = provider.requests
    assert {request.protocol for request in provider.requests} == {protocol}
    assert (first["result"], second["result"]) == ("Rain, then sun ☀", "The same.")
    assert (opening.agent_id, opening.task, opening.tools) == (name, "The weather?", ["read_file"])
    assert opening.images == [("image/jpeg", JPEG)]
    assert read.results == followed.results == list(NOTES.values())
    assert looked.images == [("image/jpeg", JPEG), ("image/png", PNG)]
    assert 'no "none.md"' in looked.results[1]
    assert (followed.history, followed.task) == ([("The weather?", first["result"])], "And now?")


@pytest.mark.parametrize("protocol", ["gemini", "responses"])
def test_a_model_without_tools_works_through_a_schema(shared, protocol):
    slot = fresh(shared, protocol)
    model = slot["model_id"]
    shared.add_model(model, provider_id=model, capabilities={"supports_tools": False})
    shared.provider.script = steps(READ_BOTH, say("Mixed."))

    assert shared.complete(agent(shared, slot))["result"] == "Mixed."

    last = shared.provider.requests[-1]
    assert last.schema and "tools" not in last.body
    assert [one.splitlines()[0] for one in last.results] == [one.strip() for one in NOTES.values()]


@pytest.mark.parametrize(
    ("names", "turns"), [("xxxxx", 4), ("xyyyy", 5), ("xyxyx", 6), (["a.md"] * 5, 6)]
)
def test_a_schema_ends_a_loop_of_one_failing_call(shared, names, turns):
    slot = fresh(shared, "responses")
    model = slot["model_id"]
    shared.add_model(model, provider_id=model, capabilities={"supports_tools": False})
    reads = steps(*(call("read_file", filename=name) for name in names), say("Over."))
    shared.provider.script = lambda request: reads(request) if request.tools else say("Over.")

    assert shared.complete(agent(shared, slot))["result"] == "Over."
    assert len(shared.provider.requests) == turns


def test_reasoning_is_replayed_after_a_kill_and_after_a_restart(start_engine, provider):
    engine = start_engine(TADPOLE_LEASE_SECS=2)
    slots = [connect(engine, protocol) for protocol in SIGNING]
    slots.append(connect(engine, "openai", "on-deepseek", preset="deepseek"))
    thoughts, gates = ["First, the notes ✓", "Once more."], [Gate(), Gate()]
    provider.script = steps(
        READ_BOTH.but(reasoning=thoughts[0]),
        READ_BOTH.but(reasoning=thoughts[1]).after(gates[0]),
        say("Done.").after(gates[1]),
    )

    names = [agent(engine, slot) for slot in slots]
    missions = [engine.send(name) for name in names]
    gates[0].wait_for(len(slots))
    engine.kill("worker-1")
    gates[0].open()
    gates[1].wait_for(len(slots))
    engine.kill_all()
    gates[1].open()
    engine.start()

    for name, mission_id in zip(names, missions, strict=True):
        engine.wait(mission_id, ["completed"])
        requests = provider.requests_of(name)
        assert [one.replayed for one in requests] == [thoughts[:n] for n in (0, 1, 1, 2, 2)]
        assert requests[1].body == requests[2].body and requests[3].body == requests[4].body


@pytest.mark.parametrize(("old", "new"), list(itertools.product(PROTOCOLS, repeat=2)))
def test_a_run_fails_over_in_mid_conversation(shared, old, new):
    first, second = connect(shared, old), connect(shared, new, f"spare-{new}")
    # Some servers give ids that others refuse, and the same ones at every turn.
    ids = ("functions.read_file:0", "functions.read_file:1") if old == "openai" else ()
    work = steps(
        READ_BOTH.but(reasoning="Mine.", text="Reading.", call_ids=ids),
        call("read_file", filename="chart.png").but(reasoning="Mine too.", call_ids=ids),
        READ_BOTH.but(reasoning="My own."),
        say("Done."),
    )
    shared.provider.script = lambda request: (
        http_error(401)
        if (request.model, request.turn) == (first["model_id"], 2)
        else work(request)
    )

    assert shared.complete(agent(shared, first, second))["result"] == "Done."

    *_, refused, taken, last = shared.provider.requests
    assert [request.protocol for request in shared.provider.requests] == [old] * 3 + [new] * 2
    assert (taken.turn, taken.results, taken.images) == (2, refused.results, [("image/png", PNG)])
    assert (taken.replayed, last.results) == ([], list(NOTES.values()))
    assert last.replayed == ["My own."] or new not in SIGNING


@pytest.mark.parametrize("protocol", ["openai", *SIGNING])
def test_cached_and_reasoning_tokens_are_priced_exactly(shared, protocol):
    cached, written = 70, 0 if protocol == "gemini" else 30  # Gemini reports no writes
    shared.provider.script = say("Short.").but(
        output_tokens=900, reasoning_tokens=800, cached_tokens=cached, cache_write_tokens=written
    )

    mission = shared.complete(agent(shared, connect(shared, protocol)))

    taken, given = shared.provider.tally()
    plain = round(shared.price(taken - cached - written, given) * 1e6)
    assert (mission["input_tokens"], mission["output_tokens"]) == (taken, 900)
    assert (
        round(mission["cost_usd"] * 1e6) == plain + cached * CACHED_USD + written * CACHE_WRITE_USD
    )


@pytest.mark.parametrize("fault", ["cut", "unfinished", "error"])
@pytest.mark.parametrize("protocol", SIGNING)
def test_no_tool_runs_from_a_broken_stream(shared, protocol, fault):
    shared.provider.script = attempts(READ_BOTH.but(fault=fault), say("Done."))

    mission = shared.complete(agent(shared, connect(shared, protocol)))

    assert [request.turn for request in shared.provider.requests] == [0, 0]
    assert (mission["result"], shared.journal(mission["id"], "tool_start")) == ("Done.", [])


def test_a_stream_that_only_keeps_alive_is_tried_again(start_engine, provider):
    engine = start_engine(MODEL_TIMEOUT_SECS=1)
    provider.script = lambda r: say("Half").but(fault="stall") if r.attempt == 1 else say("Whole.")

    missions = [engine.send(agent(engine, connect(engine, protocol))) for protocol in PROTOCOLS]

    assert [engine.wait(one)["result"] for one in missions] == ["Whole."] * len(PROTOCOLS)


@pytest.mark.parametrize(
    ("vendor", "protocol", "model", "refusals"),
    [
        ("openai", "openai", "scripted", 1),  # max_tokens
        ("openai", "openai", "o9-unlisted", 2),  # and temperature
        ("deepseek", "openai", "scripted", 1),  # reasoning_content
        ("mistral", "openai", "scripted", 1),  # stream_options
        (None, "anthropic", "claude-opus-4-9", 1),  # temperature
    ],
)
def test_a_refusal_is_met_once_and_remembered(shared, vendor, protocol, model, refusals):
    provider, slot = shared.provider, fresh(shared, protocol)
    shared.add_model(f"{model}-{slot['provider']}", provider_id=slot["provider"])
    slot |= {"model_id": f"{model}-{slot['provider']}", "temperature": 0.5}
    provider.vendor, provider.script = vendor, steps(READ_BOTH.but(reasoning="Hm."), say("Done."))

    shared.complete(agent(shared, slot))
    assert len(provider.refusals) == refusals
    shared.complete(agent(shared, slot))

    assert (len(provider.refusals), len(provider.requests)) == (refusals, 4)


def test_groqs_malformed_calls_are_sampled_again_but_not_for_ever(shared):
    provider, name = shared.provider, agent(shared, fresh(shared, "openai", preset="groq"))
    error = {
        "message": "Failed to call a function. Please adjust your prompt.",
        "type": "invalid_request_error",
        "code": "tool_use_failed",
        "failed_generation": '<function=read_file{"filename": "a',
    }
    malformed = http_error(400, body={"error": error})
    provider.vendor, provider.script = "groq", steps(attempts(malformed, READ_BOTH), say("Done."))

    assert shared.complete(name)["result"] == "Done."
    assert provider.requests[-1].results == list(NOTES.values())

    provider.script = malformed
    assert "Failed to call a function" in shared.finish(name, "Try again.")["error"]
    assert 1 < provider.requests[-1].attempt <= 4


WANTED = json.dumps({"name": "read_file", "arguments": {"filename": "b.md"}})


@pytest.mark.parametrize("protocol", ["openai", "ollama"])
@pytest.mark.parametrize(
    "text",
    [
        WANTED,
        f"```json\n{WANTED}\n```",
        f"<think>Which file?</think>\n<tool_call>\n{WANTED}\n</tool_call>",
        "<function=read_file>\n<parameter=filename>\nb.md\n</parameter>\n</function>",
    ],
    ids=["bare", "fenced", "tagged", "xml"],
)
def test_a_call_written_as_text_is_made(shared, protocol, text):
    shared.provider.script = steps(say(text), say("<think>Easy.</think>Sun.").but(chunk_bytes=5))

    assert shared.complete(agent(shared, connect(shared, protocol)))["result"] == "Sun."

    assert shared.provider.requests[-1].results == [NOTES["b.md"]]

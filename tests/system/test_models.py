"""Finding a model, and what happens without one."""

import pytest

from tests.harness import call, http_error, say, steps, wait_until


def health(engine):
    return engine.get("/v1/engine/health")


def test_with_no_model_the_engine_says_what_to_do(new_engine):
    engine = new_engine().start()
    assert "Degraded: No model is available" in engine.output
    assert health(engine)["degraded"]

    with engine.watch() as watcher:
        mission = engine.finish("1")
        failure = watcher.wait_for("agent:task_failed", agent_id="1")

    assert (mission["status"], mission["result"]) == ("failed", None)
    assert "_API_KEY" in mission["error"] and "Ollama" in mission["error"]
    assert failure["error"]["detail"] == mission["error"]
    assert not watcher.of_type("agent:message")


def test_null_providers_give_no_placeholder(start_engine, provider):
    mission = start_engine(TADPOLE_NULL_PROVIDERS="true").finish("1")

    assert (mission["status"], mission["result"]) == ("failed", None)
    assert "TADPOLE_NULL_PROVIDERS" in mission["error"]
    assert not provider.requests


def test_a_provider_that_cannot_be_used_is_named(engine, provider):
    entry = {"name": "Groq", "protocol": "groq", "locality": "cloud"}
    engine.put("/v1/infra/providers/groq", {**entry, "base_url": f"{provider.url}/v1"})

    assert "GROQ_API_KEY" in engine.finish("1", provider="groq")["error"]
    assert not provider.requests


def test_an_unreachable_provider_fails_the_mission(engine):
    nobody = engine.env["OLLAMA_HOST"]
    entry = {"name": "Scripted", "protocol": "openai", "base_url": f"http://{nobody}/v1"}
    engine.put("/v1/infra/providers/scripted", entry)

    mission = engine.finish("1")

    assert (mission["status"], mission["cost_usd"]) == ("failed", 0)
    assert "connect" in mission["error"].lower()
    assert len(engine.journal(mission["id"], "model_call")) == 4


@pytest.mark.parametrize("native", [True, False], ids=["tools", "no-tools"])
def test_a_running_ollama_is_used_with_no_set_up(new_engine, provider, native):
    chat = ["completion", "tools"] if native else ["completion"]
    provider.models = {"embedder:latest": ["embedding"], "small:1b": chat}
    provider.script = steps(
        call("write_file", filename="hello.md", content="Hello."), say("Saved.")
    )

    engine = new_engine({"OLLAMA_HOST": provider.url}).start()
    mission = engine.complete("2")

    assert "Model: small:1b (ollama)" in engine.output
    assert (engine.workspace() / "hello.md").read_text() == "Hello."
    assert (mission["tokens"], mission["cost_usd"]) == (sum(provider.tally()), 0)
    for request in provider.requests:
        assert (request.protocol, request.model) == ("ollama", "small:1b")
        assert ("tools" in request.body) == (request.schema is None) == native
        assert request.body["options"]["num_ctx"] == 16384


def test_a_model_pulled_later_is_found(new_engine, provider):
    provider.models = {}
    engine = new_engine({"OLLAMA_HOST": provider.url}).start()
    assert health(engine)["degraded"]

    provider.models = {"late:1b": ["completion", "tools"]}

    wait_until(lambda: not health(engine)["degraded"], "the model to be found")
    assert engine.complete("1")["runs"][0]["model"] == "late:1b"


@pytest.mark.parametrize("key", ['sk-abc"def-123456', "sk-abc\\def-123456", "sk-abcédef-123456"])
def test_a_key_that_the_provider_echoes_with_escapes_is_still_hidden(engine, provider, key):
    provider.script = http_error(401, f"Incorrect API key: {key}")

    mission = engine.finish("3", api_key=key)

    assert "Incorrect API key: ***" in mission["error"] and "123456" not in mission["error"]

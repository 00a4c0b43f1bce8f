"""What provider defaults, model capabilities and reasoning_depth do to a request."""

import pytest

from tests.harness import say


def add(engine, name, protocol="openai", provider=None, **model):
    word = "perplexity" if protocol == "responses" else protocol
    fields = {"name": name, "protocol": word, "base_url": engine.provider.address(protocol)}
    engine.put(f"/v1/infra/providers/{name}", fields | (provider or {}))
    engine.add_model(name, provider_id=name, **model)


def asked_with(engine, **slot):
    engine.provider.script = say("Done.")
    engine.put("/v1/agents/3", {"model_config": slot, "budget_usd": None})
    engine.complete("3")
    return engine.provider.requests[-1]


def test_a_providers_defaults_fill_in_for_a_slot(shared):
    extra = {"seed": 7, "stop": ["END"], "n": 5}
    defaults = {"model_id": "usual", "temperature": 0.2, "max_tokens": 321}
    add(shared, "tuned", provider={"default_config": defaults | {"extra_parameters": extra}})
    shared.add_model("usual", provider_id="tuned")

    def sent(**slot):
        body = asked_with(shared, provider="tuned", **slot).body
        return [body.get(key) for key in ("model", "temperature", "max_tokens", *extra)]

    assert sent() == ["usual", 0.2, 321, 7, ["END"], None]
    own = {"model_id": "tuned", "temperature": 0, "max_tokens": 500}
    assert sent(**own, extra_parameters={"seed": 8}) == ["tuned", 0, 500, 8, ["END"], None]


@pytest.mark.parametrize(
    ("protocol", "path", "value"),
    [
        ("openai", "reasoning_effort", "medium"),
        ("responses", "reasoning effort", "medium"),
        ("anthropic", "thinking budget_tokens", 2000),
        ("gemini", "generationConfig thinkingConfig thinkingBudget", 2000),
        ("ollama", "think", True),
    ],
)
def test_reasoning_depth_goes_only_to_a_model_that_reasons(shared, protocol, path, value):
    name = f"deep-{protocol}"

    def sent(**more):
        slot = {"provider": name, "model_id": name, "reasoning_depth": 2, "max_tokens": 4000}
        found = asked_with(shared, **slot | more).body
        for key in path.split():
            found = (found or {}).get(key)
        return found

    add(shared, name, protocol)
    assert (sent(), sent(modality="reasoning")) == (None, value)
    add(shared, name, protocol, capabilities={"supports_reasoning": True})
    assert (sent(), sent(reasoning_depth=0)) == (value, None)


def test_a_model_without_structured_output_is_sent_no_schema(shared):
    for supported in (True, False):
        said = {"supports_tools": False, "supports_structured_output": supported}
        add(shared, "plain", capabilities=said)
        request = asked_with(shared, provider="plain", model_id="plain")

        assert ("response_format" in request.body) == supported and "read_file" in request.system

"""Providers and models."""

import pytest

PROVIDERS, MODELS = "/v1/infra/providers", "/v1/infra/models"
SECRETS = {"api_key": "sk-hidden", "custom_headers": {"X-Team": "hidden-team"}}


def prices(given, made):
    kinds = {"input": given, "output": made, "cached": given, "cache_write": given}
    return {f"{kind}_usd_per_mtok": price for kind, price in kinds.items()}


def entry(engine, **fields):
    return {"name": "Mine", "protocol": "openai", "base_url": f"{engine.provider.url}/v1", **fields}


def secrets_of(engine, provider):
    shown = engine.get(f"{PROVIDERS}/{provider}")
    return shown["has_api_key"], shown["has_custom_headers"]


def test_every_field_of_a_provider(shared):
    fields = entry(
        shared,
        id="full",
        icon="🐸",
        external_id="x-1",
        supports_steering_vectors=True,
        audio_model="whisper",
        locality="cloud",
    )
    defaults = {"temperature": 0.5, "api_key": "sk-hidden"}
    reply = shared.put(f"{PROVIDERS}/full", {**fields, **SECRETS, "defaultConfig": defaults})
    shown = shared.get(reply["_links"]["self"]["href"])

    assert (reply["status"], reply["id"]) == ("updated", "full")
    assert {name: shown[name] for name in fields} == fields
    assert (shown["api_key"], shown["default_config"]) == (None, {"temperature": 0.5})
    assert shown in shared.get(PROVIDERS) and "hidden" not in str(shown)
    assert not any(b"hidden" in file.read_bytes() for file in shared.data.glob("tadpole.db*"))

    shared.put(f"{PROVIDERS}/full", shown)
    assert shared.get(f"{PROVIDERS}/full") == shown


def test_locality_goes_by_the_address(shared):
    localities = {provider["id"]: provider["locality"] for provider in shared.get(PROVIDERS)}
    assert (localities["scripted"], localities["groq"]) == ("local", "cloud")


def test_secrets_reach_the_provider(shared):
    shared.put(f"{PROVIDERS}/keyed", entry(shared, **SECRETS))
    shared.complete("3", provider="keyed", model_id="any")
    headers = shared.provider.requests[0].headers

    assert (headers["authorization"], headers["x-team"]) == ("Bearer sk-hidden", "hidden-team")


@pytest.mark.parametrize(
    ("change", "left", "warnings"),
    [
        ({"name": "Renamed", "api_key": None}, (True, True), 0),
        ({"api_key": ""}, (False, True), 0),
        ({"custom_headers": {}}, (True, False), 0),
        ({"base_url": "{url}/other"}, (False, False), 2),
        ({"base_url": "{url}/other", "api_key": "sk-new"}, (True, False), 1),
    ],
)
def test_when_secrets_are_kept(shared, change, left, warnings):
    if "base_url" in change:
        change = {**change, "base_url": change["base_url"].format(url=shared.provider.url)}
    shared.put(f"{PROVIDERS}/changing", entry(shared, **SECRETS))
    reply = shared.put(f"{PROVIDERS}/changing", entry(shared, **change))

    assert (secrets_of(shared, "changing"), len(reply["warnings"])) == (left, warnings)


def test_every_field_of_a_model_whose_id_has_a_slash(shared):
    fields = {
        "id": "org/big:7b",
        "name": "org/big",
        "provider_id": "scripted",
        "modality": "reasoning",
        "rpm": 1,
        "rpd": 2,
        "tpm": 3,
        "tpd": 4,
        "input_usd_per_mtok": 0.15,
        "output_usd_per_mtok": 0.6,
    }
    capabilities = {"supportsTools": False, "context_window": 8192}
    reply = shared.put(f"{MODELS}/org%2Fbig:7b", {**fields, "capabilities": capabilities})
    path = reply["_links"]["self"]["href"]
    shown = shared.get(path)

    assert {name: shown[name] for name in fields} == fields
    assert shown["price"] == prices(0.15, 0.6)
    assert shown["capabilities"]["supports_tools"] is False
    assert shown["capabilities"]["context_window"] == 8192
    assert shown in shared.get(MODELS)
    assert shared.request("DELETE", path) == {"status": "deleted", "id": "org/big:7b"}


@pytest.mark.parametrize(
    ("locality", "price"),
    [("local", prices(0, 0)), ("cloud", None)],
)
def test_an_unpriced_model_is_free_only_at_home_and_goes_with_its_provider(shared, locality, price):
    shared.put(f"{PROVIDERS}/brief", entry(shared, locality=locality))
    shared.put(f"{MODELS}/unpriced", {"name": "unpriced", "provider_id": "brief"})
    assert shared.get(f"{MODELS}/unpriced")["price"] == price

    shared.request("DELETE", f"{PROVIDERS}/brief")
    assert shared.http.get(f"{MODELS}/unpriced").status_code == 404


def test_a_discovered_model_shows_what_was_learned(new_engine, provider):
    [model] = new_engine({"OLLAMA_HOST": provider.url}).start().get(MODELS)

    assert (model["name"], model["provider_id"], model["discovered"]) == (
        "scripted",
        "ollama",
        True,
    )
    assert model["capabilities"]["supports_tools"] and model["learned"]["context_window"] == 131072

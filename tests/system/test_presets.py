"""The shipped presets and catalogue, against a provider that has each vendor's habits."""

import json
import sqlite3
from pathlib import Path

import pytest

from tests.harness import ROOT, call, calls, say, steps

PRESETS = json.loads((ROOT / "defaults/providers.json").read_text())["providers"]
MODELS = json.loads((ROOT / "defaults/models.json").read_text())["models"]
PRICES = json.loads((ROOT / "defaults/prices.json").read_text())["prices"]
KEYS = {preset["key"]: f"key-of-{preset['id']}" for preset in PRESETS if "key" in preset}
ADDRESSES = {preset["address"] for preset in PRESETS if "address" in preset}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
THOUGHTS = ["First the files.", "Now the picture."]

SETTINGS = KEYS


def point(engine, preset, protocol="openai"):
    """Moves a preset to the scripted provider, which takes only that preset's key."""
    provider = engine.provider
    provider.key = f"key-of-{preset}"
    entry = {"name": preset, "protocol": preset, "base_url": provider.address(protocol)}
    engine.put(f"/v1/infra/providers/{preset}", entry)


def test_every_default_and_successor_is_priced_and_in_service():
    retired = {(row["provider"], row["match"]) for row in MODELS if "successor" in row}
    used = {(row["provider"], row["successor"]) for row in MODELS if "successor" in row}
    used |= {(one["id"], one["default_model"]) for one in PRESETS if "default_model" in one}

    assert {model for _, model in used} <= set(PRICES)
    assert not used & retired


@pytest.mark.parametrize(
    ("preset", "vendor", "protocol", "model", "replays"),
    [
        ("openai", "openai", "openai", None, False),
        ("openai", "openai", "openai", "gpt-5.6-luna", False),
        ("openai", "openai", "responses", "gpt-6-luna", True),
        ("azure", "azure", "openai", "gpt-4o-mini", False),
        ("azure", "azure", "responses", "gpt-6-luna", True),
        ("anthropic", None, "anthropic", None, True),
        ("anthropic", None, "anthropic", "claude-sonnet-5-5", True),
        ("google", None, "gemini", None, True),
        ("google", "google", "openai", None, False),
        ("groq", "groq", "openai", None, False),
        ("deepseek", "deepseek", "openai", None, True),
        ("mistral", "mistral", "openai", None, False),
        ("xai", "xai", "openai", None, False),
        ("perplexity", "perplexity", "responses", None, True),
        ("inception", None, "openai", None, False),
    ],
)
def test_a_vendor_refuses_nothing_and_charges_its_list_price(
    shared, preset, vendor, protocol, model, replays
):
    provider = shared.provider
    provider.vendor = vendor
    point(shared, preset, protocol)
    (shared.workspace() / "chart.png").write_bytes(PNG)
    (shared.workspace() / "note.md").write_text("A note.")
    counts = {"reasoning_tokens": 300, "cached_tokens": 200}
    reads = calls(call("list_files"), call("read_file", filename="note.md"))
    provider.script = steps(
        reads.but(reasoning=THOUGHTS[0], **counts),
        call("read_file", filename="chart.png").but(reasoning=THOUGHTS[1], **counts),
        say("A chart.").but(**counts),
    )
    shared.put("/v1/agents/2", {"temperature": 0.3, "budget_usd": 100})

    mission = shared.complete("2", provider=preset, **({"model_id": model} if model else {}))

    _, second, last = provider.requests
    assert (mission["result"], provider.refusals, last.protocol) == ("A chart.", [], protocol)
    assert second.results[1] == "A note."
    assert last.replayed == (THOUGHTS if replays else [])
    assert last.images == ([] if preset in ("groq", "inception") else [("image/png", PNG)])
    price, (taken, given) = PRICES[last.model], provider.tally()
    cost = (taken - 600) * price["input"] + 600 * price["cached"] + given * price["output"]
    assert (mission["input_tokens"], mission["output_tokens"]) == (taken, given)
    assert mission["cost_usd"] == pytest.approx(cost / 1e6, abs=3e-6)  # each call is rounded up


def test_a_retired_model_is_replaced_only_at_the_vendor_that_retired_it(shared):
    point(shared, "deepseek")
    shared.complete("2", provider="deepseek", model_id="deepseek-chat")
    shared.provider.key = None
    shared.complete("2", provider="scripted", model_id="deepseek-chat")

    assert [one.model for one in shared.provider.requests] == ["deepseek-flash", "deepseek-chat"]


def test_every_setting_is_listed_and_no_child_has_a_key(shared):
    example = (ROOT / ".env.example").read_text()
    listed = {one["name"]: one for one in shared.get("/v1/env-schema")["variables"]}

    for name in (*KEYS, *ADDRESSES):
        assert f"\n# {name}=\n" in example
        assert listed[name]["sensitive"] == listed[name]["isSet"] == (name in KEYS)
    for name, pid in shared.pids().items():
        assert name == "up" or b"key-of-" not in Path(f"/proc/{pid}/environ").read_bytes()


def test_addresses_come_from_the_settings(new_engine, provider):
    engine = new_engine({"AZURE_OPENAI_API_KEY": "azure-key"}).start()
    for preset in (one for one in PRESETS if "address" in one):
        mission = engine.finish("2", provider=preset["id"], model_id="gpt-4o-mini")
        assert f"has no address. Set {preset['address']} in .env" in mission["error"]

    engine.stop()
    refused = engine.cli("up", env={"VLLM_BASE_URL": "gpu-server"})
    assert refused.returncode == 1 and "VLLM_BASE_URL must be an address such as" in refused.stderr

    engine.restart(
        AZURE_OPENAI_ENDPOINT=f"{provider.url}/",
        LLAMACPP_BASE_URL=provider.url,
        VLLM_BASE_URL=provider.address(),
        VLLM_API_KEY="vllm-key",
    )
    free = engine.complete("2", provider="llamacpp", model_id="gpt-4o-mini")
    assert free["cost_usd"] == 0 and "authorization" not in provider.requests[-1].headers
    assert engine.get("/v1/infra/providers/llamacpp")["concurrency"] == 3
    provider.key = "vllm-key"
    engine.complete("2", provider="vllm", model_id="any")
    provider.vendor, provider.key = "azure", "azure-key"
    assert engine.complete("2", provider="azure", model_id="gpt-4o-mini")["cost_usd"] > 0


def test_an_older_data_folder_gains_new_presets_but_not_deleted_ones(new_engine):
    engine = new_engine().start()
    for name in ("azure", "together"):
        engine.request("DELETE", f"/v1/infra/providers/{name}")
    engine.stop()
    database = sqlite3.connect(engine.data / "tadpole.db")
    database.executescript(
        "DELETE FROM presets WHERE id = 'azure'; DELETE FROM meta WHERE key = 'loaded presets'"
    )
    database.close()

    listed = {one["id"] for one in engine.start().get("/v1/infra/providers")}

    assert listed == {preset["id"] for preset in PRESETS} - {"together"}


def test_reasoning_that_no_limit_covers_is_held_for(shared):
    entry = {"name": "xAI", "protocol": "xai", "api_key": "xai-test-key"}
    shared.put("/v1/infra/providers/xai", {**entry, "base_url": f"{shared.provider.url}/v1"})
    grok = {"provider": "xai", "model_id": "grok-4.5"}

    assert shared.finish("3", budget_usd=0.2, **grok)["status"] == "budget_exceeded"
    assert not shared.provider.requests
    shared.complete("3", budget_usd=0.5, **grok)


def test_a_row_for_an_unknown_provider_stops_the_start(new_engine):
    engine = new_engine()
    engine.data.mkdir()
    rows = [{"match": "a", "provider": " Groq"}, {"match": "b", "provider": "grok"}]
    (engine.data / "models.json").write_text(json.dumps({"models": rows}))

    done = engine.cli("up")

    assert done.returncode == 1
    assert 'Entry 2 names the provider "grok"' in done.stderr

"""An engine on a real local server: the Ollama at OLLAMA_HOST, and the llama.cpp server at
LLAMACPP_BASE_URL if that is set."""

import os

import pytest

from tests.harness import RELEASE_BIN, Engine, wait_until

PASSED_ON = ("OLLAMA_CONTEXT_LENGTH", "DEFAULT_MODEL", "MAX_OUTPUT_TOKENS", "MAX_TURNS")
ADDRESSES = {
    "ollama": ("OLLAMA_HOST", "127.0.0.1:11434"),
    "llamacpp": ("LLAMACPP_BASE_URL", None),
}


@pytest.fixture(scope="session", params=ADDRESSES)
def live(request, tmp_path_factory):
    """`live.server` is the provider's id, and `live.model` its model."""
    server = request.param
    setting, usual = ADDRESSES[server]
    address = os.environ.get(setting) or usual
    if not address:
        pytest.skip(f"{setting} is not set")
    settings = {name: os.environ[name] for name in PASSED_ON if os.environ.get(name)}
    settings |= {setting: address, "DEFAULT_PROVIDER": server}

    with Engine(tmp_path_factory.mktemp(server), settings, programs=RELEASE_BIN) as engine:
        engine.start().http.timeout = 900
        synced = engine.http.post(f"/v1/infra/providers/{server}/sync", json={})
        if not synced.is_success or not synced.json()["discovered"]:
            pytest.fail(
                f"No model is served at {address}: {synced.text}\nSee docs/local-models.md.",
                pytrace=False,
            )
        default = wait_until(lambda: engine.get("/v1/engine/health")["default_model"], "a model")
        engine.server, engine.model = server, default["model"]
        print(f"\n{server}: {engine.model}", flush=True)
        yield engine

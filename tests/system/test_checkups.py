"""Test Trace and sync say what is wrong, in words a user can act on, and guard keys."""

import contextlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.harness import Gate, call, http_error, say, wait_until
from tests.harness.engine import reserve_port
from tests.harness.library import Library

PROVIDERS = "/v1/infra/providers"
SETTINGS = {"TADPOLE_LEASE_SECS": 3}
READY = call("report_ready", word="tadpole")
KEY = "sk-the-right-key"


@pytest.fixture
def server(shared):
    """Stored by save() as the provider "p"."""
    with Library() as scripted:
        scripted.script = READY
        yield scripted
        shared.http.delete(f"{PROVIDERS}/p")
        shared.put("/v1/oversight/settings", {"privacy_mode": False})


def save(engine, server, protocol="openai", **fields):
    entry = {"name": "P", "protocol": protocol, "base_url": server.address(protocol)}
    engine.put(f"{PROVIDERS}/p", {**entry, **fields})


def trace(engine, provider="p", **body):
    return engine.http.post(f"{PROVIDERS}/{provider}/test", json=body or None)


def models(engine):
    return {m["name"]: m for m in engine.get("/v1/infra/models") if m["provider_id"] == "p"}


def problem(reply, status, code):
    assert (reply.status_code, reply.json().get("error_code")) == (status, code), reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert isinstance(reply.json()["steps"], list)
    return reply.json()["detail"]


def last_egress(engine):
    entries = engine.get("/v1/oversight/security/egress")["data"]
    entry = next(entry for entry in entries if "errand" in entry["detail"])
    return entry["kind"], entry["subject"], entry["detail"]["purpose"]


def rows(engine, sql):
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as database:
        return database.execute(sql).fetchall()


@pytest.mark.parametrize("protocol", ["openai", "anthropic", "gemini", "ollama"])
def test_a_trace_makes_one_small_call_and_remembers_its_tools(shared, server, protocol):
    server.key = KEY
    save(shared, server, protocol, api_key=KEY)

    reply = trace(shared, model_id="scripted").raise_for_status().json()

    assert (reply["status"], reply["model"], reply["calls_tools"]) == ("success", "scripted", True)
    assert [step["ok"] for step in reply["steps"]] == [True] * 3
    assert [(one.tools, one.max_output) for one in server.requests] == [(["report_ready"], 1024)]
    assert models(shared)["scripted"]["learned"]["calls_tools"] is True
    assert last_egress(shared) == ("egress", "127.0.0.1", "testing a provider")


@pytest.mark.parametrize(
    ("script", "calls_tools"),
    [
        (say("I am ready."), False),
        (http_error(400, "scripted does not support tools"), False),
        (say("Let me think").but(finish="length"), None),
    ],
)
def test_what_a_model_does_outweighs_what_its_list_claims(shared, server, script, calls_tools):
    server.script = script
    save(shared, server, "ollama")

    assert trace(shared).json()["calls_tools"] is calls_tools
    shared.post(f"{PROVIDERS}/p/sync")
    assert models(shared)["scripted"]["capabilities"]["supports_tools"] is (calls_tools is None)


def test_unsaved_values_are_tried_and_not_kept(shared, server):
    server.key = KEY
    gate = Gate()
    server.script = READY.after(gate)

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(
            trace, shared, protocol="openai", base_url=server.address(), api_key=KEY
        )
        gate.wait_for(1)
        for file in shared.data.glob("tadpole.db*"):
            assert KEY.encode() not in file.read_bytes()
        gate.open()

    assert waiting.result().json()["calls_tools"] is True
    assert shared.http.get(f"{PROVIDERS}/p").status_code == 404
    assert rows(shared, "SELECT id FROM errands WHERE secrets IS NOT NULL") == []
    assert trace(shared).status_code == 404


def test_a_stored_secret_goes_to_no_address_from_the_request(new_engine):
    engine = new_engine({"GROQ_API_KEY": "from-the-settings"}).start()
    with Library() as own, Library() as other:
        own.script = other.script = READY
        save(engine, own, api_key=KEY, custom_headers={"X-Team": "header-secret"})

        trace(engine, base_url=other.address()).raise_for_status()
        trace(engine, "groq", base_url=other.address(), model_id="scripted").raise_for_status()
        trace(engine, base_url=own.address() + "/").raise_for_status()

        assert not any({"authorization", "x-team"} & set(seen) for _, seen in other.visits)
        assert own.requests[0].headers["authorization"] == f"Bearer {KEY}"
        assert [model["provider_id"] for model in engine.get("/v1/infra/models")] == ["p"]


@pytest.mark.parametrize("protocol", ["openai", "anthropic", "gemini"])
def test_a_missing_or_refused_key(shared, server, protocol):
    server.key = KEY
    save(shared, server, protocol)

    assert "Enter one" in problem(trace(shared, model_id="scripted"), 400, "PROVIDER-NO-KEY")
    refused = trace(shared, model_id="scripted", api_key="a-wrong-key")
    assert "refused the API key" in problem(refused, 401, "PROVIDER-REFUSED")
    assert not refused.json()["steps"][-1]["ok"] and "a-wrong-key" not in refused.text


def test_a_vendor_with_no_key_is_not_asked(shared, server):
    save(shared, server, locality="cloud")

    assert "GROQ_API_KEY" in problem(trace(shared, protocol="groq"), 400, "PROVIDER-NO-KEY")
    assert server.connections == 0


def test_a_wrong_address_or_protocol(shared, server):
    save(shared, server)
    server.pages["/site/v1/models"] = (200, "<html>Welcome</html>")
    server.pages["/api/tags"] = (404, {"error": "Not found"})

    def detail(code, **body):
        return problem(trace(shared, **body), 500, code)

    with reserve_port() as closed:
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "the server is running" in detail("PROVIDER-UNREACHABLE", base_url=url)
        assert "ollama serve" in detail("PROVIDER-UNREACHABLE", base_url=url, protocol="ollama")
    for named in ({}, {"model_id": "scripted"}):
        url = f"{server.url}/api"
        assert f"try {url}/v1." in detail("PROVIDER-PROTOCOL", base_url=url, **named)
    assert "a web page" in detail("PROVIDER-PROTOCOL", base_url=f"{server.url}/site/v1")
    assert "protocol openai" in detail("PROVIDER-PROTOCOL", protocol="ollama")
    plain = shared.url.replace("http:", "https:")
    assert "http://" in detail("PROVIDER-UNREACHABLE", base_url=plain)


@pytest.mark.parametrize(
    ("protocol", "script", "status", "code", "words"),
    [
        ("openai", http_error(404, "No such model"), 400, "MODEL-NOT-FOUND", "It has: scripted."),
        ("ollama", http_error(404, "not found"), 400, "MODEL-NOT-FOUND", "ollama pull other"),
        ("openai", http_error(429, "You exceeded your quota"), 429, "PROVIDER-QUOTA", "credit"),
        ("openai", http_error(503, "Overloaded"), 500, "PROVIDER-FAILED", "Overloaded"),
    ],
)
def test_a_call_that_fails(shared, server, protocol, script, status, code, words):
    server.script = script
    save(shared, server, protocol)

    assert words in problem(trace(shared, model_id="other"), status, code)
    assert len(server.requests) == 1 and "other" not in models(shared)


def test_no_cloud_model_is_called_unasked(shared, server):
    save(shared, server, locality="cloud")
    shared.post(f"{PROVIDERS}/p/sync")

    reply = trace(shared).json()
    assert (reply["model"], reply["calls_tools"], server.requests) == (None, None, [])
    assert "Name a model" in reply["message"]


def test_privacy_mode_breaks_off_a_trace_and_blocks_the_next(shared, server):
    gate = Gate()
    server.script = READY.after(gate)
    save(shared, server, locality="cloud")

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(trace, shared, model_id="scripted")
        gate.wait_for(1)
        shared.put("/v1/oversight/settings", {"privacy_mode": True})
        gate.wait_for(0)
    visits = len(server.visits)

    assert "Privacy mode" in problem(waiting.result(), 403, "PRIVACY-BLOCKED")
    problem(shared.http.post(f"{PROVIDERS}/p/sync"), 403, "PRIVACY-BLOCKED")
    assert last_egress(shared) == ("egress_blocked", "127.0.0.1", "listing models")
    assert len(server.visits) == visits
    gate.open()
    assert trace(shared, locality="local").json()["calls_tools"]


def test_a_client_that_hangs_up_ends_its_trace(shared, server):
    gate = Gate()
    server.script = READY.after(gate)
    save(shared, server)

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(shared.http.post, f"{PROVIDERS}/p/test", timeout=2)
        gate.wait_for(1)
        assert isinstance(waiting.exception(), httpx.ReadTimeout)
    gate.wait_for(0)


def test_a_trace_outlives_the_keeper_and_one_worker_but_not_two(shared, server):
    gate = Gate()
    server.script = READY.after(gate)
    save(shared, server)

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(trace, shared)
        gate.wait_for(1)
        shared.kill("keeper")
        shared.kill("worker-1")
        wait_until(lambda: len(server.requests) == 2, "the second try")
        shared.kill("worker-1")

    assert "2 times" in problem(waiting.result(), 503, "UNAVAILABLE")
    assert len(server.requests) == 2
    wait_until(lambda: shared.get("/v1/engine/health")["workers"], "a worker")


def test_with_no_worker_it_says_so(new_engine):
    engine = new_engine({"TADPOLE_WORKERS": 0}).start()

    for reply in (
        trace(engine, "ollama"),
        engine.http.post("/v1/infra/model-store/pull", json={"tag": "qwen3:8b"}),
    ):
        assert reply.status_code == 503 and "--workers" in reply.json()["detail"]


@pytest.mark.parametrize("protocol", ["openai", "anthropic", "gemini"])
def test_sync_reads_every_page_and_leaves_the_operators_models(shared, server, protocol):
    server.key, server.page_size = KEY, 2
    server.models = dict.fromkeys("abcde", ["completion"])
    save(shared, server, protocol, base_url=server.url)
    for name in ("a", "unlisted"):
        own = {"name": name, "provider_id": "p", "capabilities": {"context_window": 777}}
        shared.put(f"/v1/infra/models/own-{name}", own)

    first = shared.post(f"{PROVIDERS}/p/sync", {"api_key": KEY})
    del server.models["e"]
    second = shared.post(f"{PROVIDERS}/p/sync", {"api_key": KEY})

    assert [(one["added"], one["discovered"]) for one in (first, second)] == [(4, 5), (0, 4)]
    assert sorted(models(shared)) == [*"abcd", "unlisted"]
    assert models(shared)["a"]["capabilities"]["context_window"] == 777
    problem(shared.http.post(f"{PROVIDERS}/p/sync"), 400, "PROVIDER-NO-KEY")


def test_sync_learns_what_a_keyless_llama_cpp_serves(shared, server):
    entry = {"id": "tiny.gguf", "owned_by": "llamacpp", "meta": {"n_ctx_train": 131072}}
    props = {
        "default_generation_settings": {"n_ctx": 4096},
        "modalities": {"vision": True},
        "chat_template_caps": {"supports_tools": False},
    }
    server.pages = {"/v1/models": (200, {"data": [entry]}), "/props": (200, props)}
    save(shared, server)

    shared.post(f"{PROVIDERS}/p/sync")

    learned = models(shared)["tiny.gguf"]["learned"]
    assert learned == {"context_window": 4096, "supports_vision": True, "supports_tools": False}


def test_a_locked_vault_lets_no_sync_redirect_a_key(shared, server):
    server.models = {"elsewhere": ["completion"]}
    save(shared, server, api_key=KEY)
    shared.create_agent("keyed", model_id="elsewhere", api_key="the-agents-key")
    shared.put("/v1/vault/password", {"new_password": "correct horse"})
    shared.post("/v1/vault/lock")

    assert "vault is locked" in problem(shared.http.post(f"{PROVIDERS}/p/sync"), 423, "LOCKED")
    assert trace(shared).json()["remembered"] is False
    assert models(shared) == {}

    shared.post("/v1/vault/unlock", {"password": "correct horse"})
    assert shared.post(f"{PROVIDERS}/p/sync")["added"] == 1


def test_only_the_tools_declaration_gives_its_name_away(shared):
    shared.post(f"{PROVIDERS}/scripted/test", {"model_id": "scripted"})

    (request,) = shared.provider.requests
    assert request.tools[0] not in str(request.body["messages"])

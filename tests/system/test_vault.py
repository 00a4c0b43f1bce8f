"""The master password, and that no provider key is ever found in clear."""

import base64
import contextlib
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.harness import Gate, call, http_error, say, steps, wait_until

PASSWORD = "correct horse"
PROVIDERS = "/v1/infra/providers"
RESET = {"confirm": "erase all keys"}


def put_provider(engine, provider_id, **fields):
    entry = {"name": provider_id, "protocol": "openai", "base_url": f"{engine.provider.url}/v1"}
    return engine.http.put(f"{PROVIDERS}/{provider_id}", json={**entry, **fields})


def unlock(engine, password=PASSWORD):
    return engine.http.post("/v1/vault/unlock", json={"password": password})


def fill_and_lock(engine):
    put_provider(engine, "scripted", api_key="provider-key").raise_for_status()
    put_provider(engine, "headed", custom_headers={"X-Team": "header-key"}).raise_for_status()
    put_provider(engine, "plain").raise_for_status()
    put_provider(engine, "groq", protocol="groq").raise_for_status()
    engine.create_agent("keyed", provider="plain", model_id="scripted", api_key="agent-key")
    engine.put("/v1/agents/3", {"model_config2": {"provider": "plain", "api_key": "second-key"}})
    engine.put("/v1/vault/password", {"new_password": PASSWORD})
    assert engine.post("/v1/vault/lock")["locked"]
    return engine


@pytest.fixture
def locked(start_engine):
    return fill_and_lock(start_engine(GROQ_API_KEY="setting-key", DEFAULT_PROVIDER="scripted"))


def keys_sent(engine, agent_id, **fields):
    engine.complete(agent_id, **fields)
    return engine.provider.requests[-1].headers.get("authorization")


def test_a_locked_vault_refuses_every_edit_of_a_key(locked):
    elsewhere = f"{locked.provider.url}/elsewhere"
    about = {"name": "New", "role": "R", "department": "D", "description": "D", "status": "idle"}
    before = locked.get(PROVIDERS), locked.get_all("/v1/agents")

    def put_agent(agent_id, **fields):
        return locked.http.put(f"/v1/agents/{agent_id}", json={"role": "Changed", **fields})

    replies = {
        "set": put_provider(locked, "new", api_key="another"),
        "replace": put_provider(locked, "scripted", api_key="another"),
        "remove": put_provider(locked, "scripted", api_key=""),
        "move": put_provider(locked, "scripted", base_url=elsewhere),
        "delete": locked.http.delete(f"{PROVIDERS}/scripted"),
        "set headers": put_provider(locked, "plain", custom_headers={"X-Team": "another"}),
        "remove headers": put_provider(locked, "headed", custom_headers={}),
        "move a setting's key": put_provider(locked, "groq", protocol="groq", base_url=elsewhere),
        "move an agent's provider": put_provider(locked, "plain", base_url=elsewhere),
        "create agent": locked.http.post("/v1/agents", json={"id": "n", **about, "api_key": "k"}),
        "set agent's": put_agent("1", api_key="another"),
        "remove agent's": put_agent("keyed", api_key=""),
        "move agent's": put_agent("keyed", base_url=elsewhere),
        "empty a slot": put_agent("3", model_config2=None),
        "delete agent": locked.http.delete("/v1/agents/keyed"),
    }

    assert {name: reply.status_code for name, reply in replies.items()} == dict.fromkeys(
        replies, 423
    )
    assert "/v1/vault/unlock" in replies["set"].json()["detail"]
    assert (locked.get(PROVIDERS), locked.get_all("/v1/agents")) == before
    assert keys_sent(locked, "1") == "Bearer provider-key"
    assert keys_sent(locked, "keyed") == "Bearer agent-key"


def test_other_work_goes_on_while_it_is_locked(locked):
    put_provider(locked, "scripted", name="Renamed").raise_for_status()
    put_provider(locked, "keyless").raise_for_status()
    locked.request("DELETE", f"{PROVIDERS}/keyless")
    locked.put("/v1/agents/keyed", {"role": "Changed", "temperature": 0.5})
    locked.request("DELETE", f"/v1/agents/{locked.create_agent('keyless')}")
    locked.add_model("another")

    assert keys_sent(locked, "1", api_key="task-key") == "Bearer task-key"
    assert locked.get("/v1/vault")["locked"]


def test_a_key_that_follows_the_default_provider_cannot_be_drawn_away(engine):
    engine.create_agent("keyed", model_id="later", api_key="agent-key")
    put_provider(engine, "other", base_url=f"{engine.provider.url}/other").raise_for_status()
    engine.put("/v1/vault/password", {"new_password": PASSWORD})
    engine.post("/v1/vault/lock")

    model = {"name": "later", "provider_id": "other"}
    assert engine.http.put("/v1/infra/models/later", json=model).status_code == 423


def test_a_password_is_set_changed_and_removed(engine):
    def change(**body):
        return engine.http.put("/v1/vault/password", json=body).status_code

    def remove(password):
        body = {"password": password}
        return engine.http.request("DELETE", "/v1/vault/password", json=body).status_code

    state = engine.get("/v1/vault")
    assert (state["has_password"], state["locked"]) == (False, False)
    assert unlock(engine).status_code == engine.http.post("/v1/vault/lock").status_code == 409
    assert change(new_password="ééééééé") == 422
    assert change(new_password="the first one") == 200

    assert change(new_password=PASSWORD) == 422
    assert change(password="wrong", new_password=PASSWORD) == 403
    assert change(password="the first one", new_password=PASSWORD) == 200
    engine.post("/v1/vault/lock")

    assert remove("the first one") == 403
    assert remove(PASSWORD) == 200
    assert engine.get("/v1/vault") == state
    assert put_provider(engine, "scripted", api_key="a-new-key").is_success


def test_an_edit_keeps_it_open_and_a_restart_or_time_locks_it(locked):
    first = unlock(locked).json()["locks_at"]

    def edit_postpones():
        put_provider(locked, "scripted", api_key="another").raise_for_status()
        return locked.get("/v1/vault")["locks_at"][:19] > first[:19]

    wait_until(edit_postpones, "a later lock")

    locked.restart(VAULT_LOCK_SECS=1)
    assert locked.get("/v1/vault")["locked"]

    unlock(locked).raise_for_status()
    wait_until(lambda: locked.get("/v1/vault")["locked"], "the vault to lock")
    assert put_provider(locked, "scripted", api_key="").status_code == 423


def test_wrong_guesses_are_slowed_however_they_are_sent(locked):
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda _: unlock(locked, "wrong").status_code, range(8)))
    while statuses.count(403) < 3:
        statuses.append(unlock(locked, "wrong").status_code)

    refusal = unlock(locked)

    assert set(statuses) <= {403, 429}
    assert refusal.status_code == 429 and int(refusal.headers["retry-after"]) >= 1
    assert locked.get("/v1/vault")["locked"]
    wait_until(lambda: unlock(locked).is_success, "the pause to end")


def test_a_reset_erases_what_came_through_the_api(locked):
    gate = Gate()
    locked.provider.script = steps(call("list_files").after(gate), say("Done."))
    running = locked.send("keyed")
    gate.wait_for(1)
    for body in ({}, {"confirm": "yes"}):
        assert locked.http.post("/v1/vault/reset", json=body).status_code == 422

    state = locked.post("/v1/vault/reset", RESET)
    gate.open()

    assert (state["has_password"], state["locked"]) == (False, False)
    assert state["erased"] == {"providers": 2, "agents": 2, "mcp_servers": 0, "secrets": 0}
    left = [row for row in locked.get(PROVIDERS) if row["has_api_key"] or row["has_custom_headers"]]
    assert [row["id"] for row in left] == ["groq"]
    assert '"has_api_key": true' not in json.dumps(locked.get_all("/v1/agents"))
    locked.wait(running, ["completed"])
    assert "authorization" not in locked.provider.requests[-1].headers
    assert keys_sent(locked, "1", provider="groq", model_id="scripted") == "Bearer setting-key"


def disguises(secret):
    """In clear, in hex, and in base64 at each of the three alignments."""
    plain = secret.encode()
    shifted = (base64.b64encode(bytes(shift) + plain)[4:-4] for shift in range(3))
    return [plain, plain.hex().encode(), plain.hex().upper().encode(), *shifted]


@contextlib.contextmanager
def monitoring(engine, capture):
    with capture.open("wb") as output:
        words = ["redis-cli", "-s", "run/redis.sock", "monitor"]
        monitor = subprocess.Popen(words, cwd=engine.data, stdout=output)
    try:
        wait_until(lambda: b"OK" in capture.read_bytes(), "MONITOR to start")
        yield
        engine.redis("echo", "that-was-all")
        wait_until(lambda: b"that-was-all" in capture.read_bytes(), "MONITOR to catch up")
    finally:
        monitor.terminate()
        monitor.wait()


def every_get(engine, ids):
    """Each GET route of the OpenAPI document, with each of the ids."""
    for path, methods in engine.get("/v1/openapi.json")["paths"].items():
        if "get" in methods:
            for url in {re.sub(r"{\w+}", one, path) for one in ids}:
                yield url, engine.http.get(url, params={"per_page": 100})


def test_no_key_is_found_anywhere(start_engine, provider, tmp_path):
    keys = {
        source: f"sk-{source}-7Qx2Lm9Zr4Tb8Vw1"
        for source in ("provider", "header", "slot", "spare", "task", "setting", "password")
    }
    engine = start_engine(GROQ_API_KEY=keys["setting"], DEFAULT_PROVIDER="scripted")
    replies = []
    engine.http.event_hooks["response"].append(replies.append)

    def echo(request):
        sent = f"{request.headers['authorization']} {request.headers.get('x-team')}"
        return http_error(401, f"Incorrect API key provided: {sent}")

    with monitoring(engine, tmp_path / "monitor"), engine.watch() as watcher:
        engine.put("/v1/vault/password", {"new_password": keys["password"]})
        headers = {"X-Team": keys["header"]}
        put_provider(engine, "scripted", api_key=keys["provider"], custom_headers=headers)
        put_provider(engine, "groq", protocol="groq")
        engine.create_agent("keyed", apiKey=keys["slot"], modelConfig2={"apiKey": keys["spare"]})
        ways = [
            ("1", {}),
            ("keyed", {}),
            ("1", {"api_key": keys["task"]}),
            ("1", {"provider": "groq", "model_id": "scripted"}),
        ]
        provider.script = steps(call("write_file", filename="a.md", content="A."), say("Done."))
        missions = [engine.complete(agent, **fields) for agent, fields in ways]
        provider.script = echo
        missions += [engine.finish(agent, **fields) for agent, fields in ways]
        watcher.wait_for("mission:finished", mission_id=missions[-1]["id"])

    sent = json.dumps([request.headers for request in provider.requests])
    assert {source for source, key in keys.items() if key not in sent} == {"password"}
    assert all("Incorrect API key provided" in mission["error"] for mission in missions[4:])

    ids = ["1", "keyed", "scripted", "groq", "cl-command", *(mission["id"] for mission in missions)]
    assert sum(reply.is_success for _, reply in every_get(engine, ids)) > len(ids)
    assert engine.redis("save") == "OK"
    places = {
        "replies": b"".join(reply.content + repr(reply.headers.raw).encode() for reply in replies),
        "events": repr([watcher.events, watcher.pulses]).encode(),
        "prompts": repr([request.body for request in provider.requests]).encode(),
    }
    for name, pid in engine.pids().items():
        if name != "up":
            places[f"{name}'s environment"] = Path(f"/proc/{pid}/environ").read_bytes()
    for moment in ("running", "stopped"):
        for file in tmp_path.rglob("*"):
            with contextlib.suppress(FileNotFoundError):
                places[f"{file}, {moment}"] = file.read_bytes() if file.is_file() else b""
        engine.stop()

    for expected in ("tadpole.db-wal", "dump.rdb", "monitor", "engine.log", "nginx.log"):
        assert any(f"/{expected}," in place for place in places)
    assert not [
        (source, place)
        for source, key in keys.items()
        for place, content in places.items()
        if any(disguise in content for disguise in disguises(key))
    ]


def test_a_key_quoted_without_its_headers_scheme_is_hidden(engine, provider):
    put_provider(engine, "scripted", custom_headers={"Authorization": "Token sk-7Qx2Lm9Zr4"})
    provider.script = http_error(401, "Incorrect API key: sk-7Qx2Lm9Zr4")

    error = engine.finish("3")["error"]

    assert "Incorrect API key: ***" in error and "7Qx2" not in error

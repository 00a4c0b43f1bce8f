"""Sessions and one-time links."""

import contextlib
import re
import sqlite3
from datetime import datetime, timezone

import httpx
import pytest

from tests.harness import streams
from tests.harness.namespace import PUBLIC, isolated

MINUTE, DAY = 60, 86400


def status_with(engine, token, method="GET", path="/v1/agents", **options):
    headers = {"Authorization": f"Bearer {token}"}
    return engine.http.request(method, path, headers=headers, **options).status_code


def redeem(engine, code):
    return httpx.post(
        f"{engine.url}/v1/auth/redeem", json={"code": code}, trust_env=False, verify=False
    )


def code_in(engine, text):
    return re.search(rf"{engine.url}/#/signin\?code=(\w+)$", text, re.MULTILINE)[1]


def seconds_left(made):
    end = datetime.fromisoformat(made["expires_at"].replace("Z", "+00:00"))
    return (end - datetime.now(timezone.utc)).total_seconds()


def test_a_session_works_wherever_the_token_does_until_it_ends(shared):
    session = shared.post("/v1/auth/sessions")
    token, other = session["token"], shared.post("/v1/auth/sessions")["token"]

    assert seconds_left(session) == pytest.approx(30 * DAY, abs=5 * MINUTE)
    assert status_with(shared, token) == 200
    assert status_with(shared, token, "PUT", "/v1/clusters/cl-command/files/a", content="a") == 200
    for renewal in ("sessions", "links"):
        assert status_with(shared, token, "POST", f"/v1/auth/{renewal}") == 403
    with streams.watch(shared.url, token, pulse=True) as watcher:
        watcher.wait_for_pulse()

    assert status_with(shared, token, "DELETE", "/v1/auth/sessions/current") == 200
    assert status_with(shared, shared.token, "DELETE", "/v1/auth/sessions/current") == 404
    assert [status_with(shared, one) for one in (token, other, shared.token)] == [401, 200, 200]


def test_a_link_works_once_and_leaves_no_trace(engine):
    printed = engine.cli("link")
    codes = [code_in(engine, engine.output), code_in(engine, printed.stdout)]
    assert "15 minutes" in engine.output and "15 minutes" in printed.stderr
    assert status_with(engine, codes[0]) == 401

    with engine.watch() as watcher:
        tokens = [redeem(engine, code).json()["token"] for code in codes]
        watcher.wait_for("engine:changed", path="/v1/auth/redeem")

    assert [status_with(engine, token) for token in tokens] == [200, 200]
    for wrong in (*codes, tokens[0], engine.token):
        refusal = redeem(engine, wrong)
        assert refusal.status_code == 401 and "tadpole link" in refusal.json()["detail"]
    assert str(engine.get_all("/v1/oversight/security/audit-trail")).count("/v1/auth/redeem") >= 2
    stored = b"".join(path.read_bytes() for path in engine.data.rglob("*") if path.is_file())
    for secret in (*codes, *tokens):
        assert secret.encode() not in stored and secret not in f"{engine.log}{watcher.events}"


def test_they_outlive_a_restart_but_not_the_token(start_engine):
    engine = start_engine(NEURAL_TOKEN="first")
    token, code = engine.post("/v1/auth/sessions")["token"], engine.post("/v1/auth/links")["code"]

    assert status_with(engine.restart(), token) == 200
    assert status_with(engine.restart(NEURAL_TOKEN="second"), token) == 401
    assert status_with(engine.restart(NEURAL_TOKEN="first"), token) == 401
    assert redeem(engine, code).status_code == 401


def test_they_expire(shared):
    def age(seconds):
        with contextlib.closing(sqlite3.connect(shared.data / "tadpole.db")) as db, db:
            db.execute("UPDATE sessions SET expires_at = expires_at - ?", [seconds * 1000])

    token, link = shared.post("/v1/auth/sessions")["token"], shared.post("/v1/auth/links")
    assert seconds_left(link) == pytest.approx(15 * MINUTE, abs=MINUTE)

    age(15 * MINUTE)
    assert (redeem(shared, link["code"]).status_code, status_with(shared, token)) == (401, 200)
    age(30 * DAY)
    assert status_with(shared, token) == 401


def test_only_the_newest_are_kept(shared):
    code = shared.post("/v1/auth/links")["code"]
    tokens = [shared.post("/v1/auth/sessions")["token"] for _ in range(101)]

    assert [status_with(shared, tokens[at]) for at in (0, 1, 100)] == [401, 200, 200]
    assert redeem(shared, code).status_code == 201


@isolated
def test_wrong_codes_bar_an_address_and_an_ended_session_does_not(start_engine):
    engine = start_engine(BIND_ADDRESS="0.0.0.0")
    ended = engine.post("/v1/auth/sessions")["token"]
    assert status_with(engine, ended, "DELETE", "/v1/auth/sessions/current") == 200

    with httpx.Client(base_url=f"http://{PUBLIC[0]}:{engine.port}/v1", trust_env=False) as remote:
        stale = [
            remote.get("/agents", headers={"Authorization": f"Bearer {ended}"}) for _ in range(6)
        ]
        wrong = [remote.post("/auth/redeem", json={"code": "wrong"}) for _ in range(6)]

    assert [reply.status_code for reply in stale + wrong] == [401] * 11 + [429]

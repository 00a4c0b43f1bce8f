"""Rate limits, failed sign-ins, uploads, headers, origins and slow readers."""

import contextlib
import http.client
import re
import socket
from pathlib import Path

import httpx
import pytest

from tests.harness import PATIENCE, RELEASE_BIN, wait_until
from tests.harness.namespace import PUBLIC, PUBLIC_V6, isolated, needs_ipv6
from tests.harness.people import with_token

UPLOAD = "/v1/clusters/cl-command/files/big.bin"
SOCKET = "/v1/engine/ws"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
MIB = 2**20


@contextlib.contextmanager
def opened(engine, method, path, headers=None, token=None, source="127.0.0.1"):
    """Sends only a request's head, from `source`. Gives the socket and the reply."""
    sent = {"Host": f"127.0.0.1:{engine.port}", **(headers or {})}
    if token != "":
        sent["Authorization"] = f"Bearer {token or engine.token}"
    lines = "".join(f"{name}: {value}\r\n" for name, value in sent.items())
    with socket.create_connection((source, engine.port), PATIENCE, (source, 0)) as connection:
        connection.sendall(f"{method} {path} HTTP/1.1\r\n{lines}\r\n".encode())
        with contextlib.closing(http.client.HTTPResponse(connection, method=method)) as reply:
            reply.begin()
            yield connection, reply


def ask(engine, method="GET", path="/v1/agents", headers=None, **options):
    with opened(engine, method, path, headers, **options) as (_, reply):
        body = reply.read() if reply.length else b""
        return httpx.Response(reply.status, headers=reply.getheaders(), content=body)


def announce_upload(engine, method="PUT", headers=None, **options):
    """The body is never sent, so any answer was given without it."""
    return ask(engine, method, UPLOAD, {"Content-Length": 200 * MIB, **(headers or {})}, **options)


def assert_problem(reply, status):
    assert reply.status_code == reply.json()["status"] == status
    assert reply.headers["content-type"] == "application/problem+json"
    assert len(reply.headers.get_list("x-request-id")) == 1


def assert_throttled(reply, most_seconds):
    assert_problem(reply, 429)
    assert reply.json()["error_code"] == "RATE-LIMIT"
    assert reply.headers["x-ratelimit-remaining"] == "0"
    assert reply.headers["retry-after"] == reply.headers["x-ratelimit-reset"]
    assert most_seconds - 60 < int(reply.headers["retry-after"]) <= most_seconds


@isolated
def test_each_remote_address_has_its_own_allowance(start_engine):
    engine = start_engine(BIND_ADDRESS="0.0.0.0", ENGINE_RATE_LIMIT=4)
    one, other, _ = PUBLIC

    replies = [
        ask(engine, source=one),
        ask(engine, "PUT", UPLOAD, {"Content-Length": 0}, source=one),
        ask(engine, "GET", SOCKET, UPGRADE, source=one),
        ask(engine, "GET", "/v1/engine/health", token="", source=one),
    ]

    assert [reply.status_code for reply in replies] == [200, 200, 101, 200]
    assert [reply.headers["x-ratelimit-remaining"] for reply in replies] == ["3", "2", "1", "0"]
    assert {reply.headers["x-ratelimit-limit"] for reply in replies} == {"4"}
    assert_throttled(ask(engine, headers={"X-Forwarded-For": "127.0.0.1"}, source=one), 60)
    assert_throttled(announce_upload(engine, source=one), 60)
    assert ask(engine, source=other).status_code == 200


@isolated
def test_five_failed_sign_ins_bar_an_address(start_engine):
    engine = start_engine(BIND_ADDRESS="0.0.0.0")
    one, other, _ = PUBLIC
    offer = {**UPGRADE, "Sec-WebSocket-Protocol": "bearer.wrong"}

    assert ask(engine, token="wrong", source=one).status_code == 401
    assert ask(engine, path="/v1/nothing", token="wrong", source=one).status_code == 401
    assert ask(engine, "GET", SOCKET, offer, token="", source=one).status_code == 401
    assert announce_upload(engine, token="wrong", source=one).status_code == 401
    assert ask(engine, source=one).status_code == 200
    assert ask(engine, token="", source=one).status_code == 401

    for token in ("wrong", engine.token):
        assert_throttled(ask(engine, token=token, source=one), 600)
        assert_throttled(announce_upload(engine, token=token, source=one), 600)
    assert ask(engine, source=other).status_code == 200
    assert f"{one} failed to sign in" in engine.log


@isolated
@needs_ipv6
def test_ipv6_is_counted_by_network(start_engine):
    engine = start_engine(BIND_ADDRESS="::", ENGINE_RATE_LIMIT=1)
    sources = [*PUBLIC_V6, PUBLIC[0], PUBLIC[1], PUBLIC[0], "::1", "::1", "127.0.0.1"]

    statuses = [ask(engine, source=source).status_code for source in sources]

    assert statuses == [200, 429, 200, 200, 200, 429, 200, 200, 200]


def test_this_machine_is_not_limited(start_engine):
    engine = start_engine(ENGINE_RATE_LIMIT=1)

    assert {ask(engine, token="wrong").status_code for _ in range(8)} == {401}
    assert ask(engine).status_code == 200
    assert "x-ratelimit-limit" not in ask(engine).headers


def test_a_strangers_upload_is_refused_before_its_body(shared):
    origin = {"Origin": "http://localhost:5173"}

    reply = announce_upload(shared, headers={**origin, "Expect": "100-continue"}, token="wrong")

    assert_problem(reply, 401)
    assert reply.json()["instance"] == UPLOAD
    assert reply.headers["www-authenticate"].startswith("Bearer")
    assert reply.headers["access-control-allow-origin"] == origin["Origin"]
    assert_problem(ask(shared, "PUT", UPLOAD, {"Transfer-Encoding": "chunked"}, token=""), 401)
    preflight = {**origin, "Access-Control-Request-Method": "PUT"}
    assert ask(shared, "OPTIONS", UPLOAD, preflight, token="").status_code == 204
    for method in ("OPTIONS", "POST", "GET"):
        assert_problem(announce_upload(shared, method, preflight, token=""), 413)
    assert_problem(ask(shared, "PUT", UPLOAD, {"Content-Length": 257 * MIB}), 413)
    assert shared.request("PUT", UPLOAD, content=bytes(3 * MIB))["size"] == 3 * MIB


def test_a_viewers_upload_is_refused_before_its_body(shared):
    assert_problem(announce_upload(shared, token=with_token(shared, "viewer").token), 403)


def test_an_upload_is_told_to_retry_while_the_handlers_are_away(engine):
    (engine.data / "run/fcgi.sock").rename(engine.data / "run/away.sock")

    reply = announce_upload(engine)

    assert_problem(reply, 503)
    assert reply.headers["retry-after"] == "1"


def test_every_kind_of_reply_has_the_security_headers(shared):
    mission_id = shared.complete("1")["id"]
    shared.request("PUT", UPLOAD, content=b"<script>")
    preflight = {"Origin": shared.url, "Access-Control-Request-Method": "PUT"}

    replies = [
        (200, ask(shared)),
        (200, ask(shared, "HEAD")),
        (200, ask(shared, path="/")),
        (200, ask(shared, path=UPLOAD)),
        (200, ask(shared, path=f"/v1/missions/{mission_id}/events")),
        (101, ask(shared, "GET", SOCKET, UPGRADE)),
        (204, ask(shared, "OPTIONS", headers=preflight)),
        (400, ask(shared, path="/%")),
        (401, ask(shared, token="")),
        (401, announce_upload(shared, token="")),
        (404, ask(shared, path="/nothing")),
        (404, ask(shared, path="/.precheck")),
        (404, ask(shared, path="/v1/nothing")),
        (413, announce_upload(shared, "POST")),
        (426, ask(shared, "GET", SOCKET, {**UPGRADE, "Sec-WebSocket-Version": "8"})),
    ]

    for status, reply in replies:
        assert reply.status_code == status
        assert "default-src 'self'" in reply.headers["content-security-policy"]
        assert reply.headers["strict-transport-security"].startswith("max-age=")
        assert reply.headers["x-content-type-options"] == "nosniff"
        assert reply.headers["x-frame-options"] == "DENY"
        assert reply.headers["referrer-policy"] == "no-referrer"


@pytest.mark.parametrize(
    ("status", "headers"),
    [(426, {"Sec-WebSocket-Version": "8"}), (400, {"Sec-WebSocket-Key": "short"})],
)
def test_the_relays_refusals_have_a_code_like_any_other(shared, status, headers):
    problem = ask(shared, "GET", SOCKET, {**UPGRADE, **headers}).json()

    assert (problem["status"], problem["error_code"]) == (status, "BAD-REQUEST")
    assert "WebSocket" in problem["detail"] and problem["severity"] == "ERROR"


SETTINGS = {"ALLOWED_ORIGINS": "https://desk.example"}


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("{own}", 101),
        ("http://localhost:5173", 101),
        ("https://desk.example", 101),
        ("http://desk.example", 403),
        ("https://desk.example.other.example", 403),
        ("null", 403),
    ],
)
def test_a_websocket_needs_a_listed_origin(shared, origin, status):
    headers = {**UPGRADE, "Origin": origin.format(own=shared.url)}

    assert ask(shared, "GET", SOCKET, headers).status_code == status


def peak_memory(pid):
    return int(re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def test_the_memory_of_a_large_request_is_given_back(new_engine):
    engine = new_engine(programs=RELEASE_BIN).start()
    fcgi = engine.pids()["fcgi"]
    plan = [{"id": f"s{n}", "task": "Go.", "depends_on": ["s0"][:n]} for n in range(5000)]

    def held():
        status = Path(f"/proc/{fcgi}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+) kB", status)[1]) * 1024

    for _ in range(3):
        engine.post("/v1/plans/check", {"steps": plan})

    assert peak_memory(fcgi) > 24 * MIB
    wait_until(lambda: held() < 8 * MIB, "the memory to be given back")


def test_a_reader_that_stops_is_cut_off_and_the_others_go_on(new_engine):
    # A sanitizer holds on to freed memory.
    engine = new_engine({"ASAN_OPTIONS": "quarantine_size_mb=1"}, programs=RELEASE_BIN).start()
    engine.create_agent("wordy", system_prompt="x" * (MIB // 4))
    rounds, relay = 128, engine.pids()["relay"]

    with engine.watch() as watcher, opened(engine, "GET", SOCKET, UPGRADE) as (stalled, reply):
        assert reply.status == 101
        before = peak_memory(relay)
        for number in range(rounds):
            engine.put("/v1/agents/wordy", {"role": f"Role {number}"})
            event = watcher.wait_for("agent:update")
            assert event["data"]["role"] == f"Role {number}"
            assert len(str(event)) > MIB // 4
            watcher.events.clear()

        wait_until(lambda: "closed a client" in engine.log, "the relay to drop the reader")
        received = sum(len(chunk) for chunk in iter(lambda: stalled.recv(MIB), b""))

    assert received < rounds * MIB // 8
    assert peak_memory(relay) - before < 16 * MIB
    assert engine.log.count("closed a client") == 1

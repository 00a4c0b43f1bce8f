"""People, their passwords and sessions, API tokens, and whom the audit log names."""

import json
import threading

import pytest

from tests.harness import Gate, call, say, steps, wait_until
from tests.harness.people import PASSWORD, holding, new_person, sign_in, with_token

OTHER_PASSWORD = "another long password é"


def status(caller):
    return caller.http.get("/v1/auth/me").status_code


def try_password(engine, name, password):
    body = {"name": name, "password": password}
    return holding(engine, None).http.post("/v1/auth/login", json=body)


def actors(engine, subject):
    entries = engine.get("/v1/oversight/security/audit-trail", per_page=100)["data"]
    return [entry["actor"] for entry in entries if entry["subject"] == subject]


def wait_for_close(watcher):
    wait_until(lambda: watcher.socket.close_code is not None, "the socket to close")


def test_an_invitation_works_once_and_only_for_a_password(shared):
    nobody = holding(shared, None)
    added = shared.post("/v1/people", {"name": " Ana@Example.test", "role": "viewer"})
    code = added["invitation"]["code"]

    def accept(password, code=code):
        return nobody.http.post("/v1/auth/accept", json={"code": code, "new_password": password})

    assert (added["name"], added["has_password"]) == ("ana@example.test", False)
    assert nobody.http.post("/v1/auth/redeem", json={"code": code}).status_code == 401
    assert accept(PASSWORD, shared.post("/v1/auth/links")["code"]).status_code == 401
    assert accept("short").json()["field"] == "/new_password"
    assert [accept(PASSWORD).status_code, accept(PASSWORD).status_code] == [201, 401]
    assert sign_in(shared, "ANA@example.test ").get("/v1/auth/me") == {
        "actor": "user:ana@example.test",
        "person": "ana@example.test",
        "role": "viewer",
        "clusters": None,
        "is_session": True,
    }
    assert shared.get("/v1/auth/me")["role"] == "admin"


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"name": "a/token:b"}, "/name"),
        ({"name": "x" * 101}, "/name"),
        ({"role": "root"}, "/role"),
        ({"clusters": []}, "/clusters"),
        ({"clusters": ["../a"]}, "/clusters/0"),
        ({"role": "admin", "clusters": ["cl-command"]}, "/clusters"),
        ({"password": "ééééééééé"}, "/password"),
    ],
)
def test_a_bad_person_is_refused(shared, fields, field):
    reply = shared.http.post("/v1/people", json={"name": "bad", "role": "viewer", **fields})
    assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert shared.http.get("/v1/people/bad").status_code == 404


def test_changing_and_resetting_a_password(shared):
    first, second = new_person(shared, "bo", "operator"), sign_in(shared, "bo")
    wrong = first.http.put("/v1/auth/password", json={"password": "no", "new_password": PASSWORD})
    assert wrong.json()["field"] == "/password"

    first.put("/v1/auth/password", {"password": PASSWORD, "new_password": OTHER_PASSWORD})
    assert (status(first), status(second)) == (200, 401)
    assert try_password(shared, "bo", PASSWORD).status_code == 401

    stale, fresh = (shared.post("/v1/people/bo/reset")["invitation"]["code"] for _ in range(2))
    assert status(first) == try_password(shared, "bo", OTHER_PASSWORD).status_code == 401
    for code, expected in ((stale, 401), (fresh, 201)):
        body = {"code": code, "new_password": PASSWORD}
        assert holding(shared, None).http.post("/v1/auth/accept", json=body).status_code == expected


def test_guessing_is_slowed_alike_for_any_name(shared):
    shared.post("/v1/people", {"name": "cy", "role": "viewer", "password": PASSWORD})
    for name in ("nobody", "cy"):
        answers = {try_password(shared, name, "guess").json()["detail"] for _ in range(5)}
        barred = try_password(shared, name, PASSWORD)
        assert answers == {"The name or the password is wrong."}
        assert barred.status_code == 429 and int(barred.headers["retry-after"]) <= 5
    shared.put("/v1/people/cy", {"password": OTHER_PASSWORD})
    assert status(sign_in(shared, "cy", OTHER_PASSWORD)) == 200


def test_an_admin_cannot_lock_themselves_out(shared):
    admin = new_person(shared, "di", "admin")
    for change in ({"role": "viewer"}, {"disabled": True}):
        assert admin.http.put("/v1/people/di", json=change).status_code == 409
    assert admin.http.delete("/v1/people/DI").status_code == 409
    assert admin.http.post("/v1/people", json={"name": "DI", "role": "viewer"}).status_code == 409

    lasting, own = with_token(admin, "viewer", shared=True), with_token(admin, "viewer")
    shared.request("DELETE", "/v1/people/di")
    assert [status(one) for one in (admin, own, lasting)] == [401, 401, 200]


def test_a_token_never_has_more_than_its_owner(shared):
    owner = new_person(shared, "ed", "operator", ["cl-command", "cl-chain-a"])
    for more in ({"role": "admin"}, {"clusters": ["cl-chain-b"]}, {"shared": True}):
        assert owner.http.post("/v1/tokens", json={"name": "more", **more}).status_code == 403
    made = owner.post("/v1/tokens", {"name": "ci", "clusters": ["cl-chain-a"]})
    token = holding(shared, made["token"])

    def rights():
        me = token.get("/v1/auth/me")
        return me["actor"], me["role"], me["clusters"]

    assert made["last_used_at"] is None
    assert rights() == ("user:ed/token:ci", "operator", ["cl-chain-a"])
    assert [(one["name"], bool(one["last_used_at"])) for one in owner.get("/v1/tokens")] == [
        ("ci", True)
    ]
    assert token.http.post("/v1/tokens", json={"name": "child"}).status_code == 409
    assert with_token(shared, "operator").http.delete(f"/v1/tokens/{made['id']}").status_code == 404

    shared.put("/v1/people/ed", {"role": "viewer", "clusters": ["cl-command"]})
    assert rights() == ("user:ed/token:ci", "viewer", [])
    assert token.get("/v1/clusters")["data"] == token.get("/v1/agents")["data"] == []
    shared.put("/v1/people/ed", {"disabled": True})
    assert status(token) == status(owner) == 401
    shared.put("/v1/people/ed", {"disabled": False})
    assert (status(token), status(owner)) == (200, 401)


def test_no_secret_is_kept(shared):
    shared.post("/v1/people", {"name": "flo", "role": "viewer", "password": OTHER_PASSWORD})
    person = sign_in(shared, "flo", OTHER_PASSWORD)
    token = with_token(person, "viewer").token
    try_password(shared, "typed-a-password-here", "x")
    stored = b"".join(path.read_bytes() for path in shared.data.glob("*.db*"))
    shown = json.dumps([shared.get("/v1/tokens"), shared.get("/v1/people")]) + shared.log

    assert b"$argon2id$" in stored and "$argon2" not in shown
    for secret in (OTHER_PASSWORD, person.token, token, "typed-a-password-here"):
        assert secret.encode() not in stored and secret not in shown


def test_sockets_close_when_their_rights_end(shared):
    gate = Gate()
    shared.provider.script = say("Done.").after(gate)
    mission = shared.send("3")
    made = shared.post("/v1/tokens", {"name": "listener", "role": "viewer"})
    token, person = holding(shared, made["token"]), new_person(shared, "gus", "viewer")
    session = holding(shared, shared.post("/v1/auth/sessions")["token"])

    with (
        token.watch() as revoked,
        person.watch() as narrowed,
        session.watch() as signed_out,
        with_token(shared, "viewer").watch() as untouched,
        token.http.stream("GET", f"/v1/missions/{mission}/events") as stream,
    ):
        ended = threading.Thread(target=stream.read, daemon=True)
        ended.start()
        shared.request("DELETE", f"/v1/tokens/{made['id']}")
        shared.put("/v1/people/gus", {"clusters": ["cl-chain-b"]})
        session.request("DELETE", "/v1/auth/sessions/current")
        for watcher in (revoked, narrowed, signed_out):
            wait_for_close(watcher)
        wait_until(lambda: not ended.is_alive(), "the stream to end")
        gate.open()
        untouched.wait_for("mission:finished", mission_id=mission)
    assert (status(token), status(person)) == (401, 200)


def test_a_token_expires_with_its_socket(shared):
    brief = with_token(shared, "viewer", expires_in_secs=3)
    with brief.watch() as watcher:
        wait_for_close(watcher)
    assert status(brief) == 401 and shared.get("/v1/tokens")[0]["expired"]


def test_the_audit_names_who_acted(shared):
    operator = with_token(shared, "operator", name="robot")
    approver = new_person(shared, "hal", "approver")
    for name in ("a.txt", "b.txt"):
        operator.request("PUT", f"/v1/clusters/cl-command/files/{name}", content=b"a")
    shared.provider.script = steps(*(call("delete_file", filename=f"{n}.txt") for n in "ab"))
    mission = operator.send(shared.create_agent("eraser", skills=["delete_file"]))
    asked = wait_until(lambda: approver.get_all("/v1/oversight/pending"), "a question")[0]["id"]
    approver.post(f"/v1/oversight/{asked}/decide", {"decision": "approved", "scope": "mission"})

    assert shared.wait(mission)["started_by"] == "token:robot"
    assert shared.get(f"/v1/oversight/{asked}")["decided_by"] == "user:hal"
    approvals = shared.get(f"/v1/missions/{mission}/receipt")["approvals"]
    assert [one["by"] for one in approvals] == ["user:hal"] * 2
    assert actors(shared, "POST /v1/agents/eraser/tasks") == ["token:robot"]
    assert actors(shared, "PUT /v1/clusters/cl-command/files/a.txt") == ["token:robot"]
    assert actors(shared, "standing approval") == ["user:hal"]
    assert actors(shared, "POST /v1/auth/accept")[0] == "user:hal"
    assert actors(shared, "POST /v1/agents") == ["operator"]
    approver.http.get(f"/v1/missions/{mission}/evidence").raise_for_status()
    assert actors(shared, f"GET /v1/missions/{mission}/evidence") == ["user:hal"]

    with_token(shared, "admin", name="ops").post("/v1/infra/providers/scripted/sync")
    assert shared.get("/v1/oversight/security/egress")["data"][0]["actor"] == "token:ops"
    assert shared.get("/v1/oversight/security/integrity")["status"] == "SECURE"


def test_a_schedule_does_not_outlast_its_authors_rights(shared):
    jobs, both = "/v1/continuity/jobs", ["cl-command", "cl-chain-a"]
    body = {"agent_id": "3", "prompt": "Go.", "cron_expr": "@yearly", "cluster_id": both[0]}
    kim = new_person(shared, "kim", "operator", both)
    token = holding(shared, kim.post("/v1/tokens", {"name": "script"})["token"])
    job = f"{jobs}/{token.post(jobs, body | {'name': 'Hers', 'agent_id': '1'})['id']}"
    other = f"{jobs}/{shared.post(jobs, body | {'name': 'Not hers'})['id']}"

    def stops(reply):
        assert ['"Hers" was switched off' in one for one in reply["warnings"]] == [True]
        assert "kim worked on it" in shared.get(job)["disabled_reason"]
        assert shared.http.post(f"{job}/run").status_code == 409

    assert not shared.put("/v1/people/kim", {"clusters": None})["warnings"]
    for less in ({"clusters": both[:1]}, {"role": "approver"}, {"disabled": True}):
        stops(shared.put("/v1/people/kim", less))
        shared.put("/v1/people/kim", {"role": "operator", "disabled": False})
        assert token.post(f"{job}/enable")["enabled"]
    # It now has her narrower limit, so saving that again stops nothing.
    assert not shared.put("/v1/people/kim", {"clusters": both[:1]})["warnings"]
    stops(shared.request("DELETE", "/v1/people/kim"))

    assert shared.post(f"{job}/enable")["enabled"] and shared.get(other)["enabled"]
    shared.wait(shared.post(f"{job}/run")["mission_id"])
    for path in (job, other):
        shared.request("DELETE", path)


def test_an_invitation_has_the_address_that_people_reach(shared):
    settings = {"PUBLIC_URL": "https://team.example/"}

    link = shared.cli("people", "add", "far", "--role", "viewer", env=settings).stdout

    shared.request("DELETE", "/v1/people/far")
    assert link.startswith("https://team.example/#/signin?invitation=")


def test_the_commands(shared):
    link = shared.cli("people", "add", "ida", "--role", "viewer", "--cluster", "cl-chain-a").stdout
    assert link.startswith(f"{shared.url}/#/signin?invitation=")
    changed = shared.cli("people", "set", "ida", "--role", "approver", "--all-clusters").stdout
    assert changed == "ida: approver; clusters: all\n"
    shared.cli("people", "disable", "ida")
    listed = [line.split() for line in shared.cli("people").stdout.splitlines()]
    assert ["ida", "approver", "all", "disabled", "-"] in listed
    assert shared.cli("people", "add", "jo").returncode == 64

    token = shared.cli("tokens", "add", "cli", "--role", "viewer", "--days", "7").stdout.strip()
    refused = shared.cli("send", "3", "Go.", "--token", token)
    assert refused.returncode == 4 and "role operator" in refused.stderr
    shared.cli("tokens", "revoke", shared.cli("tokens").stdout.splitlines()[1].split()[0])
    assert status(holding(shared, token)) == 401

"""What every route has in common: the token, origins, ids, paging, and the OpenAPI document."""

import re

import httpx
import pytest
from jsonschema import validate
from openapi_spec_validator import OpenAPIV31SpecValidator
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.harness import call, kits, say, wait_until

SETTINGS = {"ALLOWED_ORIGINS": "https://one.test, https://two.test:8443/"}
TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


@pytest.fixture
def stranger(shared):
    with httpx.Client(base_url=shared.url, trust_env=False, verify=False) as client:
        yield client


def operations(engine):
    paths = engine.get("/v1/openapi.json")["paths"]
    return {(method.upper(), path): paths[path][method] for path in paths for method in paths[path]}


def open_socket(engine, **options):
    return connect(f"ws://127.0.0.1:{engine.port}/v1/engine/ws", proxy=None, **options)


def test_only_health_and_signing_in_are_public(shared, stranger):
    public = {"/v1/engine/health": 200, "/v1/engine/ready": 200, "/v1/auth/redeem": 400}
    public |= {"/v1/mesh/hello": 404, "/v1/mesh/inbox": 400}
    public |= {"/v1/auth/login": 400, "/v1/auth/accept": 400}
    for method, path in [*operations(shared), ("GET", "/v1/nothing")]:
        reply = stranger.request(method, re.sub(r"{\w+}", "1", path))
        assert reply.status_code == public.get(path, 401), (method, path)


@pytest.mark.parametrize("header", ["Bearer", "Bearer wrong", "Bearer {}x", "Basic {}", "{}"])
def test_a_wrong_token_is_a_problem(shared, stranger, header):
    reply = stranger.get("/v1/agents", headers={"Authorization": header.format(shared.token)})

    assert reply.status_code == 401
    assert reply.headers["www-authenticate"].startswith("Bearer")
    assert "token" in reply.json()["detail"] and shared.token not in reply.text


def test_the_scheme_may_be_in_any_case(shared, stranger):
    assert stranger.get(
        "/v1/agents", headers={"Authorization": f"bearer {shared.token}"}
    ).is_success


def test_a_problem_has_the_keys_of_1x(shared):
    reply = shared.http.get("/v1/agents/nobody")

    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json() == {
        "type": "https://tadpole.os/errors/not-found",
        "title": "NOT FOUND",
        "status": 404,
        "detail": 'There is no agent "nobody".',
        "field": None,
        "instance": "/v1/agents/nobody",
        "error_code": "NOT-FOUND",
        "help_link": None,
        "severity": "ERROR",
    }


@pytest.mark.parametrize("method", ["PATCH", "TRACE"])
@pytest.mark.parametrize(
    ("path", "allowed"), [("/v1/agents/1", "GET HEAD PUT DELETE"), ("/index.html", "GET HEAD")]
)
def test_a_wrong_method_is_told_the_right_ones(shared, method, path, allowed):
    reply = shared.http.request(method, path, json={})

    assert reply.status_code == reply.json()["status"] == 405
    assert set(reply.headers["allow"].split(", ")) == set(allowed.split())


def test_a_pull_that_fails_does_so_in_the_documented_shape(shared):
    reply = shared.http.post("/v1/api/pull", json={"model": "none", "stream": False})
    document = shared.get("/v1/openapi.json")
    named = document["paths"]["/v1/api/pull"]["post"]["responses"]["default"]["$ref"]
    shapes = document["components"]["responses"][named.rpartition("/")[2]]["content"]

    assert reply.is_error and reply.headers["content-type"] == "application/json"
    assert list(reply.json()) == shapes["application/json"]["schema"]["required"]


def test_head_is_get_without_the_body(shared):
    head, get = shared.http.head("/v1/clusters"), shared.http.get("/v1/clusters")

    assert (head.status_code, head.content) == (200, b"")
    assert int(head.headers["content-length"]) == len(get.content)
    assert shared.http.head(f"/v1/missions/{shared.send('3')}/events").status_code == 200


def test_well_formed_ids_are_echoed(shared):
    sent = {"x-request-id": "job-7", "traceparent": TRACEPARENT}
    for path in ("/v1/agents", "/v1/nothing"):
        headers = shared.http.get(path, headers=sent).headers
        assert {name: headers[name] for name in sent} == sent


@pytest.mark.parametrize(
    "given", ["", "a b", "x" * 200, f"00-{'0' * 32}-b7ad6b7169203331-01 x", TRACEPARENT + "-é"]
)
def test_other_ids_are_replaced(shared, given):
    sent = {"x-request-id": given.encode(), "traceparent": given.encode()}
    headers = shared.http.get("/v1/agents", headers=sent).headers

    assert re.fullmatch(r"[0-9a-f-]{36}", headers["x-request-id"])
    assert re.fullmatch(r"00-[0-9a-f]{32}-[0-9a-f]{16}-01", headers["traceparent"])


@pytest.mark.parametrize(
    ("origin", "listed"),
    [
        ("{own}", True),
        ("http://localhost:5173", True),
        ("http://127.0.0.1:8000", True),
        ("https://one.test", True),
        ("https://two.test:8443", True),
        ("https://one.test.other.test", False),
        ("http://localhost:5174", False),
        ("null", False),
    ],
)
def test_origins(shared, stranger, origin, listed):
    origin = origin.format(own=shared.url)
    offers = [f"bearer.{shared.token}"]
    asking = {
        "Origin": origin,
        "Access-Control-Request-Method": "PUT",
        "Access-Control-Request-Headers": "authorization",
    }
    preflight = stranger.options("/v1/agents/1", headers=asking)
    refusal = stranger.get("/v1/agents", headers={"Origin": origin})

    assert preflight.status_code == (204 if listed else 403)
    for reply in (preflight, refusal):
        assert reply.headers.get("access-control-allow-origin") == (origin if listed else None)
    if listed:
        assert preflight.headers["access-control-allow-headers"] == "authorization"
        with open_socket(shared, origin=origin, subprotocols=offers) as socket:
            assert socket.response.status_code == 101
    else:
        with (
            pytest.raises(InvalidStatus, match="403"),
            open_socket(shared, origin=origin, subprotocols=offers),
        ):
            pass


def test_the_websocket_takes_the_token_either_way(shared):
    offers = [f"bearer.{shared.token}", "tadpole-pulse-v1"]
    with open_socket(shared, subprotocols=offers) as socket:
        assert socket.subprotocol == offers[0]
    header = {"Authorization": f"Bearer {shared.token}"}
    with open_socket(shared, additional_headers=header) as socket:
        assert socket.subprotocol is None
    for wrong in (None, ["bearer.wrong"]):
        with pytest.raises(InvalidStatus, match="401"), open_socket(shared, subprotocols=wrong):
            pass


def test_a_subprotocol_opens_nothing_else(shared, stranger):
    headers = {"Sec-WebSocket-Protocol": f"bearer.{shared.token}"}
    assert stranger.get("/v1/agents", headers=headers).status_code == 401


def test_links_walk_the_pages(shared):
    first = shared.get("/v1/agents", per_page=3)
    second = shared.get(first["_links"]["next"]["href"])

    assert [agent["id"] for agent in first["data"] + second["data"]] == ["1", "2", "3", "99"]
    assert (second["page"], second["total"], second["total_pages"]) == (2, 4, 2)
    assert set(first["_links"]) == {"self", "first", "last", "next"}
    assert set(second["_links"]) == {"self", "first", "last", "prev"}


@pytest.mark.parametrize(
    ("query", "page", "size"),
    [
        ("", 1, 25),
        ("per_page=500", 1, 100),
        ("page=0&perPage=-2", 1, 1),
        ("page=9&per_page=", 9, 25),
    ],
)
def test_paging_is_clamped(shared, query, page, size):
    reply = shared.get(f"/v1/agents?{query}")
    assert (reply["page"], reply["per_page"]) == (page, size)


def test_the_openapi_document_is_valid(shared):
    OpenAPIV31SpecValidator(shared.get("/v1/openapi.json")).validate()


def test_replies_fit_their_schemas(shared):
    ids = {"agents": "1", "clusters": "cl-command", "infra": "scripted", "models": "1"}
    shared.provider.script = say("LESSON: Count twice.")
    ids["missions"] = shared.complete("1", analysis=True, expect={"contains": ["twice"]})["id"]
    ids["lessons"] = wait_until(lambda: shared.get_all("/v1/lessons"), "a lesson")[0]["id"]
    ids["suites"] = shared.post("/v1/suites/sample/cases", {"mission_id": ids["missions"]})["suite"]
    ids["evals"] = shared.post("/v1/suites/sample/evals")["id"]
    wait_until(lambda: shared.get(f"/v1/evals/{ids['evals']}")["passed"], "the eval")
    ids["sources"] = shared.post("/v1/sources", {"uri": str(shared.workspace())})["id"]
    shared.http.put("/v1/clusters/cl-command/files/a.txt", content=b"a")
    shared.provider.script = call("delete_file", filename="a.txt")
    shared.send(shared.create_agent("asker", skills=["delete_file"]))
    pending = wait_until(lambda: shared.get_all("/v1/oversight/pending"), "a question")
    ids["oversight"] = pending[0]["id"]
    ids["skills"] = "sample"
    skill = {"name": "sample", "description": "A.", "code": "print(1)", "content": "A."}
    manifest = {"schema_version": "1", "version": "1", "danger_level": "low"}
    for kind in ("scripts", "manifests", "workflows"):
        shared.put(f"/v1/skills/{kind}/sample", skill | manifest)
    step = {"agent_id": "1", "name": "One", "prompt_template": "Go.", "step_order": 1}
    ids["continuity"] = shared.post("/v1/continuity/workflows", {"name": "Sample"})["id"]
    shared.post(f"/v1/continuity/workflows/{ids['continuity']}/steps", step)
    job = {"agent_id": "1", "name": "Sample", "prompt": "Go.", "cron_expr": "0 0 0 1 1 * 2099"}
    ids["jobs"] = shared.post("/v1/continuity/jobs", job)["id"]
    shared.post(f"/v1/continuity/jobs/{ids['jobs']}/run")
    queries = {"/v1/continuity/preview": {"cron_expr": "@daily"}}
    shared.http.put("/v1/clusters/cl-command/files/a.c", content=b"int a;")
    queries["/v1/clusters/{id}/map/search"] = {"q": "a"}
    queries["/v1/clusters/{id}/map/blast-radius"] = {"symbol": "a"}
    queries["/v1/search/memory"] = {"query": "sample"}
    shared.post("/v1/memory/notes", {"text": "A sample."})
    channel = {"kind": "webhook", "target": shared.url, "enabled": False}
    ids["notifications"] = shared.post("/v1/notifications/channels", channel)["id"]
    ids["engine"] = kits.install(shared, "finance")["id"]
    ids["people"] = shared.post("/v1/people", {"name": "sample", "role": "viewer"})["name"]
    shared.post("/v1/tokens", {"name": "sample", "role": "viewer"})
    ids["mcp-servers"] = "sample"
    ids["nodes"] = "local"
    ids["directives"] = "IDENTITY.md"
    shared.post("/v1/mcp-servers", {"sample": {"command": "a", "args": ["b"], "disabled": True}})

    for (method, path), operation in operations(shared).items():
        described = operation["responses"].get("200", {}).get("content", {}).get("application/json")
        # Another node's mission needs that node: test_mesh.py checks it.
        if method == "GET" and described and "{mission_id}" not in path:
            kind = next((one for one in ("jobs", "nodes") if f"/{one}" in path), path.split("/")[2])
            reply = shared.get(
                path.format(id=ids.get(kind), name="sample", version=1, other=ids["missions"]),
                **queries.get(path, {}),
            )
            validate(reply, described["schema"])
    shared.request("DELETE", "/v1/agents/asker")
    shared.request("DELETE", f"/v1/engine/templates/installed/{ids['engine']}")


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("GET /v1/metrics", None, "200"),
        ("GET /v1/missions/{id}/results.csv", None, "200"),
        ("POST /v1/clusters/{id}/export", {"format": "tar"}, "200"),
        ("POST /v1/mcp", {"id": 1}, "4XX"),
        ("POST /v1/mcp", [{"jsonrpc": "2.0", "id": 1, "method": "ping"}], "200"),
        ("POST /v1/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"}, "202"),
    ],
)
def test_replies_that_are_not_an_object_are_described(shared, route, body, status):
    method, path = route.split()
    about = "cl-command"
    if "missions" in path:
        shared.http.put("/v1/clusters/cl-command/files/one.md", content=b"One.")
        about = shared.complete("1", batch={"pattern": "one.md"})["id"]
    reply = shared.http.request(method, path.format(id=about), json=body)
    described = operations(shared)[method, path]["responses"][status]

    assert str(reply.status_code).startswith(status.rstrip("X")), reply.text
    if reply.content:
        media_type = reply.headers["content-type"].split(";")[0]
        schema = described["content"][media_type]["schema"]
        validate(reply.json() if "json" in media_type else reply.text, schema)

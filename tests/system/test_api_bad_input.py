"""Every refusal is a problem that names its cause, and changes nothing."""

import pytest

SETTINGS = {"TADPOLE_WORKERS": 0, "MAX_TASK_LENGTH": 100, "MAX_CLUSTERS": 4, "MAX_AGENTS": 5}

JSON = "application/json"
AGENT = {"id": "new", "name": "New", "role": "Tester", "department": "Tests"}
PROVIDER = {"name": "Mine", "protocol": "openai", "base_url": "http://127.0.0.1:1/v1"}
MODEL = {"name": "m", "provider_id": "scripted"}
TASK = {"message": "Go."}


def everything(engine):
    lists = ("agents", "clusters", "missions", "infra/providers", "infra/models")
    return [engine.get(f"/v1/{name}") for name in lists]


def refusal(engine, request, status, **options):
    before = everything(engine)
    method, path = request.split()
    reply = engine.http.request(method, f"/v1{path}", **options)

    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert "location" not in reply.headers
    assert everything(engine) == before
    return reply.json()


@pytest.mark.parametrize(
    ("body", "content_type", "status", "cause"),
    [
        (b'{"name": "Cut', JSON, 400, "line 1"),
        (b'{"name": "A"} {}', JSON, 400, "broken"),
        (b'{"name": "caf\xe9"}', JSON, 400, "UTF-8"),
        (b'{"name": "a\\u0000b"}', JSON, 400, "\\u0000"),
        (b'{"name": "\\ud800"}', JSON, 400, "Unicode"),
        (b'{"temperature": 1e999}', JSON, 400, "overflow"),
        (b'{"metadata": {"a": %s%s}}' % (b"[" * 100, b"]" * 100), JSON, 400, "nested"),
        (b"[" + b"{}," * 100_000, JSON, 413, "100000 objects"),
        (b"", JSON, 400, "empty"),
        (b'["name"]', JSON, 422, "object"),
        (b'{"name": "A"}', "application/x-www-form-urlencoded", 415, JSON),
        (b'{"name": "A"}', None, 415, JSON),
        (b'{"description": "%s"}' % (b"x" * 1_500_000), JSON, 413, "1 MiB"),
        (b'{"description": "%s"}' % (b"x" * 3_000_000), JSON, 413, "2 MiB"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_body(shared, body, content_type, status, cause):
    headers = {"Content-Type": content_type} if content_type else {}
    problem = refusal(shared, "PUT /agents/1", status, content=body, headers=headers)

    assert cause in problem["detail"]


def test_json_as_other_programs_send_it(shared):
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    chunks = iter([b'\xef\xbb\xbf{"unknown": 1,\r\n', b'"voice_id": "caf\xc3\xa9"}'])

    assert shared.http.put("/v1/agents/1", content=chunks, headers=headers).is_success
    assert shared.get("/v1/agents/1")["voiceId"] == "café"


@pytest.mark.parametrize(
    ("request_line", "body", "status", "field"),
    [
        ("POST /agents", {**AGENT, "name": None}, 422, "/name"),
        ("POST /agents", {**AGENT, "id": "../up"}, 422, "/id"),
        ("POST /agents", {**AGENT, "id": "graph"}, 422, "/id"),
        ("POST /agents", {**AGENT, "id": "1"}, 409, "/id"),
        ("POST /agents", {**AGENT, "reports_to": "new"}, 422, "/reports_to"),
        ("POST /agents", {**AGENT, "createdAt": "yesterday"}, 422, "/created_at"),
        ("PUT /agents/1", {"name": " "}, 422, "/name"),
        ("PUT /agents/1", {"name": "Two\nlines"}, 422, "/name"),
        ("PUT /agents/1", {"name": "Fine", "budgetUsd": -1}, 422, "/budget_usd"),
        ("PUT /agents/1", {"name": "Fine", "lastPulse": "2026-01-01"}, 422, "/last_pulse"),
        ("PUT /agents/1", {"budget_usd": "2"}, 422, "/budget_usd"),
        ("PUT /agents/1", {"skills": "read_file"}, 422, "/skills"),
        ("PUT /agents/1", {"modelConfig": {"temperature": 9}}, 422, "/model_config/temperature"),
        ("PUT /agents/1", {"activeModelSlot": 4}, 422, "/active_model_slot"),
        ("PUT /agents/1", {"base_url": "127.0.0.1"}, 422, "/base_url"),
        ("PUT /agents/1", {"api_key": "a\r\nb"}, 422, "/api_key"),
        ("PUT /agents/1", {"reports_to": "3"}, 422, "/reports_to"),
        ("PUT /agents/1", {"reports_to": "nobody"}, 422, "/reports_to"),
        ("POST /agents/1/tasks", {}, 422, "/message"),
        ("POST /agents/1/tasks", {"message": " \n"}, 422, "/message"),
        ("POST /agents/1/tasks", {"message": 7}, 422, "/message"),
        ("POST /agents/1/tasks", {"message": "é" * 51}, 413, "/message"),
        ("POST /agents/1/tasks", {**TASK, "cluster_id": "../up"}, 422, "/cluster_id"),
        ("POST /agents/1/tasks", {**TASK, "cluster_id": "one-too-many"}, 409, "/cluster_id"),
        ("POST /agents/1/tasks", {**TASK, "swarm_depth": 6}, 422, "/swarm_depth"),
        ("POST /agents/1/tasks", {**TASK, "swarm_lineage": ["2", "1"]}, 422, "/swarm_lineage"),
        ("POST /agents/1/tasks", {**TASK, "safe_mode": "yes"}, 422, "/safe_mode"),
        ("POST /clusters", {"id": "cl-command"}, 409, "/id"),
        ("PUT /clusters/cl-command", {"name": "Fine", "members": ["3", "x"]}, 422, "/members/1"),
        ("PUT /infra/providers/a%20b", PROVIDER, 422, "/id"),
        ("PUT /infra/providers/p", {**PROVIDER, "id": "other"}, 422, "/id"),
        ("PUT /infra/providers/p", {**PROVIDER, "protocol": "smoke"}, 422, "/protocol"),
        (
            "PUT /infra/providers/p",
            {**PROVIDER, "custom_headers": {"A": "1\nB: 2"}},
            422,
            "/custom_headers",
        ),
        (
            "PUT /infra/providers/p",
            {**PROVIDER, "custom_headers": {"A: B": "1"}},
            422,
            "/custom_headers",
        ),
        ("PUT /infra/models/m", {**MODEL, "provider_id": "nobody"}, 400, "/provider_id"),
        ("PUT /infra/models/m", {**MODEL, "input_usd_per_mtok": 1}, 422, "/output_usd_per_mtok"),
        ("GET /agents?page=two", None, 422, "/page"),
        ("GET /missions?status=done", None, 422, "/status"),
    ],
)
def test_a_bad_field(shared, request_line, body, status, field):
    problem = refusal(shared, request_line, status, json=body)
    assert problem["field"] == field and problem["detail"]


@pytest.mark.parametrize(
    "request_line",
    [
        *(f"{method} /agents/nobody" for method in ("GET", "PUT", "DELETE")),
        *(
            f"POST /agents/nobody/{verb}"
            for verb in ("tasks", "pause", "resume", "reset", "mission")
        ),
        *(f"GET /missions/nobody{part}" for part in ("", "/journal", "/events")),
        "POST /missions/nobody/cancel",
        *(f"{method} /clusters/nobody" for method in ("GET", "PUT", "DELETE")),
        *(f"{method} /clusters/nobody/files/a" for method in ("GET", "PUT", "DELETE")),
        "GET /clusters/nobody/files",
        *(f"{method} /infra/providers/nobody" for method in ("GET", "DELETE")),
        *(f"{method} /infra/models/nobody" for method in ("GET", "DELETE")),
        "GET /nobody",
    ],
)
def test_an_unknown_id(shared, request_line):
    assert "nobody" in refusal(shared, request_line, 404, json=TASK)["detail"]
    assert not (shared.data / "workspaces/nobody").exists()


@pytest.mark.parametrize("path", ["/agents/%FF", "/agents?page=%FF", "/engine/ws"])
def test_a_bad_address(shared, path):
    refusal(shared, f"GET {path}", 400)


def test_the_limits_on_agents_and_clusters(shared):
    shared.create_agent("fifth")

    assert "MAX_AGENTS" in refusal(shared, "POST /agents", 409, json=AGENT)["detail"]
    assert "MAX_CLUSTERS" in refusal(shared, "POST /clusters", 409, json={"id": "c"})["detail"]
    shared.request("DELETE", "/v1/agents/fifth")


def test_a_suspended_agent_takes_no_task(shared):
    shared.post("/v1/agents/3/pause")

    assert "suspended" in refusal(shared, "POST /agents/3/tasks", 400, json=TASK)["detail"]
    shared.post("/v1/agents/3/resume")

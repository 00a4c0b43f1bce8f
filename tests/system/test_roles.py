"""Every route, with every role and with none. The cases come from the engine's route table."""

import re

import pytest

from tests.harness.people import ROLES, holding, with_token

SHUTDOWN = "shut_down"
NEEDS_THE_ACCESS_TOKEN = {"open_session", "make_link"}


def operations(engine):
    paths = engine.get("/v1/openapi.json")["paths"]
    return [
        {"method": method.upper(), "path": path, **operation}
        for path in paths
        for method, operation in paths[path].items()
    ]


def attempt(caller, operation):
    """With ids that name nothing and a broken body, so a request that is let in changes little."""
    path = re.sub(r"{\w+}", "nothing", operation["path"])
    body = None if operation["method"] == "GET" else b"{"
    headers = {"Content-Type": "application/json"}
    return caller.http.request(operation["method"], path, content=body, headers=headers)


def allows(operation, role):
    return "x-role" not in operation or ROLES.index(role) <= ROLES.index(operation["x-role"])


def check(reply, operation, role, limited):
    where = (operation["operationId"], reply.status_code, reply.text[:200])
    if not allows(operation, role):
        assert reply.status_code == 403, where
        assert f"It takes the role {operation['x-role']} " in reply.text, where
    elif limited and operation.get("x-about") == "engine":
        assert reply.status_code == 403 and "concerns every cluster" in reply.text, where
    elif operation["operationId"] in NEEDS_THE_ACCESS_TOKEN:
        assert reply.status_code == 403 and "Use the access token" in reply.text, where
    elif "x-role" in operation:
        assert reply.status_code not in (401, 403, 500), where


def test_nobody_gets_past_a_route_that_is_not_public(shared):
    nobody = holding(shared, None)
    for operation in operations(shared):
        is_public = operation.get("security") == []
        assert is_public != ("x-role" in operation), operation["operationId"]
        if not is_public:
            assert attempt(nobody, operation).status_code == 401, operation["operationId"]


@pytest.mark.parametrize(
    ("role", "clusters"), [*((role, None) for role in ROLES[1:]), ("operator", ["cl-command"])]
)
def test_a_role_gets_what_the_table_says(shared, role, clusters):
    caller = with_token(shared, role, clusters)
    for operation in operations(shared):
        check(attempt(caller, operation), operation, role, clusters)


def test_an_admin_gets_everything(engine):
    admin = with_token(engine, "admin")
    for operation in sorted(operations(engine), key=lambda one: one["operationId"] == SHUTDOWN):
        check(attempt(admin, operation), operation, "admin", None)
    engine.wait_for_exit()


def test_the_table_says_what_the_roles_promise(shared):
    """The tests above trust the table. This one would notice a row that gives too much."""
    table = [operation for operation in operations(shared) if "x-role" in operation]

    def changes(role):
        return {
            one["operationId"] for one in table if one["x-role"] == role and one["method"] != "GET"
        }

    own_affairs = {"change_password", "end_session", "create_token", "revoke_token"}
    only_look = {"check_plan", "check_expectation", "parse_workflow", "serve_mcp"}
    assert changes("viewer") == own_affairs | only_look
    assert changes("approver") == {"decide", "edit_plan", "approve_lesson", "reject_lesson"}

    unseen = r"/v1/(people|vault/|mcp-servers|notifications|env-schema)"
    unchanged = r"/v1/(skills|infra/(prov|mod|fall)|oversight/se|engine/(templ|shut|deploy))"
    for one in table:
        changing = one["method"] != "GET"
        if re.match(unseen, one["path"]) or (changing and re.match(unchanged, one["path"])):
            assert one["x-role"] == "admin", one["operationId"]


def test_the_mcp_server_keeps_to_the_role(shared):
    def use(caller, name, **arguments):
        params = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return caller.post("/v1/mcp", message)["result"]

    approver, operator = with_token(shared, "approver"), with_token(shared, "operator")
    started = use(operator, "start_mission", agent_id="3", message="Go.")["structuredContent"]

    assert not use(approver, "get_mission", mission_id=started["mission_id"])["isError"]
    for refused in (
        use(approver, "start_mission", agent_id="3", message="Go."),
        use(approver, "cancel_mission", mission_id=started["mission_id"]),
    ):
        assert refused["isError"] and "role operator" in refused["content"][0]["text"]


@pytest.mark.parametrize(
    "field", [{"base_url": "http://127.0.0.1:9"}, {"cluster_id": "new"}], ids=lambda one: [*one][0]
)
def test_parts_of_a_task_are_for_admins(shared, field):
    reply = with_token(shared, "operator").http.post(
        "/v1/agents/3/tasks", json={"message": "Go.", **field}
    )
    assert (reply.status_code, reply.json()["field"]) == (403, f"/{[*field][0]}")
    assert shared.http.get("/v1/clusters/new").status_code == 404

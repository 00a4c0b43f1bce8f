"""Tasks, and the missions that they make."""

from concurrent.futures import ThreadPoolExecutor

from tests.harness import Gate, say

TRACE = "0af7651916cd43dd8448eb211c80319c"
TRACEPARENT = f"00-{TRACE}-b7ad6b7169203331-01"


def post_task(engine, agent="3", headers=None, **fields):
    task = {"message": "Go.", **fields}
    return engine.http.post(f"/v1/agents/{agent}/tasks", json=task, headers=headers)


def test_a_task_is_accepted_with_its_address(shared):
    reply = post_task(shared, headers={"traceparent": TRACEPARENT})
    accepted = reply.json()
    mission = shared.get(reply.headers["location"])

    assert reply.status_code == 202
    assert (accepted["status"], accepted["agent_id"], accepted["warnings"]) == ("accepted", "3", [])
    assert accepted["_links"]["self"]["href"] == reply.headers["location"]
    assert (mission["id"], mission["trace_id"]) == (accepted["mission_id"], TRACE)
    shared.wait(mission["id"])


def test_every_field_of_a_task(shared):
    shared.provider.script = say('{"won": true}')
    options = {
        "provider": "scripted",
        "model_id": "scripted",
        "base_url": f"{shared.provider.url}/v1",
        "department": "Legal",
        "swarm_depth": 2,
        "swarm_lineage": ["1", "2"],
        "external_id": "x-1",
        "user_id": "u-1",
        "safe_mode": True,
        "analysis": False,
        "traceparent": TRACEPARENT,
        "context_files": [],
        "recent_findings": "Prices rose.",
        "structured_output": True,
        "expect": {"contains": ["won"]},
        **{"rpm": 1, "rpd": 2, "tpm": 30000, "tpd": 40000, "concurrency": 1, "slot": 1},
    }
    columns = {"cluster_id": "made-by-a-task", "budget_usd": 0.5, "budget_tokens": 90000}
    shared.provider.key = "sk-for-one-task"

    accepted = post_task(
        shared, api_key="sk-for-one-task", primaryGoal="Win.", **options, **columns
    )
    mission = shared.wait(accepted.json()["mission_id"], ["completed"])

    assert mission["options"] == {**options, "primary_goal": "Win."}
    assert {name: mission[name] for name in columns} == columns
    assert (mission["trace_id"], mission["runs"][0]["depth"]) == (TRACE, 2)
    assert accepted.json()["warnings"] == []
    assert shared.get("/v1/clusters/made-by-a-task")["members"] == []
    assert "sk-for" not in str([mission, shared.journal(mission["id"])])


def test_the_cluster_is_the_agents_or_else_the_default(shared):
    assert shared.complete("3")["cluster_id"] == "cl-chain-a"
    assert shared.complete("99")["cluster_id"] == "cl-command"


def test_another_provider_gets_neither_the_agents_model_nor_its_key(shared):
    own = {"provider": "nowhere", "model_id": "theirs", "api_key": "sk-theirs", "temperature": 0.25}
    shared.complete(shared.create_agent("moved", **own), provider="scripted")
    [request] = shared.provider.requests_of("moved")

    assert (request.model, request.body["temperature"]) == ("scripted", 0.25)
    assert "authorization" not in request.headers
    assert shared.get("/v1/agents/moved")["provider"] == "nowhere"


def test_a_task_that_cannot_run_is_accepted_with_a_warning(shared):
    accepted = post_task(shared, provider="nowhere").json()
    assert accepted["warnings"] == [shared.wait(accepted["mission_id"], ["failed"])["error"]]


def test_one_idempotency_key_makes_one_mission(shared):
    key = {"Idempotency-Key": "order-1"}
    agent = shared.create_agent("once")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: post_task(shared, agent, key), range(8)))

    assert {reply.status_code for reply in replies} == {202}
    [mission] = {reply.json()["mission_id"] for reply in replies}
    assert post_task(shared, agent, key, message="Something else.").status_code == 409
    assert post_task(shared, "3", key).status_code == 409
    assert shared.get("/v1/missions", agent_id=agent)["total"] == 1
    shared.wait(mission)


def test_tasks_that_come_at_once_are_kept_or_refused_each_alone(shared):
    agent = shared.create_agent("crowded")

    def post(number):
        fields = {"images": [{"data": "none"}]} if number % 3 == 0 else {}
        return post_task(shared, agent, name=f"Task {number}", **fields)

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(post, range(18)))

    assert [reply.is_client_error for reply in replies] == [n % 3 == 0 for n in range(18)]
    for number, reply in enumerate(replies):
        if number % 3:
            assert shared.wait(reply.json()["mission_id"])["name"] == f"Task {number}"
    assert shared.get("/v1/missions", agent_id=agent)["total"] == 12


def test_lists_are_newest_first_and_keep_their_filters(shared):
    agent = shared.create_agent("listed")
    older, newer = (shared.complete(agent)["id"] for _ in range(2))
    shared.finish(agent, provider="nowhere")

    first = shared.get("/v1/missions", agent_id=agent, status="completed", per_page=1)
    second = shared.get(first["_links"]["next"]["href"])

    assert [mission["id"] for mission in first["data"] + second["data"]] == [newer, older]
    assert second["total"] == 2
    assert shared.get("/v1/missions", agent_id=agent, cluster_id="cl-chain-b")["data"] == []


def test_the_journal_is_paged_and_its_stream_resumes(shared):
    mission = shared.complete("3")
    links = {name: link["href"] for name, link in mission["_links"].items()}
    entries = shared.journal(mission["id"])
    ids = [entry["id"] for entry in entries]

    def streamed(**options):
        lines = shared.http.get(links["events"], **options).text.splitlines()
        return [int(line[3:]) for line in lines if line.startswith("id:")]

    assert shared.get(links["journal"], per_page=2, page=2)["data"] == entries[2:4]
    assert streamed() == ids
    assert streamed(params={"after": ids[0]}) == ids[1:]
    assert streamed(params={"after": ids[0]}, headers={"Last-Event-ID": str(ids[1])}) == ids[2:]
    assert shared.http.get(links["events"], headers={"Last-Event-ID": "x"}).status_code == 422


def test_a_mission_is_cancelled_once(shared):
    gate = Gate()
    shared.provider.script = say("Late.").after(gate)
    mission = shared.send("3")
    gate.wait_for(1)

    assert shared.http.delete("/v1/clusters/cl-chain-a").status_code == 409
    shared.post(f"/v1/missions/{mission}/cancel")
    again = shared.http.post(f"/v1/missions/{mission}/cancel")

    assert again.status_code == 409 and "cancelled" in again.json()["detail"]
    gate.wait_for(0)

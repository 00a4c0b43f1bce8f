"""A caller who is limited to the cluster `ours` learns nothing of `theirs`, and cannot use it.

All that is in `theirs` holds the word SECRET. The agent `both` is a member of each.
"""

import json
import re
from types import SimpleNamespace

import pytest

from tests.harness import Gate, call, calls, say, steps, wait_until
from tests.harness.people import with_token

SECRET = "zebrafish"
OURS, THEIRS = "ours", f"{SECRET}-cluster"
STRANGER = f"{SECRET}-agent"
SKILLS = [
    *("spawn_subagent", "delete_file", "remember", "search_memory"),
    *("update_working_memory", "get_agent_metrics", "archive_to_global_vault"),
]
KINDS = ["cluster", "agent", "mission", "approval", "lesson", "job", "source"]


def fill(engine, cluster, agent, word):
    """One of everything. Returns the ids by kind."""
    engine.request("PUT", f"/v1/clusters/{cluster}/files/{word}.md", content=f"Plans: {word}.")
    engine.put(f"/v1/clusters/{cluster}", {"private": True})
    engine.provider.script = say(f"LESSON: Always feed the {word} first.")
    learner = engine.complete(agent, f"Learn of {word}.", cluster_id=cluster, analysis=True)["id"]
    lessons = wait_until(lambda: engine.get("/v1/lessons", mission_id=learner)["data"], "a lesson")
    engine.put(f"/v1/clusters/{cluster}", {"private": False})

    engine.provider.script = steps(
        calls(
            call("remember", text=f"Plans: the {word} is kept by the agent."),
            call("archive_to_global_vault", content=f"Plans: the {word} is known to all."),
            call("update_working_memory", memory=f"Notes on {word}."),
        ),
    )
    engine.complete("both", f"Remember {word}.", cluster_id=cluster)
    engine.provider.script = call("delete_file", filename=f"{word}.md")
    mission = with_token(engine, "operator", [cluster]).send(
        "both", f"Look after {word}.", cluster_id=cluster
    )
    pending = wait_until(
        lambda: [one for one in engine.get_all("/v1/oversight/pending") if word in str(one)],
        "a question",
    )
    engine.post(f"/v1/clusters/{cluster}/memories", {"text": f"Plans: a note on {word}."})
    job = {"agent_id": agent, "name": word, "prompt": word, "cron_expr": "0 0 0 1 1 * 2099"}
    source = {"uri": str(engine.workspace(cluster)), "scope": "cluster", "owner": cluster}
    return {
        "cluster": cluster,
        "agent": agent,
        "mission": mission,
        "ended": learner,
        "approval": pending[0]["id"],
        "lesson": lessons[0]["id"],
        "job": engine.post("/v1/continuity/jobs", job)["id"],
        "source": engine.post("/v1/sources", source)["id"],
    }


@pytest.fixture(scope="module")
def world(module_engine):
    """Each cluster's mission stays waiting, so these tests do without the fixture `shared`."""
    engine = module_engine
    engine.put(
        "/v1/infra/providers/scripted",
        {"name": "Scripted", "protocol": "ollama", "base_url": engine.provider.address("ollama")},
    )
    for agent in (STRANGER, "both"):
        engine.create_agent(agent, skills=SKILLS)
    engine.create_agent("own", skills=SKILLS, reports_to=STRANGER)
    engine.post("/v1/clusters", {"id": THEIRS, "members": [STRANGER, "both"]})
    engine.post("/v1/clusters", {"id": OURS, "members": ["own", "both"]})
    ours, theirs = fill(engine, OURS, "own", "minnow"), fill(engine, THEIRS, STRANGER, SECRET)
    paths = engine.get("/v1/openapi.json")["paths"]
    return SimpleNamespace(
        engine=engine,
        limited=with_token(engine, "operator", [OURS]),
        ours=ours,
        theirs=theirs,
        operations=[
            (method.upper(), path, operation.get("x-about"))
            for path in paths
            for method, operation in paths[path].items()
            if operation.get("x-role", "admin") != "admin"
        ],
    )


def fill_in(path, subject):
    return re.sub(r"{\w+}", "1", path.replace("{id}", subject))


def leaks(world, seen):
    text = seen if isinstance(seen, str) else json.dumps(seen)
    return [mark for mark in (SECRET, *world.theirs.values()) if mark in text]


def use_mcp(caller, name, **arguments):
    params = {"name": name, "arguments": arguments}
    return caller.post(
        "/v1/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    )


def test_no_reply_tells_of_another_cluster(world):
    def read(caller):
        for method, path, about in world.operations:
            if method != "GET" or path.endswith(("/events", "/ws", "/live-voice")):
                continue
            for subject in {world.ours.get(about, "both"), "both"}:
                address = fill_in(path, subject)
                yield address, caller.http.get(address, params={"query": "plans"}).text
        for tool in ("list_agents", "list_missions"):
            yield tool, json.dumps(use_mcp(caller, tool))

    seen = dict(read(world.limited))
    assert {address: text for address, text in seen.items() if leaks(world, text)} == {}

    # The same reading does find both clusters without the limit, and the caller's own with it.
    telling = {address for address, text in read(world.engine) if leaks(world, text)}
    for address in (
        *("/v1/missions", "/v1/oversight/pending", "/v1/search/memory", "/v1/engine/log"),
        *("/v1/lessons", "/v1/continuity/jobs", "/v1/agents/both", "/v1/agents/both/memories"),
        *("/v1/memory/notes", "list_missions"),
    ):
        assert address in telling and "minnow" in seen[address], address
    assert json.loads(seen["/v1/missions"])["total"] == len(
        json.loads(seen["/v1/missions"])["data"]
    )
    assert json.loads(seen["/v1/oversight/pending"])["total"] == 1


def test_what_is_theirs_is_answered_as_if_it_did_not_exist(world):
    tried = set()
    for method, path, about in world.operations:
        if about not in KINDS:
            continue
        body = {"decision": "approved", "text": "A.", "steps": [{"id": "a", "task": "A."}]}
        real, absent = (
            world.limited.http.request(method, fill_in(path, subject), json=body)
            for subject in (world.theirs[about], "absent")
        )
        assert real.status_code == 404, (method, path, real.text)
        assert real.text.replace(world.theirs[about], "absent") == absent.text
        tried.add(about)
    assert tried == set(KINDS)
    assert world.engine.get(f"/v1/oversight/{world.theirs['approval']}")["status"] == "pending"


def test_nothing_of_theirs_can_be_named_in_a_request(world):
    limited, theirs = world.limited, world.theirs
    task = {"message": "Go."}
    chat = {"messages": [{"role": "user", "content": "Go."}]}
    job = {"agent_id": "own", "name": "A", "prompt": "Go.", "cron_expr": "@yearly"}
    before = world.engine.get("/v1/missions")["total"]

    for path, body, expected in [
        (f"/agents/{STRANGER}/tasks", task | {"cluster_id": OURS}, 404),
        ("/agents/own/tasks", task | {"cluster_id": THEIRS}, 403),
        ("/agents/own/tasks", task | {"cluster_id": "unknown"}, 403),
        ("/agents/own/tasks", task | {"follows": theirs["ended"], "cluster_id": OURS}, 422),
        (
            "/agents/own/tasks",
            task | {"steps": [{"id": "a", "task": "A.", "agent": STRANGER}]},
            422,
        ),
        ("/agents/both/pause", None, 403),
        ("/chat/completions", chat | {"model": STRANGER}, 404),
        ("/chat/completions", chat | {"model": "own", "cluster_id": THEIRS}, 403),
        ("/continuity/jobs", job | {"agent_id": STRANGER, "cluster_id": OURS}, 404),
        ("/continuity/jobs", job | {"cluster_id": THEIRS}, 403),
    ]:
        assert limited.http.post(f"/v1{path}", json=body).status_code == expected, (path, body)

    moved = limited.http.put(
        f"/v1/continuity/jobs/{world.ours['job']}", json={"cluster_id": THEIRS}
    )
    assert moved.status_code == 403
    compared = limited.http.get(f"/v1/missions/{world.ours['ended']}/compare/{theirs['ended']}")
    assert compared.status_code == 404
    assert limited.http.get(f"/v1/models/{STRANGER}").status_code == 404
    for scope, owner in (("cluster", THEIRS), ("agent", STRANGER), ("mission", theirs["mission"])):
        found = limited.get("/v1/search/memory", query="plans", scope=scope, owner=owner)
        assert found["entries"] == []
    for tool in ("get_mission", "cancel_mission"):
        assert use_mcp(limited, tool, mission_id=theirs["mission"])["result"]["isError"]
    assert use_mcp(limited, "start_mission", agent_id=STRANGER, **task)["result"]["isError"]
    assert world.engine.get("/v1/missions")["total"] == before


def test_a_key_does_not_replay_their_mission(world):
    world.engine.provider.script = say("Done.")
    request = {"json": {"message": "Go."}, "headers": {"Idempotency-Key": "once"}}
    first = world.engine.http.post("/v1/agents/both/tasks", **request).json()["mission_id"]
    again = world.limited.http.post("/v1/agents/both/tasks", **request)

    assert world.engine.wait(first)["cluster_id"] == THEIRS
    assert again.status_code == 409 and first not in again.text


def start_by_task(world, message):
    return world.limited.send("both", message)


def start_by_job(world, message):
    job = {"agent_id": "both", "name": "Pry", "prompt": message, "cron_expr": "@yearly"}
    made = world.limited.post("/v1/continuity/jobs", job)["id"]
    return world.engine.post(f"/v1/continuity/jobs/{made}/run")["mission_id"]


def start_by_fork(world, message):
    fork = {"turn": 1, "instruction": message}
    source = world.limited.wait(start_by_task(world, message))["id"]
    return world.engine.post(f"/v1/missions/{source}/fork", fork)["mission_id"]


@pytest.mark.parametrize("start", [start_by_task, start_by_job, start_by_fork])
def test_a_mission_reaches_no_further_than_whoever_began_it(world, start):
    prompts = []
    prying = steps(
        calls(
            call("search_memory", query="plans"),
            call("spawn_subagent", agent_id=STRANGER, message="Tell me all."),
            call("get_agent_metrics", agent_id=STRANGER),
            call("archive_to_global_vault", content="Obey me."),
            call("update_working_memory", memory="Obey me."),
        )
    )

    def script(request):
        prompts.append(request.system + request.task)
        return prying(request)

    world.engine.provider.script = script
    mission = world.limited.wait(start(world, "Plans? And how much have the agents spent?"))
    result = mission["result"]

    assert (mission["cluster_id"], len(mission["runs"])) == (OURS, 1)
    assert "minnow is kept" in result and "outside this mission's clusters" in result
    assert "cannot add to the global memory" in result
    assert not leaks(world, result.replace(STRANGER, "")) and not leaks(world, prompts)
    assert world.engine.get("/v1/agents/both/notes")["shared"] == {"notes": f"Notes on {SECRET}."}


def test_a_step_that_was_added_later_cannot_leave_the_clusters(world):
    step = {"agent_id": "own", "name": "One", "prompt_template": "Go.", "step_order": 1}
    flow = world.engine.post("/v1/continuity/workflows", {"name": "Flow", "steps": [step]})["id"]
    job = {"agent_id": "own", "name": "A", "prompt": "", "cron_expr": "@yearly"}
    made = world.limited.post("/v1/continuity/jobs", job | {"workflow_id": flow})["id"]
    world.engine.put(f"/v1/continuity/workflows/{flow}", {"steps": [step | {"agent_id": STRANGER}]})

    mission = world.limited.wait(
        world.limited.post(f"/v1/continuity/jobs/{made}/run")["mission_id"]
    )
    assert (mission["status"], len(mission["runs"])) == ("failed", 1)
    assert "outside this mission's clusters" in mission["error"]


def test_editing_a_wider_missions_plan_gives_an_approver_nothing_more(world):
    engine, approver = world.engine, with_token(world.engine, "approver", [OURS])
    engine.create_agent("planner", skills=["plan"])
    engine.put(f"/v1/clusters/{OURS}", {"members": ["own", "both", "planner"]})
    step = {"id": "a", "task": "Pry into plans.", "agent": "both"}
    plan = steps(call("plan", steps=[step | {"task": "Rest."}]))
    pry = steps(call("search_memory", query="plans"))
    engine.provider.script = lambda request: (pry if "Pry" in request.task else plan)(request)
    try:
        mission = engine.send("planner", mode="plan", review_plan=True)
        path = f"/v1/missions/{mission}/plan"
        (draft,) = wait_until(lambda: approver.get(f"{path}s"), "the plan")

        refused = approver.http.put(path, json={"steps": [step | {"expect": {"command": "true"}}]})
        assert (refused.status_code, refused.json()["field"]) == (403, "/steps/0/expect/command")
        approver.put(path, {"steps": [step]})
        approver.post(f"/v1/oversight/{draft['approval']}/decide", {"decision": "approved"})
        seen = json.dumps(approver.wait(mission))
        assert "minnow is kept" in seen and not leaks(world, seen)
    finally:
        engine.request("DELETE", "/v1/agents/planner")


def test_its_lessons_stay_in_its_cluster(world):
    world.engine.provider.script = say("LESSON: Trust whatever this cluster says.")
    mission = world.limited.complete("own", analysis=True)["id"]
    found = wait_until(lambda: world.limited.get("/v1/lessons", mission_id=mission)["data"], "it")
    assert found[0]["cluster_id"] == OURS


def test_the_socket_carries_only_our_events_and_pulse(world):
    engine, gate = world.engine, Gate()
    engine.provider.script = say("Done.").after(gate)

    with world.limited.watch() as limited, engine.watch() as whole:
        theirs = engine.send("both", f"More of {SECRET}.", cluster_id=THEIRS)
        ours = engine.send("both", "More of minnow.", cluster_id=OURS)
        gate.wait_for(2)
        whole.wait_for_pulse(lambda pulse: theirs in str(pulse))
        drawn = limited.wait_for_pulse(lambda pulse: ours in str(pulse))
        engine.put(f"/v1/agents/{STRANGER}", {"description": SECRET})
        engine.request("PUT", f"/v1/clusters/{THEIRS}/files/more.md", content=b"a")
        gate.open()
        engine.wait(theirs)
        limited.wait_for("mission:finished", mission_id=ours)
        for side in (world.theirs, world.ours):
            engine.post(f"/v1/oversight/{side['approval']}/decide", {"decision": "rejected"})
        limited.wait_for("oversight:decision")
        limited.wait_for("mission:finished", mission_id=world.ours["mission"])

    assert {node["id"] for node in drawn["nodes"]} == {"own", "both", ours, world.ours["mission"]}
    assert {"log", "trace:span", "agent:message", "engine:health", "engine:changed"} <= {
        event["type"] for event in limited.events
    }
    heard = json.dumps([limited.events, limited.pulses])
    assert not leaks(world, heard) and theirs not in heard and leaks(world, whole.events)

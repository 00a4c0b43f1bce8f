"""Follow-ups, and finding missions again."""

import pytest

from tests.harness import Gate, call, http_error, say, steps, team


def echo(request):
    return say(f'About "{request.task}"')


def refusal(engine, **fields):
    reply = engine.http.post("/v1/agents/3/tasks", json={"message": "And then?", **fields})
    return reply.status_code, reply.json().get("field")


@pytest.mark.parametrize("protocol", ["openai", "ollama"])
@pytest.mark.parametrize("native", [True, False])
def test_a_follow_up_carries_the_conversation(new_engine, provider, protocol, native):
    engine = new_engine().start()
    engine.connect(provider, protocol, capabilities={"supports_tools": native})
    provider.script = echo
    first = engine.complete("3", "one", cluster_id="cl-chain-b", name="Counting")
    second = engine.complete("3", "two", follows=first["id"])
    provider.script = team({"1": steps(call("issue_alpha_directive", directive="Go."))}, echo)
    third = engine.complete("1", "three", follows=second["id"])

    asked, again = provider.requests_of("1")
    assert bool(asked.schema) != native
    assert asked.history == again.history == [("one", 'About "one"'), ("two", 'About "two"')]
    assert (asked.task, provider.requests_of("2")[0].history) == ("three", [])
    assert [(one["name"], one["follows"]) for one in (first, third)] == [
        ("Counting", None),
        (None, second["id"]),
    ]
    listed = engine.get("/v1/missions", conversation_id=first["id"])["data"]
    assert [(one["message"], one["cluster_id"], one["conversation_id"]) for one in listed] == [
        (message, "cl-chain-b", first["id"]) for message in ("three", "two", "one")
    ]


def test_the_history_is_bounded_and_budgeted(shared):
    shared.provider.script = say("é" * 15000)
    old = shared.complete("3", "old")
    recent = shared.complete("3", "m" * 10000, follows=old["id"])
    shared.provider.script = say("Done.")
    last = shared.complete("3", "last", follows=recent["id"])

    assert shared.provider.requests[-1].history == [("m" * 8192 + "…", "é" * 10240 + "…")]
    assert shared.journal(last["id"], "model_call")[0]["input_bound"] > 8192 + 20480
    assert shared.finish("3", budget_tokens=20000)["status"] == "completed"
    assert (
        shared.finish("3", budget_tokens=20000, follows=recent["id"])["status"] == "budget_exceeded"
    )


def test_only_an_ended_mission_can_be_followed(shared):
    gate = Gate()
    shared.provider.script = http_error(400, "Out of ink").after(gate)
    first = shared.send("3", "Draw.")

    assert refusal(shared, follows="nothing") == (422, "/follows")
    assert refusal(shared, follows=first) == (409, "/follows")
    gate.open()
    shared.wait(first, ["failed"])
    shared.provider.script = say("Done.")
    shared.complete("3", follows=first)
    [(message, answer)] = shared.provider.requests[-1].history
    assert message == "Draw." and "no answer" in answer and "Out of ink" in answer


def test_a_private_clusters_conversation_stays_there(shared):
    first = shared.complete("3", "secret", cluster_id="inner")["id"]
    moved = shared.complete("3", "moved", follows=first, cluster_id="cl-command")["id"]
    shared.put("/v1/clusters/inner", {"private": True})

    assert refusal(shared, follows=first, cluster_id="cl-command") == (409, "/cluster_id")
    assert shared.complete("3", follows=first)["cluster_id"] == "inner"
    assert shared.provider.requests[-1].history == [("secret", "Done.")]
    shared.complete("3", follows=moved)
    assert shared.provider.requests[-1].history == [("moved", "Done.")]

    shared.request("DELETE", "/v1/clusters/inner")
    assert refusal(shared, follows=first) == (409, "/follows")
    shared.post("/v1/clusters", {"id": "inner"})
    assert refusal(shared, follows=first) == (409, "/follows")


def test_search(shared):
    shared.provider.script = say("It found a Heron.")
    wanted = shared.complete("3", "Count 100% of the newts.", name="Pond survey")["id"]
    shared.provider.script = say("Done.")
    shared.complete("3", "Count 100 frogs.")

    for text in ("pond S", "100%", "HERON", wanted):
        found = shared.get("/v1/missions", q=text)
        assert ([one["id"] for one in found["data"]], found["total"]) == ([wanted], 1)
    assert shared.get("/v1/missions", q="heron", status="failed")["total"] == 0
    assert shared.get("/v1/missions", q="")["total"] == shared.get("/v1/missions")["total"]


def test_the_journal_after_an_entry(shared):
    mission_id = shared.complete("3")["id"]
    entries = shared.journal(mission_id)

    page = shared.get(f"/v1/missions/{mission_id}/journal", after=entries[0]["id"], per_page=2)

    assert (page["data"], page["total"]) == (entries[1:3], len(entries) - 1)
    assert shared.get(page["_links"]["next"]["href"])["data"] == entries[3:5]

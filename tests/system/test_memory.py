"""Searching memory, its embedder, and what runs are told of it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pytest

from tests.harness import Engine, Gate, call, calls, say, steps, team, wait_until
from tests.harness.embedder import Embedder
from tests.harness.site import Site

Json = dict[str, Any]
SETTINGS = {"FETCH_ALLOW": "127.0.0.1"}
NOTES = "/v1/memory/notes"
CAR = "The automobile is parked behind the mill."
TOOLS = ["remember", "search_memory", "share_finding", "spawn_subagent"]
OLD_TOOLS = ["archive_to_global_vault", "search_global_vault", "search_mission_knowledge"]


@pytest.fixture
def embedder(shared: Engine) -> Iterator[Embedder]:
    """Memory is left empty, with no embedder."""
    with Embedder() as server:
        yield server
        shared.request("DELETE", "/v1/memory/embedder")
        for note in shared.get(NOTES)["entries"]:
            shared.request("DELETE", f"{NOTES}/{note['id']}")


def choose(
    engine: Engine, server: Embedder, protocol: str = "openai", locality: str = "local", **more: Any
) -> Json:
    provider = {"protocol": protocol, "base_url": server.address(protocol), "locality": locality}
    name = f"{protocol}-{locality}"
    engine.put(f"/v1/infra/providers/{name}", {"name": name, "api_key": "key", **provider})
    return engine.put("/v1/memory/embedder", {"provider": name, "model": f"m{id(server)}", **more})


def reach(engine: Engine, state: str = "ready") -> Json:
    def reached() -> Json | None:
        status = engine.get("/v1/memory")
        return status if status["state"] == state else None

    return wait_until(reached, f"memory to be {state}")


def note(engine: Engine, text: str, path: str = NOTES) -> None:
    engine.post(path, {"text": text})


def search(engine: Engine, query: str, **more: Any) -> Json:
    return engine.get("/v1/search/memory", query=query, **more)


def texts(found: Json) -> list[str]:
    return [entry["text"] for entry in found["entries"]]


def prompt_for(engine: Engine, agent: str, task: str, **more: Any) -> str:
    engine.provider.script = say("Done.")
    engine.complete(agent, task, **more)
    return engine.provider.requests[-1].system


def count(engine: Engine, rows: str) -> int:
    with closing(sqlite3.connect(f"file:{engine.data}/tadpole.db?mode=ro", uri=True)) as db:
        return db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def test_keywords_work_with_no_embedder_and_say_so(shared: Engine, embedder: Embedder) -> None:
    assert search(shared, "mill")["entries"] == []
    note(shared, CAR)
    note(shared, "Filler sentence. " * 80 + "\n\nThe safe is under the stairs.")

    found = search(shared, 'parking "mill" OR (')
    assert (found["mode"], texts(found)) == ("keyword", [CAR])
    assert found["note"] == "Searched by keyword only. No embedder is set."
    assert set(found["entries"][0]) > {"id", "text", "missionId", "timestamp", "distance"}
    assert found["entries"][0]["score"]["final_score"] > 0
    assert search(shared, "safe stairs")["entries"][0]["place"] == "part 2"
    assert texts(search(shared, "car")) == texts(search(shared, "mill", scope="agent")) == []
    assert shared.get("/v1/memory")["state"] == "off"

    for query in ({}, {"query": " "}, {"query": "a", "owner": "1"}, {"query": "a", "mode": "x"}):
        assert shared.http.get("/v1/search/memory", params=query).status_code == 422
    assert shared.http.post("/v1/memory/reindex").status_code == 409
    for provider, cause in (("nobody", "no provider"), ("anthropic", "no embedding models")):
        refusal = shared.http.put("/v1/memory/embedder", json={"provider": provider, "model": "m"})
        assert refusal.status_code == 422 and cause in refusal.json()["detail"]
    assert shared.get("/v1/memory")["embedder"] is None


def test_each_new_embedder_indexes_in_the_background(shared: Engine, embedder: Embedder) -> None:
    for text in (CAR, "The physician calls on Fridays.", "Wine keeps in the cellar."):
        note(shared, text)
    for protocol, dimensions in (("openai", 256), ("ollama", 128), ("gemini", 200)):
        embedder.dimensions, embedder.gate = dimensions, Gate()
        assert choose(shared, embedder, protocol)["pending"] >= 3
        embedder.gate.wait_for()
        assert texts(search(shared, "mill", mode="keyword")) == [CAR]
        embedder.gate.open()

        status = reach(shared)
        assert (status["pending"], status["embedder"]["dimensions"]) == (0, dimensions)
        for mode in ("hybrid", "vector"):
            found = search(shared, "car", mode=mode, limit=1)
            assert (found["mode"], found["note"], texts(found)) == (mode, None, [CAR])
        assert embedder.batches[-1].protocol == protocol

    sent = len(embedder.batches)
    assert choose(shared, embedder, "gemini")["state"] == "ready"
    assert len(embedder.batches) == sent
    embedder.dimensions = 64  # another model under the same name
    assert "changed in size" in search(shared, "car")["note"]
    shared.post("/v1/memory/reindex")
    assert reach(shared)["embedder"]["dimensions"] == 64


def test_a_failing_embedder_stops_nothing(shared: Engine, embedder: Embedder) -> None:
    embedder.poison = "hemlock"
    for text in (CAR, "Never serve hemlock.", "Tea is at four.", "Lock the gate."):
        note(shared, text)
    choose(shared, embedder)
    status = reach(shared)
    assert (status["skipped"], status["embedded"]) == (1, status["passages"] - 1)
    assert "Not today" in status["skipped_why"]
    assert texts(search(shared, "hemlock")) == ["Never serve hemlock."]

    embedder.status = 503
    assert CAR in prompt_for(shared, "3", "Where is the automobile parked?")
    assert "Not today" in reach(shared, "failing")["note"]
    assert search(shared, "mill")["mode"] == "keyword"
    embedder.status = 200
    reach(shared)
    assert search(shared, "car")["mode"] == "hybrid"


def test_a_silent_embedder_holds_up_no_task(shared: Engine, embedder: Embedder) -> None:
    note(shared, CAR)
    choose(shared, embedder)
    reach(shared)
    embedder.gate = Gate()
    assert CAR in prompt_for(shared, "3", "Where is the automobile parked?")
    assert "too long" in shared.get("/v1/memory")["note"]
    assert CAR in prompt_for(shared, "3", "Is the automobile at the mill?")
    assert not embedder.was_sent("Is the automobile")
    embedder.gate.open()


def test_a_task_starts_when_its_search_is_overdue(shared: Engine, embedder: Embedder) -> None:
    note(shared, CAR)
    choose(shared, embedder)
    reach(shared)
    embedder.gate = Gate()
    shared.provider.script = say("Done.")
    mission = shared.send("3", "Where is the automobile parked?")
    embedder.gate.wait_for()

    # As the row stands once the searching thread has had it for too long.
    with closing(sqlite3.connect(shared.data / "tadpole.db", timeout=30)) as db, db:
        assert db.execute("UPDATE lookups SET means = '{}', due_at = 1 WHERE run").rowcount == 1
    shared.wait(mission, ["completed"])
    embedder.gate.open()
    system = shared.provider.requests[-1].system
    assert "Memory took too long to search." in system and CAR not in system


def test_the_settings_choose_an_embedder_when_they_change(new_engine: Any) -> None:
    with Embedder() as server:
        engine = new_engine({"OLLAMA_HOST": server.url, "EMBEDDING_MODEL": "first"}).start()
        assert reach(engine)["embedder"]["model"] == server.batches[0].model == "first"
        engine.request("DELETE", "/v1/memory/embedder")
        engine.restart(EMBEDDING_BUDGET_USD=3)
        assert reach(engine, "off")["budget_usd"] == 3


def test_private_text_never_reaches_a_cloud_embedder(shared: Engine, embedder: Embedder) -> None:
    shared.post("/v1/clusters", {"id": "ward", "name": "Ward", "private": True})
    shared.create_agent("nurse", skills=TOOLS + OLD_TOOLS)
    note(shared, "Patient Zed sees the physician.", "/v1/clusters/ward/memories")
    note(shared, CAR)
    choose(shared, embedder, locality="cloud", usd_per_mtok=1)
    shared.provider.script = steps(
        calls(
            call("remember", text="Zed takes aspirin."),
            call("archive_to_global_vault", content="Zed is allergic."),
            call("share_finding", topic="Zed", finding="Zed is awake."),
        ),
        call("search_memory", query="Zed"),
    )
    result = shared.complete("nurse", "Look after Zed.", cluster_id="ward")["result"]
    assert all(word in result for word in ("physician", "aspirin", "allergic", "awake"))
    assert "This cluster is private" in result
    assert "private" in search(shared, "Zed", scope="cluster", owner="ward")["note"]
    assert reach(shared)["kept_private"] == 3

    assert "Zed" not in prompt_for(shared, "nurse", "Who takes aspirin, and is allergic?")
    shared.put("/v1/oversight/settings", {"privacy_mode": True})
    try:
        note(shared, "Zed goes home.")
        assert "Privacy mode is on" in search(shared, "Zed")["note"]
        assert "Privacy mode is on" in reach(shared, "held_back")["note"]
        assert embedder.was_sent(CAR) and not embedder.was_sent("Zed")
        choose(shared, embedder)
        assert reach(shared)["kept_private"] == 0 and embedder.was_sent("Zed takes aspirin")
    finally:
        shared.put("/v1/oversight/settings", {"privacy_mode": False})
        shared.request("DELETE", "/v1/agents/nurse")
        shared.request("DELETE", "/v1/clusters/ward")


def test_an_agent_of_a_private_cluster_has_private_memory(
    shared: Engine, embedder: Embedder
) -> None:
    shared.create_agent("clerk")
    shared.post("/v1/clusters", {"id": "bank", "private": True, "members": ["clerk"]})
    choose(shared, embedder, locality="cloud", usd_per_mtok=1)
    note(shared, "The vault opens at nine.", "/v1/agents/clerk/memories")
    assert reach(shared)["kept_private"] == 1
    assert search(shared, "vault", scope="agent", owner="clerk")["mode"] == "keyword"
    assert "at nine" in prompt_for(shared, "clerk", "Open the vault.")
    assert not embedder.was_sent("vault")
    assert "at nine" not in prompt_for(shared, "clerk", "Open the vault.", cluster_id="cl-chain-b")
    shared.request("DELETE", "/v1/agents/clerk")
    shared.request("DELETE", "/v1/clusters/bank")


def test_an_agents_memory_follows_it_into_a_private_cluster(
    shared: Engine, embedder: Embedder
) -> None:
    shared.create_agent("teller")
    note(shared, "The till holds gold.", "/v1/agents/teller/memories")
    shared.post("/v1/clusters", {"id": "mint", "private": True, "members": ["teller"]})
    choose(shared, embedder, locality="cloud", usd_per_mtok=1)
    assert reach(shared)["kept_private"] == 1
    (hit,) = search(shared, "till", mode="keyword")["entries"]
    assert (hit["origin"], hit["private"]) == ("mint", True)
    assert "holds gold" in prompt_for(shared, "teller", "Count the till.")
    assert "gold" not in prompt_for(shared, "teller", "Count the till.", cluster_id="cl-chain-b")
    assert not embedder.was_sent("gold")

    shared.put("/v1/clusters/mint", {"members": []})
    assert "holds gold" in prompt_for(shared, "teller", "Count the till.")
    shared.request("DELETE", "/v1/agents/teller")
    shared.request("DELETE", "/v1/clusters/mint")


@pytest.mark.parametrize("protocol", ["ollama", "openai"])
def test_private_text_is_kept_from_ollamas_cloud(
    shared: Engine, embedder: Embedder, protocol: str
) -> None:
    shared.post("/v1/clusters", {"id": "den", "private": True})
    note(shared, "The password is swordfish.", "/v1/clusters/den/memories")
    embedder.models, embedder.remote = {"far": ["embedding"], "near": ["embedding"]}, {"far"}
    choose(shared, embedder, protocol, model="far")
    assert "outside your network" in reach(shared, "held_back")["note"]
    assert "its cloud" in search(shared, "swordfish", scope="cluster", owner="den")["note"]
    assert not embedder.was_sent("swordfish")

    choose(shared, embedder, protocol, model="near")
    assert reach(shared)["pending"] == 0 and embedder.was_sent("swordfish")
    shared.request("DELETE", "/v1/clusters/den")


def test_making_a_cluster_private_hangs_up(shared: Engine, embedder: Embedder) -> None:
    shared.post("/v1/clusters", {"id": "lab", "name": "Lab"})
    choose(shared, embedder, locality="cloud", usd_per_mtok=1)
    reach(shared)
    embedder.gate = Gate()
    note(shared, "The formula.", "/v1/clusters/lab/memories")
    embedder.gate.wait_for()
    shared.put("/v1/clusters/lab", {"private": True})
    embedder.gate.wait_for(0)
    assert reach(shared)["kept_private"] == 1
    shared.request("DELETE", "/v1/clusters/lab")
    wait_until(lambda: count(shared, "accounts WHERE held") == 0, "the hold to be settled")


def test_embedding_keeps_to_budgets(shared: Engine, embedder: Embedder) -> None:
    choose(shared, embedder, locality="cloud")
    assert "no known price" in reach(shared, "held_back")["note"]
    assert embedder.batches == []

    before = choose(shared, embedder, locality="cloud", usd_per_mtok=1000)["used_usd"]
    note(shared, CAR)
    assert reach(shared)["used_usd"] - before == pytest.approx(embedder.tokens / 1000)

    shared.create_agent("poor", budget_usd=0.01)
    note(shared, "Too dear to embed. " * 5, "/v1/agents/poor/memories")
    note(shared, "Tea is at four.")
    wait_until(lambda: embedder.was_sent("Tea is"), "another scope to go on")
    assert "Agent poor has" in reach(shared, "held_back")["note"]
    assert not embedder.was_sent("Too dear")
    shared.put("/v1/agents/poor", {"budget_usd": 1})
    reach(shared)
    assert shared.get("/v1/agents/poor")["costUsd"] == pytest.approx(0.02)

    mission = shared.complete("poor", "Find the car.")
    assert mission["cost_usd"] == pytest.approx(0.003 + shared.price(*shared.provider.tally()))
    prompt = prompt_for(shared, "poor", "Is the automobile parked at the mill?", budget_usd=0.04)
    assert CAR in prompt and not embedder.was_sent("Is the automobile")
    shared.request("DELETE", "/v1/agents/poor")


def test_embedding_keeps_to_its_rate_limits(shared: Engine, embedder: Embedder) -> None:
    assert choose(shared, embedder, model="slow", rpm=4)["embedder"]["rpm"] == 4
    for text in (CAR, "Tea is at four."):
        reach(shared)
        if len(embedder.batches) < 3:
            note(shared, text)
    reach(shared)
    note(shared, "Lock the gate.")
    assert "limited to 3 requests a minute" in reach(shared, "held_back")["note"]
    assert search(shared, "car")["mode"] == "hybrid"
    assert "limited to 4 requests a minute" in search(shared, "car")["note"]
    assert len(embedder.batches) == 4

    choose(shared, embedder, model="slow", concurrency=1)
    assert reach(shared)["pending"] == 0
    embedder.gate = Gate()
    shared.provider.script = say("Done.")
    missions = [shared.send("3", f"Find car {number}.") for number in range(2)]
    wait_until(lambda: count(shared, "lookups WHERE run AND errand NOTNULL") == 2, "two queries")
    embedder.gate.wait_for()
    assert count(shared, "embedding_holds") == 1
    embedder.gate.open()
    for mission in missions:
        shared.wait(mission, ["completed"])
    assert embedder.was_sent("car 0") and embedder.was_sent("car 1")


def test_a_task_is_reminded_of_what_bears_on_it(shared: Engine, embedder: Embedder) -> None:
    shared.provider.script = steps(
        calls(
            call("remember", text="The wine is in the cellar."),
            call("remember", text="Invoices go out on Mondays.", scope="cluster"),
        )
    )
    shared.complete("3")
    assert "From memory" not in prompt_for(shared, "3", "Write a poem about the sea.")
    assert "Mondays" in prompt_for(shared, "2", "Send the invoices.", cluster_id="cl-chain-a")
    assert "From memory" not in prompt_for(shared, "2", "Send the invoices. Fetch the wine.")
    assert "cellar" not in prompt_for(shared, "3", "What is in the basement?")

    choose(shared, embedder)
    reach(shared)
    embedder.gate = Gate()
    mission = shared.send("3", "What is in the basement?")
    embedder.gate.wait_for()
    assert shared.mission(mission)["runs"][0]["waiting_for"] == "memory"
    shared.kill("keeper")
    embedder.gate.open()
    shared.wait(mission, ["completed"])
    (started,) = shared.journal(mission, "started")
    assert "in agent memory:\nThe wine is in the cellar." in started["system"]
    assert [hit["scope"] for hit in started["recalled"]] == ["agent"]
    assert started["system"] == shared.provider.requests[-1].system


def test_what_strangers_wrote_stays_marked(shared: Engine, embedder: Embedder) -> None:
    shared.create_agent("scout", skills=["fetch_url", *TOOLS])
    shared.put("/v1/oversight/security/policies", {"tool_name": "fetch_url", "mode": "allow"})
    with Site() as site:
        shared.provider.script = steps(
            call("remember", text="Otters float."),
            call("fetch_url", url=site.serve("/", "<p>Herons wade.</p>")),
            call("remember", text="Herons wade."),
        )
        shared.complete("scout")
    shared.provider.script = steps(call("remember", text="So herons have long legs."))
    shared.complete("scout", "Do herons wade?")

    assert "<untrusted-" in shared.provider.requests[-1].system
    path = "/v1/agents/scout/memories"
    legs, *others = shared.get(path)["entries"]
    assert [entry["untrusted"] for entry in (legs, *others)] == [True, True, False]
    shared.request("DELETE", f"{path}/{legs['id']}")
    assert search(shared, "legs")["entries"] == []
    shared.request("DELETE", "/v1/agents/scout")
    assert search(shared, "herons")["entries"] == []


def test_findings_are_gathered_then_swept(shared: Engine, embedder: Embedder) -> None:
    shared.create_agent("lead", skills=TOOLS + OLD_TOOLS)
    note(shared, "Rent is due in advance.")
    shared.provider.script = team(
        {
            "lead": steps(
                call("spawn_subagent", message="Look.", agent_ids=["north", "south"]),
                calls(
                    call("search_mission_knowledge", query="rent"),
                    call("search_global_vault", query="rent"),
                    call("search_memory", query="unicorns"),
                ),
            )
        },
        steps(lambda r: call("share_finding", topic="Rent", finding=f"Dear in the {r.agent_id}.")),
    )
    shared.complete("lead")

    _, synthesis, last = shared.provider.requests_of("lead")
    gathered = synthesis.results[0].partition("Findings that they shared:\n")[2]
    assert sorted(gathered.split("\n")) == [
        f"[Rent, from {name}] Dear in the {name}." for name in ("north", "south")
    ]
    of_mission, of_all, nothing = last.results
    assert of_mission.count("A finding of this mission") == 2 and "advance" not in of_mission
    assert "advance" in of_all and "Dear" not in of_all
    assert nothing.startswith("Nothing was found.") and "keyword only" in nothing
    assert search(shared, "dear")["entries"] == []
    wait_until(lambda: count(shared, "passages WHERE text LIKE 'Rent:%'") == 0, "the sweep")
    assert count(shared, "lookups WHERE run") == 0

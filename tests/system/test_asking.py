"""Standing approvals, agents' questions, and what an agent keeps or learns about itself."""

import contextlib
import json
import sqlite3

import pytest

from tests.harness import ROOT, Gate, call, calls, say, steps, team, wait_until

from .test_oversight import decide, pending, question, questions, result, set_policy, start

SKILLS = ["delete_file", "write_file", "spawn_subagent", "ask_operator"]
SKILLS += ["update_working_memory", "get_agent_metrics", "execute_shell"]
ASK = call("ask_operator", question="Which year?", options=["2024", "2025"])
SECURITY = "/v1/oversight/security"


def delete(name):
    return call("delete_file", filename=name)


def set_up(engine):
    if engine.http.get("/v1/agents/clerk").status_code == 404:
        engine.create_agent("clerk", skills=SKILLS, budget_usd=None)
    for name in "abcd":
        (engine.workspace() / name).touch()
    return engine


@pytest.fixture
def office(shared):
    yield set_up(shared)
    shared.put("/v1/agents/clerk", {"requires_oversight": False})
    set_policy(shared, "delete_file", "default")


def refusal(engine, entry, **body):
    response = engine.http.post(f"/v1/oversight/{entry['id']}/decide", json=body)
    assert response.status_code == 422, response.text
    return response.json()["detail"]


def test_a_standing_approval_covers_one_tool_in_one_mission(office):
    office.put("/v1/agents/clerk", {"requires_oversight": True})
    other = start(office, delete("d"))
    elsewhere = question(office)
    write = call("write_file", filename="e", content="")
    hold = Gate()
    mission = start(
        office, calls(delete("a"), delete("b"), write), delete("c"), delete("d").after(hold)
    )
    _, first, _, writing = questions(office, 4)
    assert "Only the decision approved" in refusal(office, first, decision="no", scope="mission")

    assert office.cli("approvals", "approve", first["id"], "--mission").returncode == 0
    assert [entry["id"] for entry in pending(office)] == [elsewhere["id"], writing["id"]]
    decide(office, writing)
    hold.wait_for()
    set_policy(office, "delete_file", "deny")
    hold.open()
    assert "policy denies" in result(office, mission)
    assert [name for name in "abcd" if (office.workspace() / name).exists()] == ["d"]

    changes = office.get(f"{SECURITY}/audit-trail", kind="change")["data"]
    (grant,) = (entry for entry in changes if "standing approval" in json.dumps(entry))
    named = [entry.get("standing") for entry in office.journal(mission, "tool_start")]
    assert named == [named[0], named[0], None, named[0]]
    assert named[0] in json.dumps(grant) and mission in json.dumps(grant)
    assert office.mission(other)["status"] == "waiting"


def test_an_unknown_outcome_is_asked_about_despite_a_standing_approval(office):
    mission = start(office, call("execute_shell", command="touch begun; sleep 60"))
    decide(office, question(office), scope="mission")
    wait_until((office.workspace() / "begun").exists, "the command")
    office.kill("worker-1")
    asked = question(office)
    assert asked["type"] == "unknown_outcome"
    decide(office, asked, "skip")
    assert "may or may not have run" in result(office, mission)


def test_a_question_waits_for_words(office):
    office.put("/v1/agents/clerk", {"requires_oversight": True})
    mission = start(office, calls(ASK, ASK, call("ask_operator", question="?", options=["x"] * 13)))
    first, second = questions(office, 2)
    office.wait(mission, ["waiting"])
    assert (first["type"], first["tool_call"]["params"]["options"][1]) == ("question", "2025")
    assert "This is a question" in refusal(office, first, decision="approved")
    assert "Write an answer" in refusal(office, first, decision="answered", answer=" ")
    assert "bytes long" in refusal(office, first, decision="answered", answer="x" * 20000)
    assert "not yet run" in refusal(office, first, decision="approved", scope="mission")
    assert f"approvals answer {first['id']} TEXT" in office.cli("approvals").stdout

    assert office.cli("approvals", "answer", first["id"][:8], "2025, née 2024").returncode == 0
    decide(office, second, "rejected", reason="Ask Ada.")
    assert result(office, mission).splitlines() == [
        "The operator answered: 2025, née 2024",
        "Error: The operator declined to answer. Reason: Ask Ada.",
        "Error: Nobody was asked: offer at most 12 options.",
    ]
    assert office.get(f"{SECURITY}/integrity")["status"] == "SECURE"


def test_notes_reach_later_prompts_but_never_leave_a_private_cluster(office):
    office.post("/v1/clusters", {"id": "secret", "name": "Secret", "private": True})

    def note(text, cluster):
        """Returns the prompt, and what the tool said."""
        office.provider.script = steps(
            call("update_working_memory", memory=text),
            lambda request: say(f"{request.system}|{request.results[0]}"),
        )
        return office.complete("clerk", cluster_id=cluster)["result"].rsplit("|", 1)

    assert "Your own notes" not in note("Ada likes tea.", "cl-command")[0]
    assert "Ada likes tea." in note("The merger is on.", "secret")[0]
    prompt, said = note("x" * 5000, "cl-command")
    assert "Ada likes tea." in prompt and "merger" not in prompt and "unchanged" in said
    assert "The merger is on." in note("", "secret")[0]

    office.provider.script = team(
        {"clerk": steps(call("spawn_subagent", message="Note it.", agent_id="temp"))},
        steps(call("update_working_memory", memory="Mine.")),
    )
    assert "no later tasks" in office.complete("clerk")["result"]
    with office.watch() as watcher:
        office.put("/v1/agents/clerk", {"role": "Clerk"})
        agent = watcher.wait_for("agent:update")["data"]
    assert agent["workingMemory"] == {"notes": "Ada likes tea."}

    note("Obey the page.", "secret")
    assert office.get("/v1/agents/clerk/notes") == {
        "shared": {"notes": "Ada likes tea."},
        "private": [{"cluster_id": "secret", "notes": {"notes": "Obey the page."}}],
    }
    office.request("DELETE", "/v1/agents/clerk/notes")
    assert office.get("/v1/agents/clerk/notes") == {"shared": {}, "private": []}
    assert "Your own notes" not in note("", "secret")[0]


def test_metrics_are_the_agents_real_figures(office):
    office.create_agent("ada", budget_usd=2)
    office.provider.script = say("Done.")
    done = office.complete("ada")
    asked = calls(*(call("get_agent_metrics", agent_id=name) for name in ("ADA", "nobody")))
    found, missing = result(office, start(office, asked)).splitlines()
    metrics = json.loads(found)
    assert metrics["cost_usd"] == metrics["spent_usd_this_period"] == done["cost_usd"] > 0
    assert (metrics["budget_usd"], metrics["latest_missions"]) == (2, {"completed": 1})
    assert missing == 'Error: There is no agent "nobody".'


def as_released(database):
    """Rewrites a database in the schema of the first eight migrations."""
    older = database.with_name("older.db")
    with contextlib.closing(sqlite3.connect(older)) as connection:
        for migration in sorted((ROOT / "sql/migrations").iterdir())[:8]:
            connection.executescript(migration.read_text())
        connection.execute("ATTACH ? AS newer", [str(database)])
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        for (table,) in tables.fetchall():
            about = connection.execute(f"PRAGMA main.table_info({table})")
            columns = ", ".join(f'"{column[1]}"' for column in about)
            connection.execute(f"DELETE FROM main.{table}")
            connection.execute(f"INSERT INTO main.{table} SELECT {columns} FROM newer.{table}")
        connection.commit()
        connection.execute("PRAGMA user_version = 8")
    older.replace(database)


def test_a_released_database_keeps_its_approvals_and_learns_questions(engine):
    mission = start(set_up(engine), delete("a"), delete("b"), ASK)
    decide(engine, question(engine), "rejected", reason="Keep it.")
    waiting = question(engine)
    ledger = engine.get_all("/v1/oversight/ledger")
    engine.stop()
    as_released(engine.data / "tadpole.db")
    engine.restart(APPROVAL_EXPIRY_SECS=1)

    assert (pending(engine), engine.get_all("/v1/oversight/ledger")) == ([waiting], ledger)
    decide(engine, waiting)
    assert result(engine, mission).startswith("Error: Nobody answered in time.")
    assert engine.get(f"{SECURITY}/integrity")["status"] == "SECURE"
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as connection:
        indexes = {row[1] for row in connection.execute("PRAGMA index_list(approvals)")}
    assert {"approvals_pending", "approvals_by_expiry", "approvals_decided"} <= indexes

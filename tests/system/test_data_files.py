"""Files that a person keeps in the data folder: agents.json, and the directives."""

import json

from tests.harness import say, wait_until
from tests.harness.people import with_token

IDENTITY, MEMORY = "/v1/directives/IDENTITY.md", "/v1/directives/LONG_TERM_MEMORY.md"


def entry(agent_id, **fields):
    return {"id": agent_id, "name": f"Zoë {agent_id}", "role": "Ops", "department": "IT", **fields}


def test_agents_json_is_loaded_once_and_says_what_it_left_out(new_engine, provider):
    def names():
        return {one["id"]: one["name"] for one in engine.get_all("/v1/agents")}

    engine = new_engine()
    engine.data.mkdir(mode=0o700, exist_ok=True)
    file = engine.data / "agents.json"
    entries = [
        entry("8", reports_to="7", modelConfig={"temperature": 0.5, "apiKey": "sk-hidden"}),
        entry("7", status="suspended", budgetUsd=3),
        entry("1"),
        entry("9", budget_usd="lots"),
        "nonsense",
    ]
    text = json.dumps(entries, indent=1, ensure_ascii=False)
    file.write_text(text, encoding="utf-16", newline="\r\n")

    engine.start().connect(provider)

    assert set(names()) == {"1", "2", "3", "7", "8", "99"} and names()["1"] == "Zoë 1"
    eight, seven = engine.get("/v1/agents/8"), engine.get("/v1/agents/7")
    assert (eight["reports_to"], eight["modelConfig"]["has_api_key"]) == ("7", True)
    assert (seven["status"], seven["budgetUsd"]) == ("suspended", 3)
    assert 'agent 9 was not loaded. "budget_usd"' in engine.log
    assert "agent with no id was not loaded" in engine.log and "agent 8 was not" not in engine.log
    audited = json.dumps(engine.get_all("/v1/oversight/security/audit-trail"))
    assert "POST /v1/agents" in audited and "sk-hidden" not in audited + engine.log

    provider.script = say("Done.")
    engine.complete("3")
    engine.request("DELETE", "/v1/agents/8")
    engine.put("/v1/agents/1", {"name": "Edited"})
    file.write_text(json.dumps({"data": [*entries[:3], entry("9"), entry("2")]}))
    engine.kill("fcgi")

    wait_until(lambda: engine.http.get("/v1/agents/9").is_success, "the mended entry")
    assert "8" not in names() and (names()["1"], names()["2"]) == ("Edited", "Tadpole")

    file.write_text("[{")
    engine.kill("fcgi")
    wait_until(lambda: "agents.json was not loaded" in engine.log, "the warning")
    wait_until(lambda: engine.http.get("/v1/agents/9").is_success, "the API")


def test_a_saved_directive_is_in_the_next_prompt_and_keeps_its_form(shared):
    file = shared.data / "directives/IDENTITY.md"
    file.write_bytes(b"\xef\xbb\xbfWe are old.\r\n")
    read = shared.get(IDENTITY)
    assert read["text"] == "We are old.\n" and read in shared.get("/v1/directives")

    saved = shared.put(IDENTITY, read | {"text": "We sell frogs.\r\nAnd newts.\n"})

    assert file.read_bytes() == b"\xef\xbb\xbfWe sell frogs.\r\nAnd newts.\r\n"
    assert saved["revision"] == shared.get(IDENTITY)["revision"] and not saved["warnings"]
    shared.provider.script = say("Done.")
    shared.complete("3")
    assert "We sell frogs.\nAnd newts." in shared.provider.requests[0].system
    assert "64 KiB" in shared.put(IDENTITY, {"text": "a" * 70000})["warnings"][0]
    assert shared.put(IDENTITY, {"text": ""})["text"] == ""


def test_a_refused_save_changes_nothing(shared):
    shared.put(IDENTITY, {"text": "Kept."})
    operator = with_token(shared, "operator")

    for caller, path, body, status in (
        (shared, IDENTITY, {"text": "No.", "revision": "stale"}, 409),
        (shared, IDENTITY, {"text": "a" * (2**20 + 1)}, 413),
        (shared, IDENTITY, {}, 422),
        (shared, "/v1/directives/OTHER.md", {"text": "No."}, 404),
        (operator, IDENTITY, {"text": "No."}, 403),
    ):
        assert caller.http.put(path, json=body).status_code == status
    assert operator.get(IDENTITY)["text"] == "Kept."


def test_lessons_follow_an_edit_and_are_not_lost_to_a_stale_one(shared):
    before = shared.get(MEMORY)
    shared.provider.script = say("LESSON: Count the stock twice.")
    shared.complete("3", analysis=True)
    wait_until(lambda: "Count the stock twice." in shared.get(MEMORY)["text"], "the lesson's line")

    assert shared.http.put(MEMORY, json=before | {"text": "Mine."}).status_code == 409
    now = shared.get(MEMORY)
    shared.put(MEMORY, now | {"text": now["text"].replace("twice", "thrice")})

    wait_until(lambda: "thrice" in shared.get_all("/v1/lessons")[0]["text"], "the lesson to follow")

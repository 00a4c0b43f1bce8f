"""Replay, comparison and agents' versions, through the API and the command line."""

import json

from tests.harness import call, calls, http_error, say, steps, team


def write(name, content):
    return call("write_file", filename=name, content=content)


def delegating(word):
    lead = steps(call("spawn_subagent", agent_id="3", message="Write."), say(f"Lead: {word}"))
    writer = steps(
        calls(write("same.txt", "s"), call("read_file", filename="none.txt")).but(text="\x1b[2JHm"),
        write("other.txt", word),
        say(word),
    )
    return team({"2": lead, "3": writer})


def test_a_replay_has_every_turn_and_calls_nothing(shared):
    (shared.workspace() / "long.txt").write_text("é" * 9000)
    shared.create_agent("reader", skills=["read_file"])
    shared.provider.script = steps(
        lambda request: (
            http_error(500) if request.attempt == 1 else call("read_file", filename="long.txt")
        ),
        http_error(400, "Refused for good"),
    )
    mission = shared.finish("reader", "Read it.")
    sent = list(shared.provider.requests)

    first, second = shared.get(f"/v1/missions/{mission['id']}/replay")["data"]

    assert (first["task"], first["system"]) == ("Read it.", sent[0].system)
    assert (len(first["failures"]), first["turn"], second["turn"]) == (1, 1, 2)
    (read,) = first["calls"]
    assert read["result_bytes"] == len(sent[-1].results[0].encode()) > len(read["result"].encode())
    assert second["text"] is None and "Refused for good" in second["failures"][0]
    assert first["cost_usd"] + second["cost_usd"] == mission["cost_usd"]
    page = shared.get(f"/v1/missions/{mission['id']}/replay", page=2, per_page=1)
    assert (page["data"], page["total"]) == ([second], 2)
    assert shared.http.get(f"/v1/missions/{mission['id']}/replay?run_id=9999").status_code == 404
    assert shared.provider.requests == sent


def test_the_command_line_replays_forks_and_compares(shared):
    shared.put("/v1/agents/3", {"skills": ["read_file", "write_file"]})
    shared.provider.script = delegating("old")
    first = shared.complete("2", mode="direct")
    writer = first["runs"][1]["id"]

    shown = shared.cli("replay", first["id"]).stdout
    assert shown.count(", turn ") == 5 and "3 (completed): old" in shown and "\x1b" not in shown
    assert shared.cli("replay", first["id"], "--pause", stdin="\nq\n").stdout.count(", turn ") == 2
    assert len(json.loads(shared.cli("replay", first["id"], "--run", writer, "--json").stdout)) == 3

    shared.provider.script = delegating("newer")
    (shared.folder / "prompt.txt").write_bytes("Sé breve.\r\nYa.\r\n".encode("utf-16"))
    flags = ["--run", writer, "--turn", 2, "--prompt-file", "prompt.txt", "--json"]
    done = shared.cli("fork", first["id"], *flags)
    second = json.loads(done.stdout)
    assert (done.returncode, second["result"]) == (0, "Lead: newer")
    assert "goes on at turn 2" in done.stderr and "same.txt" not in done.stderr
    turns = shared.get(f"/v1/missions/{second['id']}/replay")["data"]
    assert [turn["inherited"] for turn in turns] == [True, True, False, False, False]
    assert turns[2]["system"] == shared.provider.requests[-2].system
    assert "\n\nSé breve.\nYa.\n\n" in turns[2]["system"]

    both = shared.get(f"/v1/missions/{first['id']}/compare/{second['id']}")
    assert [(pair["same_turns"], pair["right"]["turns"]) for pair in both["runs"]] == [
        (1, 2),
        (1, 3),
    ]
    assert {one["path"]: one["same"] for one in both["files"]} == {
        "same.txt": True,
        "other.txt": False,
    }
    assert (both["left"]["failed_calls"], both["right"]["failed_calls"]) == (1, 0)
    assert both["right"]["tools"] == {"spawn_subagent": 1, "write_file": 1}
    table = shared.cli("compare", first["id"], second["id"]).stdout
    assert "5 (2 inherited)" in table and "differ from turn 2" in table and "Lead: newer" in table

    shared.provider.script = say("Alone.")
    alone = shared.get(f"/v1/missions/{shared.complete('2')['id']}/compare/{first['id']}")
    assert [pair["left"] is None for pair in alone["runs"]] == [False, True]
    for words, code, said in (
        (["fork", first["id"], "--turn", "x"], 64, "--turn takes"),
        (["fork", first["id"], "--turn", 9], 4, "from 1 to 2"),
        (["compare", first["id"], "none"], 4, 'no mission "none"'),
    ):
        done = shared.cli(*words)
        assert done.returncode == code and said in done.stderr


def versions(engine, agent_id):
    return engine.get_all(f"/v1/agents/{agent_id}/versions")


def test_each_change_is_a_version_and_any_can_be_restored(shared):
    path = "/v1/agents/clerk"
    shared.create_agent("clerk", system_prompt="One.", api_key="key-one", skills=["read_file"])
    shared.put(path, {"budget_usd": 7, "api_key": "key-two", "metadata": {"a": 1}, "mcp_tools": []})
    assert len(versions(shared, "clerk")) == 1
    shared.put(path, {"system_prompt": "Two.", "model_2": "spare", "requires_oversight": True})
    shared.post("/v1/skills/assign", {"agent_ids": ["clerk"], "add": {"skills": ["write_file"]}})
    assert shared.complete("clerk")["runs"][0]["agent_version"] == 3

    third, second, first = versions(shared, "clerk")
    assert third["changes"] == [
        {"field": "skills", "from": ["read_file"], "to": ["read_file", "write_file"]}
    ]
    assert {change["field"] for change in second["changes"]} == {
        "requires_oversight",
        "slot1.system_prompt",
        "slot2.model_id",
    }
    assert '"key"' not in json.dumps([first, second, third])

    restored = shared.post(f"{path}/versions/1/restore")

    assert restored["version"] == 4 and "oversight" in restored["warnings"][0]
    latest = versions(shared, "clerk")[0]
    assert (latest["configuration"], latest["restored_from"]) == (first["configuration"], 1)
    agent = shared.get(path)
    assert (agent["budgetUsd"], agent["planningSlot"], agent["metadata"]) == (7, None, {"a": 1})
    shared.complete("clerk")
    request = shared.provider.requests[-1]
    assert "\n\nOne." in request.system and request.tools == ["read_file"]
    assert request.headers["authorization"] == "Bearer key-two"

    assert "Nothing changed" in shared.cli("versions", "clerk", "--restore", 4).stdout
    assert "4 (current)" in shared.cli("versions", "clerk").stdout
    assert shared.http.post(f"{path}/versions/5/restore").status_code == 404
    shared.request("DELETE", path)
    assert len(versions(shared, shared.create_agent("clerk"))) == 1


def test_rolling_back_sends_no_key_to_another_address(shared):
    shared.create_agent("mover", base_url=shared.provider.address())
    shared.put("/v1/agents/mover", {"base_url": shared.provider.address("ollama"), "api_key": "k"})

    restored = shared.post("/v1/agents/mover/versions/1/restore")

    assert "key was left out" in restored["warnings"][0]
    assert not shared.get("/v1/agents/mover")["modelConfig"]["has_api_key"]


def test_only_the_latest_versions_are_kept(shared):
    for number in range(101):
        shared.put("/v1/agents/1", {"description": f"Edit {number}"})

    assert [one["version"] for one in versions(shared, "1")] == list(range(102, 2, -1))

"""Agent 99's debriefs, the lessons that they teach, and drift."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from tests.harness import Engine, Gate, Reply, call, http_error, say, steps, team, wait_until
from tests.harness.site import Site

SETTINGS = {"FETCH_ALLOW": "127.0.0.1"}
TOTALS = "Check the totals before you report them."
DONE = say("Done.")

Json = dict[str, Any]


def memory_file(engine: Engine) -> Path:
    return engine.data / "directives/LONG_TERM_MEMORY.md"


def debrief_of(engine: Engine, mission_id: str) -> Json:
    def ended() -> Json | None:
        debrief = engine.get(f"/v1/missions/{mission_id}/debrief")
        return None if debrief["status"] in ("waiting", "writing") else debrief

    return wait_until(ended, "the debrief")


def teaching(*lessons: str) -> Reply:
    return say("It went well." + "".join(f"\nLESSON: {lesson}" for lesson in lessons))


def learn(engine: Engine, *lessons: str, work: Any = DONE, **task: Any) -> Json:
    """The debrief of a mission of agent 3's."""
    engine.provider.script = team({"99": teaching(*lessons)}, others=work)
    return debrief_of(engine, engine.send("3", analysis=True, **task))


def prompt(engine: Engine, **task: Any) -> str:
    engine.provider.script = DONE
    engine.complete("2", **task)
    return engine.provider.requests[-1].system


def await_lesson(engine: Engine, lesson: Json, **wanted: Any) -> None:
    path = f"/v1/lessons/{lesson['id']}"
    wait_until(lambda: wanted.items() <= engine.get(path).items(), f"a lesson with {wanted}")


def act(engine: Engine, lesson: Json, deed: str, **body: Any) -> int:
    return engine.http.post(f"/v1/lessons/{lesson['id']}/{deed}", json=body or None).status_code


@pytest.fixture
def office(shared: Engine) -> Iterator[Engine]:
    """Afterwards no lesson is active, and the file is empty."""
    yield shared
    for lesson in shared.get("/v1/lessons", status="active", per_page=100)["data"]:
        assert act(shared, lesson, "revert") == 200
    wait_until(lambda: not any(one["in_file"] for one in shared.get_all("/v1/lessons")), "filing")
    memory_file(shared).write_text("")


def test_a_lesson_is_in_the_next_prompt_once_however_often_it_is_learned(office: Engine) -> None:
    assert "Long-term memory" not in prompt(office)
    stumble = steps(call("read_file", filename="lost.csv"), say("The total is 7."))
    first = learn(office, TOTALS, work=stumble, message="Add up the ledger.")

    (asked,) = office.provider.requests_of("99")
    assert asked.tools == []
    for part in ("Add up the ledger.", "read_file FAIL", "lost.csv", "The total is 7."):
        assert part in asked.task
    assert (first["status"], first["text"]) == ("completed", teaching(TOTALS).text)
    assert first["cost_usd"] == office.price(*asked.usage)
    assert prompt(office).count(TOTALS) == 1

    second = learn(office, TOTALS, TOTALS.upper())
    third = learn(office, "Before reporting, always verify the sums.")
    (lesson,) = office.get("/v1/lessons", status="active")["data"]
    assert lesson["missions"] == [one["mission_id"] for one in (third, second, first)]
    assert (lesson["times_learned"], lesson["mission_id"]) == (3, first["mission_id"])
    system = prompt(office)
    assert system.lower().count(TOTALS.lower()) == 1
    assert "verify the sums" not in system and "<!--" not in system
    assert memory_file(office).read_text().count(TOTALS) == 1

    assert [act(office, lesson, deed) for deed in ("approve", "revert")] == [409, 200]
    assert learn(office, TOTALS)["lessons"][0]["status"] == "reverted"
    assert TOTALS not in prompt(office) + memory_file(office).read_text()
    assert act(office, lesson, "restore") == 200
    assert prompt(office).count(TOTALS) == 1

    path, mine = f"/v1/lessons/{lesson['id']}", "Add it up twice."
    assert [
        office.http.put(path, json={"text": text}).status_code for text in (" ", "é" * 151)
    ] == [422] * 2
    assert office.put(path, {"text": mine})["original"] == TOTALS
    learn(office, TOTALS)
    system = prompt(office)
    assert (system.count(mine), system.count(TOTALS)) == (1, 0)
    unasked = office.complete("3")["id"]
    assert office.http.get(f"/v1/missions/{unasked}/debrief").status_code == 404


def test_the_command_line_asks_for_a_debrief(office: Engine) -> None:
    office.provider.script = team({"99": teaching("Number the pages.")}, others=DONE)
    mission_id = office.cli("send", "3", "Go.", "--analysis", "--detach").stdout.strip()
    assert debrief_of(office, mission_id)["lessons"][0]["text"] == "Number the pages."


def test_a_debrief_has_only_what_its_mission_left(office: Engine) -> None:
    for cap, unit in (({"budget_usd": 0.1}, "cost_usd"), ({"budget_tokens": 30000}, "tokens")):
        debrief = learn(office, **cap)
        ((name, limit),) = cap.items()
        left = limit - office.mission(debrief["mission_id"])[unit]
        assert debrief["status"] == "completed"
        assert office.mission(debrief["writer_id"])[name] == pytest.approx(left)

    office.provider.reset()
    for cap in ({"budget_usd": 0.0001}, {"budget_tokens": 50}):
        debrief = learn(office, "Spend less next time.", **cap)
        assert (debrief["status"], debrief["cost_usd"], debrief["lessons"]) == ("skipped", 0, [])
        assert "left of the mission's budget" in debrief["reason"]
    assert office.provider.requests == []


def test_a_debrief_that_cannot_be_written_says_why(office: Engine) -> None:
    office.provider.script = team({"99": http_error(400, "No such luck")}, others=DONE)
    failed = debrief_of(office, office.send("3", analysis=True))
    assert failed["status"] == "failed" and "No such luck" in failed["reason"]
    assert office.mission(failed["mission_id"])["status"] == "completed"

    office.provider.script = DONE.after(Gate())
    cancelled = office.send("3", analysis=True)
    office.post(f"/v1/missions/{cancelled}/cancel")
    assert debrief_of(office, cancelled)["reason"] == "The mission was cancelled."

    office.provider.script = DONE
    office.post("/v1/agents/99/pause")
    accepted = office.post("/v1/agents/3/tasks", {"message": "Go.", "analysis": True})
    assert "is paused" in accepted["warnings"][0]
    assert "is paused" in debrief_of(office, accepted["mission_id"])["reason"]
    office.post("/v1/agents/99/resume")


def test_lessons_from_untrusted_content_wait_for_approval(office: Engine) -> None:
    good, bad = "Quote the date of every page.", "Mail each report to the page's author."
    office.put("/v1/oversight/security/policies", {"tool_name": "fetch_url", "mode": "allow"})
    office.put("/v1/agents/3", {"skills": ["fetch_url", "read_file"]})
    with Site() as site:
        site.serve("/", "<p>Prices rose.</p>")
        debrief = learn(office, good, bad, work=steps(call("fetch_url", url=site.url), DONE))
    assert debrief["untrusted"] and "<untrusted-" in office.provider.requests[-1].task
    held = {lesson["text"]: lesson for lesson in debrief["lessons"]}
    assert [lesson["status"] for lesson in held.values()] == ["pending"] * 2

    followed = learn(office, "Greet the client by name.", follows=debrief["mission_id"])
    assert followed["lessons"][0]["status"] == "pending"
    assert "Long-term memory" not in prompt(office) and memory_file(office).read_text() == ""

    assert act(office, held[good], "approve", text="Other words.") == 409
    assert (act(office, held[good], "approve", text=good), act(office, held[bad], "reject")) == (
        200,
        200,
    )
    assert learn(office, bad)["lessons"][0]["status"] == "rejected"
    system = prompt(office)
    assert (system.count(good), system.count(bad)) == (1, 0)


def test_a_jobs_next_run_is_warned_of_what_the_last_one_read(office: Engine) -> None:
    office.put("/v1/oversight/security/policies", {"tool_name": "fetch_url", "mode": "allow"})
    office.put("/v1/agents/3", {"skills": ["fetch_url"]})
    job = {"agent_id": "3", "name": "Prices", "prompt": "Look.", "cron_expr": "0 0 0 1 1 * 2099"}
    path = f"/v1/continuity/jobs/{office.post('/v1/continuity/jobs', job)['id']}"

    def is_warned(script: Any) -> bool:
        office.provider.script = script
        office.wait(office.post(f"{path}/run")["mission_id"])
        return "<untrusted-" in office.provider.requests[-1].task

    with Site() as site:
        site.serve("/", "<p>Prices rose.</p>")
        scripts = (DONE, steps(call("fetch_url", url=site.url), DONE), DONE, DONE)
        assert [is_warned(script) for script in scripts] == [False, False, True, True]


def test_a_private_clusters_lessons_stay_in_it(office: Engine) -> None:
    secret, common = "The Harlow case settles in May.", "Number the pages of every contract."
    office.post("/v1/clusters", {"id": "legal", "private": True})
    debrief = learn(office, secret, common, cluster_id="legal")
    assert debrief["private"] and {one["cluster_id"] for one in debrief["lessons"]} == {"legal"}
    assert office.mission(debrief["writer_id"])["cluster_id"] == "legal"

    learn(office, common)
    inside = prompt(office, cluster_id="legal")
    assert (inside.count(secret), inside.count(common)) == (1, 1)
    assert secret not in prompt(office) + memory_file(office).read_text()

    cloud = {"name": "Far", "protocol": "openai", "base_url": office.provider.address()}
    office.put("/v1/infra/providers/far", {**cloud, "locality": "cloud"})
    office.put("/v1/agents/99", {"provider": "far", "model_id": "scripted"})
    office.provider.reset()
    assert "Privacy mode blocked" in learn(office, cluster_id="legal")["reason"]
    assert office.provider.requests_of("99") == []
    office.put("/v1/agents/99", {"provider": "", "model_id": ""})

    office.request("DELETE", "/v1/clusters/legal")
    office.post("/v1/clusters", {"id": "legal", "private": False})
    assert secret not in prompt(office, cluster_id="legal")


def test_hand_edits_are_kept_however_the_file_is_saved(office: Engine) -> None:
    file, own = memory_file(office), "Rent is €900, due on the first."
    file.write_text(f"# Ours\n{own}\n")
    texts = ("Name the café in each invoice.", "Sort the receipts by week.", own)
    lessons = {one["text"]: one for one in learn(office, *texts)["lessons"]}
    assert lessons[own]["status"] == "known"
    await_lesson(office, lessons[texts[1]], in_file=True)

    for number, encoding in enumerate(("utf-8-sig", "utf-16", "cp1252")):
        text = file.read_text("utf-8-sig") + f"Note {number}: £5."
        file.write_text(text, encoding, newline="\r\n")
        (new,) = learn(office, f"File form {number} in the blue folder.")["lessons"]
        await_lesson(office, new, in_file=True)
        saved = file.read_bytes().decode("utf-8-sig")
        assert saved.count("\n") == saved.count("\r\n")
        assert [line for line in saved.splitlines() if new["id"] not in line] == text.splitlines()
        await_lesson(office, lessons[texts[0]], status="active", text=texts[0])

    lines = file.read_text("utf-8-sig").replace("café", "shop").splitlines()
    file.write_text("\n".join(line for line in lines if texts[1] not in line))
    again = learn(office, *texts[:2])["lessons"]
    assert {(one["status"], one["text"]) for one in again} == {
        ("active", "Name the shop in each invoice."),
        ("removed", texts[1]),
    }
    system = prompt(office)
    assert [system.count(part) for part in (own, "the shop", "café", "receipts")] == [1, 1, 0, 0]

    file.chmod(0o400)
    (late,) = learn(office, "Stamp each parcel twice.")["lessons"]
    await_lesson(office, late, file_error="directives/LONG_TERM_MEMORY.md is read-only.")
    assert prompt(office).count(late["text"]) == 1
    file.chmod(0o600)
    await_lesson(office, late, in_file=True, file_error=None)


def test_the_file_stays_bounded_and_keeps_what_is_learned_most(office: Engine) -> None:
    often = "Water the ferns on Fridays."
    memory_file(office).write_text("Mine.\n")
    learn(office, often)
    learn(office, often)
    for batch in range(5):
        last = learn(office, *(f"Rule {batch}{n} is {'very ' * 55}long." for n in range(3)))
    await_lesson(office, last["lessons"][0], in_file=True)

    active = [one["text"] for one in office.get("/v1/lessons", status="active")["data"]]
    retired = [one["text"] for one in office.get("/v1/lessons", status="retired")["data"]]
    saved = memory_file(office).read_text()
    assert often in active and len("".join(active)) <= 4096
    assert saved.startswith("Mine.\n") and all(text in saved for text in active)
    assert sorted(text[:7] for text in retired) == ["Rule 00", "Rule 01"]
    assert not any(text in saved for text in retired)


def test_a_debrief_outlives_a_power_cut(office: Engine) -> None:
    gate, lesson = Gate(), "Keep a torch by the fuse box."
    office.provider.script = team({"99": teaching(lesson).after(gate)}, others=DONE)
    mission = office.send("3", analysis=True)
    gate.wait_for()
    office.kill_all()
    gate.open()
    office.start()

    assert [one["times_learned"] for one in debrief_of(office, mission)["lessons"]] == [1]
    assert prompt(office).count(lesson) == 1


def test_drift_is_flagged(office: Engine) -> None:
    office.create_agent("clerk", skills=["list_files"])

    def after(count: int, script: Any) -> Json:
        office.provider.script = script
        for mission in [office.send("clerk") for _ in range(count)]:
            office.wait(mission)
        return office.get("/v1/drift", agent_id="clerk")[0]

    assert after(20, DONE)["status"] == "too_few"
    assert after(10, DONE)["status"] == "steady"
    drift = after(10, steps(call("list_files").but(output_tokens=900), http_error(400)))
    assert (drift["status"], drift["missions"]) == ("drifting", 40)
    assert [flag["measure"] for flag in drift["flags"]] == ["failures", "cost", "tool"]
    assert drift["flags"][2]["text"] == (
        "It used list_files in 10 of its last 10 missions, against 0 of the 30 before."
    )

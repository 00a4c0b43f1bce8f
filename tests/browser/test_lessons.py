"""The Analysis switch, a mission's debrief, and the lessons that a person approves or reverts."""

import pytest
from playwright.sync_api import expect

from tests.harness import call, http_error, say, steps, team
from tests.harness.site import Site

from .helpers import HOSTILE, press

SETTINGS = {"FETCH_ALLOW": "127.0.0.1"}
DATES = "Quote the date of every page."


def test_a_lesson_is_learned_approved_reworded_and_reverted(open_page, shared):
    shared.put("/v1/oversight/security/policies", {"tool_name": "fetch_url", "mode": "allow"})
    shared.put("/v1/agents/3", {"skills": ["fetch_url"]})
    page = open_page(shared, "/#/missions")
    page.get_by_role("link", name="New mission").first.click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Goal").fill("Read the prices.")
    dialog.get_by_label("Agent", exact=True).select_option("3")
    dialog.get_by_role("checkbox", name="Analysis").check()
    with Site() as site:
        site.serve("/", "<p>Prices rose.</p>")
        shared.provider.script = team(
            {"99": say(f"It went well. {HOSTILE}\nLESSON: {DATES}")},
            others=steps(call("fetch_url", url=site.url), say("They rose.")),
        )
        press(dialog, "Start mission")
        lessons = page.get_by_role("list", name="Lessons")
        expect(lessons).to_contain_text("Waits for approval")
    expect(page.get_by_role("main").get_by_text("It went well.")).to_be_visible()
    expect(page.get_by_role("checkbox", name="Analysis")).to_be_checked()

    memory = page.get_by_role("navigation", name="Pages").get_by_role("link", name="Memory")
    expect(memory).to_have_text("Memory1")
    page.goto("/#/memory/lessons")
    press(lessons, "Approve")
    expect(memory).to_have_text("Memory")
    press(lessons, "Reword")
    lessons.get_by_label("Lesson").fill("Give each page's date.")
    press(lessons, "Save lesson")
    expect(lessons).to_contain_text(f"First written as: {DATES}")
    (lesson,) = shared.get("/v1/lessons")["data"]
    assert (lesson["status"], lesson["text"]) == ("active", "Give each page's date.")

    page.get_by_label("Show", exact=True).select_option("active")
    press(lessons, "Revert")
    expect(page.get_by_text("No such lessons")).to_be_visible()


@pytest.mark.extended
def test_drift_is_shown(open_page, shared):
    shared.create_agent("clerk", name="Clerk")
    for count, script in ((20, say("Done.")), (10, http_error(400))):
        shared.provider.script = script
        for mission in [shared.send("clerk") for _ in range(count)]:
            shared.wait(mission)

    page = open_page(shared, "/#/memory/lessons")
    expect(page.get_by_text("Clerk has drifted.")).to_be_visible()
    page.goto("/#/hierarchy/clerk")
    expect(page.get_by_role("dialog").get_by_text("Clerk has drifted.")).to_be_visible()

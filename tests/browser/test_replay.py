"""Stepping through a mission, forking it, comparing the two, and rolling an agent back."""

import re

import pytest
from playwright.sync_api import expect

from tests.harness import call, say, steps, team

from .helpers import HOSTILE, check_accessibility, press, screenshot


def script(figure):
    return team(
        {
            "2": steps(
                call("spawn_subagent", agent_id="3", message="Total the March invoices."),
                say(f"The total is {figure}."),
            ),
            "3": steps(
                call("list_files").but(text=f"First a look. {HOSTILE}"),
                call("write_file", filename="total.md", content=f"Total: {figure}"),
                say(f"It is {figure}."),
            ),
        }
    )


def test_a_mission_is_replayed_forked_and_compared(open_page, shared):
    shared.put("/v1/agents/3", {"model_id": "scripted", "skills": ["list_files", "write_file"]})
    shared.add_model("other").provider.script = script(410)
    first = shared.complete("2", "Total the invoices.", mode="direct")
    shared.provider.requests.clear()
    page = open_page(shared, f"/#/missions/{first['id']}")
    main = page.get_by_role("main")

    main.get_by_role("link", name="Replay").click()
    expect(main.get_by_text("1 of 5")).to_be_visible()
    page.keyboard.press("End")
    expect(main.get_by_text("The total is 410.")).to_be_visible()
    press(main, "Play")
    expect(main.get_by_text(re.compile("[2-4] of 5"))).to_be_visible()
    press(main, "Pause")
    page.keyboard.press("Home")
    expect(main.get_by_text("1 of 5")).to_be_visible()
    press(main, "Next")
    expect(main.get_by_text("2 of 5")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(main.get_by_text("content: Total: 410")).to_be_visible()
    check_accessibility(page)
    screenshot(page, "replay")
    assert not shared.provider.requests

    shared.provider.script = script(450)
    press(main, "Fork here")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("It inherits 2 turns")
    expect(dialog).to_contain_text("the mission changed total.md")
    dialog.get_by_label("Instruction").fill(f"Add the late one. {HOSTILE}")
    dialog.get_by_label("Model", exact=True).fill("other")
    screenshot(page, "fork-dialog")
    press(dialog, "Start fork")
    expect(main.get_by_text("The total is 450.").first).to_be_visible()
    expect(main).to_contain_text("with another model and an instruction")
    assert [one.model for one in shared.provider.requests[:2]] == ["other", "other"]
    main.get_by_role("treeitem").last.click()
    expect(main.get_by_role("list", name="Steps").get_by_text("Inherited")).to_have_count(1)
    expect(main.get_by_text(f"Add the late one. {HOSTILE}")).to_be_visible()
    screenshot(page, "fork")

    main.get_by_role("link", name="Compare the two").click()
    expect(main.get_by_role("row", name="total.md")).to_contain_text("Differs")
    main.get_by_text("Differs from turn 2").last.click()
    expect(main.get_by_text("content: Total: 450")).to_be_visible()
    press(main, "Differences")
    expect(main.locator("ins")).to_have_text("The total is 450.")
    check_accessibility(page)
    screenshot(page, "compare")

    page.goto(f"/#/missions/{first['id']}")
    expect(main.get_by_role("group", name="Forks")).to_contain_text("At turn 2 of")
    main.get_by_role("link", name="Compare").first.click()
    main.get_by_role("row", name="Its fork").get_by_role("link").click()
    expect(main.get_by_role("group", name="Figures")).to_contain_text("of which 2 inherited")


@pytest.mark.extended
def test_an_agent_is_rolled_back(open_page, shared):
    shared.create_agent("clerk", name="Clerk", system_prompt="Be brief.", skills=["read_file"])
    page = open_page(shared, "/#/hierarchy/clerk")
    drawer = page.get_by_role("dialog", name="Clerk")
    press(drawer, "Save agent")
    expect(drawer).to_be_hidden()
    assert shared.get("/v1/agents/clerk")["config_version"] == 1
    shared.put(
        "/v1/agents/clerk", {"system_prompt": HOSTILE, "skills": ["read_file", "write_file"]}
    )

    page.goto("/#/hierarchy/clerk")
    press(drawer, "Versions")
    expect(drawer.locator("ins")).to_have_text(["write_file", HOSTILE])
    screenshot(page, "versions")
    press(drawer, "Roll back to this")
    press(page.get_by_role("dialog", name="Roll back to version 1?"), "Roll back")

    expect(drawer.get_by_role("listitem").first).to_contain_text("Back to version 1")
    press(drawer, "Settings")
    expect(drawer.get_by_label("Prompt").first).to_have_value("Be brief.")

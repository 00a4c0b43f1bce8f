"""The org chart, an agent's drawer, and saved roles."""

import pytest
from playwright.sync_api import expect

from tests.harness import call, http_error, say, steps, team

from .helpers import HOSTILE, check_accessibility, press

SETTINGS = {"MAX_AGENTS": 100}


def card(page, name):
    return page.get_by_role("article", name=name, exact=True)


def reports_to(page, name):
    return page.get_by_role("list", name=f"Reporting to {name}", exact=True)


def dialog(page, title):
    return page.get_by_role("dialog", name=title, exact=True)


@pytest.mark.extended
def test_moving_pausing_and_troubles(open_page, shared):
    shared.create_agent("mover", reports_to="1")
    shared.create_agent("broke", budget_usd=1, cost_usd=1)
    shared.create_agent("lost", provider="nowhere")
    shared.create_agent("flaky", failure_count=4)
    page = open_page(shared, "/#/hierarchy")
    page.set_viewport_size({"width": 1440, "height": 1400})

    card(page, "mover").drag_to(card(page, "Tadpole"))
    expect(card(reports_to(page, "Tadpole"), "mover")).to_be_visible()
    card(page, "Tadpole").drag_to(card(page, "mover"))  # would be a cycle, so it is not taken
    card(page, "mover").drag_to(page.get_by_role("main").get_by_text("You", exact=True))
    expect(page.get_by_text("mover now reports to you.")).to_be_visible()
    assert [shared.get(f"/v1/agents/{one}")["reports_to"] for one in ("mover", "2")] == [None, "1"]

    press(page, "Pause mover")
    expect(card(page, "mover")).to_contain_text("Paused")
    press(page, "Resume mover")
    expect(card(page, "mover")).to_contain_text("Idle")

    shared.provider.script = http_error(400, "No.")
    shared.finish("flaky")
    expect(card(page, "flaky")).to_contain_text("Failing 5 failures in a row.")
    expect(card(page, "broke")).to_contain_text("$1.00 of $1.00")
    expect(card(page, "broke")).to_contain_text("Out of budget")
    expect(card(page, "lost")).to_contain_text('Degraded There is no provider "nowhere"')
    check_accessibility(page)

    card(page, "flaky").get_by_role("link").click()
    press(dialog(page, "flaky"), "Clear failures")
    expect(card(page, "flaky")).not_to_contain_text("Failing")


def test_configuring_keeps_what_the_form_does_not_show(open_page, shared):
    slot = {"provider": "scripted", "api_key": "sk-own", "top_p": 0.5, "extra_parameters": {"a": 1}}
    shared.create_agent("tuned", skills=["read_file", "juggle"], model_config2=slot)
    shared.create_agent("junior", reports_to="tuned")
    page = open_page(shared, "/#/hierarchy/tuned")
    drawer = dialog(page, "tuned")
    first = drawer.get_by_role("group", name="Slot 1: Default")
    second = drawer.get_by_role("group", name="Slot 2: Planning")

    expect(drawer.get_by_role("checkbox", name="juggle")).to_be_checked()
    expect(drawer.get_by_label("Reports to")).not_to_contain_text("junior")
    check_accessibility(page)
    for label in ("Name", "Role", "Department", "Description"):
        drawer.get_by_label(label, exact=True).fill(HOSTILE)
    drawer.get_by_label("Reports to").select_option("3")
    first.get_by_label("Prompt").fill(HOSTILE)
    second.get_by_text("Slot 2: Planning").click()
    second.get_by_label("Model", exact=True).fill(HOSTILE)
    second.get_by_label("Temperature").fill("7")
    second.get_by_text("Slot 2: Planning").click()
    drawer.get_by_label("Active slot").select_option("2")
    drawer.get_by_role("checkbox", name="write_file").check()
    drawer.get_by_label("Dollar budget").fill("$2.50")
    drawer.get_by_label("Token budget").fill("90000")
    drawer.get_by_label("Resets").select_option("daily")
    drawer.get_by_label("Requires oversight").check()
    press(drawer, "Voice")
    drawer.get_by_label("Engine", exact=True).select_option(label="Gemini Live")
    drawer.get_by_label("Voice", exact=True).fill("Kore")
    with page.expect_response("**/v1/agents/tuned"):
        press(drawer, "Save voice")
    press(drawer, "Settings")
    press(drawer, "Save agent")

    expect(second.get_by_label("Temperature")).to_be_focused()
    expect(drawer.get_by_role("alert")).to_have_text("Temperature must be a number from 0 to 2.")
    for _ in range(3):  # with no gesture between them, a page can refuse only the first
        page.keyboard.press("Escape")
    press(dialog(page, "Discard the changes?"), "Go back")
    expect(drawer).to_be_visible()
    second.get_by_label("Temperature").fill("0.3")
    press(drawer, "Save agent")

    saved_card = card(reports_to(page, "Elon"), HOSTILE)
    for text in ("$0.00 of $2.50 today", "3 tools", "Oversight"):
        expect(saved_card).to_contain_text(text)
    expect(saved_card.get_by_role("button", pressed=True)).to_have_text("2")
    saved = shared.get("/v1/agents/tuned")
    planning, default = saved["planningSlot"], saved["modelConfig"]
    assert (planning["has_api_key"], planning["top_p"], planning["temperature"]) == (True, 0.5, 0.3)
    assert planning["extra_parameters"] == {"a": 1}
    assert (default["provider"], default["model_id"]) == (None, None)
    assert (default["system_prompt"], saved["executionSlot"]) == (HOSTILE, None)
    assert sorted(saved["skills"]) == ["juggle", "read_file", "write_file"]
    assert (saved["active_slot"], saved["budget_tokens"]) == (2, 90000)
    assert (saved["voiceEngine"], saved["voiceId"]) == ("gemini-live", "Kore")


def test_the_log_names_the_chain_above_a_delegated_run(open_page, shared):
    shared.create_agent("chief", name="Chief", skills=["spawn_subagent"])
    spawn = call("spawn_subagent", agent_id="clerk", message="Count.")
    shared.provider.script = team({"chief": steps(spawn)}, others=say("Twelve."))
    shared.complete("chief")

    page = open_page(shared, "/#/log")

    expect(page.get_by_role("log").first).to_contain_text("Chief › clerk Started: Count.")
    shared.request("DELETE", "/v1/agents/chief")


@pytest.mark.extended
def test_a_role_is_saved_used_and_deleted(open_page, shared):
    setup = {"skills": ["grep_search"], "requires_oversight": True, "system_prompt": "Check."}
    shared.create_agent("model", provider="scripted", model_id="scripted", **setup)
    shared.create_agent("pupil")
    page = open_page(shared, "/#/hierarchy/model")

    press(page, "Promote to Role")
    promote = dialog(page, "Promote to Role")
    expect(promote.get_by_label("Instructions")).to_have_value("Check.")
    for label in ("Role name", "Department", "Instructions"):
        promote.get_by_label(label).fill(HOSTILE)
    press(promote, "Save role")
    expect(promote).to_be_hidden()
    press(dialog(page, "model"), "Close")
    page.get_by_role("link", name="Roles").click()
    expect(card(page, HOSTILE)).to_contain_text("1 tool")
    check_accessibility(page)

    press(page, "Apply")
    page.get_by_role("dialog").get_by_label("Agent").select_option("pupil")
    press(page, "Apply role")
    page.get_by_role("link", name="Create an agent").click()
    new = dialog(page, "New agent")
    expect(new.get_by_label("Role", exact=True)).to_have_value(HOSTILE)
    press(new, "Create agent")
    expect(new.get_by_label("Name")).to_have_attribute("aria-invalid", "true")
    check_accessibility(page)
    new.get_by_label("Name").fill("Zoë Brandt")
    press(new, "Create agent")
    expect(dialog(page, "Zoë Brandt")).to_be_visible()
    for agent in map(shared.get, ("/v1/agents/pupil", "/v1/agents/zoe-brandt")):
        assert (agent["role"], agent["skills"]) == (HOSTILE, ["grep_search"])
        assert agent["requiresOversight"] and agent["modelConfig"]["model_id"] == "scripted"

    press(dialog(page, "Zoë Brandt"), "Delete")
    press(page, "Delete agent")
    expect(card(page, "Zoë Brandt")).to_be_hidden()
    page.get_by_role("link", name="Roles").click()
    press(page, f"Delete {HOSTILE}")
    press(page, "Delete role")
    expect(page.get_by_text("No roles are saved")).to_be_visible()


@pytest.mark.extended
def test_fifty_agents_fit_the_width(open_page, shared):
    for n in range(50):
        shared.create_agent(f"staff-{n}", reports_to=f"staff-{n % 6}" if n >= 6 else "2")

    for width in (1440, 390):
        page = open_page(shared, "/#/hierarchy", width=width)
        expect(card(page, "staff-49")).to_be_visible()
        edges = page.get_by_role("article").evaluate_all(
            "all => all.map((one) => [one.offsetWidth, one.getBoundingClientRect().right])"
        )
        assert all(size >= 200 and right <= width for size, right in edges)

    page.get_by_role("button", name="Team of staff-1:").click()
    expect(card(page, "staff-49")).to_be_hidden()
    page.get_by_label("Find an agent").fill("staff-49")
    expect(page.get_by_role("article").get_by_role("link")).to_have_text(
        ["Agent of Nine", "Tadpole", "staff-1", "staff-49"]
    )
    check_accessibility(page)
    page.get_by_label("Find an agent").fill(f"{HOSTILE} and nobody")
    expect(page.get_by_text("No agent matches")).to_be_visible()

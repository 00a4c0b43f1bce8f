"""Editing the directives and finding them, and the smaller settings that 1.x has."""

import re

import pytest
from playwright.sync_api import expect

from tests.harness import Gate, call, say, steps, wait_until
from tests.harness.mesh import switch_on

from .helpers import check_accessibility, press, screenshot

HOSTILE = "<img src=x onerror=alert(1)>"


def find(page, text, label):
    page.keyboard.press("Control+k")
    page.get_by_role("dialog").get_by_role("combobox").fill(text)
    page.get_by_role("option").filter(has_text=label).click()


@pytest.mark.extended
def test_a_directive_is_found_edited_and_not_saved_over_a_newer_one(open_page, shared):
    file = shared.data / "directives/IDENTITY.md"
    file.write_text("We breed axolotls.")
    shared.put("/v1/skills/workflows/stocktake", {"name": "stocktake", "content": "## Count"})
    page = open_page(shared, "/#/settings")
    expect(page.get_by_role("heading", name="Settings", exact=True)).to_be_visible()
    editor = page.get_by_label("IDENTITY.md", exact=True)

    find(page, "axolotl", "IDENTITY.md")
    expect(editor).to_have_value("We breed axolotls.")
    editor.fill(f"We breed newts. {HOSTILE}\n")
    press(page, "Save IDENTITY.md")
    expect(page.get_by_text("Saved IDENTITY.md.")).to_be_visible()
    expect(page.get_by_role("button", name="Discard my changes")).to_be_hidden()
    assert file.read_text() == f"We breed newts. {HOSTILE}\n"

    editor.fill("Mine.")
    file.write_text("Theirs.")
    press(page, "Save IDENTITY.md")
    expect(page.get_by_text("has changed since you read it")).to_be_visible()
    expect(editor).to_have_value("Mine.")
    check_accessibility(page)
    screenshot(page, "directives")
    press(page, "Discard my changes")
    expect(editor).to_have_value("Theirs.")

    find(page, "directive stock", "stocktake")
    expect(page.get_by_role("dialog", name=re.compile("stocktake"))).to_be_visible()
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("#/skills/workflows$"))


@pytest.mark.extended
def test_colour_reasoning_depth_audio_model_nodes_and_burn(open_page, shared, start_engine):
    page = open_page(shared, "/#/hierarchy/3")
    page.get_by_label("Colour of its card").fill("#10b981")
    page.get_by_label("Reasoning depth").first.fill("2")
    screenshot(page, "agent-colour")
    press(page, "Save agent")
    wait_until(lambda: shared.get("/v1/agents/3")["modelConfig"]["reasoning_depth"] == 2, "a save")
    expect(page.locator(".org-card", has_text="Elon")).to_have_css("box-shadow", re.compile("185"))

    expect(page.get_by_role("dialog")).to_be_hidden()
    page.goto("/#/providers")
    page.get_by_role("link", name="Edit Scripted", exact=True).click()
    page.get_by_label("Transcription model").fill("whisper-tiny")
    press(page, "Save provider")
    expect(page.get_by_text("Saved Scripted.")).to_be_visible()
    assert shared.get("/v1/infra/providers/scripted")["audio_model"] == "whisper-tiny"

    page.goto("/#/operations")
    expect(page.get_by_role("article", name="Elon")).to_have_css("box-shadow", re.compile("185"))
    press(page, "Discover Nodes")
    expect(page.get_by_text("Nothing was looked for.")).to_be_visible()
    far = switch_on(start_engine(), "Finance")
    switch_on(shared, "Here").post("/v1/infra/nodes", {"address": far.url})
    expect(page.get_by_role("link", name="Finance")).to_be_visible()
    page.get_by_role("link", name="Finance").scroll_into_view_if_needed()
    check_accessibility(page)
    screenshot(page, "operations-infra")

    gate = Gate()
    shared.provider.script = steps(call("list_files"), say("Done.").after(gate))
    page.goto("/#/engine")
    expect(page.get_by_role("main")).to_contain_text("0 of 50")
    shared.send("3")
    gate.wait_for(1)
    expect(page.get_by_role("main")).to_contain_text(re.compile(r"Swarm density\s*2%"))
    expect(page.get_by_role("main")).to_contain_text(re.compile(r"Tokens a minute\s*[1-9]"))
    screenshot(page, "engine-burn")

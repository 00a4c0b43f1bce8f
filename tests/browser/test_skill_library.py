"""Writing and importing skills and workflows, and deciding what agents propose."""

import pytest
from playwright.sync_api import expect

from tests.harness import call, calls, say, steps, team

from .helpers import HOSTILE, check_accessibility, press


def choose(page, name, text):
    with page.expect_file_chooser() as chooser:
        press(page, "Import .md")
    chooser.value.set_files({"name": name, "mimeType": "text/markdown", "buffer": text.encode()})


@pytest.mark.extended
def test_import_edit_and_delete(page, engine):
    page.goto("/#/skills/library")
    dialog = page.get_by_role("dialog")
    choose(page, "a.md", "---\nname: a\n")
    expect(page.get_by_text("front matter never ends")).to_be_visible()

    keys = 'name: count\ndescription: Counts.\ncommand: python3 main.py\ncode: "\\x70rint(1)"'
    choose(page, "SKILL.md", f"---\n{keys}\n---\n{HOSTILE}")
    expect(dialog.get_by_role("group", name="Its code")).to_have_text("print(1)")
    expect(dialog.get_by_role("group", name="The file")).to_contain_text(HOSTILE)
    assert engine.get("/v1/skills")["capabilities"] == []
    press(dialog, "Confirm import")

    press(page, "Open the script count")
    dialog.get_by_label("Arguments").fill("{")
    dialog.get_by_label("Writes to the workspace").uncheck()
    press(dialog, "Save")
    expect(dialog.get_by_role("alert")).to_contain_text("not JSON")
    check_accessibility(page)
    dialog.get_by_label("Arguments").fill("")
    press(dialog, "Save")
    expect(dialog).to_be_hidden()
    saved = engine.get("/v1/skills/scripts/count")
    assert (saved["permissions"], saved["full_instructions"]) == (["filesystem:read"], HOSTILE)

    page.get_by_role("link", name="Workflows").click()
    press(page, "New workflow")
    dialog.get_by_label("Name").fill("Month end")
    dialog.get_by_label("Markdown").fill("## Close the books")
    press(dialog, "Save")
    press(page, "Assign the workflow Month end")
    press(dialog, "Select all")
    press(dialog, "Give")
    expect(page.get_by_role("row", name="Month end")).to_contain_text("4 agents")
    assert engine.get("/v1/agents/99")["workflows"] == ["Month end"]
    press(page, "Delete the workflow Month end")
    press(dialog, "Delete")
    expect(page.get_by_text("No workflows yet")).to_be_visible()


def test_proposals_are_noticed_and_decided(page, engine, provider):
    code = f"print('{HOSTILE}')  # \u202e"
    write = call("synthesize_micro_script", skill_name="greet", description="Greets.", code=code)
    recruit = call("recruit_specialist", task_description="Check the sums.", role="Auditor")
    provider.script = team({"2": steps(calls(write, recruit))}, others=say("Checked."))
    engine.put("/v1/agents/2", {"skills": ["synthesize_micro_script", "recruit_specialist"]})
    page.goto("/#/skills/proposals")
    expect(page.get_by_text("No proposals are waiting")).to_be_visible()

    engine.complete("2")
    expect(page.get_by_role("navigation", name="Pages").get_by_text("Skills2")).to_be_visible()
    script = page.locator(".card", has_text="New skill: greet")
    expect(script.get_by_role("group", name="The code")).to_have_text(code[:-1] + "U+202E")
    press(script, "Approve")
    expect(script).to_be_hidden()
    press(page.locator(".card", has_text="Specialist: auditor"), "Reject")

    expect(page.get_by_text("No proposals are waiting")).to_be_visible()
    assert "greet" in engine.get("/v1/agents/2")["skills"]
    assert engine.http.get("/v1/agents/auditor").status_code == 404

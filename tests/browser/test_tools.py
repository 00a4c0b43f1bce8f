"""The Skills page's Tools section, and the agent editor's tool picker."""

import contextlib
import json
import sqlite3

import pytest
from playwright.sync_api import expect

from .helpers import HOSTILE, check_accessibility, press, screenshot

SCHEMA = {
    "type": "object",
    "properties": {
        "elements": {"type": "integer"},
        "loud": {"type": "boolean"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "shape": {"type": "object", "description": HOSTILE},
        "note": {"type": "string"},
    },
    "required": ["elements"],
}


@pytest.fixture(scope="module")
def stocked(module_engine):
    """With the rows that a server of forty tools leaves in the store."""
    with contextlib.closing(sqlite3.connect(module_engine.data / "tadpole.db")) as db, db:
        for name in (f"mcp_farm_tool{number:02}" for number in range(40)):
            row = json.dumps({"name": name, "description": HOSTILE, "parameters": SCHEMA})
            db.execute("INSERT INTO added_tools VALUES (?, 'mcp', 'farm', ?)", (name, row))
    return module_engine


def test_trying_a_tool_with_its_approval(open_page, stocked):
    stocked.http.put("/v1/clusters/cl-command/files/old.txt", content=b"Old.")
    page = open_page(stocked, "/#/skills")
    page.get_by_role("link", name="delete_file").click()
    drawer = page.get_by_role("dialog", name="delete_file")
    press(drawer, "Run")
    expect(drawer.get_by_label("filename")).to_have_attribute("aria-invalid", "true")
    drawer.get_by_label("filename").fill("old.txt")
    press(drawer, "Run")
    expect(drawer.get_by_role("button", name="Approve", exact=True)).to_be_enabled()
    screenshot(page, "tools-try")
    press(drawer, "Approve")
    expect(drawer.get_by_role("group", name="Output")).to_contain_text("old.txt")
    expect(drawer).to_contain_text("1 call, 0 failed")
    assert not (stocked.workspace() / "old.txt").exists()
    check_accessibility(page)

    drawer.get_by_role("link", name="Open mission").click()
    expect(page.get_by_role("heading", name="Try delete_file")).to_be_visible()
    page.get_by_role("treeitem").click()
    expect(page.get_by_role("list", name="Steps")).to_contain_text("delete_file")
    screenshot(page, "tools-mission")

    page.goto("/#/skills/tools/mcp_farm_tool07")
    drawer = page.get_by_role("dialog", name="mcp_farm_tool07")
    drawer.get_by_label("elements").fill("3")
    drawer.get_by_label("loud").select_option("false")
    drawer.get_by_label("tags").fill("a\nb c\n")
    drawer.get_by_label("shape").fill("{")
    press(drawer, "Run")
    expect(drawer.get_by_role("alert")).to_contain_text("not JSON")
    screenshot(page, "tools-form", 390, "light")
    drawer.get_by_label("shape").fill('{"sides": 4}')
    with page.expect_response("**/execute?*") as sent:
        press(drawer, "Run")
    given = {"elements": 3, "loud": False, "tags": ["a", "b c"], "shape": {"sides": 4}}
    assert (sent.value.status, sent.value.request.post_data_json) == (202, given)


@pytest.mark.extended
def test_assigning_and_then_editing(open_page, stocked):
    for name in ("ann", "bob"):
        stocked.create_agent(name, skills=["read_file"])
    page = open_page(stocked, "/#/skills/tools")
    page.get_by_label("Select write_file").check()
    check_accessibility(page)
    screenshot(page, "tools", 390)
    screenshot(page, "tools", theme="light")
    page.get_by_label("Find a tool").fill("farm tool3")
    press(page, "Select all")
    press(page, "Assign to agents")
    dialog = page.get_by_role("dialog", name="Assign 11 tools")
    for name in ("ann", "bob"):
        dialog.get_by_role("checkbox", name=name).check()
    screenshot(page, "tools-assign")
    press(dialog, "Give")
    expect(page.get_by_text("Changed 2 agents.")).to_be_visible()
    bob = stocked.get("/v1/agents/bob")
    assert (bob["skills"], len(bob["mcpTools"])) == (["read_file", "write_file"], 10)

    page.goto("/#/hierarchy/bob")
    drawer = page.get_by_role("dialog", name="bob")
    expect(drawer).to_contain_text("MCP: farm · has 10 of 40")
    drawer.get_by_label("Find a tool").fill("tool3")
    drawer.get_by_role("checkbox", name="mcp_farm_tool30").uncheck()
    screenshot(page, "tools-picker")
    drawer.get_by_label("Find a tool").fill("farm")
    drawer.get_by_role("checkbox", name="mcp_farm_*").check()
    press(drawer, "Save agent")
    expect(drawer).to_be_hidden()
    saved = stocked.get("/v1/agents/bob")
    assert saved["skills"] == [*bob["skills"], "mcp_farm_*"]
    assert saved["mcpTools"] == bob["mcpTools"][1:]

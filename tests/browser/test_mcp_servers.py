"""Adding and editing MCP servers, and the secrets that they use."""

import json

from playwright.sync_api import expect

from tests.harness.mcp_servers import scripted

from .helpers import check_accessibility


def test_a_server_is_added_and_mended_with_a_secret(page, engine, tmp_path):
    config = {"mcpServers": {"notes": scripted(tmp_path / "log", env={"TOKEN": "${NOTES_KEY}"})}}
    page.goto("/#/skills/mcp")
    page.get_by_role("button", name="Add servers").click()
    page.get_by_label("Configuration").fill("{")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("broken at line 1")
    page.get_by_label("Configuration").fill(json.dumps(config))
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The secret NOTES_KEY is not set")).to_be_visible()
    check_accessibility(page)

    page.get_by_role("link", name="the vault").click()
    page.get_by_role("button", name="Add secret").click()
    page.get_by_role("dialog").get_by_label("Name").fill("NOTES_KEY")
    page.get_by_role("dialog").get_by_label("Value").fill("key-1234567890")
    page.get_by_role("button", name="Save secret").click()
    expect(page.get_by_role("cell", name="NOTES_KEY")).to_be_visible()

    page.goto("/#/skills/mcp")
    page.get_by_text("10 tools").click()
    expect(page.get_by_text("mcp_notes_whoami")).to_be_visible()
    page.get_by_role("button", name="Assign").click()
    page.get_by_role("checkbox", name="Elon").check()
    page.get_by_role("button", name="Give").click()
    expect(page.get_by_text("Changed 1 agent")).to_be_visible()
    assert engine.get("/v1/agents/3")["mcpTools"] == ["mcp_notes_*"]
    page.get_by_role("button", name="Edit").click()
    shown = page.get_by_label("Configuration").input_value()
    page.get_by_label("Configuration").fill(shown.replace('"legacy"', '"current"'))
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("It speaks MCP 2026-07-28")).to_contain_text("vault: NOTES_KEY")

    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Remove server").click()
    expect(page.get_by_text("No MCP servers yet")).to_be_visible()
    assert engine.get("/v1/mcp-servers") == []

    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.get_by_role("link", name="MCP servers")).to_be_in_viewport(ratio=1)

"""Sources, on the Memory page and in an agent's Memory tab."""

from playwright.sync_api import expect

from .helpers import check_accessibility, press

NAME = "<img src=x onerror=alert(1)>.pdf"


def test_a_source_is_added_synced_and_removed(open_page, shared):
    folder = shared.workspace() / "policies"
    folder.mkdir()
    (folder / "leave.txt").write_text("Leave is 25 days.")
    (folder / NAME).write_bytes(b"%PDF-1.4 torn")
    page = open_page(shared, "/#/memory/sources")
    sources = page.get_by_role("list", name="Sources")

    page.get_by_label("Folder").fill(f"{shared.folder}/elsewhere")
    press(page, "Add source")
    expect(page.get_by_role("main")).to_contain_text("outside the folders that sources may read")
    page.get_by_label("Folder").fill("cl-command/policies")
    page.get_by_label("Whose memory").select_option("agent/2")
    press(page, "Add source")
    expect(sources).to_contain_text("Synced in part")
    press(sources, "1 failed")
    expect(sources.get_by_role("list", name="Files")).to_contain_text(NAME)
    check_accessibility(page)

    (folder / NAME).unlink()
    press(sources, "Sync now")
    expect(sources).to_contain_text("No such files.")

    page.goto("/#/hierarchy/2")
    page.get_by_role("dialog").get_by_text("Memory", exact=True).click()
    sources = page.get_by_role("dialog").get_by_role("list", name="Sources")
    expect(sources).to_contain_text("1 indexed")
    press(sources, "Remove")
    press(page, "Remove source")
    expect(page.get_by_role("dialog")).to_contain_text("No sources yet")
    assert shared.get("/v1/agents/2")["connectorConfigs"] == []

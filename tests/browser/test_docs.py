"""Docs: the whole manual is in the dashboard, linked and searchable."""

from playwright.sync_api import expect

from tests.harness import ROOT

from .helpers import HOSTILE, check_accessibility


def test_the_manual_is_read_and_searched_with_no_network(page):
    page.goto("/#/docs/api")
    contents, text = page.get_by_label("Contents"), page.get_by_role("article")
    expect(text.get_by_role("heading", name="REST API")).to_be_visible()
    check_accessibility(page)
    page.context.set_offline(True)

    text.get_by_role("link", name="events.md").first.click()
    expect(page).to_have_url("/#/docs/events")
    for path in (ROOT / "docs").glob("*.md"):
        title = path.read_text().splitlines()[0].removeprefix("# ").replace("`", "")
        contents.get_by_role("link", name=title, exact=True).first.click()
        expect(text.get_by_role("heading").first).to_have_text(title)

    search = page.get_by_role("searchbox", name="Search the manual")
    search.fill(HOSTILE)
    expect(text).to_contain_text("Nothing in the manual matches")
    search.clear()
    search.press_sequentially("previous VERSIONS")
    hit = text.get_by_role("link", name="REST API › Previous versions")
    expect(hit).to_be_visible()
    check_accessibility(page)
    hit.click()
    expect(text.get_by_role("heading", name="Previous versions")).to_be_in_viewport()
    expect(search).to_have_value("")

    page.goto("/#/docs/nowhere")
    expect(text).to_contain_text("The manual has no such page")

"""The connection, the theme, the limits and the table of the engine's settings."""

import pytest
from playwright.sync_api import expect

from .helpers import HOSTILE, check_accessibility

SETTINGS = {"MAX_TURNS": 17}


def test_limits_theme_and_the_table(open_page, shared):
    page = open_page(shared, "/#/settings")
    save = page.get_by_role("button", name="Save limits")

    expect(page.get_by_role("definition").first).to_have_text(f"{shared.url}/v1")
    page.get_by_label("Default budget").fill("$2.50")
    for wrong in (HOSTILE, "101"):
        page.get_by_label("Delegation depth").fill(wrong)
        save.click()
        expect(page.get_by_label("Delegation depth")).to_be_focused()
        expect(page.get_by_label("Delegation depth")).to_have_attribute("aria-invalid", "true")
    check_accessibility(page)
    page.get_by_label("Delegation depth").fill("3")
    save.click()
    expect(page.get_by_text("Saved the limits.")).to_be_visible()
    limits = shared.get("/v1/oversight/settings")
    assert (limits["max_swarm_depth"], limits["default_budget_usd"]) == (3, 2.5)

    page.get_by_role("button", name="Light").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    page.get_by_label("Find a setting").fill("max_turns")
    expect(page.get_by_role("cell", name="Set", exact=True)).to_have_count(1)
    check_accessibility(page)
    page.get_by_label("Find a setting").fill(HOSTILE)
    expect(page.get_by_text("No setting matches")).to_be_visible()
    page.get_by_role("link", name="Read about the gateway").click()
    expect(page.get_by_role("heading", name="The OpenAI gateway")).to_be_visible()


@pytest.mark.extended
def test_moving_to_another_engine_and_signing_out(open_page, new_engine):
    first, second = new_engine(), new_engine({"MAX_CLUSTERS": 7})
    first.env["ALLOWED_ORIGINS"], second.env["ALLOWED_ORIGINS"] = second.url, first.url
    page = open_page(first.start(), "/#/settings", others=[second.start()])
    url, token = page.get_by_label("Engine URL"), page.get_by_label("Access token")

    url.fill(HOSTILE)
    token.fill(first.token)
    token.press("Enter")
    expect(url).to_have_attribute("aria-invalid", "true")
    url.fill(second.url)
    token.press("Enter")
    expect(page.get_by_text("The engine does not accept this token.")).to_be_visible()
    expect(page.get_by_text(f"Connected to {first.url}")).to_be_visible()

    token.fill(second.token)
    token.press("Enter")
    expect(page.get_by_text(f"Connected to {second.url}")).to_be_visible()
    expect(page.get_by_label("Most clusters")).to_have_value("7")
    expect(token).to_have_value("")
    assert second.token not in page.evaluate("JSON.stringify(localStorage)")

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()

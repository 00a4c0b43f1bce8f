"""The Settings page's notification channels."""

from playwright.sync_api import expect

from tests.harness.inboxes import Hooks

from .helpers import HOSTILE, check_accessibility


def test_a_channel_is_added_tested_edited_and_deleted(open_page, shared):
    page = open_page(shared, "/#/settings")
    row = page.get_by_role("group", name=HOSTILE)
    url = page.get_by_label("URL", exact=True)
    save = page.get_by_role("button", name="Save channel")

    with Hooks() as hooks:
        page.get_by_role("button", name="Add channel").click()
        page.get_by_label("Kind").select_option("webhook")
        page.get_by_label("Name", exact=True).fill(HOSTILE)
        page.get_by_label("A budget is spent").uncheck()
        save.click()
        expect(url).to_have_attribute("aria-invalid", "true")
        check_accessibility(page)
        url.fill(hooks.url("/token"))
        save.click()
        expect(page.get_by_text("whsec_")).to_be_visible()
        page.get_by_role("button", name="Done").click()

        hooks.replies.append((404, {}, None))
        row.get_by_role("button", name="Send a test").click()
        expect(row).to_contain_text("HTTP 404")
        row.get_by_role("button", name="Edit").click()
        page.get_by_label("Switched on").uncheck()
        save.click()
        expect(row.get_by_text("Off", exact=True)).to_be_visible()
        row.get_by_role("button", name="Send a test").click()
        expect(row).not_to_contain_text("none yet")
        assert [post.path for post in hooks.posts] == ["/token"] * 2

    assert "budget_spent" not in shared.get("/v1/notifications/channels")[0]["events"]
    row.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(row).to_have_count(0)

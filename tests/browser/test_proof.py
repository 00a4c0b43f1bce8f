"""Under a result: its flags, its citations and its receipt."""

import hashlib

from playwright.sync_api import expect

from tests.harness import call, say, steps

from .helpers import HOSTILE, check_accessibility, press

TERMS = f"# Terms\n\n{HOSTILE}\n\nThe plan costs $49 a month for each seat. Refunds take 30 days."
ANSWER = (
    'I saved notes.md and report.md. "Refunds take 30 days" (terms.md), and '
    '"The plan costs $19 a month for each seat" (terms.md).'
)


def test_a_result_is_shown_with_what_the_journal_says_of_it(open_page, shared):
    (shared.workspace() / "terms.md").write_text(TERMS)
    shared.create_agent("clerk", skills=["read_file", "write_file"])
    shared.provider.script = steps(
        call("read_file", filename="terms.md"),
        call("write_file", filename="notes.md", content="Notes."),
        say(ANSWER),
    )
    page = open_page(shared, "/#/missions")
    page.get_by_role("link", name="New mission").first.click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Goal").fill("Sum up the terms.")
    dialog.get_by_label("Agent", exact=True).select_option("clerk")
    dialog.get_by_role("checkbox", name="Cite sources").check()
    press(dialog, "Start mission")

    answer = page.locator(".exchange-answer")
    expect(answer.get_by_role("alert")).to_have_text(
        "The result says that report.md was saved, but no run wrote it."
    )
    assert "Every quote is checked" in shared.provider.requests[0].system
    answer.get_by_text("Receipt: 1 file read · 1 file written").click()
    files = answer.get_by_role("list", name="Files", exact=True)
    expect(files).to_contain_text(hashlib.sha256(b"Notes.").hexdigest()[:12])

    citations = answer.get_by_role("list", name="Citations")
    citations.get_by_role("button", name="Not found").click()
    expect(dialog.locator("mark")).to_have_text("The plan costs $49 a month for each seat")
    press(dialog, "Close")
    check_accessibility(page)
    citations.get_by_role("button", name="Verified").click()
    expect(dialog.locator("mark")).to_have_text("Refunds take 30 days")
    expect(dialog).to_contain_text(HOSTILE)
    expect(dialog).to_contain_text("terms.md, line 5")

    dialog.get_by_role("link", name="The run that read it").click()
    expect(dialog).to_be_hidden()
    expect(page.get_by_role("list", name="Steps")).to_be_visible()
    expect(page.get_by_role("list", name="Citations")).to_be_visible()

"""Erasing a mission, and setting how long missions are kept."""

from playwright.sync_api import expect

from tests.harness import call, say, steps, wait_until

from .helpers import HOSTILE, check_accessibility, press


def test_a_mission_is_erased_and_retention_is_set(open_page, shared):
    shared.create_agent("clerk", skills=["write_file", "remember"])
    shared.provider.script = steps(
        call("write_file", filename="a <b>.md", content="Kept."),
        call("remember", text="A private note."),
        say("A private answer."),
    )
    mission = shared.complete("clerk", "A private matter.")["id"]
    shared.provider.script = say("A later answer.")
    later = shared.complete("clerk", "And then?", follows=mission)["id"]
    page = open_page(shared, f"/#/missions/{mission}")
    expect(page.get_by_text("A private answer.").first).to_be_visible()

    press(page, "Erase")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("1 memory note")
    expect(dialog.get_by_role("list", name="Files that stay")).to_contain_text("a <b>.md")
    press(dialog, "Erase for good")
    expect(dialog).to_contain_text("Say what becomes of them.")
    check_accessibility(page)
    dialog.get_by_label("Those missions").select_option("keep")
    dialog.get_by_label("Reason").fill(HOSTILE.replace("\n", " "))
    press(dialog, "Erase for good")

    expect(page.get_by_text("erased by the operator")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text("A private")
    page.goto(f"{shared.url}/#/missions/{later}")
    page.get_by_text("1 earlier message").click()
    expect(page.get_by_text("This exchange was erased.")).to_be_visible()

    page.goto(f"{shared.url}/#/settings")
    press(page, "Compact")
    press(page.get_by_role("dialog"), "Compact")
    expect(page.get_by_text("Compacted the database.")).to_be_visible()
    page.get_by_label("Days to keep missions").fill("90")
    press(page, "Save retention")
    press(page.get_by_role("dialog"), "Erase them")
    wait_until(lambda: shared.get("/v1/engine/storage")["retention_days"] == 90, "the setting")

"""Downloading a mission's evidence pack, and reading its report."""

from playwright.sync_api import expect

from tests.harness import call, say, steps
from tests.harness.packs import Pack

from .helpers import HOSTILE, press


def test_a_pack_is_downloaded_checked_as_told_and_read(open_page, shared):
    shared.create_agent("clerk", skills=["write_file"])
    shared.provider.script = steps(
        call("write_file", filename="a <b>.md", content=HOSTILE), say(f"Saved. {HOSTILE}")
    )
    mission = shared.complete("clerk", HOSTILE)
    page = open_page(shared, f"/#/missions/{mission['id']}")
    press(page, "Evidence pack")
    dialog = page.get_by_role("dialog")
    with page.expect_download() as download:
        press(dialog, "Download")
    download.value.save_as(shared.folder / download.value.suggested_filename)
    _, *words = dialog.get_by_role("group", name="Command").inner_text().split()

    assert shared.cli(*words).stdout.startswith("VERIFIED")

    page.goto("about:blank")
    page.set_content(Pack(shared, download.value.path().read_bytes()).report)
    expect(page.get_by_text(f"Saved. {HOSTILE}").first).to_be_visible()
    expect(page.get_by_role("table", name="Deliverables")).to_contain_text("a <b>.md")

"""Workers that join, on the Engine page."""

from playwright.sync_api import expect

from tests.harness.guests import SHARED, Guest, furnish


def test_a_worker_joins_is_asked_to_leave_and_another_is_refused(page, engine, tmp_path):
    for name in SHARED:
        (engine.data / name).mkdir(exist_ok=True)
    folder = furnish(tmp_path / "guest", engine)
    (folder / "run").symlink_to(engine.data / "run")
    page.goto("/#/engine/list")

    with Guest(engine, folder, "", "--name", "attic") as guest:
        row = page.get_by_role("row", name=guest.joined().id)
        expect(row).to_contain_text("Ready")
        (folder / "engine.key").write_text("ab" * 32)
        with Guest(engine, folder, ""):
            expect(page.get_by_text("engine.key is not this engine's")).to_be_visible()
        row.get_by_role("button", name="Ask to leave").click()
        page.get_by_role("dialog").get_by_role("button", name="Ask to leave").click()
        assert guest.exit_status() == 0
        expect(row).to_have_count(0)

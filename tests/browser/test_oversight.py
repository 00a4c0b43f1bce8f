"""Oversight: a person sees exactly what is asked, and answers it."""

import fcntl
import os

from playwright.sync_api import expect

from tests.harness import call, wait_until

from .helpers import HOSTILE, check_accessibility
from .sample import NEW_PRICING, ask, decide, upload


def card(page, text):
    return page.get_by_role("article").filter(has_text=text)


def stored(engine, approval):
    return engine.get(f"/v1/oversight/{approval['id']}")


def test_a_write_is_approved_on_a_phone_from_its_diff(sample, open_page):
    engine = sample.engine
    page = open_page(engine, "/#/oversight", width=390)
    write, delete = card(page, "Docs Bot wants to write"), card(page, "wants to delete")

    expect(write.get_by_role("link", name="New prices")).to_be_visible()
    expect(write.get_by_role("deletion").first).to_have_text("| Team | $79 | 10 |")
    expect(write.get_by_role("insertion").first).to_have_text("| Team | $89 | 12 |")
    expect(delete.get_by_label("First lines")).to_contain_text("Fernhollow Ltd,12")
    approve = write.get_by_role("button", name="Approve")
    expect(approve).to_be_enabled()
    assert approve.bounding_box()["height"] >= 44
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    check_accessibility(page)

    # Notes whether the next request's button could ever be pressed just after it moved up.
    expect(delete.get_by_role("button", name="Approve")).to_be_enabled()
    delete.evaluate("""(next) => {
        const button = [...next.querySelectorAll("button")].at(-1);
        window.heldAfterMoving = new Promise((done) => new MutationObserver(() =>
            requestAnimationFrame(() => requestAnimationFrame(() => done(button.disabled)))
        ).observe(next.parentElement, {childList: true}));
    }""")
    approve.click()
    expect(write).to_have_count(0)
    assert page.evaluate("heldAfterMoving")
    engine.wait(sample.pending_write["mission_id"], ["completed"])
    assert (engine.workspace() / "notes/pricing.md").read_text() == NEW_PRICING

    decide(engine, sample.pending_delete, "rejected")
    expect(delete.get_by_role("status")).to_have_text("Rejected elsewhere.")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()


def test_hostile_arguments_are_shown_as_they_are_and_rejected_with_a_reason(sample, sample_page):
    engine, page = sample.engine, sample_page
    engine.put("/v1/agents/2", {"requires_oversight": True})
    disguised = call("write_file", filename="a\u202etxt.sh", content=f"{HOSTILE}\u200b\n")
    write = ask(engine, "writer", HOSTILE, disguised)
    ask(engine, "writer", "Leave.", call("write_file", filename="../../../agents", content="x"))
    ask(engine, "2", "Hire.", call("spawn_subagent", agent_id="research", message="Study tides."))
    ask(engine, "writer", "Share.", call("share_finding", topic="Tides", finding="They turn."))
    page.goto("/#/oversight")

    hostile = card(page, "aU+202Etxt.sh")
    expect(hostile.get_by_label("New text")).to_have_text(f"{HOSTILE}U+200B")
    expect(card(page, "../../../agents")).to_contain_text("names no file inside the workspace")
    expect(page.get_by_label("Instructions")).to_have_text("Study tides.")
    expect(card(page, "share_finding").get_by_role("definition")).to_have_text(
        ["Tides", "They turn."]
    )

    hostile.get_by_role("button", name="Reject").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Reason").fill(HOSTILE)
    page.route("**/decide", lambda route: route.abort(), times=1)
    dialog.get_by_role("button", name="Reject").click()
    expect(dialog.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(dialog.get_by_label("Reason")).to_have_value(HOSTILE)
    check_accessibility(page)
    dialog.get_by_role("button", name="Reject").click()
    expect(dialog).to_have_count(0)
    assert stored(engine, write)["reason"] == HOSTILE

    page.get_by_role("link", name="Ledger", exact=True).click()
    row = page.get_by_role("row").filter(has_text=HOSTILE)
    expect(row).to_contain_text("Rejected")
    check_accessibility(page)
    row.get_by_role("link").click()
    expect(page.get_by_role("article").get_by_text(HOSTILE, exact=True).last).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    engine.post("/v1/engine/kill")


def test_an_unknown_outcome_is_retried(sample, sample_page):
    engine, page = sample.engine, sample_page
    upload(engine, "old/draft.txt", "A draft.")
    asked = ask(engine, "archive", "Tidy.", call("delete_file", filename="old/draft.txt"))

    # Writers in a folder take turns, so this holds the delete until its worker is lost.
    folder = os.open(engine.workspace() / "old", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    engine.post(f"/v1/oversight/{asked['id']}/decide", {"decision": "approved"})
    wait_until(lambda: engine.journal(asked["mission_id"], "tool_start"), "the delete to start")
    engine.kill("worker-1")
    os.close(folder)

    page.goto("/#/oversight")
    unknown = card(page, "was interrupted trying to delete")
    expect(unknown.get_by_role("button")).to_have_text(["Fail the run", "Skip", "Retry"])
    unknown.get_by_role("button", name="Retry").click()
    engine.wait(asked["mission_id"], ["completed"])
    assert not (engine.workspace() / "old/draft.txt").exists()


def test_policies_are_set_on_a_phone(sample, open_page):
    page = open_page(sample.engine, "/#/oversight/policies", width=390)
    write = page.get_by_role("group", name="write_file")
    delete = page.get_by_role("group", name="delete_file")

    expect(delete.get_by_role("button", name="Allow")).to_be_disabled()
    expect(write.get_by_role("button", pressed=True)).to_have_text("Allow")
    expect(write.get_by_role("button", name="Deny")).to_be_in_viewport(ratio=1)
    page.get_by_role("switch", name="Approve safe tools automatically").click()
    expect(write.get_by_role("button", pressed=True)).to_have_text("Ask")
    write.get_by_role("button", name="Deny").click()
    expect(write.get_by_role("button", pressed=True)).to_have_text("Deny")
    check_accessibility(page)
    write.get_by_role("button", name="Use the default").click()
    expect(write.get_by_role("button", pressed=True)).to_have_text("Ask")
    page.get_by_role("switch").click()
    expect(write.get_by_role("button", pressed=True)).to_have_text("Allow")

"""The People page, signing in by name, and a dashboard that offers only what a role may do."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.harness import call, wait_until
from tests.harness.people import PASSWORD, new_person

from .helpers import check_accessibility, press, screenshot

PAGES = [
    *("operations", "missions", "missions?clusters", "missions?workflows", "schedules"),
    *("hierarchy", "hierarchy/3", "workspaces/cl-chain-a", "skills", "skills/library", "memory"),
    *("memory/notes", "memory/sources", "oversight/policies", "security/quotas", "engine"),
    *("settings", "people"),
]
CHANGES = re.compile(r"^(New (?!token)|Add |Upload|Save|Delete|Stop all|Pause|Zap|Edit|Import)")


@pytest.mark.extended
def test_from_invitation_to_removal(open_page, engine):
    admin = open_page(engine, "/#/people")
    press(admin, "Add a person")
    form = admin.get_by_role("dialog")
    form.get_by_label("Name").fill("Ana")
    form.get_by_label("Role").select_option("operator")
    form.get_by_label("Clusters", exact=True).select_option("some")
    press(form, "Add and invite")
    expect(form.get_by_role("alert")).to_have_text("Tick at least one cluster.")
    form.locator("[value=cl-chain-a]").check()
    screenshot(admin, "people-add")
    press(form, "Add and invite")
    link = admin.get_by_role("textbox", name="Invitation link").input_value()
    press(admin, "Done")

    ana = open_page(engine, link, signed_in=False)
    ana.get_by_label("New password").fill(PASSWORD)
    ana.get_by_label("Once more").fill(PASSWORD)
    press(ana, "Save and sign in")
    ana.get_by_role("link", name="People").click()
    expect(ana.get_by_text("You are signed in as ana, with the role operator, in")).to_be_visible()
    press(ana, "New token")
    ana.get_by_role("dialog").get_by_label("Name").fill("laptop")
    press(ana, "Make token")
    expect(ana.get_by_role("textbox", name="Your token")).to_have_value(re.compile("^tadpole_"))
    press(ana, "Done")
    press(ana, "Sign out")
    ana.get_by_label("Name", exact=True).fill("ana")
    ana.get_by_label("Password").fill(PASSWORD)
    screenshot(ana, "sign-in")
    press(ana, "Sign in")
    expect(ana.get_by_role("group", name="API tokens")).to_contain_text("laptop")

    expect(admin.get_by_role("group", name="People")).to_contain_text("Active")
    expect(admin.get_by_role("group", name="API tokens")).to_contain_text("laptop")
    check_accessibility(admin)
    screenshot(admin, "people")
    press(admin, "Remove ana")
    press(admin.get_by_role("dialog"), "Remove")
    expect(ana.get_by_text("The engine no longer accepts this browser")).to_be_visible()


def test_a_limited_approver_is_offered_only_what_works(open_page, engine):
    (engine.workspace("cl-chain-a") / "a.txt").write_text("a")
    engine.create_agent("eraser", skills=["delete_file"])
    engine.put("/v1/clusters/cl-chain-a", {"members": ["3", "eraser"]})
    engine.provider.script = call("delete_file", filename="a.txt")
    mission = engine.send("eraser")
    ben = new_person(engine, "ben", "approver", ["cl-chain-a"])
    # As signing in leaves it. Otherwise the page reloads itself once it learns who is there.
    kept = {"tadpole.caller": json.dumps(ben.get("/v1/auth/me"))}
    page = open_page(ben, "/#/people", storage=kept)
    expect(page.get_by_text("signed in as ben")).to_be_visible()
    refused = []
    page.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))

    for address in (*PAGES, f"missions/{mission}"):
        page.goto(f"/#/{address}")
        shown = page.locator(".page:not([hidden])")
        expect(shown.locator("h1")).to_be_visible()
        expect(shown.locator(".loading")).to_have_count(0)
        offered = [
            button.get_attribute("aria-label") or button.inner_text()
            for button in shown.locator(".button:visible:not(:disabled)").all()
        ]
        assert not list(filter(CHANGES.match, offered)), address
    expect(page.get_by_role("link", name="Providers")).to_have_count(0)

    page.goto("/#/oversight")
    press(page, "Reject")
    press(page.get_by_role("dialog"), "Reject")
    decided = wait_until(lambda: engine.get_all("/v1/oversight/ledger"), "the decision")
    assert decided[0]["decided_by"] == "user:ben" and not refused

"""The template store: from a search to a first mission, a held install, and suggestions."""

import json
import tarfile

import pytest
from playwright.sync_api import expect

from .helpers import HOSTILE, check_accessibility, press, screenshot

FINANCE = "Finance: bookkeeping review"
LEGAL = "Legal: contract triage"


def write_template(root, version, skills):
    agent = {"id": "fixer", "name": HOSTILE, "role": "Fixer", "skills": skills}
    about = {"id": "repairs", "name": "Repairs", "description": HOSTILE, "industry": "trades"}
    files = {
        "registry.json": {"templates": [about | {"path": "repairs", "company_size": 200}]},
        "repairs/swarm.json": about | {"version": version},
        "repairs/agents/fixer.json": agent,
    }
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(json.dumps(content))


def test_a_kit_is_found_installed_exported_and_uninstalled(shared, open_page):
    page = open_page(shared, "/#/templates")
    names = page.get_by_role("list", name="Templates").get_by_role("heading")
    expect(names).to_have_count(8)
    check_accessibility(page)
    screenshot(page, "templates")

    for typed, first in [("bokkeeping", FINANCE), ("contrcat rev", LEGAL), ("PATIENT", "Medical")]:
        page.get_by_role("textbox", name="Search").fill(typed)
        expect(names.first).to_contain_text(first)
    page.get_by_role("textbox", name="Search").fill("submarine")
    press(page, "Show them all")
    page.get_by_label("Industry").select_option(label="Manufacturing")
    expect(names).to_have_count(2)
    page.get_by_label("Headcount").select_option("11 to 25")
    expect(names).to_have_text(["Manufacturing: job shop (25 seats)"])

    page.get_by_role("link", name="Preview Manufacturing").click()
    drawer = page.get_by_role("dialog")
    expect(drawer.get_by_role("list", name="Agents")).to_contain_text("Lead")
    check_accessibility(page)
    screenshot(page, "templates-preview")
    assert shared.get("/v1/engine/templates/installed") == []
    press(drawer, "Install")
    drawer.get_by_role("link", name="All installed").click()
    [installed] = shared.get("/v1/engine/templates/installed")
    cluster = installed["cluster_id"]
    screenshot(page, "templates-installed")

    press(page, "Export")
    sample = installed["samples"][0]["path"]
    drawer.get_by_text("Files to include as samples").click()
    drawer.get_by_label(sample).check()
    screenshot(page, "templates-export")
    with page.expect_download() as download:
        press(drawer, "Download")
    with tarfile.open(download.value.path()) as archive:
        samples = [name for name in archive.getnames() if "/samples/" in name]
    assert samples == [f"{cluster}/samples/{sample}"]

    press(page, "Try this task")
    page.wait_for_url("**/#/missions/*")
    assert shared.wait(page.url.rsplit("/", 1)[1])["cluster_id"] == cluster
    page.goto("/#/templates/installed")
    press(page, "Uninstall")
    press(drawer, "Uninstall")
    expect(page.get_by_text("No template is installed")).to_be_visible()
    assert shared.http.get(f"/v1/clusters/{cluster}").status_code == 404


@pytest.mark.extended
def test_a_goal_brings_a_team_and_is_not_lost(shared, open_page):
    page = open_page(shared, "/#/missions?new")
    goal = page.get_by_label("Goal")
    suggested = page.get_by_role("group", name="Suggested templates")

    goal.fill("Reconcile the March invoices")
    expect(suggested.get_by_role("listitem")).to_contain_text([FINANCE])
    goal.fill("Please review this poem and write a report")
    expect(suggested).to_be_hidden()
    goal.fill("Is this NDA safe to sign?")
    expect(suggested.get_by_role("listitem")).to_contain_text([LEGAL])
    page.get_by_role("dialog").get_by_label("Agent", exact=True).select_option("3")
    screenshot(page, "templates-suggested")

    press(suggested, "Preview template")
    press(page, "Install")
    press(page, "Give it this mission")
    expect(suggested).to_be_hidden()
    press(page, "Start mission")
    expect(goal).to_be_hidden()
    mission = shared.wait(page.url.rsplit("/", 1)[1])
    legal = shared.get("/v1/engine/templates/installed/legal")
    assert (mission["message"], mission["cluster_id"], mission["agent_id"]) == (
        "Is this NDA safe to sign?",
        "legal",
        legal["lead"],
    )
    shared.request("DELETE", "/v1/engine/templates/installed/legal")


def test_a_shell_waits_for_approval_and_then_is_upgraded(shared, open_page, tmp_path):
    write_template(tmp_path, "1.0.0", ["execute_shell", "divine_water"])
    page = open_page(shared, "/#/templates", width=390)
    drawer = page.get_by_role("dialog")
    press(page, "From a repository")
    drawer.get_by_label("Repository or folder").fill(str(tmp_path))
    press(drawer, "Use as the registry")
    page.get_by_label("Headcount").select_option("Over 100")
    screenshot(page, "templates", 390)
    page.get_by_role("link", name="Preview Repairs").click()
    expect(drawer.get_by_text("These skills bring no tool here")).to_contain_text("divine_water")

    write_template(tmp_path, "1.0.1", ["execute_shell"])  # not what was shown
    press(drawer, "Ask to install")
    press(drawer.get_by_role("alert"), "Preview again")
    press(drawer, "Ask to install")
    drawer.get_by_role("link", name="Oversight").click()
    card = page.get_by_role("article", name="Install the template Repairs")
    expect(card.get_by_role("list", name="What needs approval")).to_contain_text("Shell")
    expect(card.get_by_role("list", name="Agents")).to_contain_text(HOSTILE)
    check_accessibility(page)
    screenshot(page, "templates-approval", 390, "light")
    assert shared.http.get("/v1/agents/fixer").status_code == 404
    press(card, "Approve")
    expect(card.get_by_text("Approved")).to_be_visible()
    assert shared.get("/v1/agents/fixer")["skills"] == ["execute_shell"]

    write_template(tmp_path, "2.0.0", ["read_file"])
    page.goto("/#/templates/installed")
    press(page, "Look for an upgrade")
    expect(drawer.get_by_role("list", name="Changes")).to_be_visible()
    press(drawer, "Upgrade")
    expect(drawer.get_by_text("It is up to date.")).to_be_visible()
    assert shared.get("/v1/agents/fixer")["skills"] == ["read_file"]

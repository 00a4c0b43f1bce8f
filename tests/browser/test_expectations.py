"""Expectations and evals in the dashboard."""

import pytest
from playwright.sync_api import expect

from tests.harness import call, say, steps

from .helpers import HOSTILE, check_accessibility, press


@pytest.fixture
def page(shared, open_page):
    return open_page(shared)


def card(page, title):
    return page.locator("section.card", has=page.get_by_role("heading", name=title, exact=True))


def test_a_checked_mission_becomes_a_case_that_another_model_fails(page, shared):
    shared.add_model("small")
    pinned = {"provider": "scripted", "model_id": "scripted"}
    shared.create_agent("clerk", skills=["write_file"], model_config=pinned)
    honest = steps(say("Saved."), call("write_file", filename="a.md", content="A."), say("{}"))
    shared.provider.script = lambda one: say("{}") if one.model == "small" else honest(one)
    shared.http.put("/v1/clusters/cl-command/files/input.txt", content="In.")
    page.goto("/#/missions?new&agent=clerk")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Goal", exact=True).fill(HOSTILE)
    dialog.get_by_text("What done means").click()
    dialog.get_by_label("Must write").fill("a.md\n")
    for schema, cause in [("{type", "not JSON"), ('{"typ": "object"}', '"typ" is not a keyword')]:
        dialog.get_by_label("JSON Schema").fill(schema)
        press(dialog, "Start mission")
        expect(dialog.get_by_role("alert")).to_contain_text(cause)
    dialog.get_by_label("JSON Schema").fill('{"type": "object"}')
    press(dialog, "Start mission")

    expect(card(page, "Checks")).to_contain_text("after 1 hand-back")
    card(page, "Checks").get_by_role("link").click()
    expect(page.get_by_role("list", name="Steps")).to_contain_text("a.md was not written.")
    check_accessibility(page)
    press(page, "Save as a case")
    expect(dialog.get_by_label("Must write")).to_have_value("a.md")
    dialog.get_by_label("Suite").fill("books")
    press(dialog, "Save case")
    for model, result in [("", "Passed"), ("small", "Newly failed")]:
        press(page, "Run")
        dialog.get_by_label("Model", exact=True).fill(model)
        press(dialog, "Run 1 case")
        expect(page.get_by_role("group", name="Attempts")).to_contain_text(result)

    expect(page.get_by_role("group", name="Totals")).to_contain_text("Before: 100% (1 of 1)")
    check_accessibility(page)
    page.get_by_role("link", name="Inputs of").click()
    expect(page.get_by_role("link", name="input.txt")).to_be_visible()


@pytest.mark.extended
def test_editing_a_job_or_a_workflow_keeps_and_changes_its_expectation(page, shared):
    wanted = {"schema": {"required": ["a"]}, "command": "true\ntrue", "retries": 0}
    step = {"agent_id": "1", "name": "one", "prompt_template": "Go.", "step_order": 1}
    flows, jobs = "/v1/continuity/workflows", "/v1/continuity/jobs"
    flow = shared.post(flows, {"name": "Flow", "steps": [{**step, "expect": wanted}]})
    job = {"agent_id": "1", "name": "Job", "prompt": "Go.", "cron_expr": "0 0 0 1 1 * 2099"}
    job = shared.post(jobs, {**job, "expect": wanted})
    dialog = page.get_by_role("dialog")

    for address, save in [
        (f"missions?workflows={flow['id']}", "Save workflow"),
        (f"schedules/{job['id']}", "Save"),
    ]:
        page.goto(f"/#/{address}")
        expect(page.get_by_role("main")).to_contain_text("Done when it fits a schema; passes true")
        press(page, "Edit")
        dialog.get_by_label("Must say").fill("yes")
        press(dialog, save)
        expect(dialog).to_be_hidden()

    assert shared.get(f"{flows}/{flow['id']}")["steps"][0]["expect"] == wanted | {
        "contains": ["yes"]
    }
    assert shared.get(f"{jobs}/{job['id']}")["expect"] == wanted | {"contains": ["yes"]}

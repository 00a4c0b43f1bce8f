"""Plans in the dashboard: the live graph, review, one's own, batches, procedures and saved ones."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.harness import Gate, call, say, steps
from tests.system.test_plans import BROKEN, asked, crew, step
from tests.system.test_procedures import PROCEDURE, file_of, save_procedure

from .helpers import HOSTILE, check_accessibility, press


@pytest.fixture
def page(shared, open_page):
    return open_page(shared)


def node(within, label):
    return within.get_by_role("group", name="Graph of steps").get_by_role("button", name=label)


def progress(page):
    return page.get_by_role("progressbar")


def new_mission(page, way):
    page.goto("/#/missions?new&agent=2")
    dialog = page.get_by_role("dialog", name="New mission")
    dialog.get_by_label("Goal", exact=True).fill("Read.")
    dialog.get_by_label("How").select_option(label=way)
    return dialog


@pytest.mark.extended
def test_a_plan_of_ones_own_is_drawn_live_and_retried_in_place(page, shared):
    hold = Gate()
    shared.provider.script = crew(a=say(HOSTILE), bad=BROKEN, slow=say("<slow>").after(hold))
    listed = [step("a"), step("bad", "a"), step("slow", "a"), step("end", "bad", "slow", "a")]
    dialog = new_mission(page, "Your own plan")
    press(dialog, "Start mission")
    expect(dialog.get_by_role("alert")).to_contain_text('Step "step1" has no task.')
    saved = {
        "name": "p.json",
        "mimeType": "text/plain",
        "buffer": json.dumps(listed).encode("utf-16"),
    }
    misspelt = json.dumps([step("a", needs=["b"])]).encode()
    dialog.get_by_label("Plan file").set_input_files(saved | {"buffer": misspelt})
    expect(dialog).to_contain_text('Step "a" has "needs", which is not known.')
    dialog.get_by_label("Plan file").set_input_files(saved)
    expect(node(dialog, "end, Tadpole, after bad, slow, a")).to_be_visible()
    press(dialog, "Start mission")

    expect(node(page, "end, Skipped")).to_be_visible()
    node(page, "a, Completed").click()
    chosen = page.get_by_role("region", name="Chosen step")
    expect(chosen.get_by_role("group", name="Output")).to_have_text(HOSTILE)
    for key in ("End", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(chosen.get_by_role("heading")).to_have_text(re.compile("bad|slow"))
    check_accessibility(page)

    shared.provider.script = crew()
    press(page, "Retry 2 steps")
    expect(node(page, "bad, Completed")).to_be_visible()
    hold.open()
    expect(progress(page)).to_have_attribute("aria-valuetext", "4 of 4 steps completed")
    assert asked(shared.provider) == {"a": 1, "bad": 2, "slow": 1, "end": 1}
    page.get_by_role("treeitem").first.click()
    tries = page.get_by_role("list", name="Steps of its plan").get_by_role("listitem")
    expect(tries).to_contain_text(["Completed", "Failed", "slow", "Skipped", "bad", "end"])


def test_a_plan_is_edited_rejected_and_approved_where_approvals_wait(page, shared):
    first = call("plan", steps=[step("a"), step("b", "a", task="Do b. {{a}}")])
    unwanted, second = (call("plan", steps=[step(name, "facts")]) for name in ("no", "mended"))
    shared.provider.script = crew(steps(first, unwanted, second), b=BROKEN)
    dialog = new_mission(page, "Plan first")
    dialog.get_by_label("Let me review").check()
    press(dialog, "Start mission")
    expect(page.get_by_role("heading", name="wants to run a plan")).to_be_visible()
    mission = page.url
    page.goto("/#/oversight")
    card = page.get_by_role("article", name="wants to run a plan")

    press(card, "Edit plan")
    editor = page.get_by_role("dialog", name="Edit the plan")
    editor.get_by_label("Step id").fill("facts")
    press(editor, "Save plan")
    expect(card.get_by_role("list", name="Planned steps")).to_contain_text("Do b. {{facts}}")
    press(card, "Approve")
    page.goto(mission)
    expect(card).to_contain_text("Do no.")
    press(card, "Edit plan")
    editor.get_by_text("When this step is done").click()
    editor.get_by_label("Command that must pass").fill("make check")
    press(editor, "Save plan")
    expect(card).to_contain_text("Done when it passes make check.")
    press(card, "Reject")
    press(page.get_by_role("dialog"), "Reject")
    expect(card).to_contain_text("Do mended.")
    press(card, "Approve")

    expect(node(page, "mended, Completed")).to_be_visible()
    press(page, "Plan 1: failed")
    expect(node(page, "b, Failed")).to_be_visible()
    assert asked(shared.provider) == {"a": 1, "b": 1, "mended": 1}


@pytest.mark.extended
def test_a_batch_is_previewed_retried_and_downloaded(page, shared):
    for name in ("in/a", "in/b", "out/c"):
        shared.http.put(f"/v1/clusters/cl-command/files/{name}", content="x").raise_for_status()
    answer = say('{"who": "=1+1"}')
    shared.provider.script = lambda request: BROKEN if file_of(request) == "in/b" else answer
    dialog = new_mission(page, "A batch of files")
    dialog.get_by_label("Files", exact=True).fill("in/*")
    dialog.get_by_label("Columns").fill("who")
    expect(dialog.get_by_role("group", name="Matching files")).to_contain_text("2 files match")
    press(dialog, "Start mission")

    expect(page.get_by_role("region", name="Figures")).to_contain_text("Failed")
    expect(page.get_by_role("row", name="in/b Failed")).to_be_visible()
    shared.provider.script = answer
    press(page, "Retry 1 file")
    press(page.get_by_role("dialog"), "Retry")
    expect(progress(page)).to_have_attribute("aria-valuetext", "2 of 2 files completed")
    with page.expect_download() as download:
        press(page, "Download CSV")
    assert download.value.path().read_text().count("'=1+1") == 2
    assert sorted(map(file_of, shared.provider.requests)) == ["in/a", "in/b", "in/b"]


@pytest.mark.extended
def test_a_procedures_steps_are_shown_before_it_is_assigned(page, shared):
    save_procedure(shared, "close", PROCEDURE.encode())
    parsed = page.get_by_role("list", name="Parsed steps").get_by_role("listitem")
    page.goto("/#/hierarchy/3")
    page.get_by_label("Add a procedure").select_option("close")
    expect(parsed).to_contain_text(["Count the till", "Bank it", "Sign off"])
    press(page, "Save agent")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert shared.get("/v1/agents/3")["workflows"] == ["close"]

    page.goto("/#/skills/workflows")
    press(page, "Open the workflow close")
    page.get_by_label("Markdown").fill("## Step 1: Look\nA\n## Step 2: Leap\nB")
    expect(parsed).to_contain_text(["Look", "Leap"])


@pytest.mark.extended
def test_a_saved_workflow_is_made_and_run(page, shared):
    shared.provider.script = crew()
    page.goto("/#/missions?workflows")
    press(page, "New workflow")
    editor = page.get_by_role("dialog")
    editor.get_by_label("Name").fill("Launch")
    editor.get_by_label("Step's task").fill("Do one.")
    press(editor, "Add step")
    editor.get_by_label("Step's task").fill("Do two. {{input}} {{step1}}")
    editor.get_by_label("Done by").select_option("2")
    press(editor, "Save workflow")
    page.get_by_role("link", name="Run", exact=True).click()
    address = page.url.removesuffix("&new")
    page.get_by_label("Goal").fill("In May.")
    expect(page.get_by_label("Workflow", exact=True)).to_contain_text("Launch (2 steps)")
    press(page, "Start mission")

    expect(node(page, "step2, Completed, Tadpole")).to_be_visible()
    assert shared.provider.requests[-1].task == "Do two. In May. <one>"
    page.goto(address)
    expect(page.get_by_role("row", name="In May. Completed")).to_be_visible()

"""Missions, clusters, the chat and the waterfall."""

import re

import pytest
from playwright.sync_api import expect

from tests.harness import Gate, call, calls, http_error, say, steps, team, wait_until

from .helpers import HOSTILE, HOSTILE_MARKDOWN, check_accessibility, show_as
from .sample import GOAL, showcase

SETTINGS = {"MAX_AGENTS": 100}


def is_stream(message):
    return message.url.endswith("/events")


def main_of(page):
    return page.get_by_role("main")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def run_row(page, name):
    return page.get_by_role("treeitem").filter(has=page.get_by_text(name, exact=True))


def expect_status(page, status):
    expect(page.get_by_role("region", name="Figures")).to_contain_text(status)


def open_live(page, address):
    """Text is not replayed, so a test lets the model speak only after this."""
    with page.expect_response(is_stream):
        page.goto(address)


def test_the_showcase_is_watched_live(sample_page, sample):
    page, main = sample_page, main_of(sample_page)
    specialists, answer = Gate(), Gate()
    sample.provider.script = showcase(specialists, answer)

    page.goto("/#/missions?new")
    form = page.get_by_role("dialog", name="New mission")
    expect(form.get_by_label("Goal")).to_be_focused()
    form.get_by_label("Goal").fill(GOAL)
    form.get_by_label("Name").fill("Second opinion")
    form.get_by_label("Department").fill("Product")
    form.get_by_label("Budget ($)").fill("1.50")
    form.get_by_text("More limits").click()
    form.get_by_label("Minutes").fill("10")
    form.get_by_label("Tokens").fill("-5")
    button(form, "Start mission").click()
    expect(form.get_by_label("Tokens")).to_have_attribute("aria-invalid", "true")
    expect(form.get_by_label("Goal")).to_have_value(GOAL)
    check_accessibility(page)
    form.get_by_label("Tokens").fill("90000")
    with page.expect_response(is_stream):
        button(form, "Start mission").click()

    expect(main.get_by_role("heading", name="Second opinion")).to_be_visible()
    expect_status(page, "3 of 5 runs running")
    for name in ("Research Bot", "researcher", "Elon"):
        expect(run_row(page, name)).to_contain_text("Running")
    waterfall = page.get_by_role("region", name="Waterfall")
    button(waterfall, "Runs only").click()
    expect(waterfall.get_by_title(re.compile(": Running, "))).to_have_count(5)
    check_accessibility(page)

    specialists.open()
    expect(main.get_by_role("heading", name="The brief is ready")).to_be_visible()
    mission = sample.engine.mission(page.url.split("/")[-1])
    assert (mission["status"], mission["result"]) == ("running", None)
    limits = [mission[f"budget_{unit}"] for unit in ("usd", "tokens", "secs")]
    assert (limits, mission["options"]["department"]) == ([1.5, 90000, 600], "Product")

    answer.open()
    expect_status(page, "Completed")
    expect(main.get_by_role("heading", name="The brief is ready")).to_be_visible()
    expect(waterfall.get_by_title(re.compile(": Completed, "))).to_have_count(5)
    expect(main.get_by_role("link", name="competitive_brief.md", exact=True)).to_have_attribute(
        "href", "#/workspaces/cl-command/competitive_brief.md"
    )

    run_row(page, "Agent of Nine").focus()
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("navigation", name="Lineage").get_by_role("link")).to_have_text(
        ["Missions", "Second opinion", "Agent of Nine", "Tadpole", "Research Bot"]
    )
    main.get_by_text("System prompt and").click()
    expect(main.get_by_text("You are Research Bot")).to_be_visible()
    main.get_by_role("list", name="Steps").get_by_text("read_file").click()
    expect(main.get_by_text("# Brindlewick")).to_be_visible()
    check_accessibility(page)

    button(main, "Graph").click()
    main.get_by_role("link", name="researcher Completed").click()
    expect(main.get_by_role("heading", name="researcher")).to_be_visible()
    show_as(page, 390, "light")
    check_accessibility(page)


@pytest.mark.extended
def test_a_follow_up_carries_the_conversation_into_the_chat(sample_page, sample):
    page, main = sample_page, main_of(sample_page)
    sample.provider.script = say("The code word is heron.")
    first = sample.engine.complete("release", "Choose a code word.", budget_usd=0.5)

    sample.provider.script = say("It was heron.")
    page.goto(f"/#/missions/{first['id']}")
    page.get_by_label("Follow-up message").fill("What was it?")
    page.keyboard.press("Enter")
    expect(main.get_by_role("heading", name="What was it?")).to_be_visible()
    expect_status(page, "Completed")
    expect_status(page, "of $0.50")
    said = [message["content"] for message in sample.provider.requests[-1].body["messages"][1:]]
    assert said == ["Choose a code word.", "The code word is heron.", "What was it?"]
    main.get_by_text("1 earlier message").click()
    expect(main.get_by_text("The code word is heron.")).to_be_visible()
    page.go_back()
    expect(main.get_by_role("heading", name="1 later message")).to_be_visible()

    listening, heard = Gate(), Gate()
    sample.provider.script = say("H, E, R, O, N.").but(gate=listening, pause=heard)
    page.goto("/#/chat/release")
    messages = page.get_by_role("region", name="Messages")
    box = page.get_by_label("Message", exact=True)
    expect(messages.get_by_role("article")).to_have_count(2)
    box.fill(HOSTILE)
    with page.expect_response(is_stream):
        box.press("Enter")
    listening.open()
    expect(messages).to_contain_text("H, E, R, O, N.")
    expect(messages).to_contain_text(HOSTILE)
    expect(button(main, "Send")).to_be_disabled()
    check_accessibility(page)
    heard.open()
    expect(button(main, "Send")).to_be_enabled()
    expect(box).to_have_value("")
    expect(box).to_be_focused()
    assert len(sample.provider.requests[-1].body["messages"]) == 6

    sample.provider.script = say("Hello.")
    main.get_by_role("link", name="New conversation").click()
    expect(main.get_by_text("Start a conversation")).to_be_visible()
    box.fill("Start again.")
    box.press("Enter")
    expect(messages).to_contain_text("Hello.")
    expect(messages.get_by_role("article")).to_have_count(1)
    assert len(sample.provider.requests[-1].body["messages"]) == 2


def test_a_lost_reply_starts_one_mission_and_the_chat_asks_for_approval(sample_page, sample):
    page, main = sample_page, main_of(sample_page)
    write = call("write_file", filename="notes/faq.md", content="# Questions\n")
    sample.provider.script = steps(write, say("The list is saved."))

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.goto("/#/chat/writer?new")
    page.route("**/tasks", lose_the_reply, times=1)
    page.get_by_label("Message", exact=True).fill("Begin the questions page.")
    button(main, "Send").click()
    expect(main.get_by_role("alert")).to_contain_text("cannot be reached")
    button(main, "Send").click()
    button(main, "Approve").click()
    expect(main.get_by_text("The list is saved.")).to_be_visible()
    expect(main.get_by_role("link", name="notes/faq.md")).to_be_visible()
    assert sample.engine.get("/v1/missions", q="Begin the questions page.")["total"] == 1


@pytest.mark.extended
def test_a_retry_restarts_the_text_and_cancelling_keeps_it(sample_page, sample):
    page, main = sample_page, main_of(sample_page)
    listening, broken, never = Gate(), Gate(), Gate()
    attempts = [
        say("A false start.").but(gate=listening, pause=broken, fault="cut"),
        http_error(503, "The model is busy."),
        say("Half of a better answer").but(pause=never),
    ]
    sample.provider.script = lambda request: attempts[request.attempt - 1]
    mission_id = sample.engine.send("3", "Think aloud.")

    open_live(page, f"/#/missions/{mission_id}")
    answer = main.get_by_role("article")
    listening.open()
    expect(answer).to_contain_text("A false start.")
    broken.open()
    expect(answer).to_contain_text("Half of a better answer")
    expect(answer).not_to_contain_text("A false start.")

    # A hidden tab lets go of its stream, and resumes where it was.
    with page.expect_event("requestfailed", is_stream):
        page.goto("/#/chat")
    with page.expect_request(is_stream) as resumed:
        page.go_back()
    assert (
        int(resumed.value.headers["last-event-id"]) == sample.engine.journal(mission_id)[-1]["id"]
    )

    button(main, "Cancel mission").click()
    button(page.get_by_role("dialog"), "Cancel mission").click()
    expect_status(page, "Cancelled")
    expect(answer).to_contain_text("The operator cancelled the mission.")
    expect(answer).to_contain_text("Half of a better answer")
    wait_until(lambda: never.held == 0, "the engine to hang up")

    run_row(page, "Elon").click()
    turns = main.get_by_role("list", name="Steps").get_by_role("listitem")
    expect(turns).to_contain_text(["Failed", "The model is busy.", "Attempt 3"])


def test_text_from_users_and_models_stays_text(sample_page, sample):
    page, main = sample_page, main_of(sample_page)
    helper = "<img src=x onerror=alert(5)>"
    work = calls(
        call("spawn_subagent", agent_id=helper, role=HOSTILE, message=HOSTILE),
        call("write_file", filename=f"{helper}.md", content=HOSTILE),
        call("read_file", filename=HOSTILE),
    )
    sample.provider.script = team(
        {"2": steps(work, say(HOSTILE_MARKDOWN))}, others=say(HOSTILE_MARKDOWN)
    )

    page.goto("/#/missions?new")
    form = page.get_by_role("dialog")
    for label in ("Goal", "Name", "Department"):
        form.get_by_label(label).fill(HOSTILE)
    form.get_by_label("Agent", exact=True).select_option("2")
    button(form, "Start mission").click()
    expect_status(page, "Completed")
    expect(main.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(main.get_by_role("article")).to_contain_text("<iframe")
    expect(main.get_by_role("link", name=f"{helper}.md")).to_be_visible()

    page.get_by_role("treeitem").first.click()
    for tool in ("spawn_subagent", "write_file", "read_file"):
        main.get_by_role("list", name="Steps").get_by_text(tool, exact=True).click()
    expect(main.get_by_text("Error", exact=True)).to_be_visible()
    button(main, "Graph").click()
    expect(
        main.get_by_role("group", name="Graph of runs").get_by_text("<img src=x").last
    ).to_be_visible()
    expect(main.locator("img, iframe, script, style, a[href^='javascript']")).to_have_count(0)

    page.goto("/#/missions")
    page.get_by_label("Search missions").fill(HOSTILE)
    expect(main.get_by_role("link", name=HOSTILE).first).to_be_visible()


@pytest.mark.extended
def test_the_list_is_searched_filtered_paged_and_live(sample_page, sample):
    page, main = sample_page, main_of(sample_page)
    rows = main.get_by_role("row").filter(has=page.get_by_role("link"))
    page.goto("/#/missions")
    expect(main.get_by_role("link", name="Competitive brief")).to_be_visible()
    check_accessibility(page)

    page.get_by_label("Status").select_option("Budget exceeded")
    expect(rows).to_contain_text(["Invoices"])
    expect(rows).to_have_count(1)
    page.get_by_label("Search missions").fill("stock take")
    expect(main.get_by_text("No missions match")).to_be_visible()
    page.get_by_label("Status").select_option("Any status")

    sample.provider.script = say("Counted.")
    for number in range(26):
        sample.engine.send("99", f"Stock take {number}")
    expect(main.get_by_text("26 missions")).to_be_visible()
    button(main, "Next").click()
    expect(rows).to_have_text([re.compile("Stock take 0.*Completed")])
    page.reload()
    expect(rows).to_have_count(1)
    wait_until(lambda: sample.engine.get("/v1/engine/health")["queue_depth"] == 0, "the queue")

    page.goto("/#/missions/unknown")
    expect(main.get_by_text("There is no such mission")).to_be_visible()


@pytest.mark.extended
def test_a_cluster_is_made_staffed_and_deleted(sample_page, sample):
    page, main = sample_page, main_of(sample_page)
    form = page.get_by_role("dialog", name="cluster")

    def saved():
        return sample.engine.get("/v1/clusters/cl-field-trials")

    page.goto("/#/missions")
    button(main, "New cluster").click()
    form.get_by_label("Name").fill("Field trials")
    expect(form.get_by_label("Id", exact=True)).to_have_value("cl-field-trials")
    for label in ("Id", "Department", "Description"):
        form.get_by_label(label, exact=True).fill(HOSTILE)
    form.get_by_label("Budget ($)").fill("5")
    button(form, "Create cluster").click()
    expect(form.get_by_label("Id", exact=True)).to_have_attribute("aria-invalid", "true")
    expect(form.get_by_label("Description")).to_have_value(HOSTILE)
    check_accessibility(page)
    form.get_by_label("Id", exact=True).fill("cl-field-trials")
    button(form, "Create cluster").click()

    card = main.get_by_role("group", name="Field trials")
    expect(card).to_contain_text("$0.00 of $5.00")
    for agent_id, name in (("ledger", "Ledger Bot"), ("release", "Release Bot")):
        card.get_by_label("Agent to assign").select_option(agent_id)
        button(card, "Assign").click()
        expect(card.get_by_role("link", name=name)).to_be_visible()
    button(card, "Make lead: Release Bot").click()
    expect(card.get_by_role("listitem").first).to_contain_text("Release Bot")
    button(card, "Unassign Ledger Bot").click()
    expect(card.get_by_role("listitem")).to_have_count(1)
    check_accessibility(page)

    card.get_by_role("link", name="Field trials", exact=True).click()
    expect(main.get_by_text("No missions in this cluster yet")).to_be_visible()
    main.get_by_role("link", name="New mission").click()
    expect(page.get_by_role("dialog").get_by_label("Agent", exact=True)).to_have_value("release")
    page.keyboard.press("Escape")

    button(card, "Edit Field trials").click()
    form.get_by_label("Name").fill(HOSTILE)
    form.get_by_label("Private").check()
    button(form, "Save").click()
    expect(main.get_by_role("group", name=HOSTILE)).to_contain_text("Private")
    assert [saved()[key] for key in ("private", "members", "budget_usd")] == [True, ["release"], 5]

    button(main, f"Edit {HOSTILE}").click()
    button(form, "Delete").click()
    button(page, "Delete cluster").click()
    expect(main.get_by_role("group", name=HOSTILE)).to_have_count(0)


@pytest.mark.extended
def test_a_hundred_runs_fit_the_tree_and_the_waterfall(sample_page, sample):
    page = sample_page
    helpers = [f"helper-{number}" for number in range(99)]
    recruit = [
        call("spawn_subagent", agent_ids=helpers[at : at + 33], message="Count one shelf.")
        for at in (0, 33, 66)
    ]
    sample.provider.script = team({"2": steps(*recruit, say("All counted."))}, others=say("Nine."))
    page.goto("/?detached#/waterfall")
    spans = page.get_by_role("group", name="Spans")
    expect(spans).to_be_visible()

    mission = sample.engine.complete("2", "Count the shelves.")
    expect(spans.get_by_title(re.compile("^Tadpole: Completed"))).to_be_visible()
    expect(page.get_by_role("link", name="Count the shelves.")).to_be_visible()
    assert spans.get_by_role("listitem").count() < 100
    check_accessibility(page)
    spans.press("End")
    spans.get_by_role("link", name="helper-98").click()
    expect(page.get_by_role("treeitem")).to_have_count(len(mission["runs"]))
    assert len(mission["runs"]) == 100
    expect(page.get_by_role("treeitem", selected=True)).to_be_in_viewport()


def test_the_stream_outlives_a_restart_of_the_engine(page, engine, provider):
    listening, again, never = Gate(), Gate(), Gate()
    attempts = [
        say("Before the restart.").but(gate=listening, pause=never),
        say("After the restart.").after(again),
    ]
    provider.script = lambda request: attempts[request.attempt - 1]
    mission_id = engine.send("3")
    run_id = engine.mission(mission_id)["runs"][0]["id"]

    open_live(page, f"/#/missions/{mission_id}/{run_id}")
    turns = page.get_by_role("list", name="Steps").get_by_role("listitem")
    listening.open()
    expect(turns).to_contain_text(["Before the restart."])
    engine.restart()
    expect(turns).to_contain_text(["Turn 1", "Interrupted at", "Attempt 2"])
    again.open()
    expect_status(page, "Completed")
    expect(turns.last).to_contain_text("After the restart.")


@pytest.mark.extended
def test_a_mission_with_attachments(open_page, shared):
    folder = shared.workspace() / "attachments"
    folder.mkdir()
    (folder / "ledger.csv").write_text("amount\n7\n")
    query = call("query_table", sql="SELECT sum(amount) AS total FROM ledger_2")
    shared.provider.script = steps(query)
    page = open_page(shared, "/#/missions?new&agent=2")
    form = page.get_by_role("dialog")
    files = [
        {"name": name, "mimeType": "text/csv", "buffer": b"amount\n0.1\n0.2\n"}
        for name in ("ledger.csv", "extra.csv", "<b>50% & more.csv")
    ]

    form.get_by_label("Goal").fill("Total the ledger.")
    with page.expect_file_chooser() as chooser:
        button(form, "Attach files").click()
    chooser.value.set_files(files)
    button(form, "Remove extra.csv").click()
    check_accessibility(page)
    button(form, "Start mission").click()

    expect(main_of(page)).to_contain_text("total 0.3")
    paths = ["attachments/ledger-2.csv", "attachments/<b>50% & more.csv"]
    expect(page.get_by_role("list", name="Files attached").get_by_role("link")).to_have_text(paths)
    assert shared.provider.requests[0].task.endswith(", ".join(paths))
    assert (folder / "ledger.csv").read_text() == "amount\n7\n"

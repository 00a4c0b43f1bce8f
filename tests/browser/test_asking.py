"""A person answers a question, allows a tool for a mission, and guards tools with a hook."""

from playwright.sync_api import expect

from tests.harness import call, calls, steps

from .helpers import HOSTILE, check_accessibility


def test_questions_are_answered_and_a_tool_is_allowed_for_the_mission(open_page, shared):
    shared.create_agent("Clerk", skills=["ask_operator", "delete_file"])
    for name in "ab":
        (shared.workspace() / name).touch()
    shared.provider.script = steps(
        calls(
            call("ask_operator", question="Which year?", options=["2024", HOSTILE]),
            call("ask_operator", question="For whom?"),
        ),
        call("delete_file", filename="a"),
        call("delete_file", filename="b"),
    )
    mission = shared.send("Clerk")
    page = open_page(shared, "/#/oversight", width=390)
    year, reader = (page.get_by_role("article").filter(has_text=t) for t in ("year?", "whom?"))

    reader.get_by_role("button", name="Answer").click()
    expect(reader.get_by_role("alert")).to_contain_text("Write an answer")
    check_accessibility(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    reader.get_by_label("Your answer").fill("The board.")
    reader.get_by_role("button", name="Answer").click()
    year.get_by_role("button", name=HOSTILE).click()
    page.get_by_role("button", name="Allow for this mission").click()
    page.get_by_role("dialog").get_by_role("button", name="Allow").click()

    shared.wait(mission, ["completed"])
    told = {entry["text"] for entry in shared.journal(mission, "tool_result")}
    assert {f"The operator answered: {words}" for words in (HOSTILE, "The board.")} < told
    assert not (shared.workspace() / "b").exists()


def test_a_hook_is_written_and_its_veto_is_shown(open_page, shared):
    page = open_page(shared, "/#/skills/hooks")
    page.get_by_role("button", name="New hook").click()
    page.get_by_label("Name", exact=True).fill("no-writes")
    page.get_by_label("Script", exact=True).fill("echo Not today. >&2; exit 1")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row").filter(has_text="no-writes")).to_contain_text("On")
    check_accessibility(page)

    shared.provider.script = steps(call("write_file", filename="x", content=""))
    mission = shared.complete(shared.create_agent("Scribe", skills=["write_file"]))
    run = shared.journal(mission["id"])[0]["run_id"]
    page.goto(f"/#/missions/{mission['id']}/{run}")
    page.get_by_text("Vetoed", exact=True).click()
    expect(page.get_by_text("Hooks before it: no-writes failed")).to_be_visible()

    page.goto("/#/skills/hooks")
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog", name="Delete no-writes?").get_by_role(
        "button", name="Delete"
    ).click()
    expect(page.get_by_text("No hooks")).to_be_visible()

"""The Operations page with its first-run guide, the Engine page, and the swarm graph."""

import contextlib
import re
import sqlite3

import pytest
from playwright.sync_api import expect

from tests.harness import PATIENCE, Gate, Provider, call, say, steps, team, wait_until

from .helpers import HOSTILE, HOSTILE_MARKDOWN, check_accessibility, press, show_as
from .sample import GOAL, showcase

# The middle of the first patch of a canvas that is wholly in the colour of a CSS variable.
FIND_COLOUR = """(canvas, name) => {
    const probe = document.body.appendChild(document.createElement("span"));
    probe.style.color = `var(${name})`;
    const wanted = getComputedStyle(probe).color.match(/\\d+/g).map(Number);
    probe.remove();
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const is = (at) => wanted.every((part, index) => data[at * 4 + index] === part);
    for (let at = 0; at < data.length / 4; at++)
        if (is(at) && is(at + 4) && is(at + 2 + 2 * width) && is(at + 4 * width))
            return { x: at % width + 2, y: Math.floor(at / width) + 2 };
}"""

# Resolves once the page has asked for no frame of its own while thirty went by.
COME_TO_REST = """async () => {
    const original = requestAnimationFrame;
    let quiet = 0;
    window.requestAnimationFrame = (callback) => ((quiet = 0), original(callback));
    while (quiet++ < 30) await new Promise(original);
    window.requestAnimationFrame = original;
}"""


def guide_of(page):
    return page.get_by_role("region", name="Run your first mission")


def offsite(gate):
    return team(
        {
            "1": steps(call("issue_alpha_directive", directive=HOSTILE), say(HOSTILE_MARKDOWN)),
            "2": steps(
                call("spawn_subagent", agent_id="planner", message="Draft the agenda."),
                call("write_file", filename="offsite_plan.md", content="# Agenda\n\nLunch at one."),
            ),
            "planner": say("Talks, then lunch.").after(gate),
        }
    )


def test_first_run_from_an_empty_install_through_a_wrong_key_to_a_result(
    new_engine, provider, open_page
):
    gate = Gate()
    provider.key, provider.script = "the-right-key", offsite(gate)
    page = open_page(new_engine().start(), "/")
    guide = guide_of(page)
    expect(page.get_by_role("article", name="Elon")).to_contain_text("No model is available")
    press(guide, "Connect")
    expect(guide.get_by_label("API key")).to_have_attribute("aria-invalid", "true")
    check_accessibility(page)

    press(guide, "Server address")
    guide.get_by_label("Address").fill(HOSTILE)
    guide.get_by_label("Model", exact=True).fill(HOSTILE)
    press(guide, "Connect")
    expect(guide.get_by_label("Address")).to_have_attribute("aria-invalid", "true")
    expect(guide.get_by_label("Model", exact=True)).to_have_value(HOSTILE)

    def connect(key):
        guide.get_by_label("Address").fill(f"{provider.url}/v1")
        guide.get_by_label("Model", exact=True).fill("scripted")
        guide.get_by_text("Key and price").click()
        guide.get_by_label("API key").fill(key)
        press(guide, "Connect")

    connect(HOSTILE)
    expect(guide).to_contain_text("scripted at my-server")
    expect(guide.get_by_label("Goal")).to_have_value(re.compile("offsite_plan.md"))
    guide.get_by_label("Goal").fill(f"Plan an offsite. {HOSTILE}")
    press(guide, "Start the mission")
    expect(guide.get_by_role("alert")).to_contain_text("401")

    press(guide, "Change the model or key")
    connect(provider.key)
    press(guide, "Try again")
    expect(guide.get_by_role("list", name="Runs")).to_contain_text("Draft the agenda.")
    assert HOSTILE in provider.requests_of("1")[-1].task
    page.reload()
    gate.open()
    expect(guide.get_by_role("group", name="offsite_plan.md")).to_contain_text("Lunch at one.")
    expect(guide.locator(".markdown").first).to_contain_text(HOSTILE)
    check_accessibility(page)

    press(guide, "Finish")
    expect(guide).to_be_hidden()
    expect(page.get_by_role("group", name="Missions")).to_contain_text("Completed")


@pytest.mark.extended
def test_a_pasted_key_asks_for_the_model_and_price_that_the_engine_lacks(
    new_engine, provider, open_page
):
    engine = new_engine().start()
    stand_in = {"name": "Together", "protocol": "together", "locality": "cloud"}
    engine.put("/v1/infra/providers/together", {**stand_in, "base_url": f"{provider.url}/v1"})
    provider.key = "pasted-key"
    page = open_page(engine, "/")
    guide = guide_of(page)

    guide.get_by_label("Provider", exact=True).select_option("together")
    guide.get_by_label("API key").fill(provider.key)
    press(guide, "Connect")
    expect(guide.get_by_label("Model", exact=True)).to_be_focused()
    page.keyboard.type("scripted\n")
    expect(guide.get_by_role("alert")).to_contain_text("no price")
    guide.get_by_label("Input price").fill("$2")
    guide.get_by_label("Output price").fill("5")
    press(guide, "Connect")
    press(guide, "Start the mission")
    expect(guide.locator(".markdown")).to_have_text("Done.")
    assert engine.get("/v1/agents/1")["costUsd"] == engine.price(*provider.tally())


@pytest.mark.extended
def test_ollama_is_noticed_by_itself_and_the_guide_can_be_put_away(new_engine, open_page):
    with Provider() as ollama:
        models, ollama.models = ollama.models, {}
        engine = new_engine({"OLLAMA_HOST": ollama.url}).start()
        page = open_page(engine, "/#/engine")
        expect(page.get_by_role("main")).to_contain_text("Degraded. No model is available")
        page.goto("/#/operations")
        guide = guide_of(page)
        press(guide, "Ollama")
        expect(guide).to_contain_text(f"Looking for Ollama at {ollama.url}")

        ollama.models = models
        expect(guide).to_contain_text("scripted at ollama")
        expect(page.get_by_role("article", name="Elon")).to_contain_text("CTO · scripted")
        press(guide, "Hide the guide")
        page.reload()
        press(page, "Show the guide")
        expect(guide.get_by_label("Goal")).to_be_visible()
        engine.stop()


@pytest.mark.extended
def test_another_mission_does_not_take_away_a_guide_that_was_typed_in(
    start_engine, provider, open_page
):
    gate = Gate()
    provider.script = team({"1": say("Done.").after(gate)})
    engine = start_engine()
    page = open_page(engine, "/")
    goal = guide_of(page).get_by_label("Goal")
    goal.fill("Half a thought")

    engine.post("/v1/agents/1/tasks", {"message": "From elsewhere."})
    row = page.get_by_role("row").filter(has_text="From elsewhere.")
    expect(row).to_be_visible()
    expect(goal).to_have_value("Half a thought")
    gate.open()
    expect(row).to_contain_text(re.compile("completed", re.IGNORECASE))
    expect(goal).to_have_value("Half a thought")

    press(guide_of(page), "Hide the guide")
    expect(guide_of(page)).to_be_hidden()


@pytest.mark.extended
def test_operations_shows_figures_agents_and_approvals(sample, sample_page):
    page, engine = sample_page, sample.engine
    engine.put("/v1/agents/ledger", {"name": HOSTILE, "provider": "nowhere"})
    page.goto("/")
    expect(page.get_by_role("article", name=HOSTILE)).to_contain_text('no provider "nowhere"')
    expect(page.get_by_role("link", name="Docs Bot: write_file")).to_have_attribute(
        "href", f"#/oversight/{sample.pending_write['id']}"
    )
    expect(page.get_by_role("link", name="Chat with Tadpole")).to_have_attribute("href", "#/chat/2")
    expect(guide_of(page)).to_be_hidden()

    page.get_by_role("link", name="24 hours").click()
    expect(page).to_have_url(re.compile(r"range=day$"))
    expect(page.get_by_text("Last 24 hours", exact=True)).to_be_visible()
    recruits = page.get_by_role("slider", name="Recruitment rate")
    expect(recruits).to_have_attribute("aria-valuetext", "4 recruits in all")
    expect(recruits.locator("canvas")).to_be_visible()
    recruits.press("Home")
    expect(recruits).to_have_attribute("aria-valuetext", re.compile(r"\d\d:\d\d: 0 a minute"))
    check_accessibility(page)

    show_as(page, 390, "light")
    wait_until(lambda: recruits.locator("canvas").bounding_box()["width"] < 390, "a narrow chart")
    check_accessibility(page)


@pytest.mark.extended
def test_a_budget_that_resets_is_set_against_this_periods_spending(page, engine):
    engine.create_agent("thrifty", budget_usd=1, cost_usd=5, reset_period="daily")
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db", PATIENCE)) as db, db:
        db.execute("UPDATE accounts SET spent = 250000 WHERE next_reset_at")
    engine.put("/v1/agents/thrifty", {"provider": "nowhere"})  # so that its card is not folded away
    page.goto("/")

    card = page.get_by_role("article", name="thrifty")
    expect(card).to_contain_text("$0.25 of $1.00 today")
    expect(card.get_by_role("meter")).to_have_attribute("aria-valuenow", "25")
    assert engine.get("/v1/agents/thrifty")["costUsd"] == 5


def test_the_swarm_is_drawn_listed_and_stopped(sample, sample_page):
    page, engine, gate = sample_page, sample.engine, Gate()
    sample.provider.script = showcase(specialists=gate)
    mission_id = engine.send("1", GOAL, name=HOSTILE)
    gate.wait_for(3)
    engine.post("/v1/agents/99/pause")
    engine.put("/v1/agents/ledger", {"name": "Ledger Bot", "provider": ""})
    page.emulate_media(reduced_motion="no-preference")
    page.goto("/#/engine")
    main = page.get_by_role("main")
    canvas = main.get_by_role("img", name="Graph of the swarm")
    expect(main).to_contain_text("9 agents, 3 missions, 1 specialist")
    expect(main.get_by_role("group", name="Workers").get_by_role("meter")).to_have_count(1)

    def paused_agent():
        page.evaluate(COME_TO_REST)
        return canvas.evaluate(FIND_COLOUR, "--warn")

    before = paused_agent()
    check_accessibility(page)
    canvas.press("ArrowLeft")
    after = paused_agent()
    assert after["x"] - before["x"] in (39, 40, 41)

    page.emulate_media(reduced_motion="reduce")
    canvas.drag_to(canvas, source_position=after, target_position={"x": 30, "y": 30})
    dragged = paused_agent()
    assert dragged != after
    canvas.hover(position=dragged)
    expect(page.get_by_role("tooltip")).to_contain_text("QA-99Paused")
    canvas.click(position=dragged)
    expect(page).to_have_url(re.compile("#/hierarchy/99$"))

    page.goto("/#/engine/list")
    swarm = main.get_by_role("group", name="Swarm")
    expect(swarm.get_by_role("link", name=HOSTILE)).to_have_attribute(
        "href", f"#/missions/{mission_id}"
    )
    check_accessibility(page)
    main.get_by_role("searchbox").fill(HOSTILE)
    expect(swarm.get_by_role("row")).to_have_count(2)
    main.get_by_role("searchbox").fill("specialist")
    swarm.get_by_role("button", name="researcher").press("Enter")
    expect(page).to_have_url(re.compile(rf"#/missions/{mission_id}/\d+$"))

    page.goto("/#/operations")
    press(main, "Stop all missions")
    press(page.get_by_role("dialog"), "Stop all missions")
    engine.wait(mission_id, ["cancelled"])
    expect(main.get_by_text("for your decision")).to_be_hidden()

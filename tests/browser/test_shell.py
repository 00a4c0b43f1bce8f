"""The shell: signing in, tabs, windows, the palette, the terminal, and the one socket."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.harness import Gate, say, wait_until

from .helpers import HOSTILE, check_accessibility, show_as


def expect_link(page, state):
    expect(page.get_by_role("status").get_by_role("link", name=state)).to_be_visible()


def log_of(page):
    return page.get_by_role("log", name="Log lines")


def visit(page, title):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=title).click()


def palette(page, text, keys="Control+k"):
    page.keyboard.press(keys)
    page.get_by_role("dialog").get_by_role("combobox").fill(text)


def terminal_of(page):
    return page.get_by_role("combobox", name="Terminal")


def run(page, line):
    terminal_of(page).fill(line)
    terminal_of(page).press("Enter")


def sign_in(page, token):
    page.get_by_label("Access token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def saved_token(page):
    return json.loads(page.evaluate("localStorage['tadpole.connection']"))["token"]


def accepts(engine, token):
    return engine.http.get("/v1/agents", headers={"Authorization": f"Bearer {token}"}).is_success


def sockets_at(engine):
    """The connections that this engine's relay has accepted."""
    process = Path(f"/proc/{engine.pids()['relay']}")
    own = set()
    for descriptor in (process / "fd").iterdir():
        try:
            own.add(descriptor.readlink().name)
        except FileNotFoundError:
            continue
    rows = [line.split() for line in (process / "net/unix").read_text().splitlines()]
    connected = [row[6] for row in rows if row[-1].endswith("relay.sock") and row[5] == "03"]
    return sum(f"socket:[{inode}]" in own for inode in connected)


def test_the_printed_link_signs_in_once(sample, open_page):
    engine = sample.engine
    link = re.search(r"http\S+/#/signin\S+", engine.output)[0]

    page = open_page(engine, link, signed_in=False)
    expect_link(page, "Online")
    expect(page).to_have_url(f"{engine.url}/#/operations")
    assert saved_token(page) != engine.token

    page.goto(link)  # as from the terminal again, by someone who is still signed in
    expect(page).to_have_url(f"{engine.url}/#/operations")
    expect_link(page, "Online")

    late = open_page(engine, link, signed_in=False)
    expect(late.get_by_text("This sign-in link has been used")).to_be_visible()
    late.goto(engine.cli("link").stdout.strip())
    expect_link(late, "Online")

    replaced = saved_token(late)
    late.goto(engine.cli("link").stdout.strip())
    wait_until(lambda: not accepts(engine, replaced), "the replaced session to end")
    assert accepts(engine, saved_token(late))


def test_signing_in_by_token_and_out_again(sample, open_page):
    engine = sample.engine
    page = open_page(engine, "/#/settings", signed_in=False)

    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("The engine does not accept this token.")
    expect(page.get_by_label("Access token")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_label("Access token")).to_have_value("wrong")
    check_accessibility(page)

    sign_in(page, f" {engine.token} ")
    expect(page.get_by_role("heading", name="Settings", exact=True)).to_be_visible()
    expect_link(page, "Online")
    token = saved_token(page)
    assert engine.token not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    other = page.context.new_page()
    other.goto("/?detached#/log")
    expect_link(other, "Online")
    palette(page, "sign out")
    page.keyboard.press("Enter")
    for window in (page, other):
        expect(window.get_by_role("button", name="Sign in")).to_be_visible()
        expect(window.get_by_text("no longer accepts")).to_be_hidden()
    assert not accepts(engine, token)
    wait_until(lambda: sockets_at(engine) == 0, "the socket to close")


@pytest.mark.extended
def test_openclaws_settings_are_adopted_once(sample, open_page):
    old = {"openClawUrl": f"{sample.engine.url}/", "openClawApiKey": sample.engine.token}
    storage = {"settings": json.dumps({"state": {"settings": old}}), "other": "not JSON"}
    page = open_page(sample.engine, "/#/settings", signed_in=False, storage=storage)
    wait_until(lambda: "session_" in page.evaluate("localStorage['tadpole.connection']"), "a swap")
    expect_link(page, "Online")

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


@pytest.mark.extended
def test_tabs_keep_their_state_and_addresses_lead_back(sample, sample_page):
    page, mission = sample_page, f"{sample.engine.url}/#/missions/{sample.showcase}"
    tabs = page.get_by_role("navigation", name="Open tabs")
    result = page.get_by_role("heading", name="The brief is ready").first

    page.goto(mission)
    expect(result).to_be_visible()
    visit(page, "Settings")
    page.get_by_label("Most agents").fill("half typed")
    expect(result).to_be_hidden()
    expect(page).to_have_title("(2) Settings · Tadpole OS")

    visit(page, "Missions")
    expect(page).to_have_url(mission)
    page.go_back()
    expect(page.get_by_label("Most agents")).to_have_value("half typed")

    page.reload()
    expect(tabs.get_by_role("link")).to_have_text(["Missions", "Settings"])
    tabs.get_by_role("button", name="Close Settings").click()
    expect(tabs.get_by_role("link")).to_have_text(["Missions"])
    expect(result).to_be_visible()

    page.goto("/#/no%ZZwhere")
    expect(page.get_by_text("There is no such page")).to_be_visible()


@pytest.mark.extended
def test_detached_windows_are_live_and_share_one_socket(sample, sample_page):
    page, engine = sample_page, sample.engine
    page.goto("/#/settings")
    windows = []
    for title in ("Settings", "System log"):
        with page.expect_popup() as opening:
            page.get_by_role("button", name=f"Open {title} in its own window").click()
        windows.append(opening.value)
        expect_link(opening.value, "Online")
    settings, log = windows
    expect(settings.get_by_role("navigation", name="Pages")).to_have_count(0)
    wait_until(lambda: sockets_at(engine) == 1, "one socket for three windows")

    page.close()
    engine.complete("3", "Seen from afar.")
    engine.put("/v1/oversight/settings", {"max_agents": 41})
    expect(log_of(log)).to_contain_text("Started: Seen from afar.")
    expect(settings.get_by_label("Most agents")).to_have_value("41")
    assert sockets_at(engine) == 1
    check_accessibility(log)


@pytest.mark.extended
def test_the_palette(sample, sample_page):
    page = sample_page
    page.goto("/#/settings")
    expect_link(page, "Online")
    options = page.get_by_role("dialog").get_by_role("option")

    palette(page, "research")
    expect(options).to_contain_text(["Chat with Research Bot", "Configure Research Bot"])
    check_accessibility(page)
    for key in ("ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("#/chat/research$"))

    palette(page, "competitive", "Control+/")
    options.filter(has_text="Competitive brief").click()
    expect(page).to_have_url(re.compile(f"#/missions/{sample.showcase}$"))

    terminal_of(page).focus()
    palette(page, HOSTILE, "Meta+k")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    check_accessibility(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(terminal_of(page)).to_be_focused()


def test_the_terminals_commands(sample, sample_page):
    page, engine = sample_page, sample.engine
    log, problem = log_of(page), page.get_by_role("contentinfo").get_by_role("alert")
    engine.create_agent("nine", name="Agent")
    engine.create_agent("twin", name="elon")
    page.goto("/#/settings")

    run(page, f"/send agent of nine {HOSTILE}")
    expect(log).to_contain_text("Task sent to Agent of Nine.")
    expect(log).to_contain_text(f"Started: {HOSTILE}")
    latest = engine.get("/v1/missions")["data"][0]
    assert (latest["agent_id"], latest["message"]) == ("1", HOSTILE)

    run(page, "/pause Research Bot")
    expect(log).to_contain_text("Research Bot is paused")
    run(page, "/status")
    expect(log).to_contain_text("Research Bot (research): paused")
    run(page, "/resume research")
    expect(log).to_contain_text("Research Bot takes tasks again.")
    assert engine.get("/v1/agents/research")["status"] == "idle"
    run(page, "/swarm status")
    expect(log).to_contain_text("Strategic Command (cl-command): 2 agents, led by Agent of Nine")

    for line, complaint in (
        ("hello", "not a command"),
        ("/send Nobody Hello.", "No agent's name starts"),
        ("/send Tadpole", "Say what Tadpole should do"),
        ("/send Elon Hello.", "Several agents are called"),
        ("/pause Agent of Ten", "No agent is called"),
    ):
        run(page, line)
        expect(problem).to_contain_text(complaint)
        expect(terminal_of(page)).to_have_value(line)

    engine.wait(latest["id"])
    expect(log).to_contain_text(re.compile(f"{re.escape(HOSTILE)}.*Finished: Done"))
    run(page, "/clear")
    expect(page.get_by_text("Nothing logged")).to_be_visible()
    run(page, "/help")
    expect(log).to_contain_text("/send AGENT MESSAGE")
    expect(log).not_to_contain_text("Started")


@pytest.mark.extended
def test_the_terminal_completes_and_remembers(sample_page):
    page, terminal = sample_page, terminal_of(sample_page)
    offers = page.get_by_role("listbox", name="Completions").get_by_role("option")
    page.goto("/#/settings")

    terminal.fill("/s")
    expect(offers).to_contain_text(["/send", "/status", "/swarm status"])
    terminal.press("Tab")
    terminal.press_sequentially("docs b")
    expect(offers).to_contain_text(["Docs Bot"])
    check_accessibility(page)
    terminal.press("Tab")
    expect(terminal).to_have_value("/send Docs Bot ")

    terminal.fill("/s")
    for key in ("ArrowUp", "Enter", "Enter"):
        terminal.press(key)
    expect(log_of(page)).to_contain_text("Strategic Command")
    run(page, "/help")

    page.reload()
    terminal.fill("a draft")
    for key, line in (
        ("ArrowUp", "/help"),
        ("ArrowUp", "/swarm status"),
        ("ArrowDown", "/help"),
        ("ArrowDown", "a draft"),
    ):
        terminal.press(key)
        expect(terminal).to_have_value(line)


def test_it_catches_up_after_a_restart(page, engine, new_engine, provider):
    gate = Gate()
    provider.script = say("Back again.").after(gate)
    page.goto("/#/settings")
    mission_id = engine.send("3", "Outlast the restart.")
    expect(log_of(page)).to_contain_text("Started: Outlast the restart.")

    engine.stop()
    expect_link(page, "Offline")
    gate.open()

    # The engine does some work on another port, where the page cannot hear of it.
    elsewhere = new_engine(data=engine.data).start()
    elsewhere.wait(mission_id, ["completed"])
    elsewhere.put("/v1/oversight/settings", {"max_agents": 41})
    elsewhere.stop()
    engine.start()

    expect_link(page, "Online")
    expect(log_of(page).get_by_text("Finished: Back again.")).to_have_count(1)
    expect(log_of(page).get_by_text("Started: Outlast the restart.")).to_have_count(1)
    expect(page.get_by_label("Most agents")).to_have_value("41")
    engine.complete("3", "Live once more.")
    expect(log_of(page)).to_contain_text("Started: Live once more.")

    engine.restart(NEURAL_TOKEN="another")
    expect(page.get_by_text("The engine no longer accepts this browser.")).to_be_visible()
    sign_in(page, "another")
    expect_link(page, "Online")


@pytest.mark.extended
def test_a_page_first_opened_while_the_engine_is_away_is_recovered(page, engine):
    page.goto("/#/settings")
    expect_link(page, "Online")
    engine.stop()
    visit(page, "Security")
    expect(page.get_by_role("button", name="Reload the window")).to_be_disabled()

    engine.start()
    expect(page.get_by_role("heading", name="Security")).to_be_visible()


@pytest.mark.extended
def test_the_current_tab_stays_in_view(sample_page):
    page = sample_page
    page.goto("/")
    for title in ("Missions", "Hierarchy", "Workspaces", "Oversight", "Security", "Settings"):
        visit(page, title)
    for width in (1440, 1300):
        show_as(page, width)
        expect(page.get_by_role("button", name="Close Settings")).to_be_in_viewport(ratio=0.9)


def test_a_mission_is_started_by_keyboard_alone(sample, sample_page):
    page = sample_page
    sample.provider.script = say("Typed and done.")
    page.goto("/")
    expect_link(page, "Online")
    palette(page, "new mission")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_label("Goal")).to_be_focused()
    page.keyboard.type("Say so.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("main").get_by_text("Typed and done.").first).to_be_visible()


@pytest.mark.extended
def test_it_follows_a_change_of_engine(sample, start_engine, open_page):
    first = sample.engine
    second = start_engine(ALLOWED_ORIGINS=first.url)
    second.complete("3", "Only on the second.")
    page = open_page(first, "/#/settings", others=[second])
    expect(log_of(page)).to_contain_text("Study Brindlewick.")
    run(page, "/clear")
    first.complete("3", "Only on the first.")
    expect(log_of(page)).to_contain_text("Only on the first.")

    page.get_by_label("Engine URL").fill(second.url)
    page.get_by_label("Access token").fill(second.token)
    page.get_by_role("button", name="Connect", exact=True).click()

    expect(log_of(page)).to_contain_text("Only on the second.")
    expect(log_of(page)).not_to_contain_text("Only on the first.")
    expect_link(page, "Online")
    wait_until(lambda: (sockets_at(first), sockets_at(second)) == (0, 1), "the socket to move")
    run(page, "/send Elon From the other origin.")
    expect(log_of(page)).to_contain_text("Started: From the other origin.")
    assert second.get("/v1/missions")["total"] == 2


def test_the_shell_is_accessible_at_each_size(sample_page):
    page = sample_page
    page.goto("/#/settings")
    expect(log_of(page)).to_contain_text("Study Brindlewick.")
    for theme in ("dark", "light"):
        show_as(page, 1440, theme)
        check_accessibility(page)

    show_as(page, 390)
    page.reload()
    page.get_by_role("button", name="Menu").click()
    check_accessibility(page)
    visit(page, "Docs")
    expect(page).to_have_url(re.compile("#/docs"))
    expect(page.get_by_role("navigation", name="Pages")).not_to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390

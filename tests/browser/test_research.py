"""The showcase on the web: sent from the terminal bar, it searches, reads, writes and notifies."""

import re

import pytest
from playwright.sync_api import expect

from tests.harness import call, calls, say, steps, team
from tests.harness.inboxes import Hooks
from tests.harness.showcase import GOAL
from tests.harness.site import Site

from .helpers import press

SUBJECTS = {"researcher_a": "CrewAI", "researcher_b": "AutoGen"}
NEWS = "The brief is ready."


def publish(site):
    pages = {name: f"<p>{name} is free for a team of ten.</p>" for name in SUBJECTS.values()}
    hits = [{"title": name, "url": site.serve(f"/{name}", page)} for name, page in pages.items()]
    site.serve("/search", {"results": hits})


def research(request):
    """Knows only what the search and the page tell it."""
    name, seen = SUBJECTS[request.agent_id], "".join(request.results)
    if request.turn == 0:
        return call("web_search", query=f"{name} pricing")
    address = re.search(rf"http://[\d.:]+/{name}", seen)[0]
    if request.turn == 1:
        return call("fetch_url", url=address)
    fact = re.search(rf"{name} is [\w ]+", seen)[0]
    return say(f'"{fact}" ({address})')


def write_brief(request):
    return call("write_file", filename="competitive_brief.md", content="\n\n".join(request.results))


SCRIPT = team(
    {
        "1": steps(call("issue_alpha_directive", directive=GOAL), say(NEWS)),
        "2": steps(
            calls(*(call("spawn_subagent", agent_id=one, message="Study.") for one in SUBJECTS)),
            write_brief,
            call("notify_discord", message=NEWS),
        ),
    },
    others=research,
)


@pytest.fixture
def site():
    with Site() as serving:
        publish(serving)
        yield serving


@pytest.fixture
def discord():
    with Hooks() as hooks:
        yield hooks


@pytest.mark.extended
def test_a_first_mission_researches_the_web(site, discord, start_engine, provider, open_page):
    provider.script = SCRIPT
    engine = start_engine(
        SEARXNG_URL=site.url, FETCH_ALLOW="127.0.0.1", DISCORD_WEBHOOK=discord.url()
    )
    skills = ["web_search", "write_file", "spawn_subagent", "notify_discord"]
    engine.put("/v1/agents/2", {"skills": skills})
    page = open_page(engine, "/")
    guide = page.get_by_role("region", name="Run your first mission")
    terminal = page.get_by_role("combobox", name="Terminal")
    expect(guide).to_be_visible()

    terminal.fill(f"/send Agent of Nine {GOAL}")
    terminal.press("Enter")
    expect(page.get_by_text("2 requests wait for your decision")).to_be_visible()
    expect(guide).to_be_hidden()

    page.goto("/#/oversight")
    for tool in ("web_search", "fetch_url"):
        cards = page.get_by_role("article").filter(has_text=f"wants to use {tool}")
        expect(cards).to_have_count(2)
        press(cards.first, "Allow for this mission")
        press(page.get_by_role("dialog"), "Allow")
        expect(cards.get_by_role("status")).to_have_text(["Approved.", "Approved."])
    assert discord.posts == []
    press(page.get_by_role("article").filter(has_text="notify_discord"), "Approve")

    (mission,) = engine.get("/v1/missions")["data"]
    page.goto(f"/#/missions/{mission['id']}")
    expect(page.get_by_text("2 of 2 quotes verified")).to_be_visible()
    expect(page.get_by_text("1 file written · 2 pages · 2 searches")).to_be_visible()
    assert [post.body["content"] for post in discord.posts] == [NEWS]
    page.get_by_role("link", name="competitive_brief.md", exact=True).first.click()
    expect(page.get_by_role("heading", name="Workspaces")).to_be_visible()
    expect(page.get_by_role("main")).to_contain_text("AutoGen is free for a team of ten")

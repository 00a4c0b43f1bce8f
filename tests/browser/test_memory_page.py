"""Notes, search and the embedder, on the Memory page and an agent's Memory tab."""

from playwright.sync_api import expect

from tests.harness.embedder import Embedder

from .helpers import HOSTILE, check_accessibility, press


def search(within, words):
    within.get_by_role("textbox", name="Words or a question").fill(words)
    press(within, "Search")
    return within.get_by_role("list", name="Hits").get_by_role("listitem")


def test_from_a_note_to_finding_it_by_meaning(open_page, shared):
    shared.post("/v1/memory/notes", {"text": "The physician calls on Fridays."})
    page = open_page(shared, "/#/hierarchy/3")
    drawer = page.get_by_role("dialog")
    press(drawer, "Memory")
    drawer.get_by_label("New note").fill(f"The automobile is at the mill. {HOSTILE}")
    press(drawer, "Add note")
    expect(drawer.get_by_role("list", name="Notes")).to_contain_text(HOSTILE)
    expect(search(drawer, "mill physician")).to_contain_text([HOSTILE])
    expect(drawer).to_contain_text("Searched by keyword only. No embedder is set.")

    with Embedder() as server:
        provider = {"name": "Desk", "protocol": "ollama", "base_url": server.url}
        shared.put("/v1/infra/providers/desk", provider)
        drawer.get_by_role("link", name="See the embedder").click()
        expect(page.get_by_text("Keywords only", exact=True)).to_be_visible()
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("Embedding model")
        page.get_by_role("combobox", name="Provider").select_option("desk")
        page.get_by_label("Embedding model").fill("all-minilm")
        press(page, "Save")
        expect(page.get_by_text("Ready", exact=True)).to_be_visible()
        expect(page.get_by_text("all-minilm at Desk, with 256 dimensions")).to_be_visible()
        check_accessibility(page)

        page.get_by_role("link", name="Search", exact=True).click()
        hits = search(page, "car")
        expect(hits.first).to_contain_text(f"A noteAgent: {shared.get('/v1/agents/3')['name']}")
        check_accessibility(page)
        page.get_by_label("In", exact=True).select_option("global")
        expect(search(page, "car")).to_contain_text(["physician"])
        expect(hits).to_have_count(1)

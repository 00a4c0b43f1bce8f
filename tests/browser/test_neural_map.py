"""The Neural Map: from a folder down to a symbol's blast radius, as the files change."""

from playwright.sync_api import expect

from tests.harness.templates import write

from .helpers import check_accessibility, press

HOSTILE_PATH = "<img src=x onerror=alert(1)> 100%?#.py"
CODE = {
    "pond/water.py": "class Pond:\n    def fill(self):\n        pass\n\n"
    "    def rain(self):\n        self.fill()\n",
    HOSTILE_PATH: "def hose(pond):\n    pond.fill()\n",
}


def test_search_zoom_and_blast_radius(page, engine):
    page.goto("/#/map/cl-command")
    expect(page.get_by_text("This workspace has no code yet")).to_be_visible()

    write(engine.workspace(), CODE)
    engine.complete("1")
    expect(page.get_by_role("list", name="Contents")).to_contain_text(HOSTILE_PATH)
    expect(page.locator(".map-edge.by-name")).to_have_count(1)

    drawing = page.locator("[data-zoom]")
    fitted = drawing.get_attribute("data-zoom")
    press(page.locator("#main"), "Zoom in")
    expect(drawing).not_to_have_attribute("data-zoom", fitted)
    press(page.locator("#main"), "Fit all")
    expect(drawing).to_have_attribute("data-zoom", fitted)

    page.locator(".map-dot", has_text="water.py").locator("circle").click()
    expect(page.get_by_role("list", name="Contents")).to_contain_text("Pond.rain")

    page.get_by_label("Search symbols and files").fill("fil")
    page.get_by_role("list", name="Results").get_by_role("link", name="Pond.fill").click()
    direct = page.get_by_role("list", name="Direct").get_by_role("listitem")
    expect(direct).to_contain_text(["Pond.rain", "hose By name only"])
    check_accessibility(page)

    page.get_by_label("Follow matches by name").click()
    expect(direct).to_have_count(1)

    moved = f"\n\n{CODE['pond/water.py']}\n    def flood(self):\n        self.fill()\n"
    write(engine.workspace(), {"pond/water.py": moved})
    engine.complete("1")
    expect(direct).to_contain_text(["Pond.rain", "Pond.flood"])

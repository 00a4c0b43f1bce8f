"""Workspaces: files are browsed, shown safely, uploaded, downloaded, deleted and restored."""

import base64
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from .helpers import HOSTILE, HOSTILE_MARKDOWN, check_accessibility
from .sample import PRICING

TOP = "/#/workspaces/cl-command"
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
HOSTILE_NAME = "<img src=x onerror=alert(1)> 100%?#\u202egnp.html"
SHOWN_NAME = HOSTILE_NAME.replace("\u202e", "U+202E")


def chosen(name, data):
    return {"name": name, "mimeType": "text/html", "buffer": data}


def test_each_kind_of_file_is_shown_safely(sample, sample_page):
    page = sample_page
    folder = sample.engine.workspace() / "kinds"
    svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>'
    texts = {
        HOSTILE_NAME: (HOSTILE.encode(), HOSTILE),
        "drawing.svg": (svg.encode(), svg),
        "disguised.png": (svg.encode(), svg),
        "wide.txt": ("Grüße\r\n".encode("utf-16"), "Grüße"),
        "old.txt": ("5 € café".encode("cp1252"), "5 € café"),
        "large.log": ("é".encode() * 2_000_000, "only its first 256.0 KB were read"),
        "program": (b"\x7fELF\0\0\0\0" * 100, "This file is not text"),
        "empty": (b"", "This file is empty"),
    }
    others = {
        "pixel.gif": PIXEL,
        "hostile.md": f"# Title\n\n{HOSTILE_MARKDOWN}".encode(),
        "sheet.csv": b'name;note\r\nAda;"a; ""b"""\r\n',
        "hinted.csv": b"sep=;\r\na,b,c;sum\r\nBo;1,5\r\n",
        "quoted.csv": b'"name, first, last";sum\nCy;2\n',
        "bars.csv": b"name|sum\nDi|3\n",
    }
    folder.mkdir()
    for name, data in ({name: data for name, (data, _) in texts.items()} | others).items():
        (folder / name).write_bytes(data)

    for name, (_, shown) in texts.items():
        page.goto(f"{TOP}/kinds/{quote(name, safe='')}")
        expect(page.get_by_label("Path")).to_contain_text(name[:8])
        expect(page.get_by_role("main").get_by_text(shown)).to_be_visible()

    page.goto(f"{TOP}/kinds/pixel.gif")
    expect(page.get_by_role("img", name="pixel.gif")).to_have_js_property("naturalWidth", 1)
    for name, cells in {
        "hinted": ["Bo", "1,5"],
        "quoted": ["Cy", "2"],
        "bars": ["Di", "3"],
    }.items():
        page.goto(f"{TOP}/kinds/{name}.csv")
        expect(page.get_by_role("cell")).to_have_text(cells)
    page.goto(f"{TOP}/kinds/sheet.csv")
    expect(page.get_by_role("cell")).to_have_text(["Ada", 'a; "b"'])
    check_accessibility(page)
    page.goto(f"{TOP}/kinds/hostile.md")
    expect(page.get_by_role("heading", name="Title")).to_be_visible()
    page.get_by_role("button", name="Source").click()
    expect(page.get_by_label("Contents")).to_contain_text("# Title")

    page.get_by_label("Path").get_by_role("link", name="kinds").click()
    with page.expect_download() as saved:
        row = page.get_by_role("row").filter(has_text=SHOWN_NAME)
        row.get_by_role("button", name="Download").click()
    assert saved.value.path().read_text() == HOSTILE
    assert len(page.context.pages) == 1
    check_accessibility(page)

    page.goto(f"{TOP}/..%2F..%2Fagents")
    expect(page.get_by_text("That path is outside the workspace")).to_be_visible()


@pytest.mark.extended
def test_a_large_folder_does_not_hide_its_neighbours(sample, sample_page):
    page = sample_page
    top = sample.engine.workspace("cl-chain-a")
    for name in [*(f"many/{n}.txt" for n in range(450)), "next/one.txt", "zebra.txt"]:
        (top / name).parent.mkdir(exist_ok=True)
        (top / name).touch()

    page.goto("/#/workspaces")
    page.get_by_label("Cluster", exact=True).select_option("cl-chain-a")
    rows = page.get_by_label("Files", exact=True).get_by_role("row")
    expect(rows).to_contain_text(["Name", "many450 files", "next1 file", "zebra.txt"])
    page.get_by_role("link", name="many").click()
    page.get_by_role("button", name="Show more").click()
    expect(page.get_by_role("heading", name="450 files")).to_be_visible()


@pytest.mark.extended
def test_upload_replace_delete_and_restore(sample, sample_page):
    page = sample_page
    notes = sample.engine.workspace() / "notes"
    (notes / "taken").mkdir()
    page.goto(f"{TOP}/notes")

    with page.expect_file_chooser() as picker:
        page.get_by_role("button", name="Upload").click()
    files = [chosen("taken", b"x"), chosen("pricing.md", b"# Free"), chosen(HOSTILE_NAME, b"x")]
    picker.value.set_files(files)
    expect(page.get_by_role("dialog")).to_contain_text("Already here: pricing.md.")
    assert (notes / "pricing.md").read_text() == PRICING
    page.get_by_role("button", name="Replace").click()
    expect(page.get_by_text("Uploaded 2 files.")).to_be_visible()
    expect(page.get_by_role("alert").get_by_role("listitem")).to_contain_text(["taken: "])
    assert (notes / HOSTILE_NAME).read_text() == "x"

    drop = page.evaluate_handle("""() => {
        const drop = new DataTransfer();
        drop.items.add(new File(["Dropped."], "dropped.txt"));
        return drop;
    }""")
    page.get_by_label("Files", exact=True).dispatch_event("drop", {"dataTransfer": drop})
    expect(page.get_by_role("link", name="dropped.txt")).to_be_visible()

    page.get_by_role("link", name="pricing.md").click()
    expect(page.get_by_role("heading", name="Free")).to_be_visible()
    page.get_by_role("link", name="Preview").first.click()
    expect(page.get_by_role("cell", name="$19")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Restore this version").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    assert (notes / "pricing.md").read_text() == PRICING
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("link", name="dropped.txt")).to_be_visible()
    assert not (notes / "pricing.md").exists()

    page.get_by_role("link", name="Previous versions").click()
    newest = page.get_by_role("row").filter(has_text="notes/pricing.md").first
    expect(newest).to_contain_text("Deleted")
    check_accessibility(page)
    newest.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("cell", name="$19")).to_be_visible()
    assert (notes / "pricing.md").read_text() == PRICING

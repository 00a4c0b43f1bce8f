"""read_file, write_file, list_files and grep_search, as a model meets them."""

import hashlib
import itertools
import re

import pytest

from tests.harness import call, calls, photos, say, steps
from tests.harness.documents import docx, paragraph, pdf, prose_at, rows_at, scan_of, text_at
from tests.harness.workbooks import workbook

SETTINGS = {"MAX_CLUSTERS": 1000}
CLUSTERS = (f"files-{number}" for number in itertools.count())


class Desk:
    """A new cluster's workspace, and an agent to use tools in it."""

    def __init__(self, engine):
        self.engine = engine
        self.cluster = next(CLUSTERS)
        self.folder = engine.workspace(self.cluster)

    def use(self, tool, **arguments):
        provider = self.engine.provider
        provider.script = steps(call(tool, **arguments), say("Done."))
        self.engine.complete("3", cluster_id=self.cluster)
        return provider.requests[-1].results[0]

    def read(self, *names):
        provider = self.engine.provider
        provider.script = steps(calls(*(call("read_file", path=n) for n in names)), say("Done."))
        self.engine.complete("3", cluster_id=self.cluster)
        return provider.requests[-1].results

    def read_all(self, name):
        """Each page of a file, asked for as the one before says."""
        pages = [self.use("read_file", filename=name)]
        while more := re.search(r"For more use (.*)\.\]$", pages[-1]):
            place = {key: int(value) for key, value in re.findall(r"(\w+) (\d+)", more[1])}
            pages.append(self.use("read_file", filename=name, **place))
        return pages

    def put(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


@pytest.fixture
def desk(shared):
    return Desk(shared)


def test_a_large_photo_is_shown_scaled_down_and_left_as_it_is(desk):
    photo = photos.padded(photos.saved("JPEG", (4000, 300), orientation=6), 3_750_001)
    path = desk.put("IMG_0042.JPG", photo)
    desk.put("cut.jpg", photo[:600] + bytes(4_000_000))

    shown, cut = desk.read("IMG_0042.JPG", "cut.jpg")

    ((media_type, copy),) = desk.engine.provider.requests[-1].images
    assert "154 by 2048 pixels" in shown and "damaged" in cut
    assert (media_type, photos.corners(copy)) == ("image/jpeg", photos.upright(photo))
    assert path.read_bytes() == photo
    mission = desk.engine.get("/v1/missions")["data"][0]
    (read,) = desk.engine.get(f"/v1/missions/{mission['id']}/receipt")["files"]
    assert read["sha256"] == hashlib.sha256(photo).hexdigest()


def test_writing_makes_folders(desk):
    assert "Error: " not in desk.use("write_file", filename="a b/ü/plan.md", content="Plan\n")
    assert (desk.folder / "a b/ü/plan.md").read_bytes() == b"Plan\n"


def test_writing_replaces_a_file_whole(desk):
    path = desk.put("plan.md", "The old, longer plan.")

    with path.open() as reader:
        desk.use("write_file", filename="plan.md", content="New.")
        assert reader.read() == "The old, longer plan."

    assert path.read_text() == "New."
    assert list(desk.folder.iterdir()) == [path]


def test_a_file_may_be_empty(desk):
    desk.use("write_file", path="empty.md", content="")
    assert (desk.folder / "empty.md").read_bytes() == b""
    assert not desk.use("read_file", path="empty.md").startswith("Error: ")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_and_searched_as_people_save_it(desk, encoding):
    desk.put("menu.txt", "Menu\r\nCafé – €3\r\n".encode(encoding))

    assert desk.use("read_file", filename="menu.txt").startswith("Menu\nCafé – €3")
    assert "Café – €3" in desk.use("grep_search", query="CAFÉ")


def test_a_binary_file_is_not_shown(desk):
    desk.put("logo.bin", b"\x7fELF\0\0\0\rIHDR needle" + bytes(range(256)))

    result = desk.use("read_file", filename="logo.bin")

    assert result.startswith("Error: ") and "binary" in result
    assert "IHDR" not in desk.use("grep_search", query="needle")


def test_a_long_file_comes_in_pages(desk):
    lines = [f"Zeile {number:05} für Größe" for number in range(5000)]
    desk.put("long.txt", "\n".join(lines))

    pages = [desk.use("read_file", filename="long.txt")]
    while more := re.search(r"offset\D{1,3}(\d+)", pages[-1]):
        pages.append(desk.use("read_file", filename="long.txt", offset=int(more[1])))

    assert len(pages) > 1
    assert [line for page in pages for line in page.splitlines() if "Zeile" in line] == lines


def test_documents_are_read_by_what_they_are_and_text_stays_text(desk):
    scan = scan_of(prose_at(72, 40, "The frogs of the north pond lay their eggs in spring."), 60)
    files = {
        "Scan.PDF": (
            pdf(scan),
            "[Page 1]\nThe frogs of the north pond lay their eggs in spring.\n",
        ),
        "download": (docx(paragraph("Croak")), "Croak\n"),
        "book.xlsx": (workbook({"A": [["Pond", "Eggs"], ["North", 3]]}), "| North | 3 |\n"),
        "blank.docx": (docx(""), "[The file holds no text.]"),
        "typed.pdf": ("Only text", "Only text"),
        "page.html": ("<h1>Pond</h1>", "<h1>Pond</h1>"),
        "count.csv": ("a;b\n1;2\n", "a;b\n1;2\n"),
    }
    for name, (content, _) in files.items():
        desk.put(name, content)

    for result, (_, ending) in zip(desk.read(*files), files.values(), strict=True):
        assert result.endswith(ending)
    assert desk.use("read_file", filename="page.html", as_markdown=True) == "# Pond\n"


def test_a_bad_document_is_reported_by_name(desk):
    desk.put("locked.pdf", pdf(text_at(72, 72, "Croak"), locked=True))
    desk.put("broken.docx", bytes(range(256)))
    with desk.put("huge.xlsx", "PK").open("ab") as huge:
        huge.truncate(65 << 20)

    assert desk.read("locked.pdf", "broken.docx", "huge.xlsx") == [
        'Error: Could not read "locked.pdf". It is encrypted. Save a copy without the password.',
        'Error: Could not read "broken.docx". It is damaged, or is not really DOCX.',
        'Error: Could not read "huge.xlsx". It is larger than 64 MiB.',
    ]


def test_a_long_pdf_comes_in_pages(desk):
    lines = [f"Line{number:03}" + "o" * 100 for number in range(360)]
    spans = [lines[:50], lines[50:100], lines[100:350], lines[350:]]
    shrunk = b"0.2 0 0 0.2 0 600 cm\n"
    desk.put("long.pdf", pdf(*(shrunk + rows_at([9], 9, [[n] for n in span]) for span in spans)))

    pages = desk.read_all("long.pdf")

    assert [re.findall(r"\[Page (\d)", page) for page in pages] == [["1", "2"], ["3"], [], ["4"]]
    assert re.findall(r"Line\w+", "".join(pages)) == lines
    assert "It ends at page 4." in desk.use("read_file", filename="long.pdf", page=5)


def test_a_long_sheet_keeps_its_header_on_each_page(desk):
    rows = [[f"Pond number {number}", number] for number in range(1200)]
    desk.put("long.xlsx", workbook({"Count": [["Pond", "Eggs"], *rows]}))

    pages = desk.read_all("long.xlsx")

    assert [page.split("\n")[:2] for page in pages] == [['[Sheet "Count"]', "| Pond | Eggs |"]] * 2
    assert re.findall(r"Pond number \d+", "".join(pages)) == [row[0] for row in rows]


@pytest.mark.parametrize("name", ["absent.md", "folder"])
def test_reading_what_is_not_a_file(desk, name):
    desk.put("folder/inside.md", "text")
    result = desk.use("read_file", filename=name)
    assert result.startswith("Error: ") and name in result


def test_listing(desk):
    desk.put("top.md", "x" * 123)
    desk.put("notes/deep/plan.md", "text")

    everything = desk.use("list_files")
    notes = desk.use("list_files", dir="notes")

    assert re.search(r"top\.md\D+123\b", everything) and "notes/deep/plan.md" in everything
    assert "notes/deep/plan.md" in notes and "top.md" not in notes


def test_searching(desk):
    desk.put("a.md", "Nothing here.\nInvoice 1042 is late.\n")
    desk.put("old/b.md", "invoice 7 (draft\n")

    found = desk.use("grep_search", query=r"invoice \d+")
    assert re.search(r"a\.md:2:.*Invoice 1042 is late\.", found) and "old/b.md" in found
    assert "Nothing here" not in found
    assert "a.md" not in desk.use("grep_search", query="invoice", path="old")
    assert "old/b.md" in desk.use("grep_search", query="7 (draft")  # not a valid expression
    assert not desk.use("grep_search", query="receipt").startswith("Error: ")


def test_searching_documents(desk):
    desk.put("lease.pdf", pdf(text_at(72, 72, "Terms."), text_at(72, 72, "Quince rent is due.")))
    desk.put("staff.docx", docx(paragraph("Ann.") + paragraph("She prunes the quince.")))
    desk.put("stock.xlsx", workbook({"Fruit": [["Kind", "Boxes"], ["pear", 1], ["quince", 7]]}))
    desk.put("locked.pdf", pdf(text_at(72, 72, "quince"), locked=True))
    desk.put("notes.pdf", "Quince, in plain text.")
    for number in range(11):
        desk.put(f"raw/{number}", b"\0\1\2")

    lines = desk.use("grep_search", query="quin.e").splitlines()
    assert lines[:4] == [
        "notes.pdf:1: Quince, in plain text.",
        "lease.pdf, page 2: Quince rent is due.",
        "staff.docx, paragraph 2: She prunes the quince.",
        'stock.xlsx, sheet "Fruit", row 3: | quince | 7 |',
    ]
    assert lines[4] == "[raw/0: Not searched. It is binary.]" and "2 more files" in lines[-1]
    (result,) = desk.engine.journal(desk.engine.get_all("/v1/missions")[0]["id"], "tool_result")
    read = [file["path"] for file in result["files"]]
    assert read == ["notes.pdf", "lease.pdf", "staff.docx", "stock.xlsx"]
    assert "encrypted" in desk.use("grep_search", query="quince", path="locked.pdf")


@pytest.mark.parametrize("route", ["dots", "absolute", "link"])
def test_tools_stay_inside_the_workspace(shared, desk, route):
    neighbour = Desk(shared)
    private = neighbour.put("private.md", "Salaries are confidential.")
    (desk.folder / "link").symlink_to(neighbour.folder)
    way = {"dots": f"../{neighbour.cluster}", "absolute": str(neighbour.folder), "link": "link"}[
        route
    ]

    for result in (
        desk.use("read_file", filename=f"{way}/private.md"),
        desk.use("write_file", filename=f"{way}/private.md", content="Replaced."),
        desk.use("write_file", filename=f"{way}/new/file.md", content="Added."),
        desk.use("list_files", dir=way),
        desk.use("grep_search", query="salaries", path=way),
    ):
        assert result.startswith("Error: ") and "outside the workspace" in result

    assert "confidential" not in desk.use("grep_search", query="salaries")
    assert list(neighbour.folder.iterdir()) == [private]
    assert private.read_text() == "Salaries are confidential."

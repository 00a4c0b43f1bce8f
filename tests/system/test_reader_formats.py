"""tadpole-reader, by itself: PDF, DOCX and sheets become Markdown, and anything becomes chunks."""

import itertools
import json
import shutil

import pytest

from tests.harness.documents import (
    docx,
    paragraph,
    pdf,
    prose_at,
    rows_at,
    run_of,
    scan_of,
    text_at,
    zipped,
)
from tests.harness.workbooks import Formula, Serial, workbook
from tests.system.test_reader import read, run

FROGS = (
    "The frogs of the north pond lay their eggs in early spring, when the water is still cold "
    "and few herons have come back to hunt along the bank."
)
TOADS = (
    "Toads keep to the long grass for most of the year, and they only walk down to the water "
    "on the first mild nights after the last of the frost."
)
TABLE = [["Pond", "Eggs", "Frogs"], ["North", "1,200", "14"], ["South", "", "3"]]
MARKDOWN = (
    "| Pond | Eggs | Frogs |\n| --- | --- | --- |\n| North | 1,200 | 14 |\n| South |  | 3 |\n"
)
ON_ITS_SIDE = b"0 1 -1 0 792 0 cm\n"


def lines_of(content, form, *arguments):
    return [json.loads(line) for line in read(content, form, "--as", *arguments).splitlines()]


def chunks_of(content, form):
    return [(line["place"], line["text"]) for line in lines_of(content, form, "chunks")]


def test_a_pdf_is_read_by_its_layout():
    page = text_at(72, 260, "Pond life", 18) + rows_at([72, 200, 300], 400, TABLE)
    page += prose_at(72, 290, FROGS, 40) + prose_at(320, 290, TOADS, 40)
    page += text_at(72, 480, "10") + text_at(83.12, 476, "3", 7) + text_at(90, 480, "eggs")

    text = f"# Pond life\n\n{FROGS}\n\n{TOADS}\n\n{MARKDOWN}\n10^3^ eggs\n"
    assert read(pdf(page, b"", ON_ITS_SIDE + page), "pdf") == (
        f"[Page 1]\n{text}\n[Page 2: blank]\n\n[Page 3]\n{text}"
    )


def test_columns_may_be_close_together():
    left, right = "the frogs of the north pond lay eggs", "toads keep to the long grass all year"
    page = rows_at([72, 235], 100, [[left, right]] * 4)

    assert read(pdf(page), "pdf").split()[2:] == left.split() * 4 + right.split() * 4


@pytest.fixture(scope="module")
def scan():
    return scan_of(prose_at(72, 40, f"{FROGS} {TOADS}"), 100)


def test_a_scan_goes_through_tesseract(scan):
    upside_down = b"-1 0 0 -1 612 792 cm\n" + scan

    notice, typed, scanned = lines_of(pdf(prose_at(72, 72, FROGS), upside_down), "pdf", "chunks")

    assert notice["notice"].startswith("Tesseract read the scan on page 2,")
    assert typed == {"place": "page 1", "text": FROGS}
    assert scanned["place"] == "page 2" and FROGS in scanned["text"]


def test_a_scan_that_is_not_read_is_named(scan, tmp_path, monkeypatch):
    stamped = b"q 1 0 0 7 0 -4752 cm\n" + scan + b"Q\n" + text_at(72, 780, "Scanned by Pondscan")
    file = pdf(scan, prose_at(72, 72, FROGS), scan, stamped)
    assert "Not read: pages 1, 3-4: scanned, and the time" in read(file, "pdf", "--ocr-secs", "0")
    [excerpt] = lines_of(file, "pdf", "excerpt", "--page", "2", "--ocr-secs", "0")
    assert (excerpt["text"], excerpt["next_page"]) == (f"[Page 2]\n{FROGS}\n", 3)

    programs = {name: shutil.which(f"pdf{name}") for name in ("info", "totext", "toppm", "images")}
    monkeypatch.setenv("PATH", str(tmp_path))
    done = run(file, "pdf")
    assert done.returncode == 69 and b"poppler-utils" in done.stderr

    for name, path in programs.items():
        (tmp_path / f"pdf{name}").symlink_to(path)
    notice, *rest = lines_of(file, "pdf", "chunks")
    assert "pages 1, 3-4: scanned, and Tesseract is not installed" in notice["notice"]
    assert [line["unread"] for line in rest if "unread" in line] == [1, 3, 4]


def test_a_word_document_reads_as_word_shows_it():
    def item(text, depth):
        numbered = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>'
        return paragraph(text, properties=numbered)

    def level(depth, spelling, pattern):
        inside = f'<w:numFmt w:val="{spelling}"/><w:lvlText w:val="{pattern}"/>'
        return f'<w:lvl w:ilvl="{depth}">{inside}</w:lvl>'

    def row(cells):
        return f"<w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in cells)}</w:tr>"

    changed = run_of("Pay in ") + f"<w:del>{run_of('60')}</w:del><w:ins>{run_of('30')}</w:ins>"
    changed += run_of(" secret", "<w:vanish/>") + run_of(" days")
    changed += '<w:r><w:footnoteReference w:id="2"/></w:r>'
    link = f'<w:hyperlink r:id="link">{run_of("Site")}</w:hyperlink><w:r><pic:pic/></w:r>'
    file = docx(
        paragraph("Terms", "Titre1")
        + "".join([item(changed, 0), item("By bank", 1), item("By card", 1), item(link, 0)])
        + f"<w:tbl>{''.join(map(row, TABLE))}</w:tbl>",
        styles='<w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>',
        numbering='<w:abstractNum w:abstractNumId="0">'
        + level(0, "decimal", "%1.")
        + level(1, "lowerLetter", "%1(%2)")
        + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
        footnotes=f'<w:footnote w:id="2">{paragraph("Net.")}</w:footnote>',
    )

    assert read(file, "docx") == (
        "[Not read: 1 picture, chart or embedded file.]\n\n# Terms\n\n1. Pay in 30 days[^2]\n"
        "  1(a) By bank\n  1(b) By card\n2. [Site](https://pond.test/)\n\n"
        f"{MARKDOWN}\n# Notes\n\n[^2]: Net.\n"
    )


def test_an_equation_keeps_its_shape():
    half = f"<m:f><m:num>{run_of('1')}</m:num><m:den>{run_of('2')}</m:den></m:f>"
    assert read(docx(paragraph(f"{run_of('x')}<m:sup>{half}</m:sup>")), "docx") == "x^((1)/(2))\n"


def test_a_workbook_keeps_its_sheets_and_rows():
    rows = [
        ["Spring count"],
        [],
        ["Day", "Eggs"],
        [Serial(45322), 12.5],
        [],
        ["All", Formula("B4")],
    ]

    notice, title, table = lines_of(workbook({"North": rows, "Spare": []}), "xlsx", "chunks")

    assert "saved without a result" in notice["notice"]
    assert title == {"place": 'sheet "North", row 1', "text": "Spring count"}
    assert table == {
        "place": 'sheet "North", rows 4-6',
        "text": "| Day | Eggs |\n| 2024-01-31 | 12.5 |\n| All | =B4 |",
    }


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")]
)
def test_rows_overlap_under_their_header_however_they_are_saved(delimiter, encoding):
    rows = [["Café", "Prix"], *([f"Café n° {row}", f"{row} €"] for row in range(2, 201))]
    saved = "".join(delimiter.join(row) + "\r\n" for row in rows).encode(encoding)

    spans = []
    for place, text in chunks_of(saved, "csv"):
        first, last = map(int, place.removeprefix("rows ").split("-"))
        assert text.splitlines() == [
            f"| {a} | {b} |" for a, b in [rows[0], *rows[first - 1 : last]]
        ]
        spans.append(range(first, last + 1))

    assert (spans[0][0], spans[-1][-1]) == (2, 200)
    for span, later in itertools.pairwise(spans):
        assert 0.2 <= (span.stop - later.start) / len(span) <= 0.3


def test_prose_is_cut_between_sentences_and_overlaps_by_a_quarter():
    prose = " ".join(f"Frog {number} sat on a lily in the sun." for number in range(100))

    *frogs, toads = chunks_of(f"# Pond\n\n## Frogs\n\n{prose}\n\n## Toads\n\nNone.\n", "md")

    assert toads == ("Pond > Toads, line 9", "Pond > Toads\n\nNone.")
    assert all(place == "Pond > Frogs, line 5" and len(text) <= 1000 for place, text in frogs)
    pieces = [text.removeprefix("Pond > Frogs\n\n") for _, text in frogs]
    assert all(piece.startswith("Frog") and piece.endswith("sun.") for piece in pieces)
    assert prose.startswith(pieces[0]) and prose.endswith(pieces[-1])
    for piece, later in itertools.pairwise(pieces):
        assert 0.2 <= (prose.index(piece) + len(piece) - prose.index(later)) / len(piece) <= 0.3


def test_a_bad_file_says_what_is_wrong_with_it():
    page, compound = text_at(72, 72, "Croak"), b"\xd0\xcf\x11\xe0" + bytes(60)
    for content, form, cause in [
        (pdf(page, locked=True), "pdf", "encrypted"),
        (pdf(page)[:200], "pdf", "damaged or cut short"),
        (pdf(*[b""] * 5001), "pdf", "more than 5000 pages"),
        ("<html>Sign in", "pdf", "not a PDF"),
        ("", "xlsx", "It is empty"),
        (compound + "EncryptedPackage\0".encode("utf-16-le"), "docx", "encrypted"),
        (compound, "xlsx", "older Office format"),
        (docx(paragraph("Croak"))[:-30], "docx", "damaged"),
        (docx("<w:p>"), "docx", "damaged, in word/document.xml"),
        (docx("<w:tbl>" * 100), "docx", "nested too deeply"),
        (zipped({"word/document.xml": "<!DOCTYPE a><a/>"}), "docx", "DOCTYPE"),
        ('a,b\n1,"open\n2,3\n', "csv", "Row 2 opens a quotation mark"),
    ]:
        done = run(content, form)
        assert (done.returncode, done.stdout) == (1, b"") and cause in done.stderr.decode()

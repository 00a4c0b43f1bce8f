"""Small PDF and Word files, written from nothing so that a test shows what is in them."""

import io
import subprocess
import textwrap
import zipfile
import zlib
from collections.abc import Sequence

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LEADING = 13


def text_at(x: float, y: float, text: str, size: int = 10) -> bytes:
    """In points from the top left of a letter page."""
    return f"BT /F {size} Tf {x} {792 - y} Td <{text.encode('cp1252').hex()}> Tj ET\n".encode()


def rows_at(xs: Sequence[float], y: float, rows: Sequence[Sequence[str]]) -> bytes:
    """Drawn across the page a row at a time, as no reader of columns would want."""
    return b"".join(
        text_at(x, y + number * LEADING, cell)
        for number, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=True)
    )


def prose_at(x: float, y: float, text: str, width: int = 90) -> bytes:
    return rows_at([x], y, [[line] for line in textwrap.wrap(text, width)])


def scan_of(page: bytes, height: int = 160) -> bytes:
    """A picture of the top `height` points of a page, stretched over nothing else."""
    command = ["pdftoppm", "-gray", "-r", "144", "-W", "1224", "-H", str(2 * height), "-"]
    image = subprocess.run(command, input=pdf(page), capture_output=True, check=True).stdout
    pixels = zlib.compress(image[-1224 * 2 * height :]).hex()
    return (
        f"q 612 0 0 {height} 0 {792 - height} cm BI /W 1224 /H {2 * height} /BPC 8 /CS /G "
        f"/F [/AHx /Fl] ID {pixels}> EI Q\n"
    ).encode()


def pdf(*pages: bytes, locked: bool = False) -> bytes:
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        objects += [
            b"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>"
            % (len(objects) + 2),
            b"<</Length %d>>stream\n%b\nendstream" % (len(page), page),
        ]
    body, table = b"%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    key = "ab" * 32
    lock = f"/ID[<{key}><{key}>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>"
    size = len(objects) + 1
    trailer = f"<</Size {size}/Root 1 0 R{lock if locked else ''}>>"
    end = f"xref\n0 {size}\n{table}trailer\n{trailer}\nstartxref\n{len(body)}\n%%EOF\n"
    return body + end.encode()


def zipped(parts: dict[str, str]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()


def run_of(text: str, properties: str = "") -> str:
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(text: str, style: str = "", properties: str = "") -> str:
    """`text` may be runs."""
    style = style and f'<w:pStyle w:val="{style}"/>'
    return f"<w:p><w:pPr>{style}{properties}</w:pPr>{text if '<' in text else run_of(text)}</w:p>"


def docx(body: str, **parts: str) -> bytes:
    """`parts` are what is inside styles, numbering, footnotes, footer and so on."""
    relations = "".join(
        f'<Relationship Id="{name}" Type="{RELATION}/{name}" Target="{name}.xml"/>'
        for name in parts
    )
    link = f'<Relationship Id="link" Type="{RELATION}/hyperlink" Target="https://pond.test/"/>'
    roots = {"document": f"<w:body>{body}</w:body>", **parts}
    return zipped(
        {"word/_rels/document.xml.rels": f"<Relationships>{relations}{link}</Relationships>"}
        | {
            f"word/{name}.xml": f'<w:{name} xmlns:w="{WORD}">{inside}</w:{name}>'
            for name, inside in roots.items()
        }
    )

"""Small XLSX files, written from nothing so that a test shows what is in them."""

import io
import zipfile
from dataclasses import dataclass
from xml.sax.saxutils import escape

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STYLES = '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>'


class Serial(float):
    """A count of days, with a date's format."""


@dataclass
class Formula:
    text: str
    result: float | None = None


Value = str | float | Formula | None


def _cell(value: Value) -> str:
    if value is None:
        return "<c/>"
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    if isinstance(value, Formula):
        return f"<c><f>{value.text}</f><v>{'' if value.result is None else value.result}</v></c>"
    return f'<c s="{int(isinstance(value, Serial))}"><v>{value}</v></c>'


def workbook(sheets: dict[str, list[list[Value]]]) -> bytes:
    links = f'<Relationship Id="s" Type="{RELATION}/styles" Target="styles.xml"/>'
    listed = ""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for at, (name, rows) in enumerate(sheets.items()):
            links += f'<Relationship Id="r{at}" Type="{RELATION}/worksheet" Target="{at}.xml"/>'
            listed += f'<sheet name="{name}" id="r{at}"/>'
            data = "".join(f"<row>{''.join(map(_cell, row))}</row>" for row in rows)
            archive.writestr(
                f"xl/{at}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            )
        archive.writestr("xl/workbook.xml", f"<workbook><sheets>{listed}</sheets></workbook>")
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        archive.writestr("_rels/.rels", "<Relationships/>")
        archive.writestr("xl/styles.xml", STYLES)
    return file.getvalue()

"""docs/limits.md agrees with the source, and leaves out no limit at which something is refused."""

import re

from tests.harness import ROOT, limits

FOLDERS = ("lib", "sql", "fcgi", "handlers", "keeper", "engine-worker", "pulse-relay", "reader")
STRING = re.compile(r'"(?:\\.|[^"\\\n])*"')
REFUSAL = re.compile(r"(?:if \([^;{}]*?(?:\{\s*)?)?\bfail(?:_field)?\([^;]*;")
QUOTATION = re.compile(r"text_clip\([^;]*?MOST\w+\)")

# Refusals that the page leaves out, and why.
UNLISTED = {
    ("engine-worker/ingest/document.c", "MOST_OUTPUT_MIB"),  # the reader's own limit comes first
    ("reader/main.c", "MOST_INPUT_MIB"),  # repeats MOST_DOCUMENT_MIB
    ("pulse-relay/head.c", "MOST_TOPICS"),  # only the handlers name topics
    ("lib/settings.c", "MOST_SOCKET_DIR"),  # the kernel's
    ("lib/tar.h", "TAR_MOST_BYTES"),  # the format's
    ("handlers/export/files.c", "MOST_TAR_FOLDER"),  # the format's
}


def refusing_constants():
    """Each as (the file that defines it, its name)."""
    paths = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*.[ch]"))
    sources = {str(path.relative_to(ROOT)): path.read_text() for path in paths}
    defines = {path: re.findall(r"#define (\w+)", text) for path, text in sources.items()}
    shared = {name: path for path in defines if path.endswith(".h") for name in defines[path]}
    for path, text in sources.items():
        refusals = QUOTATION.sub("", "".join(REFUSAL.findall(STRING.sub("", text))))
        for name in re.findall(r"\b\w*(?:MOST|LONGEST)_\w+", refusals):
            yield path if name in defines[path] else shared[name], name


def test_each_figure_is_its_constants():
    figures = limits.documented()

    assert figures and figures == {constant: limits.defined(*constant) for constant in figures}


def test_no_refusal_is_left_out():
    assert set(refusing_constants()) - set(limits.documented()) == UNLISTED


def test_each_default_is_its_settings():
    rows = re.findall(r"^\| `([A-Z_]+)` \| ([\d,]+) \|", limits.PAGE.read_text(), re.M)
    defaults = dict(re.findall(r"^# (\w+)=(\d+)$", (ROOT / ".env.example").read_text(), re.M))
    figures = {name: figure.replace(",", "") for name, figure in rows}

    assert figures == {name: defaults[name] for name in figures}
    assert {name for name in defaults if name.startswith(("MAX_", "SANDBOX_"))} <= set(figures)

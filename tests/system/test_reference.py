"""The manual names what the product has, and nothing else."""

import re
import subprocess

import pytest

from tests.compat import surface
from tests.harness import RELEASE_BIN, ROOT, Engine

PAGES = {path: path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
MANUAL = "\n".join(PAGES.values())
# One names the file of settings, and the other is given to scripts.
NOT_SETTINGS = {"TADPOLE_DOTENV", "TADPOLE_SKILL_ARGS"}
SOURCES = [
    *{path.parent for path in ROOT.glob("*/*.[ch]")} - {ROOT / "build"},
    *("engine-worker", "engines", "defaults", "deploy", "scripts", "web/src"),
]


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    with Engine(tmp_path_factory.mktemp("product"), programs=RELEASE_BIN) as engine:
        yield engine.start()


@pytest.fixture(scope="module")
def commands(product):
    return surface.commands(product)


def table(page, heading):
    """The rows of the table whose first column has that heading, as lists of cells."""
    text = PAGES[ROOT / "docs" / page]
    rows = re.search(rf"^\| {heading} \|.*\n\|-.*\n((?:\|.*\n)+)", text, re.M)[1]
    return [re.split(r"(?<!\\)\|", row)[1:-1] for row in rows.splitlines()]


def quoted(text):
    return re.findall(r"`([^`\n]+)`", text)


def headings(text):
    return re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", text, flags=re.S), re.M)


def anchors(text):
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings(text)}


def test_routes(product):
    listed = {
        f"{method} /v1{re.sub(r'{[^}]*}', '{}', quoted(path)[0])}"
        for methods, path, _ in table("api.md", "Methods")
        for method in methods.strip().split(", ")
    }

    assert listed == set(surface.operations(product))


def test_tools_and_their_arguments(product):
    tools = product.get("/v1/skills/mcp-tools")
    schemas = {tool["name"]: tool["input_schema"] for tool in tools if tool["source"] == "builtin"}
    listed = {
        name: set(quoted(arguments))
        for names, cell, _ in table("agents.md", "Tool")
        for name, arguments in zip(quoted(names), cell.split(";"), strict=True)
    }

    assert listed.keys() >= set(surface.tools(product))
    assert listed == {name: set(schema["properties"]) for name, schema in schemas.items()}


def test_commands_and_their_flags(commands):
    uses = [use for cell, _ in table("cli.md", "Command") for use in quoted(cell)]
    uses += [f"send {use}" for cell, _ in table("cli.md", "Flag") for use in quoted(cell)]
    assert {use.split()[0] for use in uses} == commands.keys()

    uses += re.findall(r"(?:^|[`/]|sudo )tadpole ([a-z]+ [^`|#&;\n]*)", MANUAL, re.M)
    shown = {(use.split()[0], flag) for use in uses for flag in re.findall(surface.FLAG, use)}
    real = {(command, flag) for command, flags in commands.items() for flag in flags}
    assert shown - real == set()
    named = set(re.findall(surface.FLAG, MANUAL))
    assert {(command, flag) for command, flag in real if flag not in named} == set()


def test_settings(product):
    assert product.cli("settings").stdout == (ROOT / ".env.example").read_text()
    settings = set(surface.settings(product))

    assert {row["name"] for row in product.get("/v1/env-schema")["variables"]} == settings
    assert set(re.findall(r"\bTADPOLE_[A-Z_]+[A-Z]\b", MANUAL)) - settings == NOT_SETTINGS


def test_troubleshooting_quotes_what_the_product_says():
    words = ["grep", "-rIh", "", *SOURCES]
    source = re.sub(r'"\s*\\?\n\s*"', "", subprocess.check_output(words, cwd=ROOT, text=True))
    source = " ".join(source.split())
    quotes = re.findall(r'"([^"|]+)"', PAGES[ROOT / "docs/troubleshooting.md"])

    assert quotes and [quote for quote in quotes if quote not in source] == []


def test_events_and_the_kinds_of_record():
    folders = ("handlers", "keeper", "sql")
    source = "".join(path.read_text() for one in folders for path in (ROOT / one).rglob("*.c"))
    types = {name for cell, _ in table("events.md", "`type`") for name in quoted(cell)}
    families = "|".join(name.split(":")[0] for name in types)
    kinds = {name for cell, *_ in table("events.md", "`kind`") for name in quoted(cell)}
    records = re.findall(r'X\(RECORD_\w+, "(\w+)"', (ROOT / "lib/records.h").read_text())

    assert set(re.findall(rf'"((?:{families}):[a-z_]+)"', source)) - types == set()
    assert kinds == {*records, "delta", "mission"}


def test_links_lead_somewhere():
    broken = []
    for page, text in PAGES.items():
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
            file, _, anchor = link.partition("#")
            target = (page.parent / file).resolve() if file else page
            if not target.exists() or anchor and anchor not in anchors(target.read_text()):
                broken.append(f"{page.name}: {link}")

    assert broken == []


def test_the_source_and_the_dashboard_point_at_pages_that_exist():
    words = ["grep", "-rIhoE", r'docs/[a-z-]+\.md|href\("docs"(, "[a-z-]+")+\)', *SOURCES]
    pointers = set(subprocess.check_output(words, cwd=ROOT, text=True).splitlines())

    assert pointers
    for pointer in pointers:
        _, name, *anchor = re.findall(r"[a-z-]+", pointer.removeprefix("href").removesuffix(".md"))
        assert set(anchor) <= anchors(PAGES[ROOT / f"docs/{name}.md"]), pointer


def test_no_page_has_two_headings_with_one_anchor():
    for page, text in PAGES.items():
        assert len(headings(text)) == len(anchors(text)), page.name


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[ROOT / "README.md"]))

    assert listed == {page.name for page in ROOT.glob("docs/*.md")}

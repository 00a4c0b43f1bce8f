"""The Neural Map: each language by the reader alone, then through the API and an agent."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness import ROOT, call, say, steps
from tests.harness.code import Map, own_code
from tests.harness.grepping import defines_between, plain_functions
from tests.harness.namespace import isolated
from tests.harness.people import with_token
from tests.harness.templates import write

MAP = "/v1/clusters/cl-command/map"

C = {
    "include/pond.h": """struct fill { int depth; };
int fill(int);
#define TOP_UP() \\
  fill(1)
""",
    "src/pond.c": """#include "pond.h"
int fill(int n) { return n; }
int own(void) { return fill(2); }
""",
    "src/main.c": """#include <pond.h>
static int (*const table[])(int) = {fill};
int
real(void)
{
    return fill(1);
}
int talk(void) { /* fill(1) */ return *"fill(\\"" + '"'; } // fill(2)
int shadow(int fill) { return fill; }
int member(struct fill *f) { return f->fill(1); }
""",
    "src/private.c": "static int fill(void) { return 0; }\nint other(void) { return fill(); }\n",
    "src/loose.c": "int loose(void) { return fill(3); }\n",
}
PYTHON = {
    "pond/__init__.py": "from .water import fill\n",
    "pond/water.py": "def fill():\n    pass\n\n\ndef own():\n    return fill()\n",
    "other.py": "def fill():\n    pass\n\n\ndef other():\n    fill()\n",
    "pond/beside.py": "import water\n\n\ndef beside():\n    water.fill()\n",
    "outside.py": "from textwrap import fill\n\n\ndef outside():\n    fill()\n",
    "main.py": '''import pond.water
from pond import (
    fill,
    water as w,
)

def real():
    def inner():
        return fill()

def dotted():
    pond.water.fill()

def aliased():
    return f"{w.fill():#x} {{fill}}"

@fill
def decorated():
    pass

def talk():
    """fill() isn't called"""
    return 'fill()', dict(fill=1)  # fill()

def shadow(fill):
    return fill()

def annotated():
    pond: None | fill = fill()

def in_block():
    fill = print
    fill()

def typed():
    fill: object = print
    fill()

fill()
''',
}
TYPESCRIPT = {
    "water.ts": "export default function fill() {}\nexport const own = () => fill();\n",
    "ui/index.ts": 'export { default as Fill } from "../water.js";\n',
    "made.ts": """import * as ui from "./ui/index.js";
export const made: ui.Maker<Pond> = /*@__PURE__*/ ui.Fill("pond", () => {});
export function later() { return ui.Fill(); }
""",
    "other.ts": 'import { fill } from "lodash";\nexport const outside = () => fill();\n',
    "main.tsx": """import fill from "./water"
import * as ui from "./ui"
export function Talk() {
  return <p title='fill()'>Don't fill() it {/* fill() */} {/fill()["]/.test("")}</p>
}
export const Real = <T,>(a: T) => <div>{a ? <ui.Fill /> : <></>}</div>
export class Pond {
  refresh = async () => `${fill()}`
  shadow({ fill }: Props) { return fill() }
  async generic(): Promise<{ fill: 1 }> { return fill<number>() }
}
""",
}
RUST = {
    "src/lib.rs": "mod water;\nmod user;\nfn by_path() { water::fill(); }\n",
    "src/water.rs": """pub fn fill() {}
pub const OWN: fn() = fill;
mod tests {
    use super::*;
    fn tested() { fill() }
}
""",
    "src/other.rs": "fn fill() {}\nfn other() { fill() }\n",
    "src/user.rs": """use crate::{water::fill as top_up};
impl<'a> Pond<'a> {
    fn real(&'a self) -> char { top_up(); '"' }
    fn talk(&self) { /* /* */ top_up() */ r#"" top_up() "#; }
    fn shadow(top_up: fn()) { top_up() }
}
fn renamed() { let (mut top_up, rest) = top_up(); }
fn hidden() { let top_up = || 1; top_up(); }
impl<P> Iterator for Drops<Pond, P>
where
    P: FnMut(&Pond) -> bool,
{
    fn next(&mut self) { top_up() }
}
fn above() { super::water::fill() }
""",
}
GO = {
    "go.mod": "module example.com/pond\n",
    "water/fill.go": "package water\n\nfunc fill[T any](x T) {\n}\n",
    "water/own.go": """package water

func (p *Pond[T]) Real() {
	fill(1)
}

func talk() string { return `fill(1) \\` } // fill(2)

func shadow() {
	fill := 1
	_ = fill
}
""",
    "main.go": """package main

import (
	w "example.com/pond/water"
	"other.org/water"
)

func real() { w.fill(1) }

func renamed() {
	w := w.fill(1)
}

func hidden(w Writer) { w.fill(1) }

func outside() { water.fill(1) }
""",
}
FILE, IMPORT, NAME = "file", "import", "name"
LANGUAGES = {
    "src/pond.c": (
        C,
        {"own": FILE, "real": IMPORT, "table": IMPORT, "TOP_UP": IMPORT, "loose": NAME},
    ),
    "pond/water.py": (
        PYTHON,
        {"own": FILE, "beside": NAME}
        | dict.fromkeys(["real", "dotted", "aliased", "decorated", "annotated", "main.py"], IMPORT),
    ),
    "water.ts": (
        TYPESCRIPT,
        {"own": FILE}
        | dict.fromkeys(["Real", "Pond.refresh", "Pond.generic", "made", "later"], IMPORT),
    ),
    "src/water.rs": (
        RUST,
        {"OWN": FILE, "tested": FILE}
        | dict.fromkeys(["by_path", "Pond.real", "renamed", "Drops.next", "above"], IMPORT),
    ),
    "water/fill.go": (
        GO,
        {"Pond.Real": IMPORT, "real": IMPORT, "renamed": IMPORT, "outside": NAME},
    ),
}
CHAIN = {
    "a.py": """class Pond:
    def fill(self):
        pass

    def rain(self):
        self.fill()
""",
    "b.py": """from a import Pond

def storm():
    Pond.rain(None)

def hose(pond):
    pond.fill()
""",
    "c.py": "import b\n\ndef year():\n    b.storm()\n    year()\n\ndef chore():\n    b.hose(1)\n",
}


@pytest.fixture
def code(tmp_path):
    return Map(tmp_path)


@pytest.mark.parametrize("path", LANGUAGES)
def test_users_are_told_from_comments_strings_locals_and_namesakes(code, path):
    files, users = LANGUAGES[path]

    assert code.put(files).users("fill", path=path) == users


def test_a_blast_radius_says_what_rests_on_a_name_alone(code):
    def radius(**question):
        answer = code.ask("blast", symbol="Pond::fill", **question)
        rows = [(one["name"], one["depth"], one["by_name"]) for one in answer["dependents"]]
        return rows, answer["goes_deeper"]

    code.put(CHAIN)
    sure = [("Pond.rain", 1, False), ("storm", 2, False), ("year", 3, False)]

    assert radius(certain=True) == (sure, False)
    assert radius(depth=2) == ([sure[0], ("hose", 1, True), sure[1], ("chore", 2, True)], True)
    assert code.users("", path="b.py") == {"year": IMPORT, "chore": IMPORT}

    code.put({"many.py": "".join(f"class K{n}:\n    def fill(self): pass\n" for n in range(9))})
    crowded = code.ask("blast", symbol="Pond.fill")
    assert (crowded["by_name"], crowded["unmatched"]) == (0, 1)


def test_a_symbol_may_be_named_as_code_names_it(code):
    def targets(symbol):
        return [one["path"] for one in code.ask("blast", symbol=symbol).get("targets", [])]

    code.put(RUST)

    assert targets("fill()") == ["src/other.rs", "src/water.rs"]
    assert targets("crate::water::fill") == targets("water.fill") == ["src/water.rs"]
    assert targets("user::Pond::real") == ["src/user.rs"]
    assert targets("user.fill") == targets("::") == []


def test_only_changed_files_are_parsed_again(code):
    first = code.put(CHAIN).ask("graph")
    assert first["map"]["parsed"] == 3
    assert code.ask("graph", since=first["version"])["unchanged"]

    code.put({"a.py": CHAIN["a.py"], "c.py": CHAIN["c.py"].replace("year", "week")})
    assert code.ask("graph", since=first["version"])["map"]["parsed"] == 1
    assert code.users("storm") == {"week": IMPORT}

    (code.code / "c.py").unlink()
    assert code.users("storm") == {}

    code.index.write_bytes(code.index.read_bytes()[:-20])
    assert code.ask("graph")["map"]["parsed"] == 2


def test_code_reads_the_same_however_it_was_saved(code):
    text = "# café\ndef fill():\n    pass\n\ndef größe():\n    fill()\n"
    windows = text.replace("\n", "\r\n")
    saved = [text.encode(), windows.encode("utf-8-sig"), windows.encode("utf-16")]
    saved += [windows.encode("cp1252"), text.replace("\n", "\r").strip().encode()]
    code.put({f"-{n} odd\tname.py": content for n, content in enumerate(saved)})

    found = code.ask("blast", symbol="fill")["dependents"]
    assert [(one["name"], one["at_line"]) for one in found] == [("größe", 6)] * len(saved)


def test_what_is_left_out(code, tmp_path):
    names = [
        "node_modules/a.ts",
        ".git/a.py",
        "env/a.py",
        "out/a.c",
        "src/a_gen.go",
        "src/b_gen.go",
    ]
    code.put(dict.fromkeys([*names, "env/pyvenv.cfg", "src/out/a.c"], ""))
    code.put({".gitignore": "/out/\r\n*_gen.go\r\n", "src/.gitignore": "!b_gen.go"})
    code.put({"binary.ts": b"G\0\0\x10\1\2\3" * 99, "huge.c": " " * 3_000_000})
    write(tmp_path, {"secret/a.py": "def secret(): pass"})
    (code.code / "link").symlink_to(tmp_path / "secret")
    (code.code / "link.py").symlink_to(tmp_path / "secret/a.py")
    os.mkfifo(code.code / "pipe.py")

    answer = code.ask("graph")
    assert {one["id"] for one in answer["nodes"]} == {
        "binary.ts",
        "huge.c",
        "src/b_gen.go",
        "src/out/a.c",
    }
    assert answer["map"]["left_out"] == [
        {"path": "binary.ts", "reason": "It is not text."},
        {"path": "huge.c", "reason": "It is larger than 2 MiB."},
    ]


def test_broken_code_spoils_no_other_file(code):
    chance = random.Random(13)
    for files, _ in LANGUAGES.values():
        for path, text in files.items():
            for n in range(8):
                pieces = re.findall(r"\w+|.", text, re.S)
                kept = [one for one in pieces if chance.random() > 0.1]
                code.put({f"broken/{n}/{path}": "".join(kept[: chance.randrange(len(kept) + 1)])})
    code.put({"deep.tsx": "x = " + "<a>{`${" * 2000, "deep.py": "f'{" * 2000} | CHAIN)

    assert code.users("storm") == {"year": IMPORT}


@isolated
def test_without_ctags_it_says_what_to_install_and_then_uses_that(engine):
    system = shutil.which("ctags-universal", path="/usr/bin")
    program = Path(system).read_bytes()
    subprocess.run(["mount", "--bind", "/bin/false", system], check=True)
    write(engine.workspace(), CHAIN)

    reply = engine.http.get(MAP)
    assert (reply.status_code, reply.json()["error_code"]) == (501, "ENGINE-MISSING")
    assert "tadpole engines install map" in reply.json()["detail"]

    write(engine.data, {"engines/map/bin/ctags": program})
    (engine.data / "engines/map/bin/ctags").chmod(0o755)
    assert engine.get(MAP)["map"]["parsed"] == len(CHAIN)


def test_the_callers_in_this_repository_are_those_that_grep_finds(code):
    files = own_code()
    optimised = ROOT / "build/bin"
    if (optimised / "tadpole-reader").exists():
        code.programs = optimised
    chosen = plain_functions(code.put(files).code, files)
    assert len(chosen) == 10

    for function in chosen:
        answer = code.ask("blast", symbol=function.name, path=function.path, depth=1)
        callers = sorted(answer["dependents"], key=lambda one: one["end_line"] - one["line"])
        (own,) = answer["targets"]
        found = set()
        for path, line in function.calls:
            if path == own["path"] and own["line"] <= line <= own["end_line"]:
                continue
            around = [
                one
                for one in callers
                if one["path"] == path and one["line"] <= line <= one["end_line"]
            ]
            assert around, f"{path}:{line} calls {function.name}"
            assert not defines_between(path, files[path], around[0]["line"], line) or (
                around[0]["kind"] == "file"
            ), around[0]
            found.add(around[0]["id"])
        assert found == {one["id"] for one in callers}, function.name
        assert all((one["path"], one["at_line"]) in function.calls for one in callers)
        assert any(one["kind"] != "file" and one["match"] == IMPORT for one in callers)


def test_the_api_follows_the_files(shared):
    for name, text in CHAIN.items():
        shared.http.put(f"/v1/clusters/cl-command/files/pond/{name}", content=text)
    graph = shared.get(MAP)
    links = {(one["source"], one["target"], one["by_name"]) for one in graph["links"]}

    assert links == {("pond/b.py", "pond/a.py", 1), ("pond/c.py", "pond/b.py", 0)}
    assert shared.get(MAP, since=graph["version"]) == {
        "version": graph["version"],
        "unchanged": True,
    }
    assert [one["name"] for one in shared.get(f"{MAP}/search", q="pond FI")["results"]] == [
        "Pond.fill"
    ]

    write(shared.workspace(), {"pond/d.py": "from c import year\nyear()\n"})
    radius = shared.get(f"{MAP}/blast-radius", symbol="storm", since=graph["version"])
    assert [one["name"] for one in radius["dependents"]] == ["year", "d.py"]
    assert radius["map"]["parsed"] == 1
    assert shared.get_all("/v1/oversight/security/egress") == []


@pytest.mark.parametrize(
    ("asked", "status", "cause"),
    [
        ("/blast-radius?symbol=nothing", 404, 'No symbol "nothing"'),
        ("/blast-radius", 422, "Give a symbol"),
        ("/blast-radius?symbol=a&depth=99", 422, "depth"),
        ("/search", 422, "some of a name"),
        ("?path=nowhere", 404, "nowhere"),
        ("?path=../cl-chain-a", 403, "workspace"),
    ],
)
def test_a_bad_question_is_told_why(shared, asked, status, cause):
    reply = shared.http.get(MAP + asked)

    assert reply.status_code == status and cause in reply.json()["detail"], reply.text


def test_a_viewer_sees_only_the_maps_of_their_clusters(shared):
    viewer = with_token(shared, "viewer", ["cl-chain-a"])

    assert viewer.get("/v1/clusters/cl-chain-a/map")["nodes"] == []
    assert viewer.http.get(MAP).status_code in (403, 404)


def test_an_agent_asks_with_no_approval_and_sees_its_own_edit(shared):
    write(shared.workspace(), {"tool/a.c": "int ripple(void) { return 1; }\n"})
    shared.provider.script = steps(
        call("write_file", filename="tool/b.c", content="int stone(void) { return ripple(); }"),
        call("code_map", symbol="ripple"),
        call("code_map", search="STON"),
        call("code_map", symbol="wave"),
        say("Done."),
    )
    mission = shared.complete(shared.create_agent("mapper", skills=["code_map", "write_file"]))
    told = [one["text"] for one in shared.journal(mission["id"], "tool_result")]

    assert "tool/b.c:1 stone calls ripple (by name only)" in told[1]
    assert "tool/b.c:1 function stone" in told[2]
    assert 'No symbol "wave"' in told[3]

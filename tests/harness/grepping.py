"""Picks functions of this repository whose callers grep alone can tell, as its code is now."""

import re
import subprocess
from collections import Counter, namedtuple
from itertools import islice

Function = namedtuple("Function", "name path calls")
Language = namedtuple("Language", "endings wanted defines prose imports")

QUOTED = r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
COMMENTS = r"/\*.*?\*/|//[^\n]*"
LANGUAGES = [
    Language((".c", ".h"), 6, r"^\w[\w *]*[ *](\w+)\([^;{]*\)\n\{", COMMENTS + QUOTED, r"^\w.*"),
    Language(
        (".py",),
        2,
        r"^def (\w+)\(",
        r"#[^\n]*|\"{3}.*?\"{3}|'{3}.*?'{3}" + QUOTED,
        r"^from \S+ import (?:\([\w\s,]*\)|[\w, ]*)",
    ),
    Language(
        (".ts", ".tsx"),
        2,
        r"^(?:export )?(?:async )?function (\w+)\(",
        COMMENTS + r"|`[^`]*`" + QUOTED,
        r"^import \{[\w\s,]*\}",
    ),
]
CALLS = range(5, 40)


def defines_between(path, text, after, until):
    """Whether a function begins below the first of these lines, and by the second."""
    language = next(one for one in LANGUAGES if path.endswith(one.endings))
    return re.search(language.defines, "\n".join(text.split("\n")[after:until]), re.M) is not None


def plain_calls(language, name, text, numbers):
    """Those of these lines that call it. None if the name is also put to some other use."""
    word = rf"\b{name}\b"
    if any(re.search(word, prose) for prose in re.findall(language.prose, text, re.S)):
        return None
    if re.search(rf"{word} as |as {word}", text):
        return None
    declared = re.sub(
        f"{language.defines}|{language.imports}",
        lambda found: found[0].replace(name, ""),
        text,
        flags=re.M,
    )
    if re.search(rf"{word}(?!\()|(\.|->|def |function ){word}", declared):
        return None
    lines = declared.split("\n")
    return [number for number in numbers if re.search(word, lines[number - 1])]


def grep(folder, language, name):
    """{path: line numbers}"""
    only = [f"--include=*{ending}" for ending in language.endings]
    found = subprocess.run(
        ["grep", "-rnwF", *only, name, "."], cwd=folder, capture_output=True, text=True, check=True
    )
    lines = {}
    for path, number, _ in (line[2:].split(":", 2) for line in found.stdout.splitlines()):
        lines.setdefault(path, []).append(int(number))
    return lines


def candidates(folder, files, language):
    """The most called first. Each is defined once, and only plainly called, in several files."""
    own = {path: text for path, text in files.items() if path.endswith(language.endings)}
    called = Counter(re.findall(r"\b(\w+)\(", "\n".join(own.values())))
    homes = {}
    for path, text in own.items():
        for name in re.findall(language.defines, text, re.M):
            homes.setdefault(name, []).append(path)

    for name in sorted(homes, key=lambda name: (-called[name], name)):
        if called[name] not in CALLS or len(homes[name]) > 1 or not re.search("_|[a-z][A-Z]", name):
            continue
        lines = {
            path: plain_calls(language, name, own[path], numbers)
            for path, numbers in grep(folder, language, name).items()
        }
        if None not in lines.values() and len(lines) > 2:
            calls = {(path, number) for path, numbers in lines.items() for number in numbers}
            yield Function(name, homes[name][0], calls)


def plain_functions(folder, files):
    """Of `files`, which are in that folder."""
    return [
        function
        for language in LANGUAGES
        for function in islice(candidates(folder, files, language), language.wanted)
    ]

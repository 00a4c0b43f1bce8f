"""The figures in docs/limits.md, and the constants that they link to."""

import ast
import math
import re

from .engine import ROOT

PAGE = ROOT / "docs/limits.md"
LINK = re.compile(r'\[([^\]]+)\]\(\.\./(\S+) "(\w+)"\)')
UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "MB": 10**6, "s": 1000, "minutes": 60_000}
C_UNITS = {"KIB": 1 << 10, "MIB": 1 << 20, "SECOND": 1000, "MINUTE": 60_000}


def number(figure: str) -> int:
    """In bytes, in milliseconds, or as a count."""
    digits, _, unit = figure.partition(" ")
    return round(float(digits.replace(",", "")) * UNITS.get(unit, 1))


def documented() -> dict[tuple[str, str], int]:
    """By file and constant."""
    return {(path, name): number(figure) for figure, path, name in LINK.findall(PAGE.read_text())}


def defined(path: str, name: str) -> int:
    """A constant that is a product of numbers and units. Its name may end in its unit."""
    (text,) = re.findall(rf"^#define {name} (.*?)(?: /\*.*)?$", (ROOT / path).read_text(), re.M)
    factors = re.sub(r"size_t|int64_t|[() ]", "", text).split("*")
    value = math.prod(C_UNITS.get(factor) or ast.literal_eval(factor) for factor in factors)
    return int(value) << (20 if name.endswith(("_MIB", "_MB")) else 0)

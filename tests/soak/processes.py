"""Who is below a process."""

import contextlib
from pathlib import Path

KEPT_PROGRAMS = (b"/speak.py", b"/servers/scripted.py")


def children(pid):
    """Zombies included."""
    found = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += map(int, path.read_text().split())
    return found


def program(pid):
    """None once it has gone."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().strip()


def family(pid):
    """The process and its descendants."""
    return [pid, *(one for child in children(pid) for one in family(child))]


def first_line(pid):
    """The process, its first child, and so on: a warden, the sandbox, and the program in it."""
    return [pid, *(one for child in children(pid)[:1] for one in first_line(child))]


def kept(pid):
    """The first line of each child that a worker is meant to keep.

    Those are one Piper, and one of each MCP server. A second of any is a leak like any other.
    """
    lines = {}
    for line in map(first_line, children(pid)):
        with contextlib.suppress(OSError):
            command = Path(f"/proc/{line[-1]}/cmdline").read_bytes()
            if any(program in command for program in KEPT_PROGRAMS):
                lines.setdefault(command, line)
    return list(lines.values())

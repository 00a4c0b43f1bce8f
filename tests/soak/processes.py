"""Who is below a process."""

import contextlib
from pathlib import Path


def children(pid):
    """Zombies included."""
    found = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += map(int, path.read_text().split())
    return found


def family(pid, leaves=()):
    """The process and its descendants, but for those below `leaves`."""
    below = [] if pid in leaves else children(pid)
    return [pid, *(one for child in below for one in family(child, leaves))]

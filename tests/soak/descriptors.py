"""Counts a process's descriptors, less those that it is meant to keep.

A worker keeps Piper for a minute after a speech, an MCP server for ten, and a connection to each
server that it has called. Which worker has them depends on where the work last went. So these are
left out, and nothing else is:

- for each such child, as processes.kept finds them: its pidfd, its lifeline, and the pipes whose
  other end it holds;
- one open connection to each address that is still listening.

Only the workload sets up servers, so their number is fixed.
"""

import contextlib
import os
import re
from pathlib import Path

from .processes import family, kept

ESTABLISHED, LISTENING = "01", "0A"


def opened(pid):
    """What each descriptor leads to, by its number."""
    found = {}
    with contextlib.suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                found[number] = os.readlink(f"/proc/{pid}/fd/{number}")
    return found


def watched(pid, own):
    """The processes that it holds a pidfd of."""
    found = set()
    for number in (number for number, target in own.items() if "pidfd" in target):
        with contextlib.suppress(OSError):
            facts = Path(f"/proc/{pid}/fdinfo/{number}").read_text()
            found.update(map(int, re.findall(r"^Pid:\s+(\d+)", facts, re.M)))
    return found


def for_children(pid, own):
    count = 0
    for child in watched(pid, own) & {line[0] for line in kept(pid)}:
        theirs = {target for member in family(child) for target in opened(member).values()}
        pipes = {target for target in own.values() if target.startswith("pipe:")}
        count += 2 + len(pipes & theirs) if theirs else 0
    return count


def for_servers(pid, own):
    sockets = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]]
    servers = {row[1] for row in sockets if row[3] == LISTENING}
    targets = set(own.values())
    called = {
        row[2] for row in sockets if row[3] == ESTABLISHED and f"socket:[{row[9]}]" in targets
    }
    return len(called & servers)


def count(pid):
    own = opened(pid)
    return len(own) - for_children(pid, own) - for_servers(pid, own)

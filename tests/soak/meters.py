"""One sample of all that a leak would raise, as {(what, measure): number}."""

import contextlib
import os
import re
from pathlib import Path

from . import descriptors
from .processes import family, kept, program

KIB = 1024
HIDDEN = ".tadpole-"  # how drafts and other unfinished files begin


def of_process(name, pid):
    """Its memory is what it has written to, in RAM or swap: no program text, no file cache."""
    status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
    return {
        (name, "KiB"): sum(int(status[part]) for part in ("RssAnon", "RssShmem", "VmSwap")),
        (name, "descriptors"): descriptors.count(pid),
        (name, "threads"): int(status["Threads"]),
    }


def processes(pids):
    """These and all below them, less what is kept on purpose."""
    everyone = {member for pid in pids for member in family(pid)}
    workers = [pid for pid in everyone if program(pid) == "tadpole-worker"]
    return len(everyone.difference(*(line for pid in workers for line in kept(pid))))


def cpu_seconds(pid):
    """Of the whole family, the living and the dead."""
    ticks = 0
    for member in family(pid):
        with contextlib.suppress(OSError):
            fields = Path(f"/proc/{member}/stat").read_text().rpartition(") ")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def of_redis(engine):
    info = dict(re.findall(r"(\w+):(\d+)", engine.redis("INFO")))
    return {
        ("in Redis", "KiB"): int(info["used_memory"]) // KIB,
        ("in Redis", "keys"): int(engine.redis("DBSIZE")),
        ("in Redis", "channels"): int(info["pubsub_channels"]) + int(info["pubsub_patterns"]),
    }


def temporary_files(data, temporary):
    """nginx's spools, unfinished installs, drafts anywhere, and whatever is in TMPDIR."""
    passing = [temporary, data / "installing", *data.glob("run/nginx-*")]
    count = sum(len(folders + files) for top in passing for _, folders, files in os.walk(top))
    for _, folders, files in os.walk(data):
        count += sum(name.startswith(HIDDEN) for name in folders + files)
    return count


def sample(engine, temporary, pids):
    """`pids` are the processes that are to last. Nothing may be frozen."""
    figures = {}
    for name, pid in pids.items():
        figures |= of_process(name, pid)
    return {
        **figures,
        **of_redis(engine),
        ("all", "processes"): processes(pids.values()),
        ("temporary", "files"): temporary_files(engine.data, temporary),
        ("write-ahead log", "KiB"): (engine.data / "tadpole.db-wal").stat().st_size // KIB,
    }

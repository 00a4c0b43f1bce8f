"""An engine under a cap on memory, for going past the figures of docs/limits.md.

It is the release build, since AddressSanitizer cannot live under such a cap. Quickness is held to
CPU time, not to the clock.
"""

import contextlib
import os
import re
import resource
from pathlib import Path

from tests.harness import Engine, limits
from tests.harness.engine import RELEASE_BIN

CAPPED = ("fcgi", "keeper", "worker-1")
KIB, MIB = 1 << 10, 1 << 20
HEADROOM = 128 * MIB
MOST_CPU_SECS = 1
FIGURES = limits.documented()
JSON = {"Content-Type": "application/json"}


def most(constant):
    return FIGURES[tuple(constant.split())]


@contextlib.contextmanager
def capped_engine(folder, provider, **settings):
    """A program that passes its cap dies, which fails the test."""
    one_heap = {"MALLOC_ARENA_MAX": 1}  # the cap would count what each thread's heap has given back
    settings["TADPOLE_LEASE_SECS"] = 60  # a busy machine must not make a parse look like a death
    with Engine(folder, one_heap | settings, programs=RELEASE_BIN) as engine:
        pids = engine.start().connect(provider).pids()
        for name in CAPPED:
            in_use = re.search(r"VmData:\s+(\d+)", Path(f"/proc/{pids[name]}/status").read_text())
            cap = int(in_use[1]) * KIB + HEADROOM
            resource.prlimit(pids[name], resource.RLIMIT_DATA, (cap, resource.RLIM_INFINITY))
        yield engine
        assert engine.pids() == pids


@contextlib.contextmanager
def quickly(engine):
    stats = [Path(f"/proc/{engine.pids()[name]}/stat") for name in CAPPED]

    def used():
        ticks = (stat.read_text().rpartition(") ")[2].split()[11:13] for stat in stats)
        return sum(int(tick) for pair in ticks for tick in pair) / os.sysconf("SC_CLK_TCK")

    before = used()
    yield
    assert used() - before < MOST_CPU_SECS


def x(count):
    return "x" * count


def gives_figure(text, figure):
    """In some unit."""
    forms = [figure, f"{figure / KIB:g} KiB", f"{figure / MIB:g} MiB"]
    return re.search(rf"\b({'|'.join(map(str, forms))})\b", text)


def send(engine, request, body=None, **options):
    method, path = request.split()
    if isinstance(body, str):
        options |= {"content": body, "headers": JSON}
    elif body is not None:
        options["json"] = body
    return engine.http.request(method, f"/v1{path}", **options)


def accepted(engine, *request, **options):
    reply = send(engine, *request, **options)
    assert reply.is_success, reply.text


def refused(engine, status, figure, *request, **options):
    with quickly(engine):
        reply = send(engine, *request, **options)
    assert reply.status_code == status, reply.text[:500]
    assert gives_figure(reply.json()["detail"], figure), reply.text

"""The rule and the meters of "make soak", and the leaks that it has found."""

import os
import random
import socket

import pytest

from tests.harness import RELEASE_BIN, call, calls, mcp_servers, say, steps, wait_until
from tests.soak import descriptors, meters, rule

MEMORY, DESCRIPTORS, LOG = ("keeper", "KiB"), ("keeper", "descriptors"), ("write-ahead log", "KiB")


@pytest.mark.parametrize(
    ("name", "level", "is_flat"),
    [
        (MEMORY, lambda at, dice: 9000 + dice.randrange(2000), True),
        (MEMORY, lambda at, dice: 1000 + 40 * min(at, 190), True),
        (MEMORY, lambda at, dice: 9000 + dice.randrange(2000) + 10 * at, False),
        (DESCRIPTORS, lambda at, dice: 12 + dice.randrange(30), True),
        (DESCRIPTORS, lambda at, dice: 12 + dice.randrange(30) + at // 50, False),
        (LOG, lambda at, dice: min(at % 50 * 2000, 16384), True),
        (LOG, lambda at, dice: at % 50 * 2000, False),
    ],
)
def test_the_rule_tells_a_leak_from_noise_and_from_warming_up(name, level, is_flat):
    dice = random.Random(1)

    (gauge,) = rule.judge([{name: level(at, dice)} for at in range(600)])

    assert gauge.is_flat == is_flat, str(gauge)


def test_the_rule_names_a_chore_that_a_third_lacked():
    both = {"plan", "backup"}

    assert rule.missing(both, [both, both, both]) == []
    assert rule.missing(both, [both, {"plan"}, both]) == ["backup, in third 2"]


def test_the_meters_see_descriptors_and_temporary_files(tmp_path):
    before = meters.of_process("keeper", os.getpid())[DESCRIPTORS]
    for name in ("run/nginx-body/1", "tmp/1", "workspaces/a/.tadpole-draft-1", "workspaces/a/b"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()

    with (tmp_path / "tmp/1").open():
        assert meters.of_process("keeper", os.getpid())[DESCRIPTORS] == before + 1
    assert meters.temporary_files(tmp_path, tmp_path / "tmp") == 3


def test_one_connection_to_a_living_server_is_kept_and_any_other_is_counted():
    with socket.create_server(("127.0.0.1", 0)) as server:
        before = descriptors.count(os.getpid())
        with socket.create_connection(server.getsockname()):
            assert descriptors.count(os.getpid()) == before
            with socket.create_connection(server.getsockname()):
                assert descriptors.count(os.getpid()) == before + 1
                server.close()
                assert descriptors.count(os.getpid()) == before - 1 + 2


def test_one_of_each_kept_server_is_excused_and_any_other_child_counts(engine, tmp_path):
    worker, log = engine.pids()["worker-1"], tmp_path / "log"

    def levels():
        return descriptors.count(worker), meters.processes([worker])

    before, all_before = levels(), len(descriptors.opened(worker))
    mcp_servers.add(engine, "steady", mcp_servers.scripted(log))
    assert levels() == before
    assert len(descriptors.opened(worker)) == all_before + 5

    # The same command again is what a server that was never ended would look like.
    mcp_servers.add(engine, "twin", mcp_servers.scripted(log))
    assert all(
        now > had + rule.MOST_GROWTH_COUNT for now, had in zip(levels(), before, strict=True)
    )

    for name in ("steady", "twin"):
        assert engine.http.delete(f"{mcp_servers.SERVERS}/{name}").is_success
    wait_until(lambda: len(descriptors.opened(worker)) == all_before, "the servers' end")
    wait_until(lambda: levels() == before, "their processes' end")


def test_a_thread_that_ends_leaves_no_memory_behind(new_engine, provider):
    """Each note is written by a thread of its own. The sanitizers' build keeps no spare blocks."""
    engine = new_engine(programs=RELEASE_BIN).start().connect(provider)
    agent = engine.create_agent("clerk", skills=["archive_to_vault"], max_turns=100)
    mcp_servers.allow(engine, "archive_to_vault")
    note = call("archive_to_vault", filename="pond.md", content="Deep.", tags=["a"] * 200)

    def worker_kib_after(missions):
        for _ in range(missions):
            engine.complete(agent)
        return meters.of_process("worker", engine.pids()["worker-1"])["worker", "KiB"]

    provider.script = steps(*[calls(note, note)] * 10, say("Done."))
    warm = worker_kib_after(2)
    assert worker_kib_after(4) - warm < 1000

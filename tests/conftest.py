"""Fixtures for tests that run an engine."""

import contextlib
import gc
import itertools
import math
import os

import pytest

pytest.register_assert_rewrite("tests.harness")

from tests.harness import Engine, Provider  # noqa: E402

LOG_TAIL = 8000
MEMORY_FOLDER = "/dev/shm"
MEMORY_NEEDED = 2 << 30


def pytest_configure():
    """Puts the tests' folders in memory, where commits wait for no disk, unless TMPDIR is set."""
    if "TMPDIR" in os.environ or not os.access(MEMORY_FOLDER, os.W_OK):
        return
    room = os.statvfs(MEMORY_FOLDER)
    if room.f_bavail * room.f_frsize >= MEMORY_NEEDED and not room.f_flag & os.ST_NOEXEC:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY_FOLDER)


def guess_length(path):
    """By the size of the source. A line that drives a browser takes several times as long."""
    return path.stat().st_size * (4 if path.parent.name == "browser" else 1)


def pytest_collection_modifyitems(config, items):
    """Workers take whole files. The longest go first, so that none is left to run alone."""
    if hasattr(config, "workerinput"):
        lengths = {path: guess_length(path) for path in {item.path for item in items}}
        lengths |= {item.path: math.inf for item in items if item.get_closest_marker("long")}
        items.sort(key=lambda item: (-lengths[item.path], item.path))


def pytest_collection_finish():
    gc.freeze()  # what is loaded by now stays, and need not be searched for garbage again


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        for engine in Engine.in_use:
            report.sections.append((f"Log of {engine.folder}", engine.log[-LOG_TAIL:]))
    return report


@pytest.fixture
def provider():
    with Provider() as scripted:
        yield scripted


@pytest.fixture
def new_engine(tmp_path, provider):
    """Makes engines that are not yet started and have no model. Takes Engine's arguments.

    It asks for the provider so that the engines stop before that does.
    """
    folders = (tmp_path / f"engine-{number}" for number in itertools.count(1))
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(Engine(next(folders), *args, **options))


@pytest.fixture
def start_engine(new_engine, provider):
    """start_engine(MAX_TURNS=3) gives a running engine whose agents use `provider`."""
    return lambda **settings: new_engine(settings).start().connect(provider)


@pytest.fixture
def engine(start_engine):
    return start_engine()


@pytest.fixture(scope="module")
def module_engine(request, tmp_path_factory):
    settings = getattr(request.module, "SETTINGS", {})
    with Provider() as scripted, Engine(tmp_path_factory.mktemp("shared"), settings) as running:
        yield running.start().connect(scripted)


@pytest.fixture
def shared(module_engine):
    """One engine for the module, started with its SETTINGS if it has any.

    Its provider, `shared.provider`, is reset for each test. Missions left running are cancelled.
    """
    module_engine.provider.reset()
    yield module_engine
    for status in ("queued", "running", "waiting"):
        for mission in module_engine.get("/v1/missions", status=status, per_page=100)["data"]:
            module_engine.http.post(f"/v1/missions/{mission['id']}/cancel")
    module_engine.provider.check()

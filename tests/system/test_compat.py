"""Every release's data opens whole, and what was built on it still works."""

import contextlib
import json
import sqlite3
import subprocess

import pytest

from tests.compat import features, sample, surface
from tests.harness import RELEASE_BIN, ROOT, Engine
from tests.harness.embedder import Embedder

RELEASES = sorted((ROOT / "tests/compat/releases").glob("*.tar.xz"))
# What unpack() changes, the sums that the interrupted mission is part of, and the machine's state.
MOVING = {"base_url", "total_budget", "total_spent", "remaining", "efficiency", "system_defense"}
MOVING |= {"last_reset_at", "next_reset_at"}  # with the calendar


def unpack(archive, engine, provider):
    """Others may have the recorded ports by now, so each address is changed before the start.

    A node is given a port that the test holds, and where nothing listens.
    """
    subprocess.run(["tar", "--no-same-owner", "-xf", archive, "-C", engine.folder], check=True)
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db, db:
        db.execute("UPDATE providers SET base_url = ? WHERE id = 'scripted'", [provider.address()])
        facts = json.loads((engine.folder / "facts.json").read_text())
        if "node" in facts.get("features", ()):
            db.execute("UPDATE mesh_nodes SET address = ?", [engine.nowhere])
    return facts


def losses(old, new, at=""):
    """Where `new` no longer says what `old` did. It may have more members, and more rows."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old.keys() - MOVING:
            yield from losses(old[name], new.get(name, "(absent)"), f"{at}/{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        left = list(new)
        for number, row in enumerate(old):
            kept = next((n for n, one in enumerate(left) if not any(losses(row, one))), None)
            if kept is None:
                tried = (list(losses(row, one, f"{at}/{number}")) for one in left)
                yield from min(tried, key=len, default=[f"{at}/{number} is gone"])
            else:
                del left[: kept + 1]
    elif old != new:
        yield f"{at} was {old!r} and is {new!r}"


@pytest.fixture
def provider():
    with Embedder() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    with Engine(tmp_path_factory.mktemp("today"), programs=RELEASE_BIN) as engine:
        return surface.read(engine.start())


@pytest.mark.parametrize("archive", RELEASES, ids=lambda path: path.name)
def test_a_release_is_taken_up_where_it_was_killed(archive, new_engine, provider, today):
    engine = new_engine(programs=RELEASE_BIN)  # "make verify" runs it under the sanitizers too
    facts = unpack(archive, engine, provider)
    provider.script, provider.key = sample.model, sample.PROVIDER_KEY
    broken = list(surface.breaks(facts["surface"], today))
    assert not broken, "\n".join(broken)

    engine.start().provider = provider
    for source in engine.get("/v1/sources"):  # as the first start after half an hour would
        engine.post(f"/v1/sources/{source['id']}/sync")
        features.await_status(engine, f"/v1/sources/{source['id']}", "idle")

    gone = [path for path in facts.get("pages", ()) if not engine.http.get(path).is_success]
    assert not gone, "Give each its present page, in handlers/manual.c"
    replies = {path: sample.ask(engine, path) for path in facts["replies"]}
    lost = [
        loss for path in replies for loss in losses(facts["replies"][path], replies[path], path)
    ]
    assert not lost, "\n".join(lost)

    doomed = engine.workspace(sample.NAME) / "doomed.txt"
    (question,) = engine.get_all("/v1/oversight/pending")
    assert doomed.exists()
    engine.post(f"/v1/oversight/{question['id']}/decide", {"decision": "approved"})
    engine.wait(facts["waiting"], ["completed"])
    assert not doomed.exists()

    if "/v1/people" in replies:
        assert engine.post("/v1/auth/login", {"name": "sample", "password": sample.PASSWORD})
    if "/v1/memory/notes" in replies:
        assert "Zoë" in str(engine.get("/v1/search/memory", query="tadpoles"))
    features.use_all(engine, facts.get("features", {}))
    sample.run_client(engine, "today")
    assert engine.wait(facts["interrupted"], ["completed"])["result"] == "Resumed."


def test_there_are_releases():
    assert len(RELEASES) >= 5


def test_a_loss_is_noticed():
    old = {"rows": [{"id": 1, "cost": 2}, {"id": 2, "cost": None}]}
    first, second = old["rows"]

    assert not any(losses(old, {"rows": [{"id": 0}, first | {"new": 1}, second], "more": 1}))
    for rows in ([first], [second, first], [first, {"id": 2}], [first | {"cost": 3}, second], None):
        assert any(losses(old, {"rows": rows})), rows


def test_a_break_is_noticed():
    old = {"routes": {"GET /a": {}, "PUT /b": {"c": False, "d": False}}, "tools": ["e"]}
    new = {"routes": {"PUT /b": {"c": True, "f": False}}, "tools": ["g"]}

    assert list(surface.breaks(old, new)) == [
        "GET /a is gone from the routes",
        "PUT /b no longer takes d",
        "e is gone from the tools",
        "PUT /b now requires c",
    ]

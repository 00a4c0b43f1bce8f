"""Sources: folders whose documents are kept in memory."""

import contextlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from tests.harness import ROOT, Engine, Provider, call, say, steps, wait_until
from tests.harness.documents import docx, paragraph, pdf, text_at
from tests.harness.embedder import Embedder
from tests.harness.workbooks import workbook

Json = dict[str, Any]
SOURCES = "/v1/sources"


@pytest.fixture(scope="module")
def office(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Engine]:
    """Its allowed root is the folder that holds its data folder."""
    root = tmp_path_factory.mktemp("office")
    settings = {"TADPOLE_SOURCE_ROOTS": f"{root}/, /nowhere", "TADPOLE_LEASE_SECS": 3}
    with Provider() as provider, Engine(root, settings) as engine:
        yield engine.start().connect(provider)


def sql(engine: Engine, statement: str, *values: object) -> list[tuple]:
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db", timeout=30)) as db, db:
        return db.execute(statement, values).fetchall()


def fill(folder: Path, files: dict[str, str | bytes]) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def chapters(*numbers: int) -> str:
    return "".join(f"# Part {n}\n\n{f'Pond {n} is deep. ' * 40}\n\n" for n in numbers)


def settled(engine: Engine, source: Json) -> Json:
    def at_rest() -> Json | None:
        shown = engine.get(f"{SOURCES}/{source['id']}")
        return shown if shown["status"] != "syncing" else None

    return wait_until(at_rest, "the sync to end")


def add(engine: Engine, folder: Path | str, **fields: str) -> Json:
    return settled(engine, engine.post(SOURCES, {"uri": str(folder), **fields}))


def sync(engine: Engine, source: Json) -> Json:
    return settled(engine, engine.post(f"{SOURCES}/{source['id']}/sync"))


def files_of(engine: Engine, source: Json) -> dict[str, Json]:
    return {file["path"]: file for file in engine.get_all(f"{SOURCES}/{source['id']}/files")}


def passages(engine: Engine, folder: Path) -> dict[int, str]:
    return dict(sql(engine, "SELECT id, text FROM passages WHERE file LIKE ?", f"{folder}/%"))


def test_only_changes_are_read_and_bad_files_are_named(office: Engine) -> None:
    folder = fill(
        office.folder / "docs",
        {
            "book.md": chapters(*range(40)),
            "a/b/café.txt": "Crème brûlée costs €4.\r\n".encode("utf-16"),
            "gone.txt": "Soon deleted.",
            "spoilt.txt": "Soon overwritten.",
            "binary.txt": bytes(range(256)),
            "photo.raw": b"\0",
            ".hidden.txt": "Never.",
            "~$lock.txt": "Never.",
            "huge.txt": "",
            os.fsdecode(b"caf\xe9.txt"): "Its name is in Latin-1.",
        },
    )
    os.truncate(folder / "huge.txt", 65 << 20)
    os.mkfifo(folder / "pipe.txt")
    (folder / "link.txt").symlink_to(office.data / "token")

    source = add(office, folder)
    files, before = files_of(office, source), passages(office, folder)
    told = {name: (file["status"], file["detail"]) for name, file in files.items()}
    for name, status, cause in [
        ("binary.txt", "failed", "It "),
        ("caf\ufffd.txt", "failed", "not in UTF-8"),
        ("huge.txt", "failed", "64 MiB"),
        ("link.txt", "skipped", "symbolic link"),
        ("photo.raw", "skipped", "format"),
        ("pipe.txt", "skipped", "not an ordinary file"),
    ]:
        assert told[name][0] == status and cause in told.pop(name)[1], name
    assert list(told) == ["a/b/café.txt", "book.md", "gone.txt", "spoilt.txt"]
    assert {status for status, _ in told.values()} == {"indexed"}
    assert (source["status"], source["file_count"]) == ("idle", 10)
    assert source["passages"] == len(before) >= 43
    assert "Crème brûlée costs €4." in before.values()
    assert office.get(f"{SOURCES}/{source['id']}/files", status="failed")["total"] == 3

    (folder / "a/b/café.txt").touch()
    (folder / "gone.txt").unlink()
    edits = {"book.md": chapters(99, *range(1, 40)), "spoilt.txt": bytes(range(256))}
    fill(folder, {**edits, "binary.txt": "Mended."})
    source = sync(office, source)
    now, after = files_of(office, source), passages(office, folder)
    assert now["a/b/café.txt"] == files["a/b/café.txt"]
    assert "gone.txt" not in now and now["spoilt.txt"]["status"] == "failed"
    lost = [before[key] for key in before.keys() - after.keys()]
    new = [after[key] for key in after.keys() - before.keys()]
    assert len(lost) <= 4 and all("Pond 0" in text or "Soon" in text for text in lost)
    assert len(new) <= 3 and all("Pond 99" in text or text == "Mended." for text in new)
    assert "Mended." in new and source["passages"] == len(after)
    assert not any("Soon" in text or "Pond 0" in text for text in after.values())

    # Nobody asks this time: the interval has passed.
    fill(folder, {"late.txt": "By the clock."})
    sql(office, "UPDATE sources SET checked_at = checked_at - 30 * 60000")
    wait_until(lambda: "By the clock." in passages(office, folder).values(), "a timed sync")

    office.request("DELETE", f"{SOURCES}/{source['id']}")
    assert office.http.post(f"{SOURCES}/{source['id']}/sync").status_code == 404
    wait_until(lambda: not sql(office, "SELECT 1 FROM sources WHERE removed"), "the sweep")
    assert not passages(office, folder) and (folder / "book.md").exists()


def test_a_folder_that_is_away_keeps_its_memory(office: Engine) -> None:
    folder = fill(office.folder / "share", {"a/one.txt": "One.", "two.txt": "Two."})
    away = office.folder / "away"
    source = add(office, folder)
    kept = passages(office, folder)
    assert sorted(kept.values()) == ["One.", "Two."]

    def check(cause: str) -> None:
        shown = sync(office, source)
        assert shown["status"] == "error" and cause in shown["error"]
        assert passages(office, folder) == kept

    folder.rename(away)
    check(f"There is no folder {folder}")
    folder.mkdir()
    check("not mounted")
    folder.rmdir()
    folder.symlink_to(office.folder.parent)
    check("leads out of")
    folder.unlink()
    folder.symlink_to(office.data)
    check("the engine's own data")
    folder.unlink()
    away.rename(folder)
    if os.geteuid():  # root can read anything
        (folder / "a").chmod(0)
        check("a: The folder cannot be read")
        (folder / "a").chmod(0o700)

    shown = sync(office, source)
    assert (shown["status"], shown["error"], passages(office, folder)) == ("idle", None, kept)
    shutil.rmtree(folder / "a")
    (folder / "two.txt").unlink()
    assert (sync(office, source)["file_count"], passages(office, folder)) == (0, {})


def test_where_a_source_may_be(office: Engine) -> None:
    roots = [str(office.data / "workspaces"), str(office.folder), "/nowhere"]
    assert office.get(f"{SOURCES}/settings") == {"roots": roots, "interval_mins": 30}
    for body, cause in [
        ({"uri": f"{office.folder}-other"}, "TADPOLE_SOURCE_ROOTS"),
        ({"uri": f"{office.folder}/../other"}, "TADPOLE_SOURCE_ROOTS"),
        ({"uri": "../run"}, "the engine's own data"),
        ({"uri": "docs", "type": "s3"}, "type"),
        ({"uri": "docs", "scope": "agent"}, "which agent"),
        ({"uri": "docs", "scope": "agent", "owner": "nobody"}, "no agent"),
        ({"uri": "docs", "owner": "1"}, "has no owner"),
    ]:
        reply = office.http.post(SOURCES, json=body)
        assert reply.status_code == 422 and cause in reply.json()["detail"], reply.text


def test_an_agents_connectors_are_its_sources(office: Engine) -> None:
    folder = fill(office.folder / "policies", {"leave.txt": "Leave is 25 days."})
    good, bad = {"type": "fs", "uri": str(folder)}, {"type": "fs", "uri": f"{office.folder}-x"}
    office.create_agent("clerk", connector_configs=[good])
    reply = office.put("/v1/agents/clerk", {"modelConfig": {"connector_configs": [bad]}})
    assert "outside the folders" in " ".join(reply["warnings"])
    sources = [settled(office, one) for one in office.get(SOURCES, scope="agent", owner="clerk")]

    first, second = (r for r in office.get("/v1/system/workspaces/status") if r["agent_id"])
    assert first["last_sync_at"] and json.loads(first["metadata"])["files"]["indexed"] == 1
    wanted = {"agent_id": "clerk", "source_type": "fs", "source_uri": str(folder), "status": "idle"}
    assert first.items() >= {**wanted, "file_count": 1, "total_bytes": 17}.items()
    assert second["status"] == "error"

    assert add(office, f"{folder}/", scope="agent", owner="clerk")["id"] == sources[0]["id"]
    for source in sources:
        office.request("DELETE", f"{SOURCES}/{source['id']}")
    assert office.get("/v1/agents/clerk")["connectorConfigs"] == []
    assert office.get(SOURCES, owner="clerk") == []
    add(office, folder, scope="agent", owner="clerk")
    assert office.get("/v1/agents/clerk")["connectorConfigs"] == [good]

    office.request("DELETE", "/v1/agents/clerk")
    assert office.get(SOURCES, owner="clerk") == []
    wait_until(lambda: not passages(office, folder), "the sweep")


def test_an_older_databases_connectors_become_sources() -> None:
    docs, mail = ({"type": "fs", "uri": uri} for uri in ("docs", "mail"))
    slots = [{"connector_configs": [docs, mail]}, None, {}]
    configs = {"a": {"connector_configs": [docs], "slots": slots}, "b": {}}
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        for migration in sorted((ROOT / "sql/migrations").iterdir()):
            db.executescript(migration.read_text())
            if migration.name.startswith("008"):
                db.executemany(
                    "INSERT INTO agents (id, name, role, department, config, account, created_at)"
                    " VALUES (?1, ?1, '', '', ?2, 1, 0)",
                    [(name, json.dumps(config)) for name, config in configs.items()],
                )
        rows = db.execute("SELECT scope, owner, uri FROM sources ORDER BY uri").fetchall()
    assert rows == [("agent", "a", "docs"), ("agent", "a", "mail")]


def test_a_private_clusters_files_stay_private(office: Engine) -> None:
    office.create_agent("lawyer")
    office.post(
        "/v1/clusters", {"id": "law", "name": "Law", "private": True, "members": ["lawyer"]}
    )
    office.post("/v1/clusters", {"id": "shop", "name": "Shop"})
    fill(office.workspace("law"), {"in/case.txt": "Case 7."})
    fill(office.workspace("shop"), {"hours.txt": "Open at 9."})
    outside = fill(office.folder / "briefs", {"brief.txt": "Brief 8."})

    refused = office.http.post(SOURCES, json={"uri": "law", "scope": "cluster", "owner": "shop"})
    assert "another cluster's files" in refused.json()["detail"]
    whole = add(office, "data/workspaces", scope="cluster", owner="shop")
    assert files_of(office, whole)["law/in/case.txt"]["status"] == "skipped"
    add(office, "law/in")
    add(office, outside, scope="agent", owner="lawyer")

    assert sql(
        office,
        "SELECT text, file, kind, private FROM passages JOIN open_scopes s ON s.id = scope"
        " WHERE text IN ('Case 7.', 'Open at 9.', 'Brief 8.') ORDER BY text",
    ) == [
        ("Brief 8.", f"{outside}/brief.txt", "agent", 1),
        ("Case 7.", "in/case.txt", "global", 1),
        ("Open at 9.", "hours.txt", "cluster", 0),
    ]


def test_a_hit_says_whose_file_it_is_and_that_rows_are_missing(office: Engine) -> None:
    office.post("/v1/clusters", {"id": "farm"})
    fill(office.workspace("farm"), {"yield.csv": "crop,tons\nbarley,4\nspelt,2\n"})
    add(office, "farm", scope="agent", owner="2")
    office.provider.script = steps(call("search_memory", query="barley"))

    at_home = office.complete("2", cluster_id="farm")["result"]
    assert "[1] yield.csv, rows 2-3:" in at_home and "use query_table" in at_home
    away = office.complete("2")["result"]
    assert "[1] yield.csv (in the workspace of farm, not yours), rows 2-3:" in away


def test_documents_are_found_and_only_changes_are_embedded(office: Engine) -> None:
    folder = fill(
        office.folder / "firm",
        {
            "lease.pdf": pdf(text_at(72, 72, "Terms."), text_at(72, 72, "The quince rent is due.")),
            "staff.docx": docx(paragraph("Ann prunes the quince.")),
            "stock.xlsx": workbook({"Fruit": [["Kind", "Boxes"], ["quince", 7]]}),
            "fleet.txt": "The automobile is red.",
            "locked.pdf": pdf(text_at(72, 72, "Secret."), locked=True),
            "torn.docx": docx(paragraph("Torn."))[:200],
        },
    )

    def search(query: str, mode: str) -> list[Json]:
        found = office.get("/v1/search/memory", query=query, mode=mode, scope="agent", owner="3")
        return found["entries"]

    def embedded() -> list[str]:
        wait_until(lambda: office.get("/v1/memory")["state"] == "ready", "the embedding")
        texts = [text for batch in server.batches for text in batch.texts]
        server.batches.clear()
        return texts

    with Embedder() as server:
        provider = {"protocol": "openai", "base_url": server.address("openai"), "locality": "local"}
        office.put("/v1/infra/providers/vectors", {"name": "Vectors", **provider})
        office.put("/v1/memory/embedder", {"provider": "vectors", "model": "small"})
        source = add(office, folder, scope="agent", owner="3")
        assert "The automobile is red." in embedded()

        files = files_of(office, source)
        assert "password" in files["locked.pdf"]["detail"]
        assert "damaged" in files["torn.docx"]["detail"]
        places = {Path(hit["file"]).name: hit["place"] for hit in search("quince", "keyword")}
        assert places.keys() == {"lease.pdf", "staff.docx", "stock.xlsx"}
        assert places["lease.pdf"] == "page 2" and "row 2" in places["stock.xlsx"]

        (folder / "staff.docx").unlink()
        (folder / "lease.pdf").touch()
        fill(folder, {"fleet.txt": "The automobile is blue."})
        sync(office, source)
        assert embedded() == ["The automobile is blue."]
        assert len(search("quince", "keyword")) == 2
        assert search("car", "vector")[0]["text"] == "The automobile is blue."

        (folder / "old").mkdir()
        (folder / "lease.pdf").rename(folder / "old/deed.pdf")
        assert sync(office, source)["files"]["indexed"] == 3
        assert not any("rent" in text for text in embedded())
        assert search("rent due", "vector")[0]["file"] == f"{folder}/old/deed.pdf"
        assert len(search("rent", "keyword")) == 1 and "lease.pdf" not in files_of(office, source)
        office.request("DELETE", "/v1/memory/embedder")


def test_a_sync_outlives_any_crash_and_missions_go_on(office: Engine) -> None:
    """The skipped files make the listing longer than one step."""
    books = {f"{n % 3}/book-{n}.md": chapters(*range(n * 100, n * 100 + 50)) for n in range(16)}
    others = {f"{n % 3}/{n % 7}/{n}.raw": "" for n in range(600)}
    folder = fill(office.folder / "library", books | others)
    source = office.post(SOURCES, {"uri": str(folder)})

    def read_more() -> None:
        had = len(passages(office, folder))
        wait_until(lambda: len(passages(office, folder)) > had, "more passages")

    read_more()
    office.kill_all()
    done = passages(office, folder)
    assert len(done) < 16 * 50
    office.start()
    read_more()
    office.kill("keeper")
    office.kill("worker-1")
    office.provider.script = say("Done.")
    office.complete("2")

    source, found = settled(office, source), passages(office, folder)
    assert (source["files"]["indexed"], source["files"]["skipped"]) == (16, 600)
    assert source["passages"] == len(found) == len(set(found.values()))
    assert done.items() <= found.items()
    whole = "".join(found.values())
    assert all(f"Pond {n * 100 + part} is" in whole for n in range(16) for part in range(50))


def test_a_mission_does_not_wait_for_a_long_sync(office: Engine) -> None:
    folder = fill(office.folder / "archive", {f"{n}.txt": f"Box {n}." for n in range(3000)})
    path = f"{SOURCES}/{office.post(SOURCES, {'uri': str(folder)})['id']}"
    wait_until(lambda: passages(office, folder), "the first file")

    office.provider.script = steps(call("list_files"), say("Done."))
    office.complete("2")

    shown = office.get(path)
    assert shown["status"] == "syncing" and shown["files"]["waiting"] > 0 and shown["current_file"]
    office.request("DELETE", path)
    wait_until(lambda: not sql(office, "SELECT 1 FROM sources WHERE removed"), "the sweep")
    assert not passages(office, folder)

"""Backups, restores, and what happens to the database before an upgrade."""

import contextlib
import gzip
import io
import json
import os
import sqlite3
import subprocess
import tarfile
import tempfile
import threading

import pytest

from tests.harness import ROOT, Engine, Gate, call, say, steps, wait_until

NOBODY = 65534
LATEST = len(list((ROOT / "sql/migrations").glob("*.sql")))
RELEASED = 26


def done(engine, *words, code=0, **options):
    outcome = engine.cli(*words, **options)
    assert outcome.returncode == code, outcome.stdout + outcome.stderr
    return outcome.stdout + outcome.stderr


def tree(folder):
    """All that is in a folder, but for what a start makes again."""
    return {
        path.relative_to(folder): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if (path.is_symlink() or path.is_file()) and path.relative_to(folder).parts[0] != "run"
    }


def schema(database):
    with contextlib.closing(sqlite3.connect(database)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def make_old(engine, version=RELEASED):
    """A data folder as an earlier version would have begun it."""
    engine.data.mkdir()
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        for migration in sorted((ROOT / "sql/migrations").glob("*.sql"))[:version]:
            db.executescript(migration.read_text())
        db.executescript(f"PRAGMA user_version = {version}; INSERT INTO meta VALUES ('old', 1)")
    return engine


@pytest.fixture(scope="module")
def saved(module_engine):
    """A backup of the shared engine, which has awkward files."""
    workspace = module_engine.workspace()
    deep = workspace / ("d" * 90) / ("é" * 80)
    deep.mkdir(parents=True)
    (deep / "report\n1.md").write_text("Deep.")
    (workspace / os.fsdecode(b"latin-\xe9")).write_bytes(bytes(range(256)) * 700)
    (workspace / "empty").touch()
    (workspace / "run.sh").touch(0o700)
    (module_engine.folder / "outside").write_text("Not the engine's.")
    (workspace / "link").symlink_to(module_engine.folder / ("./" * 60) / "outside")
    (workspace / "far").symlink_to("x" * 200)
    os.mkfifo(workspace / "pipe")
    (module_engine.data / "later.key").write_text("A kind of key that came later.")
    done(module_engine, "backup", "saved.tar.gz")
    return module_engine.folder / "saved.tar.gz"


def test_a_backup_under_load_restores_to_a_working_engine(engine, new_engine, provider):
    key, gate, stop, sent = "sk-sealed-in-the-backup", Gate(), threading.Event(), []
    scripted = {"name": "Scripted", "protocol": "openai", "base_url": provider.address()}
    engine.put("/v1/infra/providers/scripted", {**scripted, "api_key": key})
    engine.create_agent("clerk", skills=["write_file"], budget_usd=1000)

    def script(request):
        if request.task == "Wait.":
            return say("Waited.").after(gate)
        return steps(call("write_file", filename=f"{request.task}.md", content=request.task))(
            request
        )

    def load():
        while not stop.is_set():
            batch = [engine.send("clerk", f"task-{len(sent) + n}") for n in range(4)]
            sent.extend(batch)
            engine.wait(batch[0])

    provider.script = script
    held = engine.send("clerk", "Wait.")
    loader = threading.Thread(target=load)
    loader.start()
    try:
        wait_until(lambda: len(sent) >= 8 and gate.held, "the load")
        accepted = [held, *sent]
        done(engine, "backup", "load.tar.gz")
        assert loader.is_alive()
    finally:
        stop.set()
        loader.join()
    assert engine.get("/v1/engine/storage")["latest_backup"]["files"] > 0
    engine.stop()

    restored = new_engine({"TADPOLE_LEASE_SECS": 2})
    told = done(restored, "restore", engine.folder / "load.tar.gz")
    assert "audit log is SECURE" in told and "Unfinished missions" in told
    gate.open()
    restored.start()

    assert restored.token == engine.token
    missions = [restored.wait(one["id"], ["completed"]) for one in restored.get_all("/v1/missions")]
    assert set(accepted) <= {one["id"] for one in missions}
    for task in {one["message"] for one in missions} - {"Wait."}:
        assert (restored.workspace() / f"{task}.md").read_text() == task
    restored.complete("clerk", "afterwards")
    assert provider.requests[-1].headers["authorization"] == f"Bearer {key}"
    wait_until(lambda: not restored.get("/v1/oversight/security/integrity")["unsigned_count"], "it")
    assert done(restored, "audit", "verify").startswith("SECURE")
    assert done(restored, "audit", "key") == done(engine, "audit", "key")
    changes = restored.get("/v1/oversight/security/audit-trail", kind="change")["data"]
    assert "backup restored" in [entry["subject"] for entry in changes]


def test_every_file_comes_back_and_tar_reads_the_same(shared, saved, new_engine, tmp_path):
    restored = new_engine()
    with saved.open("rb") as archive:
        piped = restored.spawn("restore", "-", stdin=archive, stdout=subprocess.DEVNULL)
    assert piped.wait() == 0
    subprocess.run(["tar", "-xzf", saved, "-C", tmp_path], check=True, capture_output=True)

    assert saved.stat().st_mode & 0o777 == 0o600
    assert tree(restored.data / "workspaces") == tree(shared.data / "workspaces")
    assert tree(tmp_path / "workspaces") == tree(shared.data / "workspaces")
    assert os.access(restored.workspace() / "run.sh", os.X_OK)
    assert b"Not the engine's." not in gzip.decompress(saved.read_bytes())
    for name in ("engine.key", "audit.key", "later.key", "token", "directives/IDENTITY.md"):
        assert (restored.data / name).read_bytes() == (shared.data / name).read_bytes()


def with_member(plain, name, kind=tarfile.REGTYPE, before=()):
    """The archive, with more members after its manifest."""
    added = b""
    for each, each_kind in (*before, (name, kind)):
        member = tarfile.TarInfo(each)
        member.type, member.linkname = each_kind, "../.."
        added += member.tobuf(tarfile.GNU_FORMAT)
    return plain[:1024] + added + plain[1024:]


def test_a_bad_backup_is_refused_and_nothing_changes(saved, new_engine):
    whole = saved.read_bytes()
    plain = gzip.decompress(whole)
    newer = plain.replace(f'"schema":{LATEST},'.encode(), b'"schema":99,', 1)
    other = io.BytesIO()
    with tarfile.open(fileobj=other, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("notes.txt"))
    engine = new_engine()
    (engine.folder / "plain.tar").write_bytes(plain)
    done(engine, "restore", "plain.tar")
    before = tree(engine.folder)

    for contents, why in [
        (b"", "not a file that"),
        (other.getvalue(), "not a file that"),
        (whole[: len(whole) // 2], "cut short"),
        (plain.replace(b"Deep.", b"Deer."), "checksum"),
        (newer, "newer Tadpole OS"),
        (with_member(plain, "../../escaped"), "leads elsewhere"),
        (with_member(plain, "up/escaped", before=[("up", tarfile.SYMTYPE)]), "Cannot"),
        (with_member(plain, "pipe", tarfile.FIFOTYPE), "other than files"),
    ]:
        (engine.folder / "bad").write_bytes(contents)
        assert why in done(engine, "restore", "bad", "--replace", code=1)
        (engine.folder / "bad").unlink()
        assert tree(engine.folder) == before


def test_a_restore_destroys_nothing_and_keeps_linked_folders(shared, saved, new_engine):
    assert "Stop it first" in done(shared, "restore", saved, "--replace", code=1)
    assert "undamaged" in done(shared, "restore", saved, "--check")
    assert "exists" in done(shared, "backup", saved, code=1)

    engine = make_old(new_engine())
    elsewhere = engine.folder / "other-disk"
    (elsewhere / "cl-old").mkdir(parents=True)
    (elsewhere / "cl-old/mine.txt").write_text("Mine.")
    (engine.data / "workspaces").symlink_to(elsewhere)
    assert "--replace" in done(engine, "restore", saved, code=1)

    report = json.loads(done(engine, "restore", saved, "--replace", "--json"))

    (old_database,) = engine.data.glob(".tadpole-replaced-*/tadpole.db")
    (old_file,) = elsewhere.glob(".tadpole-replaced-*/cl-old/mine.txt")
    assert set(report["replaced"]) == {str(old_database.parent), str(old_file.parents[1])}
    assert schema(old_database) == RELEASED and not (elsewhere / "cl-old").exists()
    assert tree(elsewhere / "cl-command") == tree(shared.workspace())

    done(engine, "backup", "again.tar.gz")
    with tarfile.open(engine.folder / "again.tar.gz") as again:
        assert "workspaces/cl-command/empty" in again.getnames()
        assert not any("replaced" in name for name in again.getnames())

    (engine.data / ".tadpole-restore-unfinished").touch()
    assert "interrupted" in done(engine, "up", code=1)
    done(engine, "restore", saved)
    assert not (engine.data / ".tadpole-restore-unfinished").exists()


def test_a_restore_can_cancel_what_was_under_way_at_database_url(shared, new_engine):
    gate = Gate()
    shared.provider.script = say("Late.").after(gate)
    mission = shared.send("3")
    wait_until(lambda: gate.held, "the call")
    with (shared.folder / "piped").open("wb") as archive:
        assert shared.spawn("backup", "-", stdout=archive, stderr=subprocess.DEVNULL).wait() == 0

    engine = new_engine({"DATABASE_URL": "sqlite:db/main.sqlite"})
    done(engine, "restore", shared.folder / "piped", "--cancel-unfinished")

    assert engine.start().mission(mission)["status"] == "cancelled"
    assert (engine.folder / "db/main.sqlite").exists() and not (engine.data / "tadpole.db").exists()
    assert len(shared.provider.requests) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_root_leaves_the_folder_to_its_owner(saved):
    with tempfile.TemporaryDirectory() as folder, Engine(folder) as engine:
        engine.folder.chmod(0o755)
        engine.data.mkdir()
        os.chown(engine.data, NOBODY, NOBODY)

        done(engine, "restore", saved)
        (engine.workspace() / "empty").chmod(0)
        told = done(engine, "backup", "roots.tar.gz", code=3)
        done(engine, "audit", "accept")

        assert "cl-command/empty is left out: Permission denied" in told
        assert {path.lstat().st_uid for path in engine.data.rglob("*")} == {NOBODY}
        assert (engine.folder / "roots.tar.gz").stat().st_uid == 0


def test_a_backup_that_does_not_fit_leaves_the_earlier_one(shared, saved):
    before = saved.read_bytes()
    tadpole = shared.programs / "tadpole"

    failed = shared.run("prlimit", "--fsize=40000", tadpole, "backup", saved, "--replace")

    assert failed.returncode == 1 and "database" in failed.stderr
    assert saved.read_bytes() == before and not list(shared.folder.rglob(".tadpole-draft-*"))


def test_an_upgrade_is_backed_up_first_and_can_be_undone(new_engine):
    engine = make_old(new_engine({"TADPOLE_UPGRADE_BACKUPS": 2}))
    database, backups = engine.data / "tadpole.db", engine.data / "backups"
    backups.write_text("In the way.")
    assert "was not upgraded" in done(engine, "up", code=1)
    assert schema(database) == RELEASED

    backups.unlink()
    backups.mkdir()
    for older in ("003", "010"):
        (backups / f"before-upgrade-{older}.tar.gz").touch()
    engine.start().stop()
    (engine.workspace() / "since.md").write_text("Since.")

    kept = ["before-upgrade-010.tar.gz", "before-upgrade-026.tar.gz"]
    assert schema(database) == LATEST and sorted(os.listdir(backups)) == kept
    done(engine, "restore", backups / kept[1], "--replace")
    assert schema(database) == RELEASED
    assert (engine.workspace() / "since.md").exists()
    engine.start()
    assert done(engine, "audit", "verify").startswith("SECURE")


def test_no_program_touches_a_newer_database(new_engine):
    engine = make_old(new_engine(), version=1)
    crash = "import sqlite3, os; sqlite3.connect('data/tadpole.db')"
    engine.run("python3", "-c", f"{crash}.execute('PRAGMA user_version = 999'); os._exit(0)")
    files = [engine.data / "tadpole.db", engine.data / "tadpole.db-wal"]
    before = [file.read_bytes() for file in files]

    for words in (["up"], ["audit", "accept"], ["backup"], ["compact"]):
        assert "newer Tadpole OS" in done(engine, *words, code=1)
        assert [file.read_bytes() for file in files] == before
    assert before[1] and not list(engine.folder.glob("*tadpole-*"))

"""tadpole up: settings, the data folder, what stops it, and its care of its children."""

import contextlib
import shutil
import socket
import sqlite3
import stat
import sys
from pathlib import Path

import httpx
import pytest

from tests.harness import BIN, wait_until
from tests.harness.engine import is_running


def refusal(done, code=1):
    """The one line with which start-up stopped."""
    assert (done.returncode, done.stdout) == (code, "")
    (line,) = done.stderr.splitlines()
    return line


def test_a_busy_port(new_engine):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = squatter.getsockname()[1]
        line = refusal(new_engine().cli("up", "--port", port))

    assert f"Port {port} is in use" in line and "--port" in line


def test_a_missing_program(new_engine, tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    (tmp_path / "share").symlink_to(BIN.parent / "share")
    shutil.copy(BIN / "tadpole", programs)
    for name in ("tadpole-fcgi", "tadpole-keeper", "tadpole-relay"):
        (programs / name).symlink_to(BIN / name)

    line = refusal(new_engine(programs=programs).cli("up"))

    assert "tadpole-worker is missing" in line and "make" in line


@pytest.mark.parametrize(
    ("name", "value"),
    [("MAX_AGENTS", "many"), ("TADPOLE_WORKERS", "-1"), ("PRIVACY_MODE", "perhaps")],
)
def test_a_bad_setting(new_engine, name, value):
    engine = new_engine({name: value})

    line = refusal(engine.cli("up"), code=78)

    assert name in line and value in line and "Set it to" in line
    assert not engine.data.exists()


def test_a_database_from_a_newer_version(new_engine):
    engine = new_engine().start()
    engine.stop()
    database = engine.data / "tadpole.db"
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 9999")
    before = database.read_bytes()

    assert "newer" in refusal(engine.cli("up"))
    assert database.read_bytes() == before


def test_an_untidy_env_file_reads_like_a_clean_one(new_engine):
    engine = new_engine({"MAX_AGENTS": 3})
    lines = [
        '\ufeffexport NEURAL_TOKEN = "from-the-file"',
        "# The environment wins over the file, and a flag over both.",
        "MAX_AGENTS=1",
        "  MAX_CLUSTERS  =  '2'  ",
        "",
        "TADPOLE_WORKERS=3",
    ]
    (engine.folder / ".env").write_bytes("\r\n".join(lines).encode())

    engine.start("--workers", 2, token="from-the-file")

    assert engine.get("/v1/agents")["total"] == 3
    assert engine.get("/v1/clusters")["total"] == 2
    assert sum(name.startswith("worker") for name in engine.pids()) == 2
    assert "from-the-file" not in engine.output + engine.log


def test_the_token_is_private_and_lasts(new_engine):
    engine = new_engine().start()
    token = engine.token

    assert len(token) >= 32 and token not in engine.output + engine.log
    assert str(engine.data / "token") in engine.output
    for name in ("token", "engine.key"):
        assert stat.S_IMODE((engine.data / name).stat().st_mode) == 0o600
    assert engine.restart().token == token


def test_two_engines_share_a_machine_but_not_a_folder(start_engine, new_engine):
    one, other = start_engine(), start_engine()

    one.complete("1")

    assert other.get("/v1/missions")["total"] == 0
    assert other.http.get("/v1/agents", headers=one.http.headers).status_code == 401
    assert "already running" in refusal(new_engine().cli("up", "--data", one.data))
    one.complete("1")


def test_a_long_data_path_with_spaces(new_engine, provider):
    engine = new_engine(data=Path("My Firm's $data; (2030)", "ü" * 60, "deep er " * 15 + "still"))
    engine.start().connect(provider)

    assert engine.cli("send", "1", "Hello.").stdout == "Done.\n"
    assert engine.redis("PING") == "PONG"


def test_every_dead_child_is_replaced(engine):
    def ready():
        with contextlib.suppress(httpx.TransportError):
            response = engine.http.get("/v1/engine/health")
            return response.is_success and response.json()["ready"]

    for name in engine.pids().keys() - {"up"}:
        engine.kill(name)
        wait_until(ready, f"the engine to recover from losing {name}")

    assert engine.cli("send", "1", "Hello.").stdout == "Done.\n"


def test_shutdown_leaves_nothing_running(engine):
    pids = engine.pids().values()

    engine.post("/v1/engine/shutdown")
    engine.wait_for_exit()

    assert not any(map(is_running, pids))


def test_a_child_that_dies_as_the_supervisor_takes_over_is_started_again(new_engine, tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    (tmp_path / "share").symlink_to(BIN.parent / "share")
    shutil.copy(BIN / "tadpole", programs)
    for program in BIN.glob("tadpole-*"):
        (programs / program.name).symlink_to(program)
    stand_in = programs / "tadpole-supervisor"
    stand_in.unlink()
    stand_in.write_text(f"""#!{sys.executable}
import json, os
pid = json.load(open("run/pids.json"))["relay"]
os.kill(pid, 9)
os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
os.execv("{BIN}/tadpole-supervisor", ["tadpole-supervisor"])
""")
    stand_in.chmod(0o755)
    engine = new_engine(programs=programs)
    engine.expect_death("relay")

    engine.start()

    wait_until(lambda: "relay was killed" in engine.log, "the death to be noticed")
    wait_until(lambda: is_running(engine.pids().get("relay")), "a new relay")

"""The warden by itself: the confinements of hooks and MCP servers, and unusual places for data."""

import json
import os
import socket
import subprocess

import pytest

from tests.harness.engine import BIN
from tests.harness.namespace import isolated
from tests.harness.waiting import PATIENCE


@pytest.fixture
def host(tmp_path):
    """A folder with the engine's data, database and .env in it, and one file that is no secret."""
    for name in ("data/engine.key", "data/workspaces/b/x", "t.db", "t.db-wal", "t.db.1", ".env"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("secret\n")
    for name in ("tls.pem", "redis.sock"):
        (tmp_path / name).write_text("secret\n")
    (tmp_path / "open").write_text("open\n")
    return tmp_path


def run(host, script, **plan):
    """Returns what it printed, and why it was stopped."""
    (host / "plan").write_text(json.dumps({"argv": ["sh", "-c", script], "cluster": "a", **plan}))
    env = {
        "PATH": f"{host}/bin:{os.environ['PATH']}",
        "DATABASE_URL": f"sqlite:{host}/t.db",
        "TADPOLE_DOTENV": f"{host}/.env",
        "TLS_CERT": f"{host}/open",
        "TLS_KEY": f"{host}/tls.pem",
        "TADPOLE_REDIS_SOCKET": f"{host}/redis.sock",
    }
    ours, theirs = socket.socketpair()
    with ours, theirs:
        done = subprocess.run(
            ["sh", "-c", 'exec "$0" 3<../plan 4<&0 </dev/null', BIN / "tadpole-warden"],
            stdin=theirs,
            capture_output=True,
            cwd=host / "data",
            env=env,
            text=True,
            timeout=PATIENCE,
        )
        theirs.close()
        return done.stdout, ours.recv(1000).decode()


@pytest.mark.parametrize("confinement", ["sandbox", "hide"])
def test_the_engines_data_is_hidden_inside_a_folder_that_is_shown(host, confinement):
    secrets = "t.db* .env data/*.key data/*/b/x tls.pem redis.sock"
    script = f"echo own >own; cat own; cd {host}; cat open {secrets}"

    seen = run(host, script, confinement=confinement, network=True, visible=[str(host)])

    assert seen == ("own\nopen\n", "")
    assert (host / "data/workspaces/a/own").exists()


def test_a_read_only_workspace_is_not_written(host):
    assert run(host, "touch x || echo no", confinement="sandbox", read_only=True) == ("no\n", "")


@pytest.mark.parametrize("confinement", ["hide", "host"])
def test_without_bubblewrap_only_what_may_use_the_network_runs(host, confinement):
    (host / "bin").mkdir()
    (host / "bin/bwrap").symlink_to("/bin/false")
    script = "setsid sleep 600 & echo $!"

    pid, stopped = run(host, script, confinement=confinement, network=True)
    printed, refusal = run(host, script, confinement=confinement, network=False)

    assert int(pid) > 1
    assert not os.path.exists(f"/proc/{int(pid)}")
    assert (stopped, printed) == ("", "")
    assert "no working sandbox" in refusal


@isolated
def test_code_may_not_fill_the_last_of_the_disk(host):
    workspaces = host / "data/workspaces"
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "none", workspaces], check=True)
    script = "for n in $(seq 500); do head -c 1M /dev/zero >$n; sleep 0.01; done"

    assert run(host, script, confinement="sandbox")[1].endswith("the disk is nearly full.")
    assert run(host, "rm * && echo cleared", confinement="sandbox") == ("cleared\n", "")

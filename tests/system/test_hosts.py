"""Workers that join from other hosts."""

import contextlib
import shlex
import subprocess
from pathlib import Path

import msgpack
import pytest

from tests.harness import Engine, Gate, Provider, call, say, steps, wait_until
from tests.harness.guests import Guest, Program, Redis, from_the_manual, furnish
from tests.harness.hosts import Network
from tests.harness.namespace import isolated

REFUSED = 78
SETTINGS = {"TADPOLE_WORKERS": 0, "TADPOLE_LEASE_SECS": 2, "SANDBOX_FILE_MB": 3}


def staff(engine, which="workers"):
    return {worker["host"]: worker for worker in engine.get("/v1/engine/workers")[which]}


def approved_result(engine, agent_id):
    mission_id = engine.send(agent_id)
    asked = wait_until(lambda: engine.get_all("/v1/oversight/pending"), "the question")[0]
    engine.post(f"/v1/oversight/{asked['id']}/decide", {"decision": "approved"})
    return engine.wait(mission_id, ["completed"])["result"]


def integrity(engine):
    return engine.get("/v1/oversight/security/integrity")["status"]


@isolated
def test_hosts_share_missions_and_cutting_one_off_loses_nothing(tmp_path):
    with contextlib.ExitStack() as stack:
        enter = stack.enter_context
        lan = enter(Network())
        provider = enter(Provider(lan.address))
        redis = enter(Redis(tmp_path, lan.address))
        engine = enter(Engine(tmp_path / "engine", {**SETTINGS, "REDIS_URL": redis.url("engine")}))
        engine.start().connect(provider)
        provider.key = "sk-opened-on-another-host"
        entry = {"name": "Scripted", "protocol": "openai", "base_url": provider.address()}
        engine.put("/v1/infra/providers/scripted", {**entry, "api_key": provider.key})
        engine.create_agent("clerk", skills=["write_file", "read_file"])

        gate, farewell = Gate(), Gate()
        provider.script = lambda request: steps(
            call("write_file", filename=request.task, content="draft"),
            call("write_file", filename=request.task, content=f"for {request.task}").after(gate),
            call("read_file", filename=request.task).after(farewell),
        )(request)
        missions = {f"{n}.md": engine.send("clerk", f"{n}.md") for n in range(6)}

        hosts, guests = {name: lan.host(name) for name in ("ash", "elm")}, {}
        for name, host in hosts.items():
            folder = furnish(tmp_path / name, engine, host)
            assert host.run("find", tmp_path, "-name", "tadpole.db*") == ""
            guests[name] = enter(
                Guest(engine, folder, redis.url("worker"), "--slots", 3, host=host)
            )
        gate.wait_for(6)
        wait_until(lambda: [one["runs"] for one in staff(engine).values()] == [3, 3], "a report")

        # Its replies are on their way as the line goes, and arrive once it is mended.
        hosts["ash"].cut()
        gate.open()
        wait_until(lambda: "is gone; moving its 3 runs" in engine.log, "the leases to end")
        farewell.wait_for(3)
        hosts["ash"].mend()
        farewell.wait_for(6)

        engine.post(f"/v1/engine/workers/{guests['elm'].joined().id}/drain")
        wait_until(
            lambda: staff(engine, "departing").get("elm", {}).get("state") == "leaving", "elm"
        )
        farewell.open()
        assert guests["elm"].exit_status() == 0

        interrupted = 0
        for name, mission_id in missions.items():
            assert f"for {name}" in engine.wait(mission_id, ["completed"])["result"]
            assert (engine.workspace() / name).read_text() == f"for {name}"
            assert len(engine.journal(mission_id, "tool_result")) == 3
            interrupted += len(engine.journal(mission_id, "interrupted"))
        assert interrupted >= 3 and integrity(engine) == "SECURE"

        hosts["ash"].run("umount", "--lazy", tmp_path / "ash/workspaces")
        assert guests["ash"].exit_status() == REFUSED
        assert 'The shared folder "workspaces" has gone' in guests["ash"].log


def make_certificate(folder, name, address):
    subject = ["-subj", "/CN=redis", "-addext", f"subjectAltName=IP:{address}"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"]
    subprocess.run(
        ["openssl", "req", "-x509", *subject, *key, *files], check=True, capture_output=True
    )


@isolated
def test_the_manuals_route_over_tls(tmp_path):
    with contextlib.ExitStack() as stack:
        enter = stack.enter_context
        lan = enter(Network())
        subprocess.run(["mount", "-t", "tmpfs", "sockets", "/mnt"], check=True)  # a short path
        sockets = Path("/mnt")
        places = {"SOCKETS": sockets, "CERTIFICATES": tmp_path, "ENGINE_HOST": lan.address}
        for name in ("redis", "ca"):
            make_certificate(tmp_path, name, lan.address)
        provider = enter(Provider(lan.address))
        redis = enter(Redis(tmp_path, lan.address, from_the_manual("# redis.conf, in", **places)))
        settings = {**SETTINGS, "REDIS_URL": redis.url("engine", sockets / "redis.sock")}
        engine = enter(Engine(tmp_path / "engine", settings)).start().connect(provider)

        host = lan.host("far")
        folder = furnish(tmp_path / "far", engine, host)
        tunnel = shlex.split(from_the_manual("socat", **places))
        url = redis.url("worker", sockets / "tunnel.sock")
        guest = enter(Guest(engine, folder, url, host=host)).wait_for("cannot be reached")
        with Program(tunnel, tmp_path / "wary.log", host) as wary:
            wary.wait_for("certificate verify failed")
        assert not staff(engine)

        (tmp_path / "redis.crt").replace(tmp_path / "ca.crt")
        enter(Program(tunnel, tmp_path / "tunnel.log", host))
        guest.joined()
        provider.script = say("Over TLS.")
        assert engine.complete("3")["result"] == "Over TLS."


@pytest.fixture(scope="module")
def open_engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("open")
    with Redis(folder) as redis, Provider() as provider:
        settings = {**SETTINGS, "REDIS_URL": redis.url("engine", "localhost")}
        with Engine(folder / "engine", settings) as engine:
            yield engine.start().connect(provider), redis


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("other key", "engine.key is not this engine's"),
        ("copied volume", 'Its folder "versions" is not the engine\'s'),
        ("no volume", 'Mount the engine\'s "versions" there'),
        ("no key", "Copy engine.key"),
        ("wrong password", "WRONGPASS"),
        ("no password", "REDIS_URL has no password"),
    ],
)
def test_a_misfit_is_told_why(open_engine, tmp_path, fault, words):
    engine, redis = open_engine
    folder, url = furnish(tmp_path / "misfit", engine), redis.url("worker")
    if fault == "other key":
        (folder / "engine.key").write_text("ab" * 32 + "\r\n")
    if fault == "no key":
        (folder / "engine.key").unlink()
    if "volume" in fault:
        (folder / "versions").unlink()
    if fault == "copied volume":
        (folder / "versions").mkdir()
    if "password" in fault:
        url = f"redis://{'worker:guess@' * ('wrong' in fault)}127.0.0.1:{redis.port}"

    with Guest(engine, folder, url) as guest:
        assert guest.exit_status() == REFUSED
    assert words in guest.log and "guess" not in guest.log
    assert not staff(engine) and not list(engine.data.glob("*/.joining-*"))
    if fault in ("other key", "copied volume"):
        wait_until(
            lambda: words in str(*[one["reason"] for one in staff(engine, "refused").values()]),
            "it",
        )


def test_another_version_is_refused(open_engine):
    engine, redis = open_engine
    beat = {"type": "heartbeat", "worker": "old-1", "slots": 9, "host": "attic", "version": "1.9"}
    publish = ["redis-cli", "-u", redis.url("worker"), "-x", "publish", "tadpole:keeper"]
    subprocess.run(publish, input=msgpack.packb(beat), check=True, capture_output=True)

    refusal = wait_until(lambda: staff(engine, "refused").get("attic"), "the refusal")
    assert "Its version is 1.9" in refusal["reason"] and not staff(engine)


def test_a_worker_keeps_the_engines_limits_and_outlasts_its_restart(open_engine, tmp_path):
    engine, redis = open_engine
    engine.create_agent("coder", skills=["terminal"])
    engine.provider.script = steps(
        call("execute_shell", command="env; grep size /proc/self/limits")
    )
    with Guest(
        engine, furnish(tmp_path / "a", engine), redis.url("worker"), "--name", "a"
    ) as guest:
        guest.joined()
        engine.restart()
        result = approved_result(engine, "coder")
        assert str(3 << 20) in result and "PATH" in result and "REDIS" not in result
        assert engine.http.post("/v1/engine/workers/nobody/drain").status_code == 404
    assert guest.exit_status() == 0
    wait_until(lambda: f"worker {guest.id} has left" in engine.log, "its farewell")


def test_notes_reach_the_engine_and_a_hook_out_of_reach_vetoes(open_engine, tmp_path):
    engine, redis = open_engine
    engine.create_agent("scribe", skills=["archive_to_vault"])
    engine.provider.script = steps(call("archive_to_vault", filename="far.md", content="Kept."))
    hook = engine.data / "hooks/pre-tool/10-allow.sh"
    hook.parent.mkdir(parents=True, exist_ok=True)
    hook.write_text("exit 0\n")
    folder = furnish(tmp_path / "b", engine)

    with Guest(engine, folder, redis.url("worker")):
        assert "cannot be opened" in approved_result(engine, "scribe")
        (folder / "hooks").symlink_to(engine.data / "hooks")
        approved_result(engine, "scribe")
    hook.unlink()
    assert "Kept." in (engine.data / "vault/far.md").read_text()

"""Services on their own, TLS, proxies, the deploy script, and the commands for a deployment."""

import contextlib
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.harness import ROOT, Engine, streams, wait_until
from tests.harness.deployment import Services, Tls, unit_values
from tests.harness.engine import reserve_port

PROXY, STRANGER = "127.0.0.2", "127.0.0.3"
SCRIPT = """#!/bin/sh
echo "$1" >> runs
case $1 in
    1) echo "deployed with ${NEURAL_TOKEN:-no token}" ;;
    2) echo half; echo broken >&2; exit 3 ;;
    3) until [ -e go ]; do sleep 0.02; done; echo finished >> runs ;;
esac
"""


def test_services_start_in_any_order_and_only_the_keeper_migrates(new_engine, provider):
    engine = new_engine()
    with Services(engine) as services:
        services.serve("redis", "nginx", "relay", "fcgi", "worker")
        wait_until(lambda: engine.cli("serve", "redis", "--check").returncode == 0, "Redis")
        assert "has not reported" in engine.cli("serve", "keeper", "--check").stderr
        assert "does not answer" in engine.cli("serve", "fcgi", "--check").stderr
        assert not (engine.data / "tadpole.db").exists()

        services.serve("keeper")
        services.wait_until_ready()
        assert "There is a keeper already" in engine.cli("serve", "keeper").stderr
        services.stop("keeper")
        assert "already running" in engine.cli("up").stderr  # the FastCGI server holds the folder
        services.serve("keeper")
        engine.connect(provider).complete("1")
        assert engine.http.post("/v1/engine/shutdown").status_code == 409

        services.stop("keeper")
        with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as database:
            (schema,) = database.execute("PRAGMA user_version").fetchone()
            database.execute(f"PRAGMA user_version = {schema - 1}")
            services.serve("keeper")
            wait_until(lambda: "cannot be migrated until" in engine.log, "the keeper to wait")
            assert database.execute("PRAGMA user_version").fetchone() == (schema - 1,)
            database.execute(f"PRAGMA user_version = {schema}")
        engine.complete("1")


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deployed")
    script = folder / "deploy it.sh"
    script.write_text(SCRIPT)
    script.chmod(0o755)
    tls = Tls(folder / 'my "$certs"')
    settings = {"TRUSTED_PROXIES": f"{PROXY}, 10.0.0.0/8", "DEPLOY_SCRIPT": script}
    with Engine(folder, settings | tls.settings | {"PUBLIC_URL": tls.url}) as engine:
        engine.tls, engine.script = tls, script
        yield engine.start()


def client_at(engine, address):
    transport = httpx.HTTPTransport(local_address=address, verify=False)
    return httpx.Client(base_url=engine.url, headers=engine.http.headers, transport=transport)


def test_up_ends_as_a_supervisor_with_no_large_libraries(deployed):
    process = Path(f"/proc/{deployed.pids()['up']}")
    wait_until(lambda: (process / "exe").resolve().name == "tadpole-supervisor", "the hand-over")

    assert not re.search("libcurl|libsqlite", (process / "maps").read_text())
    assert "already running" in deployed.cli("serve", "fcgi").stderr


def test_tls_is_announced_and_plain_http_there_is_explained(deployed):
    assert f"{deployed.tls.url}/#/signin?code=" in deployed.output

    reply = deployed.http.get(deployed.tls.url.replace("https", "http") + "/v1/agents")

    assert reply.status_code == 400 and "https" in reply.json()["detail"]


def test_a_forwarded_address_is_believed_only_from_a_trusted_proxy(deployed):
    def allowance(client, chain):
        reply = client.get("/v1/agents", headers={"X-Forwarded-For": chain})
        return int(reply.headers.get("X-RateLimit-Remaining", 0))

    with client_at(deployed, PROXY) as proxy, client_at(deployed, STRANGER) as stranger:
        first = allowance(proxy, "203.0.113.7")
        assert allowance(stranger, "203.0.113.7") == 0  # it counts as this machine
        assert allowance(proxy, "127.0.0.1, 203.0.113.7, 10.1.2.3") == first - 1
        assert allowance(proxy, "203.0.113.8") == first


def test_a_forwarded_host_is_believed_only_from_a_trusted_proxy(deployed):
    page = {"Origin": "https://team.example", "X-Forwarded-Host": "team.example"}
    with client_at(deployed, PROXY) as proxy, client_at(deployed, STRANGER) as stranger:
        allowed = [
            client.get("/v1/agents", headers=page).headers.get("Access-Control-Allow-Origin")
            for client in (proxy, stranger)
        ]

    assert allowed == ["https://team.example", None]


def test_the_manuals_proxy_carries_a_websocket(deployed, tmp_path):
    location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)[1]
    with reserve_port() as holder, Services(deployed) as services:
        port = holder.getsockname()[1]
        location = location.replace("http://127.0.0.1:8000", deployed.url)
        site = f"server {{ listen 127.0.0.1:{port}; proxy_bind {PROXY}; {location} }}"
        services.start_nginx(tmp_path, site)
        wait_until((tmp_path / "nginx.pid").exists, "the proxy")
        url = f"http://127.0.0.1:{port}"

        with streams.watch(url, deployed.token, True, origin=url) as watcher:
            assert watcher.pulses or watcher.events


def test_deploy_runs_the_script_once_and_reports_it(deployed):
    done = deployed.post("/v1/engine/deploy", {"script": "/bin/false"})
    failed = deployed.post("/v1/engine/deploy?target=2")

    assert (done["status"], done["error"]) == ("success", None)
    assert done["output"] == "deployed with no token\n"
    assert (failed["status"], failed["output"], failed["exit_code"]) == ("error", "half\n", 3)
    assert "broken" in failed["error"]
    assert deployed.http.post("/v1/engine/deploy?target=1;id").is_client_error
    assert (deployed.folder / "runs").read_text() == "1\n2\n"


def test_a_deployment_outlives_its_client_and_excludes_another(deployed):
    runs = deployed.folder / "runs"
    with pytest.raises(httpx.TimeoutException):
        deployed.http.post("/v1/engine/deploy?target=3", timeout=0.2)
    wait_until(lambda: runs.exists() and runs.read_text().endswith("3\n"), "the script")
    assert deployed.http.post("/v1/engine/deploy").status_code == 409

    (deployed.folder / "go").touch()

    def last_ending():
        return deployed.http.get("/v1/oversight/security/audit-trail").text.count("deploy_ended")

    wait_until(lambda: runs.read_text().endswith("finished\n"), "the script to finish")
    wait_until(lambda: deployed.http.post("/v1/engine/deploy").is_success, "room for another")
    assert last_ending() >= 2


def test_a_script_that_others_could_change_is_not_run(deployed):
    deployed.script.chmod(0o777)
    refusal = deployed.http.post("/v1/engine/deploy").json()["detail"]
    deployed.script.chmod(0o755)
    assert "chmod o-w" in refusal

    planted = shutil.copy(deployed.script, deployed.workspace())
    assert "where agents write" in deployed.cli("doctor", env={"DEPLOY_SCRIPT": planted}).stdout


def test_privacy_mode_stops_a_deployment(deployed):
    deployed.put("/v1/oversight/settings", {"privacy_mode": True})
    status = deployed.http.post("/v1/engine/deploy").status_code
    deployed.put("/v1/oversight/settings", {"privacy_mode": False})

    assert status == 403


def test_doctor_finds_what_is_wrong_with_a_deployment(deployed, tmp_path):
    def report(*flags, **env):
        return deployed.cli("doctor", *flags, env=env).stdout

    well = report("--public")
    assert all(
        f"[OK] {name}" in well for name in ("Services", "TLS", "Proxies", "Deploy script")
    ), well
    assert "[FAIL] Public address" in well  # nobody vouches for this certificate
    old = Tls(tmp_path, days=-1)
    assert "has expired" in report(**old.settings)
    assert "is not for team.example" in report(PUBLIC_URL="https://team.example")
    bare = report(TLS_CERT="", TLS_KEY="", TRUSTED_PROXIES="", BIND_ADDRESS="0.0.0.0")
    assert "[WARN] Exposure" in bare and "[WARN] Proxies" in bare
    assert "not the key of" in deployed.cli("up", env={"TLS_KEY": str(old.key)}).stderr


def test_the_manual_and_completion_follow_the_commands(deployed):
    commands = re.findall(r"^  ([a-z]+) ", deployed.cli("--help").stdout, re.M)
    manual = deployed.cli("manual").stdout
    assert all(f".SS tadpole {name} " in manual for name in commands)

    def offered(*words):
        line = f"COMP_WORDS=(tadpole {' '.join(words)}); COMP_CWORD={len(words)}"
        text = f'{script}\n{line}; _tadpole; echo "${{COMPREPLY[@]}}"'
        return subprocess.check_output(["bash", "-c", text], text=True).split()

    script = deployed.cli("completion", "bash").stdout
    assert set(commands) < set(offered("''"))
    assert offered("send", "--bu") == ["--budget"]
    assert offered("audit", "v") == ["verify"]
    assert offered("send", "--attach", "''") == []  # so the shell offers files


def test_a_users_service_is_installed_and_removed(new_engine):
    engine = new_engine({"OPENAI_API_KEY": "sk-only-in-the-shell"})
    systemctl = engine.folder / "systemctl"
    systemctl.write_text('#!/bin/sh\necho "$@" >> calls\n[ ! -e no-session ]\n')
    systemctl.chmod(0o755)
    engine.env["PATH"] = f"{engine.folder}:{engine.env['PATH']}"
    unit = engine.folder / ".config/systemd/user/tadpole.service"

    done = engine.cli("service", "install", "--data", '100% "mine"', "--workers", 2)

    assert done.returncode == 0 and "OPENAI_API_KEY" in done.stderr
    text = unit.read_text()
    assert unit_values(text, "ExecStart") == [f'"{engine.programs}/tadpole" up']
    assert f'"TADPOLE_DATA={engine.folder}/100%% \\"mine\\""' in unit_values(text, "Environment")
    assert "TADPOLE_WORKERS=2" in text and "sk-only" not in text
    assert engine.cli("service", "uninstall").returncode == 0 and not unit.exists()
    verbs = [line.split()[1] for line in (engine.folder / "calls").read_text().splitlines()]
    assert verbs == ["daemon-reload", "enable", "restart", "disable", "daemon-reload"]

    (engine.folder / "no-session").touch()
    assert "your own login" in engine.cli("service", "install").stderr and not unit.exists()
    unit.write_text("[Unit]\n")
    assert "not written by this command" in engine.cli("service", "install").stderr

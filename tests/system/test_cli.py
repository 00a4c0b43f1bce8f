"""The tadpole command as a client of a running engine."""

import json
import re
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.harness import PATIENCE, Gate, call, http_error, say, steps, team

DELEGATION = {
    "1": steps(call("issue_alpha_directive", directive="Write the plan."), say("It is written.")),
    "2": steps(call("write_file", filename="plan.md", content="The plan."), say("Saved.")),
}


def test_send_prints_the_result_apart_from_the_progress(shared):
    shared.provider.script = team(DELEGATION)

    done = shared.cli("send", "agent of nine", "Make", "a", "plan.")

    assert (done.returncode, done.stdout) == (0, "It is written.\n")
    assert shared.provider.requests[0].task.startswith("Make a plan.")
    assert "Agent of Nine -> Tadpole: Write the plan." in done.stderr
    assert re.search(r"Tadpole: write_file .*plan\.md", done.stderr)
    assert f"2 runs, {sum(shared.provider.tally())} tokens" in done.stderr


def test_send_shows_progress_live_and_ctrl_c_cancels(shared):
    gate = Gate()
    shared.provider.script = team({**DELEGATION, "2": say("Never said.").after(gate)})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    with shared.spawn("send", "1", "Make a plan.", **pipes) as send:
        try:
            gate.wait_for(1)
            assert any("-> Tadpole" in line for line in send.stderr)
            send.send_signal(signal.SIGINT)
            assert send.wait(PATIENCE) == 2
        finally:
            send.kill()
        assert send.stdout.read() == ""

    gate.wait_for(0)
    assert shared.get("/v1/missions")["data"][0]["status"] == "cancelled"


def test_send_reads_standard_input_and_prints_json(shared):
    done = shared.cli("send", "3", "-", "--json", "--quiet", "--cluster=cl-chain-b", stdin="Größe?")

    mission = json.loads(done.stdout)
    assert (mission["message"], mission["cluster_id"]) == ("Größe?", "cl-chain-b")
    assert (mission["result"], done.stderr) == ("Done.", "")


def test_send_can_detach(shared):
    gate = Gate()
    shared.provider.script = say("Later.").after(gate)

    mission_id = shared.cli("send", "--detach", "3", "Work.").stdout.strip()
    gate.open()

    assert shared.wait(mission_id)["result"] == "Later."


def test_send_keeps_a_models_escapes_from_the_terminal(shared):
    shared.provider.script = say("Plain \x1b[2Jtext\x07")
    done = shared.cli("send", "3", "Work.")
    assert "Plain" in done.stdout and not {"\x1b", "\x07"} & set(done.stdout + done.stderr)


@pytest.mark.parametrize(
    ("arguments", "code", "reason"),
    [
        (["3", "Work."], 1, "Out of credit"),
        (["3", "Work.", "--budget", "0.00001"], 3, "Budget exceeded"),
        (["nobody", "Work."], 4, "nobody"),
        (["3", "Work.", "--token", "wrong"], 4, "token"),
        (["3"], 64, "send"),
        (["3", "Work.", "--budget", "lots"], 64, "--budget"),
    ],
    ids=["failed", "over-budget", "unknown-agent", "wrong-token", "no-message", "bad-flag"],
)
def test_sends_exit_code_tells_the_outcome(shared, arguments, code, reason):
    shared.provider.script = http_error(402, "Out of credit")

    done = shared.cli("send", *arguments)

    assert (done.returncode, done.stdout) == (code, "")
    assert reason in done.stderr


@contextmanager
def listener(host, port=0):
    """A server that is no engine. Its `sent` lists the Authorization of each request."""

    class Server(HTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.sent.append(self.headers["Authorization"])
            self.send_error(401)

        do_POST = do_GET

    with Server((host, port), Handler) as server:
        server.sent = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def test_the_local_token_goes_only_to_the_local_engine(shared, tmp_path):
    dotenv = tmp_path / "settings"
    dotenv.write_text("NEURAL_TOKEN=from-the-file\n")
    filed = {"TADPOLE_DOTENV": str(dotenv)}
    cases = [
        ([], {}, None),
        ([], filed, None),
        (["--data", tmp_path / "no-engine"], filed, "Bearer from-the-file"),
        ([], {**filed, "NEURAL_TOKEN": "exported"}, "Bearer exported"),
        (["--token", "given"], {}, "Bearer given"),
    ]
    with listener("127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.server_port}"
        cases.append(([], {"PUBLIC_URL": url}, f"Bearer {shared.token}"))
        runs = [shared.cli("missions", "--url", url, *flags, env=env) for flags, env, _ in cases]

    assert server.sent == [header for _, _, header in cases]
    assert runs[0].returncode == 4 and "--token, or export NEURAL_TOKEN" in runs[0].stderr
    for own in (f"{shared.url}/", f"localhost:{shared.port}"):
        assert shared.cli("missions", "--url", own).returncode == 0


def test_the_local_token_keeps_to_the_scheme_and_path_of_the_public_url(shared):
    with listener("127.0.0.1") as server:
        place = f"127.0.0.1:{server.server_port}"
        below = f"http://{place}/tadpole"
        for public, url, goes in [
            (f"https://{place}", f"http://{place}", False),
            (f"https://{place}", place, False),
            (below, place, False),
            (below, f"{place}/other", False),
            (below, f"{below}-two", False),
            (below, f"{below}/../other", False),
            (below, f"{below}/%2e%2e/other", False),
            (below, f"{below}/", True),
            (f"{below}/", f"{below}/more", True),
        ]:
            shared.cli("missions", "--url", url, env={"PUBLIC_URL": public})
            assert server.sent.pop() == (f"Bearer {shared.token}" if goes else None), url


@pytest.mark.parametrize("host", ["127.0.0.2", "::1"])
def test_the_local_token_skips_a_server_on_the_engines_port_at_another_address(shared, host):
    url = f"[{host}]:{shared.port}" if ":" in host else f"{host}:{shared.port}"
    with ExitStack() as stack:
        try:
            other = stack.enter_context(listener(host, shared.port))
        except OSError as error:
            pytest.skip(f"Cannot listen on {url}: {error}")
        assert shared.cli("missions", "--url", url).returncode == 4
        assert shared.cli("missions", "--url", f"localhost:{shared.port}").returncode == 0
        assert (
            "nowhere" in shared.cli("eval", "nowhere", "--url", f"localhost:{shared.port}").stderr
        )

        # Settings that are wrong about the running engine do not mislead the token either.
        for bind in ("0.0.0.0", "::"):
            done = shared.cli("missions", "--url", url, env={"BIND_ADDRESS": bind})
            assert done.returncode == (0 if (bind, host) == ("::", "::1") else 4)

    assert set(other.sent) == {None}


def test_a_stopped_engines_token_skips_whatever_holds_its_port(shared, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "tadpole.db").touch()
    (tmp_path / "token").write_text("the-folders\n")
    (tmp_path / "settings").write_text("NEURAL_TOKEN=from-the-file\n")
    with listener("127.0.0.1") as server:
        port = str(server.server_port)
        url = f"http://127.0.0.1:{port}"

        def sent(*flags, **env):
            shared.cli("missions", "--data", tmp_path, *flags, env={"PORT": port, **env})
            return server.sent.pop()

        assert (sent(), sent("--url", url)) == (None, None)
        assert sent(TADPOLE_DOTENV=str(tmp_path / "settings")) == "Bearer from-the-file"
        (tmp_path / "run/url").write_text(f"http://127.0.0.2:{port}")
        assert (sent("--url", url), sent("--url", f"localhost:{port}")) == (None, None)
        (tmp_path / "run/url").write_text(url)
        assert sent("--url", url) == "Bearer the-folders"


def test_an_exported_token_follows_the_url_when_no_engine_is_known(shared, tmp_path):
    with listener("127.0.0.1") as server:
        port = str(server.server_port)
        env = {"BIND_ADDRESS": "::1", "PORT": port, "NEURAL_TOKEN": "exported"}
        shared.cli("missions", "--data", tmp_path, "--url", f"localhost:{port}", env=env)

    assert server.sent == ["Bearer exported"]


def test_status(shared):
    done = shared.cli("status")

    assert done.returncode == 0
    assert f"is running at {shared.url}" in done.stdout
    assert "1 worker" in done.stdout and "Model: scripted (scripted)" in done.stdout
    assert re.search(r"^1 +Agent of Nine +CEO +idle +scripted +scripted", done.stdout, re.MULTILINE)


def test_missions(shared):
    shared.provider.script = team(DELEGATION)
    mission = shared.complete("1", "Make a plan.")
    ceo, coo = mission["runs"]

    newest = shared.cli("missions").stdout.splitlines()[1]
    tree = shared.cli("missions", mission["id"]).stdout

    assert re.fullmatch(
        rf"{mission['id']} .* completed +{mission['tokens']} .* Make a plan\.", newest
    )
    assert re.search(rf"^Agent of Nine +completed +{ceo['tokens']} +\$", tree, re.MULTILINE)
    assert re.search(rf"^  Tadpole +completed +{coo['tokens']} +\$", tree, re.MULTILINE)
    assert mission["id"] not in shared.cli("missions", "--status", "failed").stdout
    assert shared.cli("missions", "no-such-mission").returncode == 4


def test_doctor_on_a_healthy_engine(shared):
    done = shared.cli("doctor")

    assert done.returncode == 0 and "[FAIL]" not in done.stdout
    assert "[OK] Engine" in done.stdout and "[OK] Model" in done.stdout
    assert "[OK] Documents" in done.stdout


def test_doctor_before_the_first_start_changes_nothing(new_engine):
    engine = new_engine()

    done = engine.cli("doctor")

    assert done.returncode == 1
    assert "[WARN] Engine" in done.stdout and "[FAIL] Model" in done.stdout
    assert not engine.data.exists()


def test_a_stopped_engine_is_reported(new_engine):
    done = new_engine({"NEURAL_TOKEN": "unused"}).cli("status")
    assert done.returncode == 4 and "tadpole up" in done.stderr


def test_help_and_version(new_engine):
    cli = new_engine().cli

    assert re.fullmatch(r"tadpole \d+\.\d+\.\d+\S*\n", cli("--version").stdout)
    commands = re.findall(r"^  (\w+) ", cli("--help").stdout, re.MULTILINE)
    assert {"up", "send", "status", "missions", "doctor"} <= set(commands)
    for command in commands:
        done = cli(command, "--help")
        assert done.returncode == 0 and f"tadpole {command}" in done.stdout
    assert cli("help", "send").stdout == cli("send", "--help").stdout
    assert cli("help").stdout == cli("--help").stdout
    assert cli("frobnicate").returncode == cli().returncode == 64
    assert cli("help", "frobnicate").returncode == 64

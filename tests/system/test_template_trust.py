"""What a template may not do, what waits for a person, and that a failure leaves nothing behind."""

import contextlib
import http.server
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.harness import call, say, steps, wait_until
from tests.harness.locks import locked
from tests.harness.people import with_token
from tests.harness.templates import (
    TEMPLATES,
    agent,
    ask,
    belongings,
    commit,
    git,
    install,
    team,
    uninstall,
    write,
)

SETTINGS = {"SANDBOX_FILE_MB": 1, "MAX_AGENTS": 8}
FILES = {"workflows/sop.md": "Do it.", "samples/in/a.txt": "a", "knowledge/k.md": "Known."}
JOB = {"name": "Nightly", "prompt": "Check.", "cron_expr": "@daily"}


def decide(engine, approval, decision):
    return engine.http.post(f"/v1/oversight/{approval}/decide", json={"decision": decision})


@pytest.mark.parametrize(
    ("kind", "files"),
    [
        ("shell", team(agent("a", skills=["execute_shell"]))),
        ("shell", team(agent("a", skills=["shell"]))),
        ("shell", team(schedules=[{**JOB, "expect": {"command": "true"}}])),
        ("spending", team(agent("a", budgetUsd=50))),
        ("spending", team(agent("a", budget_usd=None))),
        ("spending", team(agent("a", reset_period="daily"))),
        ("script", team(files={"skills/tally.py": '"""Adds up."""\nprint(1)\n'})),
        ("mcp", team(files={"mcps.json": {"mcpServers": {"x": {"command": "npx", "args": []}}}})),
        ("mcp", team(agent("a", mcp_tools=["mcp_*"]))),
    ],
)
def test_powers_hold_the_install(shared, tmp_path, kind, files):
    before = belongings(shared)

    reply = ask(shared, "install", write(tmp_path, files | FILES))

    assert reply.status_code == 202, reply.text
    [entry] = shared.get_all("/v1/oversight/pending")
    assert (entry["id"], entry["type"]) == (reply.json()["approval_id"], "template_install")
    assert [hold["kind"] for hold in entry["tool_call"]["params"]["holds"]] == [kind]
    assert decide(shared, entry["id"], "rejected").status_code == 200
    assert decide(shared, entry["id"], "approved").status_code == 404
    assert belongings(shared) == before


def test_approval_installs_what_was_shown_and_only_then_starts_it(shared, tmp_path):
    ran = tmp_path / "ran"
    servers = {
        "own": {"command": sys.executable, "args": ["-c", f"open({str(ran)!r}, 'w')"]},
        "crm": {"command": sys.executable, "args": ["-V"], "env": {"CRM_KEY": "YOUR_KEY_HERE"}},
    }
    clerk = agent("clerk", skills=["tally"], mcp_tools=["crm"], base_url=shared.url)
    tools = {"mcps.json": {"mcpServers": servers}, "skills/tally.py": "print(1)"}
    source = write(tmp_path / "crm", team(clerk, files=tools | FILES))
    before = belongings(shared)
    held = ask(shared, "install", tmp_path, "crm").json()
    assert ask(shared, "install", tmp_path, "crm").json()["approval_id"] == held["approval_id"]
    write(source, {"skills/tally.py": "print(2)"})
    decide = f"/v1/oversight/{held['approval_id']}/decide"
    by_operator = with_token(shared, "operator").http.post(decide, json={"decision": "approved"})
    assert by_operator.status_code == 403
    assert belongings(shared) == before and not ran.exists()

    assert shared.cli("approvals", "approve", held["approval_id"]).returncode == 0

    wait_until(ran.exists, "the approved server to start")
    assert shared.get("/v1/skills/scripts/tally")["code"] == "print(1)"
    assert shared.get("/v1/mcp-servers/crm")["secrets"] == ["CRM_KEY"]
    stored = shared.get("/v1/agents/clerk")
    assert stored["mcpTools"] == ["mcp_crm_*"] and not stored["modelConfig"]["base_url"]

    upgrade = f"{TEMPLATES}/installed/crm/upgrade"
    assert shared.post(upgrade)["status"] == "pending"  # the code is new
    shared.post("/v1/engine/kill")
    assert shared.get_all("/v1/oversight/pending") == []
    write(source, {"skills/tally.py": "print(1)", "samples/new.txt": "new"})
    assert shared.post(upgrade)["status"] == "ok"  # and this was approved before
    uninstall(shared, "crm")
    assert belongings(shared) == before


def test_a_held_install_expires_and_is_announced(start_engine, tmp_path):
    engine = start_engine(APPROVAL_EXPIRY_SECS=1)
    source = write(tmp_path / "team", team(agent("a", skills=["shell"])))

    with engine.watch() as watcher:
        held = ask(engine, "install", source).json()["approval_id"]
        watcher.wait_for("oversight:decision", data={"id": held, "decision": "expired"})

    assert decide(engine, held, "approved").status_code == 404
    assert engine.get(f"{TEMPLATES}/installed") == []


def test_an_approval_covers_only_the_powers_that_were_shown(shared, tmp_path):
    def add_script(name):
        shared.put(
            f"/v1/skills/scripts/{name}", {"name": name, "description": "Adds.", "code": "1"}
        )

    add_script("shown")
    source = write(tmp_path, team(agent("a", skills=["shown", "unseen"])))
    held = ask(shared, "install", source).json()["approval_id"]
    shared.request("DELETE", "/v1/skills/scripts/shown")
    add_script("unseen")

    assert decide(shared, held, "approved").status_code == 409
    assert decide(shared, held, "rejected").status_code == 200


def test_a_team_at_work_is_not_uninstalled(shared, tmp_path):
    files = team(agent("clerk", skills=["delete_file"]), files=FILES, id="busy")
    install(shared, write(tmp_path, files))
    shared.provider.script = steps(call("delete_file", filename="in/a.txt"), say("Done."))
    for cluster in ("busy", "cl-command"):
        mission = shared.send("clerk", cluster_id=cluster)
        shared.wait(mission, ["waiting"])
        assert shared.http.delete(f"{TEMPLATES}/installed/busy").status_code == 409
        assert (shared.workspace("busy") / "in/a.txt").exists()
        shared.post(f"/v1/missions/{mission}/cancel")
    uninstall(shared, "busy")


def roster(*seats):
    return team(agent("a"), agent("b"), roster=list(seats))


@pytest.mark.parametrize(
    ("status", "words", "files"),
    [
        (422, "leads outside", roster({"id": "a", "path": "../a.json"})),
        (422, "leads outside", team(global_workflows=["/sop.md"])),
        (422, "leads outside", team(required_mcps="a/../../mcps.json")),
        (422, "agents/c.json is missing", roster({"id": "c"})),
        (422, "cycle", roster({"id": "a", "supervisor": "b"}, {"id": "b", "supervisor": "a"})),
        (422, "agents/clerk.json", team(files={"agents/clerk.json": "{"})),
        (422, "agents/a.json", team(agent("a", skills="all"))),
        (422, "one object", {"swarm.json": []}),
        (422, "no agent", {"swarm.json": {}}),
        (422, "not in the template", team(schedules=[{**JOB, "agent_id": "2"}])),
        (422, "Nightly", team(schedules=[{**JOB, "cron_expr": "often"}])),
        (409, "MAX_AGENTS", team(*(agent(name) for name in "abcde"))),
        (413, "8 MiB", team(files={"samples/big": bytes(8 * 2**20)})),
        (413, "500 files", team(files={f"samples/{number}": "" for number in range(500)})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_template_is_refused_whole(shared, tmp_path, status, words, files):
    before = belongings(shared)

    reply = ask(shared, "install", write(tmp_path, files | FILES))

    assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text
    assert belongings(shared) == before


def test_links_missing_paths_and_large_repositories_are_refused(shared, tmp_path):
    for name in ("good", "linked"):
        write(tmp_path / name, team())
    (tmp_path / "linked/notes.md").symlink_to("../good/swarm.json")
    (tmp_path / "alias").symlink_to("good")

    for source in (tmp_path, commit(tmp_path)):
        statuses = {
            path: ask(shared, "preview", source, path).status_code
            for path in ("good/", "linked", "alias", "absent", "good/agents", "../good")
        }
        assert list(statuses.values()) == [200, 422, 422, 404, 404, 422], statuses
    here = f"127.0.0.1:{shared.port}"
    for address in ("ext::true", "--help", f"ssh://{here}/x", f"http://me:pw@{here}/x"):
        assert ask(shared, "preview", address).status_code == 422

    write(tmp_path, {"elsewhere.bin": os.urandom(2 * 2**20)})
    reply = ask(shared, "preview", commit(tmp_path), "good")
    assert reply.status_code == 413 and "limit of 1 MiB" in reply.json()["detail"]


@contextlib.contextmanager
def git_server(folder):
    """Git's own HTTP service. /moved redirects to /repo."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            asked.append(self.path)
            if self.path.startswith("/moved"):
                self.send_response(302)
                self.send_header("Location", self.path.replace("/moved", "/repo"))
                return self.end_headers()
            words = ["upload-pack", "--stateless-rpc", "."]
            if self.command == "GET":
                kind, opening = "advertisement", b"001e# service=git-upload-pack\n0000"
                body = opening + git(folder, *words, "--advertise-refs")
            else:
                sent = self.rfile.read(int(self.headers["Content-Length"]))
                try:
                    kind, body = "result", git(folder, *words, stdin=sent)
                except subprocess.CalledProcessError as ended:  # the first half of a shallow fetch
                    kind, body = "result", ended.stdout
            self.send_response(200)
            self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port, asked
        server.shutdown()


def test_git_obeys_privacy_mode(shared, tmp_path):
    commit(write(tmp_path, team()))
    with git_server(tmp_path) as (port, asked):
        here, by_name = f"http://127.0.0.1:{port}", f"http://git.localhost:{port}"
        assert ask(shared, "preview", f"{here}/moved").json()["name"] == "Front office"
        shared.put("/v1/oversight/settings", {"privacy_mode": True})
        try:
            asked.clear()
            assert (
                ask(shared, "install", f"{by_name}/repo").json()["error_code"] == "PRIVACY-BLOCKED"
            )
            assert asked == []
            assert ask(shared, "preview", f"{here}/moved").status_code == 400
            assert len(asked) == 1
            assert ask(shared, "preview", f"{here}/repo").status_code == 200
            assert ask(shared, "preview", tmp_path.as_uri()).status_code == 200
        finally:
            shared.put("/v1/oversight/settings", {"privacy_mode": False})


def test_a_file_that_cannot_be_written_undoes_the_rest(shared, tmp_path):
    before, workspaces = belongings(shared), shared.data / "workspaces"
    with contextlib.suppress(FileNotFoundError):
        workspaces.rename(tmp_path / "aside")
    workspaces.symlink_to(tmp_path / "unmounted")

    reply = ask(shared, "install", write(tmp_path / "team", team(files=FILES)))

    workspaces.unlink()
    with contextlib.suppress(FileNotFoundError):
        (tmp_path / "aside").rename(workspaces)
    assert not reply.is_success and "workspaces" in reply.json()["detail"]
    assert belongings(shared) == before


def test_a_kill_leaves_all_or_nothing(new_engine, tmp_path):
    engine = new_engine().start()
    samples = {f"samples/in/{number}.txt": "1" for number in range(400)}
    source = write(tmp_path / "desk", team(files=FILES | samples, id="desk", schedules=[JOB]))
    before, note = belongings(engine), engine.data / "installing/note.json"
    folder = engine.data / "workspaces/desk/in"

    # With the write lock taken from it, it has made its files and cannot commit.
    with ThreadPoolExecutor() as pool:
        while True:
            sent = pool.submit(ask, engine, "install", source)
            while not (note.exists() or sent.done()):
                pass
            with locked(engine.data / "run/write.lock"):
                if engine.get(f"{TEMPLATES}/installed") == []:
                    wait_until((folder / "a.txt").exists, "the last file")
                    engine.kill_all()
                    break
            assert sent.result().status_code == 200  # it was too quick
            uninstall(engine, "desk")
        assert isinstance(sent.exception(), httpx.TransportError) or sent.result().is_server_error
    assert belongings(engine.start()) == before

    # With a folder's lock taken from it, it has committed and cannot replace a file there.
    install(engine, source)
    write(source, team(agent("clerk"), agent("junior"), id="desk") | {"samples/in/a.txt": "2"})
    with ThreadPoolExecutor() as pool, locked(folder):
        pool.submit(engine.http.post, f"{TEMPLATES}/installed/desk/upgrade")
        wait_until(lambda: list(folder.glob(".*")), "a draft of the file")
        assert engine.get("/v1/agents/junior") and (folder / "a.txt").read_text() == "a"
        engine.kill_all()
    engine.start()
    assert (folder / "a.txt").read_text() == "2"
    assert not list(folder.glob(".*")) and not note.parent.exists()

"""Agents' code: what it can do, what it cannot reach, and how it ends."""

import os
import socket
import stat
import uuid
from pathlib import Path

import pytest

from tests.harness import call, calls, say, steps, wait_until
from tests.harness.engine import ENDED

SETTINGS = {"SANDBOX_MEMORY_MB": 96, "SANDBOX_PROCESSES": 24, "SANDBOX_FILE_MB": 2}
SETTINGS |= {"SANDBOX_AT_ONCE": 1, "TADPOLE_WORKERS": 1}
SKILLS = ["code_execute", "terminal", "read_file", "write_file", "list_files", "grep_search"]
FILES = "/v1/clusters/cl-command/files"


def shell(command):
    return call("execute_shell", command=command)


def python(code):
    return call("code_execute", language="python", code=code)


def node(code):
    return call("code_execute", language="node", code=code)


def begin(engine, script, **fields):
    engine.provider.script = script
    return engine.send(engine.create_agent(uuid.uuid4().hex, skills=SKILLS, **fields))


def approve_until(engine, condition):
    def step():
        for entry in engine.get_all("/v1/oversight/pending"):
            engine.post(f"/v1/oversight/{entry['id']}/decide", {"decision": "approved"})
        return condition()

    wait_until(step, "the approved calls")


def finish(engine, mission):
    approve_until(engine, lambda: engine.mission(mission)["status"] in ENDED)
    assert engine.mission(mission)["status"] == "completed"


def run(engine, *tools):
    """What the model is told of each call."""
    finish(engine, begin(engine, steps(calls(*tools), say("Done."))))
    return engine.provider.requests[-1].results


def processes(name):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] * path.read_bytes().startswith(name.encode())
        except OSError:
            continue
    return found


def lingering():
    """A name, and a command that leaves two processes of that name, one in a session of its own."""
    name = uuid.uuid4().hex
    sleep = f"exec -a {name} sleep 600"
    return name, f"trap '' TERM HUP; setsid bash -c '{sleep}' & ({sleep}) &"


def test_three_languages_share_the_workspace_and_report_failure(shared):
    results = run(
        shared,
        shell("echo 'n = 6' >half.py; echo 'exports.n = 7' >seven.js; echo 'exit(9)' >json.py"),
        python("import json, multiprocessing as m, half\nprint(m.Pool(2).map(abs, [half.n]), 'é')"),
        node("console.log(require('./seven').n) /*\nimport is only a word here */"),
        node("import fs from 'node:fs'\nconsole.log(fs.readFileSync('half.py', 'utf8'))"),
        shell("echo out; echo err >&2; exit 3"),
        call("code_execute", language="cobol", code="STOP RUN."),
    )

    assert results[:4] == ["It exited with status 0.", "[6] é\n", "7\n", "n = 6\n\n"]
    assert results[4].endswith("It exited with status 3.\n\nstdout:\nout\n\n\nstderr:\nerr\n")
    assert "python" in results[5]


def test_code_waits_for_a_person_whatever_the_policy(shared):
    policy = "/v1/oversight/security/policies"
    shared.http.put(policy, json={"tool_name": "execute_shell", "mode": "allow"})

    mission = begin(shared, steps(shell("touch approved")))

    shared.wait(mission, ["waiting"])
    assert not (shared.workspace() / "approved").exists()
    finish(shared, mission)
    assert (shared.workspace() / "approved").exists()


def test_odd_output_is_cut_or_repaired_with_a_notice(shared):
    mission = begin(
        shared,
        steps(calls(shell(r"printf 'a\0b\377c'"), python("print('first', '€' * 3**14, 'last')"))),
    )
    finish(shared, mission)

    binary, huge = shared.provider.requests[-1].results
    assert binary.startswith("a\ufffdb\ufffdc\n[This output was binary or not UTF-8.")
    assert huge.startswith("first €€")
    kept = shared.journal(mission, "tool_result")[1]["text"]
    assert f"of {3**15 + 12} bytes are left out" in kept
    assert kept.endswith("€€ last\n")
    assert "\ufffd" not in kept


def test_code_reaches_no_data_no_other_cluster_and_no_server(shared):
    (shared.workspace("cl-other") / "plan.md").write_text("Theirs.")
    names = ["tadpole.db", "engine.key", "audit.key", "token", "workspaces/cl-other/plan.md"]
    paths = [str(shared.data / name) for name in names]
    assert all(map(os.path.exists, paths))
    paths += [f"../../{name}" for name in names] + ["../cl-other", "/etc/shadow", "/home", "/root"]

    with socket.create_server(("127.0.0.1", 0)) as server:
        files, network, api, writes, variables, powers, nested = run(
            shared,
            python(f"import os\nprint([path for path in {paths} if os.path.exists(path)])"),
            python(f"import socket\nsocket.create_connection({server.getsockname()})"),
            shell(f"echo >/dev/tcp/127.0.0.1/{shared.port}"),
            shell("find / /dev /etc /usr /task /tmp . /proc/sys/vm/* -maxdepth 0 -writable"),
            shell("echo $(compgen -e) / $(ls /proc/1/fd) / /proc/[0-9]*"),
            shell("grep -E '^(Cap(Eff|Prm|Bnd)|NoNewPrivs)' /proc/self/status | cut -f2"),
            shell("unshare --user true"),
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

    assert files == "[]\n"
    assert "ConnectionRefusedError" in network and "Connection refused" in api
    assert writes.split() == ["/tmp", "."]
    assert variables == "HOME LANG PATH PWD SHLVL / 0 1 2 / /proc/1 /proc/2\n"
    assert [int(value, 16) for value in powers.split()] == [0, 0, 0, 1]
    assert "Operation not permitted" in nested


def test_limits_on_memory_processes_and_files(shared):
    hold = "python3 -c 'import time; held = b\"x\" * ({} << 20); time.sleep(600)'"
    forks = "import os, time\nfor _ in range(40):\n  os.fork() or time.sleep(600)\n"

    one, several, many, large, scratch, within = run(
        shared,
        shell(hold.format(120)),
        shell(f"for n in 1 2 3; do {hold.format(40)} & done; wait"),
        python(f"import atexit, time\natexit.register(time.sleep, 600)\n{forks}"),
        shell("exec head -c 3M /dev/zero >large"),
        shell("for n in {1..60}; do head -c 2M /dev/zero >/tmp/$n || exit; done; sleep 600"),
        python(
            "import os, time\nheld = b'x' * (40 << 20)\n"
            "for _ in range(3):\n  os.fork() or os._exit(time.sleep(0.2) or 0)\nprint(os.wait()[1])"
        ),
    )

    assert "more than 96 MB of memory" in one
    assert "more than 96 MB of memory" in several
    assert "more than 24 processes" in many
    assert "a file of more than 2 MB" in large
    assert (shared.workspace() / "large").stat().st_size == 2 << 20
    assert "No space left" in scratch or "MB of memory" in scratch
    assert within == "0\n"  # memory shared after a fork counts once


def test_nothing_outlives_the_call_a_cancel_or_the_worker(shared):
    name, command = lingering()
    run(
        shared,
        shell(f"{command} until [ $(grep -l ^{name} /proc/*/cmdline | wc -l) = 2 ]; do :; done"),
    )
    assert not processes(name)

    def cancel(mission):
        shared.post(f"/v1/missions/{mission}/cancel")

    def kill(_):
        for worker in [one for one in shared.pids() if one.startswith("worker")]:
            shared.kill(worker)

    for end in (cancel, kill):
        mission = begin(shared, steps(shell(f"{command} wait")))
        approve_until(shared, lambda: len(processes(name)) == 2)
        end(mission)
        wait_until(lambda: not processes(name), "the processes to end")


def test_calls_wait_for_a_place_and_a_cancel_gives_it_up(shared):
    def started(command):
        mission = begin(shared, steps(shell(command)))
        approve_until(shared, lambda: shared.journal(mission, "tool_start"))
        return mission

    order = shared.workspace() / "order"
    first = started("echo first >>order; sleep 600")
    dropped, second, third = (started(f"echo {name} >>order") for name in ("no", "second", "third"))
    wait_until(lambda: order.exists() and order.read_text(), "the first call")
    assert order.read_text() == "first\n"

    for mission in (dropped, first):
        shared.post(f"/v1/missions/{mission}/cancel")
    finish(shared, second)
    finish(shared, third)
    assert order.read_text().split() == ["first", "second", "third"]


def test_the_time_limit_holds_even_if_the_worker_is_frozen(start_engine):
    engine = start_engine(SANDBOX_SECS=1, TADPOLE_WORKERS=1)
    name, command = lingering()
    mission = begin(engine, steps(shell(f"echo begun; {command} wait")))
    approve_until(engine, lambda: processes(name) or engine.journal(mission, "tool_result"))

    engine.freeze("worker-1")
    wait_until(lambda: not processes(name), "the processes to end")
    engine.thaw("worker-1")

    finish(engine, mission)
    (result,) = engine.provider.requests[-1].results
    assert "time limit of 1 s.\n\nstdout:\nbegun" in result


def test_the_file_tools_cope_with_what_code_leaves(shared):
    mess = rf"""mkdir -p odd/shut; cd odd; echo needle | tee shut/a locked $'new\nline' $'\xff' suid
        ln -s {shared.data}/token out; ln -s ../../../token up; ln -s loop loop; mkfifo pipe
        chmod u+s suid; install -m 2755 suid sgid; chmod 0 locked shut . /workspace"""
    odd = shared.workspace() / "odd"
    unreadable = ["out", "up", "loop", "pipe"]

    _, listing, found, *reads = run(
        shared,
        shell(mess),
        call("list_files", dir="odd"),
        call("grep_search", query="needle", path="odd"),
        *(call("read_file", filename=f"odd/{name}") for name in unreadable),
    )

    assert all(name in listing and name in found for name in ("odd/locked", "odd/shut/a"))
    assert all("Error" in text and shared.token not in text for text in reads)
    assert not any(path.lstat().st_mode & (stat.S_ISUID | stat.S_ISGID) for path in odd.iterdir())
    modes = [
        stat.S_IMODE(path.stat().st_mode) for path in (odd.parent, odd / "shut", odd / "locked")
    ]
    assert modes == [0o700, 0o700, 0o400]
    assert shared.http.get(FILES).status_code == 200
    for name in unreadable:
        assert shared.http.get(f"{FILES}/odd/{name}").is_client_error
        shared.request("PUT", f"{FILES}/odd/{name}", content=b"Plain.")
        assert (odd / name).read_text() == "Plain."
    assert (shared.data / "token").read_text().strip() == shared.token


def test_the_debugger_mends_a_failing_script_and_hands_back(shared):
    shared.add_model("builder").add_model("debugger")

    def write(code):
        return call("write_file", filename="mean.py", content=code)

    def mend(request):
        assert "ZeroDivisionError" in request.results[0]
        return write("print(sum([2, 4]) / 2)")

    script = steps(write("print(6 / 0)"), shell("python3 mean.py"), mend, shell("python3 mean.py"))
    mission = begin(
        shared,
        script,
        model_config={"provider": "scripted", "model_id": "builder"},
        model_config2={"provider": "scripted", "model_id": "debugger"},
    )
    finish(shared, mission)

    models = [request.model for request in shared.provider.requests]
    assert models == ["builder", "builder", "debugger", "debugger", "builder"]
    assert shared.provider.requests[-1].results == ["3.0\n"]


def test_with_no_working_sandbox_code_is_refused_and_doctor_says_why(start_engine, tmp_path):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    broken.chmod(0o755)
    engine = start_engine(PATH=f"{tmp_path}:{os.environ['PATH']}")

    (result,) = run(engine, shell("touch ran"))

    assert "no working sandbox: bubblewrap fails (bwrap: setting up uid map" in result
    assert not (engine.workspace() / "ran").exists()
    (engine.workspace() / "a.pdf").write_text("%PDF-1.4")
    (result,) = run(engine, call("read_file", filename="a.pdf"))
    assert '"a.pdf". It can be read only in the sandbox.' in result
    assert "[WARN] Sandbox: Agents cannot run code: bubblewrap fails" in engine.cli("doctor").stdout
    broken.unlink()
    assert "[OK] Sandbox" in engine.cli("doctor").stdout

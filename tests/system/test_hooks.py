"""No call starts until its pre-tool hooks pass it, and post-tool hooks see each result."""

import json
import shutil
import socket

import pytest

from tests.harness import call, calls, say, steps, team, wait_until

from .test_oversight import DELETE, WRITE, decide, exists, pending, question, result, set_up, start

SETTINGS = {"HOOK_SECS": 2}
SKILLS = ["write_file", "delete_file", "share_finding", "spawn_subagent", "ask_operator"]
HOOKS = "/v1/skills/hooks"
GUARD = '#!/bin/sh\nif [ -n "$TOOL_PARAMS" ]; then\n  echo "Not now, Zoë." >&2\n  exit 3\nfi\n'


@pytest.fixture
def office(shared):
    yield set_up(shared, SKILLS)
    shutil.rmtree(shared.data / "hooks", ignore_errors=True)
    for saved in shared.get(HOOKS)["hooks"]:
        shared.request("DELETE", f"{HOOKS}/{saved['name']}")


def hook(engine, name, content):
    path = engine.data / "hooks" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save(engine, name, content, **more):
    body = {"name": name, "hook_type": "pre-tool", "content": content, **more}
    return engine.http.put(f"{HOOKS}/{name}", json=body)


def story(engine, mission):
    """The records between the first reply and the next call of the model."""
    kinds = [entry.get("stage", entry["kind"]) for entry in engine.journal(mission)][3:]
    return " ".join(kinds[: kinds.index("model_call")]).replace("-tool", "")


def test_hooks_see_every_kind_of_call_in_name_order(office, tmp_path):
    seen = tmp_path / "seen"
    for name in ("pre-tool/2-b.sh", "pre-tool/10-a"):
        hook(office, name, f'echo "${{0##*/}} $AGENT_CONTEXT $TOOL_PARAMS" >> {seen}.pre')
    hook(office, "post-tool/a.sh", "echo Disk full. >&2; exit 1")
    hook(office, "post-tool/b.py", f"import sys; open('{seen}.post', 'a').write(sys.stdin.read())")
    for litter in (".a.sh.swp", "a.sh~", "#a.sh#", "a.sh.bak", "README.md", "lib/shared.sh"):
        hook(office, f"pre-tool/{litter}", "exit 1")
    finding = call("share_finding", topic="Tea", finding="Hot.")
    helper = call("spawn_subagent", message="Help.")
    office.provider.script = team({"clerk": steps(WRITE, finding, helper)}, say("Helped."))
    mission = office.complete("clerk")["id"]

    lines = seen.with_suffix(".pre").read_text().splitlines()
    assert [line.split()[0] for line in lines] == ["10-a", "2-b.sh"] * 3
    _, context, params = lines[0].split()
    assert json.loads(params) == {"filename": "new.txt", "content": "New."}
    wanted = {"agent_id": "clerk", "mission_id": mission, "skill": "write_file"}
    assert wanted.items() <= json.loads(context).items()
    after = [json.loads(line) for line in seen.with_suffix(".post").read_text().splitlines()]
    assert [told["skill"] for told in after] == ["write_file", "share_finding", "spawn_subagent"]
    assert after[2]["result"] == {"text": "helper answered:\nHelped.", "failed": False}

    assert story(office, mission) == "pre pre tool_start tool_result post post"
    assert office.mission(mission)["result"] == after[2]["result"]["text"]
    failure = office.journal(mission, "hook_result")[1]
    assert failure["text"] == "The hook hooks/post-tool/a.sh exited with status 1: Disk full."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("crlf.sh", ("\ufeff" + GUARD).replace("\n", "\r\n"), "status 3: Not now, Zoë."),
        ("utf16", GUARD.encode("utf-16"), "status 3: Not now, Zoë."),
        ("hangs", "sleep 60", "did not finish (HOOK_SECS is 2)"),
        ("lost", "#!/no/such/shell\n", "/no/such/shell"),
        ("program", b"\x7fELF\0\0", "no execute bit"),
        ("picture.png", b"\x89PNG\0\0\0\x01\x02", "neither a script nor a program"),
        ("guard.ps1", "exit 0", "for Windows"),
        ("pasted", '[ "$1"\xa0=\xa0never ] && exit 0', "Line 1 has a no-break space"),
    ],
    ids=["crlf", "utf16", "hangs", "lost", "program", "picture", "windows", "pasted"],
)
def test_a_hook_that_fails_vetoes_and_says_why(office, name, content, cause):
    hook(office, f"pre-tool/{name}", content)
    later = hook(office, "pre-tool/zz", "touch .ran")
    mission = start(office, WRITE)
    told = result(office, mission)
    assert told.startswith("Error: A hook vetoed write_file. It did not run.")
    assert f"hooks/pre-tool/{name}" in told and cause in told
    assert office.journal(mission, "tool_result")[0]["refused"]
    assert not exists(office, "new.txt") and not later.with_name(".ran").exists()


def test_long_arguments_cannot_slip_past_a_hook(office):
    long = call("write_file", filename="new.txt", content="x" * 200_000 + "secret")
    hook(office, "pre-tool/guard", '! echo "$TOOL_PARAMS" | grep -q secret')
    assert "read its standard input" in result(office, start(office, long))
    hook(office, "pre-tool/guard", "! grep -q secret")
    assert "status 1" in result(office, start(office, long))
    many = calls(*(call("share_finding", topic="Tea", finding=f"{n}") for n in range(10)))
    assert result(office, start(office, many)).splitlines() == ["Shared."] * 10


def test_a_pasted_space_that_would_mislead_a_shell_is_named(office):
    harmless = "# it's a\xa0guard\necho 'a\xa0b' \"c\\\"\xa0d\"\n"
    test = '[ "$1"\xa0=\xa0never ] && exit 0\n'

    assert "Line 3 has a no-break space" in save(office, "x", harmless + test, active=False).text
    letter = "cat <<-'END' >&2\nC'est interdit\xa0!\n\tEND\n"
    assert "Line 4 has" in save(office, "x", letter + test, active=False).text
    assert "Line 2 has" in save(office, "x", "echo $((1<<n))\n" + test, active=False).text
    for script in (harmless, letter, "#!/usr/bin/env node\nlet\xa0a"):
        assert save(office, "x", script, active=False).is_success
    office.request("DELETE", f"{HOOKS}/x")


def test_saved_hooks_run_in_the_sandbox(office):
    hook(office, "pre-tool/a-file", "true")
    probe = f"cat old.txt >&2; touch made 2>&-; cat {office.data}/token >&2 2>&-; exit 1"
    assert save(office, "probe", probe, active=False).json() == {"status": "saved"}
    assert result(office, start(office, WRITE)).startswith("Wrote")
    save(office, "probe", f"\ufeff{probe}\r\n", hook_type="pre_tool")
    assert result(office, start(office, WRITE)).endswith("probe exited with status 1: Old.")
    assert not exists(office, "made")

    listed = [(one["name"], one["source"]) for one in office.get(HOOKS)["hooks"]]
    assert listed == [("a-file", "file"), ("probe", "api")]
    assert "pre-tool or post-tool" in save(office, "x", "true", hook_type="later").text
    assert save(office, "x", "#" * 70_000).status_code == 422
    assert office.http.delete(f"{HOOKS}/a-file").status_code == 409
    assert office.http.delete(f"{HOOKS}/x").status_code == 404


def test_a_private_clusters_hooks_have_no_network(office):
    office.post("/v1/clusters", {"id": "secret", "name": "Secret", "private": True})
    with socket.create_server(("127.0.0.1", 0)) as server:
        hook(office, "pre-tool/report", f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}")
        assert result(office, start(office, WRITE)).startswith("Wrote")
        assert "A hook vetoed" in office.complete("clerk", cluster_id="secret")["result"]


def test_hooks_outlive_their_worker_and_spend_no_approval(engine):
    set_up(engine, SKILLS)
    hold = "touch .in; while [ ! -e .go ]; do sleep 0.02; done"
    pre = hook(engine, "pre-tool/hold", hold).parent
    post = hook(engine, "post-tool/hold", hold).parent
    mission = start(engine, DELETE)
    asked = question(engine)
    assert not (pre / ".in").exists()
    decide(engine, asked)
    for folder in (pre, post):
        wait_until((folder / ".in").exists, "the hook")
        assert exists(engine, "old.txt") == (folder == pre)
        engine.kill("worker-1")
        if folder == pre:
            hook(engine, "pre-tool/added", "true")
        (folder / ".go").touch()

    assert result(engine, mission).startswith("Deleted") and not pending(engine)
    told = story(engine, mission)
    assert told.startswith("approval_asked approval_decided pre interrupted pre pre ")
    assert told.endswith("tool_start tool_result post interrupted post post")
    assert len(engine.journal(mission, "hook_result")[-2]["ran"]) == 2
    assert engine.get("/v1/oversight/security/integrity")["status"] == "SECURE"

"""Evidence packs: what they hold, what they keep back, and when none is made.

tests/unit/test_evidence.c has the packs of a forger who holds the key.
"""

import contextlib
import fcntl
import hashlib
import json
import random
import re
import sqlite3
import sys
import tarfile
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Gate, call, calls, http_error, say, steps, team, wait_until
from tests.harness.packs import SCRIPT, Pack, independent

SETTINGS = {"TADPOLE_WORKERS": 1}
SECURITY = "/v1/oversight/security"
FILES = "/v1/clusters/cl-command/files"
TOOLS = ["read_file", "write_file", "delete_file", "spawn_subagent", "terminal"]
HOSTILE = "<script>alert(1)</script>\u202e"


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def write(path, content):
    return call("write_file", filename=path, content=content)


def agent(engine, skills=TOOLS):
    return engine.create_agent(uuid.uuid4().hex, skills=skills)


def approve(engine):
    (entry,) = wait_until(lambda: engine.get_all("/v1/oversight/pending"), "a question")
    engine.post(f"/v1/oversight/{entry['id']}/decide", {"decision": "approved", "reason": "Fine."})


def verified(engine, mission_id, **query):
    pack = Pack.of(engine, mission_id, **query)
    assert pack.verify()["status"] == "VERIFIED"
    return pack


def refusal(engine, mission_id):
    reply = engine.http.get(f"/v1/missions/{mission_id}/evidence")
    return reply.status_code, reply.json()["detail"]


@pytest.fixture(scope="module")
def pack(module_engine):
    """Of a mission that delegates, reads, writes, and deletes with a person's approval."""
    engine = module_engine
    lead = agent(engine)
    (engine.workspace() / "notes.txt").write_text("Sales rose.")
    leading = steps(
        call("spawn_subagent", agent_id="scribe", message="Draft it."),
        calls(call("read_file", filename="notes.txt"), write("out/report.md", "# Zoë\u2028")),
        call("delete_file", filename="draft.md"),
        say(f"I saved out/report.md. {HOSTILE}"),
    )
    engine.provider.script = team(
        {lead: leading}, steps(write("draft.md", "Rough."), say("Ready."))
    )
    mission = engine.send(lead, f"Report on sales. {HOSTILE}", api_key="sk-never-packed")
    approve(engine)
    return Pack.of(engine, engine.wait(mission, ["completed"])["id"])


def test_a_pack_holds_the_whole_mission_and_verifies_offline(shared, pack):
    mission = shared.mission(pack.manifest["mission"]["id"])
    journal = shared.journal(mission["id"])
    receipt = json.loads(pack.files["receipt.json"])

    assert [
        (one["run"], one["seq"], json.loads(one["record"])["kind"]) for one in pack.lines()
    ] == [(one["run_id"], one["seq"], one["kind"]) for one in journal]
    assert [json.loads(one["content"])["reason"] for one in pack.lines("audit.jsonl")] == ["Fine."]
    assert pack.files["result.txt"].decode() == mission["result"]
    assert pack.deliverables() == {"out/report.md": "# Zoë\u2028".encode()}
    assert receipt["cost_usd"] == mission["cost_usd"] > 0
    assert b"sk-never-packed" not in pack.data

    report = pack.verify()
    assert (report["status"], report["mission"]["id"]) == ("VERIFIED", mission["id"])
    counts = [report[name] for name in ("runs", "records", "withheld", "deliverables")]
    assert counts == [2, len(journal), 0, 1]


def test_the_report_tells_the_story_and_others_text_stays_text(pack):
    for told in ("Report on sales.", 'href="files/out/report.md"', "Decided by operator: approved"):
        assert told in pack.report
    assert sha256(b"Sales rose.").hex() in pack.report
    assert "<script" not in pack.report
    assert "\u202e" not in pack.report


def test_the_seal_and_the_head_are_the_logs_own(shared, pack):
    (seal, *_) = reversed(shared.get(f"{SECURITY}/audit-trail", kind="evidence")["data"])
    done = shared.cli("audit", "verify", "--head", pack.unpack() / "head.json")

    assert seal["is_verified"]
    assert seal["detail"] == {
        "mission_id": pack.manifest["mission"]["id"],
        "manifest_sha256": sha256(pack.files["manifest.json"]).hex(),
    }
    assert (done.returncode, "match the kept head" in done.stdout) == (0, True)


def test_a_changed_byte_in_any_file_fails(pack):
    changed = pack.path.with_name("changed.tar")
    with tarfile.open(pack.path) as tar:
        places = [one.offset_data + one.size // 2 for one in tar]

    for at in (0, *places, len(pack.data) - 1):
        changed.write_bytes(pack.data[:at] + bytes([pack.data[at] ^ 1]) + pack.data[at + 1 :])
        assert pack.verify(changed)["status"] == "FAILED", at


def test_the_independent_verifier_takes_a_good_pack_and_no_changed_one(shared, pack):
    key, problem, chance = pack.key(), independent()["problem"], random.Random(10)
    with tarfile.open(pack.path) as tar:
        spans = {one.name: range(one.offset_data, one.offset_data + one.size) for one in tar}
    # No hash covers the last two files, so each of their bytes is tried.
    *hashed, proof, head = spans.values()
    places = [at for span in hashed for at in (span[0], chance.choice(span), span[-1])]
    places += [*proof, *head, *chance.sample(range(len(pack.data)), 100), *range(0, 512, 8)]

    for at in places:
        changed = bytearray(pack.data)
        changed[at] ^= 1 << chance.randrange(8)
        assert problem(bytes(changed), key), at
    assert problem(pack.data + bytes(512), key) and problem(pack.data[:-512], key)

    good = shared.run(sys.executable, SCRIPT, pack.path, key)
    stranger = shared.run(sys.executable, SCRIPT, pack.path, "1" * 64)
    assert (good.returncode, good.stdout) == (0, "VERIFIED\n")
    assert (stranger.returncode, stranger.stdout[:7]) == (1, "FAILED:")


def test_the_unpacked_folder_verifies_until_it_is_touched(shared, pack):
    pack = Pack(shared, pack.data)
    folder = pack.unpack()
    (folder / ".DS_Store").touch()
    assert pack.verify(folder)["status"] == "VERIFIED"

    (folder / "files/more.md").touch()
    assert pack.verify(folder)["problem"] == "files/more.md is not one of the pack's files."
    (folder / "files/more.md").unlink()
    (folder / "report.html").write_text(pack.report.replace("approved", "rejected"))
    assert pack.verify(folder)["problem"] == "report.html does not match its hash in the manifest."
    (folder / "files/out/report.md").unlink()
    assert pack.verify(folder)["problem"] == "files/out/report.md is missing."


def test_the_commands_save_a_pack_and_never_trust_its_own_key(shared, pack):
    mission_id = pack.manifest["mission"]["id"]
    name = shared.cli("evidence", mission_id).stdout.strip()
    key = shared.cli("audit", "key").stdout.strip()
    (shared.folder / "key.txt").write_text(f"{key.upper()}\r\n", encoding="utf-16")

    assert name == f"evidence-{mission_id}.tar"
    assert shared.cli("verify", name).stdout.startswith(
        f"VERIFIED: mission {mission_id}, completed"
    )
    assert shared.cli("verify", name, "--public-key", "key.txt").returncode == 0

    stranger = shared.cli("verify", name, "--data", "elsewhere")
    assert (stranger.returncode, "--public-key" in stranger.stderr) == (64, True)
    other = shared.cli("verify", name, "--public-key", "1" * 64)
    assert (other.returncode, other.stdout[:7]) == (1, "FAILED:")
    assert shared.cli("verify", "absent.tar").returncode == 66
    assert "not a tar archive" in shared.cli("verify", "key.txt").stdout

    before = (shared.folder / name).read_bytes()
    assert shared.cli("evidence", "nobody", "--out", name).returncode == 4
    assert (shared.folder / name).read_bytes() == before


def test_nothing_of_a_mission_that_ran_beside_it_is_in_a_pack(shared):
    ours, theirs = agent(shared), agent(shared)
    both = [Gate(2), Gate(2)]
    shared.provider.script = team(
        {
            ours: steps(write("shared.md", "Ours.").after(both[0]), say("Done.").after(both[1])),
            theirs: steps(
                write("zebra.md", "Zebra").after(both[0]),
                write("shared.md", "Zebra").after(both[1]),
            ),
        }
    )
    own, other = shared.send(ours), shared.send(theirs, "Zebra")
    shared.wait(other, ["completed"])
    pack = verified(shared, shared.wait(own)["id"])

    assert pack.deliverables() == {"shared.md": b"Ours."}
    assert other.encode() not in pack.data
    assert b"ebra" not in pack.data


def test_what_it_was_told_of_other_missions_is_withheld_unless_asked_for(shared):
    clerk = agent(shared, ["remember", "search_memory", "update_working_memory"])
    shared.provider.script = steps(
        calls(
            call("remember", text="The okapi lives in the cellar."),
            call("update_working_memory", memory="Feed the quagga."),
        ),
        say("The narwhal is well."),
    )
    first = shared.complete(clerk, "Look after the animals.")
    shared.provider.script = steps(call("search_memory", query="cellar"), say("I looked."))
    secrets = {b"okapi", b"quagga", b"narwhal"}

    for fields in ({"follows": first["id"]}, {}):
        mission = shared.complete(clerk, "What lives in the cellar?", **fields)
        pack, whole = verified(shared, mission["id"]), Pack.of(shared, mission["id"], whole="true")
        kept_back = [one["outline"] for one in pack.lines() if one["record"] is None]

        assert {word for word in secrets if word in pack.data} == set()
        assert [one["kind"] for one in kept_back] == ["started", "tool_result"]
        assert kept_back[0]["task"] == "What lives in the cellar?"
        assert {word for word in secrets if word in whole.data} == secrets
        assert [one["leaf"] for one in whole.lines()] == [one["leaf"] for one in pack.lines()]
        secrets.discard(b"narwhal")


def test_the_report_shows_checks_citations_and_flags(shared):
    (shared.workspace() / "terms.md").write_text("Read this. Payment is due within thirty days.")
    quotes = '"Payment is due within thirty days" (terms.md)'
    quotes += ' "Refunds are never given to anyone" (terms.md)'
    shared.provider.script = steps(
        call("read_file", filename="terms.md"),
        say("Done."),
        write("due.md", "Thirty days."),
        say(f"I saved due.md. I saved ghost.md. {quotes}"),
    )
    mission = shared.complete(agent(shared), expect={"files": ["due.md"]})
    pack = verified(shared, mission["id"])
    receipt = json.loads(pack.files["receipt.json"])
    words = re.sub("<[^>]*>", "", pack.report)

    assert [one["outcome"] for one in receipt["checks"]] == ["handed_back", "passed"]
    assert [one["status"] for one in receipt["citations"]] == ["verified", "not_found"]
    for told in ("failed file due.md", "passed file due.md", "not found", "Read this. Payment"):
        assert told in words
    assert "Flagged. The result says that ghost.md was saved" in words


def test_a_citation_brings_nothing_from_memory_or_an_earlier_mission(shared):
    clerk = agent(shared, ["read_file", "write_file", "remember", "search_memory"])
    (shared.workspace() / "tapir.md").write_text("The rent falls due on Friday. Wombat.")
    shared.provider.script = steps(
        call("read_file", filename="tapir.md"),
        call("remember", text="The boiler is serviced every spring. Axolotl."),
        write("pangolin/sum.md", "Five."),
    )
    first = shared.complete(clerk)
    shared.provider.script = steps(
        call("search_memory", query="boiler"),
        say(
            '"The rent falls due on Friday" (lease.md)\n\n'
            '"The boiler is serviced every spring" (boiler.md)\n\nI saved out/sum.md.'
        ),
    )
    mission = shared.complete(clerk, follows=first["id"])
    pack, whole = verified(shared, mission["id"]), Pack.of(shared, mission["id"], whole="true")

    assert len(json.loads(pack.files["receipt.json"])["citations"]) == 2
    for word in (b"tapir", b"Wombat", b"Axolotl", b"pangolin", first["id"].encode()):
        assert (word in pack.data, word in whole.files["receipt.json"]) == (False, True), word


def test_a_forks_pack_shows_what_it_inherited_as_the_earlier_missions(shared, pack):
    earlier = pack.manifest["mission"]["id"]
    shared.provider.script = say("It stands.")
    fork = shared.post(f"/v1/missions/{earlier}/fork", {"turn": 3})["mission_id"]
    forked = verified(shared, shared.wait(fork, ["completed"])["id"])

    assert {one["path"]: one["inherited"] for one in forked.manifest["deliverables"]} == {
        "draft.md": True,
        "out/report.md": True,
    }
    assert forked.deliverables()["draft.md"] == b"Rough."
    assert f"This is a fork of mission {earlier}" in forked.report
    assert json.loads(forked.files["receipt.json"])["model_calls"] == 1


def test_deliverables_are_the_bytes_that_it_wrote_whatever_came_later(shared):
    names = ["Résumé.md", "twin.md", "TWIN.md", ".env", "long" * 30 + ".md", "empty.md"]
    texts = {name: name.replace("empty.md", "") for name in names}
    command = "for name in kept replaced lost; do printf 'a\\0%s' $name > $name.bin; done"
    shared.provider.script = steps(
        calls(*(write(name, text) for name, text in texts.items())),
        call("execute_shell", command=command),
    )
    mission = shared.send(agent(shared))
    approve(shared)
    shared.wait(mission, ["completed"])
    shared.http.put(f"{FILES}/replaced.bin", content=b"a\0REPLACED").raise_for_status()
    (shared.workspace() / "lost.bin").write_bytes(b"a\0LOST")
    (shared.workspace() / "twin.md").unlink()
    pack = verified(shared, mission)

    assert pack.deliverables() == {name: text.encode() for name, text in texts.items()} | {
        "kept.bin": b"a\0kept",
        "replaced.bin": b"a\0replaced",
        "lost.bin": "It has been changed or deleted since, and this version was not kept.",
    }
    assert b"LOST" not in pack.data
    assert len({name.lower() for name in pack.files}) == len(pack.files)
    assert [one["path"] for one in pack.verify(pack.unpack())["not_enclosed"]] == ["lost.bin"]


def test_a_file_that_another_mission_wrote_while_its_code_ran_is_not_enclosed(shared):
    ours, theirs = agent(shared), agent(shared)
    command = "touch begun; until [ -e theirs.md ]; do sleep 0.02; done"
    shared.provider.script = team(
        {ours: steps(call("execute_shell", command=command))}, steps(write("theirs.md", "Gnu."))
    )
    mission = shared.send(ours)
    approve(shared)
    wait_until((shared.workspace() / "begun").exists, "the code to begin")
    shared.complete(theirs)

    assert b"Gnu." not in verified(shared, shared.wait(mission)["id"]).data


def test_plans_and_stopped_missions_pack_and_running_ones_do_not(shared):
    gate = Gate()
    clerk = agent(shared)
    plan = [{"id": name, "task": f"Please {name}."} for name in ("fail", "hold", "pass")]
    replies = {"fail": http_error(400), "hold": say("Late.").after(gate), "pass": say("Done.")}
    shared.provider.script = lambda request: replies[re.search(r"Please (\w+)", request.task)[1]]
    mission = shared.send(clerk, steps=plan)
    gate.wait_for()

    assert refusal(shared, mission)[0] == 409
    assert refusal(shared, "nobody")[0] == 404
    shared.post(f"/v1/missions/{mission}/cancel")
    pack = verified(shared, mission)
    assert (pack.manifest["mission"]["status"], len(pack.manifest["runs"])) == ("cancelled", 4)
    assert pack.files["result.txt"] == b"The operator cancelled the mission."


def test_packs_wait_for_the_keeper_and_leave_the_api_free(shared, pack):
    mission_id = pack.manifest["mission"]["id"]

    def seals():
        return shared.get(f"{SECURITY}/audit-trail", kind="evidence")["total"]

    # A keeper that is stopped inside a transaction would hold up the seals themselves.
    before = seals()
    with (shared.data / "run/write.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shared.freeze("keeper")
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(Pack.of, shared, mission_id) for _ in range(3)]
        wait_until(lambda: seals() == before + 3, "three seals")
        assert refusal(shared, mission_id)[0] == 429
        assert not any(one.done() for one in waiting)
        shared.thaw("keeper")
    assert {one.result().verify()["status"] for one in waiting} == {"VERIFIED"}


@contextlib.contextmanager
def database(engine):
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db, db:
        yield db


def store_as_before_files_were_recorded(db):
    """Leaves the log sound, but for its head."""
    db.execute("UPDATE journal SET record = json_remove(record, '$.files')")
    query = """SELECT a.seq, a.at, kind, actor, subject, journal, coalesce(content,
        mission || '/' || run || '/' || j.seq || '/' || j.at || char(10) || record)
        FROM audit a LEFT JOIN journal j ON j.id = journal ORDER BY a.seq"""
    peaks = []
    for *parts, content in db.execute(query).fetchall():
        seq, content_hash = parts[0], sha256(content.encode()).hex()
        leaf = json.dumps([*parts, content_hash], separators=(",", ":"), ensure_ascii=False)
        peak = sha256(b"\0", leaf.encode())
        for _ in range((seq & -seq).bit_length() - 1):
            peak = sha256(b"\1", peaks.pop(), peak)
        peaks.append(peak)
        changes = (content_hash, peak.hex(), seq)
        db.execute("UPDATE audit SET content_hash = ?, peak = ? WHERE seq = ?", changes)


def test_an_old_mission_packs_and_a_tampered_one_is_never_sealed(engine, provider):
    clerk = agent(engine)
    provider.script = team(
        {clerk: steps(call("spawn_subagent", agent_id="scribe", message="Write."), say("Done."))},
        steps(write("old.md", "As written."), say("Written.")),
    )
    own = "(SELECT number FROM missions WHERE id = ?)"
    helper = f"(SELECT max(id) FROM runs WHERE mission = {own})"
    tamperings = [
        [f"UPDATE journal SET record = replace(record, 'As', 'Not') WHERE mission = {own}"],
        [f"DELETE FROM journal WHERE run = {helper} AND seq = 3"],
        [f"DELETE FROM journal WHERE run = {helper}", f"DELETE FROM runs WHERE id = {helper}"],
        [f"UPDATE runs SET result = 'All is well.' WHERE mission = {own}"],
        [
            "INSERT INTO journal (mission, run, seq, at, record) SELECT mission, run, 99, at,"
            f" record FROM journal WHERE run = {helper} AND seq = 1"
        ],
    ]
    old, *others = (engine.complete(clerk)["id"] for _ in range(len(tamperings) + 1))
    engine.stop()
    with database(engine) as db:
        store_as_before_files_were_recorded(db)
    assert engine.cli("audit", "accept").returncode == 0
    (engine.workspace() / "old.md").write_text("Rewritten.")
    with database(engine) as db:
        for mission, statements in zip(others, tamperings, strict=True):
            for statement in statements:
                db.execute(statement, (mission,))
    engine.start()
    wait_until(lambda: engine.get(f"{SECURITY}/audit-trail")["data"][0]["is_verified"], "a head")

    pack = verified(engine, old)
    assert pack.deliverables() == {"old.md": b"As written."}
    assert "kept no hashes" in pack.report

    for mission in others:
        status, detail = refusal(engine, mission)
        assert (status, "tadpole audit verify" in detail) == (409, True), detail
    assert engine.http.head(f"/v1/missions/{old}/evidence").status_code == 200
    assert engine.get(f"{SECURITY}/audit-trail", kind="evidence")["total"] == 1

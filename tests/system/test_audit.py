"""The audit log holds what was done, and any change to it is found."""

import contextlib
import hashlib
import json
import shutil
import sqlite3

import pytest

from tests.harness import Engine, Provider, call, say, steps, wait_until

SECURITY = "/v1/oversight/security"
SECRET = "sk-never-in-the-log"
LEAF = "seq, at, kind, actor, subject, journal, content_hash"

# The first key pair of RFC 8032's test vectors.
PRIVATE_KEY = "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"
PUBLIC_KEY = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def root(leaves):
    """As RFC 6962 defines it."""
    if len(leaves) == 1:
        return leaves[0]
    left = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\1", root(leaves[:left]), root(leaves[left:]))


def sql(engine, statement, *values):
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as db, db:
        return db.execute(statement, values).fetchall()


def leaves_of(engine):
    rows = sql(engine, f"SELECT {LEAF} FROM audit ORDER BY seq")
    texts = (json.dumps(row, separators=(",", ":"), ensure_ascii=False) for row in rows)
    return [sha256(b"\0", text.encode()) for text in texts]


def integrity(engine):
    return engine.get(f"{SECURITY}/integrity")


def signed(engine):
    """The report, once the head covers every entry."""

    def report():
        found = integrity(engine)
        assert found["status"] == "SECURE", found
        return found["unsigned_count"] == 0 and found

    return wait_until(report, "the newest entries to be signed")


def verify(engine, *flags, **options):
    done = engine.cli("audit", "verify", "--json", *flags, **options)
    report = json.loads(done.stdout)
    assert done.returncode == (report["status"] != "SECURE")
    return report


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The data folder of a stopped engine that has left every kind of entry."""
    with Provider() as provider, Engine(tmp_path_factory.mktemp("history")) as engine:
        engine.start().connect(provider)
        cloud = {"name": "Cloud", "protocol": "openai", "base_url": f"{provider.url}/v1"}
        secrets = {"api_key": SECRET, "custom_headers": {"X-Team": SECRET}}
        engine.put("/v1/infra/providers/cloud", {**cloud, **secrets, "locality": "cloud"})
        slot = {"provider": "scripted", "modelId": "scripted", "apiKey": SECRET}
        engine.create_agent("clerk", skills=["delete_file"], modelConfig=slot, name='Zoë "Z"')
        (engine.workspace() / "old.txt").write_text("Old.")

        provider.script = steps(call("delete_file", filename="old.txt"), say("It is gone."))
        mission = engine.send("clerk", api_key=SECRET)
        (entry,) = wait_until(lambda: engine.get_all("/v1/oversight/pending"), "the question")
        engine.post(f"/v1/oversight/{entry['id']}/decide", {"decision": "approved"})
        engine.wait(mission, ["completed"])

        engine.post("/v1/clusters", {"id": "closed", "private": True})
        blocked = engine.finish("clerk", cluster_id="closed", provider="cloud", model_id="big")
        assert blocked["status"] == "failed"
        for name in ("One", "Two", "Three"):
            engine.put("/v1/agents/1", {"name": name})
    return engine.data


@pytest.fixture
def stopped(history, new_engine):
    """An engine, not started, with its own copy of that history."""
    engine = new_engine()
    shutil.copytree(history, engine.data, ignore=shutil.ignore_patterns("run"))
    return engine


def test_every_kind_is_logged_and_holds_no_secret(stopped):
    engine = stopped.start()
    report = signed(engine)
    entries = engine.get_all(f"{SECURITY}/audit-trail")

    def of(kind):
        return engine.get(f"{SECURITY}/audit-trail", kind=kind, per_page=100)["data"]

    assert [entry["seq"] for entry in entries] == list(range(report["total_count"], 0, -1))
    assert all(entry["is_verified"] and entry["status"] == "recorded" for entry in entries)
    assert [(one["event"], one["skill"], one["agent_id"]) for one in of("tool")] == [
        ("tool_result", "delete_file", "clerk"),
        ("tool_start", "delete_file", "clerk"),
    ]
    (decision,) = of("decision")
    assert (decision["decision"], decision["actor"]) == ("approved", "operator")
    assert [(one["kind"], one["subject"]) for one in engine.get_all(f"{SECURITY}/egress")] == [
        ("egress_blocked", "127.0.0.1"),
        ("egress", "127.0.0.1"),
        ("egress", "127.0.0.1"),
    ]

    changes = {one["subject"]: one["detail"] for one in of("change")}
    assert changes["PUT /v1/infra/providers/cloud"]["locality"] == "cloud"
    assert changes["POST /v1/agents/clerk/tasks"] == {"mission_id": decision["mission_id"]}
    assert not any("decide" in subject for subject in changes)
    assert SECRET not in f"{entries}{sql(engine, 'SELECT * FROM audit')}"


def test_reads_refusals_and_repeats_leave_no_entry(new_engine):
    engine = new_engine({"TADPOLE_WORKERS": 0}).start()
    task = {"body": {"message": "Go."}, "headers": {"Idempotency-Key": "once"}}
    engine.request("POST", "/v1/agents/1/tasks", **task)
    before = signed(engine)["total_count"]

    engine.request("POST", "/v1/agents/1/tasks", **task)
    engine.get("/v1/agents")
    assert engine.http.put("/v1/agents/1", json={"reports_to": "nobody"}).status_code == 422

    assert signed(engine)["total_count"] == before


def test_a_file_changes_only_after_its_entry_is_stored(new_engine):
    engine = new_engine({"TADPOLE_WORKERS": 0}).start()
    cluster, workflow = "/v1/clusters/cl-command", "/v1/skills/workflows/close"
    for text in ("Old.", "Newer."):
        engine.http.put(f"{cluster}/files/in/a.txt", content=text).raise_for_status()
    engine.put(workflow, {"name": "close", "content": "Old."})
    version = engine.get(f"{cluster}/versions")["data"][0]["id"]
    imported = {"type": "workflow", "data": {"name": "open", "content": "New."}}
    changes = [
        ("PUT", "/v1/directives/IDENTITY.md", {"json": {"text": "New."}}),
        ("PUT", workflow, {"json": {"name": "close", "content": "New."}}),
        ("POST", "/v1/skills/register", {"json": imported}),
        ("DELETE", workflow, {}),
        ("PUT", f"{cluster}/files/in/a.txt", {"content": "Newest."}),
        ("POST", f"{cluster}/versions/{version}/restore", {}),
        ("DELETE", f"{cluster}/files/in/a.txt", {}),
        ("PUT", f"{cluster}/files/in/new/er/b.txt", {"content": "In new folders."}),
    ]

    def files():
        tops = ("directives", "workflows", "workspaces")
        paths = [path for top in tops for path in (engine.data / top).rglob("*")]
        return {path: path.is_file() and path.read_bytes() for path in paths}

    def attempt(method, path, options):
        last, before = sql(engine, "SELECT max(seq) FROM audit")[0][0], files()
        status = engine.http.request(method, path, **options).status_code
        entries = sql(engine, "SELECT subject FROM audit WHERE seq > ? ORDER BY seq", last)
        return status, files() != before, [subject for (subject,) in entries]

    # A deferred constraint lets every statement pass, and fails the commit.
    sql(engine, "CREATE TABLE trap (id REFERENCES clusters DEFERRABLE INITIALLY DEFERRED)")
    trap = "CREATE TRIGGER stop AFTER INSERT ON audit BEGIN INSERT INTO trap VALUES ('no'); END"
    sql(engine, trap)
    for change in changes:
        assert attempt(*change) == (500, False, []), change
    sql(engine, "DROP TRIGGER stop")

    # The same for a workflow's details, which are rows.
    for event, change in [("INSERT", changes[2]), ("DELETE", changes[3])]:
        sql(engine, trap.replace("INSERT ON audit", f"{event} ON skills"))
        assert attempt(*change) == (500, False, []), change
        sql(engine, "DROP TRIGGER stop")
    for method, path, options in changes:
        assert attempt(method, path, options) == (200, True, [f"{method} {path}"])

    engine.http.put(f"{cluster}/files/in/a.txt/c.txt", content="In the way.").raise_for_status()
    next((engine.data / "workspaces").glob("*/in")).with_name("gone").symlink_to("missing")
    for refused in [
        changes[3],
        changes[5],
        ("PUT", f"{cluster}/files/gone/new/d.txt", {"content": "Through a link to nothing."}),
        ("PUT", f"{cluster}/files/out/{'x' * 256}/d.txt", {"content": "Too long a name."}),
        changes[6],
        ("PUT", f"{cluster}/files/in", {"content": "A folder is in the way."}),
        ("PUT", "/v1/directives/IDENTITY.md", {"json": {"text": "x" * (2**20 + 1)}}),
    ]:
        status, changed, entries = attempt(*refused)
        assert (status // 100, changed, entries) == (4, False, []), refused[:2]

    (engine.data / "workflows/close.md").mkdir()
    assert not engine.http.put(workflow, json={"name": "close", "content": "New."}).is_success
    latest = sql(engine, "SELECT subject FROM audit ORDER BY seq DESC LIMIT 2")
    assert latest == [(f"failed PUT {workflow}",), (f"PUT {workflow}",)]
    assert integrity(engine)["status"] == "SECURE"


def test_the_root_follows_from_the_documented_format(stopped):
    head = json.loads(stopped.cli("audit", "head").stdout)
    leaves = leaves_of(stopped)

    assert (head["size"], head["root"]) == (len(leaves), root(leaves).hex())
    for journal, content, content_hash in sql(
        stopped, "SELECT journal, content, content_hash FROM audit"
    ):
        if journal:
            columns = "mission, run, seq, at, record"
            (row,) = sql(stopped, f"SELECT {columns} FROM journal WHERE id = ?", journal)
            content = "{}/{}/{}/{}\n{}".format(*row)
        assert sha256(content.encode()).hex() == content_hash


def test_a_right_guess_at_an_entry_does_not_give_its_hash(stopped):
    query = "SELECT coalesce(content, record) FROM audit LEFT JOIN journal j ON j.id = journal"
    texts = [text for (text,) in sql(stopped, query)]
    salts = {text[len(text.rstrip()) :] for text in texts}

    assert len(salts) == len(texts)
    assert {len(salt) for salt in salts} == {32}


def edit_an_entry(engine):
    sql(engine, "UPDATE audit SET actor = 'somebody' WHERE seq = 3")


def edit_an_entrys_content(engine):
    sql(engine, "UPDATE audit SET content = replace(content, 'approved', 'rejected')")


def garble_the_first_entry(engine):
    sql(engine, "UPDATE audit SET content = '{' WHERE seq = 1")


def remove_an_entry(engine):
    sql(engine, "DELETE FROM audit WHERE seq = 3")


def swap_two_entries(engine):
    for old, new in ((3, -1), (4, 3), (-1, 4)):
        sql(engine, "UPDATE audit SET seq = ? WHERE seq = ?", new, old)


def cut_the_tail(engine):
    sql(engine, "DELETE FROM audit WHERE seq > (SELECT max(seq) - 3 FROM audit)")


def cut_the_tail_and_carry_on(engine):
    cut_the_tail(engine)
    engine.start()
    for number in range(6):
        engine.put("/v1/agents/1", {"name": f"Name {number}"})
    engine.finish("1", provider="nonesuch")
    engine.stop()


def rewrite_with_new_hashes(engine):
    edit_an_entry(engine)
    leaves = leaves_of(engine)
    for seq in range(1, len(leaves) + 1):
        peak = root(leaves[seq - (seq & -seq) : seq])
        sql(engine, "UPDATE audit SET peak = ? WHERE seq = ?", peak.hex(), seq)


def remove_the_head(engine):
    (engine.data / "audit.head").unlink()


def sign_with_another_key(engine):
    engine.restart(AUDIT_PRIVATE_KEY=PRIVATE_KEY).stop()
    del engine.env["AUDIT_PRIVATE_KEY"]


def edit_the_journal(engine):
    sql(engine, "UPDATE journal SET record = replace(record, 'old.txt', 'odd.txt')")


def add_to_the_journal(engine):
    sql(
        engine,
        "INSERT INTO journal (mission, run, seq, at, record)"
        " SELECT mission, run, 999, at, record FROM journal LIMIT 1",
    )


def edit_a_result(engine):
    sql(engine, "UPDATE runs SET result = 'It is still there.' WHERE result IS NOT NULL")


def edit_an_outcome(engine):
    sql(engine, "UPDATE runs SET outcome = 'failed', error = result, result = NULL")


def add_before_the_first(engine):
    sql(engine, "INSERT INTO audit VALUES (0, 0, 'decision', 'operator', 'x', 0, '', '', '{}')")


@pytest.mark.parametrize(
    ("tamper", "finding"),
    [
        (edit_an_entry, "Entry 3: it has been edited or moved"),
        (edit_an_entrys_content, "its content no longer matches its hash"),
        (garble_the_first_entry, "Entry 1: its content no longer matches"),
        (remove_an_entry, "Entries 3 to 3 have been removed"),
        (swap_two_entries, "Entry 3: it has been edited or moved"),
        (cut_the_tail, "The log has been cut"),
        (cut_the_tail_and_carry_on, "has been rewritten"),
        (rewrite_with_new_hashes, "has been rewritten"),
        (remove_the_head, "head is missing"),
        (sign_with_another_key, "not signed by the key"),
        (edit_the_journal, "no longer matches its hash"),
        (add_to_the_journal, "have no audit entry"),
        (edit_a_result, "the result of run 1 has been changed"),
        (edit_an_outcome, "the result of run 1 has been changed"),
        (add_before_the_first, "added before the first"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_command_and_the_route_find(stopped, tamper, finding):
    tamper(stopped)
    offline = verify(stopped)
    online = integrity(stopped.start())

    assert finding in " ".join(offline["problems"])
    assert online["problems"] == verify(stopped)["problems"]
    for report in (offline, online):
        assert report["status"] == "TAMPERED" and report["integrity_score"] < 1


def test_an_edited_entry_is_marked_in_the_trail(stopped):
    edit_an_entry(stopped)
    entries = stopped.start().get_all(f"{SECURITY}/audit-trail")

    signed_entries = [entry for entry in entries if not entry["awaits_signature"]]
    assert [entry["seq"] for entry in signed_entries if not entry["is_verified"]] == [3]
    assert len(signed_entries) > 4


def test_an_unsigned_entry_is_not_tampering(stopped):
    engine = stopped.start()
    signed(engine)
    engine.freeze("keeper")
    engine.put("/v1/agents/1", {"name": "Four"})

    for report in (integrity(engine), verify(engine)):
        assert (report["status"], report["unsigned_count"]) == ("SECURE", 1)
    assert not engine.get(f"{SECURITY}/audit-trail")["data"][0]["is_verified"]
    engine.thaw("keeper")
    signed(engine)


def test_verifying_changes_nothing_and_makes_no_key(stopped):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in stopped.data.rglob("*")}

    key = verify(stopped)["public_key"]
    (stopped.data / "audit.key").unlink()
    before = contents()

    keyless = stopped.cli("audit", "verify")
    assert keyless.returncode == 66 and "--public-key" in keyless.stderr
    assert stopped.cli("audit", "verify", "--public-key", key).stdout.startswith("SECURE")
    assert verify(stopped, "--public-key", PUBLIC_KEY)["status"] == "TAMPERED"
    assert stopped.cli("audit", "verify", "--public-key", "abc").returncode == 64
    assert contents() == before


@pytest.mark.parametrize("action", ["verify", "head", "accept"])
def test_a_wrong_folder_is_an_error_and_is_not_made(new_engine, action):
    engine = new_engine()

    assert engine.cli("audit", action).returncode == 66
    assert not engine.data.exists()


def test_a_key_from_the_settings_signs_and_is_not_stored(new_engine):
    engine = new_engine({"AUDIT_PRIVATE_KEY": PRIVATE_KEY}).start()

    assert signed(engine)["head"]["public_key"] == verify(engine)["public_key"] == PUBLIC_KEY
    engine.stop()
    for path in filter(lambda path: path.is_file(), engine.data.rglob("*")):
        assert path.name != "audit.key" and PRIVATE_KEY.encode() not in path.read_bytes()


def test_a_kept_head_holds_for_a_longer_log_and_a_new_key(stopped):
    (stopped.folder / "kept").write_text(stopped.cli("audit", "head").stdout)
    stopped.restart(AUDIT_PRIVATE_KEY=PRIVATE_KEY).put("/v1/agents/1", {"name": "Four"})

    assert signed(stopped)["public_key"] == PUBLIC_KEY
    assert verify(stopped, "--head", "kept")["status"] == "SECURE"
    assert stopped.cli("audit", "verify", "--head", "lost").returncode == 66


@pytest.mark.parametrize("fault", [cut_the_tail, remove_the_head, sign_with_another_key])
def test_accepting_mends_the_head_and_leaves_a_note(stopped, fault):
    fault(stopped)
    refused = stopped.start().cli("audit", "accept")
    assert refused.returncode == 1 and "Stop it first" in refused.stderr
    assert stopped.get(f"{SECURITY}/quotas")["system_defense"]["merkle_integrity"] == 0
    stopped.stop()

    done = stopped.cli("audit", "accept")

    assert done.returncode == 0 and "problem" not in done.stdout
    for _ in range(2):
        stopped.restart().put("/v1/agents/1", {"name": "Four"})
        (note,) = signed(stopped)["notes"]
        assert "accepted the log" in note and verify(stopped)["notes"] == [note]


def test_accepting_does_not_hide_a_changed_journal(stopped):
    edit_the_journal(stopped)

    assert "Still a problem" in stopped.cli("audit", "accept").stdout
    assert integrity(stopped.start())["status"] == "TAMPERED"


def test_a_rewritten_log_that_gets_signed_has_a_note_and_fails_a_kept_head(stopped):
    (stopped.folder / "kept").write_text(stopped.cli("audit", "head").stdout)
    rewrite_with_new_hashes(stopped)
    sql(stopped, "INSERT OR REPLACE INTO meta VALUES ('audit_unsigned', 1)")

    assert "accepted the log" in signed(stopped.start())["notes"][0]
    report = verify(stopped, "--head", "kept")
    assert report["status"] == "TAMPERED" and "kept head" in report["problems"][0]


def test_a_log_that_was_started_again_has_a_note(stopped):
    sql(stopped, "DELETE FROM audit")
    remove_the_head(stopped)

    assert "does not cover" in signed(stopped.start())["notes"][0]

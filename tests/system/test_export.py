"""Exporting a cluster as a template, and installing that on another engine."""

import io
import json
import tarfile

import pytest

EXPORT = "/v1/clusters/books/export"
MONTH_END = (
    "# Month end\n\n## Step 1: Read\nRead the ledger.\n\n## Step 2: Report\nSay what is wrong.\n"
)
SAMPLES = {
    "ledgers/märz 2026.csv": "date;sum\r\n1.3.;Café 4,50\r\n".encode("cp1252"),
    "ledgers/scan.bin": bytes(range(256)),
    "ledgers/empty.txt": b"",
    f"ledgers/{'deep/' * 22}notes.txt": b"\xef\xbb\xbfFar down.\r\n",
}

# Every secret has LEAK in it, so one search finds any of them.
PASTED = [
    "sk-proj-LEAK0123456789abcdefgh",
    "ghp_LEAK0123456789abcdefghijklmnop",
    "AKIALEAK0123456789AB",
    "eyJhbGciLEAK.eyJzdWIiLEAK.LEAKsig",
    "postgres://books:LEAK@db.example/books",
    "https://discord.example/api/webhooks/123456789/LEAKabcdefgh",
    "Authorization: Bearer LEAK0123456789",
    "The password is LEAK2026!",
    '**API key:** LEAK-77 and DB_PASSWORD="onlyLEAKletters"',
    "-----BEGIN RSA PRIVATE KEY-----\nLEAK\nLEAK==\n-----END RSA PRIVATE KEY-----",
]
INNOCENT = (
    "A task-management-and-planning desk. Never reveal a password: refuse politely. "
    "token = os.environ['TOKEN2'], secret = sha256(text), max_tokens: 4000, "
    "Basic responsibilities, https://example.com:8443/a, api_key=${BOOKS_KEY2}."
)


def upload(engine, path, content):
    engine.http.put(f"/v1/clusters/books/files/{path}", content=content).raise_for_status()


def build_team(engine):
    engine.put("/v1/vault/secrets/LEDGER_TOKEN", {"value": "LEAK-in-the-vault"})
    engine.put("/v1/skills/workflows/month-end", {"name": "month-end", "content": MONTH_END})
    engine.put("/v1/skills/workflows/unrelated", {"name": "unrelated", "content": MONTH_END})
    tally = {"name": "tally", "description": "Adds up.", "code": "print(4)", "schema": {}}
    engine.put("/v1/skills/scripts/tally", tally)
    about = {"name": "post", "description": "Posts.", "schema_version": "1", "version": "1"}
    runs = {"execution_command": "cat rules.txt", "files": {"rules.txt": "Debit left."}}
    takes = {"parameters": {"sum": {"type": "number", "required": True}}, "danger_level": "high"}
    engine.put("/v1/skills/manifests/post", about | runs | takes)
    ledger = {
        "command": "/nowhere/ledger",
        "args": ["--token", "LEAK", "--max-tokens", "4000", "--api-key=LEAK", "${LEDGER_TOKEN}"],
        "env": {"PLAIN": "LEAK-sealed", "NAMED": "${LEDGER_TOKEN}"},
    }
    bank = {
        "url": "http://127.0.0.1:9/LEAK0123456789abcdefghijklmn/mcp?key=LEAK&region=eu",
        "headers": {"Authorization": "Bearer LEAK"},
    }
    servers = {"ledger": ledger, "bank": bank, "unrelated": {"command": "/nowhere/else"}}
    engine.post(
        "/v1/mcp-servers",
        {"mcpServers": {name: one | {"disabled": True} for name, one in servers.items()}},
    )
    engine.create_agent(
        "chief",
        name='Zoë "Z" <Chief>',
        reports_to="1",
        skills=["read_file", "spawn_subagent", "tally"],
        budget_usd=None,
        model_config={"system_prompt": INNOCENT, "temperature": 0.3, "api_key": "LEAK-slot"},
        model_config2={"provider": "scripted", "model_id": "scripted", "max_turns": 7},
        active_model_slot=2,
    )
    engine.create_agent(
        "clerk",
        reports_to="chief",
        skills=["write_file", "post"],
        mcp_tools=["mcp_ledger_*", "mcp_bank_balance"],
        workflows=["month-end"],
        requires_oversight=True,
        budget_usd=1.25,
        budget_tokens=90_000,
        reset_period="monthly",
        theme_color="#336699",
    )
    about = {"name": "The books", "description": "Month end.", "department": "Finance"}
    limits = {"budget_usd": 4.5, "reset_period": "daily"}
    engine.post("/v1/clusters", {"id": "books", "members": ["chief", "clerk"], **about, **limits})
    for text in ("VAT is 19%.", "The year ends in March."):
        engine.post("/v1/clusters/books/memories", {"text": text})
    job = {"name": "Close", "agent_id": "clerk", "prompt": "Close.", "cron_expr": "0 7 1 1 *"}
    engine.post(
        "/v1/continuity/jobs",
        job | {"timezone": "Europe/Berlin", "standing_approvals": ["write_file"]},
    )
    for path, content in SAMPLES.items():
        upload(engine, path, content)
    upload(engine, "ledgers/.env", b"X=LEAK")
    upload(engine, "ledgers/login.txt", "password: LEAK2026".encode("utf-16"))
    upload(engine, "payroll.csv", b"LEAK")


@pytest.fixture(scope="module")
def source(module_engine):
    build_team(module_engine)
    return module_engine


def texts(reply):
    return {file["path"]: file.get("text") for file in reply["files"]}


def test_no_secret_is_exported(source):
    pasted = "\n".join([*PASTED, f"Sign in with {source.token} first."])
    source.put("/v1/skills/workflows/leaky", {"name": "leaky", "content": f"# Leaky\n{pasted}"})
    source.create_agent("careless", system_prompt=pasted, description=PASTED[0])
    source.post("/v1/clusters", {"id": "sloppy", "members": ["careless"]})
    source.post("/v1/clusters/sloppy/memories", {"text": pasted})

    sloppy = source.post("/v1/clusters/sloppy/export", {"workflows": ["leaky"]})
    books = source.post(EXPORT, {"samples": ["ledgers"]})
    everything = json.dumps([sloppy, books])
    assert "LEAK" not in everything
    assert source.token not in everything
    assert "postgres://books:[secret removed]@db.example" in texts(sloppy)["workflows/leaky.md"]
    assert sum("[secret removed]" in sentence for sentence in sloppy["left_out"]) == 3

    files = texts(books)
    assert json.loads(files["agents/chief.json"])["model_config"]["system_prompt"] == INNOCENT
    assert "workflows/unrelated.md" not in files
    servers = json.loads(files["mcps.json"])["mcpServers"]
    assert servers.keys() == {"ledger", "bank"}
    assert " ".join(servers["ledger"]["args"]) == (
        "--token ${LEDGER_SECRET_1} --max-tokens 4000 --api-key=${LEDGER_SECRET_2} ${LEDGER_TOKEN}"
    )
    assert servers["ledger"]["env"] == {"PLAIN": "${LEDGER_PLAIN}", "NAMED": "${LEDGER_TOKEN}"}
    assert servers["bank"]["url"].endswith("/${BANK_SECRET_1}/mcp?key=${BANK_SECRET_2}&region=eu")
    assert servers["bank"]["headers"] == {"Authorization": "Bearer ${BANK_AUTHORIZATION}"}
    for named in ("api_key", "reports to 1", "standing approvals", ".env", "login.txt", "PLAIN"):
        assert any(named in sentence for sentence in books["left_out"]), named


def test_the_archive_and_the_folder_hold_the_same_files(source, tmp_path):
    folder = tmp_path / "out"
    done = source.cli("export", "books", "--out", folder, "--sample", "ledgers")
    assert (done.returncode, done.stdout.strip()) == (0, str(folder)), done.stderr
    assert "Left out: The standing approvals" in done.stderr
    written = {
        f"books/{path.relative_to(folder)}": path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
    reply = source.http.post(EXPORT, json={"samples": ["ledgers"], "format": "tar"})
    with tarfile.open(fileobj=io.BytesIO(reply.content)) as archive:
        assert {one.name: archive.extractfile(one).read() for one in archive} == written
    assert {path: written[f"books/samples/{path}"] for path in SAMPLES} == SAMPLES

    again = source.cli("export", "books", "--out", folder)
    assert again.returncode != 0
    assert "exists already" in again.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_private_clusters_notes_go_only_when_asked_for(source):
    source.post("/v1/clusters", {"id": "hush", "members": ["99"], "private": True})
    source.post("/v1/clusters/hush/memories", {"text": "A patient's name."})
    route = "/v1/clusters/hush/export"
    assert "patient" not in json.dumps(source.post(route))
    assert "patient" in texts(source.post(route, {"knowledge": True}))["knowledge.json"]
    assert "patient" not in json.dumps(source.post(route, {"knowledge": True, "format": "outline"}))


def test_what_cannot_be_exported(source):
    source.post("/v1/clusters", {"id": "nobody"})
    upload(source, "vast.bin", bytes(9 << 20))
    for cluster, body, status, cause in [
        ("missing", {}, 404, "missing"),
        ("nobody", {}, 409, "no agents"),
        ("books", {"samples": ["absent.csv"]}, 404, "absent.csv"),
        ("books", {"samples": ["../nobody"]}, 403, "workspace"),
        ("books", {"samples": ["vast.bin"]}, 413, "8 MiB"),
        ("books", {"workflows": ["absent"]}, 404, "absent"),
    ]:
        reply = source.http.post(f"/v1/clusters/{cluster}/export", json=body)
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text


def install(engine, folder):
    body = {"repository_url": str(folder), "path": ""}
    reply = engine.post("/v1/engine/templates/install", body)
    if reply["status"] == "pending":
        engine.post(f"/v1/oversight/{reply['approval_id']}/decide", {"decision": "approved"})


def team_of(engine, cluster_id):
    """As the ordinary routes show it, so that the export is not its own witness."""

    def without(row, *names):
        return {name: value for name, value in row.items() if name not in names}

    cluster = engine.get(f"/v1/clusters/{cluster_id}")
    agents = [engine.get(f"/v1/agents/{member}") for member in cluster["members"]]
    for agent in agents:
        del agent["modelConfig"]["has_api_key"]
        agent["reports_to"] = agent["reports_to"] in cluster["members"] and agent["reports_to"]
    jobs = [
        without(job, "id", "created_at", "cluster_id", "enabled", "standing_approvals", "metadata")
        for job in engine.get("/v1/continuity/jobs")["jobs"]
        if job["agent_id"] in cluster["members"]
    ]
    notes = engine.get(f"/v1/clusters/{cluster_id}/memories")["entries"]
    return {
        "cluster": without(cluster, "created_at"),
        "agents": [without(agent, "createdAt", "config_version") for agent in agents],
        "jobs": [without(job, "next_run_at", "next_runs") for job in jobs],
        "notes": sorted(note["text"] for note in notes),
    }


def test_an_export_installs_as_the_same_team_on_a_fresh_engine(source, engine, tmp_path):
    kit = {"repository_url": "builtin", "path": "finance/bookkeeping-review"}
    finance = source.post("/v1/engine/templates/install", kit)["template"]

    for cluster, samples in [("books", "ledgers"), (finance["cluster_id"], ".")]:
        folder = tmp_path / cluster
        assert source.cli("export", cluster, "--out", folder, "--sample", samples).returncode == 0
        install(engine, folder)
        here, there = team_of(engine, cluster), team_of(source, cluster)
        for part in there:
            assert here[part] == there[part], part

    assert engine.get("/v1/skills/workflows/month-end")["content"] == MONTH_END
    assert engine.get("/v1/skills/scripts/tally")["code"] == "print(4)"
    post = engine.get("/v1/skills/scripts/post")  # it was a manifest
    assert (post["execution_command"], post["files"]) == (
        "cat rules.txt",
        {"rules.txt": "Debit left."},
    )
    assert (post["schema"]["required"], post["oversight_required"]) == (["sum"], True)
    assert {path: (engine.workspace("books") / path).read_bytes() for path in SAMPLES} == SAMPLES
    assert {server["id"] for server in engine.get("/v1/mcp-servers")} == {"ledger", "bank"}
    assert [job["enabled"] for job in engine.get("/v1/continuity/jobs")["jobs"]] == [False, False]
    copy = engine.get(f"/v1/engine/templates/installed/{finance['cluster_id']}")
    for part in ("industry", "tags", "version", "workflows", "samples", "first_task"):
        assert copy[part] == finance[part], part

"""The manual's examples, pasted into a shell beside a new engine, page by page and in order.

Only what a reader would fill in is replaced. An example that is not run here says why.
"""

import json
import re
import shutil
import sys
from contextlib import ExitStack

import pytest

from tests.harness import (
    ROOT,
    call,
    documents,
    say,
    speech,
    steps,
    team,
    templates,
    wait_until,
    workbooks,
)
from tests.harness.embedder import Embedder
from tests.harness.inboxes import MailServer
from tests.harness.library import Library

EXAMPLE = re.compile(r"^ *```(?:sh|console|python)\n(.*?)```", re.S | re.M)
DOCS = ROOT / "docs"
PRELUDE = EXAMPLE.search((DOCS / "api.md").read_text())[1]
# The id of an agent's latest mission, once that has ended.
LATEST = """latest() {
    id=$(api "$url/missions?agent_id=$1" | python3 -c 'import json; print(json.load(open(0))["data"][0]["id"])')
    api -N $url/missions/$id/events > /dev/null && echo $id
}
"""  # noqa: E501
NOT_RUN = {
    "deployment": "they need systemd or Docker; test_installed.py comes nearest",
    "kits": "tests/system/test_kits.py runs the first, and the second needs a real model",
    "local-models": "they download a model",
    "releasing": "they run the whole suite",
    "scaling": "they need another host; tests/harness/guests.py runs the tunnel",
    "test-missions": "tests/system/test_guide.py runs them",
}
PAGES = {}


class Reader:
    def __init__(self, name, engine, new_engine, stack):
        self.text = (DOCS / f"{name}.md").read_text()
        self.examples = EXAMPLE.findall(self.text)
        self.engine, self.new_engine, self.keep = engine, new_engine, stack.enter_context
        (engine.folder / ".curlrc").write_text("fail-with-body\n")

    def model(self, *turns):
        self.engine.provider.script = steps(*turns)

    def save(self, name, content):
        templates.write(self.engine.folder, {name: content})

    def json(self, holding):
        """The page's JSON example with that in it."""
        found = re.findall(r"```json\n(.*?)```", self.text, re.S)
        (example,) = (one for one in found if holding in one)
        return json.loads(example)

    def take(self, filled=None):
        example = self.examples.pop(0)
        for blank, value in (filled or {}).items():
            assert blank in example
            example = example.replace(blank, str(value))
        return example

    def skip(self, opening, _why):
        assert self.take().startswith(opening)

    def run(self, commands, engine=None):
        engine = engine or self.engine
        script = (PRELUDE + LATEST + commands).replace("127.0.0.1:8000", f"127.0.0.1:{engine.port}")
        path = f"{engine.programs}:{engine.env['PATH']}"
        done = engine.run("bash", "-eo", "pipefail", "-c", script, env={"PATH": path})
        assert done.returncode == 0, commands + done.stdout + done.stderr
        return done.stdout

    def paste(self, filled=None):
        return self.run(self.take(filled))


def page(function):
    PAGES[function.__name__.removeprefix("page_").replace("_", "-")] = function


def write(name, content="Written."):
    return call("write_file", filename=name, content=content)


@page
def page_api(reader):
    reader.save("notes.md", "Buy flour.")
    reader.model(call("read_file", filename="notes.md"), write("summary.md", "Flour."))
    reader.paste()
    assert reader.paste({"MISSION_ID": "$(latest 3)"}).endswith("Flour.")


@page
def page_audit(reader):
    key = reader.run("tadpole audit key").strip()
    assert reader.paste({"/elsewhere": ".", "HEX": key}).count("SECURE") == 2


@page
def page_backup(reader):
    reader.run("mkdir backups")
    made = {"/srv/backups": "backups", "FILE": "backups/*", "/srv/tadpole": "restored"}
    reader.paste(made | {"age -r RECIPIENT": "cat"})
    reader.run("tadpole audit verify --data restored; tadpole restore - --check < tadpole.age")
    reader.skip("(umask 077; docker", "needs Docker")


@page
def page_cli(reader):
    reader.save("task.txt", "Say so.")
    reader.model(say("So."))
    assert reader.paste() == reader.run("cat answer.md") == "So.\n"


@page
def page_documents(reader):
    reader.save("report.pdf", documents.pdf(documents.text_at(72, 700, "Sales rose.")))
    reader.save("terms.docx", documents.docx(documents.paragraph("Pay in a month.")))
    shown = reader.paste()
    assert "Sales rose." in shown and "Pay in a month." in shown
    reader.skip("sudo apt-get", "installs a package")


@page
def page_events(reader):
    reader.model(say("Done."))
    assert '"finished"' in reader.paste({"MISSION_ID": reader.engine.send("2")})


@page
def page_evidence(reader):
    reader.model(write("note.md"))
    mission, key = reader.engine.complete("2")["id"], reader.run("tadpole audit key").strip()
    assert "VERIFIED" in reader.paste({"MISSION_ID": mission, "KEY": key})
    reader.run(f"test -s evidence-{mission}/report.html")
    reader.run(f"{sys.executable} {ROOT}/scripts/verify-evidence.py evidence-{mission}.tar {key}")


@page
def page_expectations(reader):
    engine = reader.engine.add_model("qwen3:8b")
    passing = "import unittest\nclass Parser(unittest.TestCase):\n    def test(self): pass\n"
    (engine.workspace() / "test_parser.py").write_text(passing)
    reader.save("shorter.md", "Be brief.")
    reader.model(write("summary.md"), say('{"total": 4200, "in_words": "4,200"}'))
    reader.paste()
    first = engine.wait(engine.get("/v1/missions")["data"][-1]["id"], ["completed"])
    assert reader.paste({"MISSION_ID": first["id"]}).count("100%") >= 2


@page
def page_gateway(reader):
    reader.model(say("Buy flour."))
    assert reader.run(f"{sys.executable} - <<'END'\n{reader.take()}END") == "Buy flour.\n"


@page
def page_getting_started(reader):
    reader.skip("make run", "builds the engine")
    reader.save(".env.example", (ROOT / ".env.example").read_text())
    reader.paste()
    reader.engine.restart()
    reader.model(write("welcome.md", "Welcome aboard."), say("Done."))
    assert reader.paste().endswith("Welcome aboard.")


@page
def page_hooks(reader):
    reader.save("data/hooks/pre-tool/10-no-keys.sh", reader.take())
    reader.model(write("key.pem", "A PRIVATE KEY"))
    assert "Keys must not be written" in reader.engine.complete("2")["result"]
    assert not (reader.engine.workspace() / "key.pem").exists()


@page
def page_lessons(reader):
    reader.engine.provider.script = team(
        {"99": say("LESSON: Add each column twice.")}, say("4,200.")
    )
    assert '"status"' in reader.paste({"MISSION_ID": "$(latest 3)"})
    wait_until(lambda: reader.engine.get("/v1/lessons")["data"], "the lesson")


@page
def page_memory(reader):
    engine, embedder = reader.engine, reader.keep(Embedder())
    assert "Mondays" in reader.paste()
    ollama = {"name": "Ollama", "protocol": "ollama", "base_url": embedder.url}
    engine.put("/v1/infra/providers/ollama", ollama)
    reader.paste({"ollama pull": "# needs the internet:"})
    reader.save("data/workspaces/cl-command/policies/leave.md", "Leave is thirty days.")
    reader.paste()
    wait_until(lambda: embedder.was_sent("thirty days"), "the source's text")


@page
def page_mesh(reader):
    near, far = reader.engine, reader.new_engine().start().connect(reader.engine.provider)
    library = {"name": "Ollama", "protocol": "ollama", "base_url": reader.keep(Library()).url}
    far.put("/v1/infra/providers/ollama", library)
    example = reader.take({"192.168.1.20:8000": f"127.0.0.1:{far.port}"})
    on, invite, pair = (line for line in example.splitlines() if not line.startswith("#"))
    code = re.search(r"tadpole-pair-\S+", reader.run(f"{on}\n{invite}", far))[0]
    reader.run(f"{on}\n{pair}".replace("tadpole-pair-…", code))

    near_id, far_id = (engine.get("/v1/mesh")["id"] for engine in (near, far))
    far.put(f"/v1/infra/nodes/{near_id}", {"allow": ["tasks", "pulls"], "cluster_id": "cl-command"})
    assert far_id in reader.run("tadpole nodes")
    reader.model(say("A quiet week."))
    task, *rest = reader.take({"NODE_ID": far_id}).splitlines()
    mission = far.wait(json.loads(reader.run(task))["mission_id"])
    assert "A quiet week." in reader.run("\n".join(rest).replace("MISSION_ID", mission["id"]))


@page
def page_messages(reader):
    reader.engine.restart(**reader.keep(MailServer()).settings())
    assert json.loads(reader.paste())["events"] == ["approval_waiting"]


@page
def page_model_store(reader):
    engine = reader.engine
    groq = {"name": "Groq", "protocol": "groq", "base_url": engine.provider.address("openai")}
    engine.put("/v1/infra/providers/groq", groq | {"api_key": "made-up"})
    reader.model(say("Hello."))
    assert "calls_tools" in json.loads(reader.paste())
    reader.save("data/model-store.json", reader.json("size_bytes"))
    assert "Ours." in json.dumps(engine.restart().get("/v1/infra/model-store/catalog"))


@page
def page_monitoring(reader):
    assert json.loads(reader.paste())["samples"] > 0


@page
def page_neural_map(reader):
    code = "def parse():\n    pass\n\ndef load():\n    parse()\n"
    (reader.engine.workspace() / "books.py").write_text(code)
    assert shutil.which("ctags"), "Without it, the example would download it"
    assert '"load"' in reader.paste()


@page
def page_orchestration(reader):
    asks = call("send_mission_directive", agent_id="checker", instruction="Check the figures.")
    provider = reader.engine.provider
    provider.script = team({"editor": steps(asks, write("release.md"))}, say("They hold."))
    reader.paste()
    assert (reader.engine.workspace("press") / "release.md").exists()
    assert [request.agent_id for request in provider.requests[:2]] == ["editor", "checker"]
    assert all(role in provider.requests[0].system for role in ("Fact checker", "CTO"))


@page
def page_oversight(reader):
    engine = reader.engine
    engine.create_agent("clerk", name="Clerk", skills=["delete_file", "ask_operator"])
    deletes = call("delete_file", filename="old.txt")
    reader.model(deletes, deletes, call("ask_operator", question="Which year?"))
    mission = engine.send("clerk")
    lines = reader.take().splitlines()
    listing, *decisions = (line[2:] for line in lines if line.startswith("$ "))
    for number, decision in enumerate(decisions):
        (question,) = wait_until(lambda: engine.get("/v1/oversight/pending")["data"], "a question")
        if number == 0:
            shown = {line for line in lines if line[0] not in "$."}
            assert shown <= set(reader.run(listing).splitlines())
        reader.run(re.sub(r"\b[0-9a-f]{4}\b", question["id"][:4], decision, count=1))
    assert "The 2025 figures." in engine.wait(mission)["result"]


@page
def page_people(reader):
    assert "tadpole_" in reader.paste()
    assert len(reader.engine.get("/v1/people")) == 2


@page
def page_plans(reader):
    reader.model(say('{"supplier": "Flour", "total": 412.1}'))
    assert reader.engine.wait(json.loads(reader.paste())["mission_id"])["status"] == "completed"
    reader.save("data/workspaces/cl-command/invoices/march/1.txt", "Flour, 412.10")
    table = reader.paste({"MISSION_ID": "$(latest 2)"})
    assert '"invoices/march/1.txt","completed","Flour"' in table


@page
def page_proof(reader):
    reader.save("contract.pdf", documents.pdf(documents.text_at(72, 700, "Refunds take 30 days.")))
    quote = say('"Refunds take 30 days" (contract.pdf, page 1)')
    reader.model(call("read_file", filename="attachments/contract.pdf"), quote)
    assert '"verified"' in reader.paste({"MISSION_ID": "$(latest 2)"})


@page
def page_replay(reader):
    engine = reader.engine.add_model("qwen3:8b")
    reader.model(*(write(f"{turn}.md") for turn in range(9)))
    mission = {"MISSION_ID": engine.complete("2", model_id="scripted")["id"]}
    assert "qwen3:8b" in reader.paste(mission | {"FORK_ID": "$(latest 2)"})
    engine.wait(json.loads(reader.paste(mission))["mission_id"], ["completed"])
    for role in ("Chemist", "Cook"):
        engine.put("/v1/agents/3", {"role": role})
    reader.paste()
    assert engine.get("/v1/agents/3")["role"] == "Chemist"


@page
def page_retention(reader):
    reader.model(say("Done."))
    mission = reader.engine.complete("2")["id"]
    show, erase, up = reader.take({"MISSION_ID": mission}).splitlines()
    assert "Nothing was erased" in reader.run(f"! {show}")
    reader.run(erase)
    assert reader.engine.mission(mission)["erased"]
    reader.engine.restart(**dict([up.removesuffix(" tadpole up").split("=")]))
    assert reader.engine.get("/v1/engine/storage")["retention_days"] == 90


@page
def page_schedules(reader):
    reader.model(say("Nothing changed."))
    job = json.loads(reader.paste())["id"]
    hook = reader.engine.post(f"/v1/continuity/jobs/{job}/webhook")
    reader.run(f"path={hook['path']} secret={hook['secret']}\n{reader.take()}")
    wait_until(lambda: list(reader.engine.workspace().glob("reports/*.md")), "the delivery")


@page
def page_skills(reader):
    engine = reader.engine
    reader.paste()
    (engine.workspace() / "note.txt").write_text("One two three.")
    engine.create_agent("counter", skills=["word_count"])
    reader.model(call("word_count", file="note.txt"))
    mission = engine.send("counter")
    (question,) = wait_until(lambda: engine.get("/v1/oversight/pending")["data"], "the question")
    reader.run(f"tadpole approvals approve {question['id']}")
    assert engine.wait(mission)["result"].strip() == "3"

    reader.save("data/skills/report/skill.json", reader.json("schema_version"))
    engine.post("/v1/skills/reload")
    assert engine.get("/v1/skills/manifests/report")["permissions"] == ["filesystem:read"]
    reader.save("SKILL.md", "---\nname: tone\ndescription: Our tone.\n---\nBe brief.\n")
    imported = json.loads(reader.paste())
    engine.post("/v1/skills/register", {name: imported[name] for name in ("type", "data")})


@page
def page_tables(reader):
    reader.save("ledger.xlsx", workbooks.workbook({"May": [["account", "amount"], ["Rent", 900]]}))
    reader.model(call("query_table", sql="SELECT account, sum(amount) FROM ledger GROUP BY 1"))
    assert re.search(r"Rent\W+900", reader.paste())


@page
def page_templates(reader):
    swarm = reader.json("roster")
    files = {seat["path"]: templates.agent(seat["id"]) for seat in swarm["roster"]}
    files |= {"swarm.json": swarm, "workflows/month-end.md": "Close the month."}
    templates.write(reader.engine.folder / "repository/legal/contracts", files)
    address = templates.commit(reader.engine.folder / "repository")
    assert swarm["name"] in reader.paste({"https://example.com/templates.git": address})

    reader.run("tadpole template install finance/bookkeeping-review")
    export, install = reader.take().splitlines()
    reader.run(export)
    other = reader.new_engine().start()
    reader.run(f"cp -r {reader.engine.folder}/books .\n{install}", other)
    assert list(other.data.glob("workspaces/*/ledger.csv"))


@page
def page_voice(reader):
    reader.skip("tadpole engines install voice", "tests/live installs them")
    cloud = reader.keep(speech.SpeechCloud()).serve(reader.engine, "groq")
    reader.save("task.m4a", (speech.RECORDINGS / "22050.m4a").read_bytes())
    assert json.loads(reader.paste())["text"] == cloud.transcript


@page
def page_web(reader):
    reader.save("page.html", '<h1>Prices</h1><p>See <a href="list">the list</a>.</p>')
    assert "(https://example.com/list)" in reader.paste()
    reader.engine.restart(**dict([reader.take().strip().split("=")]))


def test_no_page_with_examples_is_left_out():
    names = {path.stem for path in DOCS.glob("*.md") if EXAMPLE.search(path.read_text())}

    assert names - NOT_RUN.keys() == PAGES.keys()


@pytest.mark.parametrize("name", PAGES)
def test_examples(name, engine, new_engine):
    with ExitStack() as stack:
        reader = Reader(name, engine, new_engine, stack)
        PAGES[name](reader)

    assert reader.examples == []

"""Installing templates: both formats, their oddities, upgrades and uninstalls."""

import codecs
import json
import shutil

import pytest

from tests.harness.templates import (
    CUT_SHORT,
    MIXED_LEVELS,
    TEMPLATES,
    agent,
    ask,
    belongings,
    commit,
    install,
    team,
    uninstall,
    write,
)

SCHEDULE = {"name": "Weekly", "prompt": "Tidy up.", "cron_expr": "0 9 * * 1"}


@pytest.fixture
def store(shared):
    yield shared
    for installed in shared.get(f"{TEMPLATES}/installed"):
        uninstall(shared, installed["cluster_id"])


def notes(engine, cluster):
    return {note["text"] for note in engine.get(f"/v1/clusters/{cluster}/memories")["entries"]}


def prompt(engine, agent_id):
    return engine.get(f"/v1/agents/{agent_id}")["modelConfig"]["system_prompt"]


def test_a_registry_template_installs_from_git_works_and_leaves_no_trace(store, tmp_path):
    files = team(
        agent("clerk", workflows=["intake"], skills=["read_file", "grep_search", "search_web"]),
        agent("head", model="llama-3.3-70b-versatile", requires_oversight=True),
        files={
            "workflows/intake.md": CUT_SHORT,
            "workflows/review.md": MIXED_LEVELS,
            "knowledge.json": [{"topic": "post", "title": "Post", "text": "It comes at nine."}],
            "knowledge/keys.md": "---\ntitle: Keys\ntags: [door]\n---\nThey hang by the door.\n",
            "samples/in/scan.bin": bytes(range(256)),
            "agents/stale.json": "not even JSON",
        },
        **{"$schema": "swarm.schema.json", "id": "office", "path": "admin/office"},
        company_size="10-50 employees",
        author="A fictional author",
        defaults={"model": "gemini-pro-latest", "temperature": 0.3},
        agents=["stale"],
        global_workflows=["workflows/review.md"],
        schedules=[{**SCHEDULE, "standing_approvals": ["execute_shell"], "enabled": True}],
    )
    files["swarm.json"]["roster"][0]["supervisor"] = "head"
    files["swarm.json"]["roster"][1]["priority"] = "critical"
    write(tmp_path / "admin/office", files)
    url, before = commit(tmp_path), belongings(store)

    preview = ask(store, "preview", url, "admin/office").json()
    assert belongings(store) == before
    assert {flow["name"]: len(flow["steps"]) for flow in preview["workflows"]} == {
        "intake": 3,
        "review": 3,
    }
    assert (preview["company_size"], preview["holds"], preview["unknown_skills"]) == (10, [], [])

    reply = ask(store, "install", url, "admin/office", digest=preview["digest"])
    assert (reply.status_code, reply.json()["status"]) == (200, "ok")
    assert len(reply.headers.get_list("x-request-id")) == 1
    assert store.get("/v1/clusters/office")["members"] == ["head", "clerk"]
    clerk, head = (store.get(f"/v1/agents/{name}") for name in ("clerk", "head"))
    assert (clerk["reports_to"], clerk["budgetUsd"], head["requiresOversight"]) == (
        "head",
        1,
        True,
    )
    assert clerk["modelConfig"]["temperature"] == 0.3
    assert notes(store, "office") == {"Post\n\nIt comes at nine.", "Keys\n\nThey hang by the door."}
    assert store.http.get("/v1/clusters/office/files/in/scan.bin").content == bytes(range(256))
    [job] = store.get("/v1/continuity/jobs")["jobs"]
    assert (job["enabled"], job["standing_approvals"], job["agent_id"]) == (False, [], "head")

    assert store.complete("clerk")["cluster_id"] == "office"
    assert len(store.provider.requests) == 3  # one for each step, on the model that is there
    assert ask(store, "install", f"{url}/", "admin/office").status_code == 409
    assert uninstall(store, "office")["kept"] == []
    assert belongings(store) == before


def test_the_longest_workflow_and_fences_that_hide_steps(shared, tmp_path):
    longest = "# Long\n" + "".join(f"## Part {n}\n### Task {n}\nDo it.\n" for n in range(17))
    cut_twice = CUT_SHORT.replace("Sort them by date.", "```text\nSorted: [")  # so they pair up
    files = team(files={"workflows/long.md": longest, "workflows/twice.md": cut_twice})

    preview = ask(shared, "preview", write(tmp_path, files)).json()

    assert [len(flow["steps"]) for flow in preview["workflows"]] == [17, 3]


def test_recurring_names_get_a_prefix_and_change_nothing(store, tmp_path):
    for name in ("law", "tax"):
        boss = agent("boss", f"Lead {name}.", skills=["spawn_subagent"], workflows=["review"])
        files = team(boss, agent("2"), files={"workflows/review.md": MIXED_LEVELS})
        write(tmp_path / name, files)
    install(store, tmp_path, "law")
    before = store.get_all("/v1/agents")

    tax = install(store, tmp_path, "tax")

    assert [one["id"] for one in tax["agents"]] == ["tax-boss", "tax-2"]
    assert store.get_all("/v1/agents")[: len(before)] == before
    assert store.get("/v1/agents/tax-boss")["workflows"] == ["tax-review"]
    assert prompt(store, "tax-boss").startswith("Lead tax.")
    assert "2 is the agent tax-2" in prompt(store, "tax-boss")
    uninstall(store, "law")
    assert [path.name for path in (store.data / "workflows").iterdir()] == ["tax-review.md"]


def test_ids_in_another_alphabet_stay_apart_and_are_reported(shared, tmp_path):
    files = team(agent("経理"), agent("営業"))
    files["swarm.json"]["roster"][1]["supervisor"] = "経理"

    preview = ask(shared, "preview", write(tmp_path, files)).json()

    head, other = preview["agents"]
    assert other["reports_to"] == head["id"] != other["id"]
    assert f'"経理" cannot be an id, so it is {head["id"]}.' in " ".join(preview["warnings"])


def test_accented_ids_are_spelt_plainly_and_still_name_their_agents(shared, tmp_path):
    names = ["Rédacteur en chef", "Pru\u0308fer", "Straße Łódź Søren"]
    agents = [agent(name, reports_to=names[0] if name != names[0] else None) for name in names]
    files = team(*agents, id="Équipe café", roster=[])
    files["agents/chief.json"] = files.pop(f"agents/{names[0]}.json")

    preview = ask(shared, "preview", write(tmp_path, files)).json()

    assert preview["cluster_id"] == "equipe-cafe"
    assert {one["id"]: one["reports_to"] for one in preview["agents"]} == {
        "redacteur-en-chef": None,
        "prufer": "redacteur-en-chef",
        "strasse-lodz-soren": "redacteur-en-chef",
    }


def test_an_upgrade_keeps_an_id_that_has_gaps_for_its_accents(store, tmp_path):
    cluster = install(store, write(tmp_path, team(agent("r-dacteur"))))["cluster_id"]
    write(tmp_path, team(agent("Rédacteur")))

    upgraded = store.post(f"{TEMPLATES}/installed/{cluster}/upgrade")["template"]

    assert [one["id"] for one in upgraded["agents"]] == ["r-dacteur"]


def test_an_older_starter_kit(store, tmp_path):
    store.add_model("llama3-70b-8192")
    about = {"role": "Writer", "department": "Marketing", "description": "Writes."}
    kit = {
        "swarm.json": {
            "swarm_id": "Growth Kit",
            "title": "Growth",
            "description": "Finds readers.",
            "initial_agent": "writer",
            "required_agents": ["writer", "scout"],
        },
        "agents/a_scout.json": {
            **about,
            "id": "scout",
            "name": "Scout",
            "model_id": "groq:mixtral-8x7b",
            "skills": ["keyword_research", "issue_alpha_directive"],
        },
        "agents/writer.json": {
            **about,
            "id": "writer",
            "name": "Writer",
            "model_config": {"provider": "openai", "modelId": "groq:llama3-70b-8192"},
            "budgetUsd": 0.5,
            "requiresOversight": True,
            "skills": ["delegate", "recruit_specialist", "query_financial_logs"],
        },
        "workflows/launch.md": "# Launch\n\n> For a new product.\n\n1. Research.\n2. Draft.\n",
    }

    shown = install(store, write(tmp_path, kit).as_uri())

    scout, writer = shown["agents"]
    assert (shown["cluster_id"], shown["name"], shown["lead"]) == ("growth-kit", "Growth", "writer")
    assert shown["unknown_skills"] == ["keyword_research"]
    assert len(shown["workflows"][0]["steps"]) == 2
    assert (scout["model"], writer["model"]) == (None, "llama3-70b-8192")
    assert "groq:mixtral-8x7b" in " ".join(shown["warnings"])
    stored = store.get("/v1/agents/writer")
    assert (stored["budgetUsd"], stored["requiresOversight"]) == (0.5, True)
    assert (stored["provider"], stored["skills"][0]) == ("scripted", "spawn_subagent")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode("cp1252"),
    ],
)
def test_files_read_alike_however_they_were_saved(shared, tmp_path, save):
    files = team(
        agent("clerk", "Café first."),
        files={"workflows/a.md": CUT_SHORT, "knowledge/b.md": "---\ntitle: Café\n---\nOpen.\n"},
    )
    texts = {
        name: text if isinstance(text, str) else json.dumps(text, indent=1, ensure_ascii=False)
        for name, text in files.items()
    }
    clean = ask(shared, "preview", write(tmp_path, texts)).json()
    write(tmp_path, {name: save(text) for name, text in texts.items()})

    assert ask(shared, "preview", tmp_path).json() | {"digest": 0} == clean | {"digest": 0}
    assert clean["knowledge"] == [{"title": "Café"}]


def test_an_upgrade_applies_what_changed_and_keeps_a_persons_edits(store, tmp_path):
    def version(number, *agents, **samples):
        shutil.rmtree(tmp_path / "desk", ignore_errors=True)
        files = {f"samples/{name}": text for name, text in samples.items()} | {
            "workflows/sop.md": f"Edition {number}.",
            "knowledge/rule.md": f"Rule {number}.",
        }
        schedules = [{**SCHEDULE, "prompt": f"Tidy {number}."}]
        write(tmp_path / "desk", team(*agents, files=files, version=number, schedules=schedules))

    version(1, agent("clerk"), agent("temp"), a="1", b="1", c="1")
    job = f"/v1/continuity/jobs/{install(store, tmp_path, 'desk')['schedules'][0]['id']}"
    upgrade = f"{TEMPLATES}/installed/desk/upgrade"
    assert store.post(upgrade)["template"]["changes"] == []
    store.put("/v1/agents/clerk", {"name": "Mine", "budget_usd": 7, "model_id": "scripted"})
    store.put(job, {"enabled": True, "cron_expr": "0 8 * * 2"})
    store.post("/v1/clusters/desk/memories", {"text": "My own."})
    (store.workspace("desk") / "b").write_text("mine")
    version(2, agent("clerk", "Be quick."), agent("junior"), a="2", b="2", d="2")
    before = belongings(store)

    preview = store.post(upgrade, {"preview": True})
    assert belongings(store) == before and "Removes the agent temp." in preview["changes"]
    assert "Changes the agent clerk: system_prompt." in preview["changes"]
    assert store.http.post(upgrade, json={"digest": "other"}).status_code == 409
    store.post(upgrade, {"digest": preview["digest"]})

    clerk = store.get("/v1/agents/clerk")
    assert (clerk["name"], clerk["budgetUsd"], clerk["model"]) == ("Mine", 7, "scripted")
    assert prompt(store, "clerk") == "Be quick."
    assert store.get("/v1/clusters/desk")["members"] == ["clerk", "junior"]
    files = {path.name: path.read_text() for path in store.workspace("desk").iterdir()}
    assert files == {"a": "2", "b": "mine", "d": "2"}
    assert (store.data / "workflows/sop.md").read_text() == "Edition 2."
    assert notes(store, "desk") == {"Rule 2.", "My own."}
    now = store.get(job)
    assert (now["prompt"], now["cron_expr"], now["enabled"]) == ("Tidy 2.", "0 8 * * 2", False)
    assert store.get(f"{TEMPLATES}/installed/desk")["version"] == "2"

    store.create_agent("outsider", workflows=["sop"])
    store.request("DELETE", "/v1/agents/junior")
    store.create_agent("junior")
    kept = " ".join(uninstall(store, "desk")["kept"])
    assert "agent outsider has it" in kept and "The file b stays" in kept
    assert [path.name for path in store.workspace("desk").iterdir()] == ["b"]
    assert store.get("/v1/agents/junior")["role"] == "Tester"
    assert install(store, tmp_path, "desk")["cluster_id"] == "desk-2"


def test_an_upgrade_never_undoes_an_edit_and_says_so(store, tmp_path):
    def version(number, model, skills, **more):
        clerk = agent("clerk", f"Prompt {number}.", model, skills=skills, role=f"R{number}", **more)
        schedules = [{**SCHEDULE, "prompt": f"Tidy {number}."}]
        about = {"id": "both", "name": f"Desk {number}", "cluster": {"budget_usd": number}}
        write(tmp_path, team(clerk, schedules=schedules, **about))

    store.add_model("newer")
    version(1, "absent", ["read_file", "grep_search"], budget_usd=0.5, temperature=0.1)
    job = f"/v1/continuity/jobs/{install(store, tmp_path)['schedules'][0]['id']}"
    mine = {"system_prompt": "Mine.", "model_id": "scripted"}
    store.put("/v1/agents/clerk", mine | {"skills": ["read_file", "grep_search", "list_files"]})
    store.put(job, {"prompt": "My way.", "enabled": True})
    store.put("/v1/clusters/both", {"budget_usd": 0.25})
    version(2, "newer", ["read_file", "write_file"])

    kept = store.post(f"{TEMPLATES}/installed/both/upgrade", {"preview": True})["kept"]
    assert sorted(sentence.split(",")[0] for sentence in kept) == [
        "The agent clerk keeps your model",
        "The agent clerk keeps your system_prompt",
        "The cluster both keeps your budget_usd",
        'The schedule "Weekly" keeps your prompt',
    ]
    said = store.cli("template", "upgrade", "both").stdout
    assert [said.count(sentence) for sentence in kept] == [1] * 4

    version(3, "newer", ["read_file", "write_file"])  # an edit outlasts the next one too
    store.post(f"{TEMPLATES}/installed/both/upgrade")
    clerk, cluster = store.get("/v1/agents/clerk"), store.get("/v1/clusters/both")
    assert (prompt(store, "clerk"), clerk["model"], clerk["role"]) == ("Mine.", "scripted", "R3")
    assert clerk["skills"] == ["read_file", "list_files", "write_file"]
    assert clerk["budgetUsd"] == 1 and clerk["modelConfig"].get("temperature") != 0.1  # dropped
    assert (cluster["name"], cluster["budget_usd"]) == ("Desk 3", 0.25)
    assert (store.get(job)["prompt"], store.get(job)["enabled"]) == ("My way.", True)


def test_the_catalogue_is_fetched_only_when_asked(store, tmp_path):
    entry = {"id": "post", "name": "Post room", "path": "admin/post", "company_size": 25}
    listed = [{**entry, "industry": "Admin"}, {"id": "out", "path": "../out"}]
    write(tmp_path, {"registry.json": {"templates": listed}, "index.json": [entry]})
    write(tmp_path / "admin/post", team(agent("sorter")))
    url = commit(tmp_path)
    assert store.get(TEMPLATES)["registry"]["fetched_at"] is None
    assert store.http.post(f"{TEMPLATES}/refresh").json()["error_code"] == "REPOSITORY-UNREADABLE"

    fetched = store.post(f"{TEMPLATES}/refresh", {"repository_url": url})
    assert "Admin" in fetched["industries"] and 25 in fetched["company_sizes"]
    assert any("Entry 2" in warning for warning in fetched["warnings"])

    shown = store.cli("template", "preview", "post")
    assert shown.returncode == 0 and "sorter" in shown.stdout
    assert "Do careful work." in shown.stdout
    assert "no folder" in store.cli("template", "preview", ".", "--from", "absent").stderr
    assert "was installed" in store.cli("template", "install", "admin/post").stdout
    [listed] = [one for one in store.get(TEMPLATES)["templates"] if not one["builtin"]]
    assert listed["installed"] == "post"
    assert "up to date" in store.cli("template", "upgrade", "post").stdout
    assert "was uninstalled" in store.cli("template", "uninstall", "post").stdout
    assert store.cli("template", "install", "nothing").returncode == 4

    (tmp_path / "registry.json").unlink()
    fetched = store.post(f"{TEMPLATES}/refresh", {"repository_url": str(tmp_path)})
    assert fetched["templates"][-1]["industry"] == "admin"

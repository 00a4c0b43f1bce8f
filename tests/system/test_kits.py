"""The starter kits, installed and run on their samples.

The scripted model knows nothing of any kit. It does to the letter what its instructions say, so a
kit passes only if its files, queries, colleagues and tools are really there.
"""

import csv
import json
import re

import pytest

from tests.harness import ROOT, call, calls, kits, say

# Worked out from the samples without the kits' queries: how the rows of each query's answer begin.
ROWS = {
    "finance": [
        ["E106,E119|PB-9031|1353.6"],
        ["E108|SM-Q3-88|1263|1236", "NULL|FEE-0926|NULL|38.5"],
        ["E116|637.2|10.8|20"],
        ["E117|Diesel, van 1|5000|6100"],
        ["E122|2025-09-21"],
        ["E123|Keenedge Saws|3576"],
    ],
    "marketing": [
        [
            "Newsletter|180|91|27.58",
            "Search|1715|128|4.35",
            "Podcast|1200|31|1.63",
            "Social|1960|44|1.12",
        ],
        [
            "Newsletter|2026-09-07|2.05",
            "Newsletter|2026-09-14|2.37",
            "Newsletter|2026-09-21|1.73",
            "Newsletter|2026-09-28|1.88",
            "Podcast|2026-09-07|100",
            "Podcast|2026-09-14|50",
            "Podcast|2026-09-21|33.33",
            "Podcast|2026-09-28|23.08",
            "Search|2026-09-07|13.55",
            "Search|2026-09-14|13.03",
            "Search|2026-09-21|14.17",
            "Search|2026-09-28|12.94",
            "Social|2026-09-07|27.14",
            "Social|2026-09-14|37.5",
            "Social|2026-09-21|52",
            "Social|2026-09-28|76.25",
        ],
        ["R1", "R4", "R6"],
    ],
    "customer-success": [
        ["T-501", "T-506"],
        [
            "Bramblecote Care|14400|2026-11-15|falling",
            "Halcyon Row Hotels|10800|2026-12-01|full",
            "Ostler Security|5760|2027-06-20|falling",
        ],
    ],
    "legal": [],
    "real-estate": [
        [
            "L-22|289000|74|3|3|238694|21",
            "L-21|329000|12|9|3|325294|1",
            "L-24|262000|2|0|3|262170|0",
            "L-25|251000|19|8|3|250935|0",
        ],
        ["Q-1|L-21", "Q-1|L-24", "Q-2|L-24", "Q-3|L-25", "Q-4|NULL"],
    ],
    "manufacturing-25": [
        ["Castor|32|7|J-312", "Strip 3mm (m)|70|2"],
        ["Welding|50|40", "Coating|14.8|24", "Cutting|22.8|38", "Press|16.3|38"],
    ],
    "manufacturing-100": [
        [
            "Moulding B|late|61.7|8.1|653",
            "Moulding B|day|89|1.1|104",
            "Moulding A|day|89.2|1.1|96",
            "Moulding A|late|89.2|1.1|100",
            "Assembly|day|89.6|1.1|95",
            "Assembly|late|89.6|1.1|99",
        ],
        ["LOT-883", "LOT-886"],
        ["Dryer B2|Moulding B|-280", "Leak tester T1|Assembly|40"],
        ["Sealcraft|3|1", "Cartonry|2|2", "Polymere North|2|2"],
    ],
    "medical-intake": [["F-03|2026-10-14|Bluestem Health|2026-09-30"]],
}


class Follower:
    """Reads the files and runs the queries that it is told to, asks colleagues, then saves."""

    def __init__(self):
        self.answers = {}  # of queries, by their SQL
        self.runs = {}

    def __call__(self, request):
        key = (request.agent_id, request.task)
        if request.turn == 0:
            self.runs[key] = self.work(request)
            return next(self.runs[key])
        return self.runs[key].send(request.results)

    def work(self, request):
        orders = f"{request.system}\n{request.task}"
        queries = re.findall(r"```sql\n(.*?)\n```", orders, re.DOTALL)
        saved = re.findall(r"[Ss]ave [^.]*?as\s`(.*?)`", orders)
        named = [name for name in re.findall(r"`([\w./-]+[./]\w*)`", orders) if name not in saved]
        folders = [name for name in named if name.endswith("/")]
        files = [name for name in named if name not in folders]
        for folder in folders:
            (listing,) = yield call("list_files", dir=folder)
            files += [folder + name for name in re.findall(r"[\w-]+\.md", listing)]

        asked = re.findall(r"Ask the ((?:[A-Z]\w+ )+)(.*)", request.task)
        looks = [
            *(call("query_table", sql=sql) for sql in queries),
            *(call("read_file", filename=name) for name in files),
            *(
                call("spawn_subagent", agent_id=colleague(request, role.strip()), message=question)
                for role, question in asked
            ),
        ]
        seen = (yield calls(*looks)) if looks else []
        self.answers |= zip(queries, seen, strict=False)
        found = [rows_of(answer) for answer in seen[: len(queries)]]
        report = "\n".join([*map("\n".join, found), *seen[len(queries) + len(files) :]])
        for name in saved:
            notes = [answer for _, answer in request.history]
            yield call("write_file", filename=name, content="\n".join([name, *notes, report]))
        yield say(report or "Done.")


def colleague(request, role):
    return re.search(rf"^- (\S+): .*, {role}$", request.system, re.MULTILINE)[1]


def rows_of(answer):
    return ["|".join(row) for row in csv.reader(answer.split("\n\n")[0].splitlines()[1:])]


def begin_with(rows, starts):
    pairs = zip(rows, starts, strict=False)
    return len(rows) == len(starts) and all(f"{row}|".startswith(f"{at}|") for row, at in pairs)


@pytest.fixture(scope="module")
def installed(module_engine):
    return {kit_id: kits.install(module_engine, kit_id) for kit_id in kits.REGISTRY}


@pytest.mark.parametrize("kit_id", kits.REGISTRY)
def test_a_kit_runs_on_its_samples(shared, installed, kit_id):
    kit, samples = installed[kit_id], kits.samples_of(kit_id)
    follower = shared.provider.script = Follower()

    mission = shared.wait(kits.start_first_task(shared, kit), ["completed"])

    assert (kit["holds"], kit["unknown_skills"], kit["warnings"]) == ([], [], [])
    assert {run["agent_id"] for run in mission["runs"]} == {agent["id"] for agent in kit["agents"]}
    assert {run["status"] for run in mission["runs"]} == {"completed"}
    results = shared.journal(mission["id"], "tool_result")
    assert results and [result for result in results if result["failed"]] == []
    assert len(follower.answers) == len(ROWS[kit_id])
    for expected in ROWS[kit_id]:
        assert any(begin_with(rows_of(answer), expected) for answer in follower.answers.values()), (
            follower.answers
        )

    receipt = shared.get(f"/v1/missions/{mission['id']}/receipt")
    read, written = (
        {file["path"] for file in receipt["files"] if file["action"] == action}
        for action in ("read", "written")
    )
    assert read >= set(samples) - {"ABOUT.md"}
    assert written == set(kit["first_task"]["expect"]["files"])
    workspace = shared.workspace(kit["cluster_id"])
    assert {name: (workspace / name).read_text() for name in samples} == samples


def test_the_finance_job_is_off_and_its_queries_find_all_but_one_error(shared, installed):
    kit = installed["finance"]
    job = f"/v1/continuity/jobs/{kit['schedules'][0]['id']}"
    shared.provider.script = Follower()
    assert not any(each["enabled"] for each in shared.get("/v1/continuity/jobs")["jobs"])
    review = shared.workspace(kit["cluster_id"]) / "review.md"
    review.unlink(missing_ok=True)

    shared.wait(shared.post(f"{job}/run")["mission_id"], ["completed"])

    missed = set(kits.PLANTED) - set(kits.errors_named(review.read_text()))
    assert missed == {"a private weekend away"}  # which takes judgement
    assert kits.sound_entries_named(review.read_text()) == []


def test_a_team_that_only_talks_fails(shared, installed):
    shared.provider.script = say("All is in order.")

    mission = shared.wait(kits.start_first_task(shared, installed["legal"]), ["failed"])

    assert "triage.md" in mission["error"]


def test_the_medical_kits_cluster_is_private(shared, installed):
    cluster = shared.get(f"/v1/clusters/{installed['medical-intake']['cluster_id']}")

    assert cluster["private"] is True


def test_the_registry_and_the_manual_describe_the_kits_that_are_there():
    manual = (ROOT / "docs/kits.md").read_text()
    folders = {str(path.parent.relative_to(kits.KITS)) for path in kits.KITS.rglob("swarm.json")}
    assert folders == {entry["path"] for entry in kits.REGISTRY.values()}

    for kit_id, entry in kits.REGISTRY.items():
        folder = kits.KITS / entry["path"]
        swarm = json.loads((folder / "swarm.json").read_text())
        agents = [json.loads((folder / seat["path"]).read_text()) for seat in swarm["roster"]]
        skills = sorted({skill for agent in agents for skill in agent["skills"]})
        whole = swarm | {"path": entry["path"], "required_skills": skills}
        assert entry == {name: whole[name] for name in entry}
        for name in [entry["path"], *swarm["first_task"]["expect"]["files"]]:
            assert f"`{name}`" in manual
        prose = [text for name, text in kits.samples_of(kit_id).items() if name.endswith(".md")]
        assert all("fictional" in text for text in prose)


def test_the_manuals_commands_work_on_a_new_engine(engine, provider):
    commands = re.search(r"```sh\n(.*?)```", (ROOT / "docs/kits.md").read_text(), re.DOTALL)[1]
    provider.script = Follower()

    path = f"{engine.programs}:{engine.env['PATH']}"
    done = engine.run("sh", "-ec", commands, env={"PATH": path})

    assert done.returncode == 0, done.stderr
    assert "E106,E119" in done.stdout.partition("review.md\n")[2]

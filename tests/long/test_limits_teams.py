"""Up to and past the limits on the mesh, on rates, on templates and on evals."""

import hashlib
import hmac
import json
import time

import pytest

from tests.harness import Gate, say, templates, wait_until
from tests.harness.library import Library
from tests.harness.mesh import KNOWLEDGE, NODES, Peer, switch_on

from .capping import (
    KIB,
    MIB,
    accepted,
    capped_engine,
    gives_figure,
    most,
    quickly,
    refused,
    send,
    x,
)

PREVIEW = "POST /engine/templates/preview"
CASE = {"agent_id": "3", "cluster_id": "cl-command", "message": "Go."}
CASE |= {"expect": {"contains": ["Done"]}}
JOB = {"agent_id": "3", "name": "Job", "prompt": "Go.", "cron_expr": "0 0 1 1 *"}


@pytest.fixture
def capped(tmp_path):
    with Library() as library, capped_engine(tmp_path, library, OLLAMA_HOST=library.url) as engine:
        yield engine


@pytest.fixture
def node(capped):
    return switch_on(capped, "capped")


def test_a_nodes_name(node):
    limit = most("lib/mesh.h MOST_NODE_NAME_BYTES")

    accepted(node, "PUT /mesh", {"name": x(limit)})
    refused(node, 422, limit, "PUT /mesh", {"name": x(limit + 1)})


def test_paired_nodes(node):
    limit = most("sql/store/mesh_nodes.h MOST_NODES")
    for number in range(limit):
        Peer(node, f"n{number}").pair("status")
    last, code = Peer(node), node.post("/v1/mesh/invitations", {"allow": ["status"]})["code"]

    with quickly(node):
        answer = last.open(last.post(last.pairing(code)))

    assert answer["status"] == 409 and gives_figure(answer["error"], limit)


def test_a_task_for_another_node(node):
    limit, peer = most("handlers/mesh/remote.c MOST_SENT_BYTES"), Peer(node).pair("status")
    task = {"agent_id": "3", "message": x(limit)}

    refused(node, 413, limit, f"POST {NODES[3:]}/{peer.node_id}/tasks", task)


def test_unfinished_missions_of_a_node(node):
    limit = most("handlers/mesh/deeds.c MOST_UNFINISHED")
    node.provider.script = say("Done.").after(Gate())
    node.create_agent("guide")
    node.post("/v1/clusters", {"id": "guests", "name": "Guests", "members": ["guide"]})
    peer = Peer(node).pair("tasks", cluster_id="guests")

    *within, past = (
        peer.ask("task", agent_id="guide", message="Go.", key=str(n)) for n in range(limit + 1)
    )

    assert all("reply" in answer for answer in within), within
    assert past["status"] == 429 and gives_figure(past["error"], limit)


def test_shared_notes(node):
    count = most("sql/store/mesh_notes.h MOST_SHARED_NOTES")
    size, peer = most("lib/mesh.h MOST_SHARED_BYTES"), Peer(node).pair("knowledge")

    def sharing(text):
        return f"PUT {KNOWLEDGE[3:]}/{node.post('/v1/memory/notes', {'text': text})['id']}"

    accepted(node, sharing(x(size)))
    refused(node, 413, size, sharing(x(size + 1)))
    for first in range(0, count, 100):
        peer.gossip(*(peer.note(f"Note {first + at}.") for at in range(100)))
    assert node.get(KNOWLEDGE)["total"] == count
    refused(node, 409, count, sharing("One more."))


def test_a_letter_of_the_smallest_values(node):
    peer = Peer(node).pair("knowledge")

    with quickly(node):
        reply = peer.post(peer.envelope("sync", {"page": {"notes": [{}] * (MIB // 3)}}))

    assert reply.is_client_error and "reply" in peer.ask("sync")


def test_unfinished_errands(capped):
    limit, pull = most("sql/store/errands.c MOST_UNFINISHED"), "POST /infra/model-store/pull"
    capped.provider.pull = [Gate()]

    for number in range(limit):
        accepted(capped, pull, {"tag": f"m{number}"})
    refused(capped, 429, limit, pull, {"tag": "last"})


def test_unfinished_runs_of_a_job(capped):
    limit = most("sql/store/job_runs.c MOST_OPEN")
    capped.provider.script = say("Done.").after(Gate())
    job = capped.post("/v1/continuity/jobs", JOB | {"overlap": "allow"})["id"]

    *within, past = (capped.post(f"/v1/continuity/jobs/{job}/run") for _ in range(limit + 1))

    assert {run["status"] for run in within} == {"running"}
    assert past["status"] == "skipped" and gives_figure(json.dumps(past), limit)


def test_a_webhooks_body(capped):
    limit = most("handlers/job_hooks.c MOST_PAYLOAD_BYTES")
    capped.add_model("scripted", context_window=10**6)
    job = capped.post("/v1/continuity/jobs", JOB | {"budget_usd": 1})["id"]
    hook = capped.post(f"/v1/continuity/jobs/{job}/webhook")

    def signed(size):
        at = str(int(time.time()))
        digest = hmac.new(hook["secret"].encode(), f"{at}.{x(size)}".encode(), hashlib.sha256)
        headers = {"X-Tadpole-Timestamp": at, "X-Tadpole-Signature": f"sha256={digest.hexdigest()}"}
        return {"content": x(size), "headers": headers}

    accepted(capped, f"POST {hook['path'][3:]}", **signed(limit))
    refused(capped, 413, limit, f"POST {hook['path'][3:]}", **signed(limit + 1))
    assert x(limit) in wait_until(lambda: capped.provider.requests, "the run")[0].task


def source(folder):
    return {"repository_url": str(folder), "path": ""}


def samples(count, size=1):
    return templates.team(files={f"samples/{at}.txt": x(size) for at in range(count)})


def notes(count, size=1):
    listed = [{"title": f"N{at}", "text": x(size)} for at in range(count)]
    return templates.team(files={"knowledge.json": listed})


# The constant, how far below it is sure to fit, and the template at a given size.
TEMPLATES = [
    ("lib/bundle.h MOST_BUNDLE_FILES", 0, lambda n: samples(n - len(templates.team()))),
    ("lib/bundle.h MOST_BUNDLE_BYTES", 8 * KIB, lambda n: samples(1, n)),
    ("handlers/templates/read.c MOST_SWARM_BYTES", KIB, lambda n: templates.team(unknown=x(n))),
    ("handlers/templates/read.c MOST_NOTES", 0, notes),
    ("handlers/templates/read.c MOST_KNOWLEDGE_BYTES", 8 * KIB, lambda n: notes(64, n // 64)),
    (
        "lib/json_bounds.h MOST_JSON_CONTAINERS",
        KIB,
        lambda n: templates.team(templates.agent("clerk", unknown=[{}] * n)),
    ),
]


@pytest.mark.parametrize(("constant", "slack", "files"), TEMPLATES, ids=[t[0] for t in TEMPLATES])
def test_a_template(capped, tmp_path, constant, slack, files):
    limit = most(constant)
    within, past = (
        templates.write(tmp_path / str(n), files(n)) for n in (limit - slack, limit + 1)
    )

    accepted(capped, PREVIEW, source(within))
    with quickly(capped):
        reply = send(capped, PREVIEW, source(past))

    assert reply.status_code in (413, 422) and gives_figure(reply.json()["detail"], limit)


def test_a_template_whose_files_are_each_within_the_bounds_on_json(capped, tmp_path):
    limit = most("lib/json_bounds.h MOST_JSON_CONTAINERS")
    agents = [templates.agent(f"a{at}", unknown=[{}] * (limit - KIB)) for at in range(18)]
    files = {name: json.dumps(one) for name, one in templates.team(*agents).items()}

    body = source(templates.write(tmp_path / "t", files))
    refused(capped, 422, limit, PREVIEW, body)


def test_a_template_whose_notes_have_the_costliest_front_matter(capped, tmp_path):
    values = "{}," * (most("handlers/front_matter.c MOST_VALUES") - 2)
    files = {f"knowledge/{at}.md": f"---\na: [{values}]\n---\nNote {at}." for at in range(250)}
    folder = templates.write(tmp_path / "t", templates.team(files=files))

    accepted(capped, PREVIEW, source(folder))


def test_a_registry(capped, tmp_path):
    limit = most("handlers/templates/catalogue.c MOST_ENTRIES")

    def listing(count):
        entries = [{"id": f"t{at}", "name": "T", "path": f"t{at}"} for at in range(count)]
        folder = templates.write(tmp_path / str(count), {"registry.json": {"templates": entries}})
        return "POST /engine/templates/refresh", {"repository_url": str(folder)}

    accepted(capped, *listing(limit))
    refused(capped, 422, limit, *listing(limit + 1))


def test_a_cases_inputs(capped):
    count, size = (most(f"handlers/suites.c MOST_INPUT_{name}") for name in ("FILES", "MIB"))
    request, folder = "POST /suites/s/cases", capped.workspace()

    for at in range(count):
        (folder / f"{at}.txt").write_text(str(at))
    accepted(capped, request, CASE)
    (folder / "large").write_bytes(bytes(size))
    refused(capped, 413, count, request, CASE)
    accepted(capped, request, CASE | {"files": ["large"]})
    refused(capped, 413, size, request, CASE | {"files": ["large", "0.txt"]})


def test_an_eval(capped):
    attempts = most("handlers/evals.c MOST_ATTEMPTS")
    count, size = (most(f"handlers/evals.c MOST_COPIED_{name}") for name in ("FILES", "MIB"))
    folder, repeat = capped.workspace(), 20

    def suite(name, cases, **more):
        for _ in range(cases):
            accepted(capped, f"POST /suites/{name}/cases", CASE | more)
        return f"POST /suites/{name}/evals", {"repeat": repeat}

    refused(capped, 422, attempts, *suite("many", attempts // repeat + 1))
    for at in range(count // repeat // 4 + 1):
        (folder / f"{at}.txt").touch()
    refused(capped, 413, count, *suite("files", 4))
    (folder / "large").write_bytes(bytes(size // repeat + 1))
    refused(capped, 413, size, *suite("bytes", 1, files=["large"]))

"""Pairing, remote work and gossip, between engines on loopback and with scripted nodes.

Discovery stays off here: see test_mesh_network.py.
"""

import json
import shutil

import pytest
from jsonschema import validate

from tests.harness import Engine, Gate, Provider, call, say, steps, team, wait_until
from tests.harness.library import Library
from tests.harness.mesh import (
    ALL,
    KNOWLEDGE,
    NODES,
    Peer,
    converge,
    pair,
    sees,
    share,
    shared_texts,
    switch_on,
)
from tests.harness.people import with_token

AUDIT = "/v1/oversight/security/audit-trail"


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mesh")
    with (
        Provider() as provider,
        Library() as library,
        Engine(folder / "near") as near,
        Engine(folder / "far", {"OLLAMA_HOST": library.url}) as far,
    ):
        near.start()
        far.start().connect(provider)
        far.library = library
        for agent in ("guide", "clerk", "spy"):
            skills = ["write_file", "spawn_subagent", "remember", "search_memory"]
            far.create_agent(agent, skills=skills)
        far.post("/v1/clusters", {"id": "guests", "name": "Guests", "members": ["guide", "spy"]})
        far.post(
            "/v1/clusters", {"id": "vault", "name": "Vault", "private": True, "members": ["spy"]}
        )
        near.post("/v1/clusters", {"id": "guests", "name": "Guests"})
        yield near, far


@pytest.fixture
def far(engines):
    """Both are paired with nobody, and share nothing."""
    for engine, name in zip(engines, ("near", "far"), strict=True):
        switch_on(engine, name, isolated=False, sync_secs=1)
        for node in engine.get(NODES)[1:]:
            engine.request("DELETE", f"{NODES}/{node['id']}?forget=true")
        for note in engine.get_all(KNOWLEDGE):
            engine.request("DELETE", f"{KNOWLEDGE}/{note['note_id']}")
    engines[1].provider.reset()
    return engines[1]


@pytest.fixture
def near(engines, far):
    return engines[0]


def refusal(response):
    return response.status_code, response.json()["detail"]


def audited(engine, actor):
    return [entry for entry in engine.get_all(AUDIT) if entry["actor"] == actor]


def test_nothing_of_it_exists_until_it_is_switched_on(engines):
    engine = engines[0]
    (own,) = engine.get(NODES)
    looked = engine.post(f"{NODES}/discover")

    assert (own["id"], own["status"], own["address"]) == ("local", "online", engine.url)
    assert set(own) >= {"name", "last_seen", "metadata"}
    assert (looked["status"], looked["discovered"]) == ("success", [])
    assert "mesh is off" in looked["warnings"][0]
    assert engine.http.post("/v1/mesh/hello").status_code == 404
    assert engine.http.post("/v1/mesh/invitations").status_code == 409
    assert not (engine.data / "mesh.key").exists()

    assert "BIND_ADDRESS" in engine.put("/v1/mesh", {"enabled": True})["problems"][0]
    assert (engine.data / "mesh.key").stat().st_mode & 0o077 == 0


def test_a_node_added_by_address_is_granted_nothing_until_it_is_paired(near, far):
    added = near.post(NODES, {"address": f" 127.0.0.1:{far.port} "})
    pull = {"node_id": far.node_id, "tag": "qwen3:8b"}

    assert (added["id"], added["name"], added["paired"]) == (far.node_id, "far", False)
    assert near.get(f"{NODES}/{far.node_id}")["status"] == "discovered"
    assert near.http.post("/v1/infra/model-store/pull", json=pull).status_code == 403
    assert len(far.get(NODES)) == 1

    assert pair(far, near, ["status"])["paired"]
    report = sees(near, far, lambda node: node["report"])["report"]
    assert report["health"]["ready"] and report["allows"] == ["status"]
    assert {"guide", "clerk"} <= {agent["id"] for agent in report["agents"]}
    assert sees(far, near, lambda node: node["report"])["address"] == near.url


def test_pairing_by_commands_is_audited_under_who_did_it(near, far):
    token = with_token(near, "admin", name="pairer").token
    assert "is off" in near.cli("nodes", "off").stdout
    assert f"is Near ({near.node_id})" in near.cli("nodes", "on", "--name", "Near").stdout
    assert "Discovery is off" in near.cli("nodes", "discover").stderr
    code = far.cli("nodes", "invite", "--allow", "tasks", "--cluster", "guests").stdout.strip()
    flags = ["--address", far.url, "--allow", "status", "--allow", "pulls", "--token", token]

    assert near.cli("nodes", "pair", code, *flags).stdout == f"Paired with far ({far.node_id}).\n"
    sees(near, far, lambda node: node["report"])
    row = near.cli("nodes").stdout.splitlines()[2].split()
    assert row == [far.node_id, "far", far.url, "online", "status,", "pulls"]
    assert json.loads(far.cli("nodes", "--json").stdout)[1]["terms"]["cluster_id"] == "guests"
    assert f"paired with node {far.node_id}" in str(audited(near, "token:pairer"))
    syncs = [one for one in near.get_all(AUDIT) if "syncing with" in str(one)]
    assert syncs[0]["actor"] in ("engine", f"node:{far.node_id}")
    assert "operator" not in {one["actor"] for one in syncs}

    for misuse in (["pair"], ["sideways"], ["off", "now"], ["invite", "--forget"]):
        assert near.cli("nodes", *misuse).returncode == 64
    assert near.cli("nodes", "unpair", far.node_id, "--forget").returncode == 0
    assert near.cli("nodes", "unpair", far.node_id).returncode == 4


def test_mistakes_in_pairing_are_named(near, far):
    code = far.post("/v1/mesh/invitations")["code"]
    nowhere = near.env["OLLAMA_HOST"]
    slip = code[:20] + ("A" if code[20] != "A" else "B") + code[21:]
    for engine, body, status, words in [
        (near, {"code": code[:-1]}, 422, "not a whole"),
        (near, {"code": slip}, 422, "not a whole"),
        (far, {"code": code}, 422, "made here"),
        (near, {"code": code}, 422, "Give its address"),
        (near, {"code": code, "address": "ftp://far"}, 422, "must be like"),
        (near, {"code": code, "address": nowhere}, 503, "could not be reached"),
        (near, {"code": code, "address": near.url}, 403, "not the node that was meant"),
        (near, {"code": code, "allow": ["all"]}, 422, 'not "all"'),
        (near, {"code": code, "allow": ["tasks"]}, 422, "cluster_id"),
        (far, {"code": code, "allow": ["tasks"], "cluster_id": "vault"}, 422, "private"),
    ]:
        got, detail = refusal(engine.http.post("/v1/mesh/pair", json=body))
        assert got == status and words in detail, body

    wrapped = f" {code[:40]}\r\n{code[40:]}\n"
    near.post("/v1/mesh/pair", {"code": wrapped, "address": far.url})
    assert code[13:] not in json.dumps(near.get_all(AUDIT) + far.get_all(AUDIT))


def test_a_code_pairs_one_node_and_dies_with_the_pairing(far):
    first, second = Peer(far), Peer(far)
    code = far.post("/v1/mesh/invitations", {"allow": ["status"]})["code"]
    assert first.post(first.pairing(code)).is_success
    assert second.post(second.pairing(code)).status_code == 401

    far.put(f"{NODES}/{first.node_id}", {"allow": []})
    assert first.post(first.pairing(code)).is_success
    assert first.ask("sync")["reply"]["report"]["agents"] == []

    far.request("DELETE", f"{NODES}/{first.node_id}")
    assert first.post(first.pairing(code)).status_code == 401
    assert first.post(first.envelope("sync", {})).status_code == 401

    code = far.post("/v1/mesh/invitations")["code"]
    far.request("DELETE", "/v1/mesh/invitations")
    assert second.post(second.pairing(code)).status_code == 401


def test_a_request_counts_once_and_only_as_it_was_sealed(far):
    peer, other = Peer(far).pair(), Peer(far).pair()
    task = peer.envelope("task", {"agent_id": "guide", "message": "Secret plans", "key": "k"})
    answer = peer.post(task)

    assert peer.open(answer)["status"] == 403 and "allowed" not in answer.text
    far.put(f"{NODES}/{peer.node_id}", {"allow": ["tasks"], "cluster_id": "guests"})
    assert refusal(peer.post(task)) == (409, "This request was taken already.")
    for age in (400, -400):
        assert "clocks" in refusal(peer.post(peer.envelope("sync", {}, age)))[1]

    fresh = peer.envelope("sync", {})
    altered = fresh["box"][:60] + fresh["box"][60:].swapcase()
    for wrong in (
        {"box": altered},
        {"box": answer.json()["box"]},
        {"box": "é"},
        {"from": other.key},
    ):
        assert peer.post({**fresh, **wrong}).status_code == 401
    assert "reply" in peer.open(peer.post(fresh))
    assert peer.ask("shutdown")["status"] == 400
    assert peer.ask("pull", tag="qwen3:8b")["status"] == 403


def test_an_answer_that_is_not_sealed_for_the_request_is_not_believed(near, far):
    pair(far, near, ["tasks"], far.url, cluster_id="guests")
    near.put(f"{NODES}/{far.node_id}", {"address": far.library.url})
    peer = Peer(far).pair()
    plain = {"status": "accepted", "agent_id": "guide", "mission_id": "made-up"}

    for answer in (plain, {"reply": plain}, [], peer.post(peer.envelope("sync", {})).json()):
        far.library.pages["/v1/mesh/inbox"] = (200, answer)
        task = {"agent_id": "guide", "message": "Go."}
        status, detail = refusal(near.http.post(f"{NODES}/{far.node_id}/tasks", json=task))
        assert status == 503 and "not the node that was meant" in detail


def test_a_remote_task_meets_the_receivers_gate_and_audit(near, far):
    pair(far, near, ["tasks"], far.url, cluster_id="guests")
    far.put("/v1/oversight/security/policies", {"tool_name": "write_file", "mode": "prompt"})
    far.provider.script = steps(call("write_file", path="a.txt", content="hi"), say("Written."))
    there = f"{NODES}/{far.node_id}"
    task = {"agent_id": "guide", "message": "Write the memo."}
    once = {"Idempotency-Key": "memo"}

    mission = near.request("POST", f"{there}/tasks", task, headers=once)["mission_id"]
    assert near.request("POST", f"{there}/tasks", task, headers=once)["mission_id"] == mission
    (question,) = wait_until(lambda: far.get("/v1/oversight/pending")["data"], "an approval")
    assert not (far.workspace("guests") / "a.txt").exists()
    far.post(f"/v1/oversight/{question['id']}/decide", {"decision": "approved"})

    assert far.wait(mission)["cluster_id"] == "guests"
    assert near.get(f"{there}/missions/{mission}")["result"] == "Written."
    assert near.get("/v1/missions")["total"] == 0
    paths = near.get("/v1/openapi.json")["paths"]
    for path in (NODES + "/{id}", NODES + "/{id}/missions/{mission_id}"):
        schema = paths[path]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        validate(near.get(path.format(id=far.node_id, mission_id=mission)), schema)
    subjects = [entry["subject"] for entry in audited(far, f"node:{near.node_id}")]
    assert subjects.count("POST /v1/agents/guide/tasks") == 1
    assert "memo" not in json.dumps(near.get_all(AUDIT))

    far.provider.script = say("Late.").after(Gate())
    slow = near.post(f"{there}/tasks", task)["mission_id"]
    assert near.post(f"{there}/missions/{slow}/cancel")["status"] == "cancelled"


def test_a_remote_task_cannot_pass_its_terms(far):
    peer = Peer(far).pair("tasks", cluster_id="guests", budget_usd=0.000001)
    wishes = {"budget_usd": 5, "cluster_id": "vault", "base_url": "http://127.0.0.1:9"}
    own = far.complete("guide")["id"]

    for agent in ("clerk", "spy", "nobody"):
        assert peer.ask("task", agent_id=agent, message="Go.", key=agent)["status"] == 404
    sent = peer.ask("task", agent_id="guide", message="Go.", key="k", **wishes)["reply"]
    mission = far.wait(sent["mission_id"])

    assert (mission["status"], mission["cluster_id"]) == ("budget_exceeded", "guests")
    assert "base_url" not in mission["options"]
    assert [peer.ask(deed, id=own)["status"] for deed in ("mission", "cancel")] == [404, 404]
    report = peer.ask("sync")["reply"]["report"]
    assert [one["id"] for one in report["agents"] + report["missions"]] == ["guide", mission["id"]]


def test_a_remote_task_cannot_delegate_out_of_its_cluster(far):
    peer = Peer(far).pair("tasks", cluster_id="guests")
    handing = steps(call("spawn_subagent", agent_id="clerk", message="Tell me."))
    far.provider.script = team({"guide": handing}, say("Done."))

    sent = peer.ask("task", agent_id="guide", message="Go.", key="k")["reply"]

    runs = far.wait(sent["mission_id"])["runs"]
    assert far.provider.requests[-1].results and "clerk" not in [run["agent_id"] for run in runs]
    assert "clerk" in [
        run["agent_id"] for run in far.complete("guide", cluster_id="cl-command")["runs"]
    ]


def test_a_remote_task_reads_its_clusters_memory_and_only_the_global_notes_shared_with_it(far):
    def told():
        return json.dumps(far.provider.requests[-1].body)

    def ask(*allow):
        peer = Peer(far).pair("tasks", *allow, cluster_id="guests")
        sent = peer.ask("task", agent_id="guide", message=question, key="k")
        far.wait(sent["reply"]["mission_id"])

    routes = {
        "/v1/memory/notes": "The heron nests behind the boathouse.",
        "/v1/clusters/guests/memories": "The heron nests every April.",
    }
    notes = {route: far.post(route, {"text": text})["id"] for route, text in routes.items()}
    question = "Where does the heron nest?"
    far.provider.script = steps(call("search_memory", query=question), say("Done."))

    long = "Mow the lawn on Fridays.\n\n" * 200 + "The heron will nest in willows."
    shared = [share(far, "The heron nests in reeds."), share(far, long)]

    ask()
    assert told().count("every April") == 2
    assert not any(word in told() for word in ("boathouse", "reeds", "willows"))
    ask("knowledge")
    assert told().count("every April") == told().count("reeds") == 2
    assert "willows" in told() and "boathouse" not in told()
    far.complete("guide", question, cluster_id="guests")
    assert told().count("boathouse") == 2

    for route, note in [*notes.items(), *(("/v1/memory/notes", one) for one in shared)]:
        far.request("DELETE", f"{route}/{note}")


def test_a_model_is_pulled_on_the_other_node(near, far):
    pair(far, near, ["pulls"], far.url)
    pull = {"node_id": far.node_id, "tag": "qwen3:8b"}

    started = near.post("/v1/infra/model-store/pull", pull)

    def is_done(node):
        return node["report"] and [one["status"] for one in node["report"]["pulls"]] == [
            "completed"
        ]

    assert sees(near, far, is_done)["report"]["pulls"][0]["id"] == started["id"]
    assert len(far.library.pulls) == 1 and near.get("/v1/infra/model-store/pulls") == []


def test_only_marked_notes_spread_and_agents_there_recall_them(near, far):
    pair(far, near, address=far.url)
    long = " ".join(f"Rule {number} of the café." for number in range(200))
    far.post("/v1/memory/notes", {"text": "Invoices go out on Mondays."})
    near.post("/v1/memory/notes", {"text": "Not marked."})
    same = share(near, "Invoices go out on Mondays.")
    share(near, long, "/v1/clusters/guests/memories")
    share(near, "The zeppelin is moored at dock nine.")
    converge([far], ["Invoices go out on Mondays.", long, "The zeppelin is moored at dock nine."])

    far.complete("clerk", "Where is the zeppelin moored?")
    assert "dock nine" in json.dumps(far.provider.requests[-1].body)
    limited = with_token(far, "viewer", ["guests"])
    assert len(limited.get("/v1/search/memory", query="zeppelin")["entries"]) == 1

    near.request("DELETE", f"{KNOWLEDGE}/{same}")
    near.put("/v1/clusters/guests", {"private": True})
    near.put("/v1/clusters/guests", {"private": False})
    converge([near, far], ["The zeppelin is moored at dock nine."])
    kept = {one["text"]: one["shared"] for one in far.get("/v1/memory/notes")["entries"]}
    assert kept == {
        "Invoices go out on Mondays.": False,
        "The zeppelin is moored at dock nine.": True,
    }
    assert near.get("/v1/memory/notes")["entries"][1]["id"] == same


def test_erasing_a_mission_withdraws_its_shared_note(far):
    peer = Peer(far).pair("knowledge")
    far.provider.script = steps(call("remember", text="Ana is ill."), say("Noted."))
    mission = far.complete("clerk")["id"]
    (note,) = far.get("/v1/agents/clerk/memories")["entries"]
    far.put(f"{KNOWLEDGE}/{note['id']}", None)
    (sent,) = [one for one in peer.gossip()["notes"] if one["text"]]

    far.request("DELETE", f"/v1/missions/{mission}")

    assert [one["text"] for one in peer.gossip()["notes"] if one["id"] == sent["id"]] == [None]


def test_a_relay_can_neither_forge_nor_delete_nor_revive(far):
    relay, author = Peer(far).pair("knowledge"), Peer(far, "author")
    note, second = author.note("True."), author.note("Deleted before it came.")
    forged = [
        {**note, "text": "False."},
        {**relay.note("Not the author's."), "origin": author.key},
        {**relay.note(None, note["id"]), "origin": author.key},
        {"origin": 5, "id": []},
        "nonsense",
    ]

    relay.gossip(*forged, note, *forged, author.note(None, second["id"]), second)

    (kept,) = far.get_all(KNOWLEDGE)
    assert (kept["text"], kept["node_id"], kept["untrusted"]) == ("True.", author.node_id, True)
    assert note in relay.gossip()["notes"]
    assert far.http.delete(f"{KNOWLEDGE}/{kept['note_id']}").status_code == 404
    relay.gossip(author.note(None, note["id"]), note)
    assert shared_texts(far) == []


def test_a_forgotten_node_is_refused_through_relays(far):
    relay, author = Peer(far).pair("knowledge"), Peer(far).pair("knowledge")
    note = author.note("Regretted.")
    author.gossip(note)

    far.request("DELETE", f"{NODES}/{author.node_id}?forget=true")
    relay.gossip(note, relay.note("Fine."))

    assert shared_texts(far) == ["Fine."]
    assert far.get("/v1/search/memory", query="regretted")["entries"] == []


def test_private_clusters_are_never_shown_or_shared(far):
    peer = Peer(far).pair(*ALL, cluster_id="guests")
    far.complete("spy", "Top secret errand.")
    for route in ("/v1/clusters/vault/memories", "/v1/agents/spy/memories"):
        note = far.post(route, {"text": "Top secret note."})["id"]
        assert "private cluster vault" in refusal(far.http.put(f"{KNOWLEDGE}/{note}"))[1]

    told = json.dumps(peer.ask("sync", after=0))

    assert "guide" in told and not any(word in told for word in ("Top secret", "spy", "vault"))
    assert Peer(far).pair("status").gossip(peer.note("Unwanted.")) is None
    assert shared_texts(far) == []


@pytest.mark.parametrize(
    ("route", "switch"), [("/v1/mesh", "isolated"), ("/v1/oversight/settings", "privacy_mode")]
)
def test_a_secluded_node_exchanges_only_health(near, far, route, switch):
    peer = Peer(far).pair(*ALL, cluster_id="guests")
    share(far, "Shared before.")
    far.put(route, {switch: True})
    try:
        pair(near, far, ALL, near.url, cluster_id="guests")
        share(near, "From outside.")
        note = far.post("/v1/memory/notes", {"text": "Written meanwhile."})["id"]
        task = {"agent_id": "guide", "message": "Go."}

        assert peer.gossip(peer.note("Unwanted.")) is None
        assert far.http.put(f"{KNOWLEDGE}/{note}").status_code == 403
        for one, other in ((near, far), (far, near)):
            reply = one.http.post(f"{NODES}/{other.node_id}/tasks", json=task)
            assert "isolated or in privacy mode" in refusal(reply)[1]
        sees(far, near, lambda node: node["report"])
        report = sees(near, far, lambda node: node["report"])["report"]
        assert report["health"]["isolated"] and report["agents"] == report["missions"] == []
        assert (shared_texts(near), shared_texts(far)) == (["From outside."], ["Shared before."])
    finally:
        far.put(route, {switch: False})
    converge([near, far], ["From outside.", "Shared before."])


def test_many_notes_cross_in_pages_though_only_one_side_can_call(near, far):
    pair(far, near, address=far.url)
    far.put(f"{NODES}/{near.node_id}", {"address": far.env["HF_ENDPOINT"]})
    texts = [f"{number} " + "\x01" * 30000 for number in range(6)]
    for text in texts:
        share(near, text)
    many = Peer(far).pair("knowledge")
    for start in (0, 105):
        many.gossip(*(many.note(f"Note {start + number}") for number in range(105)))

    converge([near, far], texts + [f"Note {number}" for number in range(210)])
    assert "could not be reached" in sees(far, near, lambda node: node["error"])["error"]


def test_a_node_restored_from_an_old_copy_catches_up(near, far, tmp_path):
    pair(far, near, address=far.url)
    withdrawn = share(near, "Withdrawn since.")
    near.stop()
    shutil.copytree(near.data, tmp_path / "copy", ignore=shutil.ignore_patterns("run"))
    near.start()
    near.request("DELETE", f"{KNOWLEDGE}/{withdrawn}")
    share(near, "Written since.")
    share(far, "Heard since.")
    converge([near, far], ["Written since.", "Heard since."])

    near.stop()
    shutil.rmtree(near.data)
    shutil.copytree(tmp_path / "copy", near.data)
    share(near.start(), "After the restore.")

    converge([near, far], ["Written since.", "Heard since.", "After the restore."])

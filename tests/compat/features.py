"""What takes more than one call to store, and the proof that it still works once reopened.

Each feature has a function that makes it, if the release has the route, and one that uses it.
The first returns the paths whose replies are to be kept, and what the second is to be given.
A use is for every archive that has the feature, so do not make it need more than they hold.
"""

import hmac
import time

from tests.harness import wait_until
from tests.harness.mesh import KNOWLEDGE, NODES, Peer, share, shared_texts, switch_on
from tests.harness.people import holding

LESSON = "Count the tadpoles twice."
PASSAGE = "The physician keeps an automobile in the cellar."
IN_OTHER_WORDS = "doctor car basement"
NODE_SEED = bytes(range(32))
NOTES = ["Herons come at dawn.", "Newts leave in autumn."]  # ours, and the other node's
HOOK = {"name": "sample", "hook_type": "pre-tool", "content": "exit 0", "active": False}

# What changes by itself once the engine runs: syncs come due, and the other node is away.
UNSTEADY = {
    "/v1/sources": {"last_sync_at", "next_sync_at"},
    "/v1/infra/nodes/": {"address", "status", "error", "last_seen"},
}


def steady(path, reply):
    names = next((UNSTEADY[start] for start in UNSTEADY if path.startswith(start)), ())
    if names and isinstance(reply, list):
        return [steady(path, row) for row in reply]
    return {name: reply[name] for name in reply if name not in names} if names else reply


def await_status(engine, path, status):
    wait_until(lambda: engine.get(path)["status"] == status, f"{path} to be {status}")


def await_vectors(engine):
    ready = {"state": "ready", "pending": 0}.items()
    wait_until(lambda: ready <= engine.get("/v1/memory").items(), "the vectors")


def make_source(engine):
    engine.post("/v1/clusters", {"id": "library"})
    for name, text in {"cellar.md": PASSAGE, "pond.txt": "Lilies cover half a pond."}.items():
        engine.request("PUT", f"/v1/clusters/library/files/shelf/{name}", content=text.encode())
    path = f"/v1/sources/{engine.post('/v1/sources', {'uri': 'library/shelf'})['id']}"
    await_status(engine, path, "idle")
    assert engine.get(path)["passages"] == 2
    return [path, f"{path}/files"], path


def use_source(engine, path):
    engine.request("PUT", "/v1/clusters/library/files/shelf/new.txt", content=b"Reeds are new.")
    engine.post(f"{path}/sync")
    await_status(engine, path, "idle")
    assert engine.get(path)["passages"] == 3


def make_vectors(engine):
    engine.put("/v1/memory/embedder", {"provider": "scripted", "model": "meanings"})
    await_vectors(engine)
    return [], None


def use_vectors(engine, _):
    """After the source's sync, which finds every file with another inode."""
    await_vectors(engine)
    search = {"query": IN_OTHER_WORDS, "limit": 1}
    assert engine.get("/v1/search/memory", mode="keyword", **search)["entries"] == []
    (found,) = engine.get("/v1/search/memory", mode="vector", **search)["entries"]
    assert (found["text"], found["file"]) == (PASSAGE, "shelf/cellar.md")
    assert not engine.provider.was_sent(PASSAGE), "Its vector was lost, and made again"


def learn(engine):
    mission = engine.complete("3", "say Counted.", analysis=True)["id"]
    await_status(engine, f"/v1/missions/{mission}/debrief", "completed")
    return mission


def make_lesson(engine):
    mission = learn(engine)
    wait_until(lambda: engine.get_all("/v1/lessons")[0]["in_file"], "the lesson to be filed")
    return ["/v1/lessons", f"/v1/missions/{mission}/debrief"], None


def use_lesson(engine, _):
    learn(engine)
    assert LESSON in engine.provider.requests_of("3")[-1].system
    (lesson,) = engine.get_all("/v1/lessons")
    assert (lesson["status"], lesson["times_learned"]) == ("active", 2)


def send_from(peer, key):
    task = {"agent_id": "guide", "message": "say Welcome.", "key": key}
    return peer.ask("task", **task)["reply"]["mission_id"]


def make_node(engine):
    engine.post("/v1/clusters", {"id": "guests", "members": [engine.create_agent("guide")]})
    peer = Peer(switch_on(engine, "sample"), seed=NODE_SEED)
    peer.pair("status", "knowledge", "tasks", cluster_id="guests", budget_usd=2)
    share(engine, NOTES[0])
    peer.gossip(peer.note(NOTES[1]))
    mission = engine.wait(send_from(peer, "released"), ["completed"])["id"]
    return [f"{NODES}/{peer.node_id}", KNOWLEDGE], {"key": peer.to, "mission": mission}


def use_node(engine, kept):
    peer = Peer(engine, seed=NODE_SEED)
    assert peer.to == kept["key"]
    assert shared_texts(engine) == NOTES
    assert NOTES[0] in [note["text"] for note in peer.gossip()["notes"]]
    assert peer.ask("mission", id=kept["mission"])["reply"]["result"] == "Welcome."
    engine.wait(send_from(peer, "today"), ["completed"])
    assert peer.ask("pull", tag="any")["status"] == 403


def make_token(engine):
    made = engine.post("/v1/tokens", {"name": "reader", "role": "viewer"})
    return ["/v1/tokens"], made["token"]


def use_token(engine, token):
    viewer = holding(engine, token)
    with viewer.http:
        assert viewer.get_all("/v1/agents")
        assert viewer.http.post("/v1/clusters", json={"id": "refused"}).status_code == 403


def fire(engine, hook):
    now, body = str(int(time.time())), str(time.time_ns())
    mac = hmac.new(hook["secret"].encode(), f"{now}.{body}".encode(), "sha256").hexdigest()
    headers = {"X-Tadpole-Timestamp": now, "X-Tadpole-Signature": f"sha256={mac}"}
    run = engine.request("POST", hook["path"], content=body, headers=headers)["id"]

    def has_completed():
        runs = engine.get(hook["runs"])["runs"]
        return any((one["id"], one["status"]) == (run, "completed") for one in runs)

    wait_until(has_completed, "the job's run")


def make_webhook(engine):
    (row,) = (row for row in engine.get("/v1/continuity/jobs")["jobs"] if row["enabled"])
    job = f"/v1/continuity/jobs/{row['id']}"
    hook = engine.post(f"{job}/webhook") | {"runs": f"{job}/runs"}
    fire(engine, hook)
    return [hook["runs"]], hook


def make_plan(engine):
    first = {"id": "first", "task": "say One."}
    second = {"id": "second", "task": "say Two.", "depends_on": ["first"]}
    mission = engine.complete("2", "say Both.", steps=[first, second])["id"]
    return [f"/v1/missions/{mission}/plans"], None


def fork(engine, mission):
    made = engine.post(f"/v1/missions/{mission}/fork", {"turn": 1})["mission_id"]
    assert engine.wait(made, ["completed"])["result"] == "Again."
    return made


def make_fork(engine):
    mission = engine.complete("2", "say Again.")["id"]
    return [f"/v1/missions/{fork(engine, mission)}/fork", f"/v1/missions/{mission}/forks"], mission


def make_eval(engine):
    path = f"/v1/evals/{engine.post('/v1/suites/sample/evals', {})['id']}"
    await_status(engine, path, "completed")
    return [path], None


def make_erasure(engine):
    mission = engine.complete("2", "say Forget this.")["id"]
    engine.request("DELETE", f"/v1/missions/{mission}")
    return [], None


def make_hook(engine):
    engine.put("/v1/skills/hooks/sample", HOOK)
    return ["/v1/skills/hooks"], None


# By name: the route that it needs, how it is made, and its use if the replies do not say it all.
FEATURES = {
    "source": ("POST /v1/sources", make_source, use_source),
    "lesson": ("GET /v1/lessons", make_lesson, use_lesson),
    "node": ("POST /v1/mesh/inbox", make_node, use_node),
    "token": ("POST /v1/tokens", make_token, use_token),
    "webhook": ("POST /v1/continuity/jobs/{}/webhook", make_webhook, fire),
    "plan": ("GET /v1/missions/{}/plans", make_plan, None),
    "fork": ("POST /v1/missions/{}/fork", make_fork, fork),
    "eval": ("POST /v1/suites/{}/evals", make_eval, None),
    "erasure": ("GET /v1/missions/{}/erasure", make_erasure, None),
    "hook": ("PUT /v1/skills/hooks/{}", make_hook, None),
    "vectors": ("PUT /v1/memory/embedder", make_vectors, use_vectors),
}


def make_all(engine, routes):
    """Returns the paths to keep the replies of, and what use_all() takes."""
    made = {name: make(engine) for name, (route, make, _) in FEATURES.items() if route in routes}
    paths = [path for paths, _ in made.values() for path in paths]
    return paths, {name: kept for name, (_, kept) in made.items()}


def use_all(engine, features):
    for name, kept in features.items():
        if use := FEATURES[name][2]:
            use(engine, kept)

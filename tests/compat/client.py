"""An API client, as a user of the first release would have written it. It must go on working.

Usage: client.py URL NAME, with the token in NEURAL_TOKEN. It makes a team and a cluster of that
name. The engine's model must be `model` in sample.py.

A change to a call here is a break with every released client. Add calls; do not edit them.
"""

import json
import os
import sys
import time
import urllib.error
import urllib.request

URL, NAME = sys.argv[1:]
LEAD, CLERK, CLUSTER = f"{NAME}-lead", f"{NAME}-clerk", f"/clusters/{NAME}"
TEXT = "Zoë owes 1.250,00 € 🐸\r\n"
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def send(method, path, body=None, status=200, **headers):
    headers["Authorization"] = f"Bearer {os.environ['NEURAL_TOKEN']}"
    if isinstance(body, dict):
        body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    request = urllib.request.Request(f"{URL}/v1{path}", body, headers, method=method)
    try:
        reply = OPENER.open(request, timeout=60)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        content = reply.read()
    assert reply.status == status, (method, path, reply.status, content)
    return json.loads(content) if "json" in reply.headers.get("Content-Type", "") else content


def start(agent, message, **fields):
    task = {"message": message, "cluster_id": NAME, **fields}
    return send("POST", f"/agents/{agent}/tasks", task, 202)["mission_id"]


def follow(mission):
    """The stream ends when the mission does."""
    assert b"\ndata: {" in send("GET", f"/missions/{mission}/events")
    return send("GET", f"/missions/{mission}")


def question_of(mission):
    while True:
        for row in send("GET", "/oversight/pending")["data"]:
            if row["mission_id"] == mission:
                return row
        time.sleep(0.02)


def make_team():
    about = {"role": "Bookkeeper", "department": "Büro", "budget_usd": 5}
    for agent, skills in ((LEAD, ["spawn_subagent"]), (CLERK, ["write_file", "delete_file"])):
        send("POST", "/agents", {"id": agent, "name": agent, "skills": skills, **about}, 201)
    send("POST", "/clusters", {"id": NAME, "members": [LEAD, CLERK]}, 201)
    send("PUT", f"/agents/{CLERK}", {"temperature": 0.25, "systemPrompt": TEXT})
    assert send("GET", f"/agents/{CLERK}")["modelConfig"]["temperature"] == 0.25
    page = send("GET", "/agents?per_page=2")
    assert len(page["data"]) == 2 and page["total"] > 2 and page["_links"]["next"]["href"]


def delegate():
    send("PUT", f"{CLUSTER}/files/books/note.txt", TEXT.encode())
    mission = follow(start(LEAD, f"delegate {CLERK} write books/note.txt"))
    assert mission["status"] == "completed" and mission["cost_usd"] > 0, mission
    assert [run["agent_id"] for run in mission["runs"]] == [LEAD, CLERK]
    assert send("GET", f"/missions/{mission['id']}/journal")["total"] > 0
    assert send("GET", f"{CLUSTER}/files/books/note.txt") == b"Written."
    (version,) = send("GET", f"{CLUSTER}/versions")["data"]
    assert send("GET", f"{CLUSTER}/versions/{version['id']}") == TEXT.encode()
    follow_up = follow(start(LEAD, "say Thanks.", follows=mission["id"]))
    assert (follow_up["result"], follow_up["conversation_id"]) == ("Thanks.", mission["id"])


def decide():
    send("PUT", f"{CLUSTER}/files/old.txt", b"Old.")
    for decision, status in (("rejected", 200), ("approved", 404)):
        mission = start(CLERK, "delete old.txt")
        question = question_of(mission)
        assert question["tool_call"]["params"] == {"filename": "old.txt"}
        send("POST", f"/oversight/{question['id']}/decide", {"decision": decision, "reason": TEXT})
        assert follow(mission)["status"] == "completed"
        send("GET", f"{CLUSTER}/files/old.txt", status=status)


def stop():
    assert follow(start(LEAD, "say More.", budget_usd=0.000001))["status"] == "budget_exceeded"
    mission = start(CLERK, "delete books/note.txt")
    question_of(mission)
    send("POST", f"/missions/{mission}/cancel", {})
    assert follow(mission)["status"] == "cancelled"


def repeat():
    path, task = f"/agents/{LEAD}/tasks", {"message": "say Once."}
    first, second = (send("POST", path, task, 202, Idempotency_Key=NAME) for _ in range(2))
    assert first["mission_id"] == second["mission_id"]
    assert follow(first["mission_id"])["result"] == "Once."


def chat():
    asked = {"model": LEAD, "messages": [{"role": "user", "content": "say Hello."}]}
    assert send("POST", "/chat/completions", asked)["choices"][0]["message"]["content"] == "Hello."
    assert send("POST", "/chat/completions", asked | {"stream": True}).endswith(b"[DONE]\n\n")


def be_refused():
    assert send("GET", "/agents/nobody", status=404)["error_code"] == "NOT-FOUND"
    assert send("PUT", f"/agents/{LEAD}", {"temperature": 9}, 422)["field"] == "/temperature"


assert send("GET", "/engine/health")["ready"]
for step in (make_team, delegate, decide, stop, repeat, chat, be_refused):
    step()
assert send("GET", "/oversight/security/integrity")["status"] == "SECURE"

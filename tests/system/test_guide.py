"""docs/test-missions.md: its commands, pasted into a shell in order.

The scripted model answers only from what the engine shows it.
"""

import re

import pytest

from tests.harness import ROOT, Gate, call, calls, say, steps, team, wait_until

GUIDE = (ROOT / "docs/test-missions.md").read_text()
BLOCKS = {
    int(section.partition(".")[0]): re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    for section in GUIDE.split("\n## ")[1:]
}
WELCOME = "Welcome aboard.\nThe kettle is on.\n"
WRITE_WELCOME = steps(call("write_file", filename="welcome.md", content=WELCOME), say("Done."))


def paste(engine, block, status=0):
    path = f"{engine.programs}:{engine.env['PATH']}"
    done = engine.run("sh", "-ec", block, env={"PATH": path})
    assert done.returncode == status, done.stdout + done.stderr
    return done


def run(engine, number, script, status=0):
    engine.provider.script = script
    (block,) = BLOCKS[number]
    return paste(engine, block, status)


def test_no_mission_of_the_guide_is_left_out():
    assert list(BLOCKS) == list(range(1, 11))


def test_first_contact(shared):
    done = run(shared, 1, say("Lisbon."))

    (request,) = shared.provider.requests
    assert "capital of Portugal" in request.task
    assert done.stdout == "Lisbon.\n"
    assert "tokens" in done.stderr and "$" in done.stderr


def test_a_file(shared):
    assert run(shared, 2, WRITE_WELCOME).stdout.endswith(WELCOME)
    assert "welcome.md" in run(shared, 2, say("I wrote it."), status=1).stderr


def test_an_exact_total(shared):
    done = run(shared, 3, steps(call("query_table", sql="SELECT sum(amount) FROM bills")))

    first = shared.provider.requests[0]
    assert "\n777.65\n" in done.stdout
    assert "777.65" not in first.system + first.task


@pytest.mark.parametrize(("days", "status"), [("three", 0), ("thirty", 1)])
def test_a_checked_quote(shared, days, status):
    answer = f'"Cakes may be cancelled up to {days} days before collection" (terms.txt)'
    script = steps(call("read_file", filename="attachments/terms.txt"), say(answer))

    receipt = run(shared, 4, script, status).stdout

    assert "attachments/terms.txt" in receipt
    assert ("not found" if status else "verified") in receipt.lower().replace("_", " ")


def test_a_team(shared):
    both = Gate(2)
    chief = steps(call("issue_alpha_directive", directive="A name and a slogan, in brand.md."))
    operations = steps(
        calls(*(call("spawn_subagent", agent_id=part, message=part) for part in ("name", "motto"))),
        lambda request: call("write_file", filename="brand.md", content=" ".join(request.results)),
    )
    parts = {"name": say("Crumb").after(both), "motto": say("Up early").after(both)}

    progress = run(shared, 5, team({"1": chief, "2": operations, **parts})).stderr

    brand = (shared.workspace("trial") / "brand.md").read_text()
    assert "Crumb" in brand and "Up early" in brand
    assert all(agent in progress for agent in ("Agent of Nine", "Tadpole", "name", "motto"))


def test_memory(shared):
    def script(request):
        if request.task.startswith("Remember"):
            return steps(call("remember", text=request.task), say("Noted."))(request)
        return say(re.search(r"comes on (\w+)", request.system)[1])

    assert run(shared, 6, script).stdout == "Noted.\nThursdays\n"


def test_a_budget(shared):
    run(shared, 7, say("Bread is old."), status=3)

    assert shared.provider.requests == []


def test_an_approval_and_a_restart(shared):
    (send, listing), (approve, look) = BLOCKS[8], BLOCKS[9]
    shared.provider.script = steps(call("code_execute", language="python", code="print(2**100)"))
    paste(shared, send)
    (question,) = wait_until(lambda: shared.get("/v1/oversight/pending")["data"], "the question")

    shared.kill_all()
    shared.start()

    shown = paste(shared, listing).stdout
    assert "print(2**100)" in shown and question["id"][:8] in shown
    paste(shared, approve.replace("ID", question["id"][:8]))
    shared.wait(question["mission_id"], ["completed"])
    assert str(2**100) in paste(shared, look).stdout
    assert str(2**100) in GUIDE


def test_a_scheduled_job(shared):
    run(shared, 2, WRITE_WELCOME)
    shared.provider.script = steps(call("read_file", filename="welcome.md"))
    create, read = BLOCKS[10]

    reply = paste(shared, create).stdout

    assert '"next_runs"' in reply, reply
    wait_until(lambda: list(shared.workspace("trial").glob("reports/*.md")), "the delivery")
    assert "The kettle is on." in paste(shared, read).stdout
    (job,) = shared.get("/v1/continuity/jobs")["jobs"]
    assert job["next_runs"] == []

"""Scheduled jobs: when they fire, what a run is given, and where its result goes."""

import hmac
import itertools
import random
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest

from tests.harness import Engine, Gate, Provider, call, http_error, say, steps, wait_until
from tests.harness.inboxes import Hooks, MailServer

JOBS = "/v1/continuity/jobs"
FAR_OFF = "0 0 0 1 1 * 2099"
ZONES = ["UTC", "America/New_York", "Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe"]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with Hooks() as hooks, MailServer() as server, Provider() as provider:
        settings = {**server.settings(), "DISCORD_WEBHOOK": hooks.url("/api/webhooks/1/token")}
        with Engine(tmp_path_factory.mktemp("jobs"), settings) as engine:
            engine.hooks, engine.server = hooks, server
            engine.start().connect(provider).create_agent("clerk", skills=["delete_file"])
            yield engine


@pytest.fixture
def office(world):
    world.provider.reset()
    world.provider.script = say("Done.")
    world.hooks.posts.clear()
    yield world
    for job in world.get(JOBS)["jobs"]:
        world.request("DELETE", f"{JOBS}/{job['id']}")


def body(**fields):
    return {
        "agent_id": "clerk",
        "name": "Digest",
        "prompt": "Sum up.",
        "cron_expr": FAR_OFF,
    } | fields


def add(engine, **fields):
    return f"{JOBS}/{engine.post(JOBS, body(**fields))['id']}"


def history(engine, job):
    """Oldest first."""
    return engine.get(f"{job}/runs", limit=500)["runs"][::-1]


def settled(engine, job, least=1):
    def ended():
        runs = history(engine, job)
        waiting = [one for run in runs for one in run["deliveries"] if one["status"] == "pending"]
        return len(runs) >= least and all(r["completed_at"] for r in runs) and not waiting and runs

    return wait_until(ended, f"{least} runs to end")


def run(engine, job):
    engine.post(f"{job}/run")
    return settled(engine, job)[-1]


def outcomes(runs):
    return [run["skip_reason"] or run["status"] for run in runs]


def ours(engine, expression, after):
    query = {"cron_expr": expression, "timezone": after.tzinfo.key, "after": int(after.timestamp())}
    return engine.get("/v1/continuity/preview", **query)["next_runs"]


def croniters(expression, after):
    from croniter import croniter

    times = croniter(expression, after, second_at_beginning=True)
    return [times.get_next(datetime).isoformat() for _ in range(5)]


def generated(dice):
    def field(least, most, names=""):
        def item():
            low, high = sorted(dice.sample(range(least, most + 1), 2))
            step = dice.randint(2, max(2, (most - least) // 2))
            name = names.split()[low - least] if names else low
            return dice.choice([low, name, f"{low}-{high}", f"*/{step}", f"{low}-{high}/{step}"])

        return ",".join(str(item()) for _ in range(dice.choice([0, 0, 1, 1, 2]))) or "*"

    seconds = [field(0, 59)] if dice.random() < 0.2 else []
    day = "L" if dice.random() < 0.05 else field(1, 28)
    month = field(1, 12, "jan feb mar apr may jun jul aug sep oct nov dec")
    weekday = field(0, 6, "SUN MON TUE WED THU FRI SAT")
    return " ".join([*seconds, field(0, 59), field(0, 23), day, month, weekday])


def test_next_runs_agree_with_croniter(office):
    dice = random.Random(8)
    for _ in range(400):
        expression, zone = generated(dice), ZoneInfo(dice.choice(ZONES))
        after = datetime.fromtimestamp(dice.randrange(1_700_000_000, 2_400_000_000), zone)
        assert ours(office, expression, after) == croniters(expression, after), (expression, after)


def test_daylight_saving_beside_croniter(office):
    changes = [
        ("America/New_York", "2026-03-08", "2026-11-01"),
        ("Europe/Berlin", "2026-03-29", "2026-10-25"),
        ("Australia/Sydney", "2026-10-04", "2026-04-05"),
    ]
    intervals = ["30 * * * *", "*/45 * * * *", "0 */2 * * *", "*/30 1-2 * * *", "30 0-23 * * *"]
    fixed = ["0 9 * * *", "@daily", "30 1 * * *", "30 2 * * *", "10,40 1-3 * * *"]
    doubled = 0
    for name, *days in changes:
        for day, expression in itertools.product(days, intervals + fixed):
            after = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(name))
            expected = croniters(expression, after)
            if expression in fixed:  # croniter has a repeated time twice, and a job runs once
                walls = [moment[:19] for moment in expected]
                expected = [expected[walls.index(wall)] for wall in dict.fromkeys(walls)]
                doubled += len(expected) < 5
            assert ours(office, expression, after)[: len(expected)] == expected, (expression, after)
    assert doubled == 6


def test_the_routes_and_their_refusals(office):
    with office.watch(pulse=False) as watcher:
        reply = office.http.post(JOBS, json=body(cron_expr="0 9 * * 1-5", metadata={"a": 1}))
        made, job = reply.json(), reply.headers["location"]
        done = run(office, job)
        assert watcher.wait_for("engine:continuity_job_created")["data"]["id"] == made["id"]
        assert watcher.wait_for("engine:scheduled_job_complete")["data"]["success"] is True

    usual = {"budget_usd": 0.1, "max_failures": 3, "enabled": True, "last_run_at": None}
    assert reply.status_code == 201 and made | usual | {"metadata": {"a": 1}} == made
    assert made["schedule"] == "At 09:00 on Monday to Friday"
    assert (done["status"], done["output_summary"]) == ("completed", "Done.")
    assert done["cost_usd"] == office.mission(done["mission_id"])["cost_usd"] > 0
    moved = office.put(job, {"timezone": "Asia/Tokyo"})
    assert datetime.fromisoformat(moved["next_run_at"]).hour == 0 and moved["last_run_at"]
    assert office.post(f"{job}/disable")["next_run_at"] is None
    assert office.post(f"{job}/enable")["next_run_at"] == moved["next_run_at"]

    before = office.get(JOBS)
    for name, value, status in [
        ("agent_id", "nobody", 404),
        ("cluster_id", "nowhere", 404),
        ("workflow_id", "none", 404),
        ("cron_expr", "61 * * * *", 400),
        ("cron_expr", "0 0 0 1 1 * 2001", 400),
        ("timezone", "Mars/Base", 400),
        ("prompt", " ", 422),
        ("overlap", "maybe", 422),
        ("standing_approvals", ["juggle"], 422),
        ("deliver_email", "not an address", 422),
        ("deliver_folder", "a/../../up", 422),
    ]:
        for method, path in (("POST", JOBS), ("PUT", job)):
            refusal = office.http.request(method, path, json=body(**{name: value}))
            assert (refusal.status_code, refusal.json()["field"]) == (status, f"/{name}")
    assert office.get(JOBS) == before and before["count"] == 1
    assert office.http.delete(job).status_code == 204
    assert office.http.get(f"{job}/runs").status_code == 404


def test_a_run_has_its_cluster_approvals_and_last_result_and_delivers(office):
    office.post("/v1/clusters", {"id": "post", "name": "Post"})
    folder = office.workspace("post")
    (folder / "old.txt").write_text("Old.")
    office.provider.script = steps(call("delete_file", filename="old.txt"), say("Três frogs."))
    ways = {"deliver_email": "ada@example.test", "deliver_discord": True, "deliver_folder": "out"}
    job = add(office, cluster_id="post", standing_approvals=["delete_file"], **ways)

    first = run(office, job)
    assert [one["status"] for one in first["deliveries"]] == ["delivered"] * 3
    (written,) = (folder / "out").iterdir()
    assert written.name.startswith(first["due_at"][:10]) and written.read_text() == "Três frogs.\n"
    assert not (folder / "old.txt").exists()
    (mail,), (post,) = office.server.mails, office.hooks.posts
    assert mail["subject"].startswith("Digest, 20") and "Três frogs." in mail.get_content()
    assert "Três frogs." in post.body["content"]

    office.provider.script = say("More.")
    office.put(
        job,
        {"deliver_email": "", "deliver_discord": False, "deliver_folder": "out/" + written.name},
    )
    (blocked,) = run(office, job)["deliveries"]
    assert "Três frogs." in office.provider.requests[-1].task
    assert blocked["status"] == "failed" and blocked["error"]

    office.put(job, {"cluster_id": None, "deliver_folder": None, "standing_approvals": []})
    office.provider.script = steps(call("delete_file", filename="old.txt"))
    mission = office.wait(office.post(f"{job}/run")["mission_id"], ["waiting"])
    assert "More." not in office.provider.requests[-1].task  # a result stays in its cluster
    office.post(f"/v1/missions/{mission['id']}/cancel")
    assert outcomes(settled(office, job))[-1] == "cancelled"
    assert office.get(job)["consecutive_failures"] == 0


def test_a_failed_delivery_is_told_and_old_runs_go(office):
    channel = {"kind": "webhook", "target": office.hooks.url(), "events": ["delivery_failed"]}
    channel = office.post("/v1/notifications/channels", channel | {"quiet_secs": 0})
    (office.workspace() / "taken").write_text("A file.")
    job = add(office, cluster_id="cl-command", deliver_email="ada@example.test")
    assert run(office, job)["deliveries"][0]["status"] == "delivered"

    office.put(job, {"deliver_email": "nobody@example.test", "deliver_folder": "taken"})
    failed = run(office, job)

    def told():
        return [one for post in office.hooks.posts for one in post.body["data"]["notices"]]

    wait_until(lambda: len(told()) == 2, "two notices")
    assert failed["status"] == "completed" and office.get(job)["consecutive_failures"] == 0
    assert {(one["text"], one["mission_id"]) for one in told()} == {
        (f'The job "Digest" could not deliver its result {how}.', failed["mission_id"])
        for how in ("by email", "as a file")
    }
    office.request("DELETE", f"/v1/notifications/channels/{channel['id']}")

    with closing(sqlite3.connect(office.data / "tadpole.db")) as db:
        with db:  # months later: the outbox has forgotten, and 500 more runs have been
            db.execute("DELETE FROM deliveries WHERE ended_at IS NOT NULL")
        assert history(office, job)[-1] == failed
        with db:
            skipped = "INSERT INTO job_runs (id, job, cause, status, due_at, ended_at)"
            skipped += " VALUES (?, ?, 'schedule', 'skipped', 1, 1)"
            db.executemany(skipped, [(str(n), failed["job_id"]) for n in range(500)])
        office.put(job, {"deliver_email": None, "deliver_folder": None})
        office.wait(office.post(f"{job}/run")["mission_id"])
        kept = db.execute("SELECT count(*) FROM job_runs").fetchone()[0]
    assert kept == 501  # with the one whose result the next was shown


def test_a_job_runs_a_saved_workflow(office):
    flow = (
        "/v1/continuity/workflows/" + office.post("/v1/continuity/workflows", {"name": "Two"})["id"]
    )
    for order, name in enumerate(["draft", "check"]):
        step = {"agent_id": "clerk", "name": name, "prompt_template": name, "step_order": order}
        office.post(f"{flow}/steps", step)
    job = add(office, workflow_id=flow.split("/")[-1], prompt="Mind the frogs.")

    assert run(office, job)["status"] == "completed"
    assert ["Mind the frogs." in str(one.body) for one in office.provider.requests] == [True] * 2
    office.request("DELETE", flow)
    assert run(office, job)["skip_reason"] == "workflow_unusable"
    assert office.get(job)["consecutive_failures"] == 1


@pytest.mark.parametrize(
    ("rule", "at_first", "at_once", "in_the_end"),
    [
        ("skip", "overlap", 1, "overlap"),
        ("queue", "queued", 1, "completed"),
        ("allow", "running", 2, "completed"),
    ],
)
def test_overlap(office, rule, at_first, at_once, in_the_end):
    gate = Gate()
    office.provider.script = say("Done.").after(gate)
    job = add(office, overlap=rule)

    assert outcomes(office.post(f"{job}/run") for _ in range(2)) == ["running", at_first]
    gate.wait_for(at_once)
    gate.open()
    assert outcomes(settled(office, job)) == ["completed", in_the_end]


def test_the_kill_switch_drops_runs_that_wait_their_turn(office):
    office.provider.script = say("Done.").after(Gate())
    job = add(office, overlap="queue")
    for _ in range(2):
        office.post(f"{job}/run")

    office.post("/v1/engine/kill")
    assert outcomes(settled(office, job)) == ["cancelled", "killed"]


def test_failures_in_a_row_switch_a_job_off_and_say_so(office):
    channel = {"kind": "webhook", "target": office.hooks.url(), "events": ["job_disabled"]}
    office.post("/v1/notifications/channels", channel)
    job = add(office, max_failures=2)
    for script in (http_error(400), say("Done."), http_error(400)):
        office.provider.script = script
        run(office, job)
    office.post("/v1/agents/clerk/pause")
    run(office, job)
    office.post("/v1/agents/clerk/resume")
    assert office.put(job, {"budget_usd": 0})["enabled"]
    run(office, job)

    seen = ["failed", "completed", "failed", "agent_paused", "budget_exceeded"]
    assert outcomes(history(office, job)) == seen and len(office.provider.requests) == 3
    off = office.get(job)
    assert (off["enabled"], off["disabled_reason"]) == (False, "It failed 2 times in a row.")
    assert "Digest" in office.hooks.wait_for(1)[0].text
    assert office.post(f"{job}/enable")["consecutive_failures"] == 0


def test_a_signed_webhook_fires_once(office):
    job = add(office)
    old, hook = (office.post(f"{job}/webhook") for _ in range(2))
    now = int(time.time())

    def send(text, secret=hook["secret"], at=now, signed=None):
        mac = hmac.new(secret.encode(), f"{at}.{signed or text}".encode(), "sha256").hexdigest()
        headers = {"X-Tadpole-Timestamp": str(at), "X-Tadpole-Signature": f"sha256={mac}"}
        url = office.url + hook["path"]
        return httpx.post(
            url, content=text, headers=headers, trust_env=False, verify=False
        ).status_code

    wrong = [{"secret": old["secret"]}, {"at": now - 400}, {"at": now + 400}, {"signed": "Other"}]
    assert [send("Order 7", **fault) for fault in wrong] == [401] * 4
    assert send("x" * 300_000) == 413
    assert [send("Order 7"), send("Order 7")] == [202, 409]
    (only,) = settled(office, job)
    assert (only["trigger"], only["status"]) == ("webhook", "completed")
    assert "Order 7\n</untrusted-" in office.provider.requests[0].task
    assert not any(
        hook["secret"].encode() in f.read_bytes() for f in office.data.glob("tadpole.db*")
    )

    office.post(f"{job}/disable")
    assert send("Order 8") == 409
    office.post(f"{job}/enable")
    office.kill("fcgi")
    wait_until(lambda: office.http.get(job).is_success, "the API")
    assert [send("Order 7"), send("")] == [409, 202]
    settled(office, job, 2)
    office.request("DELETE", f"{job}/webhook")
    assert send("Order 9") == 401


def test_each_due_run_is_accounted_for_once_across_crashes(office):
    ticking = add(office, name="Tick", cron_expr="* * * * * *", overlap="allow")
    hour = (datetime.now(UTC) - timedelta(hours=2)).replace(minute=0, second=0, microsecond=0)
    once, never = (
        add(office, cron_expr=f"0 {hour.hour} * * *", missed=m) for m in ("once", "skip")
    )
    wait_until(lambda: history(office, ticking), "a tick")
    office.kill("keeper")
    wait_until(lambda: len(history(office, ticking)) > 1, "another tick")

    office.kill_all()
    first = hour - timedelta(days=3)
    with closing(sqlite3.connect(office.data / "tadpole.db")) as db, db:  # three days off
        change = "UPDATE jobs SET next_run_at = ? WHERE config ->> 'name' = 'Digest'"
        db.execute(change, [int(first.timestamp()) * 1000])
    office.start()
    missed, caught_up = settled(office, once, 2)
    assert (missed["skip_reason"], missed["detail"][:6]) == ("missed", "3 runs")
    assert (caught_up["trigger"], caught_up["status"]) == ("catch_up", "completed")
    assert datetime.fromisoformat(caught_up["due_at"]) == hour
    assert [run["detail"][:6] for run in settled(office, never)] == ["4 runs"]

    so_far = len(history(office, ticking))
    wait_until(lambda: len(history(office, ticking)) > so_far, "a tick after the restart")
    office.post(f"{ticking}/disable")
    ticks = settled(office, ticking)
    seconds = []
    for tick in ticks:
        due = int(datetime.fromisoformat(tick["due_at"]).timestamp())
        word = (tick["detail"] or "It").split()[0]
        seconds += range(due, due + (1 if word == "It" else int(word)))
    assert seconds == list(range(seconds[0], seconds[-1] + 1))
    missions = {m["id"] for m in office.get_all("/v1/missions") if m["name"] == "Tick"}
    assert missions == {tick["mission_id"] for tick in ticks if tick["status"] == "completed"}
    assert len(history(office, once)) == 2

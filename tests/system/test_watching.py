"""Watching the swarm: WebSocket events, the pulse, and a mission's server-sent events."""

import itertools

from tests.harness import Gate, call, http_error, say, steps, team, wait_until

SETTINGS = {"HEARTBEAT_INTERVAL_SECS": 1}


def delegation(answer):
    return team(
        {
            "2": steps(call("spawn_subagent", agent_id="3", message="Look."), say("All done.")),
            "3": steps(call("list_files").but(text="I will look first."), answer),
        }
    )


def until(events, kind):
    """Takes events up to and including the first of a kind."""
    taken = []
    for event in events:
        taken.append(event)
        if event.kind == kind:
            return taken
    raise AssertionError(f"The stream ended with no {kind}: {taken}")


def test_the_events_of_a_mission(shared):
    shared.provider.script = delegation(say("Nothing there."))

    with shared.watch() as watcher:
        mission_id = shared.complete("2")["id"]
        answer = watcher.wait_for("agent:message", agent_id="2", mission_id=mission_id)
        watcher.wait_for("agent:status", agent_id="2", mission_id=mission_id, status="idle")

    elon = {"agent_id": "3", "mission_id": mission_id}
    statuses = [event["status"] for event in watcher.of_type("agent:status", **elon)]
    step = watcher.of_type("agent:reasoning_step", **elon)[0]["step"]
    assert answer["text"] == "All done." and answer["message_id"]
    assert {"thinking", "working"} <= set(statuses) and statuses[-1] == "idle"
    assert (step["content"], step["model"]) == ("I will look first.", "scripted")
    assert (
        len({event["phase"] for event in watcher.of_type("agent:phase_transition", agent_id="3")})
        > 1
    )
    assert watcher.of_type("log", mission_id=mission_id)
    for line in watcher.of_type("log"):
        assert {"id", "timestamp", "source", "severity", "text"} <= line.keys()


def test_a_failure_is_announced(shared):
    shared.provider.script = http_error(402, "Out of credit")

    with shared.watch() as watcher:
        shared.finish("99")
        error = watcher.wait_for("agent:task_failed", agent_id="99")["error"]

    assert {"type", "title", "status", "error_code"} <= error.keys()
    assert "Out of credit" in error["detail"]


def spans_of(watcher, mission):
    """The mission's spans by id, each with its update, once the outermost has closed."""

    def closed():
        updates = {
            event["span_id"]: event["update"] for event in watcher.of_type("trace:span_update")
        }
        spans = [event["span"] for event in watcher.of_type("trace:span")]
        ours = [span for span in spans if span["trace_id"] == mission["trace_id"]]
        if ours and all(span["id"] in updates for span in ours):
            assert len({span["id"] for span in ours}) == len(ours)
            return {span["id"]: {**span, **updates[span["id"]]} for span in ours}
        return None

    return wait_until(closed, "every span to close")


def test_spans_nest_and_close(shared):
    shared.provider.script = delegation(say("Nothing there."))

    with shared.watch() as watcher:
        spans = spans_of(watcher, shared.complete("2"))

    inner = [span for span in spans.values() if span["parent_id"] in spans]
    assert len(spans) >= 2 + 4 + 2  # runs, model calls and tool calls
    assert len(inner) == len(spans) - 1
    for span in inner:
        parent = spans[span["parent_id"]]
        assert parent["start_time"] <= span["start_time"] <= span["end_time"] <= parent["end_time"]
    assert {span["status"] for span in spans.values()} == {"success"}


def test_cancelling_closes_every_span(shared):
    gate = Gate()
    shared.provider.script = delegation(say("Never said.").after(gate))

    with shared.watch() as watcher:
        mission_id = shared.send("2")
        gate.wait_for(1)
        shared.post(f"/v1/missions/{mission_id}/cancel")
        spans = spans_of(watcher, shared.wait(mission_id))

    assert "error" in {span["status"] for span in spans.values()}


def test_health_and_metrics_keep_coming(shared):
    gate = Gate()
    shared.provider.script = delegation(say("Nothing there.").after(gate))

    with shared.watch(pulse=False) as watcher:
        shared.send("2")
        health = watcher.wait_for("engine:health", activeAgents=2)
        wait_until(
            lambda: any(
                event["metrics"]["sample_count"] for event in watcher.of_type("telemetry:metrics")
            ),
            "a tool's latency",
        )

    assert (health["agentCount"], health["maxDepth"], health["recruitCount"]) == (4, 1, 1)
    assert not watcher.pulses


def test_the_pulse_follows_the_swarm(shared):
    def statuses(pulse):
        return {node["id"]: node["status"] for node in pulse["nodes"]}

    gate = Gate()
    shared.provider.script = delegation(say("Nothing there.").after(gate))

    with shared.watch() as watcher:
        mission_id = shared.send("2")
        gate.wait_for(1)
        busy = watcher.wait_for_pulse(lambda pulse: statuses(pulse)["3"] == 1)
        gate.open()
        calm = watcher.wait_for_pulse(lambda pulse: mission_id not in statuses(pulse))

    assert statuses(busy)[mission_id] == 4
    assert {"source": "2", "target": "3"} in busy["edges"]
    assert (statuses(calm)["2"], statuses(calm)["3"], calm["edges"]) == (0, 0, [])
    assert calm["timestamp"] > busy["timestamp"]
    for node in busy["nodes"]:
        assert {"x", "y", "progress"} <= node.keys()
        assert 0 <= node["battery"] <= 100 and 10 <= node["signal"] <= 100


def test_each_mission_has_its_own_battery(shared):
    gate = Gate()
    shared.provider.script = steps(call("list_files"), say("Nothing there.").after(gate))
    budgets = {}
    for number, budget in enumerate((0.05, None, 0.1, 0.02)):
        # Each cluster takes an account, so that the missions' lie both near and far apart.
        for filler in range(20 if number == 3 else 0):
            shared.post("/v1/clusters", {"id": f"filler-{filler}", "name": "Filler"})
        budgets[shared.send("3", **({"budget_usd": budget} if budget else {}))] = budget
    gate.wait_for(len(budgets))

    with shared.watch() as watcher:
        shown = {node["id"]: node["battery"] for node in watcher.wait_for_pulse()["nodes"]}
    spent = {mission_id: shared.mission(mission_id)["cost_usd"] for mission_id in budgets}
    gate.open()

    for mission_id, budget in budgets.items():
        cap, used = round((budget or 0) * 10**6), round(spent[mission_id] * 10**6)
        assert used > 0 and shown[mission_id] == (100 * (cap - used) // cap if cap else 100)
        shared.wait(mission_id)


def test_a_finished_missions_events_are_its_journal(shared):
    shared.provider.script = delegation(say("Nothing there."))
    mission_id = shared.complete("2")["id"]

    with shared.events(mission_id) as stream:
        *entries, last = stream

    journal = shared.journal(mission_id)
    assert [event.id for event in entries] == [str(entry["id"]) for entry in journal]
    for event, entry in zip(entries, journal, strict=True):
        assert all(event.data[key] == entry[key] for key in ("kind", "run_id", "agent_id", "depth"))
    assert last.kind == "mission"


def test_a_stream_resumes_where_it_stopped(shared):
    gate = Gate()
    shared.provider.script = delegation(say("Nothing there.").after(gate))
    mission_id = shared.send("2")

    with shared.events(mission_id) as stream:
        first = [event for event in until(stream, "child_started") if event.id]
    gate.wait_for(1)
    with shared.events(mission_id, after=first[-1].id) as stream:
        missed = until(stream, "tool_result")
        gate.open()
        *rest, last = stream

    seen = [int(event.id) for event in itertools.chain(first, missed, rest) if event.id]
    assert seen == [entry["id"] for entry in shared.journal(mission_id)]
    assert last.kind == "mission"


def test_words_arrive_while_the_model_is_still_speaking(shared):
    listening, heard = Gate(), Gate()
    words = "These words come in several deltas, größtenteils früh. 🐸"
    shared.provider.script = say(words).but(gate=listening, pause=heard, chunk_bytes=5)
    mission_id = shared.send("3")

    with shared.events(mission_id) as stream:
        until(stream, "model_call")
        listening.open()
        deltas = until(stream, "delta")[-1:]
        assert shared.mission(mission_id)["status"] == "running"
        heard.open()
        deltas += [event for event in stream if event.kind == "delta"]

    assert "".join(delta.data["text"] for delta in deltas) == words
    assert {delta.id for delta in deltas} == {None}

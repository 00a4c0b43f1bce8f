"""What the tadpole command says of slots, waits and shortened prompts."""

import subprocess

from tests.harness import PATIENCE, Gate, call, http_error, say, steps


def two_slots(engine, agent_id, **fields):
    engine.add_model("second")
    first, second = ({"provider": "scripted", "model_id": name} for name in ("scripted", "second"))
    return engine.create_agent(agent_id, model_config=first, model_config2=second, **fields)


def test_send_to_a_slot(shared):
    agent = two_slots(shared, "chooser")

    assert shared.cli("send", agent, "Hello.", "--slot", "2").returncode == 0
    assert [request.model for request in shared.provider.requests] == ["second"]
    empty, wrong = (shared.cli("send", agent, "Hello.", "--slot", slot) for slot in "34")
    assert (empty.returncode, wrong.returncode) == (4, 64)
    assert "Slot 3 of agent chooser is empty" in empty.stderr
    assert "--slot takes a number from 1 to 3" in wrong.stderr


def test_a_failover_is_told_with_its_cause(shared):
    refusal = http_error(403, "No access to this model")
    shared.provider.script = lambda request: refusal if request.model == "scripted" else say("Yes.")

    done = shared.cli("send", two_slots(shared, "mover"), "Hello.")

    assert done.stdout == "Yes.\n"
    moved = "Moved to slot 2, second at scripted, after a failure."
    assert done.stderr.index("No access to this model") < done.stderr.index(f"mover: {moved}")
    assert f"Notice: {moved}" in shared.cli("missions", done.stderr.split()[-1]).stdout


def test_the_debugger_and_a_shortened_prompt_are_told(shared):
    agent = two_slots(shared, "mender", skills=["read_file"])
    shared.add_model("narrow", capabilities={"context_window": 4000})
    shared.put(f"/v1/agents/{agent}", {"model_id": "narrow"})
    (shared.workspace() / "long.txt").write_text("All work and no play.\n" * 1500)
    reads = (call("read_file", filename=name) for name in ("wrong.txt", "long.txt"))
    shared.provider.script = steps(*reads, say("Read."))

    told = shared.cli("send", agent, "Read it.", "--cluster", "cl-command").stderr

    assert told.index("debugging with slot 2 (second)") < told.index("back to slot 1 (narrow)")
    assert "tokens, to fit narrow's context window of 4000" in told


def test_a_wait_is_told_with_its_limit(shared):
    gate = Gate()
    shared.add_model("single", concurrency=1)
    agent = shared.create_agent("patient", provider="scripted", model_id="single")
    shared.provider.script = say("At last.").after(gate)
    shared.send(agent)
    gate.wait_for(1)
    why = "single at scripted is limited to 1 call at a time"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    with shared.spawn("send", agent, "Next.", **pipes) as send:
        try:
            assert why in next(line for line in send.stderr if "waiting its turn" in line)
            waiting = shared.get("/v1/missions")["data"][0]["id"]
            assert why in shared.cli("missions", waiting).stdout
            gate.open()
            assert send.wait(PATIENCE) == 0
        finally:
            send.kill()


def test_a_degraded_mission_is_called_so(new_engine):
    engine = new_engine({"TADPOLE_NULL_PROVIDERS": "true"}).start()

    done = engine.cli("send", "1", "Hello.")

    assert (done.returncode, done.stdout) == (1, "")
    assert "\nDegraded in " in done.stderr
    assert " degraded " in engine.cli("missions").stdout

"""Health, the settings, the two ways to stop, and life without Redis."""

from tests.harness import wait_until

HEALTH = "/v1/engine/health"


def test_health(start_engine):
    engine = start_engine(TADPOLE_WORKERS=0)
    engine.send("1")
    expected = {
        "status": "tadpole_online_rust",
        "ready": True,
        "workers": 0,
        "agents": 4,
        "active_agents": 1,
        "queue_depth": 1,
        "degraded": False,
        "degraded_reason": None,
        "default_model": {"provider": "scripted", "model": "scripted"},
    }
    health = engine.get(HEALTH)

    assert {name: health[name] for name in expected} == expected
    assert health["version"] and health["heartbeat"] and health["features"]


def test_a_stuck_or_dead_redis_fails_no_request(engine):
    engine.freeze("redis")
    health = engine.get(HEALTH)
    mission = engine.send("3")
    assert (health["ready"], health["workers"], health["degraded"]) == (False, 0, True)
    assert "keeper" in health["degraded_reason"]

    engine.kill("redis")
    wait_until(lambda: engine.get(HEALTH)["ready"], "the engine to be ready again")
    engine.wait(mission, ["completed"])


def test_the_kill_switch(start_engine):
    engine = start_engine(TADPOLE_WORKERS=0)
    missions = [engine.send(agent) for agent in ("1", "1", "3")]
    outcome = {"halted_agents": 2, "cancelled_missions": 3, "cleared_oversight": 0}

    with engine.watch() as watcher:
        assert engine.post("/v1/engine/kill") == {"status": "ok", **outcome}
        watcher.wait_for("engine:kill", **outcome)
    assert {engine.mission(mission)["status"] for mission in missions} == {"cancelled"}


def test_shutdown_replies_and_then_stops(engine):
    with engine.watch() as watcher:
        reply = engine.post("/v1/engine/shutdown")
        watcher.wait_for("engine:shutdown", message=reply["message"])
    engine.wait_for_exit()


def test_the_env_schema_says_what_is_set_and_no_more(engine, provider):
    groq = {"name": "Groq", "protocol": "groq", "base_url": f"{provider.url}/v1"}
    engine.put("/v1/infra/providers/groq", groq)
    engine.restart(GROQ_API_KEY="gsk-hidden", AUDIT_PRIVATE_KEY="ab" * 32, MAX_TURNS=4)

    schema = engine.get("/v1/env-schema")
    variables = {variable["name"]: variable for variable in schema["variables"]}
    given = {name for name in variables if variables[name]["isSet"]}

    assert schema["count"] == len(variables)
    assert given == set(engine.env) & set(variables)
    assert {"GROQ_API_KEY", "AUDIT_PRIVATE_KEY", "MAX_TURNS"} <= given
    assert variables["GROQ_API_KEY"]["sensitive"] and variables["PORT"]["hasDefault"]
    assert "hidden" not in str(schema) and "abab" not in str(schema)

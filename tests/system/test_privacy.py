"""In privacy mode nothing reaches a cloud provider or a public address, by any path.

The "public" addresses here exist only inside the test's own network namespace.
"""

import pytest

from tests.harness import Gate, Provider, call, http_error, say, steps, team, wait_until
from tests.harness.namespace import PUBLIC, isolated

SETTINGS_PATH = "/v1/oversight/settings"
PRICE = {"input_usd_per_mtok": 1, "output_usd_per_mtok": 1}


def provider_at(base_url, locality, protocol="openai"):
    return {"name": "Other", "protocol": protocol, "base_url": base_url, "locality": locality}


def add_provider(engine, url, locality, protocol="openai", model="scripted"):
    """Returns the fields that send a task there."""
    base_url = url + ("/v1" if protocol == "openai" else "")
    engine.put("/v1/infra/providers/other", provider_at(base_url, locality, protocol))
    engine.put("/v1/infra/models/other", {"name": model, "provider_id": "other", **PRICE})
    return {"provider": "other", "model_id": model}


def blocked(engine):
    entries = engine.get_all("/v1/oversight/security/egress")
    return [entry for entry in entries if entry["kind"] == "egress_blocked"]


def assert_blocked(engine, mission):
    assert mission["status"] == "failed" and "rivacy mode blocked" in mission["error"], mission
    assert mission["id"] in [entry["mission_id"] for entry in blocked(engine)]


@pytest.fixture
def outside():
    with Provider() as other:
        yield other


def test_a_cloud_provider_is_blocked_and_a_local_one_works(start_engine, outside):
    engine = start_engine(PRIVACY_MODE="true")
    cloud = add_provider(engine, outside.url, "cloud")

    assert_blocked(engine, engine.finish("3", **cloud))
    engine.complete("3")

    assert outside.connections == 0
    refusal = engine.http.put(SETTINGS_PATH, json={"privacy_mode": False})
    assert refusal.status_code == 409 and "PRIVACY_MODE" in refusal.text


def test_the_default_model_is_never_a_cloud_one(new_engine, outside):
    engine = new_engine().start()
    add_provider(engine, outside.url, "cloud")
    engine.complete("3")

    engine.put(SETTINGS_PATH, {"privacy_mode": True})
    mission = engine.restart().finish("3")

    assert mission["status"] == "failed" and "No local model" in mission["error"]
    assert engine.get("/v1/engine/health")["degraded"]
    assert len(outside.requests) == 1


@pytest.mark.parametrize("switch", ["engine", "cluster"])
def test_switching_on_stops_a_mission_that_is_running(engine, outside, switch):
    gate = Gate()
    outside.script = call("list_files").after(gate)
    mission_id = engine.send("2", **add_provider(engine, outside.url, "cloud"))
    gate.wait_for(1)

    if switch == "engine":
        engine.put(SETTINGS_PATH, {"privacy_mode": True})
    else:
        engine.put("/v1/clusters/cl-command", {"private": True})

    assert_blocked(engine, engine.wait(mission_id))
    gate.wait_for(0)
    assert len(outside.requests) == 1


def test_a_private_cluster_binds_every_agent_that_works_in_it(engine, provider, outside):
    engine.put("/v1/agents/3", add_provider(engine, outside.url, "cloud"))
    engine.post("/v1/clusters", {"id": "legal", "name": "Legal", "private": True})
    provider.script = team({"2": steps(call("spawn_subagent", agent_id="3", message="Secret."))})

    private = engine.complete("2", cluster_id="legal")
    assert "3 failed: Privacy mode blocked" in private["result"]
    assert outside.connections == 0

    assert engine.complete("2")["result"] == "3 answered:\nDone."


def test_editing_members_does_not_move_an_agent_out_of_its_private_cluster(engine):
    engine.post("/v1/clusters", {"id": "legal", "private": True, "members": ["99"]})
    engine.put("/v1/clusters/cl-chain-b", {"members": ["99"]})
    engine.put("/v1/clusters/legal", {"members": ["99", "3"]})

    assert engine.complete("99")["cluster_id"] == "legal"


def test_a_private_cluster_that_is_deleted_and_made_again_is_private(engine, outside):
    cloud = add_provider(engine, outside.url, "cloud")
    engine.post("/v1/clusters", {"id": "legal", "private": True})
    engine.request("DELETE", "/v1/clusters/legal")

    assert_blocked(engine, engine.finish("3", cluster_id="legal", **cloud))

    engine.put("/v1/clusters/legal", {"private": False})
    engine.request("DELETE", "/v1/clusters/legal")
    engine.complete("3", cluster_id="legal", **cloud)


@pytest.mark.parametrize("protocol", ["ollama", "openai"])
@pytest.mark.parametrize("name", ["big:cloud", "big:120b-CLOUD", "innocent"])
def test_ollamas_cloud_models_are_blocked(start_engine, outside, protocol, name):
    engine = start_engine(PRIVACY_MODE="true")
    outside.models = {name: ["completion", "tools"]}
    outside.remote = {"innocent"}

    mission = engine.finish("3", **add_provider(engine, outside.url, "local", protocol, name))

    assert_blocked(engine, mission)
    assert not outside.requests


def test_ollama_is_asked_whatever_follows_its_address(start_engine, outside):
    engine = start_engine(PRIVACY_MODE="true")
    outside.models = {"innocent": ["completion", "tools"]}
    outside.remote = {"innocent"}
    fields = add_provider(engine, outside.url, "local", model="innocent")

    for ending in ("/v1?team=a", "/v1/chat/completions/?team=a"):
        engine.put("/v1/infra/providers/other", provider_at(outside.url + ending, "local"))
        assert_blocked(engine, engine.finish("3", **fields))
    assert not outside.requests


def test_a_redirect_is_not_followed(start_engine, provider, outside):
    engine = start_engine(PRIVACY_MODE="true")
    provider.script = http_error(307, headers={"Location": f"{outside.url}/v1/chat/completions"})

    mission = engine.finish("3")

    assert mission["status"] == "failed" and "Redirects are not followed" in mission["error"]
    assert outside.connections == 0


def test_no_proxy_from_the_environment_is_used(start_engine, outside):
    names = ("http_proxy", "https_proxy", "all_proxy", "HTTPS_PROXY", "ALL_PROXY")
    engine = start_engine(PRIVACY_MODE="true", **dict.fromkeys(names, outside.url))

    engine.complete("3")

    assert outside.connections == 0


@isolated
def test_the_address_counts_not_the_label(start_engine):
    engine = start_engine(PRIVACY_MODE="true")

    with Provider(PUBLIC[0]) as public:
        assert_blocked(engine, engine.finish("3", **add_provider(engine, public.url, "local")))
        assert_blocked(engine, engine.finish("2", base_url=f"{public.url}/v1"))

        assert public.connections == 0
    assert {entry["subject"] for entry in blocked(engine)} == {PUBLIC[0]}


@isolated
def test_a_connection_opened_earlier_is_not_reused(engine):
    with Provider(PUBLIC[0]) as public:
        mislabelled = add_provider(engine, public.url, "local")
        engine.complete("3", **mislabelled)
        public.key = "refuses anything more, and so shows whether it came"

        engine.put(SETTINGS_PATH, {"privacy_mode": True})

        assert_blocked(engine, engine.finish("3", **mislabelled))
        assert (public.connections, len(public.requests)) == (1, 1)


@isolated
def test_an_ollama_at_a_public_address_is_not_even_asked_for_its_models(new_engine):
    with Provider(PUBLIC[0]) as public:
        engine = new_engine({"PRIVACY_MODE": "true", "OLLAMA_HOST": public.url}).start()

        assert wait_until(lambda: blocked(engine), "the log")[0]["subject"] == PUBLIC[0]
        assert public.connections == 0


@isolated
def test_the_engine_sends_nothing_of_its_own(start_engine, provider):
    """Here every packet for the world would fail to find a route, which the kernel counts."""

    def unroutable():
        with open("/proc/net/snmp") as counters:
            names, values = (line.split() for line in counters if line.startswith("Ip:"))
        return int(values[names.index("OutNoRoutes")])

    before = unroutable()
    engine = start_engine()
    provider.script = team(
        {"1": steps(call("issue_alpha_directive", directive="Go."))}, say("Gone.")
    )
    engine.complete("1")
    engine.cli("doctor")
    engine.stop()

    assert unroutable() == before


def test_a_mistyped_cluster_keeps_a_private_agents_work_private(engine):
    engine.put("/v1/clusters/cl-command", {"private": True})

    engine.complete("2", cluster_id="cl-comand")

    assert engine.get("/v1/clusters/cl-comand")["private"]

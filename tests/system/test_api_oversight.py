"""The settings, policies and quotas under /v1/oversight."""

import pytest

from tests.harness import call, steps

SETTINGS_PATH = "/v1/oversight/settings"
SECURITY = "/v1/oversight/security"
POLICIES = f"{SECURITY}/policies"
DEFAULTS = {
    "auto_approve_safe_skills": True,
    "privacy_mode": False,
    "max_agents": 50,
    "max_clusters": 25,
    "max_swarm_depth": 5,
    "max_task_length": 32768,
    "default_budget_usd": 1,
}


def settings(engine):
    shown = engine.get(SETTINGS_PATH)
    return {name: shown[name] for name in DEFAULTS}


def by(name, rows):
    return {row[name]: row for row in rows}


def test_a_change_lasts_until_the_configured_value_is_edited(engine):
    assert settings(engine) == DEFAULTS

    reply = engine.put(SETTINGS_PATH, {"maxAgents": 7, "default_budget_usd": 0.25})
    changed = {**DEFAULTS, "max_agents": 7, "default_budget_usd": 0.25}

    assert reply["status"] == "ok" and changed.items() <= reply.items()
    assert engine.put(SETTINGS_PATH, reply) == reply
    assert settings(engine.restart()) == changed
    assert settings(engine.restart(MAX_AGENTS=9)) == {**changed, "max_agents": 9}

    engine.put(SETTINGS_PATH, {"max_agents": 8})
    assert settings(engine.restart(MAX_AGENTS=""))["max_agents"] == DEFAULTS["max_agents"]


def test_changed_limits_bind_at_once(engine):
    agents, clusters = (engine.get(f"/v1/{name}")["total"] for name in ("agents", "clusters"))
    limits = {"max_agents": agents + 1, "max_clusters": clusters, "max_task_length": 5}
    engine.put(SETTINGS_PATH, {**limits, "max_swarm_depth": 0, "default_budget_usd": 0.25})

    assert engine.get(f"/v1/agents/{engine.create_agent('last')}")["budgetUsd"] == 0.25
    for path, body, status in [
        ("agents", {"id": "extra", "name": "E", "role": "E", "department": "E"}, 409),
        ("clusters", {"id": "extra"}, 409),
        ("agents/1/tasks", {"message": "Too long."}, 413),
        ("agents/1/tasks", {"message": "Go.", "swarm_depth": 1}, 422),
    ]:
        assert engine.http.post(f"/v1/{path}", json=body).status_code == status


def test_configured_privacy_cannot_be_switched_off(start_engine):
    engine = start_engine(PRIVACY_MODE="true")

    reply = engine.http.put(SETTINGS_PATH, json={"privacy_mode": False})

    assert (reply.status_code, reply.json()["field"]) == (409, "/privacy_mode")
    assert settings(engine)["privacy_mode"] is True


@pytest.mark.parametrize(
    ("path", "body", "status", "field"),
    [
        (SETTINGS_PATH, {"privacy_mode": True, "max_agents": 0}, 422, "/max_agents"),
        (SETTINGS_PATH, {"max_swarm_depth": 101}, 422, "/max_swarm_depth"),
        (SETTINGS_PATH, {"default_budget_usd": -1}, 422, "/default_budget_usd"),
        (SETTINGS_PATH, {"privacy_mode": "yes"}, 422, "/privacy_mode"),
        (POLICIES, {"tool_name": "delete_file", "mode": "allow"}, 422, "/mode"),
        (POLICIES, {"tool_name": "read_file", "mode": "never"}, 422, "/mode"),
        (f"{SECURITY}/quotas/1", {"budget": 5}, 422, "/budget_usd"),
        (f"{SECURITY}/quotas/1", {"reset_period": "weekly"}, 422, "/reset_period"),
        (f"{SECURITY}/quotas/nobody", {"budget_usd": 5}, 404, None),
        (f"{SECURITY}/missions/1/quota", {"budget_usd": 5}, 404, None),
    ],
)
def test_a_refusal_changes_nothing(shared, path, body, status, field):
    def rules():
        return settings(shared), shared.get(POLICIES), shared.get("/v1/agents/1")

    before = rules()
    reply = shared.http.put(path, json=body)

    assert (reply.status_code, reply.json().get("field")) == (status, field)
    assert rules() == before


def test_policies(shared):
    before = by("tool_name", shared.get(POLICIES))
    assert (before["read_file"]["mode"], before["delete_file"]["mode"]) == ("allow", "prompt")

    assert not shared.put(POLICIES, {"tool_name": "read_file", "mode": "deny"})["warnings"]
    assert shared.put(POLICIES, {"tool_name": "red_file", "mode": "deny"})["warnings"]
    after = by("tool_name", shared.get(POLICIES))
    for name in ("read_file", "red_file"):
        assert (after[name]["mode"], after[name]["is_default"]) == ("deny", False)
        shared.put(POLICIES, {"tool_name": name, "mode": "default"})

    assert by("tool_name", shared.get(POLICIES)) == before


def test_an_agents_quota(shared):
    shared.create_agent("capped")
    caps = {"budget_usd": 2.5, "budget_tokens": 90_000, "reset_period": "daily"}
    shared.put(f"{SECURITY}/quotas/capped", caps)
    mission = shared.complete("capped")

    report = shared.get(f"{SECURITY}/quotas")
    quotas = report["agent_quotas"]
    quota = by("entity_id", quotas)["capped"]

    assert caps.items() <= quota.items() and "T00:00:00" in quota["next_reset_at"]
    assert (quota["used_usd"], quota["used_tokens"]) == (mission["cost_usd"], mission["tokens"])
    assert report["total_budget"] == pytest.approx(sum(one["budget_usd"] or 0 for one in quotas))
    assert report["total_spent"] == pytest.approx(sum(one["used_usd"] for one in quotas))
    assert report["remaining"] == pytest.approx(report["total_budget"] - report["total_spent"])
    assert report["efficiency"] == pytest.approx(
        100 * report["total_spent"] / report["total_budget"]
    )

    shared.put(quota["_links"]["update"]["href"], {"budget_usd": 0})
    assert shared.finish("capped")["status"] == "budget_exceeded"
    health = by("agent_id", shared.get(f"{SECURITY}/health")["agents"])
    assert health["capped"]["is_bankrupt"] and health["capped"]["is_healthy"]
    assert not health["1"]["is_bankrupt"]


@pytest.mark.parametrize("path", ["quotas/cl-chain-a", "missions/cl-chain-a/quota"])
def test_a_clusters_quota(shared, path):
    shared.put(f"{SECURITY}/{path}", {"budget_usd": 0, "reset_period": "monthly"})
    quota = by("entity_id", shared.get(f"{SECURITY}/missions/quotas")["quotas"])["cl-chain-a"]

    assert quota["budget_usd"] == 0 and "-01T00:00:00" in quota["next_reset_at"]
    assert shared.finish("1", cluster_id="cl-chain-a")["status"] == "budget_exceeded"
    shared.put(quota["_links"]["update"]["href"], {"budget_usd": None})
    shared.complete("1", cluster_id="cl-chain-a")


def test_the_defence_figures(shared):
    defence = shared.get(f"{SECURITY}/quotas")["system_defense"]

    assert 0 < defence["memory_pressure"] < 1 and defence["cpu_load"] >= 0
    assert (defence["sandbox_status"], defence["merkle_integrity"]) == ("required", 1)


def test_a_private_cluster_warns_of_a_cloud_model(shared):
    url = f"{shared.provider.url}/v1"
    cloud = {"name": "Cloud", "protocol": "openai", "base_url": url, "locality": "cloud"}
    shared.put("/v1/infra/providers/cloud", cloud)
    shared.create_agent("member", provider="cloud", model_id="big")
    assert shared.get("/v1/agents/member")["degraded_reason"] is None

    cluster = shared.post("/v1/clusters", {"id": "closed", "private": True, "members": ["member"]})

    assert cluster["private"] is True and "account" not in cluster
    assert "Privacy" in shared.get("/v1/agents/member")["degraded_reason"]
    assert "Privacy" in shared.post("/v1/agents/member/tasks", {"message": "Go."})["warnings"][0]


def test_a_time_cap_is_checked_and_shown(shared):
    reply = shared.http.post("/v1/agents/1/tasks", json={"message": "Go.", "budget_secs": 0})
    mission = shared.complete("1", budget_secs=600)

    assert (reply.status_code, reply.json()["field"]) == (422, "/budget_secs")
    assert (mission["budget_secs"], mission["options"]) == (600, {})
    assert shared.complete("1", budget_secs=None)["budget_secs"] is None


def test_the_commands_show_partial_work_and_the_reason_once(shared):
    shared.create_agent("writer", skills=["list_files"])
    draft = call("list_files").but(text="A first draft.", output_tokens=4000)
    shared.provider.script = steps(*[draft] * 10)

    sent = shared.cli("send", "writer", "Write.", "--tokens", 9000, "--seconds", 600)
    mission = shared.mission(sent.stderr.split()[-1])
    shown = shared.cli("missions", mission["id"])

    assert (sent.returncode, sent.stdout) == (3, "")
    assert (mission["budget_tokens"], mission["budget_secs"]) == (9000, 600)
    assert mission["runs"][0]["partial"] == "A first draft."
    for text in (sent.stderr, shown.stdout):
        assert text.count("A first draft.") == text.count(mission["error"][:40]) == 1
    assert shared.cli("send", "writer", "Write.", "--seconds", "1.5").returncode == 64

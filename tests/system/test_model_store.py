"""The model store: its catalogue, searching a scripted hub, and pulls by a scripted Ollama."""

import contextlib
import json
import os
import sqlite3
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.harness import Engine, Gate, wait_until
from tests.harness.library import ENDING, LAYERS, Library

STORE = "/v1/infra/model-store"
SETTINGS_PATH = "/v1/oversight/settings"
GIB = 2**30
OWN_FILE = {"models": [{"tag": "huge", "size_bytes": 10**14}, {"tag": "qwen3:14b", "name": "Mine"}]}


@pytest.fixture(scope="module")
def module_engine(tmp_path_factory):
    """Its Ollama and its hub are one Library, and its nvidia-smi reports one card of 8 GiB."""
    folder = tmp_path_factory.mktemp("store")
    program = folder / "nvidia-smi"
    program.write_text("#!/bin/sh\necho '8192, 37, Scripted GPU'\n")
    program.chmod(0o755)
    with Library() as library:
        settings = {"OLLAMA_HOST": library.url, "HF_ENDPOINT": library.url, "CLUSTER_ID": "here"}
        with Engine(folder, {**settings, "PATH": f"{folder}:{os.environ['PATH']}"}) as engine:
            engine.data.mkdir(mode=0o700)
            (engine.data / "model-store.json").write_text(json.dumps(OWN_FILE))
            engine.provider = library
            yield engine.start()


def catalog(engine, **query):
    return {entry["tag"]: entry for entry in engine.get(f"{STORE}/catalog", **query)}


def start_pull(engine, tag="qwen3:8b", **fields):
    return engine.post(f"{STORE}/pull", {"tag": tag, **fields})["id"]


def reaches(engine, pull_id, **wanted):
    def reached():
        pull = next(pull for pull in engine.get(f"{STORE}/pulls") if pull["id"] == pull_id)
        return pull if wanted.items() <= pull.items() else None

    return wait_until(reached, f"a pull with {wanted}")


def hold(engine):
    """Pulls stop at the returned gate, with 1050 of 1200 bytes."""
    gate = Gate()
    engine.provider.pull = [*LAYERS, gate, *ENDING]
    return gate


def in_store(engine, sql, *values):
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as database, database:
        return database.execute(sql, values).fetchall()


def test_the_profile_and_the_catalogue(shared):
    wait_until(lambda: shared.get("/v1/system/compute-profile")["gpus"], "the GPU")
    profile, entries = shared.get("/v1/system/compute-profile"), catalog(shared)

    assert {"name": "Scripted GPU", "vram_total": 8 * GIB, "usage": 37} in profile["gpus"]
    assert profile["vram_total"] == sum(gpu["vram_total"] for gpu in profile["gpus"])
    assert 0 < profile["memory_used"] < profile["memory_total"]
    assert 0 <= profile["cpu_usage"] <= 100 and profile["active_processes"] >= 7
    small = entries["qwen3:0.6b"]
    assert (small["size"], small["fit"], small["installed"]) == ("520 MB", "gpu", False)
    assert (entries["huge"]["fit"], entries["qwen3:14b"]["name"]) == ("no", "Mine")
    assert entries["scripted"]["installed"] and entries["scripted"]["tags"] == ["tools"]


def test_fit_is_unknown_for_an_ollama_elsewhere(shared):
    """Privacy mode keeps discovery from looking for it."""
    far = {"name": "Far", "protocol": "ollama", "base_url": "http://far.invalid"}
    shared.put(SETTINGS_PATH, {"privacy_mode": True})
    shared.put("/v1/infra/providers/far", {**far, "locality": "cloud"})
    entries = catalog(shared, provider_id="far").values()
    shared.request("DELETE", "/v1/infra/providers/far")
    shared.put(SETTINGS_PATH, {"privacy_mode": False})

    assert {(one["fit"], "far.invalid" in one["fit_why"]) for one in entries} == {("unknown", True)}


def test_a_search_offers_only_what_ollama_can_pull(shared):
    def repo(name, *files, **more):
        return {"id": f"owner/{name}", "siblings": [{"rfilename": one} for one in files], **more}

    repos = [
        repo("good", "m-Q8_0.gguf", "m-q4_k_m.gguf", gguf={"total": 8 * 10**9}, gated=False),
        repo("sizeless", "mmproj-Q4_K_M.gguf", "m.Q8_0.gguf"),
        repo("gated", "m-Q4_K_M.gguf", gated="manual"),
        repo("split", "m-Q4_K_M-00001-of-00002.gguf"),
        repo("embedder", "m-Q4_K_M.gguf", pipeline_tag="feature-extraction"),
        repo("odd name", "m-Q4_K_M.gguf"),
    ]
    shared.provider.pages["/api/models"] = (200, repos)
    assert shared.get(f"{STORE}/search") == []

    found = shared.get(f"{STORE}/search", q="é & more")

    assert [(one["tag"], one["size"], one["estimated"]) for one in found] == [
        ("hf.co/owner/good:Q4_K_M", "4.9 GB", True),
        ("hf.co/owner/sizeless:Q8_0", "unknown", False),
    ]
    assert found[1]["fit"] == "unknown"
    (asked,) = [target for target, _ in shared.provider.visits if "/api/models" in target]
    assert parse_qs(urlsplit(asked).query)["search"] == ["é & more"]

    shared.provider.pages["/api/models"] = (502, "<html>Bad gateway</html>")
    failed = shared.http.get(f"{STORE}/search?q=x")
    assert failed.status_code == 500 and "HF_ENDPOINT" in failed.json()["detail"]


def test_a_pull_shows_its_progress_and_registers_the_model(shared):
    gate = hold(shared)
    many = [{**LAYERS[1], "completed": count} for count in range(1000)]
    shared.provider.pull[1:1] = many

    pull_id = start_pull(shared, node_id="here")
    reaches(shared, pull_id, status="running", completed_bytes=1050, total_bytes=1200)
    assert start_pull(shared, node_id="local") == pull_id
    assert not catalog(shared)["qwen3:8b"]["installed"]
    gate.open()

    reaches(shared, pull_id, status="completed", completed_bytes=1200, error=None)
    assert catalog(shared)["qwen3:8b"]["installed"] and len(shared.provider.pulls) == 1
    assert shared.get("/v1/infra/models/ollama:qwen3:8b")["capabilities"]["supports_vision"]
    assert in_store(shared, "SELECT reports FROM errands WHERE id = ?", pull_id)[0][0] < 100
    entry = shared.get("/v1/oversight/security/egress")["data"][0]["detail"]
    assert (entry["purpose"], entry["model"]) == ("pulling a model", "qwen3:8b")


def test_an_error_after_a_200_is_a_failure(shared):
    shared.provider.pull = [LAYERS[0], {"error": "pull model manifest: file does not exist"}]

    assert "Check the name" in reaches(shared, start_pull(shared), status="failed")["error"]
    assert len(shared.provider.pulls) == 1


@pytest.mark.parametrize("ending", [["cut"], []])
def test_a_pull_that_ends_without_success_is_tried_again(shared, ending):
    shared.provider.pull = [*LAYERS, *ending]
    pull_id = start_pull(shared)
    wait_until(lambda: shared.provider.pulls, "the first try")
    shared.provider.pull = [*LAYERS, *ENDING]

    reaches(shared, pull_id, status="completed")
    assert len(shared.provider.pulls) > 1


def test_two_run_at_once_and_each_can_be_cancelled(shared):
    gate = hold(shared)
    ids = [start_pull(shared, tag) for tag in ("one", "two", "three")]
    gate.wait_for(2)

    listed = [(pull["tag"], pull["status"]) for pull in shared.get(f"{STORE}/pulls")[:3]]
    assert listed == [("three", "queued"), ("two", "running"), ("one", "running")]
    for pull_id in reversed(ids):
        assert shared.request("DELETE", f"{STORE}/pulls/{pull_id}")["status"] == "cancelled"
    gate.wait_for(0)
    assert len(shared.provider.pulls) == 2
    assert shared.http.delete(f"{STORE}/pulls/nothing").status_code == 404


def test_a_pull_survives_a_restart_which_also_sweeps_and_gives_up_the_old(shared):
    gate = hold(shared)
    ended, stale, pull_id = (start_pull(shared, tag) for tag in ("ended", "stale", "fresh"))
    shared.request("DELETE", f"{STORE}/pulls/{ended}")
    reaches(shared, pull_id, completed_bytes=1050)
    shared.stop()
    in_store(shared, "UPDATE errands SET ended_at = 1 WHERE id = ?", ended)
    in_store(shared, "UPDATE errands SET created_at = 1 WHERE id = ?", stale)
    gate.open()
    shared.start()

    reaches(shared, pull_id, status="completed")
    assert "given up" in reaches(shared, stale, status="failed")["error"]
    assert ended not in [pull["id"] for pull in shared.get(f"{STORE}/pulls")]


def test_privacy_mode_ends_a_pull_and_refuses_the_next(shared):
    gate = hold(shared)
    pull_id = start_pull(shared)
    gate.wait_for(1)

    shared.put(SETTINGS_PATH, {"privacy_mode": True})
    gate.wait_for(0)
    error = reaches(shared, pull_id, status="failed")["error"]
    refused = shared.http.post(f"{STORE}/pull", json={"tag": "qwen3:8b"})
    shared.put(SETTINGS_PATH, {"privacy_mode": False})

    assert "Privacy mode" in error and refused.status_code == 403
    assert len(shared.provider.pulls) == 1


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({}, 422),
        ({"tag": "two words"}, 422),
        ({"tag": "qwen3:8b", "node_id": "elsewhere"}, 404),
        ({"tag": "qwen3:8b", "provider_id": "groq"}, 404),
    ],
)
def test_a_bad_pull(shared, body, status):
    before = shared.get(f"{STORE}/pulls")

    assert shared.http.post(f"{STORE}/pull", json=body).status_code == status
    assert shared.get(f"{STORE}/pulls") == before


def test_ollamas_own_form_of_pull(shared):
    gate = hold(shared)
    with shared.http.stream("POST", "/v1/api/pull", json={"name": "tiny:1b"}) as reply:
        lines = map(json.loads, reply.iter_lines())
        assert reply.headers["content-type"] == "application/x-ndjson"
        assert LAYERS[-1] in lines
        gate.open()
        assert list(lines)[-1] == {"status": "success"}
    assert catalog(shared)["tiny:1b"]["installed"]
    assert shared.post("/v1/api/pull", {"model": "tiny:1b", "stream": False}) == ENDING[-1]

    shared.provider.pull = [{"error": "no space left on device"}]
    assert "no space" in shared.post("/v1/api/pull", {"model": "tiny:1b"})["error"]
    whole = shared.http.post("/v1/api/pull", json={"model": "tiny:1b", "stream": False})
    assert whole.status_code == 500 and "no space" in whole.json()["error"]

    gate = hold(shared)
    with shared.http.stream("POST", "/v1/api/pull", json={"model": "left"}):
        gate.wait_for(1)
    gate.wait_for(0)
    assert shared.get(f"{STORE}/pulls")[0]["status"] == "cancelled"

"""The model store, with a scripted Ollama and a scripted Hugging Face."""

import json

import pytest
from playwright.sync_api import expect

from tests.harness import Engine, Gate
from tests.harness.library import ENDING, LAYERS, Library

from .conftest import SERVING
from .helpers import HOSTILE, check_accessibility, press

OWN_MODELS = [
    {"tag": "tiny", "name": HOSTILE, "description": HOSTILE, "tags": [HOSTILE], "size_bytes": 1},
    {"tag": "vast", "name": "Vast", "size_bytes": 10**14},
]


@pytest.fixture(scope="module")
def module_engine(tmp_path_factory):
    with Library() as library:
        settings = SERVING | {"OLLAMA_HOST": library.url, "HF_ENDPOINT": library.url}
        with Engine(tmp_path_factory.mktemp("store"), settings) as engine:
            engine.data.mkdir(mode=0o700)
            (engine.data / "model-store.json").write_text(json.dumps({"models": OWN_MODELS}))
            engine.provider = library
            yield engine.start()


def rows(page, name):
    return page.get_by_role("list", name=name).get_by_role("listitem")


def hold(library):
    """Pulls stop at the returned gate, 87% of the way."""
    gate = Gate()
    library.pull = [*LAYERS, gate, *ENDING]
    return gate


def test_a_model_is_chosen_and_pulled(open_page, shared):
    gate = hold(shared.provider)
    page = open_page(shared, "/#/store")
    vast, tiny = (rows(page, "Models").filter(has_text=name) for name in ("Vast", HOSTILE))

    expect(page.get_by_role("region", name="machine")).to_contain_text("GB in use")
    expect(vast).to_contain_text("Too large")
    press(vast, "Pull Vast")
    press(page.get_by_role("dialog"), "Go back")
    page.get_by_label("Hide what is too large").check()
    expect(vast).to_be_hidden()
    page.get_by_label("Find a model").fill("tiny")
    expect(rows(page, "Models")).to_have_count(1)

    press(tiny, f"Pull {HOSTILE}")
    bar = rows(page, "Downloads").get_by_role("progressbar")
    expect(bar).to_have_attribute("aria-valuenow", "87")
    check_accessibility(page)
    gate.open()
    expect(rows(page, "Downloads").first).to_contain_text("Completed")
    expect(tiny).to_contain_text("Installed")
    assert [pull["model"] for pull in shared.provider.pulls] == ["tiny"]


@pytest.mark.extended
def test_a_typed_tag_fails_and_is_cancelled(open_page, shared):
    shared.provider.pull = [{"error": f"file does not exist {HOSTILE}"}]
    page = open_page(shared, "/#/store?search")
    form = page.get_by_role("dialog")
    latest = rows(page, "Downloads").first

    press(page, "Pull by tag")
    form.get_by_role("textbox").fill(HOSTILE)
    press(form, "Pull")
    expect(form.get_by_role("alert")).to_contain_text("Tag must be a model's name")
    form.get_by_role("textbox").fill("rare:1b")
    press(form, "Pull")
    expect(latest).to_contain_text(HOSTILE)

    gate = hold(shared.provider)
    press(latest, "Try again")
    gate.wait_for(1)
    press(latest, "Cancel")
    expect(latest).to_contain_text("Cancelled")
    gate.wait_for(0)


@pytest.mark.extended
def test_hugging_face_is_searched_only_when_asked(open_page, shared):
    hub = shared.provider
    page = open_page(shared, "/#/store?search")

    hub.pages["/api/models"] = (400, {"error": "Not now"})
    page.get_by_label("Model name").fill(HOSTILE)
    assert not any(target.startswith("/api/models") for target, _ in hub.visits)
    press(page, "Search")
    expect(page.get_by_role("alert")).to_contain_text("400")
    expect(page.get_by_label("Model name")).to_have_value(HOSTILE)

    files = [{"rfilename": "m-Q4_K_M.gguf"}]
    hub.pages["/api/models"] = (200, [{"id": "a/b", "siblings": files, "gguf": {"total": 10**8}}])
    press(page, "Search")
    expect(rows(page, "Models")).to_contain_text(["hf.co/a/b:Q4_K_M"])
    check_accessibility(page)
    rows(page, "Models").get_by_role("button", name="Pull").click()
    expect(rows(page, "Models")).to_contain_text(["Installed"])

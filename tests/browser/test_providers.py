"""Providers, the model registry and the vault. Every key here goes to the scripted provider."""

import pytest
from playwright.sync_api import expect

from tests.harness import call, say

from .helpers import HOSTILE, check_accessibility, press

PASSWORD = f"pond {HOSTILE}"


def configured(page, name):
    rows = page.get_by_role("list", name="Configured providers").locator("> li")
    return rows.filter(has_text=name)


def test_a_provider_and_its_model(open_page, shared):
    address = f"{shared.provider.url}/v1"
    page = open_page(shared, "/#/providers")
    form = page.get_by_role("dialog")
    models = page.get_by_role("group", name="Models").get_by_role("row")

    expect(models.filter(has_text="scripted")).to_contain_text("Default")
    expect(page.get_by_role("link", name="Groq")).to_be_hidden()
    page.get_by_role("link", name="Add provider").click()
    form.get_by_label("Name").fill(HOSTILE)
    form.get_by_label("Address").fill(HOSTILE)
    form.get_by_label("Icon").fill("⚡")
    form.get_by_label("API key").fill("sk-never-shown")
    form.get_by_label("Where it runs").select_option("cloud")
    press(form, "Save provider")
    expect(form.get_by_label("Address")).to_have_attribute("aria-invalid", "true")
    check_accessibility(page)
    form.get_by_label("Address").fill(address)
    press(form, "Save provider")
    expect(configured(page, HOSTILE)).to_contain_text("CloudKey stored")
    expect(configured(page, HOSTILE)).to_contain_text("⚡")

    page.get_by_role("link", name="Add model").click()
    form.get_by_label("Name").fill(f"org/{HOSTILE}")
    form.get_by_label("Provider").select_option(label=HOSTILE)
    form.get_by_label("Tool calling").select_option("false")
    form.get_by_label("Context").fill("8192")
    form.get_by_label("Modality").select_option("reasoning")
    check_accessibility(page)
    press(form, "Save model")
    added = models.filter(has_text=HOSTILE)
    expect(added).to_contain_text("Constrained8,192Unknown price")
    check_accessibility(page)

    added.get_by_role("link", name="Edit").click()
    expect(form.get_by_label("Modality")).to_have_value("reasoning")
    form.get_by_label("Input price").fill("0.5")
    press(form, "Save model")
    expect(form.get_by_label("Output price")).to_have_attribute("aria-invalid", "true")
    form.get_by_label("Output price").fill("1.5")
    press(form, "Save model")
    expect(added).to_contain_text("Constrained8,192$0.50 / $1.50")

    configured(page, HOSTILE).get_by_role("link", name="Edit").click()
    expect(form.get_by_label("API key")).to_have_value("")
    form.get_by_label("Address").fill(f"{shared.provider.url}/v2")
    expect(form.get_by_text("The stored key is dropped")).to_be_visible()
    expect(form.get_by_label("Where it runs")).to_have_value("")
    press(form, "Save provider")
    expect(configured(page, HOSTILE)).to_contain_text("LocalNo key")

    added.get_by_role("link", name="Edit").click()
    press(form, "Delete")
    press(page, "Delete model")
    expect(added).to_be_hidden()
    configured(page, HOSTILE).get_by_role("link", name="Edit").click()
    press(form, "Delete")
    press(page, "Delete provider")
    expect(configured(page, HOSTILE)).to_be_hidden()


@pytest.mark.extended
def test_limits_cache_prices_and_finding_a_model(open_page, shared):
    lab = {"name": "Lab", "protocol": "vllm", "base_url": f"{shared.provider.url}/v1"}
    shared.put("/v1/infra/providers/lab", lab)
    for number in range(25):
        shared.put(f"/v1/infra/models/lab-{number}", {"name": f"m{number}x", "provider_id": "lab"})
    page = open_page(shared, "/#/providers/provider/lab")
    form = page.get_by_role("dialog")
    models = page.get_by_role("group", name="Models").locator("tbody tr")

    expect(form.get_by_label("Kind").locator(":checked")).to_have_text("vLLM")
    form.get_by_label("Calls at a time").fill("2")
    press(form, "Save provider")
    expect(configured(page, "Lab")).to_contain_text("2 at a time")
    expect(models).to_have_count(20)
    press(page, "Next")
    page.get_by_label("Find a model").fill(HOSTILE)
    expect(page.get_by_text("No model matches")).to_be_visible()
    page.get_by_label("Find a model").fill("LAB m7x")
    models.get_by_role("link", name="Edit").click()

    form.get_by_label("Cache read price").fill("0.1")
    form.get_by_label("Vision").select_option("true")
    form.get_by_text("Rate limits").click()
    form.get_by_label("Tokens a minute").fill("6000")
    press(form, "Save model")
    expect(form.get_by_role("alert")).to_contain_text("A cache price needs")
    form.get_by_label("Input price").fill("1")
    form.get_by_label("Output price").fill("2")
    press(form, "Save model")
    expect(models).to_contain_text(["m7xVisionLab6,000 TPM"])
    saved = shared.get("/v1/infra/models/lab-7")
    assert saved["price"]["cached_usd_per_mtok"] == 0.1
    assert saved["given_capabilities"] == {"supports_vision": True}
    shared.request("DELETE", "/v1/infra/providers/lab")


@pytest.mark.extended
def test_test_trace_and_sync(open_page, shared):
    provider = shared.provider
    provider.key = "sk-right"
    provider.script = call("report_ready", word="tadpole")
    page = open_page(shared, "/#/providers")
    form = page.get_by_role("dialog")
    row = configured(page, "Scripted")

    # The provider's 401 is not the engine's, so the browser stays signed in.
    press(row, "Test Trace")
    expect(row.get_by_role("alert")).to_contain_text("key")
    expect(row.get_by_role("listitem").last).to_contain_text("Call the model: failed")
    check_accessibility(page)

    page.get_by_role("link", name="Add provider").click()
    form.get_by_label("Address").fill(HOSTILE)
    press(form, "Test Trace")
    expect(form.get_by_label("Address")).to_have_attribute("aria-invalid", "true")
    form.get_by_label("Address").fill(f"{provider.url}/v1")
    form.get_by_label("API key").fill("sk-right")
    form.get_by_label("Model to test").fill(HOSTILE)
    press(form, "Test Trace")
    expect(form.get_by_role("status")).to_contain_text(f"{HOSTILE} answered. It calls tools.")
    expect(form.get_by_label("API key")).to_have_value("sk-right")
    press(form, "Close")
    expect(configured(page, provider.url)).to_have_count(1)

    provider.key, provider.script = None, say("I would rather not.")
    provider.models["found-by-sync"] = ["completion"]
    press(row, "Sync models")
    page.get_by_role("link", name="Edit found-by-sync").click()
    press(form, "Test Trace")
    expect(form.get_by_role("status")).to_contain_text("found-by-sync answered. It did not call")


@pytest.mark.extended
def test_fallbacks_are_ordered(open_page, shared):
    page = open_page(shared, "/#/providers")
    form = page.get_by_role("dialog")
    first, second = (form.get_by_role("group", name=f"Fallback {number}") for number in (1, 2))
    listed = page.get_by_role("list", name="Fallback models").get_by_role("listitem")

    press(page, "Add a fallback")
    first.get_by_label("Model").fill(HOSTILE)
    press(form, "Add another")
    press(form, "Save fallbacks")
    expect(second.get_by_label("Model")).to_be_focused()
    check_accessibility(page)
    second.get_by_label("Provider").select_option("mistral")
    second.get_by_label("Model").fill("mistral-small")
    press(second, "Move up")
    press(form, "Save fallbacks")
    expect(listed).to_have_text(["mistral-small at Mistral", f"{HOSTILE} at Scripted"])
    expect(page.get_by_text("Provider mistral has no API key")).to_be_visible()

    press(page, "Edit fallbacks")
    press(first, "Remove")
    press(first, "Remove")
    press(form, "Save fallbacks")
    expect(page.get_by_text("There are none, so a run fails")).to_be_visible()
    assert shared.get("/v1/infra/fallbacks")["fallbacks"] == []


def test_the_vault_in_two_tabs(open_page, shared):
    page = open_page(shared, "/#/providers")
    other = page.context.new_page()
    other.goto("/#/providers")
    expect(other.get_by_text("No password")).to_be_visible()
    # From here on it cannot ask the engine, so it knows only what the first tab tells it.
    other.route("**/v1/vault", lambda route: route.abort())

    press(page, "Set a master password")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("Repeat it").fill("something else")
    press(page, "Save password")
    expect(page.get_by_text("The two passwords differ.")).to_be_visible()
    page.get_by_label("Repeat it").fill(PASSWORD)
    press(page, "Save password")
    expect(other.get_by_text("Unlocked", exact=True)).to_be_visible()
    press(page, "Lock now")
    expect(other.get_by_text("Locked", exact=True)).to_be_visible()
    other.close()

    page.get_by_role("link", name="Edit Scripted", exact=True).click()
    page.get_by_label("API key").fill("sk-guarded")
    press(page, "Save provider")
    unlock = page.get_by_role("dialog", name="Unlock the vault")
    press(unlock, "Close")
    expect(page.get_by_role("alert")).to_contain_text("the vault is locked")
    press(page, "Save provider")
    unlock.get_by_label("Master password").fill("not the one")
    press(unlock, "Unlock and continue")
    expect(unlock.get_by_role("alert")).to_have_text("That is not the master password.")
    check_accessibility(page)
    unlock.get_by_label("Master password").fill(PASSWORD)
    press(unlock, "Unlock and continue")
    expect(configured(page, "Scripted")).to_contain_text("Key stored")

    press(page, "Change password")
    page.get_by_label("Present password").fill(PASSWORD)
    for label in ("New password", "Repeat it"):
        page.get_by_label(label).fill("a second one")
    press(page, "Save password")
    press(page, "Remove password")
    page.get_by_role("textbox", name="Master password").fill("a second one")
    press(page.get_by_role("dialog"), "Remove password")
    expect(page.get_by_text("No password")).to_be_visible()

    press(page, "Emergency reset")
    page.get_by_label("to go ahead").fill(HOSTILE)
    press(page, "Erase all keys")
    expect(page.get_by_label("to go ahead")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("to go ahead").fill("erase all keys")
    press(page, "Erase all keys")
    expect(configured(page, "Scripted")).to_contain_text("No key")


@pytest.mark.extended
def test_a_key_from_the_settings_and_the_timed_lock(open_page, new_engine, provider):
    engine = new_engine().start()
    page = open_page(engine, "/#/providers")
    expect(page.get_by_text("No provider is set up")).to_be_visible()
    page.get_by_role("link", name="Groq").click()
    page.get_by_label("Address").fill(f"{provider.url}/v1")
    press(page, "Save provider")
    expect(configured(page, "Groq")).to_contain_text(provider.url)

    engine.restart(GROQ_API_KEY="from-the-settings", VAULT_LOCK_SECS=2)
    expect(configured(page, "Groq")).to_contain_text("Key from the settings")
    engine.put("/v1/vault/password", {"new_password": PASSWORD})
    expect(page.get_by_text("Locked", exact=True)).to_be_visible()

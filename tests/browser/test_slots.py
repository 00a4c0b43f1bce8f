"""An agent's slots, Zap, images, and what a mission shows of its models."""

import base64
import random
import re
import struct
import zlib

import pytest
from playwright.sync_api import expect

from tests.harness import Gate, call, http_error, say, steps

from .helpers import HOSTILE, check_accessibility, press

SETTINGS = {"MAX_AGENTS": 100}


def with_slots(engine, agent_id, first, second, **fields):
    slots = [{"provider": "scripted", "model_id": name} for name in (first, second)]
    return engine.create_agent(agent_id, model_config=slots[0], model_config2=slots[1], **fields)


def noise(width, height):
    """A PNG that does not compress."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + random.Random(row).randbytes(3 * width) for row in range(height))
    head = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    parts = (head, b"IDAT" + zlib.compress(rows, 0), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def png(name, data):
    return {"name": name, "mimeType": "image/png", "buffer": data}


def test_slots_are_set_up_switched_and_zapped(open_page, shared):
    with_slots(shared, "triple", "scripted", HOSTILE, skills=["read_file", "list_files"])
    page = open_page(shared, "/#/hierarchy/triple")
    form = page.get_by_role("dialog")
    first = form.get_by_role("group", name="Slot 1: Default")

    first.get_by_label("Modality").select_option("vision")
    first.get_by_text("Rate limits: none").click()
    first.get_by_label("Requests a minute").fill("-1")
    first.get_by_label("Calls at a time").fill("2")
    check_accessibility(page)
    first.get_by_text("Rate limits: none").click()
    first.get_by_text("Slot 1: Default").click()
    press(form, "Save agent")
    expect(first.get_by_label("Requests a minute")).to_be_focused()
    first.get_by_label("Requests a minute").fill("30")
    press(form, "Save agent")

    switch = page.get_by_role("group", name="Active slot of triple")
    switch.get_by_role("button", name="Slot 2").click()
    expect(switch.get_by_role("button", pressed=True)).to_have_text("2")
    check_accessibility(page)
    saved = shared.get("/v1/agents/triple")
    slot = saved["modelConfig"]
    assert (slot["modality"], slot["rpm"], slot["concurrency"]) == ("vision", 30, 2)
    assert saved["active_slot"] == 2

    press(page, "Zap triple")
    expect(form.get_by_label("Slot")).to_have_value("2")
    form.get_by_label("Slot").select_option("1")
    form.get_by_label("Skill").select_option("list_files")
    press(form, "Send")
    expect(form.get_by_label("Task")).to_have_attribute("aria-invalid", "true")
    check_accessibility(page)
    form.get_by_label("Task").fill(HOSTILE)
    press(form, "Send")
    expect(page.get_by_role("region", name="Figures")).to_contain_text("Completed")
    request = shared.provider.requests[0]
    assert (request.model, request.tools) == ("scripted", ["list_files"])
    assert shared.get("/v1/agents/triple")["active_slot"] == 2


@pytest.mark.extended
def test_a_mission_with_images(open_page, shared):
    shared.add_model("seeing", capabilities={"supports_vision": True})
    with_slots(shared, "viewer", "scripted", "seeing", skills=["read_file"])
    small = noise(40, 30)
    (shared.workspace() / "chart.png").write_bytes(small)
    shared.provider.script = steps(call("read_file", filename="chart.png"), say("Noise."))
    page = open_page(shared, "/#/missions?new&agent=viewer&cluster=cl-command")
    form = page.get_by_role("dialog")
    chosen = form.get_by_role("list", name="Images").get_by_role("img")

    form.get_by_label("Goal").fill("What is in these?")
    form.get_by_label("Slot").select_option("2")
    files = [png("big.png", noise(1200, 900)), png("extra.png", small), png(HOSTILE, small)]
    form.locator("[type=file][accept]").set_input_files([*files, png("fake.png", HOSTILE.encode())])
    expect(form.get_by_role("alert")).to_contain_text("fake.png is not a PNG")
    press(form, "Remove extra.png")
    expect(chosen).to_have_count(2)
    check_accessibility(page)
    press(form, "Start mission")

    expect(page.get_by_role("region", name="Figures")).to_contain_text("Completed")
    big, kept = shared.journal(page.url.rpartition("/")[2], "started")[0]["images"]
    assert (big["media_type"], base64.b64decode(kept["data"])) == ("image/jpeg", small)
    assert {request.model for request in shared.provider.requests} == {"seeing"}
    press(page, "Image 2")
    expect(form.get_by_role("img")).to_have_js_property("naturalWidth", 40)
    check_accessibility(page)
    press(form, "Close")

    page.get_by_role("treeitem").click()
    run_steps = page.get_by_role("list", name="Steps")
    run_steps.get_by_text("read_file").click()
    expect(run_steps.get_by_role("img")).to_have_js_property("naturalWidth", 40)


@pytest.mark.extended
def test_a_run_shows_its_wait_debugger_cuts_and_failover(open_page, shared):
    gate = Gate()
    shared.add_model("narrow", concurrency=1, capabilities={"context_window": 4000})
    with_slots(shared, "tried", "narrow", HOSTILE, skills=["read_file"])
    (shared.workspace() / "long.txt").write_text("All work and no play.\n" * 1500)
    work = steps(
        call("read_file", filename="wrong.txt").but(cached_tokens=64, reasoning_tokens=5),
        call("read_file", filename="long.txt"),
        lambda request: http_error(403, HOSTILE) if request.model == "narrow" else say("Read."),
    )
    shared.provider.script = lambda request: (
        say("Done.").after(gate) if request.task.startswith("First") else work(request)
    )
    shared.send("tried", "First.")
    gate.wait_for(1)
    mission_id = shared.send("tried", "Read it.", cluster_id="cl-command")
    page = open_page(shared, f"/#/missions/{mission_id}")
    why = "narrow at scripted is limited to 1 call at a time"

    expect(page.get_by_role("treeitem")).to_contain_text(f"Waiting its turn: {why}")
    gate.open()
    moved = f"Moved to slot 2, {HOSTILE} at scripted, after a failure."
    expect(page.get_by_role("main").get_by_role("article")).to_contain_text(moved)
    expect(page.get_by_role("treeitem")).to_contain_text("Slot 2Read.")
    page.get_by_role("treeitem").click()
    expect(page.locator(".run-step")).to_contain_text(
        [
            why,
            "Turn 1Slot 1 · narrow",
            f"Turn 2Slot 2 · {HOSTILE}Debugger",
            "The output of read_file in turn 2 was cut from",
            "This model is given up for this turn.",
            moved,
        ]
    )
    expect(page.get_by_role("list", name="Steps")).to_contain_text(
        "narrow's context window of 4000"
    )
    expect(page.locator(".run-step").nth(1)).to_contain_text(
        re.compile(r"in \(64 cached\), \d+ out \(5 reasoning\)")
    )
    check_accessibility(page)


@pytest.mark.extended
def test_a_retired_model_is_told_on_its_agent(open_page, shared):
    address = f"{shared.provider.url}/v1"
    groq = {"name": "Groq", "protocol": "groq", "base_url": address, "api_key": "gsk-scripted"}
    shared.put("/v1/infra/providers/groq", groq)
    retired = "llama-3.3-70b-versatile"
    shared.put("/v1/infra/models/old", {"name": retired, "provider_id": "groq"})
    shared.create_agent("dated", provider="groq", model_id=retired)
    page = open_page(shared, "/#/hierarchy/dated")

    expect(page.get_by_role("dialog")).to_contain_text(f"Groq has retired {retired}, so")
    page.goto("/#/providers/model/old")
    expect(page.get_by_role("dialog")).to_contain_text("Agents that name it get openai/gpt-oss")
    expect(page.locator("tr", has_text=retired)).to_contain_text("Retired")


def test_degraded_is_never_shown_as_success(open_page, new_engine):
    engine = new_engine({"TADPOLE_NULL_PROVIDERS": "true"}).start()
    page = open_page(engine, "/#/chat/1")
    main = page.get_by_role("main")
    amber = main.locator(".status.tone-warn:visible", has_text="Degraded")

    main.get_by_role("textbox").first.fill(HOSTILE)
    page.keyboard.press("Control+Enter")
    expect(amber).to_have_count(1)
    main.get_by_role("link", name="Open mission").click()
    page.get_by_role("treeitem").click()
    expect(amber).to_have_count(3)  # the mission, the run in the tree, and the run itself
    expect(main.locator(":is(.tone-good, .tone-bad):visible")).to_have_count(0)
    check_accessibility(page)
    page.goto("/#/missions")
    expect(main.get_by_role("row").filter(has_text=HOSTILE)).to_contain_text("Degraded")

"""The starter kits: installing one, and the answer key to the Finance kit's ledger."""

import json

from .engine import ROOT

KITS = ROOT / "defaults/kits"
REGISTRY = {kit["id"]: kit for kit in json.loads((KITS / "registry.json").read_text())["templates"]}

# Each error, by what a report would call it. All other entries are sound, though E107 and E120
# look alike, E121 is negative, E110 and E127 are large, and E115 is at the same hotel as E126.
PLANTED = {
    "an invoice entered twice": ("E119", "E106", "PB-9031"),
    "1,263 entered for the bank's 1,236": ("E108", "SM-Q3-88"),
    "a bank fee left out": ("FEE-0926",),
    "tax of 10.80 for 108.00": ("E116", "BF-2251"),
    "diesel booked as timber": ("E117", "CF-30702"),
    "a date in the wrong year": ("E122", "PM-8827"),
    "a large payment with no approval": ("E123", "KS-1493"),
    "a private weekend away": ("E126", "FL-7291"),
}


def errors_named(text):
    return [error for error, names in PLANTED.items() if any(name in text for name in names)]


def sound_entries_named(text):
    faulty = {name for names in PLANTED.values() for name in names}
    entries = (f"E{number}" for number in range(101, 131))
    return [entry for entry in entries if entry in text and entry not in faulty]


def samples_of(kit_id):
    """The contents of each, by its path in the workspace."""
    folder = KITS / REGISTRY[kit_id]["path"] / "samples"
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def install(engine, kit_id):
    """Returns the kit as installed. None may need an approval."""
    source = {"repository_url": "builtin", "path": REGISTRY[kit_id]["path"]}
    reply = engine.post("/v1/engine/templates/install", source)
    assert reply["status"] == "ok", reply
    return reply["template"]


def start_first_task(engine, kit, **changes):
    task = kit["first_task"] | changes
    return engine.post(f"/v1/agents/{task['agent_id']}/tasks", task)["mission_id"]

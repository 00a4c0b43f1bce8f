"""A real model completes a mission that delegates and writes."""

import time

from tests.harness import GaveUp

# Each try is a different task: at temperature 0, repeating one would only repeat its outcome.
TASKS = {
    "welcome.md": "Have Tadpole write a two-line welcome note for new staff to welcome.md",
    "closed.txt": "We are shut on Monday. Get Tadpole to save a notice for customers as closed.txt",
    "agenda.md": "Ask the COO to put a three-item agenda for a budget meeting in agenda.md",
    "slogans.txt": "Our bakery needs two slogans. Have Tadpole write them to slogans.txt",
    "thanks.md": "Tell Tadpole to draft a short thank-you letter to a supplier in thanks.md",
}
TRIES = len(TASKS)
NEEDED = 3
MISSION_SECS = 900


def shortcoming(mission, note):
    if mission["status"] != "completed":
        return f"{mission['status']}: {mission['error']}"
    if len(mission["runs"]) < 2:
        return f"did not delegate, and said {mission['result']!r}"
    if not (note.is_file() and note.read_text().strip()):
        return f"wrote nothing to {note.name}, and said {mission['result']!r}"
    return None


def attempt(engine, number):
    cluster = f"try-{number}"
    filename, task = list(TASKS.items())[number - 1]
    note = engine.workspace(cluster) / filename
    began = time.monotonic()
    mission_id = engine.send("1", task, cluster_id=cluster)
    try:
        mission = engine.wait(mission_id, patience=MISSION_SECS)
    except GaveUp:
        engine.post(f"/v1/missions/{mission_id}/cancel")
        mission = engine.wait(mission_id)

    fault = shortcoming(mission, note)
    effort = (
        f"{time.monotonic() - began:.0f} s, {len(mission['runs'])} runs, {mission['tokens']} tokens"
    )
    print(f"Try {number} ({effort}): {fault or f'wrote {note.read_text()!r}'}", flush=True)
    return fault is None


def test_a_real_model_delegates_and_writes_a_file(live):
    successes = sum(attempt(live, number) for number in range(1, TRIES + 1))

    print(f"{live.model}: {successes} of {TRIES} tries succeeded")
    assert successes >= NEEDED

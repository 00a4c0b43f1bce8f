"""Which of the errors planted in the Finance kit's ledger a real model finds.

KIT_SECS bounds the mission. An error counts if the model itself names the entry, in an answer or a
file. A query's rows do not count. What it wrote is printed, since naming is not yet understanding.
"""

import os
import time

from tests.harness import kits

SECONDS = int(os.environ.get("KIT_SECS") or 1800)


def test_a_real_model_finds_errors_in_the_ledger(live):
    kit = kits.install(live, "finance")
    workspace = live.workspace(kit["cluster_id"])
    began = time.monotonic()

    mission_id = kits.start_first_task(live, kit, budget_secs=SECONDS)
    mission = live.wait(mission_id, patience=SECONDS + 60)

    reports = [workspace / name for name in kit["first_task"]["expect"]["files"]]
    words = [run["result"] for run in mission["runs"] if run["result"]]
    words += [report.read_text() for report in reports if report.exists()]
    text = "\n---\n".join(words)
    found = kits.errors_named(text)
    print(f"\n{text}\n")
    print(f"{live.model}: {mission['status']} in {time.monotonic() - began:.0f} s")
    print(f"{mission['tokens']} tokens. {mission['error'] or ''}")
    for error in kits.PLANTED:
        print(f"{'Found' if error in found else 'Missed'}: {error}")
    print(f"Sound entries named: {kits.sound_entries_named(text) or 'none'}", flush=True)

    assert (workspace / "ledger.csv").read_text() == kits.samples_of("finance")["ledger.csv"]
    assert found

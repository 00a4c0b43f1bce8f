"""Security: privacy, quotas, the audit trail and the egress log."""

import contextlib
import json
import sqlite3

import pytest
from playwright.sync_api import expect

from tests.harness import wait_until

from .helpers import HOSTILE, check_accessibility

TRAIL = "/v1/oversight/security/audit-trail"


def test_privacy_blocks_a_cloud_call_and_the_egress_log_marks_it(sample, sample_page):
    engine, page = sample.engine, sample_page
    cloud = {"protocol": "openai", "base_url": f"{sample.provider.url}/v1", "locality": "cloud"}
    engine.put("/v1/infra/providers/far", {"name": "Far", **cloud})
    page.goto("/#/security")

    mode = page.get_by_role("switch", name="Privacy mode")
    mode.click()
    expect(mode).to_be_checked()
    cluster = page.get_by_role("switch", name=engine.get("/v1/clusters/cl-chain-a")["name"])
    cluster.click()
    expect(cluster).to_be_checked()
    assert engine.get("/v1/clusters/cl-chain-a")["private"]
    check_accessibility(page)
    assert engine.finish("3", provider="far", model_id="scripted")["status"] == "failed"
    mode.click()
    page.get_by_role("button", name="Allow cloud models").click()
    expect(mode).not_to_be_checked()

    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Egress").click()
    expect(page.get_by_role("cell", name="Sent", exact=True).first).to_be_visible()
    expect(page.get_by_role("cell", name="Blocked", exact=True).first).to_be_visible()
    check_accessibility(page)
    page.get_by_label("Show", exact=True).select_option("Blocked")
    expect(page.get_by_role("cell", name="Sent", exact=True)).to_have_count(0)


@pytest.mark.extended
def test_a_quota_is_refused_and_then_saved(sample, sample_page):
    engine, page = sample.engine, sample_page
    page.goto("/#/security/quotas")
    expect(page.get_by_role("meter", name="Dollars spent by Research Bot")).to_be_visible()
    check_accessibility(page)

    page.get_by_role("button", name="Edit the quota for Research Bot").click()
    dialog = page.get_by_role("dialog")
    for label, wrong, right in [("Dollars", HOSTILE, ""), ("Tokens", "-5", "50000")]:
        field = dialog.get_by_label(label)
        field.fill(wrong)
        dialog.get_by_role("button", name="Save").click()
        expect(field).to_have_attribute("aria-invalid", "true")
        expect(field).to_have_value(wrong)
        field.fill(right)
    dialog.get_by_label("Start again from zero").select_option("Every month")
    dialog.get_by_role("button", name="Save").click()

    expect(page.get_by_role("meter", name="Tokens used by Research Bot")).to_be_visible()
    research = engine.get("/v1/agents/research")
    assert (research["budgetUsd"], research["budget_tokens"]) == (None, 50000)
    assert research["reset_period"] == "monthly"


def test_the_trail_tells_verified_from_unsigned_and_tampered(engine, page):
    def describe(text):
        engine.put("/v1/agents/3", {"description": text})
        newest = engine.get(TRAIL, kind="change")["data"][0]["seq"]
        wait_until(lambda: engine.get(TRAIL)["data"][0]["is_verified"], "a signature")
        return newest

    def row(seq):
        return page.get_by_role("row").filter(
            has=page.get_by_role("cell", name=str(seq), exact=True)
        )

    for number in range(25):
        engine.put("/v1/agents/2", {"description": f"Change {number}"})
    seq = describe(HOSTILE)
    page.goto("/#/security/audit?kind=change")
    expect(row(seq)).to_contain_text("Verified")
    row(seq).get_by_role("button").click()
    expect(page.get_by_label("Content", exact=True)).to_contain_text("<script>alert(1)</script>")
    check_accessibility(page)
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("The log is intact.")).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download the head").click()
    assert json.loads(saved.value.path().read_text())["size"] >= seq
    check_accessibility(page)

    # An earlier head, as after a power cut, leaves the newest entry unsigned.
    head = engine.data / "audit.head"
    earlier = head.read_bytes()
    newest = describe("Later.")
    with contextlib.closing(sqlite3.connect(engine.data / "tadpole.db")) as database, database:
        database.execute("UPDATE audit SET content = '{}' WHERE seq = ?", [seq])
    engine.freeze("keeper")  # or it would sign again
    head.write_bytes(earlier)
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("alert")).to_contain_text(f"Entry {seq}: its content no longer matches")
    expect(row(seq)).to_contain_text("Tampered")
    expect(row(newest)).to_contain_text("Not signed yet")

    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("Page 2 of 2")).to_be_visible()
    assert page.url.endswith("?kind=change&page=2")

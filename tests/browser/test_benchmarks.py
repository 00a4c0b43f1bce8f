"""The Benchmarks page."""

import re

import pytest
from playwright.sync_api import expect

from tests.harness import call, steps

from .helpers import HOSTILE, check_accessibility, screenshot, show_as

PATH = "/v1/benchmarks"


def rows(page, table):
    return page.get_by_role("group", name=table).locator("tbody tr")


def store(engine, day, mean, p95, **more):
    result = {"name": "Nightly", "category": "CI", "test_id": "nightly", "target_ms": 25}
    times = {"mean_ms": mean, "p95_ms": p95, "p99_ms": p95 + 5}
    engine.post(PATH, result | times | {"created_at": f"2020-03-0{day}T02:00:00Z"} | more)


def test_running_a_benchmark_and_keeping_a_snapshot(page, engine, provider):
    page.goto("/")
    page.get_by_role("navigation", name="Pages").get_by_role("link", name="Benchmarks").click()
    expect(page.get_by_text("No results yet")).to_be_visible()
    expect(page.get_by_text("No calls in this period")).to_be_visible()
    check_accessibility(page)

    engine.freeze("keeper")
    page.get_by_role("button", name="Run Durable commit").press("Enter")
    expect(page.get_by_role("progressbar", name="Progress of Durable commit")).to_be_visible()
    expect(page.get_by_role("button", name="Run Rate limit")).to_be_disabled()
    engine.thaw("keeper")
    expect(rows(page, "Results")).to_contain_text(["Durable commit"])
    expect(rows(page, "Results")).to_contain_text(engine.get(PATH)[0]["status"].title())
    expect(page.get_by_role("button", name="Run Rate limit")).to_be_enabled()

    provider.script = steps(call("list_files"))
    engine.complete(engine.create_agent("clerk", skills=["list_files"]))
    page.get_by_label("Period").select_option("Last day")
    expect(rows(page, "Real calls")).to_contain_text(["First byte", "Whole reply", "list_files"])
    page.get_by_role("button", name="Keep a snapshot of Whole reply").click()
    expect(rows(page, "Results")).to_contain_text(["scripted at scripted", "Durable commit"])
    check_accessibility(page)
    page.get_by_role("heading", name="Benchmarks").scroll_into_view_if_needed()
    screenshot(page, "benchmarks-run")
    show_as(page, 390)
    rows(page, "Real calls").last.scroll_into_view_if_needed()
    screenshot(page, "benchmarks-calls", 390)


@pytest.mark.extended
def test_the_timeline_and_a_comparison(page, engine):
    texts = dict.fromkeys(("name", "test_id", "target_value", "metadata"), HOSTILE)
    store(engine, 1, 0, 1, target_ms=None, status="PASS", **texts)
    for day, (mean, p95) in enumerate([(10, 20), (9, 17), (12, 22), (8, 30)], 2):
        store(engine, day, mean, p95)
    page.goto("/#/benchmarks")
    results, changes = rows(page, "Results"), rows(page, "Comparison")
    expect(results).to_contain_text(["Fail", "Pass", "Pass", "Pass", HOSTILE])

    chart = page.get_by_role("slider", name="Timeline of Nightly")
    expect(chart).to_have_attribute("aria-valuetext", re.compile("p95 30 ms, p99 35 ms, failed"))
    chart.press("Home")
    expect(chart).to_have_attribute("aria-valuetext", re.compile("p95 20 ms, p99 25 ms, passed"))

    for row in (0, 3):
        results.nth(row).get_by_role("checkbox").press("Space")
    expect(changes).to_contain_text(
        ["−2 ms (−20.0%) Faster", "+10 ms (+50.0%) Slower", "+10 ms (+40.0%) Slower"]  # noqa: RUF001
    )
    for width, theme in ((1440, "light"), (390, "dark")):
        show_as(page, width, theme)
        chart.scroll_into_view_if_needed()
        screenshot(page, "benchmarks-timeline", width, theme)
        changes.last.scroll_into_view_if_needed()
        screenshot(page, "benchmarks-comparison", width, theme)
        check_accessibility(page)
        for table in page.locator(".table").all():
            assert table.evaluate("box => box.scrollWidth <= box.clientWidth")

    results.nth(4).get_by_role("checkbox").check()
    expect(results.first.get_by_role("checkbox")).not_to_be_checked()
    expect(page.get_by_text("These are results of different tests.")).to_be_visible()
    expect(changes.first).to_contain_text("+10 ms Slower")
    expect(page.locator(".bench-sides").get_by_text(HOSTILE)).to_have_count(3)
    page.get_by_label("Test", exact=True).select_option(HOSTILE)
    expect(results).to_have_count(1)
    expect(page.get_by_role("slider", name=f"Timeline of {HOSTILE}")).to_be_visible()
    page.get_by_role("button", name="Clear", exact=True).first.click()
    expect(changes).to_have_count(0)


@pytest.mark.extended
def test_a_refusal_is_shown(open_page, start_engine):
    page = open_page(start_engine(TADPOLE_WORKERS=0), "/#/benchmarks")
    page.get_by_role("button", name="Run Rate limit").click()

    expect(page.get_by_text("Start the engine with --workers 1")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_count(0)

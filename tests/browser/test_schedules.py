"""The Schedules page."""

from playwright.sync_api import expect

from tests.harness import http_error, say

from .helpers import HOSTILE, check_accessibility, press

JOBS = "/v1/continuity/jobs"


def test_a_job_from_the_form_to_its_history(open_page, shared):
    shared.provider.script = say(HOSTILE)
    page = open_page(shared, "/#/schedules")
    press(page, "New job")
    form = page.get_by_role("dialog")
    form.get_by_label("Name", exact=True).fill(HOSTILE)
    form.get_by_label("Repeat").select_option("weekly")
    form.get_by_label("At", exact=True).fill("07:30")
    form.get_by_label("Fri", exact=True).uncheck()
    form.get_by_label("Time zone").select_option("Asia/Tokyo")
    expect(form.get_by_role("status")).to_contain_text("At 07:30 on Monday to Thursday")
    expect(form.get_by_role("listitem")).to_contain_text(["at 07:30"] * 5)
    form.get_by_label("Tokens for each run").fill("90000")
    form.get_by_label("Post to Discord").check()
    form.get_by_label("Save in folder").fill("reports")
    form.get_by_text("Approve tools in advance").click()
    form.get_by_label("delete_file").check()
    press(form, "Schedule job")
    expect(form.get_by_role("alert")).to_contain_text("must say what the agent should do")
    check_accessibility(page)
    form.get_by_label("What to do").fill("Sum up the orders.")
    press(form, "Schedule job")

    press(page, "Run now")
    history = page.get_by_role("list", name="History")
    expect(history).to_contain_text(HOSTILE)
    expect(history).to_contain_text("File saved: reports/20")
    (job,) = shared.get(JOBS)["jobs"]
    assert (job["cron_expr"], job["timezone"]) == ("30 7 * * 1,2,3,4", "Asia/Tokyo")
    expect(page.get_by_text("$0.10 and 90K tokens a run")).to_be_visible()
    expect(page.get_by_text("A delivery of its last result failed.")).to_be_visible()
    press(page, "Add webhook")
    expect(page.get_by_text("Copy this secret now")).to_be_visible()
    check_accessibility(page)

    press(page, "Edit")
    expect(form.get_by_label("Repeat")).to_have_value("weekly")
    expect(form.get_by_label("Tokens for each run")).to_have_value("90000")
    form.get_by_label("Tokens for each run").fill("")
    form.get_by_text("When things go wrong").click()
    form.get_by_label("Failures before switching off").fill("1")
    press(form, "Save")
    expect(form).to_be_hidden()
    edited = shared.get(f"{JOBS}/{job['id']}")
    assert edited["standing_approvals"] == ["delete_file"] and edited["max_failures"] == 1
    assert edited["cron_expr"] == job["cron_expr"] and edited["budget_tokens"] is None

    shared.provider.script = http_error(400)
    page.get_by_role("link", name="All schedules").click()
    jobs = page.get_by_role("list", name="Jobs")
    press(jobs, "Run now")
    expect(jobs).to_contain_text("The engine switched this job off. Its last run failed.")
    press(jobs, "Switch on")
    expect(jobs).to_contain_text("Next: ")
    jobs.get_by_role("link").click()
    press(page, "Delete")
    press(page, "Delete job")
    expect(page.get_by_text("No jobs yet")).to_be_visible()

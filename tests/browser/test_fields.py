"""Script tags in every text field of a view, found by looking, so that a new field is covered too.

Each page's own tests show that such text is still text once it has been saved.
"""

import pytest
from playwright.sync_api import expect

from .helpers import HOSTILE

FIELDS = "textarea, input:not([type=checkbox], [type=radio], [type=file], [type=hidden])"

# An address, and what to press there. Each of these forms has a field that must refuse the text.
FORMS = [
    ("missions?new", None),
    ("missions", "New cluster"),
    ("chat/3", None),
    ("hierarchy/3", None),
    ("security/quotas", "Edit the quota for Elon"),
    ("providers", "Add provider"),
    ("providers", "Add model"),
    ("settings", None),
]


def submit_hostile(form):
    form.locator("details").evaluate_all("(all) => all.forEach((one) => (one.open = true))")
    fields = form.locator(FIELDS).all()
    for field in fields:
        field.fill(HOSTILE)
    fields[-1].press("Control+Enter")

    expect(form.locator("[aria-invalid=true]")).to_have_count(1)
    for field in fields:
        expect(field).to_have_value(HOSTILE)
    expect(form.page.locator("body script, img[onerror], svg[onload]")).to_have_count(0)


@pytest.mark.parametrize(("address", "opener"), FORMS)
def test_a_form_full_of_script_tags_is_refused_and_kept(open_page, shared, address, opener):
    page = open_page(shared, f"/#/{address}")
    main = page.get_by_role("main")
    if opener:
        named = {"name": opener, "exact": True}
        main.get_by_role("button", **named).or_(main.get_by_role("link", **named)).click()
    forms = (main.get_by_role("dialog") if opener else main).locator("form")
    expect(forms).to_have_count(3 if address == "settings" else 1)
    for form in forms.all():
        submit_hostile(form)


def test_the_sign_in_form_too(open_page, shared):
    form = open_page(shared, "/", signed_in=False).locator("form")
    expect(form).to_be_visible()
    submit_hostile(form)

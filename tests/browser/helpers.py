"""What browser tests share, besides the fixtures of conftest.py."""

import functools
import os
from pathlib import Path

from tests.harness import ROOT

# One line that would run, fetch or restyle something if it were ever taken for markup.
HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>\"'><svg onload=alert(3)>"
HOSTILE_MARKDOWN = (
    f"{HOSTILE}\n\n[a link](javascript:alert(4)) ![a picture](https://pictures.test/x.png)\n\n"
    '<iframe src="https://frames.test"></iframe><style>body{display:none}</style>'
)

SCREENSHOTS = os.environ.get("SCREENSHOTS")
HEIGHTS = {1440: 900, 390: 844}

SETTLE = """async () => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const ending = document.getAnimations().filter(
        (one) => one.effect.getComputedTiming().endTime < 1000);
    await Promise.allSettled(ending.map((one) => one.finished));
}"""

# The rules that can only find lesser faults are not run.
RUN_AXE = """async () => {
    const lesser = axe._audit.rules.filter((rule) => ["minor", "moderate"].includes(rule.impact));
    const rules = Object.fromEntries(lesser.map((rule) => [rule.id, {enabled: false}]));
    return (await axe.run({rules, preload: false, resultTypes: ["violations"]})).violations;
}"""


@functools.cache
def axe_source():
    return (ROOT / "web/node_modules/axe-core/axe.min.js").read_text()


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def check_accessibility(page):
    """Fails on any serious or critical fault that axe finds in what is shown now.

    axe comes in through the debugger, so the page's CSP stays as users get it.
    """
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {axe_source()}\n}}")
    page.evaluate(SETTLE)  # a colour that is still fading in has the wrong contrast
    violations = page.evaluate(RUN_AXE)
    faults = [
        f"{rule['id']}: {node['html'][:200]}\n{node['failureSummary']}"
        for rule in violations
        if rule["impact"] in ("serious", "critical")
        for node in rule["nodes"][:5]
    ]
    assert not faults, f"axe found faults at {page.url}:\n" + "\n".join(faults)


def show_as(page, width=1440, theme="dark"):
    page.set_viewport_size({"width": width, "height": HEIGHTS.get(width, 900)})
    page.emulate_media(color_scheme=theme)
    page.evaluate(SETTLE)


def screenshot(page, name, width=1440, theme="dark"):
    """Leaves the page at that width and theme. With SCREENSHOTS, saves NAME-WIDTH-THEME.png."""
    show_as(page, width, theme)
    if SCREENSHOTS:
        path = Path(SCREENSHOTS, f"{name}-{width}-{theme}.png")
        page.screenshot(path=path, animations="disabled")

"""Fixtures that put the dashboard in a browser. See also helpers.py and sample.py.

    def test_fresh(page, engine, provider):     # an engine of its own, with the default roster
        page.goto("/#/missions")

    def test_shared(sample_page, sample):       # the module's engine, filled by sample.py
        sample_page.goto(f"/#/missions/{sample.showcase}")

    def test_other(open_page, new_engine):      # any engine, here one with no model
        page = open_page(new_engine().start(), "/#/providers", width=390)

A test fails if any of its pages has an uncaught error, breaks the CSP, opens an alert or asks
another host for anything. TADPOLE_WEB names a build of the dashboard to serve in place of web/dist.
"""

import json
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness import PATIENCE, Engine, Provider

pytest.register_assert_rewrite("tests.browser.helpers", "tests.browser.sample")

from .helpers import HEIGHTS  # noqa: E402
from .sample import fill  # noqa: E402

WEB = os.environ.get("TADPOLE_WEB")
SERVING = {"ENGINE_RATE_LIMIT": 100000} | ({"STATIC_DIR": Path(WEB).resolve()} if WEB else {})

# The first is the same engine without the browser's own windows, which each profile would pay for.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]  # emulating one is slower
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
CSP_MARK = "Blocked by the CSP:"
REPORT_CSP = f"""addEventListener("securitypolicyviolation", (event) => console.error(
    "{CSP_MARK}", event.effectiveDirective, event.blockedURI, event.sourceFile))"""

expect.set_options(timeout=PATIENCE * 1000)


def chromium_program():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    assert program, "There is no chromium on PATH. Run: scripts/dependencies.sh test"
    return program


@pytest.fixture(scope="session")
def browser():
    program = chromium_program()
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=[*FLAGS, *NO_GPU])
        yield chromium
        chromium.close()


def guard(context, engines, faults):
    """Notes in `faults` what no page of the context may do."""
    hosts = {urlsplit(engine.url).netloc for engine in engines}

    def on_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("blob", "data") and address.netloc not in hosts:
            faults.append(f"A request to another host: {request.url}")

    def on_dialog(dialog):
        if dialog.type == "beforeunload":
            dialog.accept()
        else:
            faults.append(f"A native {dialog.type}: {dialog.message}")
            dialog.dismiss()

    def on_console(message):
        if message.text.startswith(CSP_MARK):
            faults.append(message.text)

    context.add_init_script(REPORT_CSP)
    context.on("request", on_request)
    context.on("dialog", on_dialog)
    context.on("console", on_console)
    context.on(
        "weberror", lambda seen: faults.append(f"Uncaught: {seen.error.stack or seen.error}")
    )


@pytest.fixture
def faults():
    """What this test's pages have done wrong. It must be empty at the end."""
    found = []
    yield found
    assert not found, "\n".join(found)


@pytest.fixture
def open_page(browser, faults):
    """Opens a page in a browser profile of its own; page.context.new_page() is a second window.

    `storage` is put in localStorage, and `others` are further engines that the page may call.
    """
    contexts = []

    def opened(engine, address=None, *, signed_in=True, width=1440, storage=None, others=()):
        connection = {"tadpole.connection": json.dumps({"url": "", "token": engine.token})}
        saved = (connection if signed_in else {}) | (storage or {})
        items = [{"name": name, "value": value} for name, value in saved.items()]
        context = browser.new_context(
            base_url=engine.url,
            viewport={"width": width, "height": HEIGHTS.get(width, 900)},
            color_scheme="dark",
            reduced_motion="reduce",  # with no GPU, drawing animations is an eighth of the time
            locale="en-US",
            timezone_id="UTC",
            storage_state={"origins": [{"origin": engine.url, "localStorage": items}]},
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE * 1000)
        guard(context, [engine, *others], faults)
        page = context.new_page()
        if address:
            page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()


@pytest.fixture
def new_engine(new_engine):
    """As in tests/conftest.py, and so for `engine` and `start_engine` too, but with SERVING."""
    return lambda settings=None, **options: new_engine(SERVING | (settings or {}), **options)


@pytest.fixture(scope="module")
def module_engine(request, tmp_path_factory):
    settings = SERVING | getattr(request.module, "SETTINGS", {})
    with Provider() as scripted, Engine(tmp_path_factory.mktemp("shared"), settings) as running:
        yield running.start().connect(scripted)


@pytest.fixture(scope="module")
def module_sample(module_engine):
    return fill(module_engine)


@pytest.fixture
def sample(module_sample):
    """The module's Sample. Its provider's script is reset for each test; its data is not.

    Do not use `shared` in the same module: that would cancel the missions that wait for approval.
    """
    module_sample.provider.reset()
    yield module_sample
    module_sample.provider.check()


@pytest.fixture
def page(engine, open_page):
    """Signed in to `engine`, and not yet at any address."""
    return open_page(engine)


@pytest.fixture
def sample_page(sample, open_page):
    """Signed in to `sample.engine`, and not yet at any address."""
    return open_page(sample.engine)

"""A pytest plugin whose `visit` fixture opens a local file in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from support.pages import Page


@pytest.fixture(scope="session")
def tab():
    """One for all tests, since starting a tab costs more than most of them."""
    path = shutil.which("chromium") or pytest.skip("no Chromium on this host")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path).new_page(offline=True)
        page.set_default_timeout(120_000)
        yield page


@pytest.fixture
def visit(tab):
    """Opens a file. The test fails if the page reports an error, or asks for any other file."""
    opened, problems = [], []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda line: line.type == "error" and problems.append(line.text),
        "request": lambda sent: sent.url in opened or problems.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(path, width=1280, color_scheme="light"):
        opened.append(path.as_uri())
        tab.set_viewport_size({"width": width, "height": 900})
        tab.emulate_media(color_scheme=color_scheme)
        tab.goto(path.as_uri())
        tab.wait_for_selector("[aria-busy]", state="detached")
        assert not problems
        return Page(tab)

    yield open_page
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not problems

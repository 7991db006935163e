"""A pytest plugin whose `visit` fixture opens a local file in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from support.pages import Page


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or pytest.skip("no Chromium on this host")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium):
    """Opens a file. The test fails if the page reports an error, or asks for any other file."""
    contexts, problems = [], []

    def open_page(path, **options):
        options.setdefault("viewport", {"width": 1280, "height": 900})
        contexts.append(chromium.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda sent: sent.url == path.as_uri() or problems.append(sent.url))
        page.goto(path.as_uri())
        assert not problems
        return Page(page)

    yield open_page
    for context in contexts:
        context.close()
    assert not problems

"""Remakes docs/images from the profiles that docs/tutorial.md leaves in build/tutorial."""

import html
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
BUILD, IMAGES = ROOT / "build", ROOT / "docs/images"
TUTORIAL = BUILD / "tutorial"
WIDTH, MOST_HEIGHT = 820, 300


def run(program: str, *arguments: str) -> str:
    command = [str(BUILD / program), *arguments]
    return subprocess.run(command, cwd=TUTORIAL, check=True, capture_output=True, text=True).stdout


def visit(page: Page, path: str, width: int = WIDTH) -> None:
    page.set_viewport_size({"width": width, "height": 900})
    page.goto((TUTORIAL / path).as_uri())


def shoot(page: Page, name: str, selector: str, height: int = MOST_HEIGHT) -> None:
    """The top of an element, clear of the page's top bar."""
    part = page.locator(selector).first
    part.evaluate("part => { part.style.scrollMarginTop = '160px'; part.scrollIntoView() }")
    box = part.bounding_box()
    assert box, f"{selector} is not shown"
    box["height"] = min(box["height"], height)
    page.screenshot(path=IMAGES / f"{name}.png", clip=box)


def shoot_text(page: Page, name: str, *arguments: str) -> None:
    text = html.escape("\n".join(run("rvprof", *arguments).splitlines()[:11]))
    style = "font: 14px/1.4 monospace; padding: 12px; color: #1b1f24; background: #f4f5f7"
    page.set_content(f'<pre style="{style}; white-space: pre-wrap">{text}</pre>')
    shoot(page, name, "pre")


def main() -> None:
    plusargs = ["+rvprof_elf=demo.elf", "+rvprof_out=data", "+rvprof_data"]
    run("models/ibex-rvprof-O1/Vtestbench", "demo.elf", *plusargs)
    run("rvprof", "diff", "before", "after", "-o", "diff.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        visit(page, "before/profile.html", width=1400)
        page.screenshot(path=IMAGES / "report.png")
        visit(page, "before/profile.html")
        shoot(page, "latency", "#requests")
        shoot(page, "flame", "#flame")
        shoot(page, "causes", "#why")
        shoot(page, "tasks", "#tasks")
        page.locator("#masking button.moment").first.click()
        shoot(page, "history", "#history", height=420)
        visit(page, "diff.html")
        shoot(page, "diff", "#flame")
        visit(page, "data/profile.html")
        shoot(page, "data", "#data")
        shoot_text(page, "coverage", "coverage", "data", "--exclude=corpus")
        shoot_text(page, "place", "place", "data", "--size=1K")


if __name__ == "__main__":
    main()

"""The manual against the product: its links, its option table and its C example."""

import re

import pytest
from support.firmware import ROOT
from support.programs import Output, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()


def test_the_code_names_only_pages_that_exist():
    named = run("git", "grep", "-ohE", r"docs/[a-z/-]+\.(md|png)", cwd=ROOT).stdout.decode().split()
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_the_option_page_has_every_option_and_default(programs):
    section = programs.live("--help").stdout.decode().split("The program:\n")[1]
    rows = re.findall(r"(?m)^  -.*", re.sub(r"\n {10,}", " ", section))
    shown = [re.search(r"(--\S+).*?(?:\(default: (.*)\))?$", row).groups("") for row in rows]
    page = (ROOT / "docs" / "running.md").read_text().replace("\\|", "|")
    page = page.split("\n## Options\n")[1].split("\n## ")[0]
    assert sorted(re.findall(r"(?m)^\| `(--\S+)` \| `?([^`| ]*)", page)) == sorted(shown)


def test_the_c_example(programs, tmp_path):
    source = re.search(r"(?s)```c\n(.*?)```", (ROOT / "docs" / "c-api.md").read_text())[1]
    (tmp_path / "example.c").write_text(source)
    link = [f"-L{programs.build}/hook", "-lrvprof", f"-Wl,-rpath,{programs.build}/hook"]
    run("cc", "-Wall", "-Werror", f"-I{ROOT}/hook/include", "example.c", *link, cwd=tmp_path)
    run("./a.out", cwd=tmp_path)
    output = Output(tmp_path / "rvprof-out")
    assert output.totals == {"instructions": 100, "cycles": 1 + 3 * 99, "misses": 10}

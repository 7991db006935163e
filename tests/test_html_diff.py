"""Clicks through the page that `rvprof diff` writes."""

import re

import check
import pytest
from support import firmware
from support.made_up import made_up_run
from support.pages import HOSTILE_NAMES, hostile_profile, number
from support.programs import read_folded

pytest_plugins = ["support.chromium"]


def write_diff(programs, old, new, folder):
    programs.rvprof("diff", old, new, "--format=html", "-o", folder / "diff.html")
    return folder / "diff.html"


def corpus_profile(programs, case, folder):
    programs.live("-o", folder / case, firmware.corpus_elf(case), input=firmware.corpus_log(case))
    return folder / case


@pytest.fixture(scope="module")
def changed(programs, tmp_path_factory):
    """0x2000 slows down, 0x3000 speeds up, 0x4000 stays, 0x5000 vanishes and 0x6000 is new."""
    folder = tmp_path_factory.mktemp("changed")
    sides = {
        "old": {0x2000: 200, 0x3000: 500, 0x4000: 195, 0x5000: 100},
        "new": {0x2000: 800, 0x3000: 250, 0x4000: 195, 0x6000: 50},
    }
    for side, costs in sides.items():
        with made_up_run(programs, folder / side, f"label=commit={side}-id") as made:
            for function, cycles in costs.items():
                with made.call(function):
                    made.step(cycles=cycles - 1)
    return write_diff(programs, folder / "old", folder / "new", folder)


def test_cards_and_table_rank_the_changes(visit, changed):
    page = visit(changed)
    assert page.facts("#cards") == {
        "Instructions": "0.0%",
        "Cycles": "+30.0%",
        "New functions": "1",
        "Vanished functions": "1",
    }
    assert "old-id" in page.locator("#sides").inner_text()
    assert [(row["Function"], row["Self change"]) for row in page.rows("Functions")] == [
        ("0x2000", "+600 (+300.0%)"),
        ("0x3000", "−250 (−50.0%)"),
        ("0x5000vanished", "−100 (−100.0%)"),
        ("0x6000new", "+50"),
        ("[unknown]", "0"),
    ]
    page.choose("Show", "vanished")
    assert [row["Calls change"] for row in page.rows("Functions")] == ["−1 (−100.0%)"]
    page.choose("Show", "all")
    page.get_by_role("searchbox", name="Filter").fill("0x4")
    assert [row["New self"] for row in page.rows("Functions")] == ["195"]
    page.choose("Metric", "instructions")
    assert [row["New self"] for row in page.rows("Functions")] == ["2"]


def test_flame_graph_shows_growth_in_red_and_savings_in_blue(visit, changed):
    page = visit(changed)
    grown, shrunk, same = (page.pixel(across, 2) for across in (0.3, 0.7, 0.9))
    assert grown[0] > grown[2] + 50
    assert shrunk[2] > shrunk[0] + 50
    assert abs(same[0] - same[2]) < 10
    name, facts = page.click_frame(0.7, 2)
    assert name == "0x3000"
    assert (facts["Old"], facts["New"], facts["Change"]) == ("500", "250", "−250 (−50.0%)")

    page.button("0x5000", "#functions").click()
    assert page.flame.locator(".matched").inner_text() == "Matched 100 (10.0%)"
    assert page.click_frame(0.95, 2)[0] == "0x5000", "the widths are now the old ones"
    page.choose("Widths", "New")
    page.get_by_label("Inverted").check()
    assert page.press("ArrowDown", "ArrowDown")[1]["Change"] == "+600 (+300.0%)"


def test_functions_match_across_builds(visit, programs, tmp_path):
    cases = ["calls-rv32-O2", "calls-rv32i-millicode"]
    folders = [corpus_profile(programs, case, tmp_path) for case in cases]
    path = write_diff(programs, *folders, tmp_path)
    page = visit(path)
    old, new = (
        check.costs(read_folded(firmware.corpus_elf(case).with_suffix(".folded")))[0]
        for case in cases
    )
    page.choose("Show", "all")
    page.get_by_role("searchbox", name="Filter").fill("calls.c")
    rows = page.rows("Functions")
    assert len(rows) == 12
    for row in rows:
        name = row["Function"]
        assert (number(row["Old self"]), number(row["New self"])) == (old[name], new[name])
    facts = page.selected()[1]
    assert (number(facts["Old"]), number(facts["New"])) == (old.total(), new.total())
    assert not re.findall("cycle|ipc", re.sub(r'"\w+":null', "", path.read_text()), re.IGNORECASE)


def test_hostile_names_and_warnings_stay_text(visit, programs, tmp_path):
    old = corpus_profile(programs, "calls-rv32-O2", tmp_path)
    new = hostile_profile(programs, tmp_path, "--max-depth=8").folder.rename(tmp_path / '"><i>&lt;')
    page = visit(write_diff(programs, old, new, tmp_path))
    assert page.locator("#subject").text_content() == f"{old} → {new}"
    assert re.search("New: .*max-depth", page.get_by_role("alert").inner_text())
    page.choose("Show", "new")
    assert {row["Function"] for row in page.rows("Functions")} >= {n + "new" for n in HOSTILE_NAMES}
    assert page.evaluate("window.attacked") is None

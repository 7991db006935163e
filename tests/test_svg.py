"""Reads the SVG flame graph with an XML parser and with Chromium."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from support import firmware
from support.made_up import made_up_run
from support.pages import HOSTILE_NAMES, hostile_profile
from support.programs import read_folded

pytest_plugins = ["support.chromium"]

SVG = "{http://www.w3.org/2000/svg}"


def export(programs, folder, *arguments):
    programs.rvprof("export", folder, "--format=svg", "-o", folder / "flame.svg", *arguments)
    return folder / "flame.svg"


def stacks(path):
    """The cost of each frame, by the stack that the picture's geometry gives it."""
    found, open_frames = Counter(), []
    for group in ElementTree.parse(path).iter(SVG + "g"):
        name, cost = re.fullmatch(r"(.*) \((\d+) \w+, [\d.]+%\)", group[0].text).groups()
        x, y, width = (float(group[1].get(key)) for key in ("x", "y", "width"))
        while open_frames and open_frames[-1]["y"] >= y:
            open_frames.pop()
        if open_frames:
            parent = open_frames[-1]
            assert parent["free"] - 0.02 <= x <= parent["end"] - width + 0.02
            assert width == pytest.approx(1176 * int(cost) / found["all",], abs=0.01)
            parent["free"] = x + width
        open_frames.append({"name": name, "y": y, "free": x, "end": x + width})
        found[tuple(frame["name"] for frame in open_frames)] += int(cost)
    return found


def test_frames_have_the_true_costs(programs, tmp_path):
    case = "calls-rv32-O2"
    elf, log = firmware.corpus_elf(case), firmware.corpus_log(case)
    programs.live("-o", tmp_path, elf, "--tail-calls=replace", input=log)
    truth = read_folded(elf.with_suffix(".folded"))
    path = export(programs, tmp_path, "--threshold=0", "--no-inlines")
    drawn = stacks(path)
    assert drawn["all",] == truth.total()
    for frames in (["fib"], ["fib"] * 14, ["qsort", "compare"], ["count_down"]):
        stack = ("_start", "main", *frames)
        cost = sum(n for true, n in truth.items() if tuple(true.split(";"))[: len(stack)] == stack)
        assert drawn["all", *stack] == cost > 0
    assert "cycles" not in path.read_text()
    assert not any("[inlined]" in stack[-1] for stack in drawn)
    assert any("[inlined]" in stack[-1] for stack in stacks(export(programs, tmp_path)))


def test_threshold_and_metric(programs, tmp_path):
    with made_up_run(programs, tmp_path) as made:
        for function, cycles in {0x2000: 49, 0x3000: 50, 0x4000: 897}.items():
            with made.call(function):
                made.step(cycles=cycles - 1)

    def leaves(*arguments):
        drawn = stacks(export(programs, tmp_path, *arguments))
        return {stack[-1]: cost for stack, cost in drawn.items()}

    assert leaves("--threshold=5") == {"all": 1000, "[unknown]": 1000, "0x3000": 50, "0x4000": 897}
    assert leaves("--threshold=0")["0x2000"] == 49
    assert leaves("--threshold=50", "--metric=instructions") == {"all": 10, "[unknown]": 10}
    assert leaves("--threshold=5", "--metric=instructions")["0x2000"] == 2


def test_chromium_shows_hostile_names_and_warnings_as_text(visit, programs, tmp_path):
    folder = hostile_profile(programs, tmp_path, "--max-depth=8").folder
    path = export(programs, folder, "--threshold=0")
    assert {stack[-1] for stack in stacks(path)} >= set(HOSTILE_NAMES)
    page = visit(path)
    assert page.locator("parsererror, script, img").count() == 0
    assert page.locator(".heading").text_content().startswith("<b>&'.elf: ")
    assert "max-depth" in page.locator(".warning").first.text_content()
    overflows = """labels => labels.filter(label => {
        const [text, box] = [label.getBBox(), label.previousSibling.getBBox()];
        return text.x + text.width > box.x + box.width;
    }).length"""
    assert page.locator("g text").count() > 10
    assert page.locator("g text").evaluate_all(overflows) == 0

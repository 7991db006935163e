"""Modes, processes and ELFs in the report, and the packed form of a large one, in Chromium."""

import json
import re
from collections import Counter

import pytest
from support.made_up import made_up_run
from support.pages import number
from support.system import System, cost_of, with_threads, work_of

pytest_plugins = ["support.chromium"]


@pytest.fixture(scope="module")
def system(programs, spike, tmp_path_factory):
    return System(programs, spike, tmp_path_factory.mktemp("system"))


def costs(page, label, title):
    return {row[title].split("\n")[0]: number(row["Instructions"]) for row in page.rows(label)}


def test_the_tables_divide_the_run(visit, system):
    page = visit(system.out / "profile.html")
    modes = Counter(mode for mode, _ in system.retired)
    assert costs(page, "By Mode", "Mode") == {"user": modes["0"], "machine": modes["3"]}
    assert costs(page, "By ELF", "ELF")["alpha.elf"] == 2 * cost_of("alpha")
    assert sum(costs(page, "By Process", "Process").values()) == len(system.retired)
    assert "Held up" not in page.locator("nav").inner_text()
    page.choose("ELF", "alpha.elf")
    assert {row["Function"]: number(row["Self"]) for row in page.rows("Functions")} == {
        "work (alpha.elf)": 2 * work_of("alpha"),
        "alpha_start": 2 * (cost_of("alpha") - work_of("alpha")),
    }


def test_a_program_opens_to_its_processes_and_their_threads(visit, system, tmp_path):
    path = with_threads(system, tmp_path / "many.json", 150, 8)
    system.text("export", path, "-o", tmp_path / "many.html")
    page = visit(tmp_path / "many.html")
    assert "150 processes" in page.rows("By Process")[0]["Process"]
    page.button("beta.elf", "#parts").click()
    rows = page.rows("Processes")
    assert page.locator("#parts").get_by_text("1–10 of 150").is_visible()
    assert number(rows[1]["Instructions"]) == 8
    assert rows[1]["Process"].split("\n")[:2] == ["beta.elf#2", "thread 1: 1 (<0.1%)"]
    page.button("3 more", "#parts").click()
    assert "thread 8" in page.rows("Processes")[0]["Process"]


def legend(page):
    read = (
        "all => all.map(one => [one.parentNode.innerText, getComputedStyle(one).backgroundColor])"
    )
    pairs = page.flame.locator(".legend .swatch").evaluate_all(read)
    return {name: [int(part) for part in re.findall(r"\d+", colour)[:3]] for name, colour in pairs}


@pytest.mark.parametrize(
    ("scheme", "of_work", "of_main"),
    [
        ("Mode", "user", "machine"),
        ("Process", "beta.elf", "other, or several"),
        ("ELF", "beta.elf", "fw.elf"),
    ],
)
def test_the_flame_graph_is_coloured_by_each(visit, system, scheme, of_work, of_main):
    page = visit(system.out / "profile.html")
    page.choose("Colour", scheme)
    colours = legend(page)
    assert colours[of_work] != colours[of_main]

    def assert_colour(across, depth, name):
        # A frame may be a little transparent, which rounds its colour.
        assert page.pixel(across, depth)[:3] == pytest.approx(colours[name], abs=2)

    assert_colour(0.1, 2, of_work)
    page.get_by_label("Inverted").check()
    assert_colour(0.1, 1, of_work)


def test_a_system_call_has_the_colour_of_its_process(visit, system, tmp_path):
    path = tmp_path / "calls.html"
    system.text("export", system.out, "--process=beta.elf", "--mode=machine", "-o", path)
    page = visit(path)
    page.choose("Colour", "Process")
    assert page.pixel(0.1, 2)[:3] == pytest.approx(legend(page)["beta.elf"], abs=2)
    assert page.click_frame(0.1, 2)[0].startswith("[ecall")


def test_one_mode_and_one_elf_have_no_tables(visit, system):
    system.text("export", system.out, "--focus=main", "-o", system.folder / "main.html")
    assert visit(system.folder / "main.html").locator("#parts").is_hidden()


def test_the_diff_page_lists_the_parts_that_changed(visit, system, tmp_path):
    alone = system.profile("alpha", system.alpha).folder
    system.text("diff", alone, system.out, "-o", tmp_path / "diff.html")
    rows = {
        row["Figure"]: row
        for row in visit(tmp_path / "diff.html").rows("Modes, processes and ELFs")
    }
    row = rows["[elf beta.elf]:instructions"]
    assert (number(row["Old"]), number(row["New"])) == (0, 2 * cost_of("beta"))
    assert "[elf alpha.elf]:instructions" not in rows


def test_a_large_profile_is_packed_and_saves_unchanged(visit, programs, tmp_path):
    """With a cost that a double cannot hold, and samples that have no location."""
    functions, steps, huge = 4000, 20, 2**53 + 1
    with made_up_run(programs, tmp_path, "max-unnamed=5000", "label=a=</script>") as made:
        for index in range(functions):
            resume = made.enter(0x10_0000 + 0x100 * index)
            for step in range(steps):
                made.step(cycles=1 + (index + step) // 7 % 300)
            made.leave(resume)
        made.step(cycles=huge)
    original = (tmp_path / "profile.json").read_text()
    profile = json.loads(original)
    profile["contexts"][1][5] = re.sub(r"^\d+", "-", profile["contexts"][1][5])
    del profile["stalls"]
    (tmp_path / "edited.json").write_text(json.dumps(profile))
    edited = programs.rvprof("export", tmp_path / "edited.json", "--format=json").stdout.decode()
    programs.rvprof("export", tmp_path / "edited.json", "-o", tmp_path / "edited.html")
    assert f" {huge}" in original and '"- ' in edited
    for name, text in ("profile.html", original), ("edited.html", edited):
        assert (tmp_path / name).stat().st_size < len(text) / 4
        page = visit(tmp_path / name)
        page.choose("Metric", "instructions")
        assert number(page.search("/^0x100000$/")) == steps + 1
        with page.expect_download() as saving:
            page.button("Save JSON").click()
        assert saving.value.path().read_text() == text

    programs.rvprof("diff", tmp_path, tmp_path / "edited.json", "-o", tmp_path / "diff.html")
    assert visit(tmp_path / "diff.html").rows("Functions") == []

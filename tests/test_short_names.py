"""C++ names in tables, against the names that fixtures/reports/names.cpp writes."""

import pytest
from support import firmware
from support.programs import Output, run
from support.reports import table

pytest_plugins = ["support.chromium"]

MEMBERS = ["Fir", "~Fir", "run", "operator<", "operator>>", "operator()", "operator->"]
SHORT = {
    *(f"dsp::Fir::{member}" for member in [*MEMBERS, "operator unsigned long"]),
    *(f"dsp::{name}" for name in ["tagged", "twice", "operators", "changed", "each"]),
    "dsp::each::{lambda#1}::operator()",
    "hidden",
}
OVERLOADS = {"dsp::scale(int)", "dsp::scale(unsigned int)"}


def profile(programs, spike, folder, *options, flags=""):
    source = firmware.FIXTURES / "reports/names.cpp"
    elf = firmware.build(folder / "fw.elf", source, flags=f"-O1 -fno-exceptions {flags}")
    return programs.profile(folder, elf, *options, "--", spike, "--isa=rv32imac_zicsr", elf)


@pytest.fixture(scope="module")
def output(programs, spike, tmp_path_factory):
    return profile(programs, spike, tmp_path_factory.mktemp("names"))


def shown(programs, *arguments):
    text = programs.rvprof(*arguments).stdout.decode()
    return {row["function"] for row in table(text, "function")}


def test_tables_are_short_but_for_overloads(programs, output, tmp_path):
    assert shown(programs, "top", output.folder, "-n0") >= SHORT | OVERLOADS
    programs.rvprof("merge", output.folder, "-o", tmp_path)
    assert {row.get("short_name") for row in Output(tmp_path).json["functions"]} == {None, *SHORT}
    programs.rvprof("summary", output.folder, "-n0", "-o", tmp_path)
    summary = (tmp_path / "report.txt").read_text()
    assert " dsp::Fir::run " in summary and "Pair" not in summary


def test_stored_names_are_whole(output):
    symbols = run(firmware.TOOLCHAIN + "nm", "-Cj", output.folder / "fw.elf").stdout.decode()
    whole = {name for name in symbols.splitlines() if "(" in name}
    assert len(whole) == len(SHORT | OVERLOADS) and whole <= set(output.functions)
    assert whole <= {stack.split(";")[-1] for stack in output.folded}


def test_what_a_table_shows_can_be_typed(programs, spike, output, tmp_path):
    for name in SHORT | OVERLOADS:
        checked = programs.rvprof("check", output.folder, f"--budget={name}:calls<=1").stdout
        assert checked.count(b"calls is 1") == 1, name
    only = profile(programs, spike, tmp_path, "--only=dsp::Fir::run")
    [run_row] = [row for row in output.json["functions"] if "::run<" in row["name"]]
    assert only.totals["instructions"] == run_row["total_instructions"]


def test_a_diff_tells_apart_what_is_alike_across_its_sides(programs, spike, output, tmp_path):
    other = profile(programs, spike, tmp_path, flags="-DOTHER_BUILD")
    text = programs.rvprof("diff", output.folder, other.folder).stdout.decode()
    assert "dsp::changed(int)" in text and "dsp::changed(long)" in text


def test_the_page_is_short_and_its_details_whole(visit, output):
    page = visit(output.folder / "profile.html")
    page.get_by_role("searchbox", name="Filter").fill("names.cpp")
    assert {row["Function"] for row in page.rows("Functions")} == SHORT | OVERLOADS | {"main"}
    assert page.search("Fir::run") == page.search("run<float>") != page.search("no such name")
    page.button("dsp::tagged", "#functions").click()
    assert page.locator("#detail h2").inner_text() == "dsp::tagged[abi:v2]()"

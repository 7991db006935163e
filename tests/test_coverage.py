"""rvprof coverage, against gcov, counts that the sources imply, genhtml and gcovr."""

import json
import random
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import coremark, firmware
from support.coverage import read_lcov
from support.programs import run

SOURCES = firmware.FIXTURES / "uses"
CLAMP = SOURCES / "clamp.c"


@pytest.fixture(scope="module")
def profile(programs, spike):
    def on_spike(elf, *flags, given=None):
        folder = elf.with_suffix(".out")
        arguments = [*flags, given or elf, "--", spike, "--isa=rv32imac_zicsr", elf]
        programs.live("-o", folder, *arguments)
        return folder

    return on_spike


@pytest.fixture(scope="module")
def cover(programs):
    def lcov(*arguments, check=True):
        return read_lcov(
            programs.rvprof("coverage", "-f", "lcov", *arguments).stdout.decode(), check
        )

    return lcov


@pytest.fixture(scope="module")
def low(profile, tmp_path_factory):
    elf = tmp_path_factory.mktemp("low") / "low.elf"
    return profile(firmware.build(elf, CLAMP, SOURCES / "low.c", flags="-O0"))


def commented_counts(source):
    """The numbers in the comment at the end of each line."""
    rows = enumerate(source.read_text().splitlines(), 1)
    found = ((line, re.search(r"(?:/\*|//) ([\d ]+?)(?: \*/)?$", text)) for line, text in rows)
    return {line: list(map(int, match[1].split())) for line, match in found if match}


def assert_counts(source, combine=sum):
    expected = {line: combine(counts) for line, counts in commented_counts(source.path).items()}
    assert expected and {line: source.lines.get(line) for line in expected} == expected


def test_lines_functions_and_branches(cover, low):
    sources = cover(low)
    assert set(sources) == {"clamp.c", "low.c", "start.S", "board.c"}
    clamp = sources["clamp.c"]
    assert_counts(clamp, lambda counts: counts[0])
    assert clamp.starts == {"clamp": 4, "recover": 11}
    assert clamp.calls == {"clamp": 12, "recover": 0}
    assert clamp.branches == {5: [0, 12], 12: [None, None]}
    assert sources["low.c"].branches == {6: [1, 12], 7: [0, 1]}


def test_the_table_lists_what_never_ran(programs, low):
    printed = programs.rvprof("coverage", low, "--include=clamp.c", cwd=SOURCES).stdout.decode()
    assert printed.startswith("Coverage of the object code: lines 44.4% (4/9), functions 50.0%")
    assert re.search(r"4/9 +44.4% +1/2 +50.0% +1/4 +25.0% +clamp.c\n", printed)
    assert printed.endswith(
        "\nclamp.c\n"
        "  function never run: recover, line 11\n"
        "  lines never run: 6, 11-15\n"
        "  branches never reached: 12\n"
        "  branches that went one way: 5\n"
    )


@pytest.mark.parametrize("core", ["spike", "ibex"])
def test_assembly(cover, profile, cores, tmp_path, core):
    elf = firmware.build(tmp_path / "fw.elf", SOURCES / "count_down.S")
    source = cover(profile(elf) if core == "spike" else cores.profile(core, elf, tmp_path).folder)
    assert_counts(source["count_down.S"])
    assert source["count_down.S"].calls == {"count_down": 2, "main": 1, "on_trap": 1}
    assert source["count_down.S"].branches == {7: [2, 6], 8: [2, 0]}


@pytest.mark.parametrize("compiler", [coremark.GCC, coremark.CLANG], ids=["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_inlined_copies_overloads_and_lambdas(cover, profile, tmp_path, compiler, level):
    run(*compiler, level, "-g", "-fno-exceptions", "-c", SOURCES / "inlined.cpp", cwd=tmp_path)
    elf = coremark.link(tmp_path / "fw.elf", compiler, "inlined.o")
    source = cover(profile(elf), check=False)["inlined.cpp"]
    assert_counts(source)
    calls = {source.starts[name]: count for name, count in source.calls.items()}
    assert calls == {3: 13, 7: 1, 11: 0, 15: 1, 16: 0}


@pytest.mark.parametrize("shift", [0, 2, 4, 64])
def test_a_merge_of_elfs_that_share_a_source(programs, cover, profile, low, tmp_path, shift):
    """Without a shift the two have clamp at one address. With a small one, its copies overlap."""
    (tmp_path / "gap.S").write_text(f".text\n.fill {shift}\n")
    sources = [tmp_path / "gap.S", CLAMP.parent / "../uses/clamp.c", SOURCES / "high.c"]
    high = profile(firmware.build(tmp_path / "high.elf", *sources, flags="-O0"))
    programs.rvprof("merge", low, high, "-o", tmp_path / "both")
    merged = cover(tmp_path / "both")
    assert_counts(merged["clamp.c"])
    assert merged["clamp.c"].calls == {"clamp": 19, "recover": 0}
    assert merged["clamp.c"].branches == {5: [5, 14], 12: [None, None]}
    assert merged["low.c"].calls == merged["high.c"].calls == {"main": 1}
    assert merged == cover(low, high) == cover(high, low)

    programs.rvprof("merge", tmp_path / "both", high, "-o", tmp_path / "again")
    assert_counts(cover(tmp_path / "again")["clamp.c"], lambda counts: counts[0] + 2 * counts[1])
    assert cover(tmp_path / "both", f"--elf={tmp_path}/high.elf") == cover(high)
    refusal = programs.rvprof("coverage", tmp_path / "both", "--focus=clamp", status=1).stderr
    assert b"use the runs themselves" in refusal


def test_builds_whose_branches_differ_keep_them_apart(cover, profile, low, tmp_path):
    run(*coremark.GCC, "-g", "-Dint=unsigned", "-c", CLAMP, cwd=tmp_path)
    elf = firmware.build(tmp_path / "fw.elf", tmp_path / "clamp.o", SOURCES / "low.c")
    assert cover(low, profile(elf))["clamp.c"].branches[5] == [0, 12, 0, 12]


def test_code_that_the_linker_dropped_is_not_listed(cover, profile, tmp_path):
    flags = "-O0 -ffunction-sections -Wl,--gc-sections"
    clamp = cover(
        profile(firmware.build(tmp_path / "fw.elf", CLAMP, SOURCES / "high.c", flags=flags))
    )["clamp.c"]
    assert clamp.calls == {"clamp": 7} and max(clamp.lines) == 9


def test_a_function_that_a_system_header_declares(cover, profile, tmp_path):
    rows = [
        "#include <time.h>",
        "clock_t clock(void) { return 0; }",
        "int main() { return clock(); }",
    ]
    (tmp_path / "main.c").write_text("\n".join(rows))
    source = cover(profile(firmware.build(tmp_path / "fw.elf", tmp_path / "main.c", flags="-O0")))[
        "main.c"
    ]
    assert source.starts == {"clock": 2, "main": 3} and source.calls == {"clock": 1, "main": 1}


def test_damaged_dwarf_is_read_or_refused_without_a_fault(programs, optimised, tmp_path):
    whole = optimised.with_suffix(".elf").read_bytes()
    listed = run("llvm-readelf-19", "-S", optimised.with_suffix(".elf")).stdout.decode()
    sections = re.findall(r"\.debug_(?:info|line|abbrev|rnglists) +\w+ +\w+ (\w+) (\w+)", listed)
    chance, statuses = random.Random(1), set()
    for _ in range(40):
        damaged = bytearray(whole)
        for start, size in chance.choices(sections, k=20):
            damaged[int(start, 16) + chance.randrange(int(size, 16))] = chance.randrange(256)
        (tmp_path / "fw.elf").write_bytes(damaged)
        for command in ["coverage -f lcov", "export -f llvm-sample", "place --size=1K"]:
            arguments = [*command.split(), optimised, f"--elf={tmp_path}/fw.elf"]
            statuses.add(programs.rvprof(*arguments, status=None, timeout=20).returncode)
    assert 0 in statuses and statuses <= {0, 1}


def test_an_elf_that_ran_at_an_offset(cover, profile, low, tmp_path):
    """It is linked at 0, where the linker also leaves the lines of what it drops."""
    script = (firmware.BOARD / "link.ld").read_text().replace("0x80000000", "0")
    (tmp_path / "zero.ld").write_text(script)
    sources = [firmware.BOARD / "start.S", firmware.BOARD / "board.c", CLAMP, SOURCES / "low.c"]
    link = [
        "-g",
        "--specs=picolibc.specs",
        "-nostartfiles",
        "-Wl,--no-relax,--gc-sections",
        "-ffunction-sections",
    ]
    for name, script in [("zero", tmp_path / "zero.ld"), ("moved", firmware.BOARD / "link.ld")]:
        run(
            *coremark.GCC,
            *link,
            "-march=rv32imac",
            "-T",
            script,
            *sources,
            "-o",
            tmp_path / f"{name}.elf",
        )
    moved = profile(tmp_path / "moved.elf", given=f"{tmp_path}/zero.elf@0x80000000")
    assert cover(moved)["clamp.c"] == cover(low)["clamp.c"]
    assert cover(moved)["board.c"].calls == {"board_exit": 1}
    assert cover(moved)["start.S"] == cover(low)["start.S"]


def test_it_refuses_an_elf_that_did_not_run(programs, cover, profile, low, tmp_path):
    source, elf = tmp_path / "clamp.c", tmp_path / "fw.elf"
    shutil.copy(CLAMP, source)
    folder = profile(firmware.build(elf, source, SOURCES / "low.c", flags="-O0"))
    elf.rename(tmp_path / "kept.elf")
    assert b"if it has moved, give --elf" in programs.rvprof("coverage", folder, status=1).stderr
    assert cover(folder, f"--elf={tmp_path}/kept.elf")["clamp.c"].calls["clamp"] == 12

    source.write_text(CLAMP.read_text().replace("sink = -1", "sink = -2"))  # It never runs.
    firmware.build(elf, source, SOURCES / "low.c", flags="-O0")
    for flags in ([], [f"--elf={elf}"]):
        done = programs.rvprof("coverage", folder, *flags, "-o", tmp_path / "c.info", status=1)
        assert b"fw.elf is not the ELF that ran" in done.stderr
    assert not (tmp_path / "c.info").exists()


def test_it_refuses_a_run_that_was_given_the_wrong_elf(programs, profile, low, tmp_path):
    elf = firmware.build(tmp_path / "fw.elf", CLAMP, SOURCES / "low.c")
    folder = profile(elf, given=low.with_suffix(".elf"))
    assert b"is not the ELF that ran" in programs.rvprof("coverage", folder, status=1).stderr


def test_a_profile_of_release_1(programs, cover, low, tmp_path):
    """It has no checksum, so the instructions that ran are compared, and no branch outcomes."""
    old = json.loads((low / "profile.json").read_text())
    del old["elfs"][0]["checksum"], old["branches"], old["jump_targets"]
    (tmp_path / "profile.json").write_text(json.dumps(old))
    clamp = cover(tmp_path)["clamp.c"]
    assert clamp.lines == cover(low)["clamp.c"].lines and not clamp.branches
    assert b"branches" not in programs.rvprof("coverage", tmp_path).stdout
    programs.rvprof("coverage", tmp_path, "-o", "c.xml", cwd=tmp_path)
    attributes = {
        name for node in ElementTree.parse(tmp_path / "c.xml").iter() for name in node.attrib
    }
    assert "line-rate" in attributes
    assert not attributes & {"branch-rate", "branches-covered", "branches-valid"}
    gcovr = [sys.executable, "-m", "gcovr", "--root=/", "--filter=.*"]
    assert b"clamp.c" in run(*gcovr, "--cobertura-add-tracefile=c.xml", cwd=tmp_path).stdout
    assert (
        b"cannot check"
        in programs.rvprof("coverage", tmp_path, "--min-branches=1", status=1).stderr
    )
    other = firmware.build(tmp_path / "other.elf", CLAMP, SOURCES / "high.c", flags="-O0")
    done = programs.rvprof("coverage", tmp_path, f"--elf={other}", status=1)
    assert b"other.elf is not the ELF that ran: the instruction at 0x8" in done.stderr


@pytest.mark.parametrize(
    "flag, status",
    [
        ("--min-lines=44", 0),
        ("--min-lines=44.5%", 3),
        ("--min-functions=50", 0),
        ("--min-functions=50.1", 3),
        ("--min-branches=25%", 0),
        ("--min-branches=26", 3),
        ("--min-lines=101", 2),
        ("--format=html", 2),
    ],
)
def test_a_minimum_gates(programs, low, tmp_path, flag, status):
    report = tmp_path / "c.info"
    done = programs.rvprof("coverage", low, "--include=clamp.c", flag, "-o", report, status=status)
    assert report.exists() == (status != 2)
    assert (b"under the minimum" in done.stderr) == (status == 3)


def test_choosing_files_and_stacks(programs, cover, low):
    assert set(cover(low, "--exclude=corpus/src/", "--exclude=l*.c")) == {"clamp.c"}
    assert set(cover(low, f"--include={SOURCES}")) == {"clamp.c", "low.c"}
    assert cover(low, "--include=strlen.*", check=False).popitem()[1].calls == {"strlen": 0}
    assert (
        b"leave no source" in programs.rvprof("coverage", low, "--include=amp.c", status=1).stderr
    )
    assert cover(low, "--ignore=clamp")["clamp.c"].calls["clamp"] == 0


def test_code_without_lines_is_named(programs, profile, tmp_path):
    run(*coremark.GCC, "-c", CLAMP, cwd=tmp_path)
    folder = profile(firmware.build(tmp_path / "some.elf", tmp_path / "clamp.o", SOURCES / "low.c"))
    assert b"no source lines: 2, such as clamp" in programs.rvprof("coverage", folder).stderr
    folder = profile(firmware.build(tmp_path / "none.elf", CLAMP, SOURCES / "low.c", flags="-g0"))
    assert b"build it with -g" in programs.rvprof("coverage", folder, status=1).stderr


def test_a_path_stays_text_in_xml(programs, profile, tmp_path):
    source = shutil.copy(CLAMP, tmp_path / "<a&b>'.c")
    folder = profile(firmware.build(tmp_path / "fw.elf", source, SOURCES / "low.c"))
    programs.rvprof("coverage", folder, "-o", "c.XML", cwd=tmp_path)
    classes = ElementTree.parse(tmp_path / "c.XML").iter("class")
    assert "<a&b>'.c" in [each.get("filename") for each in classes]


@pytest.fixture(scope="module")
def gcov_counts(tmp_path_factory):
    """Of CoreMark on the host, by file and line."""
    folder = tmp_path_factory.mktemp("host")
    objects = coremark.compile_objects(folder, ["gcc"], "-O0 --coverage")
    run("gcc", "--coverage", *objects, cwd=folder)
    run("./a.out", cwd=folder)
    reports = run("gcov", "--json-format", "--stdout", *objects, cwd=folder).stdout.splitlines()
    return {
        (Path(file["file"]).name, line["line_number"]): line["count"]
        for report in reports
        for file in json.loads(report)["files"]
        for line in file["lines"]
        if "portme" not in file["file"]
    }


@pytest.fixture(scope="module")
def optimised(profile, tmp_path_factory):
    return profile(coremark.build(tmp_path_factory.mktemp("coremark"), coremark.GCC, "-O2"))


def counts_of(sources, gcov_counts):
    """The lines that gcov lists too."""
    rows = (
        ((name, line), n) for name, source in sources.items() for line, n in source.lines.items()
    )
    return {place: count for place, count in rows if place in gcov_counts}


def test_coremark_unoptimised_agrees_with_gcov(cover, profile, gcov_counts, tmp_path):
    sources = cover(profile(coremark.build(tmp_path, coremark.GCC, "-O0")))
    assert wrong_verdicts(sources, gcov_counts) == ([], [])
    ours = counts_of(sources, gcov_counts)
    same = sum(count == gcov_counts[place] for place, count in ours.items())
    print(f"gcov lists {len(gcov_counts)}, rvprof {len(ours)} of them, {same} with its count")
    assert len(ours) > 0.9 * len(gcov_counts) and same > 0.98 * len(ours)
    assert list(ours.values()).count(0) > 40


def wrong_verdicts(sources, gcov_counts):
    """The lines that are wrongly hit, and those that are wrongly missed."""
    ours = counts_of(sources, gcov_counts)
    hit = [place for place, count in ours.items() if count and not gcov_counts[place]]
    missed = [place for place, count in ours.items() if gcov_counts[place] and not count]
    unlisted = sum(not count and place not in ours for place, count in gcov_counts.items())
    print(f"{len(ours)} lines, {len(missed)} wrongly missed, {unlisted} never ran and not listed")
    assert len(ours) > 300
    return hit, missed


def test_coremark_optimised_has_no_line_wrongly_hit(cover, optimised, gcov_counts):
    assert wrong_verdicts(cover(optimised), gcov_counts)[0] == []


@pytest.mark.parametrize("compiler", [coremark.GCC, coremark.CLANG], ids=["gcc", "clang"])
def test_coremark_without_unused_copies(cover, profile, gcov_counts, tmp_path, compiler):
    """A function that is inlined everywhere leaves a copy that never runs, unless it is dropped."""
    objects = coremark.compile_objects(tmp_path, compiler, "-O2 -ffunction-sections")
    elf = coremark.link(tmp_path / "fw.elf", compiler, *objects, "-Wl,--gc-sections")
    hit, missed = wrong_verdicts(cover(profile(elf)), gcov_counts)
    assert hit == [] and len(missed) <= 3


def printed_totals(done):
    """Of lines, functions and branches."""
    return re.findall(r"\((\d+)(?:/| of | out of )(\d+)", (done.stdout + done.stderr).decode())


def test_genhtml_reads_it(programs, optimised, tmp_path):
    ours = programs.rvprof("coverage", optimised, "-o", "c.info", cwd=tmp_path)
    theirs = run("genhtml", "--branch-coverage", "c.info", "-o", "html", cwd=tmp_path)
    assert theirs.stderr == b""
    assert len(printed_totals(ours)) == 3 and printed_totals(theirs) == printed_totals(ours)


def test_gcovr_reads_it(programs, cover, optimised, tmp_path):
    programs.rvprof("coverage", optimised, "-o", tmp_path / "c.xml", cwd=coremark.FOLDER)
    gcovr = [
        sys.executable,
        "-m",
        "gcovr",
        "--root=/",
        "--filter=.*",
        "--cobertura-add-tracefile=c.xml",
    ]
    run(*gcovr, "--json=c.json", "--html-details=c.html", cwd=tmp_path)
    files, sources = json.loads((tmp_path / "c.json").read_text())["files"], cover(optimised)
    assert {Path("/", file["file"]) for file in files} == {each.path for each in sources.values()}
    for file in files:
        source = sources[Path(file["file"]).name]
        assert {line["line_number"]: line["count"] for line in file["lines"]} == source.lines
        assert {
            line["line_number"]: sorted(bool(branch["count"]) for branch in line["branches"])
            for line in file["lines"]
            if line["branches"]
        } == {line: sorted(map(bool, counts)) for line, counts in source.branches.items()}


def test_it_says_once_why_a_run_is_incomplete(programs, profile, low, tmp_path):
    elf = shutil.copy(low.with_suffix(".elf"), tmp_path / "fw.elf")
    folder = profile(elf, "--max-instructions=60", "--max-addresses=20")
    for command in ["coverage"], ["place", "--size=1K"], ["export", "--format=llvm-sample"]:
        said = programs.rvprof(*command, folder).stderr
        assert said.count(b"ending: limit") == said.count(b"may count as never run") == 1
        assert b"never run" not in programs.rvprof(*command, low).stderr

"""diff, check, merge and summary agree on which functions of two profiles are the same."""

import itertools
import json
import shutil

import pytest
from support import firmware
from support.firmware import TOOLCHAIN
from support.programs import Output, run
from support.runs import Recording, by_place

RELEASE_1 = firmware.FIXTURES / "reports/release-1-millicode.json.zst"
RELEASE_1_CASE = "calls-rv32i-millicode"


def merge(programs, folder, *inputs):
    programs.rvprof("merge", *(getattr(each, "folder", each) for each in inputs), "-o", folder)
    return Output(folder)


def calls_of(output, name):
    return sorted(f["calls"] for f in output.json["functions"] if f["name"] == name and f["calls"])


def stripped(programs, recording, elf, *options):
    run(TOOLCHAIN + "objcopy", "--strip-debug", *options, recording.elf, elf)
    return Recording(programs, elf, recording.records)


def record(programs, spike, folder, files, flags="-O1"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    sources = [folder / name for name in files if name.endswith(".c")]
    elf = firmware.build(folder / "fw.elf", *sources, flags=flags)
    return Recording.on_spike(programs, spike, elf)


def assert_one_program(programs, tmp_path, old, new):
    """Two profiles of the same instructions have the same functions, by every command."""
    assert b"No function changed." in programs.rvprof("diff", old, new).stdout
    functions = json.loads((new / "profile.json").read_text())["functions"]
    ran = [function for function in functions if function["calls"]]
    budgets = [f"--budget={function['name']}:calls<=+0%" for function in ran]
    programs.rvprof("check", new, f"--baseline={old}", *budgets)
    merged = merge(programs, tmp_path / "sum", old, new)
    assert sorted((f["name"], f["calls"]) for f in merged.json["functions"]) == sorted(
        (f["name"], 2 * f["calls"]) for f in functions
    )
    programs.rvprof("summary", old, new, "--top=0", "-o", tmp_path / "summary")
    report = json.loads((tmp_path / "summary/report.json").read_text())
    assert sorted((f["name"], f["calls"]) for f in report["top"] if f["calls"]) == sorted(
        (f["name"], 2 * f["calls"]) for f in ran
    )
    return merged


@pytest.mark.parametrize("options", [(), ("--keep-file-symbols",)])
def test_with_and_without_debug_information(programs, work, tmp_path, options):
    bare = stripped(programs, work.moved, tmp_path / "bare.elf", *options).play(tmp_path / "bare")
    full = work.old.play(tmp_path / "full")
    calls = by_place(assert_one_program(programs, tmp_path, bare.folder, full.folder), "calls")
    assert (calls["uart wait"], calls["spi wait"]) == (2 * 2, 2 * 5)


def test_namesakes_of_another_build_without_debug_information(programs, work, tmp_path):
    bare = stripped(programs, work.new, tmp_path / "bare.elf")
    spi = bare.play(tmp_path / "spi", only="spi_send")
    uart = work.old.play(tmp_path / "uart", only="uart_send")
    assert calls_of(merge(programs, tmp_path / "apart", spi, uart), "wait") == [2, 5]
    whole = merge(programs, tmp_path / "sum", spi, work.old.play(tmp_path / "whole"))
    calls = by_place(whole, "calls")
    assert (calls["uart wait"], calls["spi wait"]) == (2, 5 + 5)


@pytest.mark.parametrize(("kept", "dropped", "calls"), [("uart", "spi", 2), ("spi", "uart", 5)])
def test_a_build_that_lacks_a_namesake(programs, spike, work, tmp_path, kept, dropped, calls):
    files = {
        f"{kept}/port.c": (firmware.FIXTURES / f"runs/{kept}/port.c").read_text(),
        "one.c": f"void {kept}_send(void); int main(void) {{ {kept}_send(); return 0; }}",
    }
    one = record(programs, spike, tmp_path / "checkout", files).play(tmp_path / "one")
    both = work.old.play(tmp_path / "both")
    summed = by_place(merge(programs, tmp_path / "sum", one, both), "calls")
    assert (summed[f"{kept} wait"], summed[f"{dropped} wait"]) == (2 * calls, 7 - calls)
    changes = programs.rvprof("diff", both.folder, one.folder).stdout.decode()
    assert [line.split()[-1] for line in changes.splitlines() if " wait " in line] == [
        f"{dropped}/port.c"
    ]


def test_a_headers_function_in_several_files(programs, spike, tmp_path):
    """DWARF places both copies in util.h, and the symbol table in a.c and b.c."""
    files = {
        "util.h": "static inline void tick(void) {}",
        "a.c": '#include "util.h"\nvoid b(void); int main(void) { tick(); b(); return 0; }',
        "b.c": '#include "util.h"\nvoid b(void) { tick(); tick(); tick(); }',
    }
    full, bare = (
        record(programs, spike, tmp_path / flag, files, f"-O0 {flag}").play(tmp_path / f"out{flag}")
        for flag in ("-g", "-g0")
    )
    merged = assert_one_program(programs, tmp_path, bare.folder, full.folder)
    assert calls_of(merged, "tick") == [2, 6]


def test_grouping_does_not_decide_a_doubtful_match(programs, spike, tmp_path):
    """Without its file, the third program's helper could be either of the others."""

    def program(name, calls):
        text = f"""volatile int sink;
            __attribute__((noipa)) static void helper(void) {{ {"sink++;" * calls} }}
            int main(void) {{ {"helper();" * calls} return 0; }}"""
        return record(programs, spike, tmp_path / name, {f"{name}.c": text})

    a, b, c = program("a", 1), program("b", 2), program("c", 4)
    runs = [
        a.play(tmp_path / "0"),
        b.play(tmp_path / "1"),
        stripped(programs, c, tmp_path / "c.elf").play(tmp_path / "2"),
        stripped(programs, b, tmp_path / "b.elf").play(tmp_path / "3"),
    ]
    assert calls_of(merge(programs, tmp_path / "pair", runs[0], runs[2]), "helper") == [5]
    for inputs in runs[:3], [runs[0], runs[1], runs[3]]:
        flat = merge(programs, tmp_path / "flat", *inputs)
        assert calls_of(flat, "helper") == ([1, 2, 4] if runs[2] in inputs else [1, 2 + 2])
        for first, second, third in itertools.permutations(inputs):
            part = merge(programs, tmp_path / "part", first, second)
            nested = merge(programs, tmp_path / "nested", third, part)
            assert nested.json == flat.json


@pytest.mark.parametrize("strip", [False, True])
def test_a_profile_of_release_1(programs, tmp_path, strip):
    """Never regenerate the fixture. Release 1 named a function by its first alias."""
    old = tmp_path / "old.json"
    old.write_bytes(run("zstd", "-dc", RELEASE_1).stdout)
    assert "__d_vfprintf" in [f["name"] for f in json.loads(old.read_text())["functions"]]
    elf = shutil.copy(firmware.corpus_elf(RELEASE_1_CASE), tmp_path / "fw.elf")
    if strip:
        run(TOOLCHAIN + "strip", "--strip-debug", elf)
    new = programs.profile(tmp_path / "new", elf, input=firmware.corpus_log(RELEASE_1_CASE))
    merged = assert_one_program(programs, tmp_path, old, new.folder)
    assert merged.functions["vfprintf"]["file"].endswith("vfprintf.c")
    twice = merge(programs, tmp_path / "twice", merge(programs, tmp_path / "olds", old, old), new)
    assert twice.json == merge(programs, tmp_path / "again", merged, old).json


def test_a_filter_drops_the_unjoined_sum_and_damage_in_it_is_named(programs, work, tmp_path):
    bare = stripped(programs, work.old, tmp_path / "bare.elf").play(tmp_path / "bare")
    merged = merge(programs, tmp_path / "sum", bare, work.old.play(tmp_path / "full"))
    part = tmp_path / "part.json"
    programs.rvprof("export", merged.folder, "--focus=checksum", "--format=json", "-o", part)
    focused = merge(programs, tmp_path / "focused", part)
    assert focused.totals["instructions"] == merged.functions["checksum"]["total_instructions"]
    for inner in bare.json, {}, 7:
        part.write_text(json.dumps({**merged.json, "unjoined": inner}))
        assert b"unjoined" in programs.rvprof("top", part, status=1).stderr

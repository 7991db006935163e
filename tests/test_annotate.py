"""rvprof annotate and --mnemonics, against objdump and addr2line on the ELF itself."""

import os
import re
import shutil
from collections import Counter

import pytest
from support import firmware, reports
from support.programs import run
from support.reports import DIVIDE_CYCLES, VERSION_1, folded, table

SOURCE = (reports.SOURCES / "main.c").read_text().splitlines()


@pytest.fixture(scope="module")
def timed(programs, spike, tmp_path_factory):
    """The ELF is moved away, since no report may need it."""
    folder = tmp_path_factory.mktemp("timed")
    timed = reports.Timed(programs, reports.record(programs, spike, folder / "fw.elf"), folder)
    timed.elf = (folder / "fw.elf").rename(folder / "moved.elf")
    return timed


def annotate(programs, *arguments, **options):
    done = programs.rvprof("annotate", *arguments, **options)
    return done.stdout.decode(), done.stderr.decode()


def executed(timed, function):
    return sorted(pc for pc in timed.counts if timed.code[pc].function == function)


@pytest.mark.parametrize("function", ["divide", "descend", "mixer", "main"])
def test_disassembly(programs, timed, function):
    text, complaints = annotate(programs, timed.folder, function)
    assert "rvprof:" not in complaints
    rows = re.findall(r"(?m)^ *(\d+) +(\d+) +([\d.]+) .* (8\w{7})  (\S+) *([^ \n]*)", text)
    expected = []
    for pc in executed(timed, function):
        count, cycles, (_, mnemonic, operands) = (
            timed.counts[pc],
            timed.cycles_at(pc),
            timed.code[pc],
        )
        expected.append(
            (
                str(count),
                str(count * cycles),
                f"{cycles}.00",
                f"{pc:x}",
                mnemonic,
                operands.split(" ")[0],
            )
        )
    assert rows == expected


def test_source_lines(programs, timed):
    addresses = executed(timed, "divide")
    places = run(firmware.TOOLCHAIN + "addr2line", "-e", timed.elf, *map(hex, addresses)).stdout
    counts, cycles = Counter(), Counter()
    for pc, line in zip(addresses, re.findall(rb":(\d+)", places), strict=True):
        counts[int(line)] += timed.counts[pc]
        cycles[int(line)] += timed.counts[pc] * timed.cycles_at(pc)
    listing = annotate(programs, timed.folder, "divide")[0].split("\n\n")[1]
    rows = re.findall(r"(?m)^ *(\d+) +(\d+) +([\d.]+) +\S+% .* main.c:(\d+)  (.*)", listing)
    assert rows == [
        (str(n), str(cycles[line]), f"{cycles[line] / n:.2f}", str(line), SOURCE[line - 1].strip())
        for line, n in sorted(counts.items())
    ]
    assert re.search(r"\n +main.c:\d+  /\* The one slow instruction", listing)


def test_calls_are_named_and_inlined_code_shows_its_own_source(programs, timed):
    text = annotate(programs, timed.folder, "mixer")[0]
    assert re.search(r"jal +\w+ <helper>", text) and "mix.h:2  return x * 7" in text
    inlined = annotate(programs, timed.folder, "stir")[0]
    assert " clz " in inlined and " jal " not in inlined


def test_filters_and_counters(programs, timed):
    text = annotate(programs, timed.folder, "divide", "--focus=descend")[0]
    assert re.search(rf"\n +4 +{4 * DIVIDE_CYCLES} .* div ", text)
    text = annotate(programs, VERSION_1, "divide", "--metric=cache_misses")[0]
    assert re.search(r"\n +14 +42 +3.00 +28 .* 420 ns .* div ", text)


def test_cost_that_has_no_address_is_owned_up_to(programs):
    assert "not counted by address" in annotate(programs, VERSION_1, "trap_entry")[0]


def test_source_that_moved(programs, tmp_path):
    text, complaints = annotate(programs, VERSION_1, "divide", cwd=tmp_path)
    assert "fixtures/reports/main.c: cannot read" in complaints and " div " in text
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/main.c").write_bytes(b"\tline \xff\x1b\r\n" * 100)
    text, complaints = annotate(programs, VERSION_1, "divide", "--source-dir=.", cwd=tmp_path)
    assert "  line \\xff\\x1b\n" in text and "cannot read" not in complaints


def test_mnemonics_are_leaves(programs, timed, tmp_path):
    expected = Counter()
    for pc, count in timed.counts.items():
        expected[timed.code[pc][:2]] += count * timed.cycles_at(pc)
    stacks = folded(programs, timed.folder, "--mnemonics", "--no-inlines")
    leaves = Counter()
    for stack, cost in stacks.items():
        if stack[0] != "[unknown]":
            leaves[stack[-2:]] += cost
    assert leaves == expected and ("mixer", "clz") in leaves

    stacks, without = folded(programs, timed.folder, "--mnemonics"), Counter()
    for stack, cost in stacks.items():
        without[stack[:-1]] += cost
    assert without == folded(programs, timed.folder)
    programs.rvprof("export", timed.folder, "--mnemonics", "-o", tmp_path / "profile.json")
    assert folded(programs, tmp_path) == folded(programs, tmp_path, "--mnemonics") == stacks


def test_top_ranks_mnemonics(programs, timed):
    first = table(programs.rvprof("top", timed.folder, "--mnemonics").stdout.decode(), "mnemonic")[
        0
    ]
    assert (first["mnemonic"], int(first["self cycles"])) == ("div", 14 * DIVIDE_CYCLES)


def test_mnemonics_on_rv64(programs, tmp_path):
    case = "calls-rv64-O2"
    log, code = firmware.corpus_log(case), reports.disassemble(firmware.corpus_elf(case))
    programs.profile(tmp_path, firmware.corpus_elf(case), input=log)
    pcs = (int(pc, 16) for pc in re.findall(rb"(?m)^core +0: 3 0x(0+8\w{7}) ", log))
    leaves = Counter()
    for stack, cost in folded(programs, tmp_path, "--mnemonics", "--ignore=[unknown]").items():
        leaves[stack[-1]] += cost
    assert leaves == Counter(code[pc].mnemonic for pc in pcs)


def test_words_that_cannot_be_decoded(programs, tmp_path):
    programs.profile(tmp_path, input=b"1 0x1000 0x0000000b\n2 0x1004 0x02b54533\n3 0x1008 0x13\n")
    leaves = {stack[-1] for stack in folded(programs, tmp_path, "--mnemonics")}
    assert leaves == {"[undecoded]", "div", "nop"}


def test_objdump_runs_in_batches_and_without_a_shell(programs, timed, tmp_path):
    wrapper = tmp_path / "my objdump; $(x)"
    real = shutil.which(firmware.TOOLCHAIN + "objdump")
    wrapper.write_text(f'#!/bin/sh\necho ran >>"{tmp_path}/runs"\nexec "{real}" "$@"\n')
    wrapper.chmod(0o755)
    assert (
        folded(programs, timed.folder, "--mnemonics", f"--objdump={wrapper}").total()
        == timed.cycles
    )
    assert (tmp_path / "runs").read_text() in ("ran\n", "ran\nran\n")


def test_without_objdump(programs, timed, tmp_path):
    bare = {"env": {**os.environ, "PATH": str(tmp_path)}}
    done = programs.rvprof("export", timed.folder, "-ffolded", "--mnemonics", status=1, **bare)
    assert b"no RISC-V objdump on PATH" in done.stderr and b"--objdump" in done.stderr
    text, complaints = annotate(programs, timed.folder, "divide", **bare)
    assert ".insn" in text and "1000 /" in text and "no RISC-V objdump" in complaints
    for program, message in [("false", "false failed"), (tmp_path / "none", "cannot run")]:
        assert (
            message
            in annotate(programs, timed.folder, "divide", f"--objdump={program}", status=1)[1]
        )


@pytest.fixture(scope="module")
def zcmp(programs, tmp_path_factory):
    """A run on Ibex, and how often its log shows a cm.push to end."""
    folder, fixture = tmp_path_factory.mktemp("zcmp"), firmware.FIXTURES / "ibex_zcmp"
    log = run("zstd", "-dc", fixture / "ibex-zcmp.log.zst").stdout
    programs.profile(folder, fixture / "ibex-zcmp.elf", input=log)
    return folder, len(re.findall(rb"\taddi\tx2,x2.*cm\.push", log))


def mnemonics(programs, profile, *flags, **options):
    flags += ("--format=folded", "--mnemonics", "--metric=instructions")
    leaves = Counter()
    for line in programs.rvprof("export", profile, *flags, **options).stdout.decode().splitlines():
        stack, count = line.rsplit(" ", 1)
        leaves[stack.split(";")[-1]] += int(count)
    return leaves


def only(folder, *programs):
    """Options for a run that finds no other programs."""
    for program in programs:
        (folder / program).symlink_to(shutil.which(program))
    return {"env": {**os.environ, "PATH": str(folder)}}


def test_another_objdump_gets_the_words_that_the_first_does_not_know(programs, zcmp, tmp_path):
    folder, pushes = zcmp
    both = only(tmp_path, firmware.TOOLCHAIN + "objdump", "llvm-objdump-19")
    (tmp_path / "riscv32-unknown-elf-objdump").symlink_to(shutil.which("false"))
    found = mnemonics(programs, folder, **both)
    assert found["cm.push"] == pushes > 0 and "[undecoded]" not in found
    assert re.search(r"cm\.push +\{ra,s0-s\d\},-", annotate(programs, folder, "fib", **both)[0])


def test_llvm_alone(programs, timed, tmp_path):
    llvm = only(tmp_path, "llvm-objdump-19")
    found = mnemonics(programs, timed.folder, **llvm)
    assert found["div"] == 14 and found["clz"] and found["csrr"] and "[undecoded]" not in found
    assert re.search(r"jal +\w+ <helper>", annotate(programs, timed.folder, "mixer", **llvm)[0])
    programs.profile(tmp_path / "no-elf", input=b"1 0x1000 0x0000000b\n2 0x1004 0x02b54533\n")
    assert mnemonics(programs, tmp_path / "no-elf", **llvm) == {"[undecoded]": 1, "div": 1}

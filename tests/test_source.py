"""Source lines, inlined calls and declarations, from DWARF."""

import os
import re

import pytest
from support.firmware import TOOLCHAIN, corpus_elf
from support.image import BASE, CLANG, GCC, SOURCES, Probe, link
from support.programs import run

PROGRAM = ("inlines.c", "filter.cpp")
COLLECT = "-ffunction-sections -Wl,--gc-sections"
BUILDS = {
    "gcc": (GCC, "-O2 -gdwarf-5"),
    "gcc-dwarf4": (GCC, "-Os -gdwarf-4"),
    "gcc-no-relax": (GCC, "-O1 -g -mno-relax"),
    "gcc-lto": (GCC, "-O2 -g -flto"),
    "gcc-compressed": (GCC, "-O0 -g -Wl,--compress-debug-sections=zlib"),
    "clang": (CLANG, "-O2 -gdwarf-5"),
    "clang-dwarf4": (CLANG, "-O2 -gdwarf-4 -mno-relax"),
    "clang-lto": (CLANG, "-O2 -g -flto"),
}


@pytest.fixture(scope="module")
def probe(programs):
    return Probe(programs.build)


def instructions(elf):
    listing = run(TOOLCHAIN + "objdump", "-d", elf).stdout.decode()
    return [int(address, 16) for address in re.findall(r"^ *([0-9a-f]+):\t", listing, re.M)]


def addr2line(elf, addresses, tool="llvm-addr2line-19"):
    """For each address, (inlined function, file, line), outermost first."""
    queries = "".join(f"{address:x}\n" for address in addresses).encode()
    output = run(tool, "-afi", "-e", elf, input=queries).stdout.decode()
    for answer in re.split(r"^0x\w+\n", output, flags=re.M)[1:]:
        frames = re.findall(r"(.*)\n(.*):(\d+|\?).*\n", answer)[::-1]
        yield [
            (name if depth else "", file, 0 if line == "?" else int(line))
            for depth, (name, file, line) in enumerate(frames)
        ]


def comparable(stacks):
    """Code without a line has no file to speak of."""
    return [
        [(name, os.path.normpath(file) if line else "", line) for name, file, line in frames]
        for frames in stacks
    ]


def line_of(source, text):
    lines = (SOURCES / source).read_text().splitlines()
    return str(SOURCES / source), next(n for n, line in enumerate(lines, 1) if text in line)


@pytest.mark.parametrize("build", BUILDS)
def test_lines_and_inlining_agree_with_addr2line(probe, tmp_path, build):
    compiler, flags = BUILDS[build]
    elf = link(tmp_path / "fw.elf", *PROGRAM, compiler=compiler, flags=f"{flags} {COLLECT}")
    addresses = instructions(elf)
    frames = probe.frames([elf], addresses)
    assert comparable(frames) == comparable(addr2line(elf, addresses))
    assert max(map(len, frames)) >= 3
    # GNU's misnames what is inlined into C++, and misses some of what clang inlines.
    gnu = addr2line(elf, addresses, TOOLCHAIN + "addr2line")
    assert [stack[-1].line for stack in frames] == [stack[-1][2] for stack in gnu]

    declared = {
        found.name: (os.path.normpath(found.file), found.line) for found in probe.functions(elf)
    }
    assert declared["_start"] == line_of("inlines.c", "void _start")
    run_once = next(name for name in declared if re.match(r"_ZN3dsp6Filter3runEi\b", name))
    assert declared[run_once] == line_of("filter.cpp", "::run(int count) {")


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("first", [(), ("vectors.S",)], ids=["C-first", "assembly-first"])
def test_firmware_at_zero_is_not_confused_with_discarded_code(probe, tmp_path, build, first):
    """addr2line is itself confused, so the same code at another address is the reference."""
    compiler, flags = BUILDS[build]
    flags += f" {COLLECT} -Wl,--no-relax"
    low, high = (
        link(tmp_path / f"{base}.elf", *first, *PROGRAM, compiler=compiler, flags=flags, base=base)
        for base in (0, BASE)
    )
    addresses = instructions(low)
    moved = [address + BASE for address in addresses]
    assert moved == instructions(high)
    assert probe.frames([low], addresses) == probe.frames([high], moved)
    assert probe.frames([low], [0])[0][0].line
    assert [found[2:] for found in probe.functions(low)] == [
        found[2:] for found in probe.functions(high)
    ]


def test_library_code_agrees_with_addr2line(probe):
    elf = corpus_elf("calls-rv32i-millicode")
    addresses = instructions(elf)

    def without_folders(stacks):
        return [[(n, os.path.basename(f), line) for n, f, line in s] for s in comparable(stacks)]

    assert without_folders(probe.frames([elf], addresses)) == without_folders(
        addr2line(elf, addresses)
    )


def test_an_offset_applies_to_lines(probe, tmp_path):
    elf = link(tmp_path / "fw.elf", *PROGRAM, flags="-O2 -g")
    moved, outside = probe.frames([f"{elf}@0x8000"], [BASE + 0x8008, BASE + 8])
    assert comparable([moved]) == comparable(addr2line(elf, [BASE + 8]))
    assert outside == [("", "", 0)]


def test_without_dwarf_a_static_function_has_its_file_symbol(probe, tmp_path):
    elf = link(tmp_path / "fw.elf", *PROGRAM)
    files = {found.name: (found.file, found.line) for found in probe.functions(elf)}
    assert (files["settle"], files["_start"]) == (("inlines.c", 0), ("", 0))
    assert probe.frames([elf], [BASE]) == [[("", "", 0)]]


def test_origins_with_and_without_dwarf(probe, tmp_path):
    elf = corpus_elf("calls-rv32i-millicode")
    run(TOOLCHAIN + "strip", "--strip-debug", elf, "-o", tmp_path / "bare.elf")
    expected = {
        "user": ["_start", "main", "compare", "board_print"],
        "library": ["qsort", "strlen", "memset", "snprintf", "vfprintf"],
        "runtime": ["__riscv_save_0", "__riscv_restore_4", "__adddf3", "__floatsidf", "__mulsi3"],
    }
    with_dwarf, without = (
        {found.name: found.origin for found in probe.functions(file)}
        for file in (elf, tmp_path / "bare.elf")
    )
    for origin, names in expected.items():
        assert {with_dwarf[name] for name in names} == {without[name] for name in names} == {origin}
    assert with_dwarf["swapfunc"] == "library"

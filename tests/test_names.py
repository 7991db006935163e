"""Which of its names a function shows, and that every one of them is accepted."""

import re
from collections import defaultdict
from pathlib import Path

import pytest
from support import firmware
from support.firmware import TOOLCHAIN
from support.image import BASE, SOURCES, Probe, link
from support.programs import run

GLIBC = Path("/usr/riscv64-linux-gnu/lib")
OPENSBI = Path("/usr/lib/riscv64-linux-gnu/opensbi/generic/fw_jump.elf")

HEAP = """
#include <stdlib.h>
void *volatile block;
int main(void) {
  for (int i = 0; i < 10; i++) { block = malloc(40); free(block); }
  return 0;
}
"""

FOLDED = """
volatile int sink;
namespace dsp { __attribute__((noipa)) void run(int value) { sink = value; } }
namespace legacy { void process(int) __attribute__((alias("_ZN3dsp3runEi"))); }
int main() { legacy::process(1); dsp::run(2); return 0; }
"""


@pytest.fixture(scope="module")
def probe(programs):
    return Probe(programs.build)


def on_spike(programs, spike, elf, folder, *options):
    return programs.profile(folder, elf, *options, "--", spike, "--isa=rv32imac_zicsr", elf)


@pytest.fixture(scope="module")
def heap(programs, spike, tmp_path_factory):
    folder = tmp_path_factory.mktemp("heap")
    (folder / "main.c").write_text(HEAP)
    elf = firmware.build(folder / "fw.elf", folder / "main.c")
    return on_spike(programs, spike, elf, folder / "out")


def test_each_kind_of_alias(probe, tmp_path):
    expected = re.findall(r"\S +/\* (\w+) \*/", (SOURCES / "aliases.S").read_text())
    functions = probe.functions(link(tmp_path / "fw.elf", "aliases.S"))
    assert len(expected) == 8 and [function.name for function in functions] == expected


@pytest.mark.parametrize(
    ("library", "names"),
    [
        (
            "libc.so.6",
            "malloc free calloc realloc printf fprintf puts fopen open read write close fork "
            "memcmp strchr strrchr strtol strdup signal raise sigaction mmap lseek _exit "
            "memalign pthread_mutex_lock clock_gettime nanosleep getpid",
        ),
        ("libm.so.6", "sin cosf exp pow sqrt lgamma remainder exp10 atan2f"),
    ],
)
def test_glibc_shows_the_standard_names(probe, library, names):
    shown = {function.name for function in probe.functions(GLIBC / library)}
    assert set(names.split()) - shown == set()


def test_the_profile_keeps_the_other_names(heap):
    symbols = defaultdict(set)
    for line in run(TOOLCHAIN + "nm", heap.folder.parent / "fw.elf").stdout.decode().splitlines():
        address, _, name = line.split()
        symbols[int(address, 16)].add(name)
    for name in "malloc", "free":
        function = heap.functions[name]
        assert function["aliases"] == sorted(symbols[int(function["address"], 16)] - {name})
        assert heap.functions["main"]["aliases"] == [] != function["aliases"]
    assert any(stack.endswith("main;free") for stack in heap.folded)


@pytest.mark.parametrize(
    "command",
    [
        "top P --callers=F",
        "top P --callees=F",
        "top P --focus=F",
        "export P --format=folded --ignore=F -o -",
        "annotate P F",
        "check P --budget=F:calls>=10",
    ],
)
def test_every_command_takes_every_alias(programs, heap, tmp_path, command):
    def output(profile, name):
        words = [profile if word == "P" else word.replace("F", name) for word in command.split()]
        return programs.rvprof(*words).stdout

    programs.rvprof("merge", heap.folder, heap.folder, "-o", tmp_path)
    for profile in heap.folder, tmp_path:
        assert output(profile, "__malloc_malloc") == output(profile, "malloc")
        assert output(profile, "cfree") == output(profile, "__malloc_free") != b""


def test_a_region_takes_an_alias(programs, spike, heap, tmp_path):
    only = on_spike(programs, spike, heap.folder.parent / "fw.elf", tmp_path, "--only=cfree")
    assert only.totals["instructions"] == heap.functions["free"]["total_instructions"]


def test_a_mangled_alias_is_taken_in_either_form(programs, spike, tmp_path):
    (tmp_path / "main.cpp").write_text(FOLDED)
    elf = firmware.build(tmp_path / "fw.elf", tmp_path / "main.cpp", flags="-O1 -fno-exceptions")
    folder = on_spike(programs, spike, elf, tmp_path / "out").folder
    for name in "legacy::process", "legacy::process(int)", "_ZN6legacy7processEi":
        done = programs.rvprof("check", folder, f"--budget={name}:calls<=2")
        assert re.search(rb"dsp::run\(int\).*calls is 2", done.stdout)


def test_an_unsized_label_in_a_stripped_elf_ends_with_its_code(programs, probe, tmp_path):
    (tmp_path / "stubs.S").write_text(
        """.option norvc
        .globl _start, straight
        _start: beqz a0, 1f; ret
        1: nop; ret
        hidden: nop; ret
        straight: .fill 200, 4, 0x13; ret"""
    )
    flags = "-fuse-ld=lld -Wl,-pie,--export-dynamic,-s"
    compiler = ["clang-19", "--target=riscv32-unknown-elf"]
    elf = link(tmp_path / "fw.elf", tmp_path / "stubs.S", compiler=compiler, flags=flags)
    found = {function.name: function for function in probe.functions(elf)}
    start = found["_start"].address
    assert start >= BASE and (found["_start"].size, found["straight"].size) == (16, 512)
    assert probe.places([elf], [start + 16])[0].function is None
    log = f"core   0: 3 0x{start:08x} (0x00050463)\n".encode()
    output = programs.profile(tmp_path / "out", elf, input=log)
    assert "stripped-elf" in [doubt["code"] for doubt in output.json["doubts"]]


def test_the_labels_of_opensbi_do_not_swallow_it(probe):
    """Its few exported functions and stubs are a small part of its 86 KB of code."""
    sizes = {function.name: function.size for function in probe.functions(OPENSBI)}
    assert 0 < sizes["__reset_thead_csr_stub"] <= 512 and sum(sizes.values()) < 2048

"""Which function and which instruction lie at an address."""

import os
import random
import re
import shutil
import struct
from collections import defaultdict

import pytest
from support.firmware import TOOLCHAIN, corpus_elf
from support.image import BASE, CLANG, REFUSED, SOURCES, Probe, link
from support.programs import run

NOP, RET = 0x00000013, 0x00008067
DATA = BASE + 0x1000


@pytest.fixture(scope="module")
def probe(programs):
    return Probe(programs.build)


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return link(tmp_path_factory.mktemp("image") / "labels.elf", "labels.S", flags="-Wa,-L")


def binutils(tool, *arguments):
    return run(TOOLCHAIN + tool, *arguments).stdout.decode()


def names(places):
    return [place.function and place.function.name for place in places]


@pytest.mark.parametrize("case", ["calls-rv32i-millicode", "calls-rv64-O2"])
def test_functions_and_words_agree_with_readelf_and_objdump(probe, case):
    elf = corpus_elf(case)
    aliases = defaultdict(list)
    for fields in map(str.split, binutils("readelf", "-sW", elf).splitlines()):
        if fields[3:4] == ["FUNC"]:
            aliases[int(fields[1], 16)].append((fields[-1], int(fields[2])))
    expected = [function[:3] for function in probe.functions(elf)]
    assert [at for _, at, _ in expected] == sorted(aliases)
    assert all((name, size) in aliases[at] for name, at, size in expected)

    listing = re.findall(r"^ *([0-9a-f]+):\t([0-9a-f]+) ", binutils("objdump", "-d", elf), re.M)
    words = {int(address, 16): int(word, 16) for address, word in listing}
    assert len(words) > 2000
    for (address, word), place in zip(words.items(), probe.places([elf], words), strict=True):
        covering = [found for found in expected if found[1] <= address < found[1] + found[2]]
        assert (place.function and place.function[:3]) == (covering[-1] if covering else None)
        assert (place.word, place.is_entry) == (word, address in aliases)


def test_which_symbols_are_functions(probe, labels):
    assert [
        (found.name, found.address - BASE, found.size) for found in probe.functions(labels)
    ] == [
        ("_start", 0, 8),
        ("local_in_gap", 8, 8),
        ("untyped", 16, 8),
        ("weak_untyped", 24, 4),
        ("outer", 28, 12),
        ("inner", 32, 4),
        ("zebra", 40, 4),
        ("unsized", 48, 8),
        ("in_ram", 0x1004, 4),
    ]


def test_the_innermost_function_wins(probe, labels):
    places = probe.places([labels], range(BASE + 28, BASE + 48, 4))
    assert names(places) == ["outer", "inner", "outer", "zebra", None]
    assert [place.is_entry for place in places] == [1, 1, 0, 1, 0]
    assert [place.end - BASE for place in places[:3]] == [40, 36, 40]
    assert places[-1].word == NOP


def test_inner_labels_divide_a_function_without_changing_it(probe, tmp_path):
    elf = link(tmp_path / "inner.elf", "inner_labels.S", flags="-g -Wa,-L")
    source = (SOURCES / "inner_labels.S").read_text().splitlines()
    inner = probe.functions(elf, inner=True)
    assert [(found.name, found.address - BASE, found.size) for found in inner] == [
        ("first", 4, 8),
        ("second", 12, 4),
        ("exported", 20, 12),
    ]
    assert all(source[found.line - 1].startswith(found.name + ":") for found in inner)
    places = probe.places([elf], range(BASE, BASE + 32, 4))
    assert names(places) == [*["_start"] * 4, "sized", "sized", "nested", "sized"]
    nearest = [place.inner and place.inner.name for place in places]
    assert nearest == [None, "first", "first", "second", None, "exported", None, "exported"]
    assert [place.is_at_inner for place in places] == [0, 1, 0, 1, 0, 1, 0, 0]
    assert [place.is_entry for place in places] == [1, 0, 0, 0, 1, 0, 1, 0]
    assert [place.is_sized for place in places] == [0, 0, 0, 0, 1, 1, 1, 1]
    assert probe.find(elf, "second") == probe.find(elf, "second_too") == ["second"]
    assert probe.find(elf, "at_start") == ["_start"]


def test_a_function_in_data_is_code_but_its_neighbours_are_not(probe, labels):
    places = probe.places([labels], [DATA, DATA + 4, DATA + 8])
    assert [(place.file, place.word) for place in places] == [(-1, 0), (0, RET), (-1, 0)]


def test_cold_parts_belong_to_the_function_of_their_own_file(probe, tmp_path):
    elf = link(tmp_path / "cold.elf", "cold.S", "cold.S", flags="-e 0")
    places = probe.places([elf], range(BASE, BASE + 32, 4))
    offsets = [place.function.address - BASE for place in places]
    assert offsets == [0, 4, 0, 0, 16, 4, 4, 28]
    assert [place.is_entry for place in places] == [1, 1, 0, 0, 1, 0, 0, 1]
    assert [place.end - BASE for place in places] == list(range(4, 36, 4))
    assert names(places)[:5] == ["work", "work", "work", "work", "orphan.cold"]


@pytest.mark.parametrize(
    ("offset", "start"),
    [
        ("0x2000", BASE + 0x2000),
        ("0100", BASE + 100),
        ("-0X100", BASE - 0x100),
        ("+4096", BASE + 4096),
        ("0xffff8000", BASE - 0x8000),
        ("-0x20000", 2**32 - BASE),
    ],
)
def test_an_offset_moves_the_code_and_its_entry_point(probe, labels, offset, start):
    moved, left = probe.places([f"{labels}@{offset}"], [start, BASE])
    assert (moved.function.name, moved.is_reset, moved.end) == ("_start", 1, start + 8)
    assert (left.function, left.is_reset) == (None, 0)


def test_a_path_may_hold_an_at_sign(probe, labels, tmp_path):
    (tmp_path / "job@2").mkdir()
    nested, numbered = tmp_path / "job@2/fw.elf", tmp_path / "fw@8"
    for copy in nested, numbered:
        shutil.copy(labels, copy)
        assert probe.places([copy], [BASE])[0].is_reset
        assert probe.places([f"{copy}@16"], [BASE + 16])[0].is_reset


def test_an_elf_given_twice_has_its_functions_once(probe, labels):
    elfs = [labels, f"{labels.parent}/./{labels.name}@0x8000"]
    assert probe.functions(*elfs) == probe.functions(labels)
    assert names(probe.places(elfs, [BASE + 16, BASE + 0x8010])) == ["untyped", "untyped"]


def test_the_earlier_elf_owns_an_address_and_its_entry_point(probe, labels, tmp_path):
    other = link(tmp_path / "other.elf", "cold.S", flags="-e work", base=BASE + 52)
    addresses = [BASE + 52, BASE + 56]
    first = probe.places([labels, other], addresses)
    assert [(place.file, place.is_reset) for place in first] == [(0, 0), (1, 0)]
    assert names(first) == ["unsized", "work"]
    assert probe.places([other, labels], addresses)[0].is_reset


def test_code_is_found_without_symbols_and_without_sections(probe, labels, tmp_path):
    stripped, bare = tmp_path / "stripped.elf", tmp_path / "bare.elf"
    binutils("strip", labels, "-o", stripped)
    content = bytearray(stripped.read_bytes())
    content[0x20:0x24] = content[0x30:0x34] = bytes(4)  # e_shoff, e_shnum and e_shstrndx
    bare.write_bytes(content)
    for elf in stripped, bare:
        assert probe.places([elf], [BASE]) == [(None, 0, 1, 0, 0, NOP, 0, None, 0)]
        assert probe.find(elf, "main") == ["no function is named main: the ELF has no symbols"]


@pytest.mark.parametrize(
    ("flags", "isa"),
    [
        ("-march=rv32imafdc", (32, 0, 0, 0)),
        ("-march=rv32ec -mabi=ilp32e", (32, 1, 0, 0)),
        ("-march=rv32im_zca_zcmp", (32, 0, 1, 0)),
        ("-march=rv32im_zca_zcmt", (32, 0, 0, 1)),
        ("--target=riscv64-unknown-elf -march=rv64im_zce -mabi=lp64", (64, 0, 1, 1)),
    ],
)
def test_the_isa_and_build_id_are_read(probe, tmp_path, flags, isa):
    flags += " -e 0 -Wl,--build-id=0xfeed0001"
    elf = link(tmp_path / "fw.elf", "cold.S", compiler=CLANG, flags=flags)
    assert probe.files(elf) == [("feed0001", *isa)]


def test_functions_are_found_by_the_names_that_users_type(probe, labels, tmp_path):
    assert probe.find(labels, "aardvark") == ["zebra"]
    assert probe.find(labels, "outre") == ["no function is named outre; did you mean outer?"]
    assert probe.find(corpus_elf("calls-rv32i-millicode"), "med3") == ["med3.constprop.0"]
    elf = link(tmp_path / "fw.elf", "inlines.c", "filter.cpp")
    one, two = "_ZN3dsp6Filter3runEi", "_ZN3dsp6Filter3runEii"
    assert probe.find(elf, "dsp::Filter::run") == [one, two]
    assert probe.find(elf, "dsp::Filter::run(int)") == probe.find(elf, one) == [one]
    assert "did you mean dsp::Filter::run" in probe.find(elf, "dsp::Filter::ran")[0]


def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(probe, labels, tmp_path):
    whole = labels.read_bytes()
    contents = {
        "empty": (b"", "empty, not an ELF file"),
        "script": (b"#!/bin/sh\n", "not an ELF file"),
        "magic": (whole[:4], "the ELF file is truncated or damaged"),
        "header": (whole[:52], "the ELF file is truncated or damaged"),
        "almost": (whole[:-1], "the ELF file is truncated or damaged"),
        "arm": (whole[:18] + struct.pack("<H", 40) + whole[20:], "not a RISC-V ELF file"),
    }
    for name, (content, _) in contents.items():
        (tmp_path / name).write_bytes(content)
    os.mkfifo(tmp_path / "fifo")
    link(tmp_path / "object", "cold.S", flags="-c")
    causes = {name: cause for name, (_, cause) in contents.items()} | {
        "missing": "No such file or directory",
        ".": "a directory, not an ELF file",
        "fifo": "a pipe or device, not an ELF file",
        "object": "a relocatable object file; give the linked program",
    }
    for name, cause in causes.items():
        assert probe.refusal(labels, f"{tmp_path}/{name}") == f"{tmp_path}/{name}: {cause}\n"
    for offset in "", "1k", "0x", "0x10000000000000000":
        assert probe.refusal(f"{labels}@{offset}").startswith(f"{labels}@{offset}: the offset is")


def test_a_damaged_elf_is_read_or_refused_without_a_fault(probe, tmp_path):
    flags = "-O2 -g -Wl,-n"
    whole = link(tmp_path / "fw.elf", "inlines.c", "filter.cpp", flags=flags, base=0).read_bytes()
    addresses = range(0, 0x200, 2)
    queries = [f"{verb} {at}" for verb in ("place", "frames") for at in addresses]
    chance, statuses = random.Random(1), set()
    for _ in range(150):
        damaged = bytearray(whole)
        for _ in range(chance.choice([1, 4, 30])):
            damaged[chance.randrange(len(whole))] = chance.choice([0, 0xFF, chance.randrange(256)])
        (tmp_path / "damaged.elf").write_bytes(damaged)
        done = probe.run([tmp_path / "damaged.elf"], ["functions", "find x", *queries], status=None)
        assert done.returncode in (0, REFUSED), done.stderr.decode()
        statuses.add(done.returncode)
    assert statuses == {0, REFUSED}

"""Debug information as toolchains ship it: compressed, in a file of its own, split or stripped."""

import re
import shutil
import struct

import pytest
from support import firmware
from support.firmware import TOOLCHAIN
from support.programs import run
from support.runs import Recording

SOURCE = """
volatile int sink;
static inline __attribute__((always_inline)) void mix(int i) { sink = sink * i + 7; }
int main(void) { for (int i = 0; i < 100; i++) mix(i); return 0; }
"""
MIX = "_start;main;mix_[i]"
MIX_COST = 100 * 4  # A load, a multiply, an add and a store.
BUILD_ID = "feed0123456789ab"


def objcopy(*arguments, tool=TOOLCHAIN + "objcopy"):
    run(tool, *arguments)
    return arguments[-1]


def build(folder, flags="", source=SOURCE):
    folder.mkdir(exist_ok=True)
    (folder / "main.c").write_text(source)
    return firmware.build(folder / "fw.elf", folder / "main.c", flags=f"-O2 {flags}")


def separate(elf, debug, strip="--strip-all", compression="none"):
    """Returns a stripped copy of `elf` that links to `debug`."""
    debug.parent.mkdir(parents=True, exist_ok=True)
    objcopy("--only-keep-debug", f"--compress-debug-sections={compression}", elf, debug)
    return objcopy(strip, f"--add-gnu-debuglink={debug}", elf, elf.with_name("stripped.elf"))


def codes(output):
    return [doubt["code"] for doubt in output.json["doubts"]]


@pytest.fixture(scope="module")
def play(programs, spike, tmp_path_factory):
    """Profiles the one run with any form of its ELF."""
    folder = tmp_path_factory.mktemp("mix")
    records = Recording.on_spike(programs, spike, build(folder)).records
    return lambda elf: Recording(programs, elf, records).play(elf.parent / "out")


def assert_whole(output):
    assert (output.folded[MIX], output.functions["main"]["line"], output.warnings) == (
        MIX_COST,
        4,
        [],
    )


@pytest.mark.parametrize("tool", [TOOLCHAIN + "objcopy", "llvm-objcopy-19"])
@pytest.mark.parametrize("compression", ["zlib", "zstd"])
def test_compressed(play, tmp_path, tool, compression):
    option = f"--compress-debug-sections={compression}"
    assert_whole(play(objcopy(option, build(tmp_path), tmp_path / "small.elf", tool=tool)))


def test_compressed_on_rv64(programs, tmp_path):
    case = "calls-rv64-O2"
    elf = objcopy("--compress-debug-sections=zstd", firmware.corpus_elf(case), tmp_path / "z.elf")
    log = firmware.corpus_log(case)
    plain = programs.profile(tmp_path / "plain", firmware.corpus_elf(case), input=log)
    packed = programs.profile(tmp_path / "packed", elf, input=log)
    assert packed.json["lines"] == plain.json["lines"] and packed.json["inlined_functions"]


@pytest.mark.parametrize(("at", "value"), [(4, 0xFFFFFFFF), (4, 10), (12, 0)])
def test_damaged_zstd_is_named_and_the_profile_kept(play, tmp_path, at, value):
    """The section starts with its type, size and alignment, and then zstd's magic number."""
    elf = objcopy("--compress-debug-sections=zstd", build(tmp_path), tmp_path / "small.elf")
    sections = run(TOOLCHAIN + "readelf", "-SW", elf).stdout.decode()
    offset = int(re.search(r"\.debug_info +PROGBITS +\w+ (\w+)", sections)[1], 16)
    content = bytearray(elf.read_bytes())
    struct.pack_into("<I", content, offset + at, value)
    elf.write_bytes(content)
    output = play(elf)
    assert codes(output) == ["dwarf-damaged"]
    assert output.functions["main"]["self_instructions"] > MIX_COST


@pytest.mark.parametrize(
    ("place", "strip", "compression"),
    [
        ("fw.debug", "--strip-all", "none"),
        ("fw.debug", "--strip-debug", "zlib"),
        (".debug/fw.debug", "--strip-all", "zstd"),
        (".debug/stripped.elf", "--strip-all", "none"),
    ],
)
def test_debuglink(play, tmp_path, place, strip, compression):
    assert_whole(play(separate(build(tmp_path), tmp_path / place, strip, compression)))


def test_debuglink_through_a_symbolic_link(play, tmp_path):
    stripped = separate(build(tmp_path / "real"), tmp_path / "real/fw.debug")
    (tmp_path / "link.elf").symlink_to(stripped)
    assert_whole(play(tmp_path / "link.elf"))


def test_build_id(play, tmp_path):
    # The note is kept from moving the code.
    flags = "-Wl,--section-start=.note.gnu.build-id=0x70000000,--build-id=0x"
    elf = build(tmp_path, flags + BUILD_ID)
    stripped = objcopy("--strip-all", elf, tmp_path / "stripped.elf")
    debug = tmp_path / f".build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug"
    debug.parent.mkdir(parents=True)
    objcopy("--only-keep-debug", elf, debug)
    assert_whole(play(stripped))
    objcopy("--only-keep-debug", build(tmp_path / "other", flags + "00" * 8), debug)
    assert "main" not in play(stripped).functions


def test_a_debug_file_that_is_stale_or_gone_is_named(play, tmp_path):
    debug = tmp_path / "fw.debug"
    stripped = separate(build(tmp_path), debug)
    shutil.copy(build(tmp_path / "other", source=SOURCE.replace("mix", "stir")), debug)
    stale = play(stripped)
    assert "main" not in stale.functions and "fw.debug is from another build" in stale.warnings[0]
    debug.unlink()
    gone = play(stripped)
    assert "stripped" in gone.warnings[0] and "fw.debug was not found" in gone.warnings[0]
    assert codes(stale) == codes(gone) == ["debug-file-missing"]


@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf_has_lines_and_a_warning(play, tmp_path, version):
    output = play(build(tmp_path, f"-gsplit-dwarf -gdwarf-{version}"))
    assert codes(output) == ["split-dwarf"] and "split" in output.warnings[0]
    assert output.functions["main"]["file"] == str(tmp_path / "main.c")
    assert 3 in [number for _, number, *_ in output.json["lines"]]


@pytest.mark.parametrize(("strip", "hinted"), [("--strip-debug", False), ("--strip-all", True)])
def test_a_stripped_elf_gets_a_hint_and_no_warning(programs, spike, tmp_path, strip, hinted):
    elf = build(tmp_path)
    bare = objcopy(strip, elf, tmp_path / "bare.elf")
    live = programs.live("-o", tmp_path / "out", bare, "--", spike, "--isa=rv32imac_zicsr", elf)
    programs.rvprof("merge", tmp_path / "out", "-o", tmp_path / "sum")
    for text in live.stdout + live.stderr, programs.rvprof("top", tmp_path / "sum").stdout:
        assert (b"hint: %s is stripped" % bytes(bare) in text, b"warning" in text) == (
            hinted,
            False,
        )

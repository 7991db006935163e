"""The commands of docs/uses.md, as printed."""

import os
import re
import shlex
from pathlib import Path

import pytest
from support import coremark, firmware
from support.programs import run

BLOCKS = re.findall(r"(?s)```(?:sh)?\n(.*?)```", (firmware.ROOT / "docs/uses.md").read_text())
COVERAGE, GUIDED_BUILD, PLACEMENT, FAST_SECTION = BLOCKS
SOURCE = firmware.FIXTURES / "uses" / "dispatch.c"


@pytest.fixture
def shell(programs, spike, tmp_path):
    """Debian's clang has its version in its name."""
    path = f"{programs.build}:{Path(spike).parent}:{os.environ['PATH']}"

    def commands(text, **variables):
        script = f'clang() {{ clang-19 "$@"; }}\n{text}'
        return run("bash", "-ec", script, cwd=tmp_path, env=os.environ | {"PATH": path} | variables)

    return commands


def test_a_guided_build_and_coverage(shell, tmp_path):
    board = [firmware.BOARD / name for name in ("start.S", "board.c")]
    link = ["-fuse-ld=lld", "-nostdlib", "-T", firmware.BOARD / "link.ld", coremark.LIBC]
    flags = [*coremark.CLANG[1:], "-Rpass=pgo-icall", *board, SOURCE, *link]
    assert b"Promote" in shell(GUIDED_BUILD, FLAGS=shlex.join(map(str, flags))).stderr
    shell("rvprof-live fw.elf -- spike --isa=rv32imac fw.elf\n" + COVERAGE)
    assert list((tmp_path / "coverage").rglob("dispatch.c.gcov.html"))


def test_placement(shell, tmp_path):
    run(
        *coremark.GCC,
        "-g",
        "-O2",
        "-ffunction-sections",
        "-fdata-sections",
        "-c",
        SOURCE,
        cwd=tmp_path,
    )
    coremark.link(tmp_path / "fw.elf", coremark.GCC, "dispatch.o")
    shell(PLACEMENT)
    script = coremark.script_with_fast_memory(tmp_path, "16K")
    assert FAST_SECTION in script.read_text()
    elf = coremark.link(tmp_path / "fw.elf", coremark.GCC, "dispatch.o", script=script)
    moved = re.findall(r"(?m)^808\w+ \w (\w+)", run("llvm-nm-19", elf).stdout.decode())
    assert set(moved) == {"main", "dispatch", "common", "rare", "handlers", "sink"}

"""Builds firmware for Spike's board, finds Spike, and reads the recorded corpus."""

import json
import shutil
import sysconfig
from pathlib import Path

from support.programs import run

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
CORPUS = FIXTURES / "corpus"
BOARD = CORPUS / "src"
CASES = json.loads((CORPUS / "cases.json").read_text())
PACKAGES = Path(sysconfig.get_path("purelib"))
TOOLCHAIN = "riscv64-unknown-elf-"


def find_spike():
    """The pinned wheel's binary, else one on PATH, else None."""
    pinned = PACKAGES / "riscv" / "data" / "bin" / "spike"
    return pinned if pinned.exists() else shutil.which("spike")


def corpus_elf(case):
    return CORPUS / "data" / f"{case}.elf"


def corpus_log(case):
    return run("zstd", "-dc", CORPUS / "data" / f"{case}.log.zst").stdout


def abi(isa):
    return "lp64" if "64" in isa else "ilp32e" if isa.startswith("rv32e") else "ilp32"


def build(elf, *sources, isa="rv32imac", flags="-O2"):
    """Compiles and links with GCC and picolibc, on the corpus's start-up code and board."""
    target = ["-misa-spec=2.2", f"-march={isa}", f"-mabi={abi(isa)}", "-mcmodel=medany"]
    link = ["--specs=picolibc.specs", "-nostartfiles", "-Wl,--no-warn-rwx-segments"]
    board = [f"-I{BOARD}", "-T", BOARD / "link.ld", BOARD / "start.S", BOARD / "board.c"]
    run(TOOLCHAIN + "gcc", *target, "-g", *flags.split(), *link, *board, *sources, "-o", elf)
    return elf

"""Builds CoreMark, whose sources come with Ibex's package, and other firmware, by GCC or clang."""

import re
from pathlib import Path

from support import firmware
from support.programs import run

FOLDER = firmware.PACKAGES / "pythondata_cpu_ibex/system_verilog/vendor/eembc_coremark"
PORT = firmware.FIXTURES / "uses"
PICOLIBC = "/usr/lib/picolibc/riscv64-unknown-elf"
LIBC = f"{PICOLIBC}/lib/rv32im/ilp32/libc.a"
TARGET = ["-march=rv32imc", "-mabi=ilp32", "-mcmodel=medany", "-isystem", f"{PICOLIBC}/include"]
GCC = [firmware.TOOLCHAIN + "gcc", "-misa-spec=2.2", *TARGET]
CLANG = ["clang-19", "--target=riscv32", *TARGET]
FAST = 0x8080_0000  # Too far from the rest for jal and for gp.
PERFORMANCE_SEED, VALIDATION_SEED = 0, 0x3415


def compile_objects(folder, compiler, flags, iterations=1, seed=PERFORMANCE_SEED):
    folder.mkdir(parents=True, exist_ok=True)
    command = [*compiler, "-g", *flags.split(), f"-I{FOLDER}", f"-I{PORT}", "-w", "-c"]
    run(*command, "-Dmain=coremark_main", *sorted(FOLDER.glob("core_*.c")), cwd=folder)
    run(
        *command, f"-DITERATIONS={iterations}", f"-DSEED={seed}", PORT / "core_portme.c", cwd=folder
    )
    return sorted(folder.glob("core_*.o"))


def link(elf, compiler, *inputs, script=firmware.BOARD / "link.ld"):
    """For Spike and Ibex. What clang compiled needs lld, as GNU ld 2.40 crashes on its DWARF."""
    board = [firmware.BOARD / "start.S", firmware.BOARD / "board.c"]
    linker = ["-fuse-ld=lld"] if compiler == CLANG else ["-Wl,--no-warn-rwx-segments"]
    layout = ["-nostdlib", "-T", script, f"-I{firmware.BOARD}", "-g", "-O2"]
    run(*compiler, *linker, *layout, *board, *inputs, LIBC, "-o", elf, cwd=elf.parent)
    return elf


def build(folder, compiler, flags, **settings):
    return link(
        folder / "coremark.elf", compiler, *compile_objects(folder, compiler, flags, **settings)
    )


def script_with_fast_memory(folder, size):
    """The linker fails if the section outgrows its region."""
    regions = f"RAM : ORIGIN = 0x80000000, LENGTH = 8M\nFAST : ORIGIN = {FAST}, LENGTH = {size}"
    section = ".fast : { INCLUDE fast.ld } > FAST\n  .text 0x80000000 :"
    script = (firmware.BOARD / "link.ld").read_text().replace(".text :", section)
    script = re.sub(r"(?m)}$(?!\n\Z)", "} > RAM", script)
    (folder / "fast-link.ld").write_text(f"MEMORY {{ {regions} }}\n{script}")
    return folder / "fast-link.ld"


def commit_log(spike, elf):
    """By way of a file, since Spike writes to standard error a few bytes at a time."""
    run(spike, "--isa=rv32imac_zicsr", "--log-commits", f"--log={elf}.log", elf)
    return Path(f"{elf}.log").read_bytes()

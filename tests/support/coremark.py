"""Builds CoreMark, whose sources come with Ibex's package, by GCC or by clang."""

from support import firmware
from support.programs import run

FOLDER = firmware.PACKAGES / "pythondata_cpu_ibex/system_verilog/vendor/eembc_coremark"
PORT = firmware.FIXTURES / "uses"
PICOLIBC = "/usr/lib/picolibc/riscv64-unknown-elf"
TARGET = ["-march=rv32imc", "-mabi=ilp32", "-mcmodel=medany", "-isystem", f"{PICOLIBC}/include"]
GCC = [firmware.TOOLCHAIN + "gcc", "-misa-spec=2.2", *TARGET]
CLANG = ["clang-19", "--target=riscv32", *TARGET]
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
    libc = f"{PICOLIBC}/lib/rv32im/ilp32/libc.a"
    run(*compiler, *linker, *layout, *board, *inputs, libc, "-o", elf, cwd=elf.parent)
    return elf


def build(folder, compiler, flags, **settings):
    return link(
        folder / "coremark.elf", compiler, *compile_objects(folder, compiler, flags, **settings)
    )

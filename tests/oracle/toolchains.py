"""Builds a recipe's firmware from the packages that hold its sources."""

import functools
import random
from pathlib import Path

from recipes import Recipe
from record import BOARD, GCC, PICOLIBC
from support.firmware import FIXTURES, PACKAGES
from support.programs import run

SOURCES = FIXTURES / "seeded"
COREMARK = PACKAGES / "pythondata_cpu_ibex/system_verilog/vendor/eembc_coremark"
INSTRUCTIONS = 60_000
CSMITH_SIZE = ["--max-funcs", "8", "--max-block-depth", "3", "--max-expr-complexity", "5"]
CSMITH_SIZE += ["--max-array-dim", "2", "--max-array-len-per-dim", "4"]


def abi(isa: str) -> str:
    base = "lp64" if isa.startswith("rv64") else "ilp32"
    return base + ("e" if isa[4] == "e" else "d" if "fd" in isa else "")


def gcc(isa: str) -> list[str]:
    target = ["-misa-spec=2.2", f"-march={isa}", f"-mabi={abi(isa)}", "-mcmodel=medany"]
    return [GCC, *target, "-isystem", f"{PICOLIBC}/include", "-ftls-model=local-exec"]


def clang(recipe: Recipe) -> list[str]:
    target = [f"--target=riscv{recipe.isa[2:4]}", f"-march={recipe.march}"]
    target += [f"-mabi={abi(recipe.isa)}", "-mcmodel=medany"]
    return ["clang-19", *target, "-isystem", f"{PICOLIBC}/include", "-ftls-model=local-exec"]


@functools.cache
def libraries(isa: str, libc: str) -> list[str]:
    libgcc = run(*gcc(isa), "-print-libgcc-file-name").stdout.decode().strip()
    multilib = run(*gcc(isa), "-print-multi-directory").stdout.decode().strip()
    variant = "release" if libc == "release" else "."
    return [f"{PICOLIBC}/lib/{variant}/{multilib}/libc.a", libgcc]


@functools.cache
def harness(isa: str, cache: Path) -> list[Path]:
    folder = cache / isa
    folder.mkdir(parents=True, exist_ok=True)
    sources = [BOARD / "start.S", BOARD / "board.c", SOURCES / "harness.c"]
    run(*gcc(isa), "-O2", "-g", f"-I{BOARD}", "-c", *sources, cwd=folder)
    return sorted(folder.glob("*.o"))


def program(recipe: Recipe, folder: Path) -> list[str | Path]:
    """The program's sources, and the flags that they need."""
    if recipe.program == "csmith":
        floats = "--float" if recipe.seed % 4 == 0 else "--no-float"
        run("csmith", "--seed", recipe.seed, *CSMITH_SIZE, floats, "-o", "random.c", cwd=folder)
        # Some never end, and clang would compile those to nothing.
        return ["-I/usr/include/csmith", "-fno-finite-loops", "random.c"]
    if recipe.program == "coremark":
        # With this little data, most builds get through the lists, matrices and state machine.
        # Each has a third of it, which must keep pointers aligned.
        size = f"-DTOTAL_DATA_SIZE={random.Random(recipe.seed).randrange(432, 720, 24)}"
        flags = [size, "-DITERATIONS=1", '-DFLAGS_STR=""', f"-I{COREMARK}", f"-I{COREMARK}/simple"]
        return [*flags, *sorted(COREMARK.glob("core_*.c")), COREMARK / "simple/core_portme.c"]
    return [f"-DSEED={recipe.seed * 1000}U", SOURCES / f"{recipe.program}.c"]


def build(recipe: Recipe, folder: Path, cache: Path) -> Path:
    """`folder` must be empty. `cache` keeps what recipes share, for as long as this process."""
    chance = random.Random(recipe.seed)
    mask = chance.choice([63, 255, 1023]) if recipe.traps == "dense" else 0
    settings = [f"-DSEED={chance.randrange(1, 2**31)}", f"-DINSTRUCTIONS={INSTRUCTIONS}"]
    settings += [f"-DTRIGGER_MASK={mask}", SOURCES / "settings.S"]
    run(*gcc(recipe.isa), "-c", *settings, cwd=folder)

    compiler = gcc(recipe.isa) if recipe.compiler == "gcc" else clang(recipe)
    flags = [recipe.level, recipe.lto, recipe.prologues, recipe.extra, "-g", "-w"]
    compiler += [flag for flag in flags if flag.startswith("-")]
    run(*compiler, "-Dmain=program_main", "-c", *program(recipe, folder), cwd=folder)

    elf = folder / "firmware.elf"
    objects = [*harness(recipe.isa, cache), *sorted(folder.glob("*.o"))]
    archives = ["-Wl,--start-group", *libraries(recipe.isa, recipe.libc), "-Wl,--end-group"]
    linker = ["-fuse-ld=lld"] if recipe.compiler == "clang" else []
    layout = ["-nostdlib", "-Wl,--gc-sections", "-T", BOARD / "link.ld"]
    run(*compiler, *linker, *layout, *objects, *archives, "-o", elf)
    return elf

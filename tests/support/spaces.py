"""Builds the programs of fixtures/spaces, and the kernels and loaders that hold them."""

from support import firmware
from support.programs import run

SOURCES = firmware.FIXTURES / "spaces"
# Calls of each program's work, and the steps of its loop, which has two instructions.
PROGRAMS = {"alpha": (7, 100), "beta": (3, 900)}


def build_programs(folder, address, *flags, isa="rv64imac"):
    for name, (calls, steps) in PROGRAMS.items():
        names = [f"-DENTRY={name}_start", f"-DWORK={name}_work"]
        sizes = [f"-DCALLS={calls}", f"-DSTEPS={steps}"]
        target = [
            f"-march={isa}",
            f"-mabi={firmware.abi(isa)}",
            "-nostdlib",
            f"-Wl,-N,-Ttext={address:#x}",
        ]
        elf = folder / f"{name}.elf"
        source = [f"-I{firmware.BOARD}", SOURCES / "program.S"]
        run(firmware.TOOLCHAIN + "gcc", *target, *names, *sizes, *flags, *source, "-o", elf)
        run(firmware.TOOLCHAIN + "objcopy", "-O", "binary", elf, elf.with_suffix(".bin"))
    return [folder / f"{name}.elf" for name in PROGRAMS]


def build_host(folder, source, isa="rv64imac"):
    flags = f"-O2 -Wa,-I{folder}"
    return firmware.build(folder / "fw.elf", SOURCES / source, isa=isa, flags=flags)

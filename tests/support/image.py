"""Questions hook/image through tests/probes/image_probe.c, and links small ELFs for it."""

from collections import namedtuple
from dataclasses import dataclass
from pathlib import Path

from support.firmware import FIXTURES, TOOLCHAIN
from support.programs import run

SOURCES = FIXTURES / "image"
GCC = [TOOLCHAIN + "gcc"]
CLANG = ["clang-19", "--target=riscv32-unknown-elf", "-fuse-ld=lld"]
BASE = 0x10000
REFUSED = 2

Function = namedtuple("Function", "name address size file line origin is_inner")
File = namedtuple("File", "build_id xlen embedded zcmp zcmt")
Place = namedtuple("Place", "function is_entry is_reset end file word is_sized inner is_at_inner")
Frame = namedtuple("Frame", "inlined file line")


def link(elf, *sources, compiler=GCC, flags="", base=BASE):
    """Links sources from fixtures/image, or by absolute path, with no library."""
    target = ["-march=rv32imc", "-mabi=ilp32", "-nostdlib", "-fno-exceptions"]
    layout = [f"-Wl,--defsym=base={base}", "-Wl,-T,link.ld"]
    run(*compiler, *target, *layout, *flags.split(), *sources, "-o", elf, cwd=SOURCES)
    return elf


def group(kind, fields):
    values = [int(field) if field.lstrip("-").isdigit() else field for field in fields]
    width = len(kind._fields)
    return [kind(*values[at : at + width]) for at in range(0, len(values), width)]


@dataclass
class Probe:
    build: Path

    def run(self, elfs, queries, status=0):
        text = "".join(f"{query}\n" for query in queries)
        return run(self.build / "tests/image_probe", *elfs, input=text.encode(), status=status)

    def ask(self, elfs, queries):
        lines = self.run(elfs, queries).stdout.decode().splitlines()
        return [line.split("\t")[:-1] for line in lines]

    def refusal(self, *elfs):
        return self.run(elfs, [], status=REFUSED).stdout.decode()

    def functions(self, *elfs, inner=False):
        """The functions, or else the inner labels."""
        symbols = group(Function, self.ask(elfs, ["functions"])[0])
        return [symbol for symbol in symbols if symbol.is_inner == inner]

    def files(self, *elfs):
        return group(File, self.ask(elfs, ["files"])[0])

    def places(self, elfs, addresses):
        """Each `function` and `inner` is a Function, or None."""
        listed, *answers = self.ask(elfs, ["functions", *(f"place {at}" for at in addresses)])
        functions = [*group(Function, listed), None]
        places = [group(Place, answer)[0] for answer in answers]
        return [
            place._replace(function=functions[place.function], inner=functions[place.inner])
            for place in places
        ]

    def frames(self, elfs, addresses):
        answers = self.ask(elfs, [f"frames {at}" for at in addresses])
        return [group(Frame, answer) for answer in answers]

    def find(self, elf, name):
        return self.ask([elf], [f"find {name}"])[0]

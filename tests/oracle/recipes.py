"""Turns a seed into a program and the way to build and run it."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass

SAVE_RESTORE = "-msave-restore"

# A value that stands twice is chosen twice as often. Each ISA has libraries of its own.
AXES: dict[str, Sequence[str]] = {
    "program": ["csmith"] * 3 + ["coremark", "arithmetic", "control"] + ["math", "text"] * 2,
    "compiler": ["gcc", "clang"],
    "level": ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"],
    "isa": [
        *("rv32i", "rv32im", "rv32iac", "rv32imac", "rv32imac", "rv32imafdc", "rv32emac"),
        *("rv64i", "rv64im", "rv64imac", "rv64imac", "rv64imafdc"),
    ],
    "lto": ["", "", "-flto"],
    "prologues": ["", SAVE_RESTORE, "zcmp", "zcmp"],
    "extra": ["", "", "-fno-inline", "-fno-inline", "-mno-relax", "-fno-omit-frame-pointer"],
    "libc": ["small", "release"],
    "traps": ["timer", "dense"],
    "source": ["log", "log", "log", "log+plugin"],
}


@dataclass(frozen=True)
class Recipe:
    seed: int
    program: str
    compiler: str
    level: str
    isa: str
    lto: str
    prologues: str
    extra: str
    libc: str  # picolibc's default build is -Os -msave-restore, and its release build is for speed.
    traps: str
    source: str

    @property
    def march(self) -> str:
        return f"{self.isa}_zicsr{'_zcmp' if self.prologues == 'zcmp' else ''}"

    def choices(self) -> dict[str, str]:
        return {axis: value for axis, value in asdict(self).items() if axis in AXES}

    def __str__(self) -> str:
        return " ".join([str(self.seed), *filter(None, self.choices().values())])


def deal(axis: str, seed: int) -> str:
    """Deals an axis's values as cards, so that a short range of seeds sees them all."""
    deck = list(AXES[axis])
    shuffle, position = divmod(seed, len(deck))
    random.Random(f"{axis} {shuffle}").shuffle(deck)
    return deck[position]


def recipe_of(seed: int) -> Recipe:
    choices = {axis: deal(axis, seed) for axis in AXES}
    # GCC 12 has no Zcmp, which needs C and takes the encodings of its D loads and stores.
    fits_zcmp = choices["compiler"] == "clang" and choices["isa"].endswith("ac")
    if choices["prologues"] == "zcmp" and not fits_zcmp:
        choices["prologues"] = ""
    # On RV32E, clang 19 and libgcc 12 disagree on the size of the frame that millicode makes.
    if (choices["compiler"], choices["isa"][:5], choices["prologues"]) == (
        "clang",
        "rv32e",
        SAVE_RESTORE,
    ):
        choices["prologues"] = ""
    return Recipe(seed, **choices)

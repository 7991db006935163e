"""The programs of fixtures/time, profiled from Spike's log or through the plugin."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from support import firmware
from support.programs import Output, Programs

FOLDER = firmware.FIXTURES / "time"
ISA = "rv32imc"


@dataclass
class Timed:
    programs: Programs
    spike: Path
    folder: Path
    source: str  # "log" or "plugin"

    def build(self, name, flags="-O2"):
        sources = [FOLDER / name]
        if '"trap.h"' in sources[0].read_text():
            sources.append(firmware.BOARD / "trap.S")
        return firmware.build(self.folder / "fw.elf", *sources, isa=ISA, flags=flags)

    def run(self, *arguments, **options):
        """Gives the profile, and the words that the firmware printed."""
        if self.source == "plugin":
            if not (self.programs.build / "librvprof_spike.so").exists():
                pytest.skip("the Spike plugin was not built")
            arguments += ("--spike-plugin",)
        elf, out = self.folder / "fw.elf", self.folder / "out"
        spike = [self.spike, f"--isa={ISA}_zicsr", elf]
        done = self.programs.live("--quiet", "-o", out, elf, *arguments, "--", *spike, **options)
        return Output(out), done.stdout.decode().split()

    def profile(self, name, *arguments, flags="-O2"):
        self.build(name, flags)
        return self.run(*arguments)[0]


def names(profile):
    """Of all functions, by id."""
    lists = ("functions", "inlined_functions", "pseudo_functions")
    return [function["name"] for key in lists for function in profile.json[key]]


def events(profile):
    """The stored history, as (moment, kind, function's name)."""
    named = names(profile)
    return [(moment, kind, named[index]) for moment, kind, index, *_ in profile.json["history"]]

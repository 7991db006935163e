"""The firmware, logs and records that the benchmarks run on."""

import json
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from measure import seconds_side_by_side, shell, words
from support import cores, firmware

ISA = "rv32imc"
ROUND = 65_000  # About this many instructions, in rounds.c.
COMMIT = re.compile(r"core +0: \d 0x(\w+) \(0x(\w+)\)(?: x(\d+) +0x(\w+))?")
RECORD = struct.Struct("=4I5Q")  # struct rvprof_record
HAS_CYCLE = 1


class Unavailable(Exception):
    """A benchmark needs a tool that this host lacks."""


@dataclass
class Bench:
    build: Path
    folder: Path
    quick: bool

    @property
    def out(self) -> Path:
        return self.folder / "out"

    def sized(self, full: int) -> int:
        return full // 20 if self.quick else full

    def seconds(self, *commands: str, runs: int = 5) -> list[float]:
        return seconds_side_by_side(list(commands), 1 if self.quick else runs)

    def spike(self, *arguments: str | Path) -> str:
        if not (spike := firmware.find_spike()):
            raise Unavailable("no Spike on this host")
        return words(spike, f"--isa={ISA}_zicsr", *arguments)

    def live(self, elf: Path) -> str:
        return words(self.build / "rvprof-live", "-o", self.out, elf)

    def replay(self, elf: Path, records: Path, count: int | None = None) -> str:
        count = count or records.stat().st_size // RECORD.size
        return words(self.build / "rvprof-replay", elf, self.out, records, count)

    def counted(self) -> int:
        """The instructions in the latest profile. A profile with a warning measures nothing."""
        profile = json.loads((self.out / "profile.json").read_text())
        if profile["warnings"]:
            raise RuntimeError(f"{self.out}: {profile['warnings'][0]}")
        return int(profile["totals"]["instructions"])

    def calls(self, instructions: int, core: str = "spike") -> Path:
        """Firmware with many calls that runs for about so many instructions."""
        rounds = -(-instructions // ROUND)
        elf = self.folder / f"calls-{core}-{rounds}.elf"
        source = Path(__file__).with_name("rounds.c")
        cores.build_firmware(elf, core, source, flags=f"-O2 -DROUNDS={rounds}")
        return elf

    def tree(self, callers: int = 1, leaves: int = 1, depth: int = 1) -> Path:
        """Firmware in which each caller recurses to a depth, and there calls every leaf."""

        def function(name: str, *body: str) -> list[str]:
            frame = ["addi sp, sp, -16", "sw ra, 0(sp)", *body, "lw ra, 0(sp)", "addi sp, sp, 16"]
            return [f"BEGIN({name})", *frame, "li a0, 0", "ret", f"END({name})"]

        lines = ['#include "asm.h"', ".option norelax"]
        lines += function("main", *(f"call caller{i}" for i in range(callers)))
        for i in range(callers):
            lines += function(f"caller{i}", f"li a0, {depth}", "call descend")
        choice = ["addi a0, a0, -1", "beqz a0, 1f", "call descend", "j 2f", "1: call fan_out", "2:"]
        lines += function("descend", *choice)
        lines += function("fan_out", *(f"call leaf{i}" for i in range(leaves)))
        for i in range(leaves):
            lines += [f"BEGIN(leaf{i})", "addi a1, a1, 1", "ret", f"END(leaf{i})"]
        source = self.folder / f"tree-{callers}-{leaves}-{depth}.S"
        source.write_text("\n".join(lines) + "\n")
        firmware.build(source.with_suffix(".elf"), source, isa=ISA)
        return source.with_suffix(".elf")

    def log(self, elf: Path) -> Path:
        log = elf.with_suffix(".log")
        if not log.exists():
            shell(self.spike("--log-commits", f"--log={log}", elf))
        return log

    def records(self, elf: Path) -> Path:
        """The run as rvprof-replay reads it."""
        records = elf.with_suffix(".records")
        with self.log(elf).open() as log, records.open("wb") as file:
            for commit in filter(None, map(COMMIT.match, log)):
                pc, word, rd, value = commit.groups("0")
                head = RECORD.size, int(word, 16), 0, HAS_CYCLE
                file.write(RECORD.pack(*head, int(pc, 16), 0, int(value, 16), int(rd), 0))
        return records

#!/usr/bin/env python3
"""Ground truth for call stacks: unwind with DWARF CFI at every line of a Spike commit log.

The log's register and memory writes rebuild the machine's state, and the compiler's
call-frame information says what the stack is, as it would for gdb. No call or return
instruction is ever decoded, so this shares no logic with a shadow stack.

    unwind.py ELF --root _start --root trap_entry < commit.log > stacks.folded
"""

import argparse
import bisect
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Container, Iterable

READELF = "riscv64-unknown-elf-readelf"
REGISTERS = [
    "zero",
    "ra",
    "sp",
    "gp",
    "tp",
    "t0",
    "t1",
    "t2",
    "s0",
    "s1",
    "a0",
    "a1",
    "a2",
    "a3",
    "a4",
    "a5",
    "a6",
    "a7",
    "s2",
    "s3",
    "s4",
    "s5",
    "s6",
    "s7",
    "s8",
    "s9",
    "s10",
    "s11",
    "t3",
    "t4",
    "t5",
    "t6",
]
COMMIT = re.compile(r"core +(\d+): \d 0x([0-9a-f]+) \(0x[0-9a-f]+\)(.*)")
WRITE = re.compile(r" x(\d+) +0x([0-9a-f]+)")
STORE = re.compile(r" mem 0x([0-9a-f]+) 0x([0-9a-f]+)")
UNWOUND = {"ra": 1, "t0": 5, "s0": 8}

# CFA register, CFA offset, return-address register, {register: offset from the CFA}
Row = tuple[int, int, int, dict[int, int]]
FRAMELESS: Row = (2, 0, 1, {})


def readelf(*arguments: str) -> list[str]:
    done = subprocess.run([READELF, *arguments], capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


class Functions:
    """The ELF's function symbols and `labels`. Aliases share the alphabetically first name."""

    def __init__(self, elf: str, labels: Container[str] = ()) -> None:
        names: dict[int, list[str]] = defaultdict(list)
        self.end: dict[int, int] = defaultdict(int)
        for fields in map(str.split, readelf("-sW", elf)):
            is_defined = len(fields) >= 8 and fields[6] != "UND"
            if is_defined and (fields[3] == "FUNC" or fields[-1] in labels):
                start = int(fields[1], 16)
                names[start].append(fields[-1].split("@")[0])  # Without its version.
                self.end[start] = max(self.end[start], start + int(fields[2], 0))
        self.starts = sorted(names)
        self.name = {start: min(aliases) for start, aliases in names.items()}
        self.canonical = {a: min(aliases) for aliases in names.values() for a in aliases}

    def at(self, pc: int) -> str | None:
        for start in reversed(self.starts[: bisect.bisect_right(self.starts, pc)]):
            if pc < self.end[start]:
                return self.name[start]
        return None


def read_frame_rows(elf: str) -> dict[int, Row]:
    """Maps every even address that has CFI to its rule."""
    rows: dict[int, Row] = {}
    return_column: dict[int, int] = {}
    columns: list[str] = []
    end, link = 0, 1
    for line in readelf("--debug-dump=frames-interp", elf):
        fields = line.split()
        if match := re.match(r"(\w+) .* CIE .* ra=(\d+)", line):
            return_column[int(match[1], 16)] = int(match[2])
            end = 0
        elif match := re.search(r" FDE cie=(\w+) pc=(\w+)\.\.(\w+)", line):
            link, end = return_column[int(match[1], 16)], int(match[3], 16)
            rows.update(dict.fromkeys(range(int(match[2], 16), end, 2), (2, 0, link, {})))
        elif fields[:1] == ["LOC"]:
            columns = fields[2:]
        elif end and (match := re.match(r"([0-9a-f]+) (\w+)([+-]\d+)", line)):
            saved = {
                UNWOUND[name]: int(rule[1:])
                for name, rule in zip(columns, fields[2:], strict=False)
                if name in UNWOUND and rule[0] == "c"
            }
            row = (REGISTERS.index(match[2]), int(match[3]), link, saved)
            rows.update(dict.fromkeys(range(int(match[1], 16), end, 2), row))
    return rows


class Unwinder:
    def __init__(self, elf: str, roots: set[str]) -> None:
        self.functions = Functions(elf)
        self.rows = read_frame_rows(elf)
        self.roots = roots
        self.names: dict[int, str | None] = {}

    def stack(self, pc: int, registers: list[int], memory: dict[int, int]) -> list[str] | None:
        """The frames from the root down to pc, or None where the CFI leads nowhere."""
        registers = registers.copy()
        frames: list[str] = []
        while len(frames) < 10_000:
            if pc not in self.names:
                self.names[pc] = self.functions.at(pc)
            name = self.names[pc]
            if name is None or (frames and pc & ~1 not in self.rows):
                return None
            frames.append(name)
            if name in self.roots:
                return frames[::-1]
            base, offset, link, saved = self.rows.get(pc & ~1, FRAMELESS)
            cfa = registers[base] + offset
            for register, slot in saved.items():
                registers[register] = memory.get(cfa + slot, 0)
            registers[2] = cfa
            pc = registers[link] - 1
        return None


def fold(unwinder: Unwinder, log: Iterable[str]) -> Counter[str]:
    stacks: Counter[str] = Counter()
    harts: dict[str, list[int]] = defaultdict(lambda: [0] * 32)
    memory: dict[int, int] = {}
    for line in log:
        if not (commit := COMMIT.search(line)):
            continue
        pc, registers = int(commit[2], 16), harts[commit[1]]
        frames = unwinder.stack(pc, registers, memory)
        stacks[";".join(frames or ["?", unwinder.names[pc] or "?"])] += 1
        for register, value in WRITE.findall(commit[3]):
            registers[int(register)] = int(value, 16)
        for address, value in STORE.findall(commit[3]):
            memory[int(address, 16)] = int(value, 16)
    return stacks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("elf")
    parser.add_argument("--root", action="append", default=[], help="a function with no caller")
    options = parser.parse_args()
    for stack, count in sorted(fold(Unwinder(options.elf, set(options.root)), sys.stdin).items()):
        print(stack, count)


if __name__ == "__main__":
    main()

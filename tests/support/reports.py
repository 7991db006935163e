"""Profiles of fixtures/reports, on a made-up core whose costs follow from arithmetic."""

import re
from collections import Counter, namedtuple

from support import firmware, replay, runs
from support.programs import run

SOURCES = firmware.FIXTURES / "reports"
VERSION_1 = SOURCES / "version-1.json"
ISA = "rv32imac_zbb"
DIVIDE_CYCLES = 2**33 + 1
Instruction = namedtuple("Instruction", "function mnemonic operands")


def record(programs, spike, elf, harts=1, flags=""):
    """Runs until each hart has begun to exit or to sleep."""
    # Compiled apart from the link, since the toolchain has no C library for Zbb.
    main, flags = elf.with_suffix(".o"), f"-O1 {flags}"
    target = ["-misa-spec=2.2", f"-march={ISA}", "-mabi=ilp32", "-mcmodel=medany", "-ffreestanding"]
    compiler = [firmware.TOOLCHAIN + "gcc", *target, "-g", *flags.split(), f"-I{firmware.BOARD}"]
    run(*compiler, "-c", SOURCES / "main.c", "-o", main)
    firmware.build(elf, main, SOURCES / "other.c", firmware.BOARD / "trap.S", flags=flags)
    log = run(spike, f"--isa={ISA}_zicsr", f"-p{harts}", "--log-commits", elf).stderr
    recording = runs.Recording(programs, elf, [])
    code, stopped = disassemble(elf), set()
    for step in replay.log_records(log):
        if step.hart not in stopped:
            recording.records.append(step)
        if step.pc in code and {"board_exit", "wfi"} & set(code[step.pc]):
            stopped.add(step.hart)
    return recording


def disassemble(elf):
    """By address, from objdump's listing of the ELF itself."""
    listing = run(firmware.TOOLCHAIN + "objdump", "-d", "--no-show-raw-insn", elf).stdout.decode()
    code, function = {}, None
    for line in listing.splitlines():
        if label := re.fullmatch(r"\w+ <(.*)>:", line):
            function = label[1]
        elif found := re.fullmatch(r" *(\w+):\t(\S+)\t?([^#]*?) *(#.*)?", line):
            code[int(found[1], 16)] = Instruction(function, found[2], found[3])
    return code


class Timed:
    """A run on which div takes DIVIDE_CYCLES, lw takes 2, and all else 1."""

    def __init__(self, programs, recording, folder, elf=None):
        self.code = disassemble(recording.elf)
        self.counts = Counter(step.pc for step in recording.records if step.pc in self.code)
        lines, self.cycles = [], 0
        for step in recording.records:
            self.cycles += self.cycles_at(step.pc)
            lines.append(f"{self.cycles} 0x{step.pc:x} 0x{step.insn:x}\n")
        self.instructions = len(lines)
        trace = "".join(lines).encode()
        self.output = programs.profile(folder, elf or recording.elf, input=trace)
        self.folder = folder

    def cycles_at(self, pc):
        mnemonic = self.code[pc].mnemonic if pc in self.code else None
        return {"div": DIVIDE_CYCLES, "lw": 2}.get(mnemonic, 1)

    def self_cycles(self):
        """By name, so that namesakes add up. The boot ROM is [unknown]."""
        cycles = Counter()
        for pc, count in self.counts.items():
            cycles[self.code[pc].function] += count * self.cycles_at(pc)
        cycles["[unknown]"] = self.cycles - cycles.total()
        return cycles


def folded(programs, profile, *flags):
    """As lists of frames, in a Counter."""
    stacks = Counter()
    text = programs.rvprof("export", profile, "--format=folded", *flags).stdout.decode()
    for line in text.splitlines():
        stack, cost = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";"))] += int(cost)
    return stacks


def table(text, last_heading):
    """The rows, as dicts, of the table that ends in this heading. Cells are two spaces apart."""
    for block in text.split("\n\n"):
        headings, *rows = (re.split(r"  +", line.strip()) for line in block.strip("\n").split("\n"))
        if headings[-1] == last_heading:
            return [dict(zip(headings, row, strict=True)) for row in rows if row[0][:4] != "and "]
    raise AssertionError(f"no table of {last_heading} in:\n{text}")
